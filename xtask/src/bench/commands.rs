//! The work that is timed. Each round runs every command once, so that a busy moment hits all alike.

use std::process::Command;

use anyhow::Result;
use serde_json::json;

use super::mcp::Mcp;
use super::stopwatch::{Stopwatch, weigh};
use crate::binaries::{Binaries, CLI};
use crate::notes;
use crate::peers::{Memgit, Qmd};
use crate::sandbox::Sandbox;

/// More notes than this are imported only once.
const MANY_NOTES: usize = 50_000;

pub struct Figures {
    pub size: usize,
    pub times: Stopwatch,
    pub import_megabytes: Option<f64>,
    pub message_megabytes: Option<f64>,
}

pub fn measure(binaries: &Binaries, size: usize, runs: usize, peers: bool) -> Result<Figures> {
    let sandbox = Sandbox::new(&binaries.folders())?;
    let notes = sandbox.root().join("notes");
    notes::write(&notes, size)?;
    let program = |program: &str, args: &[&str]| {
        let mut command = sandbox.command(program);
        command.args(args);
        command
    };
    let (cli, hook) = (
        binaries.path(CLI)?.as_str(),
        binaries.path("mnemo-hook")?.as_str(),
    );
    let git = which(&sandbox, "git")?;
    let import = || {
        program(
            cli,
            &[
                "knowledge",
                "import-local",
                "--project",
                "ACME",
                "--keep",
                "--path",
                notes.as_str(),
            ],
        )
    };
    let mut times = Stopwatch::default();

    let imports = if size > MANY_NOTES {
        1
    } else {
        runs.div_ceil(6)
    };
    for round in 0..imports {
        // Nothing is removed between rounds: freeing files slows the next writes down.
        let (copy, data) = (
            sandbox.root().join(format!("copy{round}")),
            sandbox.root().join(format!("data{round}")),
        );
        let elsewhere = |mut command: Command| {
            command.env("MNEMO_DATA_DIR", &data);
            command
        };
        settle(&sandbox)?;
        times.time(
            "copy",
            program(
                "sh",
                &[
                    "-c",
                    "cp -r \"$0\" \"$1\" && sync -f \"$1\"",
                    notes.as_str(),
                    copy.as_str(),
                ],
            ),
            "",
            None,
        )?;
        times.time(
            "import",
            elsewhere(import()),
            "",
            Some(&format!("imported {size} of")),
        )?;
        settle(&sandbox)?;
        times.time(
            "import again",
            elsewhere(import()),
            "",
            Some(&format!("{size} already imported")),
        )?;
    }
    let import_megabytes = weigh(import())?;
    times.time(
        "connect",
        program(cli, &["connect", "--project", "ACME"]),
        "",
        Some("auto memory is off"),
    )?;
    times.time(
        "add a rule",
        program(
            cli,
            &[
                "knowledge",
                "add",
                "--title",
                "No forced push",
                "--commands",
                "git push --force *",
            ],
        ),
        "Others build on what is pushed.",
        Some("No forced push"),
    )?;
    let mut mcp = Mcp::start(program(cli, &["mcp", "serve"]))?;
    settle(&sandbox)?;
    for round in 0..runs {
        let marker = format!("marker{}", round * 7919 % size);
        let event = |name: &str| event(&sandbox, name, round, &marker);
        times.time(
            "git",
            program(&git, &["--version"]),
            "",
            Some("git version"),
        )?;
        times.time("stop", program(hook, &[]), &event("Stop"), Some(""))?;
        times.time(
            "pre-tool",
            program(hook, &[]),
            &event("PreToolUse"),
            Some(""),
        )?;
        times.time(
            "recall",
            program(hook, &[]),
            &event("UserPromptSubmit"),
            Some("mnemo-notes"),
        )?;
        for (work, line, expected) in [
            (
                "silent command",
                "cd app && cargo test 2>&1 | tail -5 && git push origin",
                "",
            ),
            ("refusal", "git push --force origin", "deny"),
        ] {
            let event = before_running(&sandbox, round, line);
            times.time(work, program(hook, &[]), &event, Some(expected))?;
        }
        let cited = format!("src/part{}.rs", (round * 7919 + 1) % size);
        for (work, file, expected) in [
            ("silent tool", "src/main.rs", ""),
            ("file note", &cited, "mnemo-notes"),
        ] {
            let event = after_reading(&sandbox, round, file)?;
            times.time(work, program(hook, &[]), &event, Some(expected))?;
        }
        times.time(
            "grep",
            program("grep", &["-rl", &marker, notes.as_str()]),
            "",
            Some("note-"),
        )?;
        times.time(
            "search",
            program(cli, &["knowledge", "search", &marker]),
            "",
            Some(&marker),
        )?;
        times.time(
            "search words",
            program(
                cli,
                &[
                    "knowledge",
                    "search",
                    "rollback the staging migration after a timeout",
                ],
            ),
            "",
            Some("ACME-D"),
        )?;
        times.time(
            "scan",
            program(
                "find",
                &[
                    notes.as_str(),
                    "-newer",
                    sandbox.home().join(".claude.json").as_str(),
                ],
            ),
            "",
            None,
        )?;
        let (title, note) = (
            format!("Fact {round}"),
            format!("note-{}", round * 7919 % size),
        );
        let write = json!({"title": format!("Lesson {round}"), "body": format!("Warm the cache before a release, as [[{note}]] says.")});
        mcp.time(
            &mut times,
            "memory_search",
            &json!({"query": format!("deploy {marker}")}),
            &marker,
        )?;
        mcp.time(
            &mut times,
            "memory_read",
            &json!({"key": format!("ACME-D{}", 1 + round * 7919 % (size / 2).max(1))}),
            "mnemo-notes",
        )?;
        mcp.time(&mut times, "memory_write", &write, "Stored")?;
        times.time(
            "add",
            program(cli, &["knowledge", "add", "--title", &title]),
            &format!("The cache is warmed first; see [[{note}]]."),
            Some(&title),
        )?;
        times.time(
            "brief after a write",
            program(hook, &["--part", "1"]),
            &event("SessionStart"),
            Some("mnemo-notes"),
        )?;
        for part in ["1", "2"] {
            times.time(
                "brief",
                program(hook, &["--part", part]),
                &event("SessionStart"),
                Some("mnemo-notes"),
            )?;
        }
    }
    drop(mcp);
    let message_megabytes = Mcp::start(program(cli, &["mcp", "serve"]))?.weigh()?;
    for (work, name) in [
        ("brief without an index", "SessionStart"),
        ("recall without an index", "UserPromptSubmit"),
    ] {
        std::fs::remove_dir_all(sandbox.home().join(".local/share/mnemo/index"))?;
        let mut hook = program(hook, &[]);
        hook.env("MNEMO_BACKGROUND_SYNC", "0");
        times.time(work, hook, &event(&sandbox, name, runs, "marker1"), None)?;
    }
    if peers {
        time_peers(&mut times, size, runs)?;
    }
    Ok(Figures {
        size,
        times,
        import_megabytes,
        message_megabytes,
    })
}

/// So that the floor does not pay for a search of the PATH, which mnemo's full paths are spared.
fn which(sandbox: &Sandbox, program: &str) -> Result<String> {
    let found = sandbox
        .command("sh")
        .args(["-c", "command -v \"$0\"", program])
        .output()?;
    Ok(String::from_utf8(found.stdout)?.trim().to_owned())
}

/// Writes out what earlier steps left in memory, so that the next one does not pay for it.
fn settle(sandbox: &Sandbox) -> Result<()> {
    sandbox
        .command("sync")
        .args(["-f", sandbox.root().as_str()])
        .status()?;
    Ok(())
}

/// Each peer gets the same notes, in a sandbox of its own.
fn time_peers(times: &mut Stopwatch, size: usize, runs: usize) -> Result<()> {
    let (memgit, qmd) = (Memgit::install()?, Qmd::install()?);
    for _ in 0..runs.div_ceil(14) {
        let (first, second) = (Sandbox::new(&[])?, Sandbox::new(&[])?);
        let notes = Memgit::memory_dir(&first);
        notes::write(&notes, size)?;
        times.time("memgit init", memgit.init(&first), "", None)?;
        settle(&first)?;
        times.time("memgit import", memgit.import(&first, &notes), "", None)?;
        times.time("qmd import", qmd.import(&second, &notes), "", None)?;
        for round in 0..5 {
            let (marker, note) = (
                format!("marker{}", size / 2 + round),
                format!("note-{}", size / 2 + round),
            );
            let event = |name: &str| event(&first, name, round, &marker);
            // memgit does not find a word at the end of a note, where the marker is.
            times.time(
                "memgit search",
                memgit.search(&first, "rollback staging", 10),
                "",
                Some("note-"),
            )?;
            times.time(
                "qmd search",
                qmd.search(&second, &marker, 10),
                "",
                Some(&note),
            )?;
            times.time(
                "memgit brief",
                memgit.brief(&first),
                &event("SessionStart"),
                None,
            )?;
            times.time(
                "memgit recall",
                memgit.recall(&first),
                &event("UserPromptSubmit"),
                None,
            )?;
            times.time("memgit stop", memgit.stop(&first), &event("Stop"), None)?;
        }
    }
    Ok(())
}

/// A hook event of a new chat, whose prompt is about the one note that holds `marker`.
pub fn event(sandbox: &Sandbox, name: &str, chat: usize, marker: &str) -> String {
    let event = json!({
        "hook_event_name": name, "session_id": format!("chat{chat}"), "cwd": sandbox.checkout(),
        "prompt": format!("Why does the deploy of {marker} time out?"),
        "tool_name": "Write", "tool_input": {"file_path": sandbox.checkout().join("main.rs")},
    });
    event.to_string()
}

pub fn before_running(sandbox: &Sandbox, chat: usize, line: &str) -> String {
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": format!("chat{chat}"), "cwd": sandbox.checkout(),
        "tool_name": "Bash", "tool_input": {"command": line},
    });
    event.to_string()
}

/// Writes a source file, and gives the event of a chat that has read it.
pub fn after_reading(sandbox: &Sandbox, chat: usize, file: &str) -> Result<String> {
    let (path, source) = (
        sandbox.checkout().join(file),
        "pub fn warm_the_cache() {\n    warm();\n}\n".repeat(100),
    );
    path.parent().map(std::fs::create_dir_all).transpose()?;
    std::fs::write(&path, &source)?;
    let event = json!({
        "hook_event_name": "PostToolUse", "session_id": format!("chat{chat}"), "cwd": sandbox.checkout(),
        "tool_name": "Read", "tool_input": {"file_path": path}, "tool_response": {"file": {"content": source}},
    });
    Ok(event.to_string())
}
