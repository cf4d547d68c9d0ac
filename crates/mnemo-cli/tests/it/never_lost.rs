//! Ordinary steps that, one after another, could take a note out of the wiki unasked.

use mnemo_testkit::json;

use crate::cli::{Cli, declared};
use crate::team::{body, replace, sync, team, titles};

#[test]
fn a_key_that_a_background_sync_gave_away_is_refused_once() {
    let (_remote, ada, bo) = team();
    let key = bo.add("Bo's", "A zebra.")["key"].take();
    sync(&[&bo]);
    assert_eq!(ada.add("Ada's", "A typo.")["key"], key);
    ada.mnemo("sync --background").ok();
    sync(&[&bo]);
    bo.add("Later", "Another key.");
    ada.add("Later too", "A sync tells of this one alone.");
    sync(&[&bo, &ada]);

    let key = key.as_str().unwrap();
    let edit = ada.mnemo(&format!("knowledge edit {key} --body Mended."));
    assert!(
        edit.clone()
            .exits(1)
            .mentions(&format!("your {key} is ACME-D"))
    );
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "memory_delete", "arguments": {"key": key}}});
    for _chat in 0..2 {
        let answer = ada.mnemo("mcp serve").stdin(format!("{call}\n")).ok();
        assert!(answer.mentions("use the new key"), "{answer}");
    }
    assert_eq!(body(&ada, key), "A zebra.");
    edit.ok();
    assert_eq!(body(&ada, key), "Mended.");
}

#[test]
fn a_sync_that_names_the_new_key_has_told_it() {
    let (_remote, ada, bo) = team();
    let key = bo.add("Bo's", "A zebra.")["key"].take();
    ada.add("Ada's", "A typo.");
    sync(&[&bo, &ada]);
    ada.mnemo("knowledge delete")
        .arg(key.as_str().unwrap())
        .ok();
    assert!(ada.search("zebra").is_empty());
}

#[test]
fn one_of_two_entries_that_supersede_each_other_comes_back() {
    let (_remote, ada, bo) = team();
    ada.add("One", "A zebra.");
    ada.add("Two", "A zebra too.");
    sync(&[&ada, &bo]);
    ada.json("knowledge supersede One Two");
    bo.json("knowledge supersede Two One");
    sync(&[&ada]);
    assert!(bo.mnemo("sync").ok().mentions("it is back"));
    sync(&[&ada]);
    assert_eq!(ada.search("zebra").len(), 1);
    assert_eq!(titles(&ada), titles(&bo));
}

#[test]
fn the_index_of_a_folder_that_started_again_stands_beside_the_archived_one() {
    let sandbox = declared();
    sandbox.remember(
        "MEMORY.md",
        "# Memory\nRun the zebra linter.\n```sh\nlint\n```\n",
    );
    sandbox.mnemo("connect").ok();
    for text in [
        "# Memory\nUse tabs.\n```sh\ntab\n```\n",
        "# Memory\nUse tabs.\nWide ones.\n",
    ] {
        sandbox.remember("MEMORY.md", text);
        sandbox.mnemo("knowledge import-local --keep").ok();
        assert_eq!(
            (sandbox.search("zebra").len(), sandbox.search("tabs").len()),
            (1, 1)
        );
    }
}

#[test]
fn a_restored_index_is_the_old_one() {
    let sandbox = declared();
    sandbox.remember("MEMORY.md", "The port is one.\n");
    sandbox.mnemo("connect").ok();
    sandbox.mnemo("disconnect --restore").ok();
    sandbox.remember("MEMORY.md", "The port is two.\n");
    sandbox.mnemo("connect").ok();
    assert_eq!(sandbox.search("port"), ["ME-D2"]);
}

#[test]
fn a_page_in_a_folder_that_is_not_read_is_held_back_and_not_deleted() {
    let sandbox = declared();
    sandbox.add("Runbook", "A zebra.");
    let moved = sandbox.write(sandbox.wiki_dir().join("ops/runbook.md"), "");
    std::fs::rename(sandbox.wiki_dir().join("runbook.md"), &moved).unwrap();
    let found = sandbox.mnemo("knowledge search zebra").ok();
    assert!(
        found.mentions("ACME-D1") && found.mentions("held back"),
        "{found}"
    );
    std::fs::remove_file(moved).unwrap();
    assert!(sandbox.search("zebra").is_empty());
}

#[test]
fn a_copied_page_outlives_the_source_file_of_its_original() {
    let sandbox = declared();
    sandbox.remember("project_db.md", "Port one.");
    sandbox.mnemo("knowledge import-local --keep").ok();
    let copy = sandbox.wiki_dir().join("cache.md");
    std::fs::copy(sandbox.wiki_dir().join("project_db.md"), &copy).unwrap();
    replace(&sandbox, &copy, "Port one.", "A zebra.");
    sandbox.remember("project_db.md", "Port two.");
    sandbox.mnemo("knowledge import-local --keep").ok();
    assert_eq!(body(&sandbox, "cache"), "A zebra.");
}

#[test]
fn a_replacement_cannot_hide_the_rest_of_an_entry() {
    let sandbox = declared();
    sandbox.add("Notes", "First.\nA zebra.");
    sandbox
        .mnemo("knowledge edit Notes --replace First. 'Use <private> tags.'")
        .exits(1);
    assert_eq!(body(&sandbox, "Notes"), "First.\nA zebra.");
}

#[test]
fn every_command_that_changes_by_key_heeds_a_key_that_was_given_away() {
    for command in ["pin", "review", "resolve", "delete", "move --to personal"] {
        let (_remote, ada, bo) = team();
        let key = bo.add("Bo's", "A zebra.")["key"].take();
        ada.add("Ada's", "A typo.");
        sync(&[&bo]);
        ada.mnemo("sync --background").ok();
        let change = ada.mnemo(&format!("knowledge {command}"));
        let refused = change.arg(key.as_str().unwrap()).exits(1);
        assert!(refused.mentions("use the new key"), "{refused}");
    }
}
