//! Every command and import passes the gate to the team.

use std::sync::Arc;

use mnemo_entry::{Author, Space};
use mnemo_index::Index;
use mnemo_orchestrator::import::{ImportReport, Options, Source};
use mnemo_orchestrator::{
    Command, Destination, Edit, Fix, Memory, NewEntry, Outcome, Remark, Setup, Share,
};
use mnemo_screen::Matter;
use mnemo_wiki::InMemoryWiki;

const SICK: &str = "Bo is on sick leave until May.";
const PHONE: &str = "Call Bo on +49 170 4417 2093.";
const OTHER_PHONE: &str = "Call Cy on +49 171 8830 5127.";

/// One user's memory, as they use it and as their agent does.
fn person_and_agent() -> (Memory, Memory) {
    let person = Memory::in_memory("ACME".parse().unwrap(), Author::new("Tester", "")).unwrap();
    let mut setup = person.setup().clone();
    setup.for_agent = true;
    (person, Memory::new(setup).unwrap())
}

fn add(memory: &Memory, title: &str, body: &str) -> Outcome {
    memory
        .run(Command::Add(NewEntry::new(title, body)))
        .unwrap()
}

fn share(entry: &str) -> Command {
    Command::Move(vec![entry.into()], Destination::Project)
}

fn rewrite(entry: &str, body: &str, share: bool) -> Command {
    let mut edit = Edit::default();
    (edit.body, edit.share) = (Some(body.to_owned()), share);
    Command::Edit(entry.into(), edit)
}

fn team_texts(memory: &Memory) -> Vec<String> {
    let mut filter = memory.filter();
    filter.space = Some(Space::Project);
    let entries = memory.export(&filter).unwrap();
    entries
        .map(|found| found.unwrap().entry().text().to_owned())
        .collect()
}

fn import(memory: &Memory, files: &[(&str, &str)], share: &[&str]) -> ImportReport {
    let source = Source::of_files("memory", files.iter().copied()).unwrap();
    let mut options = Options {
        share: share.iter().map(|glob| (*glob).to_owned()).collect(),
        dry_run: true,
        ..Options::default()
    };
    let plan = memory.import(&source, &options, &mut |_| {}).unwrap();
    options.dry_run = false;
    let report = memory.import(&source, &options, &mut |_| {}).unwrap();
    let spaces = |report: &ImportReport| Vec::from_iter(report.entries.iter().map(|it| it.space));
    assert_eq!(spaces(&plan), spaces(&report), "the dry run said otherwise");
    assert!(report.is_complete(), "{report:?}");
    report
}

#[test]
fn a_new_entry_with_a_matter_or_a_mark_is_personal_and_says_so() {
    for (body, matter) in [
        (SICK, Matter::Health),
        (PHONE, Matter::Contact),
        ("Refunds go to DE89 3704 0044 0532 0130 00", Matter::Account),
        ("My plan for the rewrite.\n\nprivate: yes", Matter::Marked),
        ("---\nscope: desk\n---\nMy plan.", Matter::Marked),
        ("My plan.\n- **Personal:** true", Matter::Marked),
        ("<!-- personal: true -->\nMy plan.", Matter::Marked),
    ] {
        let (person, _) = person_and_agent();
        let outcome = add(&person, "Note", body);
        assert_eq!(
            outcome.remarks,
            [Remark::KeptPersonal("ME-D1".parse().unwrap(), matter)]
        );
        assert_eq!(team_texts(&person), [""; 0]);
        person.run(share("ME-D1")).unwrap();
        assert_eq!(team_texts(&person), [body]);
    }
}

#[test]
fn a_mark_in_code_is_no_mark() {
    let (person, _) = person_and_agent();
    add(
        &person,
        "Packages",
        "Each has `private: true`:\n\n```yaml\nprivate: true\n```",
    );
    assert_eq!(team_texts(&person).len(), 1);
}

#[test]
fn only_new_matters_count_and_only_a_person_can_share_them() {
    let (person, agent) = person_and_agent();
    add(&agent, "Cover", PHONE);
    assert_eq!(
        agent.run(share("ME-D1")).unwrap_err().fix(),
        Some(Fix::Share(Share::Move))
    );
    person.run(share("ME-D1")).unwrap();

    let longer = format!("Deploys wait. {PHONE}");
    agent.run(rewrite("ACME-D1", &longer, false)).unwrap();
    let both = format!("{longer}\n{OTHER_PHONE}");
    for (memory, share) in [(&person, false), (&agent, false), (&agent, true)] {
        let refusal = memory.run(rewrite("ACME-D1", &both, share)).unwrap_err();
        assert_eq!(
            refusal.fix(),
            Some(Fix::Share(Share::Edit("ACME-D1".to_owned())))
        );
    }
    assert_eq!(team_texts(&person), [longer]);
    person.run(rewrite("ACME-D1", &both, true)).unwrap();
    assert_eq!(team_texts(&person), [both]);
}

#[test]
fn an_allowance_goes_with_its_text() {
    let (person, _) = person_and_agent();
    add(&person, "Cover", PHONE);
    person.run(share("ME-D1")).unwrap();
    let stored = || serde_json::to_string(person.find("ACME-D1").unwrap().entry()).unwrap();
    assert!(stored().contains(r#""allowedMatters":["contact:"#));
    person
        .run(rewrite("ACME-D1", "Ask in the channel.", false))
        .unwrap();
    assert!(!stored().contains("allowedMatters"));
    assert!(person.run(rewrite("ACME-D1", PHONE, false)).is_err());
}

#[test]
fn an_agent_cannot_undo_the_move_that_made_a_note_personal() {
    let (person, agent) = person_and_agent();
    add(&person, "Cover", SICK);
    person.run(share("ME-D1")).unwrap();
    let deleted = agent.run(Command::Delete(vec!["ACME-D1".into()])).unwrap();
    agent.run(Command::Undo(deleted.receipt.unwrap())).unwrap();
    assert_eq!(team_texts(&person), [SICK]);

    let moved = person.run(Command::Move(vec!["ACME-D1".into()], Destination::Personal));
    let receipt = moved.unwrap().receipt.unwrap();
    assert_eq!(person.shared_by_undo(receipt).unwrap()[0].body, SICK);
    for command in [Command::Undo(receipt), Command::UndoAndShare(receipt)] {
        assert!(agent.run(command).is_err());
        assert_eq!(team_texts(&person), [""; 0]);
        assert_eq!(person.find("Cover").unwrap().space, Space::Personal);
    }
    person.run(Command::UndoAndShare(receipt)).unwrap();
    assert_eq!(team_texts(&person), [SICK]);
}

#[test]
fn a_private_entry_supersedes_nothing_of_the_teams() {
    let (person, _) = person_and_agent();
    add(&person, "Cover", "Bo does the deploys.");
    let mut new = NewEntry::new("Cover", SICK);
    new.supersedes = vec!["ACME-D1".into()];
    let outcome = person.run(Command::Add(new)).unwrap();
    assert_eq!(outcome.remarks.len(), 2);
    assert_eq!(team_texts(&person), ["Bo does the deploys."]);
    assert_eq!(person.find("ME-D1").unwrap().entry().body, SICK);
}

#[test]
fn a_path_of_this_machine_is_refused() {
    let (person, _) = person_and_agent();
    for glob in [
        "/opt/work/notes.md",
        "~/notes",
        "C:\\work\\a.rs",
        "{/etc/a,src/b}",
        "../b",
        "$HOME/x",
    ] {
        let mut new = NewEntry::new("Note", "Text.");
        new.paths = vec![glob.to_owned()];
        assert!(person.run(Command::Add(new)).is_err(), "{glob}");
    }
}

#[test]
fn an_import_shares_a_private_file_only_for_a_person_who_names_it() {
    let files = [
        ("project_cover.md", SICK),
        ("project_plan.md", "---\nprivate: yes\n---\nRewrite it all."),
        (
            "project_wish.md",
            "---\nvisibility: private\n---\nA window seat.",
        ),
    ];
    let (person, agent) = person_and_agent();
    import(&person, &files, &[]);
    import(&person, &files, &["*"]);
    import(&person, &files, &["project_cover.m?", "project_*"]);
    import(&agent, &files, &["project_cover.md", "project_plan.md"]);
    assert_eq!(team_texts(&person), [""; 0]);
    import(&person, &files, &["project_cover.md", "project_plan"]);
    assert_eq!(team_texts(&person), [SICK, "Rewrite it all."]);
}

#[test]
fn an_index_line_is_part_of_its_file() {
    let (person, _) = person_and_agent();
    let index = format!("- [Cover](project_cover.md) — {SICK}");
    import(
        &person,
        &[
            ("MEMORY.md", &index),
            ("project_cover.md", "Cy does the deploys."),
        ],
        &[],
    );
    assert_eq!(team_texts(&person), [""; 0]);
}

#[test]
fn a_reimport_that_adds_a_matter_is_held_and_the_teams_version_stays() {
    let (person, _) = person_and_agent();
    let reimport = |text: &str| import(&person, &[("project_cover.md", text)], &[]);
    import(
        &person,
        &[("project_cover.md", PHONE)],
        &["project_cover.md"],
    );
    let longer = format!("Deploys wait.\n{PHONE}");
    reimport(&longer);
    assert_eq!(team_texts(&person), [longer.as_str()]);

    let sick = format!("{longer}\n{SICK}");
    for text in [&sick, &sick, &format!("---\npersonal: true\n---\n{longer}")] {
        assert_eq!(reimport(text).entries[0].space, Some(Space::Personal));
        assert_eq!(team_texts(&person), [longer.as_str()]);
    }
    reimport("Ask in the channel.");
    assert_eq!(team_texts(&person), ["Ask in the channel."]);

    let held = reimport(SICK).entries[0].key.clone().unwrap();
    person.run(share(&held.to_string())).unwrap();
    assert_eq!(team_texts(&person), [SICK]);
}

#[test]
fn a_persons_move_is_their_mark_and_half_of_a_move_is_never_undone() {
    let (desk, team) = (
        Arc::new(InMemoryWiki::new(None)),
        Arc::new(InMemoryWiki::new("ACME".parse().ok())),
    );
    let without_project = || {
        let index = Arc::new(Index::in_memory().unwrap());
        let mut setup = Setup::new(desk.clone(), index, || Author::new("Tester", ""));
        setup.whole_desk = true;
        setup
    };
    let in_project = |for_agent| {
        let mut setup = without_project();
        setup.project = Some(team.clone());
        setup.for_agent = for_agent;
        Memory::new(setup).unwrap()
    };
    let alone = || Memory::new(without_project()).unwrap();
    let (person, agent) = (in_project(false), in_project(true));
    add(&person, "Opinion", "The plan is doomed.");
    for (entry, to) in [
        ("ACME-D1", Destination::Personal),
        ("ME-D1", Destination::Project),
    ] {
        let is_made_personal = to == Destination::Personal;
        let moved = person.run(Command::Move(vec![entry.into()], to)).unwrap();
        let undo = Command::Undo(moved.receipt.unwrap());
        let refusal = alone().run(undo.clone()).unwrap_err().to_string();
        assert!(refusal.contains("not open here"), "{refusal}");
        if is_made_personal {
            assert!(agent.run(undo).is_err() && agent.run(share("ME-D1")).is_err());
        }
        assert_eq!(team_texts(&person).is_empty(), is_made_personal);
    }
}

#[test]
fn a_name_is_read_like_a_title() {
    let (person, _) = person_and_agent();
    let file = "---\nname: Review rota\ntype: project\n---\nRoute reviews to Tom.";
    import(
        &person,
        &[
            ("anna_berg_sick_leave.md", file),
            ("project_erik_is_on_sick_leave.md", file),
        ],
        &[],
    );
    for name in ["erik-is-on-sick-leave", "call-tom-0170-5551234"] {
        let mut new = NewEntry::new("Rota", "Plain.");
        new.name = Some(name.to_owned());
        person.run(Command::Add(new)).unwrap();
    }
    assert_eq!(team_texts(&person), [""; 0]);

    add(&person, "Anna is on sick leave", "Ask Tom.");
    person.run(share("Anna is on sick leave")).unwrap();
    let mut retitle = Edit::default();
    retitle.title = Some("Cover".to_owned());
    person
        .run(Command::Edit("ACME-D1".into(), retitle))
        .unwrap();
}
