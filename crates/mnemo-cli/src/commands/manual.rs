//! Completions, man pages and the command reference, all from the definition that the help comes from.

use camino::Utf8Path;
use clap::{Arg, Command};

use crate::definition;
use crate::failure::{Exit, Failure, Outcome};
use crate::terminal::Terminal;

pub(super) fn completions(shell: clap_complete::Shell, terminal: &mut Terminal) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut definition(terminal.program),
        terminal.program,
        &mut script,
    );
    terminal.text(String::from_utf8_lossy(&script).trim_end());
    Ok(Exit::Done)
}

/// Writes the man pages into `folder`; without one, prints the reference in Markdown.
pub(super) fn manual(folder: Option<&Utf8Path>, terminal: &mut Terminal) -> Outcome {
    let Some(folder) = folder else {
        terminal.text("# Commands\n\n<!-- Generated: cargo run -q -p mnemo-cli -- manual > docs/reference/commands.md -->\n\nEvery command takes `--json` and `-v`. Exit codes: 0 done, 1 something was refused or failed, 2 wrong usage or no project, 3 `knowledge tidy --since` found outdated notes.");
        reference(
            &definition(terminal.program),
            terminal.program,
            &[],
            terminal,
        );
        return Ok(Exit::Done);
    };
    let hook = Command::new("mnemo-hook")
        .about("Briefs Claude Code chats from the wiki. It reads one hook event as JSON on stdin and always exits with 0; `mnemo-cli connect` registers it")
        .arg(
            Arg::new("part")
                .long("part")
                .value_name("N")
                .help("Which part of the brief to give, from 1"),
        );
    let written = [definition(terminal.program), hook]
        .into_iter()
        .try_for_each(|command| clap_mangen::generate_to(command, folder));
    written.map(|()| Exit::Done).map_err(|error| {
        Failure::refused(
            format!("cannot write the man pages to {folder}: {error}"),
            None,
        )
    })
}

/// `inherited` are the arguments of the commands above this one.
fn reference(command: &Command, name: &str, inherited: &[&Arg], terminal: &mut Terminal) {
    let own = command
        .get_arguments()
        .filter(|arg| !arg.is_hide_set() && name != terminal.program);
    let args: Vec<&Arg> = own.chain(inherited.iter().copied()).collect();
    if !command.has_subcommands() {
        terminal.text(&format!(
            "\n## `{name}`\n\n{}.",
            command
                .get_about()
                .map(ToString::to_string)
                .unwrap_or_default()
        ));
        for (at, arg) in args.iter().enumerate() {
            let values = arg.get_value_names().map(|names| {
                names
                    .iter()
                    .map(|name| name.as_str())
                    .collect::<Vec<_>>()
                    .join(" ")
            });
            let value = values
                .filter(|_| arg.get_action().takes_values())
                .unwrap_or_default();
            let written =
                arg.get_long()
                    .map_or(value.clone(), |long| match arg.is_require_equals_set() {
                        true => format!("--{long}[={value}]"),
                        false => format!("--{long} {value}"),
                    });
            let help = arg.get_help().map(ToString::to_string).unwrap_or_default();
            terminal.text(&format!(
                "{}- `{}`: {help}",
                if at == 0 { "\n" } else { "" },
                written.trim_end()
            ));
        }
    }
    for below in command
        .get_subcommands()
        .filter(|below| !below.is_hide_set())
    {
        reference(
            below,
            &format!("{name} {}", below.get_name()),
            &args,
            terminal,
        );
    }
}
