//! Entries that repeat or contradict each other, and superseding them.

use mnemo_entry::{Author, EntryId, Space};
use mnemo_orchestrator::{Command, Memory, NewEntry, Reason};

fn memory() -> Memory {
    Memory::in_memory("ACME".parse().unwrap(), Author::new("Tester", "")).unwrap()
}

fn add(memory: &Memory, title: &str, body: &str) -> EntryId {
    let outcome = memory.run(Command::Add(NewEntry::new(title, body)));
    outcome.unwrap().written[0].id
}

/// The titles of the entries that need a look for this reason, sorted.
fn queue(memory: &Memory, reason: Reason) -> Vec<String> {
    let items = memory.tidy_items().unwrap().into_iter();
    let mut titles: Vec<String> = items
        .filter(|item| item.reason == reason)
        .map(|item| item.entry.title)
        .collect();
    titles.sort();
    titles
}

#[test]
fn a_new_entry_is_closest_to_the_one_that_it_may_contradict() {
    let pairs = [
        [
            ("Deploy on Tuesdays", "We deploy on Tuesdays."),
            ("Deploys happen on Thursdays", "Thursday is deploy day."),
        ],
        [
            ("Use pnpm", "Install with pnpm."),
            ("Package manager", "Always use yarn."),
        ],
        [
            ("Indentation", "Indent with tabs."),
            ("Code style", "Indent with four spaces."),
        ],
        [
            ("Request timeout", "Requests time out after 30 seconds."),
            ("Timeout of requests", "Requests time out after 60 seconds."),
        ],
        [
            ("Squash pull requests", "Squash before landing."),
            ("Landing a branch", "Rebase pull requests."),
        ],
        [
            ("Mock the database", "Tests mock the database."),
            ("No mocks", "Tests never mock the database."),
        ],
        [
            ("Rounding", "Money rounds half even."),
            ("Money rounds half up", "Since the audit."),
        ],
        [
            ("Node version", "We are on Node 18."),
            ("Upgrade", "Node 22 is the version."),
        ],
    ];
    let memory = memory();
    for [(title, body), _] in pairs {
        add(&memory, title, body);
    }
    let closest_to = |title, body| {
        memory
            .closest(Space::Project, add(&memory, title, body))
            .unwrap()
    };
    for [(_, old), (title, body)] in pairs {
        let closest = closest_to(title, body);
        assert!(
            closest.iter().any(|(_, found)| found.entry().text() == old),
            "{title}"
        );
    }
    assert!(closest_to("Logo colour", "It is teal.").is_empty());

    add(
        &memory,
        "Grafana listens on port 3001",
        "Grafana listens on port 3001.",
    );
    add(
        &memory,
        "Loki listens on port 3100",
        "Loki listens on port 3100.",
    );
    let clashing = queue(&memory, Reason::Clashing).join(", ");
    assert!(
        clashing.contains("Tuesdays")
            && clashing.contains("Request timeout")
            && !clashing.contains("port"),
        "{clashing}"
    );
}

#[test]
fn one_fact_in_four_wordings_is_one_group() {
    let memory = memory();
    for (title, body) in [
        (
            "Staging database resets",
            "The staging database is reset every Sunday night.",
        ),
        (
            "Staging database reset",
            "Every Sunday night the staging database resets.",
        ),
        (
            "Sunday reset",
            "The staging database gets reset on Sunday night.",
        ),
        (
            "Staging resets",
            "Careful: the staging database is reset every Sunday night.",
        ),
        (
            "Production backups",
            "The production database is backed up every night.",
        ),
    ] {
        add(&memory, title, body);
    }
    let entries: Vec<_> = memory
        .export(&memory.filter())
        .unwrap()
        .map(Result::unwrap)
        .collect();
    let groups = mnemo_orchestrator::duplicates(&entries);
    let [group] = &groups[..] else {
        panic!("{groups:?}")
    };
    assert_eq!(group.others.len(), 3);
    assert!(
        group
            .others
            .iter()
            .chain([&group.keep])
            .all(|found| found.entry().text().contains("Sunday"))
    );
    assert_eq!(queue(&memory, Reason::Duplicate).len(), 3);
}

#[test]
fn links_follow_a_supersede_and_one_receipt_undoes_it() {
    let memory = memory();
    add(&memory, "Early", "Written before [[old-port]] was.");
    add(&memory, "Old port", "It listens on 80.");
    add(&memory, "Older port", "It listens on 8080.");
    add(&memory, "Port", "It listens on 443.");
    add(&memory, "Late", "See [[old-port]] and [[older-port]].");
    let leads_to = |title: &str| -> Vec<String> {
        let links = memory.links_of(&memory.find(title).unwrap()).unwrap();
        links
            .into_iter()
            .map(|link| link.entry.unwrap().title)
            .collect()
    };

    let others = vec!["ACME-D2".into(), "older-port".into()];
    let outcome = memory
        .run(Command::Supersede("ACME-D4".into(), others))
        .unwrap();
    assert_eq!(leads_to("Early"), ["Port"]);
    assert_eq!(leads_to("Late"), ["Port", "Port"]);

    memory.run(Command::Undo(outcome.receipt.unwrap())).unwrap();
    assert_eq!(leads_to("Late"), ["Old port", "Older port"]);
}
