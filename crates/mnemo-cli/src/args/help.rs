//! The layout of `--help`: commands in groups, and examples.

use anstyle::Style;
use clap::Command;

pub(crate) const EXIT_CODES: &str = "Exit codes: 0 done, 1 something was refused or failed, 2 wrong usage or no project, 3 `tidy --since` found outdated entries.";

const HEADING: Style = Style::new().bold().underline();
const NAME: Style = Style::new().bold();

/// Each heading with the names of its commands.
type Groups = &'static [(&'static str, &'static str)];

const TOP: Groups = &[
    (
        "Everyday",
        "connect search add show edit undo tidy log browse",
    ),
    ("Team", "move review sync"),
    ("Agents", "brief told handover status doctor mcp disconnect"),
    ("Server", "login logout serve admin"),
    ("More", "knowledge page completions"),
];

const KNOWLEDGE: Groups = &[
    ("Everyday", "search add show edit undo tidy log"),
    ("Organise", "list delete supersede pin mute branch"),
    ("Team", "move review resolve purge"),
    (
        "In and out",
        "import-local import-instructions learn export",
    ),
    ("Presets of log", "news history receipts audit"),
];

/// Lists the commands of `top` and of its `knowledge` in groups, and writes every example out.
pub(super) fn with_help(top: Command) -> Command {
    let program = top.get_name().to_owned();
    let top = grouped(top, TOP).mut_subcommand("knowledge", |it| grouped(it, KNOWLEDGE));
    top.mut_subcommands(|command| with_examples(command, &program))
        .after_help(format!(
            "Start with `{program} connect` in a checkout. `{program} help COMMAND` has more examples, and the options.\n{EXIT_CODES}"
        ))
}

/// Lists each command as its first example. One that is in no group works, but is not listed.
fn grouped(parent: Command, groups: Groups) -> Command {
    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (heading, names) in groups {
        template += &format!("\n{HEADING}{heading}:{HEADING:#}\n");
        for command in names.split(' ').flat_map(|it| parent.find_subcommand(it)) {
            let (name, examples) = (command.get_name(), examples(command));
            let example = examples.lines().next().unwrap_or_default();
            let about = command.get_about().cloned().unwrap_or_default();
            let width = 26_usize.saturating_sub(name.len());
            template += &format!("  {NAME}{name}{NAME:#} {example:width$} {about}\n");
        }
    }
    template += &format!("\n{HEADING}Options:{HEADING:#}\n{{options}}{{after-help}}");
    let listed = Vec::from_iter(groups.iter().flat_map(|(_, names)| names.split(' ')));
    parent.help_template(template).mut_subcommands(|command| {
        let is_listed = listed.contains(&command.get_name());
        command.hide(!is_listed)
    })
}

fn examples(command: &Command) -> String {
    (command.get_after_help().map(ToString::to_string)).unwrap_or_default()
}

/// `before` is what is typed ahead of the command's name.
fn with_examples(command: Command, before: &str) -> Command {
    let mut typed = format!("{before} {}", command.get_name());
    let mut help = format!("{HEADING}Examples:{HEADING:#}");
    for example in examples(&command).split('\n') {
        help += &match example.starts_with('#') {
            true => format!("\n  {example}"),
            false => format!("\n  {}", format!("{typed} {example}").trim_end()),
        };
    }
    if command.get_name() == "admin" {
        typed += " --data /srv/mnemo";
    }
    command
        .after_help(help)
        .mut_subcommands(|below| with_examples(below, &typed))
}

#[cfg(test)]
mod tests {
    use clap::{Command, CommandFactory};

    use crate::args::{Cli, definition};

    fn all_below(parent: &Command) -> Vec<&Command> {
        let below = parent.get_subcommands();
        below
            .flat_map(|it| [vec![it], all_below(it)].concat())
            .collect()
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        for command in all_below(&Cli::command()) {
            let has_one = command.get_after_help().is_some();
            assert!(has_one || command.is_hide_set(), "{}", command.get_name());
        }
        let top = definition("mnemo-cli");
        for command in all_below(&top) {
            let help = super::examples(command);
            let examples = help.lines().skip(1).map(str::trim);
            for example in examples.filter(|it| !it.starts_with('#')) {
                let words = shlex::split(example.split(" < ").next().unwrap()).unwrap();
                if let Err(error) = top.clone().try_get_matches_from(words) {
                    panic!("{example}: {error}");
                }
            }
        }
    }

    #[test]
    fn every_command_is_in_a_group() {
        let (plain, top) = (Cli::command(), definition("mnemo-cli"));
        let knowledge = top.find_subcommand("knowledge").unwrap().get_subcommands();
        let own = plain.get_subcommands().filter(|it| !it.is_hide_set());
        let own = own.map(|it| top.find_subcommand(it.get_name()).unwrap());
        for command in own.chain(knowledge) {
            assert!(!command.is_hide_set(), "{}", command.get_name());
        }
    }
}
