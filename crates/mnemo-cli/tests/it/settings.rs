//! The switch, and the settings that stop or outrank it.

use insta::assert_snapshot;
use mnemo_testkit::{Json, Sandbox, Transcript, json};

use crate::cli::{Cli, declared, with_memory};

#[test]
fn the_users_true_is_a_decision() {
    let sandbox = with_memory();
    sandbox.write_json(
        sandbox.local_settings(),
        &json!({"autoMemoryEnabled": true}),
    );
    let mut transcript = Transcript::new(&sandbox);

    transcript.record(&sandbox.mnemo("connect --project ACME").ok());
    assert_eq!(sandbox.export(), json!([]));

    transcript.record(&sandbox.mnemo("knowledge import-local").ok());
    assert_eq!(sandbox.export().items().len(), 4);
    assert_eq!(sandbox.switch(), Some(true));
    assert!(sandbox.memory_dir().exists());

    transcript.record(&sandbox.mnemo("connect --auto-memory off").ok());
    assert_eq!(sandbox.switch(), Some(false));
    assert!(!sandbox.memory_dir().exists());
    assert_snapshot!(transcript);
}

#[test]
fn auto_memory_on_lasts() {
    let sandbox = declared();
    sandbox.mnemo("connect").ok();
    let mut transcript = Transcript::new(&sandbox);
    transcript.record(&sandbox.mnemo("connect --auto-memory on").ok());
    sandbox.mnemo("connect").ok();
    sandbox.mnemo("disconnect").ok();
    assert_eq!(sandbox.switch(), Some(true));
    assert_snapshot!(transcript);
}

fn kept_on(sandbox: &Sandbox) -> Transcript {
    sandbox.remember("project_cache.md", "The cache is warmed at six.\n");
    let mut transcript = Transcript::new(sandbox);
    transcript.record(&sandbox.mnemo("connect").ok());
    assert_eq!(sandbox.search("cache"), ["ACME-D1"]);
    assert_eq!(sandbox.json("status")["autoMemory"], "on");
    assert!(sandbox.memory_dir().join("project_cache.md").exists());
    transcript
}

#[test]
fn managed_settings_keep_the_folder() {
    let sandbox = declared();
    let managed = sandbox.managed_dir().join("managed-settings.json");
    sandbox.write_json(managed, &json!({"autoMemoryEnabled": true}));
    assert_snapshot!(kept_on(&sandbox));
}

#[test]
fn an_env_block_keeps_the_folder() {
    let sandbox = declared();
    let block = json!({"env": {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "0"}});
    sandbox.write_json(sandbox.home().join(".claude/settings.json"), &block);
    assert_snapshot!(kept_on(&sandbox));
}

#[test]
fn a_variable_of_this_shell_only_earns_a_warning() {
    let sandbox = declared();
    sandbox.remember("project_cache.md", "The cache is warmed at six.\n");
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(
        sandbox
            .mnemo("connect")
            .var("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "0"),
    );
    assert_eq!(sandbox.archives().len(), 1);
    assert_snapshot!(transcript);
}

#[test]
fn a_file_that_cannot_take_the_setting_stops_everything() {
    let sandbox = with_memory();
    let mut transcript = Transcript::new(&sandbox);
    let huge = format!(r#"{{"note": "{}"}}"#, "x".repeat(4 << 20));
    for (what, content) in [
        ("a comment", "{\n  // mine\n}\n"),
        ("an array", "[]"),
        (
            "a value for which Claude Code voids the file",
            r#"{"cleanupPeriodDays": "soon"}"#,
        ),
        ("over the limit", &huge),
    ] {
        sandbox.write(sandbox.local_settings(), content);
        transcript.note(what);
        let folder = sandbox.digest();
        transcript.record(&sandbox.mnemo("connect --project ACME").exits(1));
        let mut changed = sandbox.digest().changed_since(&folder);
        changed.retain(|path| {
            let path = sandbox.root().join(path);
            !path.starts_with(sandbox.data_dir()) && !sandbox.data_dir().starts_with(&path)
        });
        assert!(changed.is_empty(), "{what}: {changed:?}");
        assert_eq!(sandbox.export(), json!([]), "{what}");
    }
    assert_snapshot!(transcript);
}

#[test]
fn every_other_byte_of_the_file_stays() {
    let sandbox = declared();
    let own = "\r\n\t\"zeta\" :  1.50,\r\n\t\"model\":\"caf\\u00e9\"";
    let original = format!("{{{own}\r\n}}");
    sandbox.write(sandbox.local_settings(), &original);

    sandbox.mnemo("connect").ok();
    assert_eq!(sandbox.switch(), Some(false));
    assert!(sandbox.read(sandbox.local_settings()).contains(own));

    sandbox.mnemo("disconnect").ok();
    assert_eq!(sandbox.read(sandbox.local_settings()), original);
}

#[cfg(unix)]
#[test]
fn a_linked_file_stays_a_link_with_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = declared();
    let target = sandbox.write(sandbox.home().join("dotfiles/local.json"), "{}");
    std::fs::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
    std::fs::create_dir(sandbox.path(".claude")).unwrap();
    symlink(&target, sandbox.local_settings()).unwrap();

    sandbox.mnemo("connect").ok();

    assert!(sandbox.local_settings().is_symlink());
    assert_eq!(sandbox.read_json(&target)["autoMemoryEnabled"], false);
    assert_eq!(
        target.metadata().unwrap().permissions().mode() & 0o777,
        0o640
    );
}

#[cfg(unix)]
#[test]
fn where_only_the_launch_folder_counts_the_run_says_so() {
    let sandbox = Sandbox::new();
    sandbox.git(["init", "--quiet", sandbox.home().as_str()]);
    let notes = sandbox.plain_folder("home/notes");
    let mut transcript = Transcript::new(&sandbox);
    transcript.note("the home folder is the repository's root");
    transcript.run(notes.mnemo("connect --project ACME"));
    assert_eq!(notes.switch(), Some(false));
    assert_snapshot!(transcript);
}
