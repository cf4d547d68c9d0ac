//! A connected checkout, and what Claude Code does with the hook there.

use mnemo_connect::Request;
use mnemo_local::{Access, Local};
use mnemo_orchestrator::Memory;
use mnemo_testkit::{Json, Sandbox, Value, json};

/// A checkout whose memory folder has three notes. Connecting makes the release window ACME-D2.
pub fn with_memory() -> Sandbox {
    let sandbox = Sandbox::new().with_var("MNEMO_BACKGROUND_SYNC", "0");
    let notes = [
        (
            "feedback_testing.md",
            "Run the tests first",
            "A red build once held up a release.",
        ),
        (
            "project_release_window.md",
            "Release window",
            "Releases go out on Tuesdays. Freeze at noon.",
        ),
        (
            "reference_ci_logs.md",
            "CI logs",
            "Each job keeps its log for thirty days.",
        ),
    ];
    for (month, (file, name, body)) in (1..).zip(notes) {
        let fields = format!("name: {name}\nmodified: 2025-0{month}-15T10:00:00Z");
        sandbox.remember(file, format!("---\n{fields}\n---\n\n{body}\n"));
    }
    sandbox
}

pub fn connect(sandbox: &Sandbox) {
    let mut local = Local::open(sandbox.host()).unwrap();
    let report = local.connect(&"ACME".parse().unwrap(), &Request::default(), &mut |_| {});
    assert!(report.unwrap().succeeded());
}

pub fn connected() -> Sandbox {
    let sandbox = with_memory();
    connect(&sandbox);
    sandbox
}

pub fn memory(sandbox: &Sandbox) -> Memory {
    let local = Local::open(sandbox.host()).unwrap();
    local.memory(local.connected(), Access::Write).unwrap()
}

/// The hook's reply to this event, which has the chat id `one` unless it names another.
pub fn reply(sandbox: &Sandbox, mut event: Value) -> Option<Value> {
    let fields = event.as_object_mut().unwrap();
    fields.entry("session_id").or_insert(json!("one"));
    fields.entry("cwd").or_insert(json!(sandbox.checkout()));
    let mut output = Vec::new();
    mnemo_agent::hook::run(
        Ok(sandbox.host()),
        [],
        event.to_string().as_bytes(),
        &mut output,
    );
    (!output.is_empty()).then(|| serde_json::from_slice(&output).unwrap())
}

/// What the hook gives the model for this event, if anything. It must tell the user nothing.
#[track_caller]
pub fn context(sandbox: &Sandbox, event: Value) -> Option<String> {
    let reply = reply(sandbox, event)?;
    assert_eq!(reply.get("systemMessage"), None);
    Some(
        reply["hookSpecificOutput"]["additionalContext"]
            .text()
            .to_owned(),
    )
}

pub fn start() -> Value {
    json!({"hook_event_name": "SessionStart", "source": "startup"})
}

pub fn prompt(text: &str) -> Value {
    json!({"hook_event_name": "UserPromptSubmit", "prompt": text})
}

pub fn stop() -> Value {
    json!({"hook_event_name": "Stop", "stop_hook_active": false})
}

pub fn before_write(path: impl AsRef<str>) -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": path.as_ref()}})
}
