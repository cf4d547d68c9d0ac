//! What a first import prints, and what it leaves on disk.

use std::fs::File;

use insta::assert_snapshot;
use mnemo_testkit::{Json, Transcript, json};

use crate::cli::{Cli, connected, declared, sorted};

#[test]
fn json_report() {
    let sandbox = declared();
    sandbox.remember("MEMORY.md", "- [Cache](project_cache.md)\n");
    sandbox.remember("project_cache.md", "The cache is warmed at six.\n");
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(sandbox.mnemo("knowledge import-local --keep --json"));
    assert_snapshot!(transcript);
}

#[test]
fn files_that_are_skipped_or_doubtful() {
    let sandbox = declared();
    sandbox.remember(".hidden.md", "Not listed at all.\n");
    sandbox.remember("diagram.png", b"\x89PNG");
    sandbox.remember("drafts/project_deep.md", "Not at the top level.\n");
    sandbox.remember("empty.md", "\n");
    sandbox.remember("latin1.md", b"caf\xe9 au lait\n");
    sandbox.remember(
        "project_disagrees.md",
        "---\ntype: feedback\n---\nRinse first.\n",
    );
    sandbox.remember("project_open.md", "Shown.\n<private>Never closed.\n");
    sandbox.remember("project_private.md", "<private>All of it.</private>\n");
    sandbox.remember("project_stray.md", "Was this private?\n</private>\n");
    sandbox.remember("scratch.md", "Excluded.\n");
    sandbox.remember("user_role.md", "Maintains the compiler.\n");
    let huge = File::create(sandbox.memory_dir().join("project_huge.md")).unwrap();
    huge.set_len((16 << 20) + 1).unwrap();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(sandbox.mnemo(
        "knowledge import-local --keep --exclude scratch.md --share user_* --personal typo*",
    ));
    assert_snapshot!(transcript);
}

#[test]
fn the_teams_files_hold_nothing_personal() {
    let sandbox = connected();
    let personal = sandbox.json("knowledge show ME-D1");
    assert_eq!(personal["backlinks"], json!([]));
    assert!(
        sandbox.json("knowledge show ACME-D2")["body"]
            .text()
            .contains("[[user_role]]")
    );
    let machine = sandbox.root().file_name().unwrap();
    for text in [
        "Night owl",
        "\"ME-D1",
        " ME-D1",
        "terse",
        personal["id"].text(),
        machine,
    ] {
        let holding = sandbox.files_holding(sandbox.wiki_dir(), text);
        assert!(holding.is_empty(), "{text} is in {holding:?}");
    }
}

#[test]
fn two_machines_make_the_same_entry_of_one_file() {
    let [one, other] = [connected(), connected()].map(|sandbox| sorted(&sandbox.export(), "id"));
    assert_eq!(one.len(), 4);
    assert_eq!(one, other);
}

#[cfg(unix)]
#[test]
fn an_unreadable_file_fails_alone() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = declared();
    sandbox.remember("project_cache.md", "The cache is warmed at six.\n");
    let locked = sandbox.remember("project_locked.md", "Out of reach.\n");
    std::fs::set_permissions(locked, PermissionsExt::from_mode(0o000)).unwrap();
    let mnemo = sandbox.unprivileged(env!("CARGO_BIN_EXE_mnemo-cli"));
    let mut transcript = Transcript::new(&sandbox);
    transcript.record(&mnemo.words("knowledge import-local --keep").exits(1));
    assert_snapshot!(transcript);
}
