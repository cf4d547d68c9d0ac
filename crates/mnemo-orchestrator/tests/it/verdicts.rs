//! Marks on disputed entries, and the verdicts that end them.

use std::sync::Arc;

use mnemo_entry::{Author, EntryId, Space};
use mnemo_index::Index;
use mnemo_orchestrator::{Command, Edit, Layer, Memory, NewEntry, Outcome, Setup};
use mnemo_wiki::InMemoryWiki;

fn memory() -> Memory {
    Memory::in_memory("ACME".parse().unwrap(), Author::new("Ada", "")).unwrap()
}

/// The same project, for another person or for an agent.
fn opened_by(memory: &Memory, name: &str, is_agent: bool) -> Memory {
    let (personal, index) = (InMemoryWiki::new(None), Index::in_memory().unwrap());
    let actor = Author::new(name, "");
    let mut setup = Setup::new(Arc::new(personal), Arc::new(index), || actor);
    (setup.project, setup.for_agent) = (memory.setup().project.clone(), is_agent);
    Memory::new(setup).unwrap()
}

fn add(memory: &Memory, (title, body): (&str, &str)) -> EntryId {
    let outcome = memory.run(Command::Add(NewEntry::new(title, body)));
    outcome.unwrap().written[0].id
}

fn keep(memory: &Memory, key: &str) -> Outcome {
    let command = Command::Keep(vec![(key.into(), Default::default())]);
    memory.run(command).unwrap()
}

fn disputed(memory: &Memory) -> Vec<String> {
    let mut rows = memory.list(&memory.filter()).unwrap();
    memory.mark_disputed(&mut rows).unwrap();
    rows.retain(|row| !row.disputes.is_empty());
    rows.into_iter().map(|row| row.title).collect()
}

/// Replaces a text of an entry, later than all that came before.
fn reword(memory: &Memory, title: &str, (old, new): (&str, &str)) {
    let before = memory.now();
    while memory.now() <= before {
        std::thread::yield_now();
    }
    let mut edit = Edit::default();
    edit.replace = Some((old.to_owned(), new.to_owned()));
    memory.run(Command::Edit(title.into(), edit)).unwrap();
}

const NPM: (&str, &str) = ("Use npm", "Install dependencies with npm.");
const PNPM: (&str, &str) = ("Use pnpm, not npm", "The lock file is pnpm's.");

#[test]
fn only_a_pair_that_cannot_both_hold_is_marked() {
    let long = "Workspaces share one store on disk, installs take seconds, hoisting stays strict, and phantom imports fail early.";
    let timeout = |seconds| format!("Calls end after {seconds} seconds. {long}");
    let clashes = [
        (NPM, PNPM),
        (NPM, ("Always use pnpm", long)),
        (NPM, ("Package manager", "We moved from npm to yarn.")),
        (NPM, ("Never use npm", "It breaks the build.")),
        (
            ("Sessions live in MySQL", long),
            ("Sessions live in PostgreSQL", "Since May."),
        ),
        (("Use Node 18", "Node 18."), ("Use Node 22", "Node 22.")),
        (
            ("Gateway timeout", &timeout(30)),
            ("Gateway timeout", &timeout(60)),
        ),
    ];
    for (older, newer) in clashes {
        let memory = memory();
        let _ = [older, newer].map(|entry| add(&memory, entry));
        assert_eq!(disputed(&memory), [older.0], "{newer:?}");
    }
    let others = [
        (("Always use pnpm", "For every install."), PNPM),
        (
            ("Deploy on Tuesdays", "At noon."),
            ("Never deploy on Fridays", "Nobody is on call."),
        ),
        (
            ("Team standup", "On Mondays."),
            ("Team retro", "On Fridays."),
        ),
        (
            ("Staging URL", "It is on port 8080."),
            ("Production URL", "It is on port 443."),
        ),
        (
            ("Orders are in Postgres", "One schema."),
            ("The CLI caches in SQLite", "One file."),
        ),
        (
            ("Phase 1 done", "It took 3 days."),
            ("Phase 2 done", "It took 5 days."),
        ),
        (
            ("Small commits", "Keep commits small."),
            ("Commits", "Keep commits small; do not mix refactors."),
        ),
    ];
    for (older, newer) in others {
        let memory = memory();
        let _ = [older, newer].map(|entry| add(&memory, entry));
        assert_eq!(disputed(&memory), [""; 0], "{newer:?}");
    }
    let memory = memory();
    for number in 1..5 {
        add(&memory, (&format!("Pump {number}"), "It waters a bed."));
    }
    assert_eq!(disputed(&memory), [""; 0]);
}

#[test]
fn a_twin_is_found_in_a_tiny_wiki_and_a_stranger_is_not() {
    let memory = memory();
    add(
        &memory,
        (
            "MCPE v91 Protocol",
            "Small packets are batched, and each change of the format commits us to a new version.",
        ),
    );
    add(&memory, PNPM);
    let closest_to = |entry| {
        let closest = memory.closest(Space::Project, add(&memory, entry));
        Vec::from_iter(closest.unwrap().into_iter().map(|(row, _)| row.title))
    };
    assert_eq!(
        closest_to(("Small commits", "Keep each change small.")),
        [""; 0]
    );
    assert_eq!(
        closest_to(("Always use pnpm", "For every install.")),
        [PNPM.0]
    );
    assert_eq!(memory.tidy_items().unwrap().len(), 1);
    keep(&memory, "Always use pnpm");
    assert_eq!(memory.tidy_items().unwrap(), []);
}

#[test]
fn the_newer_claim_wins_whichever_entry_was_edited_last() {
    let thirty = (
        "Gateway timeout",
        "Calls end after 30 secnds at the gateway.",
    );
    let sixty = (
        "Timeout of the gateway",
        "Calls end after 60 seconds at the gateway.",
    );
    let squash = ("Merge drafts", "Merge drafts at once, quikly.");
    let never = ("Never merge drafts", "Do not merge drafts at once.");
    for (older, newer, fix) in [
        (NPM, PNPM, ("dependencies", "all dependencies")),
        (squash, never, ("quikly", "quickly")),
        (thirty, sixty, ("secnds", "seconds")),
    ] {
        let memory = memory();
        let _ = [older, newer].map(|entry| add(&memory, entry));
        reword(&memory, older.0, fix);
        assert_eq!(disputed(&memory), [older.0]);
        let queue = memory.tidy_items().unwrap();
        assert_eq!(
            Vec::from_iter(queue.iter().map(|it| &it.entry.title)),
            [older.0]
        );
        if older == thirty {
            reword(&memory, older.0, ("30", "90"));
            assert_eq!(disputed(&memory), [newer.0]);
        }
    }
}

#[test]
fn a_copy_is_found_and_a_long_neighbour_is_not() {
    let is_shown = |older: (&str, &str), (title, description, body): (&str, Option<&str>, &str)| {
        let memory = memory();
        add(&memory, older);
        let mut newer = NewEntry::new(title, body);
        newer.description = description.map(str::to_owned);
        let id = memory.run(Command::Add(newer)).unwrap().written[0].id;
        !memory.closest(Space::Project, id).unwrap().is_empty()
    };
    let text = "The integration tests need an up-to-date schema. Run `make migrate` first.";
    let short = ("Run migrations before tests", text);
    let reworded =
        "Call `make migrate` before the integration suite, or it fails on the old schema.";
    assert!(is_shown(
        short,
        ("Integration tests need a migrated database", None, reworded)
    ));
    assert!(is_shown(
        short,
        ("Test set-up", None, &format!("{text}\nIt takes a minute."))
    ));

    assert!(is_shown(
        (
            "Sessions live in Postgres",
            "The sessions table holds them, and a job prunes it hourly."
        ),
        (
            "Sessions live in Redis",
            None,
            "The sessions table can be dropped."
        )
    ));

    let words = |start: &str, count: usize| {
        let ends = ('a'..='z').flat_map(|one| ('a'..='z').map(move |two| format!("{one}{two}")));
        String::from_iter(ends.take(count).map(|end| format!("{start}{end}x ")))
    };
    let (template, opening) = (
        words("form", 100),
        "Billing export recipe: ledger, invoices, taxes.",
    );
    let refunds = format!(
        "{opening}{}{template}{}",
        "\n.".repeat(100),
        words("refund", 100)
    );
    let long = ("Refund report", refunds.as_str());
    assert!(is_shown(
        long,
        (
            "Reporting refunds",
            None,
            &format!("{refunds}\nOne line more.")
        )
    ));
    let payroll = format!("{template}{}", words("payroll", 100));
    assert!(!is_shown(
        long,
        ("Payroll summary", Some(opening), &payroll)
    ));
}

#[test]
fn a_verdict_on_a_pair_ends_when_either_changes_or_is_undone() {
    let memory = memory();
    let _ = [NPM, PNPM].map(|entry| add(&memory, entry));
    keep(&memory, PNPM.0);
    assert_eq!(disputed(&memory), [NPM.0]);

    let updated = || memory.find(NPM.0).unwrap().entry().updated;
    let (before, kept) = (updated(), keep(&memory, NPM.0));
    assert_eq!((disputed(&memory).len(), updated()), (0, before));
    assert_eq!(keep(&memory, NPM.0).receipt, None);
    memory.run(Command::Undo(kept.receipt.unwrap())).unwrap();
    assert_eq!(disputed(&memory), [NPM.0]);

    keep(&memory, NPM.0);
    let newer = memory.find(PNPM.0).unwrap().entry().updated;
    while memory.now() <= newer {
        std::thread::yield_now();
    }
    let mut edit = Edit::default();
    edit.body = Some("In every package.".to_owned());
    let edited = memory.run(Command::Edit(PNPM.0.into(), edit)).unwrap();
    assert_eq!(disputed(&memory), [NPM.0]);

    // A verdict does not stand in the way of an earlier write's undo.
    keep(&memory, PNPM.0);
    memory.run(Command::Undo(edited.receipt.unwrap())).unwrap();
    assert_eq!(memory.find(PNPM.0).unwrap().entry().text(), PNPM.1);
}

#[test]
fn an_agents_verdict_counts_only_for_its_user() {
    let ada = memory();
    let _ = [NPM, PNPM].map(|entry| add(&ada, entry));
    let bo = opened_by(&ada, "Bo", false);
    keep(&opened_by(&ada, "Ada", true), NPM.0);
    assert_eq!((disputed(&ada).len(), disputed(&bo).len()), (0, 1));
    keep(&ada, NPM.0);
    assert_eq!(disputed(&bo).len(), 0);
}

#[test]
fn a_verdict_on_a_personal_rival_stays_out_of_the_team_entry() {
    let memory = memory();
    add(&memory, NPM);
    keep(&memory, NPM.0);
    let shared = memory.find(NPM.0).unwrap().version;
    while memory.now() <= shared.entry.updated {
        std::thread::yield_now();
    }
    let mut personal = NewEntry::new(PNPM.0, PNPM.1);
    personal.scope = Some(Layer::Desk);
    memory.run(Command::Add(personal)).unwrap();
    assert_eq!(disputed(&memory), [NPM.0]);
    keep(&memory, NPM.0);
    assert_eq!(disputed(&memory).len(), 0);
    assert_eq!(memory.find(NPM.0).unwrap().version, shared);
}
