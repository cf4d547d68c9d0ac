//! GitHub Copilot CLI.

use camino::Utf8PathBuf;
use mnemo_entry::instructions::Family;
use mnemo_host::Host;
use serde_json::{Value, json};

use crate::agent::{Adapter, folder_in};
use crate::fields::Fields;
use crate::patch::Part;
use crate::{Kind, Launch, Patch, Reply};

pub(crate) const ADAPTER: Adapter = Adapter {
    name: "copilot",
    title: "Copilot CLI",
    variable: "COPILOT_CLI",
    folder,
    loads: |_, _| {
        vec![
            Family::Agents,
            Family::Claude,
            Family::Gemini,
            Family::Rules,
            Family::Copilot,
        ]
    },
    follows_imports: true,
    keeps_brief: false,
    read,
    write: |event, reply| {
        if reply.allows {
            json!({"behavior": "allow"})
        } else {
            Reply::flat(event, reply)
        }
    },
    patches,
    approval: None,
    memory: None,
};

const EVENTS: [&str; 6] = [
    "sessionStart",
    "subagentStart",
    "userPromptSubmitted",
    "postToolUse",
    "preCompact",
    "permissionRequest",
];

fn folder(host: &Host) -> Utf8PathBuf {
    folder_in(host, "COPILOT_HOME", host.home().join(".copilot"))
}

fn read(event: &str, fields: &Fields<'_>) -> Option<Kind> {
    // Some tools, and some versions, send their arguments as a text.
    let (tool, as_text) = (
        fields.text("toolName").unwrap_or_default(),
        fields.text("toolArgs"),
    );
    let args = as_text
        .as_ref()
        .and_then(|json| Fields::parse(json.as_bytes()).ok())
        .unwrap_or_else(|| fields.object("toolArgs"));
    let output = fields.object("toolResult").text("textResultForLlm");
    match (event, tool.as_str()) {
        ("sessionStart", _) => Some(Kind::start(fields)),
        ("subagentStart", _) => Some(Kind::SubagentStart(
            fields.text("agentName").unwrap_or_default(),
        )),
        ("userPromptSubmitted", _) => fields.text("prompt").map(Kind::Prompt),
        ("preCompact", _) => Some(Kind::Compacting),
        ("permissionRequest", tool) => tool
            .starts_with("mnemo/memory_")
            .then_some(Kind::MayUseTool),
        ("postToolUse", "view" | "edit" | "create" | "str_replace_editor" | "grep") => {
            Kind::touched(args.text("path"))
        }
        ("postToolUse", "apply_patch") => {
            Some(Kind::patched(&args.text("input").or(as_text.clone())?))
        }
        ("postToolUse", "bash" | "powershell") => Some(Kind::Command {
            line: args.text("command")?,
            output: output.unwrap_or_default(),
            failed: None,
        }),
        ("postToolUse", tool) => Kind::knows(tool, output.as_deref()),
        _ => None,
    }
}

fn patches(host: &Host, launch: &Launch) -> Vec<Patch> {
    // Copilot does not say which event it sends, and takes a hook that fails for a refusal.
    let hook = |event: &str| {
        let bash = format!("{} --event {event} || true", launch.posix(ADAPTER.name));
        let powershell = format!(
            "try {{ {} --event {event} }} catch {{}}",
            launch.powershell(ADAPTER.name)
        );
        (
            event.to_owned(),
            json!([{"type": "command", "bash": bash, "powershell": powershell, "timeoutSec": 20}]),
        )
    };
    let hooks = json!({"version": 1, "hooks": Value::from_iter(EVENTS.map(hook))});
    let server =
        json!({"type": "local", "command": launch.cli, "args": ["mcp", "serve"], "tools": ["*"]});
    vec![
        Patch::new(
            folder(host).join("hooks/mnemo.json"),
            Part::Whole(format!("{hooks:#}\n")),
        ),
        Patch::new(folder(host).join("mcp-config.json"), Part::Server(server)),
    ]
}
