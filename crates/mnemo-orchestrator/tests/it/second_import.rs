//! What a later import of the same folder does.

use mnemo_orchestrator::import::Options;
use mnemo_orchestrator::{Command, Destination};
use mnemo_testkit::{Json, json};

use crate::rig::{Rig, personal, share};

const FILE: &str = "project_cache.md";

fn imported() -> Rig {
    let rig = Rig::new();
    rig.remember(FILE, "Warmed at dawn.\n");
    rig.import();
    rig
}

#[test]
fn private_passages_and_volatile_frontmatter_are_no_edit() {
    let rig = Rig::new();
    let note = |day, aside| {
        format!(
            "---\nname: Cache\nmodified: 2025-01-0{day}\n---\nWarm.<private>{aside}</private>\n"
        )
    };
    rig.remember(FILE, note(1, "one"));
    rig.import();
    rig.remember(FILE, note(2, "two"));
    assert_eq!(
        rig.import()["entries"].column("status"),
        ["already_imported"]
    );
}

#[test]
fn an_edit_supersedes_and_editing_back_revives() {
    let rig = imported();
    rig.remember(FILE, "Warmed at dusk.\n");
    assert_eq!(rig.import()["entries"][0]["supersedes"], json!(["ACME-D1"]));
    assert_eq!(rig.search("warmed"), ["ACME-D2"]);

    rig.remember(FILE, "Warmed at dawn.\n");
    rig.import();
    assert_eq!(rig.search("warmed"), ["ACME-D1"]);
}

#[test]
fn undoing_an_edit_brings_the_earlier_entry_back() {
    let rig = imported();
    rig.remember(FILE, "Warmed at dusk.\n");
    let report = rig.import();
    rig.undo(&report["entries"][0]);
    assert_eq!(rig.search("warmed"), ["ACME-D1"]);
}

#[test]
fn a_namesake_from_another_folder_supersedes_nothing() {
    let rig = imported();
    rig.sandbox.write(
        rig.sandbox.root().join("backup").join(FILE),
        "Warmed at dusk.\n",
    );
    rig.import_folder(&rig.sandbox.root().join("backup"), &Options::default());
    assert_eq!(rig.search("warmed"), ["ACME-D1", "ACME-D2"]);
}

#[test]
fn an_undone_import_can_be_imported_again() {
    let rig = Rig::with_notes();
    let report = rig.import();
    rig.undo(&report);
    assert_eq!(rig.export(), json!([]));

    assert_eq!(rig.import()["counts"]["imported"], 4);
    assert_eq!(rig.export().items().len(), 4);
}

#[test]
fn a_deleted_entry_stays_deleted() {
    let rig = imported();
    rig.run(Command::Delete(vec!["ACME-D1".into()]));
    for options in [Options::default(), personal("*"), share("*")] {
        rig.import_with(&options);
        assert_eq!(rig.export(), json!([]), "{options:?}");
    }
}

#[test]
fn rerouting_moves_the_entry() {
    let rig = imported();
    rig.import_with(&personal("*cache*"));
    assert_eq!(rig.export().column("space"), ["personal"]);
    rig.import_with(&share("*cache*"));
    assert_eq!(rig.export().column("space"), ["project"]);
}

#[test]
fn an_entry_that_was_moved_to_personal_stays_there() {
    let rig = imported();
    rig.run(Command::Move(vec!["ACME-D1".into()], Destination::Personal));
    for text in ["Warmed at dawn.\n", "Warmed at dusk.\n"] {
        rig.remember(FILE, text);
        rig.import();
        assert_eq!(rig.export().column("space"), ["personal"], "{text}");
    }
}
