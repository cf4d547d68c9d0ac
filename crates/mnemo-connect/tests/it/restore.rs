//! A restore leaves the memory folder as it was, and overwrites nothing.

use std::collections::BTreeMap;
use std::fs;

use mnemo_connect::{Request, Restored, restore, switch_back};
use mnemo_testkit::Utf8Path;

use crate::user::User;

fn go_back(user: &User) -> Restored {
    let restored = restore(&user.memory, &user.site()).unwrap();
    switch_back(&user.site()).unwrap();
    restored
}

fn contents(folder: &Utf8Path) -> BTreeMap<String, Vec<u8>> {
    let mut all = BTreeMap::new();
    for file in folder.read_dir_utf8().unwrap().map(Result::unwrap) {
        if file.path().is_dir() {
            all.extend(contents(file.path()));
        } else {
            all.insert(file.path().to_string(), fs::read(file.path()).unwrap());
        }
    }
    all
}

#[test]
fn an_unchanged_folder_comes_back_byte_for_byte() {
    for subfolders in [true, false] {
        let user = User::new();
        let (sandbox, mut request) = (&user.sandbox, Request::default());
        request.import.subfolders = subfolders;
        sandbox.copy_fixture("memory-shapes/folder", sandbox.memory_dir());
        sandbox.remember(
            "project_long.md",
            "One of many lines about the long bed.\r\n".repeat(1500),
        );
        sandbox.remember("daily/log.md", "Open. <private>Shut.</private>");
        sandbox.remember(".hidden", [0xff, 0]);
        let before = contents(&sandbox.memory_dir());
        for _ in 0..2 {
            user.connect_with(&request);
            assert!(!sandbox.memory_dir().exists());
            go_back(&user);
            let after = contents(&sandbox.memory_dir());
            let differing: Vec<_> = before
                .keys()
                .chain(after.keys())
                .filter(|file| before.get(*file) != after.get(*file))
                .collect();
            assert!(differing.is_empty(), "{differing:#?}");
        }
    }
}

#[test]
fn restore_overwrites_nothing() {
    let user = User::new();
    let sandbox = &user.sandbox;
    sandbox.remember(
        "user_role.md",
        "---\ndescription: How to answer\n---\n\nPrefers terse answers.\n",
    );
    sandbox.remember("MEMORY.md", "- [Role](user_role.md) — how to answer\n");
    user.connect();
    let topic = sandbox.remember("user_role.md", "Written since.\n");
    let index = sandbox.remember("MEMORY.md", "A line of my own.");

    go_back(&user);

    assert_eq!(sandbox.read(topic), "Written since.\n");
    assert!(sandbox.read(index).starts_with("A line of my own.\n- ["));
    assert_eq!(
        sandbox.files_holding(sandbox.memory_dir(), "terse").len(),
        1
    );
    assert_eq!(go_back(&user).written, [""; 0]);
}
