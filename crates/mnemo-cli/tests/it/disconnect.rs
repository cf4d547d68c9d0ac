//! The way back.

use insta::assert_snapshot;
use mnemo_testkit::{Json, Transcript, json};

use crate::cli::{Cli, connected, declared, sorted};

#[test]
fn restore_writes_todays_entries_back() {
    let sandbox = connected();
    sandbox
        .mnemo("knowledge edit ACME-D2 --replace noon dusk")
        .ok();
    sandbox.mnemo("knowledge delete ACME-D3").ok();
    sandbox.add("Cache", "The cache is warmed at six.");
    let mut transcript = Transcript::new(&sandbox);

    transcript.record(&sandbox.mnemo("disconnect --restore").ok());

    for file in [
        "MEMORY.md",
        "cache.md",
        "project_release_window.md",
        "user_role.md",
    ] {
        transcript.file(sandbox.memory_dir().join(file));
    }
    transcript.record(&sandbox.mnemo("disconnect").ok());
    assert!(!sandbox.memory_dir().join("reference_ci_logs.md").exists());
    assert_eq!(sandbox.json("status")["autoMemory"], "on");
    assert_snapshot!(transcript);
}

#[test]
fn it_says_what_still_keeps_auto_memory_off() {
    let sandbox = declared();
    let user = sandbox.home().join(".claude/settings.json");
    sandbox.write_json(user, &json!({"autoMemoryEnabled": false}));
    sandbox.mnemo("connect").ok();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(sandbox.mnemo("disconnect"));
    assert_snapshot!(transcript);
}

#[test]
fn the_wiki_and_the_archive_stay() {
    let sandbox = connected();
    let entries = sandbox.export();
    sandbox.mnemo("disconnect").ok();
    assert_eq!(sandbox.switch(), None);
    assert_eq!(sandbox.export(), entries);
    assert_eq!(sandbox.archives().len(), 1);
    assert!(!sandbox.memory_dir().exists());
}

#[test]
fn connecting_again_adds_no_duplicate() {
    let sandbox = declared();
    sandbox.copy_fixture("memory-shapes/folder", sandbox.memory_dir());
    sandbox.remember(
        "project_long.md",
        "One of many lines about the long bed.\n".repeat(1500),
    );
    sandbox
        .mnemo("connect --personal project_really_personal.md")
        .ok();
    sandbox.add("Cache", "The cache is warmed at six.");
    sandbox
        .mnemo("page create --title Runbook --body 'At night.'")
        .ok();
    sandbox
        .mnemo("page append-section Runbook --title Restart --body Drain.")
        .ok();
    let keys = sorted(&sandbox.export(), "key");

    sandbox.mnemo("disconnect --restore").ok();
    let report = sandbox.json("connect");

    let mut new = report["import"]["entries"].items().to_vec();
    new.retain(|entry| entry["status"] == "imported");
    assert!(new.is_empty(), "imported again: {:#}", json!(new));
    assert_eq!(sorted(&sandbox.export(), "key"), keys);
}

#[test]
fn an_entry_that_was_edited_in_the_wiki_keeps_its_key_on_the_way_back_in() {
    let sandbox = connected();
    sandbox
        .mnemo("knowledge edit ACME-D2 --replace noon dusk")
        .ok();
    sandbox.mnemo("disconnect --restore").ok();
    sandbox.mnemo("connect").ok();
    assert_eq!(sandbox.search("dusk"), ["ACME-D2"]);
}

#[test]
fn restore_keeps_personal_entries_out_of_a_folder_that_git_tracks() {
    let sandbox = declared();
    sandbox.write("mem/project_cache.md", "The cache is warmed at six.");
    sandbox.git(["add", "mem"]);
    sandbox.write_json(
        sandbox.local_settings(),
        &json!({"autoMemoryDirectory": sandbox.path("mem")}),
    );
    sandbox.mnemo("connect").ok();
    sandbox
        .mnemo("knowledge add --type user --title Owl --body 'Works at night.'")
        .ok();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(sandbox.mnemo("disconnect --restore"));
    assert_eq!(sandbox.files_holding(sandbox.path("mem"), "night"), [""; 0]);
    assert_snapshot!(transcript);
}
