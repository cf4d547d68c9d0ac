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
        if *command != Simple::default() {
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
