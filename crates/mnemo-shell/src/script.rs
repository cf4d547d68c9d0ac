//! A whole command line, with the lines that it hands to other shells.

use std::time::{Duration, Instant};

use crate::wrappers::{self, Inner};
use crate::{Shell, Simple, Subshells, heredoc, posix, program_name, windows};

/// The rest of a longer line is not read.
const MOST_BYTES: usize = 1 << 20;
/// How many wrappers and shells are looked behind.
const MOST_DEPTH: usize = 12;
/// Only a line that was made to be slow comes near this.
const MOST_TIME: Duration = Duration::from_secs(1);

/// The simple commands of a command line.
#[derive(Debug, Clone, Default)]
pub struct Script {
    /// Each command, without the assignments and the wrappers, such as `sudo` and `bash -c`, in front of it.
    pub commands: Vec<Simple>,
    /// Whether the exit code may not be that of the first command to fail.
    pub goes_on: bool,
    /// The wrappers, each with all its arguments.
    wrappers: Vec<Vec<String>>,
}

impl Script {
    /// Reads `line`. What cannot be understood, or not within the limits of size, depth and time, is left out.
    pub fn parse(line: &str, shell: Shell) -> Self {
        let mut script = Self::default();
        script.add_line(line, shell, 0, Instant::now() + MOST_TIME);
        script
    }

    /// All that a rule about commands may mean: each command, the same without the options before its subcommand, and each wrapper.
    pub fn readings(&self) -> Vec<Vec<String>> {
        let commands = self.commands.iter().map(|command| &command.words);
        let plain = commands
            .clone()
            .filter_map(|words| wrappers::without_global_options(words));
        let all = commands
            .cloned()
            .chain(plain)
            .chain(self.wrappers.iter().cloned());
        all.filter(|words| !words.is_empty()).collect()
    }

    fn add_line(&mut self, line: &str, shell: Shell, depth: usize, deadline: Instant) {
        let split = match shell {
            Shell::Posix => posix::split(within_limit(&heredoc::emptied(line)), deadline),
            Shell::PowerShell | Shell::Cmd => windows::split(within_limit(line), shell),
        };
        self.goes_on |= split.goes_on;
        for command in split.commands {
            self.add(command, depth, deadline);
        }
    }

    fn add(&mut self, mut command: Simple, depth: usize, deadline: Instant) {
        command
            .words
            .drain(..wrappers::before_program(&command.words));
        let is_in_time =
            |inner: &Inner| matches!(inner, Inner::Command(_)) || Instant::now() < deadline;
        let inner =
            (depth < MOST_DEPTH).then(|| wrappers::inner(&command.words, command.input.as_ref()));
        let Some(inner) = inner.flatten().filter(is_in_time) else {
            return self.commands.push(command);
        };
        let stays_in_shell = (command.words.first()).is_some_and(|it| {
            matches!(
                program_name(it).as_str(),
                "eval" | "iex" | "invoke-expression"
            )
        });
        self.wrappers.push(std::mem::take(&mut command.words));
        match inner {
            Inner::Command(words) => self.add(Simple { words, ..command }, depth + 1, deadline),
            Inner::Line(line, shell) => {
                let first = self.commands.len();
                self.add_line(&line, shell, depth + 1, deadline);
                nest(
                    &mut self.commands[first..],
                    command.subshells,
                    !stays_in_shell,
                );
                if !command.redirected.is_empty() {
                    command.subshells.continued = command.subshells.depth;
                    self.commands.push(command);
                }
            }
        }
    }
}

/// Puts the commands of a wrapper's line where the `wrapper` stands, and perhaps `in_subshell` there.
fn nest(commands: &mut [Simple], wrapper: Subshells, in_subshell: bool) {
    for command in &mut *commands {
        command.subshells = (command.subshells).within(wrapper.depth + usize::from(in_subshell));
    }
    if let Some(first) = commands.first_mut() {
        first.subshells.continued = wrapper.continued;
    }
}

fn within_limit(line: &str) -> &str {
    &line[..line.floor_char_boundary(MOST_BYTES)]
}
