//! GitHub Copilot CLI.

use camino::Utf8PathBuf;
use mnemo_entry::instructions::Family;
use mnemo_host::{Checkout, Host};
use mnemo_settings::JsonFile;
use serde_json::{Value, json};

use crate::agent::{Adapter, Setup};
use crate::fields::Fields;
use crate::files::folder_in;
use crate::part::JsonPart;
use crate::server::Server;
use crate::settings::Settings;
use crate::turns::Turns;
use crate::{Error, Moment, MomentBuffer, Patch, Reply, edits};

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
    // It stamps all calls of a reply with one time.
    turns: Turns::Field("timestamp"),
    write: Reply::flat,
    patches,
    // A `permissionRequest` hook that allows would beat the user's `--deny-tool`. A saved approval does not.
    permission: Some(|host, root| {
        Patch::json(
            folder(host).join("permissions-config.json"),
            Permission(root.to_string()),
        )
    }),
    switched_off,
    approval: None,
    memory: None,
};

const EVENTS: [&str; 7] = [
    "sessionStart",
    "subagentStart",
    "userPromptSubmitted",
    "preToolUse",
    "postToolUse",
    "preCompact",
    "agentStop",
];

fn folder(host: &Host) -> Utf8PathBuf {
    folder_in(host, "COPILOT_HOME", host.home().join(".copilot"))
}

fn read<'a>(event: &str, fields: &Fields<'_>, buffer: &'a mut MomentBuffer) -> Option<Moment<'a>> {
    // Some tools, and some versions, send their arguments as a text.
    let (tool, as_text) = (
        fields.text("toolName").unwrap_or_default(),
        fields.text("toolArgs"),
    );
    let args = as_text
        .as_ref()
        .and_then(|json| Fields::parse(json.as_bytes()).ok())
        .unwrap_or_else(|| fields.object("toolArgs"));
    let result = fields.object("toolResult");
    let output = result.text("textResultForLlm");
    let failed = result.text("resultType").is_some_and(|it| it != "success");
    match (event, tool.as_str()) {
        ("sessionStart", _) => Some(buffer.start(fields)),
        ("subagentStart", _) => {
            Some(buffer.subagent_start(fields.text("agentName").unwrap_or_default()))
        }
        ("userPromptSubmitted", _) => fields.text("prompt").map(|prompt| {
            // A subagent's prompt starts with its brief.
            let task = prompt
                .rsplit_once("</mnemo-notes>")
                .filter(|_| fields.raw("parentAgentId").is_some());
            buffer.prompt(
                task.map_or(prompt.as_str(), |(_, task)| task.trim_start())
                    .to_owned(),
            )
        }),
        ("preToolUse", "bash" | "powershell") => {
            Some(buffer.before_command(args.text("command")?, Some(tool == "powershell")))
        }
        ("agentStop", _) => Some(Moment::stop(fields)),
        ("postToolUse", "create") => buffer.wrote(args.text("path")?, failed),
        ("preCompact", _) => Some(Moment::Compacting),
        ("postToolUse", "edit" | "str_replace_editor") if args.raw("old_str").is_some() => {
            buffer.edited(vec![edits::replaced(args.text("path")?, &args)], failed)
        }
        ("postToolUse", "view" | "edit" | "str_replace_editor" | "grep" | "rg") => {
            buffer.files(args.text("path").into_iter().chain(args.texts("paths")))
        }
        ("postToolUse", "apply_patch") => buffer.edited(
            edits::patched(&args.text("input").or(as_text.clone())?),
            failed,
        ),
        ("postToolUse", "bash" | "powershell") => {
            let output = output.unwrap_or_default();
            let failed = exit_code(&output).map(|code| code != 0);
            Some(buffer.command(args.text("command")?, output, failed))
        }
        ("postToolUse", tool) => buffer.knows(tool, output.as_deref()),
        _ => None,
    }
}

/// A command's output ends with a line such as `<shellId: 0 completed with exit code 3>`.
fn exit_code(output: &str) -> Option<i64> {
    let (_, code) = output.trim_end().rsplit_once(" with exit code ")?;
    code.strip_suffix('>')?.parse().ok()
}

fn switched_off(host: &Host, checkout: &Checkout) -> Vec<Error> {
    let (project, user) = (
        checkout.worktree_top().join(".github/copilot"),
        folder(host),
    );
    let settings = Settings::load([
        project.join("settings.local.json"),
        project.join("settings.json"),
        user.join("settings.json"),
        user.join("config.json"),
    ]);
    let found = [
        settings.is(&["disableAllHooks"], true),
        settings.lists_mnemo(&["disabledMcpServers"]),
        settings.lists_mnemo(&["disabled_mcp_servers"]),
    ];
    found.into_iter().flatten().collect()
}

fn patches(&Setup { host, programs, .. }: &Setup<'_>) -> Vec<Patch> {
    // Copilot does not say which event it sends, and takes a hook that fails for a refusal.
    let hook = |event: &str| {
        let bash = format!("{} --event {event} || true", programs.posix(ADAPTER.name));
        let powershell = format!(
            "try {{ {} --event {event} }} catch {{}}; exit 0",
            programs.powershell(ADAPTER.name)
        );
        let mut entry =
            json!({"type": "command", "bash": bash, "powershell": powershell, "timeoutSec": 20});
        if event == "preToolUse" {
            entry["matcher"] = "bash|powershell".into();
        }
        (event.to_owned(), json!([entry]))
    };
    let hooks = json!({"version": 1, "hooks": Value::from_iter(EVENTS.map(hook))});
    let server =
        json!({"type": "local", "command": programs.cli, "args": ["mcp", "serve"], "tools": ["*"]});
    vec![
        Patch::whole_file(
            folder(host).join("hooks/mnemo.json"),
            format!("{hooks:#}\n"),
        ),
        Patch::json(folder(host).join("mcp-config.json"), Server(server)),
    ]
}

/// The saved approval of the memory tools, in the checkout with this root.
#[derive(Debug)]
struct Permission(String);

impl Permission {
    fn keys(&self) -> [&str; 3] {
        ["locations", &self.0, "tool_approvals"]
    }

    fn rule() -> Value {
        json!({"kind": "mcp", "serverName": "mnemo", "toolName": null})
    }
}

impl JsonPart for Permission {
    fn add_to(&self, file: &mut JsonFile) -> Result<(), Error> {
        if !self.is_in(file) {
            file.push(&self.keys(), &Self::rule())?;
        }
        Ok(())
    }

    fn remove_from(&self, file: &mut JsonFile) -> Result<(), Error> {
        if file.remove_elements(&self.keys(), |rule| *rule == Self::rule()) > 0 {
            file.prune(&self.keys());
        }
        Ok(())
    }

    fn is_in(&self, file: &JsonFile) -> bool {
        let rules = file.get(&self.keys()).unwrap_or_default();
        rules
            .as_array()
            .is_some_and(|rules| rules.contains(&Self::rule()))
    }
}
