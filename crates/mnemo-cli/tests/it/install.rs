//! Registering the hooks and the server, and taking them out.

use insta::assert_snapshot;
use mnemo_testkit::{Json, Run, Sandbox, Transcript, Utf8PathBuf, Value, json};

use crate::chat::{Chat, context_of, start};
use crate::cli::{Cli, declared, with_memory};

/// A copy of `mnemo-cli` in a folder of its own, whose name needs quoting.
struct Installed(Sandbox, Utf8PathBuf);

impl Installed {
    fn alone(sandbox: &Sandbox) -> Self {
        let cli = sandbox.plain_folder("Ada's tools").path("mnemo-cli");
        sandbox
            .command("cp")
            .args([env!("CARGO_BIN_EXE_mnemo-cli"), cli.as_str()])
            .ok();
        Self(sandbox.clone(), cli)
    }

    /// With a file beside it that passes for the hook, as long as nothing runs it.
    fn with_hook(sandbox: &Sandbox) -> Self {
        let installed = Self::alone(sandbox);
        sandbox.write(installed.1.with_file_name("mnemo-hook"), "");
        installed
    }

    fn run(&self, words: &str) -> Run {
        self.0.command(&self.1).words(words)
    }
}

fn claude_json(sandbox: &Sandbox) -> Utf8PathBuf {
    sandbox.home().join(".claude.json")
}

fn user_settings(sandbox: &Sandbox) -> Utf8PathBuf {
    sandbox.home().join(".claude/settings.json")
}

fn servers(sandbox: &Sandbox) -> Value {
    sandbox.read_json(claude_json(sandbox))["projects"][sandbox.checkout().as_str()]["mcpServers"]
        .take()
}

#[test]
fn install_twice_then_uninstall_twice() {
    let sandbox = with_memory();
    let mnemo = Installed::with_hook(&sandbox);
    let mut transcript = Transcript::new(&sandbox);
    let files = || [sandbox.local_settings(), claude_json(&sandbox)].map(|file| sandbox.read(file));

    transcript.run(mnemo.run("mcp install --session-reporting --project ACME"));
    transcript.file(sandbox.local_settings());
    transcript.file(claude_json(&sandbox));
    let installed = files();
    for again in ["mcp install --session-reporting", "connect", "mcp install"] {
        mnemo.run(again).ok();
        assert_eq!(files(), installed, "{again}");
    }

    transcript.run(mnemo.run("mcp uninstall"));
    assert_eq!(sandbox.switch(), None);
    let before = sandbox.digest();
    transcript.run(mnemo.run("mcp uninstall"));
    sandbox.assert_unchanged(&before);
    assert_snapshot!(transcript);
}

#[test]
fn other_peoples_hooks_and_servers_stay() {
    for way_out in ["mcp uninstall", "disconnect"] {
        let sandbox = declared();
        let theirs = json!({"hooks": [{"type": "command", "command": "mnemo-hook && say done"}]});
        let settings = json!({"hooks": {"Stop": [theirs], "PostToolUse": [theirs]}, "permissions": {"allow": ["Bash(ls)"]}});
        sandbox.write_json(sandbox.local_settings(), &settings);
        let projects = json!({sandbox.checkout().as_str(): {"mcpServers": {"weather": {"command": "forecast"}}}});
        sandbox.write_json(
            claude_json(&sandbox),
            &json!({"numStartups": 3, "projects": projects}),
        );
        let files =
            || [sandbox.local_settings(), claude_json(&sandbox)].map(|file| sandbox.read(file));
        let before = files();

        sandbox.mnemo("connect").ok();

        let settings = sandbox.read_json(sandbox.local_settings());
        assert_eq!(settings["hooks"]["Stop"][0], theirs);
        assert_eq!(
            settings["permissions"]["allow"],
            json!(["Bash(ls)", "mcp__mnemo"])
        );
        assert_eq!(servers(&sandbox)["weather"], json!({"command": "forecast"}));
        sandbox.mnemo(way_out).ok();
        assert_eq!(files(), before);
    }
}

#[test]
fn without_mnemo_hook_the_cli_serves() {
    let sandbox = with_memory();
    Installed::alone(&sandbox)
        .run("connect --project ACME")
        .ok();
    let settings = sandbox.read_json(sandbox.local_settings());
    let command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"].text();
    assert!(command.ends_with(" hook --part 1"), "{command}");

    let shell = sandbox
        .command("sh")
        .args(["-c", command])
        .stdin(start().to_string());

    assert!(context_of(shell).unwrap().contains("Release window"));
    assert!(!sandbox.mnemo("--help").ok().stdout.contains("\n  hook"));
    sandbox.mnemo("mcp uninstall").ok();
    assert!(sandbox.files_holding(".claude", "mnemo").is_empty());
}

#[test]
fn plain_install_registers_the_server_only() {
    let sandbox = with_memory();
    let mut transcript = Transcript::new(&sandbox);
    let before = sandbox.digest();
    transcript.run(sandbox.mnemo("mcp install --print"));
    transcript.run(sandbox.mnemo("mcp install --dry-run"));
    transcript.run(sandbox.mnemo("mcp install --project ACME"));
    sandbox.assert_unchanged(&before);

    transcript.run(sandbox.mnemo("mcp install"));
    transcript.run(sandbox.mnemo("mcp install --session-reporting"));

    assert_eq!(servers(&sandbox)["mnemo"]["args"], json!(["mcp", "serve"]));
    assert!(!sandbox.local_settings().exists() && sandbox.archives().is_empty());
    assert_snapshot!(transcript);
}

#[test]
fn what_cannot_be_registered_leaves_auto_memory_on() {
    let sandbox = with_memory();
    let mut transcript = Transcript::new(&sandbox);
    let projects =
        json!({sandbox.checkout().as_str(): {"mcpServers": {"mnemo": {"command": "flashcards"}}}});
    for content in [json!({"projects": projects}).to_string(), "{".to_owned()] {
        sandbox.write(claude_json(&sandbox), &content);
        transcript.record(&sandbox.mnemo("connect --project ACME").exits(1));
        assert_eq!(sandbox.read(claude_json(&sandbox)), content);
        assert!(sandbox.switch().is_none() && sandbox.archives().is_empty());
    }
    assert_snapshot!(transcript);
}

#[test]
fn settings_that_stop_hooks_earn_a_warning() {
    let sandbox = declared();
    sandbox.write_json(user_settings(&sandbox), &json!({"disableAllHooks": true}));
    sandbox.write_json(
        sandbox.managed_dir().join("managed-settings.json"),
        &json!({"allowManagedHooksOnly": true}),
    );
    assert_snapshot!(sandbox.scrub(&sandbox.mnemo("connect").ok().stderr));
}

#[test]
fn user_hooks_stay_while_another_checkout_uses_them() {
    let sandbox = declared();
    let other = sandbox.second_checkout("gadgets");
    let mut transcript = Transcript::new(&sandbox);
    sandbox.write(user_settings(&sandbox), "{\n  \"model\": \"opus\"\n}\n");
    sandbox.mnemo("connect").ok();

    sandbox.mnemo("connect --user-hooks").ok();

    assert_eq!(
        sandbox.read_json(sandbox.local_settings()),
        json!({"autoMemoryEnabled": false})
    );
    let registered = sandbox.read(user_settings(&sandbox));
    assert_eq!(other.context(start()), None);
    other.mnemo("connect --project GIZMO").ok();
    assert_eq!(
        other.read_json(other.local_settings()),
        json!({"autoMemoryEnabled": false})
    );
    transcript.run(sandbox.mnemo("mcp uninstall"));
    assert_eq!(sandbox.read(user_settings(&sandbox)), registered);
    transcript.run(sandbox.mnemo("mcp uninstall --user-hooks"));
    transcript.file(user_settings(&sandbox));
    assert_snapshot!(transcript);
}

#[test]
fn user_hooks_say_where_auto_memory_is_still_on() {
    let seed = Sandbox::new();
    seed.git(["commit", "--quiet", "--allow-empty", "-m", "Start"]);
    seed.git(["clone", "--quiet", "--bare", ".", "../bare.git"]);
    let [first, second] = ["first", "second"].map(|name| {
        let tree = seed.plain_folder(name);
        seed.git([
            "-C",
            "../bare.git",
            "worktree",
            "add",
            "--quiet",
            tree.checkout().as_str(),
        ]);
        tree
    });
    let mut transcript = Transcript::new(&seed);

    transcript.run(first.mnemo("connect --project ACME"));
    assert!(
        !first
            .mnemo("connect --user-hooks")
            .ok()
            .mentions("each worktree here")
    );

    assert!(first.context(start()).is_some());
    transcript.run(second.hook(start()));
    second.mnemo("connect").ok();
    assert!(second.context(start()).is_some());
    assert_snapshot!(transcript);
}
