//! An agent is asked to correct the notes that its edit outdates.

use mnemo_local::{Asker, Local};
use mnemo_testkit::{Sandbox, Value, json};

use crate::chat::{connect, context, start};

const ASKED: &str = "Correct each false one with memory_edit";
const CHANGED: &str = "Changed: `MAX_RETRIES` changed from 3 to 5 in src/up.py";
const OLD: &str = "MAX_RETRIES = 3";
const NEW: &str = "MAX_RETRIES = 5";

/// The code is committed as the notes say, and then `MAX_RETRIES` is raised.
fn edited() -> Sandbox {
    let sandbox = Sandbox::new().with_var("MNEMO_BACKGROUND_SYNC", "0");
    sandbox.remember(
        "project_a.md",
        "---\nname: Uploads\n---\n`MAX_RETRIES` is 3.\n",
    );
    sandbox.remember(
        "project_b.md",
        "---\nname: Shipping\n---\nRun tools/ship.sh, which calls `push_image`.\n",
    );
    sandbox.write("src/up.py", OLD);
    sandbox.write("tools/ship.sh", "push_image() {\n}\n");
    sandbox.git(["add", "--all"]);
    sandbox.git(["commit", "--quiet", "-m", "Start"]);
    connect(&sandbox);
    sandbox.write("src/up.py", NEW);
    sandbox
}

fn tool(name: &str, input: Value) -> Value {
    json!({"hook_event_name": "PostToolUse", "tool_name": name, "tool_input": input})
}

#[test]
fn a_passage_comes_once_a_context_even_if_the_chat_has_it() {
    let sandbox = edited();
    let edit = tool(
        "Edit",
        json!({"file_path": "src/up.py", "old_string": OLD, "new_string": NEW}),
    );
    crate::chat::reply(&sandbox, start());
    context(
        &sandbox,
        crate::chat::prompt("What is MAX_RETRIES for uploads?"),
    );
    let told = context(&sandbox, edit.clone()).unwrap();
    assert!(told.contains(ASKED) && told.contains(CHANGED), "{told}");
    assert_eq!(told.matches(">`MAX_RETRIES` is 3.").count(), 1, "{told}");
    assert_eq!(context(&sandbox, edit.clone()), None);

    let mut in_subagent = edit.clone();
    in_subagent["agent_id"] = json!("a1");
    assert!(context(&sandbox, in_subagent).unwrap().contains(CHANGED));

    let local = Local::open(sandbox.host()).unwrap();
    local
        .session(Asker::Command)
        .unwrap()
        .mute("Uploads", None)
        .unwrap();
    let mut in_other_chat = edit;
    in_other_chat["session_id"] = json!("two");
    assert_eq!(context(&sandbox, in_other_chat), None);
}

#[test]
fn every_agents_edit_tools_are_understood() {
    let sandbox = edited();
    let path = "src/up.py";
    let patch =
        format!("*** Begin Patch\n*** Update File: {path}\n@@\n-{OLD}\n+{NEW}\n*** End Patch");
    let pair = json!({"file_path": path, "old_string": OLD, "new_string": NEW});
    let whole = json!({"file_path": path, "filePath": path, "content": NEW});
    let lines = json!({"structuredPatch": [{"lines": [format!("-{OLD}"), format!("+{NEW}")]}]});
    let copilot = json!({"path": path, "old_str": OLD, "new_str": NEW});
    let cases = [
        (
            "claude",
            "MultiEdit",
            json!({"file_path": path, "edits": [pair]}),
            json!({}),
            true,
        ),
        ("claude", "Write", whole.clone(), lines, true),
        (
            "claude",
            "Write",
            whole.clone(),
            json!({"originalFile": OLD}),
            true,
        ),
        (
            "claude",
            "Bash",
            json!({"command": "sed -i s/3/5/ src/up.py"}),
            json!({}),
            true,
        ),
        (
            "codex",
            "apply_patch",
            json!({"command": patch}),
            json!("Success."),
            true,
        ),
        (
            "codex",
            "apply_patch",
            json!({"command": patch}),
            json!("apply_patch verification failed"),
            false,
        ),
        ("gemini", "replace", pair.clone(), json!({}), true),
        (
            "gemini",
            "replace",
            pair,
            json!({"error": {"message": "No match"}}),
            false,
        ),
        ("gemini", "write_file", whole.clone(), json!({}), true),
        (
            "copilot",
            "edit",
            copilot.clone(),
            json!({"resultType": "success"}),
            true,
        ),
        (
            "copilot",
            "edit",
            copilot,
            json!({"resultType": "failure"}),
            false,
        ),
        (
            "opencode",
            "edit",
            json!({"filePath": path, "oldString": OLD, "newString": NEW}),
            json!(""),
            true,
        ),
        ("opencode", "write", whole, json!(""), true),
    ];
    for (chat, (agent, tool, input, response, is_told)) in cases.into_iter().enumerate() {
        let (name, mut event) = match agent {
            "copilot" => (
                "postToolUse",
                json!({"toolName": tool, "toolArgs": input, "toolResult": response}),
            ),
            "opencode" => (
                "tool",
                json!({"tool": tool, "args": input, "output": response}),
            ),
            _ => (
                if agent == "gemini" {
                    "AfterTool"
                } else {
                    "PostToolUse"
                },
                json!({"tool_name": tool, "tool_input": input, "tool_response": response}),
            ),
        };
        (event["session_id"], event["cwd"]) = (json!(chat.to_string()), json!(sandbox.checkout()));
        let (args, mut output) = (
            ["--agent", agent, "--event", name].map(Into::into),
            Vec::new(),
        );
        mnemo_agent::hook::run(
            Ok(sandbox.host()),
            args,
            event.to_string().as_bytes(),
            &mut output,
        );
        let told = String::from_utf8(output).unwrap();
        assert_eq!(told.contains(CHANGED), is_told, "{agent} {tool}: {told}");
    }
}

#[test]
fn the_shell_moves_and_removes_files() {
    let sandbox = edited();
    let run = |line: &str| {
        let mut event = tool("Bash", json!({"command": line}));
        event["session_id"] = json!(line);
        context(&sandbox, event).unwrap_or_default()
    };
    assert!(!run("git rm --cached tools/ship.sh").contains(ASKED));
    sandbox.git(["mv", "tools", "bin"]);
    assert!(run("git -C . mv tools bin && ls").contains("Changed: tools moved to bin"));
    sandbox.git(["mv", "bin", "tools"]);
    std::fs::remove_file(sandbox.path("tools/ship.sh")).unwrap();
    for line in ["cd tools && rm ship.sh", "rm -f tools/*.sh"] {
        let told = run(line);
        assert!(
            told.contains("tools/ship.sh is gone") && told.contains("`push_image` is no longer"),
            "{told}"
        );
    }
}
