//! The store of disposable state: what it keeps, what it sweeps, and what it takes over from earlier releases.

use std::fs;
use std::time::Duration;

use mnemo_entry::EntryId;
use mnemo_host::Checkout;
use mnemo_host::fs::FileLock;
use mnemo_local::{DataDir, Records};
use mnemo_testkit::{Digest, Sandbox};

fn data(sandbox: &Sandbox) -> DataDir {
    DataDir::locate(&sandbox.host())
}

fn of_checkout(sandbox: &Sandbox) -> Records {
    let checkout = Checkout::locate(&sandbox.host());
    data(sandbox).store().checkout(&checkout)
}

/// Dates a file, or a folder with all that is in it, a quarter of a year back.
#[cfg(unix)]
fn age(path: &camino::Utf8Path) {
    for child in path.read_dir_utf8().into_iter().flatten() {
        age(child.unwrap().path());
    }
    let then = std::time::SystemTime::now() - Duration::from_secs(90 * 86_400);
    fs::File::open(path).unwrap().set_modified(then).unwrap();
}

#[test]
fn removed_worktrees_leave_no_file() {
    let sandbox = Sandbox::new();
    of_checkout(&sandbox).record("a").save(&1).unwrap();
    let before = Digest::of(data(&sandbox).root());
    let worktrees = Vec::from_iter((0..8).map(|n| sandbox.worktree(&format!("tree-{n}"))));
    let records = Vec::from_iter(worktrees.iter().map(of_checkout));
    for records in &records {
        records.record("code/entry.json").save(&1).unwrap();
    }
    data(&sandbox).sweep();
    assert!(records.iter().all(|it| it.folder().exists()));

    for worktree in &worktrees {
        sandbox.git(["worktree", "remove", worktree.checkout().as_str()]);
    }
    data(&sandbox).sweep();
    let mut left = Digest::of(data(&sandbox).root()).changed_since(&before);
    left.retain(|path| !data(&sandbox).root().join(path).is_dir());
    assert_eq!(left, [""; 0]);
    assert!(records.iter().all(|it| !it.folder().exists()));
}

#[test]
#[cfg(unix)]
fn a_repository_out_of_sight_is_swept_only_when_idle_and_one_in_sight_never() {
    let sandbox = Sandbox::new();
    let other = sandbox.second_checkout("other");
    let (here, gone) = (of_checkout(&sandbox), of_checkout(&other));
    here.record("a").save(&1).unwrap();
    gone.record("a").save(&1).unwrap();
    fs::remove_dir_all(other.checkout()).unwrap();
    data(&sandbox).sweep();
    assert!(gone.folder().exists());

    age(data(&sandbox).root());
    data(&sandbox).sweep();
    assert!(here.folder().exists() && !gone.folder().exists());
}

#[test]
#[cfg(unix)]
fn ended_chats_and_old_briefs_are_swept() {
    let sandbox = Sandbox::new();
    let store = data(&sandbox).store();
    let all = [
        store.chat("ended"),
        store.chat("resumed"),
        store.briefs(),
        store.machine(),
    ];
    for records in &all {
        records.record("a").save(&1).unwrap();
    }
    age(store.root());
    assert!(store.chat("resumed").is_first_time("hello"));
    data(&sandbox).sweep();
    let kept = all.map(|records| records.record("a").path().exists());
    assert_eq!(kept, [false, true, false, true]);
    assert!(!store.chat("ended").folder().exists());
}

#[test]
fn a_busy_damaged_or_deleted_store_only_repeats_a_message() {
    let sandbox = Sandbox::new();
    let store = data(&sandbox).store();
    let chat = store.chat("../one");
    assert!(chat.is_first_time("a") && !chat.is_first_time("a"));
    assert!(store.chat("two").is_first_time("a"));

    let lock = FileLock::exclusive(chat.folder().join("lock"), Duration::ZERO).unwrap();
    assert!(chat.is_first_time("b") && !chat.is_first_time("b"));
    drop(lock);

    fs::write(chat.record("told-once.json").path(), "junk").unwrap();
    assert!(chat.is_first_time("a") && !chat.is_first_time("a"));

    fs::remove_dir_all(store.root()).unwrap();
    assert!(chat.is_first_time("a") && !chat.is_first_time("a"));

    fs::remove_dir_all(store.root()).unwrap();
    fs::write(store.root(), "a file in the folder's place").unwrap();
    data(&sandbox).sweep();
    assert!(chat.is_first_time("a") && chat.is_first_time("a"));
}

#[test]
fn a_released_data_folder_keeps_what_was_told() {
    let sandbox = Sandbox::new();
    let root = sandbox.copy_fixture("formats/48fa07b/data", sandbox.data_dir());
    let old = ["chats/keys-ACME.json", "remotes/ACME/heard.json"];
    let before = old.map(|name| sandbox.read(root.join(name)));

    data(&sandbox).prepare(&sandbox.host()).unwrap();
    let machine = data(&sandbox).store().machine();
    let new = ["keys-ACME.json", "heard-ACME.json"];
    assert_eq!(
        new.map(|it| sandbox.read(machine.record(it).path())),
        before
    );
    assert!(old.iter().all(|name| !root.join(name).exists()));
}

#[test]
fn each_kind_of_earlier_state_moves_into_the_store() {
    let sandbox = Sandbox::new();
    let (data, store) = (data(&sandbox), data(&sandbox).store());
    let chat = EntryId::derived(&[b"chat", b""]);
    let folder = EntryId::derived(&[b"folder"]);
    let top = EntryId::derived(&[sandbox.checkout().as_str().as_bytes()]);
    let (here, machine) = (of_checkout(&sandbox), store.machine());
    let moves = [
        (
            format!("chats/{chat}.json"),
            store.chat("chat").record("told.json"),
        ),
        (
            format!("checks/{folder}.json"),
            machine.record_for("pending", "folder"),
        ),
        (
            format!("checks/code/{top}/a.json"),
            here.record("code/a.json"),
        ),
        (format!("past-paths/{top}"), here.record("past-paths")),
        (
            "checks/config.json".to_owned(),
            machine.record("config.json"),
        ),
        ("checks/ran-codex".to_owned(), machine.record("ran-codex")),
    ];
    for (old, _) in &moves {
        sandbox.write(data.root().join(old), old);
    }
    sandbox.write(data.root().join("chats/brief-1.json"), "rebuilt");
    assert!(data.has_agent_run("codex") && !data.has_agent_run("gemini"));

    data.prepare(&sandbox.host()).unwrap();
    for (old, new) in &moves {
        assert_eq!(sandbox.read(new.path()), *old);
    }
    assert!(data.has_agent_run("codex"));
    assert_eq!(data.root().read_dir().unwrap().count(), 1);
}
