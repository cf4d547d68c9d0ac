//! What Claude Code does with the hook.

use mnemo_testkit::{Json, Run, Sandbox, Value, json};

use crate::cli::{Cli, declared};

pub trait Chat {
    /// The hook, given this event from the checkout. It has the chat id `one` unless it names another.
    fn hook(&self, event: Value) -> Run;

    /// What the hook gives the model for this event, if anything. It must tell the user nothing.
    #[track_caller]
    fn context(&self, event: Value) -> Option<String> {
        context_of(self.hook(event))
    }

    /// The parts that the three SessionStart hooks give.
    #[track_caller]
    fn parts(&self) -> Vec<String> {
        let part = |part| context_of(self.hook(start()).args(["--part", part]));
        ["1", "2", "3"].into_iter().filter_map(part).collect()
    }

    /// The whole brief.
    #[track_caller]
    fn brief(&self) -> String {
        self.parts().join("\n")
    }

    /// Writes `config.json`.
    fn configure(&self, config: Value);
}

impl Chat for Sandbox {
    fn hook(&self, mut event: Value) -> Run {
        let fields = event.as_object_mut().unwrap();
        fields.entry("session_id").or_insert(json!("one"));
        fields.entry("cwd").or_insert(json!(self.checkout()));
        self.mnemo("hook").stdin(format!("{event}\n"))
    }

    fn configure(&self, config: Value) {
        self.write_json(self.config_dir().join("config.json"), &config);
    }
}

#[track_caller]
pub fn context_of(hook: Run) -> Option<String> {
    let output = hook.ok();
    assert_eq!(output.stderr, "");
    let reply = (!output.stdout.is_empty()).then(|| output.json())?;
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

pub fn subagent(name: &str) -> Value {
    json!({"hook_event_name": "SubagentStart", "agent_id": "a1", "agent_type": name})
}

pub fn prompt(text: &str) -> Value {
    json!({"hook_event_name": "UserPromptSubmit", "prompt": text})
}

pub fn stop(active: bool) -> Value {
    json!({"hook_event_name": "Stop", "stop_hook_active": active})
}

pub fn tool(name: &str, path: impl AsRef<str>) -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": {"file_path": path.as_ref()}})
}

/// A connected checkout whose wiki is empty.
pub fn empty_wiki() -> Sandbox {
    let sandbox = declared();
    sandbox.mnemo("connect").ok();
    sandbox
}
