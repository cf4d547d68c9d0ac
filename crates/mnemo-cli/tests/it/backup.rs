//! The recipe of `docs/reference/backup.md`, run from its own text.

use std::fs;

use mnemo_testkit::{Json, Sandbox, Utf8Path, json};

use crate::chat::Chat;
use crate::cli::{Cli, connected, with_memory};
use crate::team::{sync, team, titles};

fn follow(user: &Sandbox, heading: &str) {
    let doc = include_str!("../../../../docs/reference/backup.md");
    let (_, section) = doc.split_once(&format!("\n## {heading}\n")).unwrap();
    let script = section
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("sh")
        .unwrap();
    let programs = Utf8Path::new(env!("CARGO_BIN_EXE_mnemo-cli"))
        .parent()
        .unwrap();
    (user.command("sh").args(["-c", script]))
        .var(
            "PATH",
            format!("{programs}:{}", std::env::var("PATH").unwrap()),
        )
        .var("BACKUP", user.root().join("my backup"))
        .ok();
}

#[test]
fn a_lost_machine_comes_back_with_history_wherever_the_config_points() {
    let user = with_memory();
    user.configure(
        json!({"memory_dir": "~/my notes/desk", "project_memory_dir": "~/my notes/all"}),
    );
    user.mnemo("connect --project ACME").ok();
    user.mnemo("knowledge add --project OTHER --scope project --title Pump --body Dawn.")
        .ok();
    let edit = user.json("knowledge edit ACME-D2 --body Midnight.");
    let (entries, receipts) = (user.export(), user.json("knowledge receipts"));
    follow(&user, "Back up");

    fs::remove_dir_all(user.home().join("my notes")).unwrap();
    fs::remove_dir_all(user.data_dir()).unwrap();
    user.configure(json!({"project_memory_dir": "~/elsewhere"}));
    follow(&user, "Restore");

    assert_eq!(user.export(), entries);
    assert_eq!(user.json("knowledge receipts"), receipts);
    assert!(user.home().join("elsewhere/OTHER/pump.md").exists());
    user.mnemo("knowledge undo")
        .arg(edit["receipt"].text())
        .ok();
    assert_eq!(user.search("freeze"), ["ACME-D2"]);
}

#[test]
fn a_restore_over_newer_work_keeps_that_work_aside() {
    let user = connected();
    let entries = user.export();
    follow(&user, "Back up");
    user.add("Cache", "Warmed at six.");
    follow(&user, "Restore");

    assert_eq!(user.export(), entries);
    assert!(user.search("warmed").is_empty());
    let kept = user.files_holding(user.data_dir(), "Warmed at six.");
    assert!(
        kept.iter().any(|file| file.ends_with("cache.md")),
        "{kept:?}"
    );
}

#[test]
fn a_restored_shared_wiki_catches_up_and_takes_nothing_from_the_team() {
    let (_remote, ada, bo) = team();
    ada.add("Unsent", "Written before the backup.");
    follow(&ada, "Back up");
    ada.add("Later", "Written after it.");
    sync(&[&ada]);
    let expected = titles(&ada);
    follow(&ada, "Restore");
    sync(&[&ada, &bo]);
    assert_eq!([titles(&ada), titles(&bo)], [expected.clone(), expected]);
}
