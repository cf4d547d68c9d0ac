//! Folders that are not mnemo's to import or to rename.

#[cfg(unix)]
mod layouts;

use insta::assert_snapshot;
use mnemo_testkit::{Digest, Json, Sandbox, Transcript, json};

use crate::cli::{Cli, declared, with_memory};

const NOTE: &str = "The cache is warmed at six.\n";

#[test]
fn the_home_the_checkout_and_the_config_folder_are_refused() {
    let sandbox = declared();
    let mut transcript = Transcript::new(&sandbox);
    let config = sandbox.home().join(".claude");
    for folder in [sandbox.home(), sandbox.checkout(), &config, sandbox.root()] {
        let note = sandbox.write(folder.join("project_cache.md"), NOTE);
        transcript.record(
            &sandbox
                .mnemo("knowledge import-local --path")
                .arg(folder)
                .exits(1),
        );
        sandbox
            .mnemo("connect")
            .var("CLAUDE_MEMORY_DIR", folder)
            .exits(1);
        assert!(note.exists(), "{note}");
    }
    assert_eq!(sandbox.export(), json!([]));
    assert_eq!(sandbox.switch(), None);
    assert_snapshot!(transcript);
}

#[test]
fn a_folder_that_only_the_repository_names_waits_for_path() {
    let sandbox = declared();
    let folder = sandbox.home().join("diary");
    sandbox.write(folder.join("project_cache.md"), NOTE);
    sandbox.write_json(
        ".claude/settings.json",
        &json!({"autoMemoryDirectory": "~/diary"}),
    );
    let before = Digest::of(&folder);
    let mut transcript = Transcript::new(&sandbox);

    transcript.record(&sandbox.mnemo("connect").exits(1));
    assert_eq!(Digest::of(&folder), before);
    assert_eq!(sandbox.export(), json!([]));

    transcript.record(
        &sandbox
            .mnemo("knowledge import-local --path")
            .arg(&folder)
            .ok(),
    );
    assert_eq!(sandbox.search("cache"), ["ACME-D1"]);
    assert_snapshot!(transcript);
}

#[test]
fn a_tracked_folder_is_imported_and_left() {
    let sandbox = declared();
    let note = sandbox.write("notes/project_cache.md", NOTE);
    sandbox.git(["add", "notes"]);
    let mut transcript = Transcript::new(&sandbox);
    transcript.record(&sandbox.mnemo("knowledge import-local --path notes").ok());
    assert!(note.exists());
    assert_snapshot!(transcript);
}

#[test]
fn a_folder_of_every_project_is_imported_and_left() {
    let sandbox = declared();
    let note = sandbox.write(sandbox.home().join("notes/project_cache.md"), NOTE);
    let user = sandbox.home().join(".claude/settings.json");
    sandbox.write_json(user, &json!({"autoMemoryDirectory": "~/notes"}));
    let mut transcript = Transcript::new(&sandbox);
    transcript.record(&sandbox.mnemo("connect").ok());
    assert!(note.exists());
    assert_snapshot!(transcript);
}

#[test]
fn an_override_names_the_folder_that_it_passes_over() {
    let sandbox = with_memory();
    let empty = sandbox.plain_folder("empty");
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(
        sandbox
            .mnemo("connect --project ACME")
            .var("CLAUDE_MEMORY_DIR", empty.checkout()),
    );
    assert!(sandbox.memory_dir().exists());
    assert_snapshot!(transcript);
}

#[test]
fn another_path_is_archived_and_the_setting_left() {
    let sandbox = declared();
    let own = sandbox.remember("project_own.md", "Not asked for.\n");
    let backup = sandbox.root().join("backup");
    sandbox.write(backup.join("project_cache.md"), NOTE);

    let report = sandbox
        .mnemo("knowledge import-local --json --path")
        .arg(&backup)
        .ok()
        .json();

    assert!(
        report["archivedTo"]
            .text()
            .starts_with(&format!("{backup}-imported-"))
    );
    assert!(!backup.exists() && own.exists());
    assert_eq!(sandbox.switch(), None);
}

#[test]
fn the_own_folder_by_its_path_takes_all_four_steps() {
    let sandbox = declared();
    sandbox.remember("project_cache.md", NOTE);
    sandbox
        .mnemo("knowledge import-local --path")
        .arg(sandbox.memory_dir())
        .ok();
    assert_eq!(sandbox.switch(), Some(false));
    assert_eq!(sandbox.archives().len(), 1);
}

#[test]
fn a_named_project_archives_and_binds_nothing() {
    let sandbox = with_memory();
    sandbox.mnemo("knowledge import-local --project ACME").ok();
    assert_eq!(sandbox.archives().len(), 1);
    assert_eq!(sandbox.switch(), None);
    assert_eq!(sandbox.json("status")["project"], json!(null));
}

#[test]
fn keep_only_imports() {
    let sandbox = declared();
    let note = sandbox.remember("project_cache.md", NOTE);
    assert_eq!(sandbox.import("")["archivedTo"], json!(null));
    assert!(note.exists());
    assert_eq!(sandbox.switch(), None);
}

#[test]
fn a_missing_path_is_named() {
    let output = Sandbox::new()
        .mnemo("knowledge import-local --project ACME --path nowhere")
        .exits(1);
    assert!(
        output.stderr.contains("nowhere") && output.stderr.contains("hint:"),
        "{output}"
    );
}

#[test]
fn another_programs_folder_is_imported_and_left() {
    let sandbox = declared();
    let other = sandbox.second_checkout("gadgets");
    sandbox.write_json(
        sandbox.home().join(".claude.json"),
        &json!({"projects": {other.checkout().as_str(): {}}}),
    );
    let notes = [
        sandbox.write(".serena/memories/project_overview.md", NOTE),
        sandbox.write("memory-bank/progress.md", "The pump is done.\n"),
        sandbox.write(
            sandbox.home().join(".codex/memories/MEMORY.md"),
            "Use tabs.\n",
        ),
        other.remember("project_valves.md", "There are four valves.\n"),
        sandbox.write(sandbox.root().join("backup/project_empty.md"), ""),
    ];
    let mut transcript = Transcript::new(&sandbox);
    for note in notes {
        let import = sandbox.mnemo("knowledge import-local --path");
        transcript.record(&import.arg(note.parent().unwrap()).ok());
        assert!(note.exists(), "{note}");
    }
    assert_snapshot!(transcript);
}

#[test]
fn a_restore_after_a_rename_brings_back_the_old_folders_files() {
    let before = with_memory();
    before.remember("diagram.txt", "Skipped by the import.\n");
    before.mnemo("connect --project ACME").ok();
    let clone = before.second_checkout("clone");
    clone.remember("project_cache.md", NOTE);
    clone.remember("other.txt", "The clone's own.\n");
    clone.mnemo("connect --project ACME").ok();
    let original = before.read(before.archives()[0].join("feedback_testing.md"));
    std::fs::rename(before.checkout(), before.root().join("renamed")).unwrap();
    let after = before.plain_folder("renamed");

    after.mnemo("disconnect --restore").ok();

    let folder = after.memory_dir();
    assert_eq!(
        after.read(folder.join("diagram.txt")),
        "Skipped by the import.\n"
    );
    assert_eq!(after.read(folder.join("feedback_testing.md")), original);
    assert!(!folder.join("other.txt").exists());

    std::fs::remove_file(folder.join("diagram.txt")).unwrap();
    after.mnemo("connect").ok();
    after.mnemo("disconnect --restore").ok();
    assert!(!folder.join("diagram.txt").exists());
}
