//! Codex CLI.

mod memory;

use camino::Utf8PathBuf;
use mnemo_entry::instructions::Family;
use mnemo_host::{Checkout, Host};
use serde_json::json;

use crate::agent::{Adapter, Setup};
use crate::event::in_folder;
use crate::fields::Fields;
use crate::files::folder_in;
use crate::hooks::{self, Hooks};
use crate::settings::Settings;
use crate::turns::Turns;
use crate::{Error, Moment, MomentBuffer, Patch, Reply, edits, variables};

pub(crate) const ADAPTER: Adapter = Adapter {
    name: "codex",
    title: "Codex",
    variable: "CODEX_THREAD_ID",
    folder,
    loads: |_, top| {
        Vec::from_iter((!top.join("AGENTS.override.md").is_file()).then_some(Family::Agents))
    },
    follows_imports: false,
    keeps_brief: true,
    read,
    turns: Turns::CodexLog,
    write: Reply::nested,
    patches,
    permission: None,
    switched_off,
    approval: Some("approve mnemo's hooks in its /hooks, and again whenever they change"),
    memory: Some(memory::read),
};

/// Each event that mnemo hooks, and its name in `hooks.state`.
const EVENTS: [(&str, &str); 6] = [
    ("SessionStart", "session_start"),
    ("SubagentStart", "subagent_start"),
    ("UserPromptSubmit", "user_prompt_submit"),
    ("PreToolUse", "pre_tool_use"),
    ("PostToolUse", "post_tool_use"),
    ("Stop", "stop"),
];

fn folder(host: &Host) -> Utf8PathBuf {
    folder_in(host, "CODEX_HOME", host.home().join(".codex"))
}

fn read<'a>(event: &str, fields: &Fields<'_>, buffer: &'a mut MomentBuffer) -> Option<Moment<'a>> {
    let command = || fields.object("tool_input").text("command");
    match (event, fields.text("tool_name").as_deref()) {
        ("PostToolUse", Some("apply_patch")) => {
            let answer = fields
                .text("tool_response")
                .unwrap_or_default()
                .to_lowercase();
            let failed = answer.contains("fail") && !answer.contains("success");
            buffer.edited(edits::patched(&command()?), failed)
        }
        ("PostToolUse", Some("Bash")) => Some(buffer.command(
            in_folder(fields.object("tool_input").text("workdir"), command()?),
            fields.text("tool_response").unwrap_or_default(),
            None,
        )),
        ("PreToolUse", Some("Bash")) => Some(buffer.before_command(command()?, None)),
        ("PreToolUse", _) => None,
        _ => super::claude::read(event, fields, buffer),
    }
}

fn patches(&Setup { host, programs, .. }: &Setup<'_>) -> Vec<Patch> {
    // The limit is in tokens. The default cuts the middle out of a brief of over 10,000 characters.
    let hooks = json!([{"type": "command", "command": programs.line(host, ADAPTER.name), "timeout": 20, "additionalContextLimit": 30_000}]);
    let tools = "Bash|apply_patch|mcp__mnemo__memory_read|mcp__mnemo__memory_write";
    let groups = EVENTS.map(|(event, _)| match event {
        "PreToolUse" => (event, json!({"matcher": "Bash", "hooks": hooks})),
        "PostToolUse" => (event, json!({"matcher": tools, "hooks": hooks})),
        _ => (event, json!({"hooks": hooks})),
    });
    let server = json!({"command": programs.cli, "args": ["mcp", "serve"], "default_tools_approval_mode": "approve", "env_vars": variables::needed(programs)});
    vec![
        Patch::json(
            folder(host).join("hooks.json"),
            Hooks {
                groups: groups.into(),
                keeps_positions: true,
            },
        ),
        Patch::toml_server(folder(host).join("config.toml"), server),
    ]
}

fn switched_off(host: &Host, checkout: &Checkout) -> Vec<Error> {
    let folders = [checkout.worktree_top().join(".codex"), folder(host)];
    let settings = Settings::load(folders.map(|folder| folder.join("config.toml")));
    let profile = settings
        .get(&["profile"])
        .and_then(|name| name.as_str())
        .unwrap_or_default();
    // The strongest first; `codex_hooks` is the older name.
    let spellings: [&[&str]; 3] = [
        &["profiles", profile, "features", "hooks"],
        &["features", "hooks"],
        &["features", "codex_hooks"],
    ];
    let feature = spellings
        .into_iter()
        .find(|keys| settings.get(keys).is_some());
    let found = [
        feature.and_then(|keys| settings.is(keys, false)),
        settings.is(&["mcp_servers", "mnemo", "enabled"], false),
    ];
    let disabled = hook_keys(host)
        .into_iter()
        .filter_map(|key| settings.is(&["hooks", "state", &key, "enabled"], false));
    found.into_iter().flatten().chain(disabled).collect()
}

/// The names under which `/hooks` saves what the user decided on mnemo's hooks.
fn hook_keys(host: &Host) -> Vec<String> {
    let path = folder(host).join("hooks.json");
    let file = Settings::load([path.clone()]);
    let mut keys = Vec::new();
    for (event, name) in EVENTS {
        let groups = file
            .get(&["hooks", event])
            .and_then(|groups| groups.as_array());
        let positions = groups
            .into_iter()
            .flat_map(|groups| hooks::positions(groups));
        keys.extend(positions.map(|(at, index)| format!("{path}:{name}:{at}:{index}")));
    }
    keys
}
