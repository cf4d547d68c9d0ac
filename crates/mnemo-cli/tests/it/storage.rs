//! The files are the truth; the index can always go.

use std::fs;

use mnemo_testkit::{Digest, Json, Sandbox, secrets};

use crate::cli::{Cli, connected, declared};

fn edit_by_hand(sandbox: &Sandbox, old: &str, new: &str) {
    let page = sandbox.wiki_dir().join("project_release_window.md");
    sandbox.write(&page, sandbox.read(&page).replace(old, new));
}

#[test]
fn a_hand_edit_shows_in_the_next_search_and_can_be_undone() {
    let sandbox = connected();
    edit_by_hand(&sandbox, "noon", "midnight");
    assert_eq!(sandbox.search("midnight"), ["ACME-D2"]);

    let history = sandbox.json("knowledge history ACME-D2");
    let change = &history["revisions"][0]["change"];
    assert_eq!(change["action"], "knowledge.hand_edit");
    sandbox
        .mnemo("knowledge undo")
        .arg(change["receipt"].text())
        .ok();
    assert_eq!(sandbox.search("noon"), ["ACME-D2"]);
}

#[test]
fn a_write_builds_on_a_hand_edit() {
    let sandbox = connected();
    edit_by_hand(&sandbox, "noon", "midnight");
    sandbox
        .mnemo("knowledge edit ACME-D2 --title Shipping")
        .ok();
    assert!(
        sandbox.export().only("title", "Shipping")["body"]
            .text()
            .contains("midnight")
    );
}

#[test]
fn pages_can_be_added_and_removed_by_hand() {
    let sandbox = connected();
    sandbox.write(sandbox.wiki_dir().join("cache.md"), "Warmed at six.\n");
    fs::remove_file(sandbox.wiki_dir().join("project_release_window.md")).unwrap();
    assert_eq!(sandbox.search("warmed"), ["ACME-D4"]);
    assert!(sandbox.search("freeze").is_empty());
}

#[test]
fn a_secret_typed_into_a_page_is_held_back() {
    let (sandbox, token) = (connected(), secrets::github_token());
    edit_by_hand(&sandbox, "noon", &token);
    let output = sandbox.mnemo("knowledge export").ok();
    assert!(!output.mentions(&token), "{output}");
    assert!(
        output.stderr.contains("project_release_window.md"),
        "{output}"
    );
    assert_eq!(sandbox.files_holding(sandbox.data_dir(), &token).len(), 1);
    assert_eq!(sandbox.search("thirty"), ["ACME-D3"]);
}

#[test]
fn a_damaged_or_deleted_index_is_rebuilt_unasked() {
    let sandbox = connected();
    let index = sandbox.data_dir().join("index/ACME.sqlite");
    let finds = |damage: &str| {
        let output = sandbox.mnemo("knowledge search freeze --json").ok();
        assert_eq!(output.json()["hits"].column("key"), ["ACME-D2"], "{damage}");
        assert_eq!(output.stderr, "", "{damage}");
    };
    finds("none");
    let whole = fs::read(&index).unwrap();
    sandbox.write(&index, "not a database");
    finds("other content");
    sandbox.write(&index, &whole[..whole.len() / 2]);
    finds("cut short");
    sandbox.write(
        &index,
        [&whole[..4096], &vec![0xff; whole.len() - 4096]].concat(),
    );
    finds("a good header on bad pages");
    fs::remove_dir_all(index.parent().unwrap()).unwrap();
    finds("deleted");
}

#[test]
fn the_personal_space_is_made_by_the_first_write_that_needs_it() {
    let sandbox = declared();
    let desk = sandbox.data_dir().join("desk");
    sandbox.add("Cache", "Warmed at six.");
    assert_eq!(sandbox.search("cache"), ["ACME-D1"]);
    assert!(!desk.exists());
    sandbox
        .mnemo("knowledge add --title Me --type user --body Terse.")
        .ok();
    assert!(desk.join("me.md").exists());
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_reach_personal_text() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = connected();
    assert_eq!(sandbox.search("terse"), ["ME-D1"]);
    let holding = sandbox.files_holding(sandbox.data_dir(), "terse");
    assert!(!holding.is_empty());
    for file in holding {
        let mut own = file
            .ancestors()
            .take_while(|path| path.starts_with(sandbox.data_dir()));
        assert!(
            own.any(|path| path.metadata().unwrap().permissions().mode() & 0o077 == 0),
            "{file}"
        );
    }
}

#[test]
fn the_data_folder_can_be_named() {
    let sandbox = declared();
    let (default, named) = (sandbox.data_dir(), sandbox.root().join("data"));
    let sandbox = sandbox.with_var("MNEMO_DATA_DIR", &named);
    assert!(
        sandbox.add("Cache", "Warmed at six.")["path"]
            .text()
            .starts_with(named.as_str())
    );
    assert!(!default.exists());
}

#[test]
fn a_broken_or_newer_declaration_is_named_and_left() {
    let sandbox = Sandbox::new();
    sandbox.remember("project_cache.md", "Warmed at six.\n");
    for content in ["{", r#"{"version": 99, "project": "ACME"}"#] {
        sandbox.write(".mnemo.json", content);
        let before = Digest::of(sandbox.checkout());
        let output = sandbox.mnemo("connect").exits(1);
        assert!(
            output.stderr.contains(".mnemo.json") && output.stderr.contains("hint:"),
            "{output}"
        );
        assert_eq!(Digest::of(sandbox.checkout()), before);
        assert!(sandbox.memory_dir().exists());
    }
}

#[test]
fn doctor_reports_a_damaged_journal_until_the_loss_is_accepted() {
    let user = crate::cli::declared();
    user.mnemo("connect").ok();
    user.add("Pump", "It runs at dawn.");
    user.mnemo("knowledge edit ACME-D1 --replace dawn dusk")
        .ok();
    let journal = user.wiki_dir().join(".mnemo-wiki/journal");
    let damaged = user.read(&journal).replace(" dawn", "#####");
    user.write(&journal, &damaged);
    assert_eq!(user.search("dusk"), ["ACME-D1"]);

    let doctor = user.mnemo("doctor --strict").exits(1).stdout;
    insta::assert_snapshot!(user.scrub(doctor.split_once("\n\n").unwrap().1));

    let kept = damaged
        .split_inclusive('\n')
        .filter(|line| !line.contains("#####"));
    user.write(&journal, kept.collect::<String>());
    assert_eq!(user.search("dusk"), ["ACME-D1"]);
    user.mnemo("doctor --strict").ok();
}

#[test]
fn an_older_page_that_a_hook_saw_first_is_reported_by_doctor_and_the_next_command() {
    use crate::chat::{Chat, start};
    let user = crate::cli::connected();
    let page = user.wiki_dir().join("project_release_window.md");
    let backup = user.read(&page);
    user.mnemo("knowledge edit ACME-D2 --replace noon dusk")
        .ok();
    user.write(&page, backup);
    user.hook(start()).ok();
    let told = ["doctor", "knowledge list", "knowledge list", "doctor"]
        .map(|words| user.mnemo(words).ok().mentions("set-aside"));
    assert_eq!(told, [true, true, false, false]);
}
