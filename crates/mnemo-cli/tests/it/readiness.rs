//! Auto memory goes off only where the wiki can take its place, and a chat hears when that ends.

use std::fs;

use insta::assert_snapshot;
use mnemo_testkit::{Json, Sandbox, Transcript, Value, json};

use crate::chat::{Chat, prompt, start, tool};
use crate::cli::{Cli, connected, with_memory};
use crate::team::{Remote, by_hand};

fn manage(sandbox: &Sandbox, settings: &Value) {
    sandbox.write_json(
        sandbox.managed_dir().join("managed-settings.json"),
        settings,
    );
}

fn codes(sandbox: &Sandbox) -> String {
    sandbox.mnemo("doctor --json").output().json()["findings"]
        .column("code")
        .join(" ")
}

/// What the user and the agent are told when a chat starts. The user hears it once.
fn told(sandbox: &Sandbox) -> (String, String) {
    let reply = sandbox.hook(start()).ok().json();
    for event in [start(), prompt("Go on.")] {
        assert!(!sandbox.hook(event).ok().mentions("systemMessage"));
    }
    let context = reply["hookSpecificOutput"]["additionalContext"].text();
    (reply["systemMessage"].text().to_owned(), context.to_owned())
}

#[track_caller]
fn assert_mended_by(sandbox: &Sandbox, command: &str, transcript: &mut Transcript) {
    let (user, agent) = told(sandbox);
    assert!(
        user.contains(command) && agent.contains(command),
        "{user}\n{agent}"
    );
    assert_ne!(sandbox.json("status")["obstacles"], json!([]));
    assert_ne!(codes(sandbox), "");
    transcript.record(
        &sandbox
            .hook(json!({"hook_event_name": "SessionStart", "session_id": command}))
            .ok(),
    );
    sandbox.mnemo(command).ok();
    assert_eq!(
        sandbox.json("status")["obstacles"]
            .items()
            .iter()
            .filter(|it| it["cause"] != "setting")
            .count(),
        0
    );
}

#[test]
fn the_user_may_insist() {
    let sandbox = with_memory();
    sandbox.write(sandbox.managed_dir().join("managed-mcp.json"), "{}");
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(sandbox.mnemo("connect --project ACME"));
    assert!(
        sandbox
            .brief()
            .contains("file facts with your memory folder")
    );
    sandbox.mnemo("connect --auto-memory off").ok();
    assert_eq!(
        (sandbox.switch(), sandbox.archives().len()),
        (Some(false), 1)
    );
    assert!(sandbox.brief().contains("file facts with `mnemo-cli add"));
    transcript.run(sandbox.mnemo("connect"));
    assert_snapshot!(transcript);
}

#[test]
fn a_chat_names_the_command_that_mends_it() {
    let sandbox = by_hand(connected());
    let mut transcript = Transcript::new(&sandbox);
    let moved = sandbox.root().join("gadgets");
    fs::rename(sandbox.checkout(), &moved).unwrap();
    let sandbox = sandbox.plain_folder("gadgets");
    assert_mended_by(&sandbox, "connect", &mut transcript);

    let other = by_hand(sandbox.second_user("Bo")).plain_folder("gadgets");
    assert_mended_by(&other, "connect", &mut transcript);

    let remote = Remote::new(&sandbox, "team");
    sandbox.write_json(
        ".mnemo.json",
        &json!({"project": "ACME", "wiki": remote.path}),
    );
    assert_mended_by(
        &sandbox,
        &format!("connect --wiki {}", remote.path),
        &mut transcript,
    );

    manage(
        &sandbox,
        &json!({"deniedMcpServers": [{"serverName": "mnemo"}]}),
    );
    assert_mended_by(&sandbox, "disconnect --restore", &mut transcript);
    assert_snapshot!(transcript);
}

#[test]
fn a_tracked_settings_file_gets_neither_the_switch_nor_a_path() {
    let sandbox = with_memory();
    sandbox.write(sandbox.local_settings(), "{}\n");
    sandbox.git(["add", "--force", ".claude"]);
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(sandbox.mnemo("connect --project ACME"));
    assert_eq!(sandbox.read(sandbox.local_settings()), "{}\n");
    assert!(sandbox.memory_dir().exists() && codes(&sandbox).contains("settings-shared"));

    sandbox.mnemo("connect --auto-memory off").ok();
    let teammate = sandbox.second_user("Bo");
    for file in [".mnemo.json", ".claude/settings.local.json"] {
        teammate.write(file, sandbox.read(file));
    }
    assert_mended_by(&teammate, "connect", &mut transcript);
    assert_snapshot!(transcript);
}

#[test]
fn a_broken_file_is_told_once_and_the_chat_is_briefed() {
    for (file, text) in [
        ("config.json", "{\"brief_budget\": 5000,}"),
        (".mnemo.json", "<<<<<<< HEAD\n{}\n"),
        ("remote.json", ""),
    ] {
        let sandbox = with_memory();
        sandbox.configure(json!({"project_memory_dir": "~/wikis"}));
        sandbox.mnemo("connect --project ACME").ok();
        let folder = match file {
            "config.json" => sandbox.config_dir(),
            "remote.json" => sandbox.data_dir().join("remotes/ACME"),
            _ => sandbox.checkout().to_owned(),
        };
        sandbox.write(folder.join(file), text);
        let (user, agent) = told(&sandbox);
        assert!(
            user.contains(file) && agent.contains("Release window"),
            "{user}\n{agent}"
        );
        assert!(codes(&sandbox).contains("broken-file"), "{file}");
    }
    let sandbox = connected();
    sandbox.write(".git/mnemo.json", "");
    assert!(told(&sandbox).0.contains("it is empty"));
}

#[test]
fn a_chat_that_runs_as_a_subagent_has_its_memory() {
    let sandbox = connected();
    sandbox
        .mnemo("knowledge add --agent reviewer --title 'Walrus migrations' --body 'They need a rollback.'")
        .ok();
    assert!(!sandbox.brief().contains("Walrus"));
    let mut event = start();
    event["agent_type"] = json!("reviewer");
    assert!(sandbox.context(event).unwrap().contains("Walrus"));
}

#[test]
fn a_chat_from_before_connect_may_still_write_its_files() {
    let sandbox = connected();
    let mut write = tool("Write", sandbox.memory_dir().join("late.md"));
    write["transcript_path"] = json!(sandbox.write(sandbox.home().join("one.jsonl"), "{}\n"));
    assert_eq!(sandbox.hook(write.clone()).ok().stdout, "");
    sandbox.context(start());
    assert!(sandbox.hook(write).ok().mentions("deny"));
}

#[cfg(unix)]
#[test]
fn a_link_is_registered_and_a_binary_that_has_gone_is_told() {
    let sandbox = with_memory();
    let link = sandbox.root().join("bin/mnemo-cli");
    fs::create_dir(sandbox.root().join("bin")).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_mnemo-cli"), &link).unwrap();
    sandbox.command(&link).words("connect --project ACME").ok();
    for file in [
        sandbox.local_settings(),
        sandbox.home().join(".claude.json"),
    ] {
        let text = sandbox.read(file);
        assert!(text.contains(link.as_str()) && !text.contains(env!("CARGO_BIN_EXE_mnemo-cli")));
    }
    fs::remove_file(link).unwrap();
    let settings = sandbox.read_json(sandbox.local_settings());
    let command = settings["hooks"]["SessionStart"][0]["hooks"][2]["command"].text();
    let reply = sandbox.command("sh").args(["-c", command]).ok().json();
    assert!(
        reply["systemMessage"]
            .text()
            .contains("run `mnemo-cli connect`")
    );
}
