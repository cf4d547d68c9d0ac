//! The real `mnemo-hook`. `mnemo-cli`'s tests cover each event, through the same function.

use std::process::{Command, Stdio};

use mnemo_testkit::{Json, Sandbox, json};

const HOOK: &str = env!("CARGO_BIN_EXE_mnemo-hook");

#[test]
fn it_briefs_a_connected_checkout_only() {
    let sandbox = Sandbox::new();
    let start = || {
        let event = json!({"hook_event_name": "SessionStart"}).to_string();
        sandbox.command(HOOK).words("--part 1").stdin(event).ok()
    };
    assert_eq!(start().stdout, "");
    sandbox.write_json(
        ".git/mnemo.json",
        &json!({"version": 1, "project": "ACME", "user": "Ada"}),
    );
    let reply = start().json();
    assert!(
        reply["hookSpecificOutput"]["additionalContext"]
            .text()
            .starts_with("# Memory of project ACME")
    );
}

#[test]
fn bad_input_ends_with_exit_0_and_one_line() {
    let output = Sandbox::new().command(HOOK).stdin("{").ok();
    assert!(
        output.json()["systemMessage"]
            .text()
            .contains("not the JSON of a hook")
    );
    assert_eq!(output.stderr, "");
}

#[test]
fn a_closed_stdout_is_no_error() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(HOOK).to_command();
    let mut hook = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    drop(hook.stdout.take());
    assert_eq!(hook.wait().unwrap().code(), Some(0));
}

#[test]
fn it_links_no_async_runtime_and_no_http_client() {
    let mut tree = Command::new(env!("CARGO"));
    tree.args("tree --offline --package mnemo-hook --edges normal --prefix none".split(' '));
    let tree = tree.output().unwrap();
    assert!(
        tree.status.success(),
        "{}",
        String::from_utf8_lossy(&tree.stderr)
    );
    let tree = String::from_utf8(tree.stdout).unwrap();
    let linked: Vec<_> = tree
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    assert!(linked.contains(&"mnemo-agent"));
    for name in [
        "tokio",
        "mio",
        "smol",
        "async-std",
        "futures-executor",
        "hyper",
        "reqwest",
        "ureq",
    ] {
        assert!(!linked.contains(&name), "it links {name}");
    }
}
