//! A disconnect leaves the checkout and the memory folder as they were, but for what changed since.

use insta::assert_snapshot;
use mnemo_entry::listing::loaded;
use mnemo_testkit::{Transcript, json};

use crate::cli::{Cli, declared};

#[test]
fn later_changes_are_applied_in_place() {
    let sandbox = declared();
    let mut index = "# Garden\n\nWater at dawn.\nWeed on Sundays.\n\n## Beds\n".to_owned();
    for bed in 0..220 {
        sandbox.remember(
            &format!("project_bed{bed}.md"),
            format!("Bed {bed} has beans."),
        );
        index += &format!("- [Bed {bed}](project_bed{bed}.md) — beans\n");
    }
    sandbox.remember("MEMORY.md", &index);
    sandbox.mnemo("connect").ok();
    for command in [
        "edit project_bed1 --replace beans peas",
        "delete project_bed2",
        "edit Garden --replace dawn dusk",
    ] {
        sandbox.mnemo(&format!("knowledge {command}")).ok();
    }
    sandbox.add("Shed", "The key is under the pot.");

    sandbox.mnemo("disconnect --restore").ok();

    let expected = index
        .replace("dawn", "dusk")
        .replace(
            "[Bed 1](project_bed1.md) — beans",
            "[Bed1](project_bed1.md) — Bed 1 has peas.",
        )
        .replace("- [Bed 2](project_bed2.md) — beans\n", "");
    let now = sandbox.read(sandbox.memory_dir().join("MEMORY.md"));
    assert_eq!(
        now,
        expected + "- [Shed](shed.md) — The key is under the pot.\n"
    );
    assert!(loaded(&now).0.contains("bed193.md"));
    assert!(!sandbox.memory_dir().join("project_bed2.md").exists());
}

#[test]
fn the_users_own_settings_stay_and_mnemos_lines_go() {
    for own in ["*.log\n", "**/.claude/settings.local.json\n"] {
        let sandbox = declared();
        sandbox.write(".git/info/exclude", own);
        sandbox.write_json(
            sandbox.local_settings(),
            &json!({"autoMemoryEnabled": false}),
        );
        let before = sandbox.read(sandbox.local_settings());
        sandbox.mnemo("connect").ok();
        sandbox.mnemo("connect").ok();
        let mut transcript = Transcript::new(&sandbox);
        transcript.run(sandbox.mnemo("disconnect"));
        assert_eq!(
            (
                sandbox.read(sandbox.local_settings()),
                sandbox.read(".git/info/exclude")
            ),
            (before, own.to_owned())
        );
        insta::allow_duplicates! { assert_snapshot!(transcript) }
    }
}
