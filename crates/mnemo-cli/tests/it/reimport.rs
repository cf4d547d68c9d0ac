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
fn another_project_imports_the_same_file_for_itself() {
    let report = imported().json("knowledge import-local --keep --project OTHER");
    assert_eq!(report["entries"].column("key"), ["OTHER-D1"]);
}
