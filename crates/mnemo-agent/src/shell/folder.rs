//! The folder that a command line does its work in.

use camino::{Utf8Path, Utf8PathBuf};

use super::Script;

/// Where its leading `cd`s or git's `-C` lead. `folder` is where the shell was before it, or is now.
pub(crate) fn working_folder(line: &str, folder: &Utf8Path, home: &Utf8Path) -> Utf8PathBuf {
    let mut current = folder.to_owned();
    // A backslash separates folders in PowerShell, and escapes a space in a POSIX shell.
    let pieces = line.split("\\ ").map(|piece| piece.replace('\\', "/"));
    let line = Vec::from_iter(pieces).join("\\ ");
    for command in &Script::parse(&line).commands {
        let (target, goes_on) = match (command.program(), &command.words[..]) {
            ("cd", [_, .., target]) => (target, true),
            ("git" | "make", [_, option, target, ..]) if option == "-C" => (target, false),
            _ => break,
        };
        let in_home = ["~", "$HOME"]
            .iter()
            .find_map(|it| Utf8Path::new(target).strip_prefix(it).ok());
        let next = in_home.map_or_else(|| current.join(target), |rest| home.join(rest));
        if next.is_dir() {
            current = next;
        }
        if !goes_on {
            break;
        }
    }
    current
}
