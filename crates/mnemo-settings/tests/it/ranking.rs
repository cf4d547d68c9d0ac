use mnemo_host::{Host, Platform};
use mnemo_settings::{FileState, PlacementReason, Scope, managed_dir};

use crate::{LOCAL, Sandbox, load};

#[test]
fn files_are_listed_by_rank_with_their_state() {
    let sandbox = Sandbox::new();
    for name in ["10.json", "9.json", ".hidden.json", "folder.json/a.json"] {
        sandbox.write(&format!("managed/managed-settings.d/{name}"), "{}");
    }
    sandbox.write(LOCAL, r#"{"model": "lost", "env": []}"#);
    sandbox.write("home/.claude/settings.json", r#"{"model": "mine"}"#);

    let settings = load(&sandbox.host("repo/deep"));
    let expected = [
        (Scope::Managed, "managed/managed-settings.d/9.json", "read"),
        (Scope::Managed, "managed/managed-settings.d/10.json", "read"),
        (Scope::Managed, "managed/managed-settings.json", "missing"),
        (Scope::Local, LOCAL, "env"),
        (
            Scope::Local,
            "repo/deep/.claude/settings.local.json",
            "missing",
        ),
        (Scope::Shared, "repo/deep/.claude/settings.json", "missing"),
        (Scope::User, "home/.claude/settings.json", "read"),
    ];
    let listed: Vec<_> = (settings.files().iter())
        .map(|file| {
            let state = match file.state() {
                FileState::Void(flaw) => flaw.key().unwrap(),
                FileState::Read => "read",
                _ => "missing",
            };
            (file.scope(), file.path().to_owned(), state)
        })
        .collect();
    assert_eq!(
        listed,
        expected.map(|(scope, path, state)| (scope, sandbox.path(path), state))
    );

    let model = settings.get("model").unwrap();
    assert_eq!(
        (model.value, model.origin.scope),
        ("mine".into(), Scope::User)
    );
    assert_eq!(settings.get_in(Scope::Local, "model"), None);
    assert!(!format!("{settings:?}").contains("mine"));
}

#[test]
fn a_managed_file_loses_a_wrong_key_and_blocks_when_unparsable() {
    let sandbox = Sandbox::new();
    let path = sandbox.write(
        "managed/managed-settings.json",
        r#"{"model": 5, "agent": "a"}"#,
    );
    let settings = sandbox.settings();
    assert_eq!(
        (settings.get("model"), settings.get("agent").unwrap().value),
        (None, "a".into())
    );
    assert_eq!(settings.files()[0].dropped_keys()[0].key(), Some("model"));
    assert!(settings.blocker().is_none());

    for text in ["{", "[]"] {
        std::fs::write(&path, text).unwrap();
        assert_eq!(sandbox.settings().blocker().unwrap().path(), path);
    }
}

#[test]
fn env_blocks_merge_by_variable_and_values_become_text() {
    let sandbox = Sandbox::new();
    sandbox.write(
        LOCAL,
        r#"{"env": {"A": 1, "B": ["x", true], "CLAUDE_CODE_SIMPLE": "1"}}"#,
    );
    sandbox.write(
        "home/.claude/settings.json",
        r#"{"env": {"A": "user", "C": null}}"#,
    );
    let settings = sandbox.settings();
    let value = |name| settings.env(name).map(|set| set.value);
    assert_eq!(
        ["A", "B", "C"].map(|name| value(name).unwrap()),
        ["1", "x,true", "null"]
    );
    assert_eq!(value("CLAUDE_CODE_SIMPLE"), None);
}

#[test]
fn an_env_block_moves_the_config_folder_and_the_user_file() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.settings().claude_json(),
        sandbox.path("home/.claude.json")
    );

    let env = serde_json::json!({"CLAUDE_CONFIG_DIR": sandbox.path("moved"), "A": "kept"});
    sandbox.write(
        "home/.claude/settings.json",
        format!(r#"{{"agent": "left", "env": {env}}}"#),
    );
    sandbox.write("moved/settings.json", r#"{"model": "found"}"#);
    let settings = load(&sandbox.host("repo").with_platform(Platform::CURRENT));
    assert_eq!(settings.config_dir(), sandbox.path("moved"));
    assert_eq!(settings.claude_json(), sandbox.path("moved/.claude.json"));
    assert_eq!(settings.get("model").unwrap().value, "found");
    assert_eq!(settings.get("agent"), None);
    assert_eq!(settings.env("A").unwrap().value, "kept");
}

#[test]
fn in_the_home_folder_the_user_file_is_not_taken_for_a_shared_one() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.claude/settings.json", r#"{"model": "mine"}"#);
    assert_eq!(
        load(&sandbox.host("home"))
            .get("model")
            .unwrap()
            .origin
            .scope,
        Scope::User
    );
}

#[test]
fn odd_encodings_are_read_as_claude_code_reads_them() {
    let sandbox = Sandbox::new();
    let utf16 = "\u{feff}{\"model\": \"a\"}"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [utf16, b"{\"model\": \"a\", \"x\": \"\xff\"}".to_vec()] {
        sandbox.write(LOCAL, bytes);
        assert_eq!(sandbox.settings().get("model").unwrap().value, "a");
    }
}

#[test]
fn the_local_file_leaves_the_root_only_for_a_reason() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.git", "");
    sandbox.write("tree/.git", "gitdir: ../bare/worktrees/tree");
    for (name, text) in [
        ("HEAD", ""),
        ("commondir", "../.."),
        ("gitdir", "../../../tree/.git"),
    ] {
        sandbox.write(&format!("bare/worktrees/tree/{name}"), text);
    }
    let deep = sandbox.host("repo/deep");
    for platform in [Platform::Linux, Platform::MacOs] {
        let settings = load(&deep.clone().with_platform(platform));
        assert_eq!(settings.placement().path(), sandbox.path(LOCAL));
        assert!(settings.placement().is_at_root());
    }

    let path = sandbox.path("repo/.git");
    for (host, reason) in [
        (
            deep.clone().with_platform(Platform::Windows),
            PlacementReason::Windows,
        ),
        (
            deep.with_foreign_path(&path),
            PlacementReason::ForeignOwner { path },
        ),
        (sandbox.host("plain"), PlacementReason::OutsideGit),
        (sandbox.host("home/deep"), PlacementReason::RootIsHome),
        (sandbox.host("tree/deep"), PlacementReason::NoMainCheckout),
    ] {
        let settings = load(&host);
        assert_eq!(*settings.placement().reason(), reason);
        assert_eq!(
            settings.placement().path(),
            host.cwd().join(".claude/settings.local.json")
        );
    }
}

#[test]
fn each_platform_has_its_managed_folder() {
    let on = |platform| managed_dir(&Host::new("/h", "/c").with_platform(platform));
    assert_eq!(on(Platform::Linux), "/etc/claude-code");
    assert_eq!(
        on(Platform::MacOs),
        "/Library/Application Support/ClaudeCode"
    );
    assert_eq!(on(Platform::Windows), r"C:\Program Files\ClaudeCode");
}
