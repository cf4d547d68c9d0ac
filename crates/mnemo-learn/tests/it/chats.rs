use camino::Utf8Path;
use mnemo_discovery::project_dir_name;
use mnemo_learn::ItemKind;
use mnemo_testkit::{Sandbox, Value, json, secrets};

use crate::{findings, texts};

const TIME: &str = "2026-03-04T05:06:07.000Z";

fn said(id: &str, text: &str) -> Value {
    json!({"type": "user", "uuid": id, "message": {"content": text}})
}

fn with(mut record: Value, field: &str, value: Value) -> Value {
    record[field] = value;
    record
}

fn used(tool: &str, id: &str, command: &str, error: Option<&str>) -> Vec<Value> {
    let call = json!({"type": "tool_use", "id": id, "name": tool, "input": {"command": command}});
    let result = json!({"type": "tool_result", "tool_use_id": id, "is_error": error.is_some(), "content": error.unwrap_or("No, never use this output.")});
    vec![
        json!({"type": "assistant", "message": {"content": [call]}}),
        json!({"type": "user", "uuid": id, "message": {"content": [result]}}),
    ]
}

fn log_bytes(cwd: &Utf8Path, records: &[Value]) -> Vec<u8> {
    let placed = |it: &Value| {
        with(
            with(it.clone(), "cwd", json!(cwd)),
            "timestamp",
            json!(TIME),
        )
    };
    let lines = records.iter().map(|it| format!("{}\n", placed(it)));
    String::from_iter(lines).into_bytes()
}

fn claude_log(sandbox: &Sandbox, cwd: &Utf8Path, name: &str, bytes: &[u8]) {
    let folder = sandbox.home().join(".claude/projects");
    sandbox.write(folder.join(project_dir_name(cwd)).join(name), bytes);
}

fn claude(sandbox: &Sandbox, cwd: &Utf8Path, name: &str, records: &[Value]) {
    claude_log(sandbox, cwd, name, &log_bytes(cwd, records));
}

fn codex(sandbox: &Sandbox, name: &str, meta: Value, items: &[Value]) {
    let mut log = format!("{}\n", json!({"type": "session_meta", "payload": meta}));
    for item in items {
        let payload = json!({"type": "item_completed", "item": item});
        let record = json!({"timestamp": TIME, "type": "event_msg", "payload": payload});
        log += &format!("{record}\n");
    }
    let folder = sandbox.home().join(".codex/sessions/2026/03/04");
    sandbox.write(folder.join(name), log);
}

#[test]
fn only_this_checkouts_user_is_heard_and_a_fork_is_no_repeat() {
    let sandbox = Sandbox::new();
    sandbox.git(["commit", "--allow-empty", "-m", "Start"]);
    let (top, annex) = (sandbox.checkout(), sandbox.worktree("annex"));
    let (first, other) = (
        said("1", "No, use pnpm, not npm."),
        said("9", "No, use yarn."),
    );
    let own = [
        first.clone(),
        said("2", "<private>Hush.</private>From now on, sign commits."),
        said("3", &format!("No, use {}", secrets::github_token())),
        said("4", "<command-name>/x</command-name> No, use yarn."),
        said("5", "Look:\n<mnemo-notes>\nNever use yarn.\n</mnemo-notes>"),
        with(other.clone(), "isMeta", json!(true)),
        with(other.clone(), "isSidechain", json!(true)),
        with(other.clone(), "isCompactSummary", json!(true)),
        with(other.clone(), "type", json!("attachment")),
    ];
    claude(&sandbox, top, "chat.jsonl", &own);
    claude(&sandbox, top, "fork.jsonl", &[first]);
    let again = [said("6", "You ran npm again. Stop doing that.")];
    claude(&sandbox, &top.join("web"), "below.jsonl", &again);
    claude(
        &sandbox,
        annex.checkout(),
        "a.jsonl",
        &[said("7", "No, use pnpm")],
    );
    sandbox.write("vendor/lib/.git/HEAD", "");
    for stranger in [format!("{top}-web").into(), top.join("vendor/lib")] {
        claude(
            &sandbox,
            &stranger,
            "other.jsonl",
            std::slice::from_ref(&other),
        );
    }
    let message = |text| [json!({"type": "UserMessage", "id": "8", "content": [{"text": text}]})];
    codex(
        &sandbox,
        "a.jsonl",
        json!({"cwd": top}),
        &message("Nein, benutze pnpm"),
    );
    for (name, meta) in [
        ("b.jsonl", json!({"cwd": format!("{top}-web")})),
        (
            "c.jsonl",
            json!({"cwd": top, "source": {"subagent": "review"}}),
        ),
    ] {
        codex(&sandbox, name, meta, &message("No, use yarn."));
    }

    let before = sandbox.digest();
    let digest = findings(&sandbox).digest();
    sandbox.assert_unchanged(&before);
    assert_eq!(
        texts(&digest),
        ["4 No, use pnpm, not npm.", "1 From now on, sign commits."]
    );
    assert_eq!(digest.items[0].date, "2026-03-04");
    assert_eq!((digest.read.chats, digest.left_out.private), (5, 1));

    let mut known = findings(&sandbox);
    known.drop_known(
        "",
        "# Rules\n- Install with pnpm, never npm.\n- Sign the form.\n- Commit often.",
    );
    assert_eq!(texts(&known.digest()), ["1 From now on, sign commits."]);
}

#[test]
fn a_command_counts_if_only_its_form_changed_and_bad_records_are_counted() {
    let sandbox = Sandbox::new();
    let (top, failure) = (sandbox.checkout(), Some("Exit code 1\nerror: no network"));
    let records = [
        used("Bash", "a", &format!("sh {top}/t.sh"), failure),
        used("Bash", "b", "ls", None),
        used("Bash", "c", "sh ./t.sh --offline", None),
        used(
            "Bash",
            "d",
            "npm ci",
            Some("PreToolUse:Bash hook error: no"),
        ),
        used("Bash", "e", "pnpm ci", None),
        used("Bash", "f", "pytest", failure),
        used("Edit", "g", "", None),
        used("Bash", "h", "pytest -q", None),
    ];
    let mut log = b"{\"type\":\"user\",\"mess\n{\"type\":\"mode\",\"a\":\"\xff\"}\n".to_vec();
    log.extend(format!("{{\"a\":\"{}\"}}\n", "x".repeat(9 << 20)).bytes());
    log.extend(log_bytes(
        top,
        &[json!({"type": "novel"}), json!({"type": "user"})],
    ));
    log.extend(log_bytes(top, &records.concat()));
    claude_log(&sandbox, top, "chat.jsonl", &log);
    let ran = |line, code| json!({"type": "CommandExecution", "id": line, "command": ["sh", "-c", line], "exit_code": code, "aggregated_output": "python: not found"});
    let items = [ran("python a.py", 127), ran("python3 a.py", 0)];
    codex(&sandbox, "a.jsonl", json!({"cwd": top}), &items);

    let digest = findings(&sandbox).digest();
    assert_eq!(
        texts(&digest),
        [
            "1 `sh ./t.sh` failed, and `sh ./t.sh --offline` worked. The error: error: no network",
            "1 `python a.py` failed, and `python3 a.py` worked. The error: python: not found",
        ]
    );
    let summary = digest.summary();
    assert!(
        summary.ends_with("3 damaged, 1 unknown, 1 too large."),
        "{summary}"
    );
}

#[test]
fn many_corrections_leave_room_for_git() {
    let sandbox = Sandbox::new();
    sandbox.git([
        "commit",
        "--allow-empty",
        "-m",
        "Revert the cache\n\nIt is stale.",
    ]);
    let correction = |n| {
        said(
            &format!("{n}"),
            &format!("No, {}", format!("w{n}x ").repeat(60)),
        )
    };
    let records = Vec::from_iter((0..60).map(correction));
    claude(&sandbox, sandbox.checkout(), "chat.jsonl", &records);
    let digest = findings(&sandbox).digest();
    assert!(digest.left_out.no_room > 0 && digest.items.len() > 20);
    assert_eq!(digest.items.last().unwrap().kind, ItemKind::Revert);
    assert!(serde_json::to_string_pretty(&digest).unwrap().len() < 12_000);
}
