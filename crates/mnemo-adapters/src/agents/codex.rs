//! Codex CLI.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::instructions::Family;
use mnemo_entry::{parts, portable_name, text};
use mnemo_host::fs::{read_limited, resolve};
use mnemo_host::{Checkout, Host};
use serde_json::json;

use crate::agent::{Adapter, folder_in};
use crate::event::in_folder;
use crate::fields::Fields;
use crate::patch::Part;
use crate::{Error, Kind, Launch, OwnMemory, Patch, Reply};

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
    write: Reply::nested,
    patches,
    approval: Some("approve mnemo's hooks in its /hooks, and again whenever they change"),
    memory: Some(memory),
};

/// Codex starts a server with only these variables beside the most basic ones.
const VARIABLES: [&str; 8] = [
    "XDG_DATA_HOME",
    "XDG_CONFIG_HOME",
    "MNEMO_DATA_DIR",
    "MNEMO_CONFIG_DIR",
    "MNEMO_AREA",
    "MNEMO_BACKGROUND_SYNC",
    "MNEMO_MANAGED_SETTINGS_DIR",
    "SSH_AUTH_SOCK",
];

fn folder(host: &Host) -> Utf8PathBuf {
    folder_in(host, "CODEX_HOME", host.home().join(".codex"))
}

fn read(event: &str, fields: &Fields<'_>) -> Option<Kind> {
    let command = || fields.object("tool_input").text("command");
    match (event, fields.text("tool_name").as_deref()) {
        ("PostToolUse", Some("apply_patch")) => Some(Kind::patched(&command()?)),
        ("PostToolUse", Some("Bash")) => Some(Kind::Command {
            line: in_folder(fields.object("tool_input").text("workdir"), command()?),
            output: fields.text("tool_response").unwrap_or_default(),
            failed: None,
        }),
        ("PreToolUse" | "Stop", _) => None,
        _ => super::claude::read(event, fields),
    }
}

fn patches(host: &Host, launch: &Launch) -> Vec<Patch> {
    // The limit is in tokens. The default cuts the middle out of a brief of over 10,000 characters.
    let hooks = json!([{"type": "command", "command": launch.line(host, ADAPTER.name), "timeout": 20, "additionalContextLimit": 30_000}]);
    let mut groups = Vec::from(
        ["SessionStart", "SubagentStart", "UserPromptSubmit"]
            .map(|event| (event, json!({"hooks": hooks}))),
    );
    groups.push((
        "PostToolUse",
        json!({"matcher": "Bash|apply_patch|mcp__mnemo__memory_read|mcp__mnemo__memory_write", "hooks": hooks}),
    ));
    let server = json!({"command": launch.cli, "args": ["mcp", "serve"], "default_tools_approval_mode": "approve", "env_vars": VARIABLES});
    vec![
        Patch::new(folder(host).join("hooks.json"), Part::Hooks(groups)),
        Patch::new(folder(host).join("config.toml"), Part::TomlServer(server)),
    ]
}

/// One file serves all projects. Each `# Task Group:` in it says which folders it `applies_to`.
fn memory(host: &Host, checkout: &Checkout) -> Result<OwnMemory, Error> {
    let path = folder(host).join("memories/MEMORY.md");
    if !path.exists() {
        return Ok(OwnMemory::Notes(path, Vec::new()));
    }
    let bytes = read_limited(&path, 16 << 20).map_err(Error::io(&path))?;
    let whole =
        text::decode(&bytes).map_err(|error| Error::new(&path, error, "save it as UTF-8"))?;
    // A private passage may span several sections.
    let public = mnemo_screen::remove_private(&whole).map_err(|stray| {
        Error::new(
            &path,
            format!(
                "line {} closes a private passage that was never opened",
                stray.line
            ),
            "add the <private> before it",
        )
    })?;
    let (mut notes, mut is_here) = (Vec::<(String, String)>::new(), false);
    for section in parts::sections(public.text()) {
        let content = &public.text()[section.range];
        let (group, heading) = match &section.path[..] {
            [] => continue,
            [_] => {
                is_here = content.lines().any(|line| applies(line, host, checkout));
                continue;
            }
            [group, heading, ..] => (group.trim_start_matches("Task Group:").trim(), heading),
        };
        let body = match section.path.len() {
            2 => content.trim().split_once('\n').map_or("", |(_, body)| body),
            _ => content,
        };
        // A task's own section only points into Codex's logs.
        if !is_here || heading.starts_with("Task ") || body.trim().is_empty() {
            continue;
        }
        let name = format!("{}.md", portable_name(&format!("{heading} {group}")));
        if notes.iter().all(|(known, _)| *known != name) {
            // Without a type, a note is personal and shows in this project alone.
            let typed = if heading.to_lowercase().contains("preference") {
                ""
            } else {
                "type: project\n"
            };
            notes.push((
                name.clone(),
                format!(
                    "---\nname: {}\n{typed}---\n",
                    json!(format!("{heading}: {group}"))
                ),
            ));
        }
        notes
            .iter_mut()
            .filter(|(known, _)| *known == name)
            .for_each(|(_, text)| *text += &format!("\n{}\n", body.trim()));
    }
    Ok(OwnMemory::Notes(path, notes))
}

/// Whether `line` is an `applies_to: cwd=PATH` that leads into this checkout, and not into another below it.
fn applies(line: &str, host: &Host, checkout: &Checkout) -> bool {
    let Some(places) = line.trim_start().strip_prefix("applies_to:") else {
        return false;
    };
    places.split("cwd=").skip(1).any(|rest| {
        let named = rest
            .split([';', ','])
            .next()
            .unwrap_or_default()
            .trim()
            .trim_matches(['`', '"', '\'']);
        let path = named
            .strip_prefix("~/")
            .map_or_else(|| named.into(), |rest| host.home().join(rest));
        let there = |folder: &Utf8Path| {
            Checkout::locate(&host.clone().with_cwd(folder)).root() == checkout.root()
        };
        path.is_absolute()
            && path
                .ancestors()
                .find(|folder| resolve(folder).is_ok())
                .is_some_and(there)
    })
}
