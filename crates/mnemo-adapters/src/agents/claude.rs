//! Claude Code. Its server is registered for each checkout, and so are its hooks unless the user says otherwise.

mod hook_command;
mod hooks;
mod server;

pub use hook_command::server_program;
pub use hooks::{PERMISSION, are_hooks_outdated, hook_programs};
pub use server::project_key;

use mnemo_entry::instructions::Family;

use crate::agent::{Adapter, Setup};
use crate::fields::Fields;
use crate::files::folder_in;
use crate::part::JsonPart;
use crate::turns::Turns;
use crate::{Moment, MomentBuffer, Patch, Reply, edits};

pub(crate) const ADAPTER: Adapter = Adapter {
    name: "claude",
    title: "Claude Code",
    variable: "CLAUDECODE",
    folder: |host| {
        folder_in(
            host,
            mnemo_settings::CONFIG_DIR_VARIABLE,
            host.home().join(".claude"),
        )
    },
    loads: |_, top| {
        let has_own = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"]
            .iter()
            .any(|file| top.join(file).is_file());
        [Family::Claude, Family::Rules, Family::Other]
            .into_iter()
            .chain((!has_own).then_some(Family::Agents))
            .collect()
    },
    follows_imports: true,
    keeps_brief: true,
    read,
    turns: Turns::ClaudeLog,
    write: Reply::nested,
    patches,
    permission: None,
    switched_off: |_, _| Vec::new(),
    approval: None,
    memory: None,
};

fn patches(setup: &Setup<'_>) -> Vec<Patch> {
    let Setup {
        host,
        settings,
        programs,
        ..
    } = *setup;
    let server = server::Server {
        host: host.clone(),
        project_key: project_key(host, setup.checkout),
        cli: programs.cli.clone(),
    };
    let registered = server.open(settings.claude_json()).ok();
    let hooks = hooks::Hooks {
        host: host.clone(),
        settings: settings.clone(),
        programs: programs.clone(),
        replaced: registered.and_then(|file| server.program_in(&file)),
    };
    let hooks_file = if setup.user_hooks {
        settings.config_dir().join("settings.json")
    } else {
        settings.placement().path().to_owned()
    };
    vec![
        Patch::json(settings.claude_json().to_owned(), server),
        Patch::json(hooks_file, hooks),
    ]
}

pub(super) fn read<'a>(
    event: &str,
    fields: &Fields<'_>,
    buffer: &'a mut MomentBuffer,
) -> Option<Moment<'a>> {
    let (tool, input) = (
        fields.text("tool_name").unwrap_or_default(),
        fields.object("tool_input"),
    );
    match (event, tool.as_str()) {
        ("SessionStart", _) => Some(buffer.start(fields)),
        ("SubagentStart", _) => {
            Some(buffer.subagent_start(fields.text("agent_type").unwrap_or_default()))
        }
        ("UserPromptSubmit", _) => fields
            .text("prompt")
            .filter(|prompt| !is_notification(prompt))
            .map(|prompt| buffer.prompt(prompt)),
        ("Stop", _) => Some(Moment::stop(fields)),
        ("PreToolUse", "Write" | "Edit" | "MultiEdit") => {
            Some(buffer.before_write(input.text("file_path")?))
        }
        ("PreToolUse", "Bash" | "PowerShell") => {
            Some(buffer.before_command(input.text("command")?, Some(tool == "PowerShell")))
        }
        ("PreToolUse", "Agent" | "Task") => {
            let name = input.text("subagent_type");
            let name = name.unwrap_or_else(|| "general-purpose".to_owned());
            Some(buffer.delegating(name, input.text("prompt")?))
        }
        ("PostToolUse", "Read") => buffer.files(input.text("file_path")),
        ("PostToolUse", "Write" | "Edit" | "MultiEdit") => {
            let response = fields.object("tool_response");
            buffer.edited(
                vec![edits::answered(input.text("file_path")?, &input, &response)],
                false,
            )
        }
        ("PostToolUse", "NotebookEdit") => buffer.wrote(input.text("notebook_path")?, false),
        ("PostToolUse", "Grep") => buffer.files(input.text("path")),
        ("PostToolUse", "Bash" | "PowerShell") => {
            let response = fields.object("tool_response");
            let printed = || {
                ["stdout", "stderr"]
                    .map(|stream| response.text(stream).unwrap_or_default())
                    .join("\n")
            };
            Some(buffer.command(
                input.text("command")?,
                fields.text("tool_response").unwrap_or_else(printed),
                Some(false),
            ))
        }
        ("PostToolUseFailure", "Bash" | "PowerShell") if !fields.is_true("is_interrupt") => {
            Some(buffer.command(
                input.text("command").unwrap_or_default(),
                fields.text("error")?,
                Some(true),
            ))
        }
        ("PostToolUse", tool) => buffer.knows(tool, fields.raw("tool_response")),
        _ => None,
    }
}

/// Claude Code sends the end of a background task as a prompt.
fn is_notification(prompt: &str) -> bool {
    prompt.trim_start().starts_with(['<', '['])
        && prompt
            .lines()
            .any(|line| line.trim_start().starts_with("<task-notification>"))
}
