//! What the recorded cases do not show: reasons, notes, and other platforms.

use mnemo_discovery::{Discovery, FolderSource, discover, project_dir_name};
use mnemo_host::{Host, Platform};
use mnemo_settings::MANAGED_DIR_VARIABLE;
use serde_json::{Value, json};

use crate::{sandbox, write};

const LOCAL: &str = "repo/.claude/settings.local.json";
const USER: &str = "home/.claude/settings.json";
const MANAGED: &str = "managed/managed-settings.json";
const DISABLE: &str = "CLAUDE_CODE_DISABLE_AUTO_MEMORY";

/// The answer for the checkout `repo`, and a function that takes the sandbox's path out of a text.
fn found(
    files: &[(&str, Value)],
    vars: &[(&str, &str)],
) -> (Discovery, impl Fn(&dyn ToString) -> String + use<>) {
    let (_guard, root) = sandbox();
    write(&root.join("repo/.git"), "");
    files
        .iter()
        .for_each(|(path, value)| write(&root.join(path), &value.to_string()));
    let host = Host::new(root.join("home"), root.join("repo"))
        .with_var(MANAGED_DIR_VARIABLE, root.join("managed"))
        .with_vars(vars.iter().copied());
    (discover(&host), move |text: &dyn ToString| {
        text.to_string().replace(root.as_str(), "")
    })
}

#[test]
fn the_override_leaves_the_folder_of_claude_code_alone() {
    let files = [(USER, json!({"autoMemoryDirectory": "/set"}))];
    for (value, path) in [
        ("/a/../b/", "/b"),
        ("notes", "/repo/notes"),
        ("~/m", "/home/m"),
    ] {
        let (found, plain) = found(&files, &[("CLAUDE_MEMORY_DIR", value)]);
        assert_eq!(plain(&found.folder.path), path);
        assert_eq!(found.folder.source, FolderSource::MemoryDirVariable);
        assert_eq!(found.claude_folder.path, "/set");
    }
    let (found, plain) = found(&files, &[("CLAUDE_MEMORY_DIR", "")]);
    assert_eq!(
        plain(&found.folder.source),
        "autoMemoryDirectory in the user settings file /home/.claude/settings.json names it"
    );
}

#[test]
fn odd_spellings_of_the_folder_are_read_as_claude_code_reads_them() {
    for (value, path) in [
        ("/ab", Some("/ab")),
        ("/ab ", Some("/ab ")),
        ("/ab\\", Some("/ab")),
        ("~\\m", Some("/home/m")),
        ("~//m", Some("/home/m")),
        ("~//", Some("/home")),
        ("~/..m", Some("/home/..m")),
        ("/a", None),
        ("/ab\0", None),
        ("~/a/..", None),
        ("~/../home/m", None),
        ("C:\\memory", None),
    ] {
        let (found, plain) = found(&[(LOCAL, json!({"autoMemoryDirectory": value}))], &[]);
        let is_set = matches!(found.folder.source, FolderSource::Setting(_));
        assert_eq!(
            is_set.then(|| plain(&found.folder.path)).as_deref(),
            path,
            "{value:?}"
        );
        assert_eq!(found.notes.is_empty(), is_set);
    }
}

#[test]
fn everything_ignored_earns_a_note() {
    let files = [
        (MANAGED, json!({"model": 5})),
        (
            LOCAL,
            json!({"autoMemoryDirectory": "notes", "env": {"CLAUDE_CONFIG_DIR": "/c"}}),
        ),
        (USER, json!([])),
    ];
    let (found, plain) = found(
        &files,
        &[("CLAUDE_CODE_PROJECT_DIR_NAME", "x"), (DISABLE, "2")],
    );
    assert_eq!(
        plain(&found.folder.source),
        "Claude Code derives it from the path /repo"
    );
    assert_eq!(
        found
            .notes
            .iter()
            .map(|note| plain(note))
            .collect::<Vec<_>>(),
        [
            "Claude Code ignores a key of the managed settings file /managed/managed-settings.json: \
             \"model\" on line 1 must be a string",
            "CLAUDE_CONFIG_DIR in the local settings file /repo/.claude/settings.local.json is \
             ignored: only user and managed settings can set it",
            "Claude Code ignores all of the user settings file /home/.claude/settings.json: \
             it holds an array, not a JSON object",
            "autoMemoryDirectory in the local settings file /repo/.claude/settings.local.json is \
             ignored: it must be an absolute path or start with ~/",
            "CLAUDE_CODE_PROJECT_DIR_NAME is ignored: it counts only beside CLAUDE_CONFIG_DIR",
            "CLAUDE_CODE_DISABLE_AUTO_MEMORY is ignored: \
             it must be 1, true, yes or on, or else 0, false, no or off",
        ]
    );
}

#[test]
fn now_by_the_files_and_once_switched_off_are_three_answers() {
    let states = |files: &[(&str, Value)], vars: &[(&str, &str)]| {
        let (found, _) = found(files, vars);
        format!(
            "{} {} {}",
            found.auto_memory, found.by_files, found.once_switched_off
        )
    };
    let enabled = |value| json!({"autoMemoryEnabled": value});
    assert_eq!(states(&[], &[]), "on on off");
    assert_eq!(states(&[], &[(DISABLE, "1")]), "off on off");
    assert_eq!(
        states(&[(LOCAL, enabled(false))], &[(DISABLE, "0")]),
        "on off off"
    );
    assert_eq!(states(&[(LOCAL, enabled(true))], &[]), "on on off");
    assert_eq!(states(&[(MANAGED, enabled(true))], &[]), "on on on");
    assert_eq!(
        states(&[(USER, json!({"env": {DISABLE: 0}}))], &[(DISABLE, "1")]),
        "on on on"
    );
    assert_eq!(
        states(&[], &[(DISABLE, "0"), ("CLAUDE_CODE_SIMPLE", "1")]),
        "on on off"
    );
    assert_eq!(
        states(&[], &[(DISABLE, "0"), ("CLAUDE_CODE_SAFE_MODE", "1")]),
        "off on off"
    );
}

#[test]
fn each_answer_says_why() {
    let (shell, plain) = found(&[], &[(DISABLE, "yes")]);
    assert_eq!(
        shell.auto_memory.why(),
        format!("{DISABLE} in the environment turns it off")
    );
    assert_eq!(
        shell.by_files.why(),
        "it is on by default, and no setting turns it off"
    );
    assert_eq!(
        plain(&shell.once_switched_off.why()),
        format!("autoMemoryEnabled is false in the local settings file /{LOCAL}")
    );

    let (block, plain) = found(&[(USER, json!({"env": {DISABLE: "no"}}))], &[]);
    assert_eq!(
        plain(&block.once_switched_off.why()),
        format!("{DISABLE} in the env block of the user settings file /{USER} forces it on")
    );
}

#[test]
fn a_project_name_counts_only_from_the_process() {
    let name = "CLAUDE_CODE_PROJECT_DIR_NAME";
    let files = [(
        USER,
        json!({"env": {"CLAUDE_CONFIG_DIR": "/nowhere", name: "block"}}),
    )];
    assert!(matches!(
        found(&files, &[]).0.folder.source,
        FolderSource::Derived { .. }
    ));
    assert_eq!(
        found(&files, &[(name, "shell")]).0.folder.path,
        "/nowhere/projects/shell/memory"
    );
}

#[test]
fn windows_has_its_own_paths() {
    assert_eq!(
        project_dir_name(r"C:\Users\me\my app"),
        "C--Users-me-my-app"
    );
    let (_guard, root) = sandbox();
    let host = Host::new(r"C:\Users\me", &root)
        .with_platform(Platform::Windows)
        .with_var(MANAGED_DIR_VARIABLE, root.join("managed"));
    for (value, path) in [
        (r"D:/notes\.\memory\", Some(r"D:\notes\memory")),
        (r"~\memory", Some(r"C:\Users\me\memory")),
        (r"~\..\other", None),
        (r"D:\", None),
        (r"D:notes", None),
        (r"\\server\share\memory", None),
    ] {
        let setting = json!({"autoMemoryDirectory": value}).to_string();
        write(&root.join(".claude/settings.local.json"), &setting);
        let folder = discover(&host).folder;
        let is_set = matches!(folder.source, FolderSource::Setting(_));
        assert_eq!(is_set.then_some(folder.path.as_str()), path, "{value}");
    }
    let moved = discover(&host.with_var("claude_memory_dir", "E:/memory"));
    assert_eq!(moved.folder.path, r"E:\memory");
}

#[test]
fn macos_reads_the_file_at_the_root_and_windows_does_not() {
    let (_guard, root) = sandbox();
    write(&root.join("repo/.git"), "");
    write(&root.join("repo/deep/file"), "");
    write(&root.join(LOCAL), r#"{"autoMemoryEnabled": false}"#);
    let host = Host::new(root.join("home"), root.join("repo/deep"))
        .with_var(MANAGED_DIR_VARIABLE, root.join("managed"));
    assert!(
        !discover(&host.clone().with_platform(Platform::MacOs))
            .auto_memory
            .enabled
    );
    assert!(
        discover(&host.with_platform(Platform::Windows))
            .auto_memory
            .enabled
    );
}
