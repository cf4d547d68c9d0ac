//! Deleting, moving and undoing entries, pages and sections, and the kind that each gets.

use mnemo_entry::{EntryType, Kind};
use mnemo_orchestrator::{Command, Destination, Edit, ErrorKind, Layer, NewEntry};
use mnemo_testkit::{Json, json};

use crate::rig::{Rig, sorted};

#[test]
fn one_receipt_of_an_import_undoes_one_section() {
    let rig = Rig::new();
    rig.remember("feedback_one.md", "Test first.\n");
    rig.remember("feedback_two.md", "Commit small.\n");
    let report = rig.import();
    rig.undo(&report["entries"][0]);
    let agreements = rig.show("Working agreements");
    assert_eq!(agreements["sections"].column("title"), ["Two"]);
}

#[test]
fn several_entries_are_deleted_and_restored_by_one_code() {
    let rig = Rig::with_notes();
    rig.import();
    let before = sorted(&rig.export(), "body");
    let refusal = rig
        .memory
        .run(Command::Delete(vec!["ACME-D1".into(), "ACME-D99".into()]));
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(sorted(&rig.export(), "body"), before);

    let deleted = rig.run(Command::Delete(vec!["ACME-D1".into(), "ME-D1".into()]));
    assert_eq!(sorted(&rig.export(), "key"), ["ACME-D2", "ACME-D3"]);
    assert!(rig.search("terse").is_empty());

    let undone = rig.undo(&deleted);
    assert_eq!(sorted(&rig.export(), "body"), before);
    assert_eq!(rig.search("terse"), ["ME-D1"]);

    rig.undo(&undone);
    assert_eq!(sorted(&rig.export(), "key"), ["ACME-D2", "ACME-D3"]);
}

#[test]
fn several_entries_are_moved_and_moved_back_by_one_code() {
    let rig = Rig::with_notes();
    rig.import();
    let keys = sorted(&rig.export(), "key");
    let moved = rig.run(Command::Move(
        vec!["ACME-D1".into(), "ACME-D2".into()],
        Destination::Personal,
    ));
    assert_eq!(
        sorted(&rig.export(), "key"),
        ["ACME-D3", "ME-D1", "ME-D2", "ME-D3"]
    );
    rig.undo(&moved);
    assert_eq!(sorted(&rig.export(), "key"), keys);
}

#[test]
fn a_page_takes_its_sections_along() {
    let rig = Rig::new();
    rig.run(Command::CreatePage(NewEntry::new("Runbook", "At night.")));
    for title in ["Restart", "Rollback"] {
        rig.run(Command::AppendSection(
            "Runbook".into(),
            NewEntry::new(title, title),
        ));
    }
    rig.run(Command::Move(vec!["Runbook".into()], Destination::Personal));
    let page = rig.show("Runbook");
    assert_eq!(page["sections"].column("title"), ["Restart", "Rollback"]);
    assert_eq!(rig.export().column("space"), ["personal"; 3]);

    rig.run(Command::Delete(vec!["Runbook".into()]));
    assert_eq!(rig.export(), json!([]));
}

#[test]
fn a_personal_section_never_joins_a_team_page() {
    let rig = Rig::new();
    rig.run(Command::CreatePage(NewEntry::new("Runbook", "Steps.")));
    let append = |page: &str, entry_type, scope| {
        let mut new = NewEntry::new("Mine", "Ibis.");
        (new.entry_type, new.scope) = (entry_type, scope);
        Command::AppendSection(page.into(), new)
    };
    for command in [
        append("Runbook", Some(EntryType::User), None),
        append("Runbook", None, Some(Layer::Desk)),
        append("Working agreements", Some(EntryType::User), None),
    ] {
        let refusal = rig.memory.run(command.clone()).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::Refused, "{command:?}");
        assert!(
            refusal.to_string().contains("meant to be personal"),
            "{command:?}"
        );
    }
    assert!(rig.search("ibis").is_empty());
    rig.run(append("Working agreements", None, Some(Layer::Desk)));
    assert_eq!(rig.search("ibis"), ["ME-D1"]);
}

#[test]
fn a_given_kind_outlasts_an_edit_and_private_text_has_no_say() {
    let rig = Rig::new();
    let mut given = NewEntry::new("A", "We chose it.");
    given.kind = Some(Kind::Config);
    rig.run(Command::Add(given));
    rig.run(Command::Add(NewEntry::new(
        "B",
        "A note. <private>We chose it.</private>",
    )));
    let mut edit = Edit::default();
    edit.body = Some("We decided it.".to_owned());
    rig.run(Command::Edit("A".into(), edit));
    assert_eq!(rig.export().column("kind"), ["config", "manual"]);
}
