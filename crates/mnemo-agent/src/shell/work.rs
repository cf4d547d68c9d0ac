//! The work in a command line: the commands whose ending matters, and the files that it wrote.

use camino::Utf8Path;
use mnemo_host::{Fate, FileChange};

use super::Script;

/// Programs whose failure is an answer, and no fault.
const PROBES: [&str; 13] = [
    "[", "test", "which", "whereis", "stat", "file", "cmp", "pgrep", "sleep", "exit", "export",
    "tree", "du",
];
/// Their output is a file's new text, where that of other programs is a log.
const WRITERS: [&str; 3] = ["cat", "echo", "printf"];

impl Script {
    /// The words of each command that does more than look around.
    pub(crate) fn checks(&self) -> Vec<&[String]> {
        let commands = self.commands.iter();
        let checks = commands.filter(|it| it.reports() && !PROBES.contains(&it.program()));
        checks.map(|it| it.words.as_slice()).collect()
    }

    /// The files that it may have written by a redirection. `folder` is where the shell was before it, or is now.
    pub(crate) fn writes(&self, folder: &Utf8Path) -> Vec<FileChange> {
        let (mut changes, mut current) = (Vec::new(), folder.to_owned());
        for command in &self.commands {
            if let ("cd", Some(target)) = (command.program(), command.words.last())
                && current.join(target).is_dir()
            {
                current.push(target);
            }
            if WRITERS.contains(&command.program()) {
                let paths = command.redirected.iter().map(|name| current.join(name));
                changes.extend(paths.map(|path| FileChange::new(path, Fate::Unknown)));
            }
        }
        changes
    }
}
