//! One program with its arguments.

/// The language of a command line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    /// Bash and its relatives.
    Posix,
    /// PowerShell.
    PowerShell,
    /// Windows' `cmd`.
    Cmd,
}

/// One simple command.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Simple {
    /// The program and its arguments, without their quotes. A redirection that stands alone has none.
    pub words: Vec<String>,
    /// The files that it is redirected from or to.
    pub redirected: Vec<String>,
    /// The subshells that it runs in. A `cd` holds only to the end of its own.
    pub subshells: Subshells,
    /// The text that a here-string or an `echo` gives it to read.
    pub(crate) input: Option<String>,
    /// Its first byte in a POSIX line.
    pub(crate) start: usize,
}

/// How a command stands to the subshells of its line: `(...)`, `$(...)` and the lines of other shells.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Subshells {
    /// How many are around it.
    pub depth: usize,
    /// How many of those are around the command before it too.
    pub continued: usize,
}

impl Subshells {
    /// The same for a command of a line that runs `depth` subshells deep.
    pub(crate) fn within(self, depth: usize) -> Self {
        Self {
            depth: self.depth + depth,
            continued: self.continued + depth,
        }
    }
}

/// The simple commands of one text, with their wrappers still on.
#[derive(Default)]
pub(crate) struct Split {
    pub(crate) commands: Vec<Simple>,
    pub(crate) goes_on: bool,
}

impl Split {
    /// Moves `command` here, unless it is empty.
    pub(crate) fn end(&mut self, command: &mut Simple) {
        if !command.words.is_empty() || !command.redirected.is_empty() {
            self.commands.push(std::mem::take(command));
        }
    }
}

/// The program that `word` names: in lower case, and without its folder or an ending such as `.exe`.
pub fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = name.to_lowercase();
    match name.rsplit_once('.') {
        Some((stem, "exe" | "cmd" | "bat")) => stem.to_owned(),
        _ => name,
    }
}
