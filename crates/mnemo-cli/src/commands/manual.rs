//! Completions, man pages and the command reference, all from the definition that the help comes from.

use std::collections::BTreeMap;

use camino::Utf8Path;
use clap::{Arg, Command, Subcommand};

use crate::args::{EXIT_CODES, Knowledge, definition};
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
        terminal.text(&format!("# Commands\n\n<!-- Generated: cargo run -q -p mnemo-cli -- manual > docs/reference/commands.md -->\n\nThe word `knowledge` can be left out: `mnemo-cli search` is `mnemo-cli knowledge search`. Every command takes `--json` and `-v`, and has examples in its `--help`.\n{EXIT_CODES}"));
        let top = definition(terminal.program);
        let own = top
            .get_subcommands()
            .filter(|it| !Knowledge::has_subcommand(it.get_name()));
        let mut described = Vec::new();
        for command in own.filter(|it| !it.is_hide_set()) {
            reference(command, "", &mut described, terminal);
        }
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

/// `described` has each option that is described already, with its command. Later ones point there.
fn reference(
    command: &Command,
    before: &str,
    described: &mut Vec<(String, String)>,
    terminal: &mut Terminal,
) {
    let name = format!("{before}{}", command.get_name());
    let (mut own, mut repeated) = (String::new(), BTreeMap::<String, Vec<String>>::new());
    for arg in command.get_arguments().filter(|arg| !arg.is_hide_set()) {
        let help = arg.get_help().cloned().unwrap_or_default();
        let line = format!("\n- `{}`: {help}", written(arg));
        match (arg.get_long(), described.iter().find(|(it, _)| *it == line)) {
            (Some(long), Some((_, first))) => repeated
                .entry(first.clone())
                .or_default()
                .push(format!("`--{long}`")),
            _ => {
                own += &line;
                described.push((line, name.clone()));
            }
        }
    }
    for (first, flags) in repeated {
        own += &format!("\n- {}: as in `{first}`", flags.join(", "));
    }
    let level = if before.is_empty() { "##" } else { "###" };
    let about = command.get_about().cloned().unwrap_or_default();
    terminal.text(format!("\n{level} `{name}`\n\n{about}.\n{own}").trim_end());
    for below in command.get_subcommands() {
        reference(below, &format!("{name} "), described, terminal);
    }
}

/// The argument as it is typed, such as `--limit N`.
fn written(arg: &Arg) -> String {
    let names = arg
        .get_value_names()
        .filter(|_| arg.get_action().takes_values());
    let value = Vec::from_iter(names.into_iter().flatten().map(|name| name.as_str())).join(" ");
    match arg.get_long() {
        None => value,
        Some(long) if arg.is_require_equals_set() => format!("--{long}[={value}]"),
        Some(long) => format!("--{long} {value}").trim_end().to_owned(),
    }
}
