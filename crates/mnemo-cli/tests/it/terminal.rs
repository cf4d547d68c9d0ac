//! Colour, escapes, logging and exit codes.

use mnemo_testkit::{Json, secrets};

use crate::cli::{Cli, declared, with_memory};

#[test]
fn colour_is_for_those_who_want_it() {
    let sandbox = declared();
    let add = |title| {
        sandbox
            .mnemo("knowledge add --body")
            .args([title, "--title", title])
    };
    let forced = |title| add(title).var("CLICOLOR_FORCE", "1");

    let coloured = forced("One").ok();
    assert!(
        coloured.stdout.contains("\x1b[") && coloured.stderr.contains("\x1b["),
        "{coloured}"
    );
    assert!(!add("Two").ok().mentions("\x1b"));
    assert!(!forced("Three").var("NO_COLOR", "1").ok().mentions("\x1b"));
    assert_eq!(forced("Four").arg("--json").ok().json()["title"], "Four");
}

#[test]
fn escapes_in_a_file_never_reach_the_terminal() {
    let sandbox = declared();
    let noisy = "Loud \x1b[31mred\x1b]0;title\x07 \u{9b}2J note";
    sandbox.remember(
        "project_loud.md",
        format!("---\nname: {noisy}\ndescription: {noisy}\n---\n{noisy}\n"),
    );
    #[cfg(unix)]
    sandbox.remember("loud\x1b[2J.md", "A note.\n");
    for words in [
        "connect",
        "knowledge list",
        "knowledge search loud",
        "knowledge show ACME-D1",
        "knowledge show ACME-D1 --json",
        "knowledge history ACME-D1 --text",
        "knowledge receipts",
        "knowledge audit",
        "knowledge export",
    ] {
        let output = sandbox.mnemo(words).ok();
        assert!(output.stdout.contains("Loud"), "{output}");
        assert!(
            !["\x1b", "\x07", "\u{9b}"]
                .iter()
                .any(|control| output.mentions(control)),
            "{output:?}"
        );
    }
}

#[test]
fn the_log_is_off_until_asked_for() {
    let sandbox = declared();
    let add = |title| {
        sandbox
            .mnemo("knowledge add --json --title")
            .arg(title)
            .stdin(format!("quokka {title}"))
    };
    for (run, logs) in [
        (add("One"), false),
        (add("Two").arg("-v"), true),
        (add("Three").var("MNEMO_LOG", "debug"), true),
        (add("Four").var("MNEMO_LOG", "mnemo_settings=trace"), false),
    ] {
        let output = run.ok();
        assert_eq!(
            output.stderr.contains("debug mnemo_orchestrator"),
            logs,
            "{output}"
        );
        assert!(!output.stderr.contains("quokka"), "{output}");
        assert!(output.json()["key"].text().starts_with("ACME-D"));
    }
    let output = add("Five").var("MNEMO_LOG", "mnemo=loud").ok();
    assert!(output.stderr.contains("MNEMO_LOG is ignored"), "{output}");
}

#[test]
fn wrong_usage_is_exit_2_and_changes_nothing() {
    let sandbox = with_memory();
    let before = sandbox.digest();
    for (words, named) in [
        ("frobnicate", "frobnicate"),
        ("connect --project ../up", "../up"),
        ("connect --project ACME --auto-memory maybe", "maybe"),
        ("connect --project ACME --personal [", "glob"),
        (
            "connect --project ACME --allow-secret hosts.md",
            "FILE:LINE",
        ),
        ("knowledge undo nonsense", "receipt code"),
        ("knowledge list --since soon", "soon"),
    ] {
        let output = sandbox.mnemo(words).exits(2);
        assert!(
            output.stdout.is_empty() && output.stderr.contains(named),
            "{output}"
        );
    }
    sandbox.assert_unchanged(&before);
}

#[test]
fn a_dry_run_exits_as_the_real_run_would() {
    let sandbox = declared();
    sandbox.remember("project_hosts.md", secrets::github_token());
    sandbox.mnemo("connect --dry-run").exits(1);
    sandbox.mnemo("connect --dry-run --exclude *hosts*").ok();
}

#[test]
fn the_command_reference_is_current() {
    let printed = mnemo_testkit::Sandbox::new().mnemo("manual").ok().stdout;
    let committed = include_str!("../../../../docs/reference/commands.md");
    assert!(
        printed == committed,
        "run `cargo run -q -p mnemo-cli -- manual > docs/reference/commands.md`"
    );
}
