//! What a later import of the same folder does.

use insta::assert_snapshot;
use mnemo_testkit::{Digest, Json, Sandbox, Transcript, json};

use crate::cli::{Cli, declared, with_memory};

const FILE: &str = "project_cache.md";

fn imported() -> Sandbox {
    let sandbox = declared();
    sandbox.remember(FILE, "Warmed at dawn.\n");
    sandbox.import("");
    sandbox
}

#[test]
fn edit_reroute_and_delete() {
    let sandbox = imported();
    let mut transcript = Transcript::new(&sandbox);
    let mut import = |note: &str, flags: &str| {
        transcript.note(note);
        transcript.run(sandbox.mnemo("knowledge import-local --keep").words(flags));
    };
    sandbox.remember(FILE, "Warmed at dusk.\n");
    import("the file is edited", "");
    import("it is rerouted", "--personal *cache*");
    sandbox.remember(FILE, "Warmed at noon.\n");
    import("it is edited again, and the flag forgotten", "");
    sandbox.mnemo("knowledge delete Cache").ok();
    import("its entry is deleted", "");
    assert_snapshot!(transcript);
}

#[test]
fn a_second_run_changes_nothing() {
    let sandbox = with_memory();
    let first = sandbox.import("");
    let before = Digest::of(&sandbox.wiki_dir());
    let second = sandbox.import("");
    assert_eq!(
        second["counts"]["alreadyImported"],
        first["counts"]["imported"]
    );
    assert_eq!(second["receipt"], json!(null));
    assert_eq!(Digest::of(&sandbox.wiki_dir()), before);
    assert_eq!(
        sandbox.json("knowledge audit --project ACME")["entries"]
            .items()
            .len(),
        4
    );
}

#[test]
fn private_passages_and_volatile_frontmatter_are_no_edit() {
    let sandbox = Sandbox::new();
    let note = |day, aside| {
        format!(
            "---\nname: Cache\nmodified: 2025-01-0{day}\n---\nWarm.<private>{aside}</private>\n"
        )
    };
    sandbox.remember(FILE, note(1, "one"));
    sandbox.import("");
    sandbox.remember(FILE, note(2, "two"));
    assert_eq!(
        sandbox.import("")["entries"].column("status"),
        ["already_imported"]
    );
}

#[test]
fn an_edit_supersedes_and_editing_back_revives() {
    let sandbox = imported();
    sandbox.remember(FILE, "Warmed at dusk.\n");
    assert_eq!(
        sandbox.import("")["entries"][0]["supersedes"],
        json!(["ACME-D1"])
    );
    assert_eq!(sandbox.search("warmed"), ["ACME-D2"]);

    sandbox.remember(FILE, "Warmed at dawn.\n");
    sandbox.import("");
    assert_eq!(sandbox.search("warmed"), ["ACME-D1"]);
}

#[test]
fn undoing_an_edit_brings_the_earlier_entry_back() {
    let sandbox = imported();
    sandbox.remember(FILE, "Warmed at dusk.\n");
    let report = sandbox.import("");
    sandbox
        .mnemo("knowledge undo")
        .arg(report["entries"][0]["receipt"].text())
        .ok();
    assert_eq!(sandbox.search("warmed"), ["ACME-D1"]);
}

#[test]
fn a_namesake_from_another_folder_supersedes_nothing() {
    let sandbox = imported();
    sandbox.write(format!("../backup/{FILE}"), "Warmed at dusk.\n");
    sandbox.import("--path ../backup");
    assert_eq!(sandbox.search("warmed"), ["ACME-D1", "ACME-D2"]);
}

#[test]
fn an_undone_import_can_be_imported_again() {
    let sandbox = with_memory();
    let report = sandbox.import("");
    sandbox
        .mnemo("knowledge undo --project ACME")
        .arg(report["receipt"].text())
        .ok();
    assert_eq!(sandbox.export(), json!([]));

    assert_eq!(sandbox.import("")["counts"]["imported"], 4);
    assert_eq!(sandbox.export().items().len(), 4);
}

#[test]
fn a_deleted_entry_stays_deleted() {
    let sandbox = imported();
    sandbox.mnemo("knowledge delete ACME-D1").ok();
    for flags in ["", "--personal *", "--share *"] {
        sandbox.import(flags);
        assert_eq!(sandbox.export(), json!([]), "{flags}");
    }
}

#[test]
fn rerouting_moves_the_entry() {
    let sandbox = imported();
    sandbox.import("--personal *cache*");
    assert_eq!(sandbox.export().column("space"), ["personal"]);
    sandbox.import("--share *cache*");
    assert_eq!(sandbox.export().column("space"), ["project"]);
}

#[test]
fn forgetting_personal_never_publishes() {
    let sandbox = declared();
    sandbox.remember(FILE, "Warmed at dawn.\n");
    sandbox.import("--personal *cache*");
    sandbox.import("");
    sandbox.remember(FILE, "Warmed at dusk.\n");
    sandbox.mnemo("connect").ok();
    assert_eq!(sandbox.export().column("space"), ["personal"]);
    assert!(
        sandbox
            .files_holding(sandbox.data_dir(), "Warmed")
            .iter()
            .all(|file| !file.starts_with(sandbox.wiki_dir()))
    );
}

#[test]
fn an_entry_that_was_moved_to_personal_stays_there() {
    let sandbox = imported();
    sandbox.mnemo("knowledge move ACME-D1 --to personal").ok();
    for text in ["Warmed at dawn.\n", "Warmed at dusk.\n"] {
        sandbox.remember(FILE, text);
        sandbox.import("");
        assert_eq!(sandbox.export().column("space"), ["personal"], "{text}");
    }
}

#[test]
fn another_project_imports_the_same_file_for_itself() {
    let report = imported().json("knowledge import-local --keep --project OTHER");
    assert_eq!(report["entries"].column("key"), ["OTHER-D1"]);
}
