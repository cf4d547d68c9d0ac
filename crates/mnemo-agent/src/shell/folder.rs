//! The folders that a command line does its work in.

use camino::{Utf8Path, Utf8PathBuf};

use super::{Script, Simple};

/// Where its leading `cd`s or git's `-C` lead. `folder` is where the shell was before it, or is now.
pub(crate) fn working_folder(line: &str, folder: &Utf8Path, home: &Utf8Path) -> Utf8PathBuf {
    let mut last = folder.to_owned();
    for (place, command) in placed(line, folder, home) {
        last = place;
        if command.program() != "cd" {
            break;
        }
    }
    last
}

/// Each of its commands but `cd`, as a line for a POSIX shell, with the folder that it works in.
pub(crate) fn commands_by_folder(
    line: &str,
    folder: &Utf8Path,
    home: &Utf8Path,
) -> Vec<(Utf8PathBuf, String)> {
    let mut all = placed(line, folder, home);
    all.retain(|(_, command)| command.program() != "cd");
    let spelt = |(place, command): (_, Simple)| {
        let words = command.words.iter().map(|word| quoted(word));
        (place, Vec::from_iter(words).join(" "))
    };
    all.into_iter().map(spelt).collect()
}

fn placed(line: &str, folder: &Utf8Path, home: &Utf8Path) -> Vec<(Utf8PathBuf, Simple)> {
    // A backslash separates folders in PowerShell, and escapes a space in a POSIX shell.
    let pieces = line.split("\\ ").map(|piece| piece.replace('\\', "/"));
    let line = Vec::from_iter(pieces).join("\\ ");
    let (mut current, mut previous) = (folder.to_owned(), folder.to_owned());
    let mut all = Vec::new();
    for command in Script::parse(&line).commands {
        let place = match (command.program(), &command.words[..]) {
            ("cd", [_, target]) if target == "-" => previous.clone(),
            ("cd", [_, .., target]) => entered(&current, target, home),
            ("git" | "make", [_, option, target, ..]) if option == "-C" => {
                entered(&current, target, home)
            }
            _ => current.clone(),
        };
        if command.program() == "cd" {
            previous = std::mem::replace(&mut current, place.clone());
        }
        all.push((place, command));
    }
    all
}

/// `current`, if there is no such folder.
fn entered(current: &Utf8Path, target: &str, home: &Utf8Path) -> Utf8PathBuf {
    let in_home = ["~", "$HOME"]
        .iter()
        .find_map(|it| Utf8Path::new(target).strip_prefix(it).ok());
    let next = in_home.map_or_else(|| current.join(target), |rest| home.join(rest));
    match next.is_dir() {
        true => next,
        false => current.to_owned(),
    }
}

fn quoted(word: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "-_./=:,+@".contains(letter);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
