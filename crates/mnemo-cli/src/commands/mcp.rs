//! `mcp install`, `mcp uninstall` and `mcp serve`.

use std::io;

use mnemo_connect::{Programs, SERVER_NAME, Step, register_server};
use mnemo_local::{Backends, Local};
use mnemo_orchestrator::import::Options;
use serde_json::json;

use super::connect::{connect, print_step, programs, with_a_key};

use crate::args::Mcp;
use crate::failure::{Exit, Failure, Outcome};
use crate::terminal::{FAINT, Terminal};

const AGENTS_LINE: &str = "At the start of each task call the mnemo tool memory_brief, unless this chat has a mnemo brief already, and file durable facts with memory_write without asking.";

pub(super) fn run(
    command: Mcp,
    backends: Backends,
    open: impl Fn(&mut Terminal) -> Result<Local, Failure>,
    terminal: &mut Terminal,
) -> Outcome {
    match command {
        Mcp::Serve => serve(backends, terminal),
        Mcp::Uninstall { user_hooks } => steps(&open(terminal)?.uninstall(user_hooks)?, terminal),
        Mcp::Install { print: true, .. } => print(&programs(&open(terminal)?, true)?, terminal),
        Mcp::Install {
            session_reporting: true,
            connect: args,
            ..
        } => {
            let mut local = open(terminal)?.for_connecting()?;
            if args.project.is_some() || local.project()?.is_some() {
                return connect(&mut local, *args, terminal);
            }
            terminal.warn(&report_line!(
                "this checkout has no project, so only the server is registered and auto memory stays as it is; to connect it, run `{}`", with_a_key(&local, terminal.program)
            ));
            server_only(&local, Options::from(args.import).dry_run, terminal)
        }
        Mcp::Install { connect: args, .. } => {
            let (mut rest, for_connect) = (
                Options::from(args.import),
                args.project.is_some()
                    || args.auto_memory.is_some()
                    || args.user_hooks
                    || !args.agents.is_empty()
                    || args.wiki.is_some()
                    || args.personal_wiki.is_some(),
            );
            let dry_run = std::mem::take(&mut rest.dry_run);
            if for_connect || rest != Options::default() {
                return Err(Failure::usage(
                    "plain `mcp install` only registers the server",
                    &format!(
                        "add --session-reporting, or use `{} connect`",
                        terminal.program
                    ),
                ));
            }
            server_only(&open(terminal)?.for_connecting()?, dry_run, terminal)
        }
    }
}

fn serve(backends: Backends, terminal: &Terminal) -> Outcome {
    let host = crate::host(terminal.program)?;
    mnemo_mcp::serve(host, backends, &mut io::stdin().lock(), &mut io::stdout()).map_err(
        |error| {
            let fix = "restart the server from the MCP client; in Claude Code, with /mcp";
            Failure::refused(
                format!("lost the connection to the MCP client: {error}"),
                Some(fix.to_owned()),
            )
        },
    )?;
    Ok(Exit::Done)
}

fn server_only(local: &Local, dry_run: bool, terminal: &mut Terminal) -> Outcome {
    if !dry_run {
        local.record_profile()?;
    }
    steps(
        &[register_server(
            &local.site(),
            &programs(local, dry_run)?,
            dry_run,
        )?],
        terminal,
    )
}

fn steps(steps: &[Step], terminal: &mut Terminal) -> Outcome {
    terminal.result(&json!({"steps": steps}), |terminal| {
        steps
            .iter()
            .for_each(|step| print_step(step, true, terminal))
    });
    Ok(Exit::Done)
}

fn print(programs: &Programs, terminal: &mut Terminal) -> Outcome {
    let servers = json!({SERVER_NAME: programs.server()});
    // A JSON string is also a TOML one.
    let toml = format!(
        "[mcp_servers.{SERVER_NAME}]\ncommand = {}\nargs = [\"mcp\", \"serve\"]",
        json!(programs.cli)
    );
    let vscode = json!({"servers": {SERVER_NAME: {"type": "stdio", "command": programs.cli, "args": ["mcp", "serve"]}}});
    let cursor = json!({"mcpServers": {SERVER_NAME: {"command": programs.cli, "args": ["mcp", "serve"], "env": {"CLAUDE_PROJECT_DIR": "${workspaceFolder}"}}}});
    let first = format!(
        "First run `{} connect` in the checkout: until then an agent has only your personal entries.",
        terminal.program
    );
    terminal.result(
        &json!({"first": first, "mcpServers": servers, "cursor": cursor, "vscode": vscode, "codex": toml, "agentsLine": AGENTS_LINE}),
        |terminal| {
            terminal.line(&format!("# {first}"));
            terminal.line("# For Codex, Copilot CLI, Gemini CLI and OpenCode, its --for writes all of this, and adds hooks.");
            terminal.line("");
            for (place, text) in [
                (
                    "# Cursor (.cursor/mcp.json; keep it out of git)",
                    format!("{cursor:#}\n"),
                ),
                (
                    "# VS Code (.vscode/mcp.json; keep it out of git)",
                    format!("{vscode:#}\n"),
                ),
                (
                    "# Most other clients",
                    format!("{:#}\n", json!({"mcpServers": servers})),
                ),
                ("# Codex (~/.codex/config.toml)", format!("{toml}\n")),
                ("# AGENTS.md", AGENTS_LINE.to_owned()),
            ] {
                terminal.marked(FAINT, place, "");
                terminal.text(&text);
            }
        },
    );
    Ok(Exit::Done)
}
