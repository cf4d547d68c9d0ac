//! The folders that a command line does its work in.

use camino::{Utf8Path, Utf8PathBuf};

use super::{Script, Simple};

/// The options with which a program works in another folder.
const FOLDER_OPTIONS: [(&str, &str); 12] = [
    ("bun", "--cwd"),
    ("cargo", "-C"),
    ("git", "-C"),
    ("go", "-C"),
    ("make", "--directory"),
    ("make", "-C"),
    ("npm", "--prefix"),
    ("pnpm", "--dir"),
    ("pnpm", "-C"),
    ("terraform", "-chdir"),
    ("uv", "--directory"),
    ("yarn", "--cwd"),
];

/// Where a command works.
#[derive(Clone, PartialEq)]
pub(crate) struct Place {
    /// The last folder that the line names.
    pub(crate) folder: Utf8PathBuf,
    /// Whether it has gone on from there to one that only the shell knows, as with `cd "$name"`.
    pub(crate) is_open: bool,
}

/// What one shell knows of folders. A subshell starts with a copy.
#[derive(Clone)]
struct Folders {
    current: Place,
    previous: Place,
    pushed: Vec<Place>,
}

/// Where its leading `cd`s or git's `-C` lead. `folder` is where the shell was before it, or is now.
pub(crate) fn working_folder(line: &str, folder: &Utf8Path, home: &Utf8Path) -> Utf8PathBuf {
    let mut last = folder.to_owned();
    for (place, command) in placed(line, folder, home) {
        last = place.folder;
        if command.program() != "cd" {
            break;
        }
    }
    last
}

/// Each of its commands but `cd`, as a line for a POSIX shell, with the place where it works.
pub(crate) fn commands_by_folder(
    line: &str,
    folder: &Utf8Path,
    home: &Utf8Path,
) -> Vec<(Place, String)> {
    let mut all = placed(line, folder, home);
    all.retain(|(_, command)| command.program() != "cd");
    let spelt = |(place, command): (_, Simple)| {
        let words = command.words.iter().map(|word| quoted(word));
        (place, Vec::from_iter(words).join(" "))
    };
    all.into_iter().map(spelt).collect()
}

fn placed(line: &str, folder: &Utf8Path, home: &Utf8Path) -> Vec<(Place, Simple)> {
    // A backslash separates folders in PowerShell, and escapes a space in a POSIX shell.
    let pieces = line.split("\\ ").map(|piece| piece.replace('\\', "/"));
    let line = Vec::from_iter(pieces).join("\\ ");
    let mut shell = Folders {
        current: Place::at(folder),
        previous: Place::at(folder),
        pushed: Vec::new(),
    };
    let (mut outer, mut all) = (Vec::new(), Vec::new());
    for command in Script::parse(&line).commands {
        while outer.len() > command.subshells.continued {
            shell = outer.pop().unwrap_or(shell);
        }
        outer.resize(command.subshells.depth, shell.clone());
        all.push((shell.run(&command, home), command));
    }
    all
}

impl Folders {
    /// Follows the command if it changes folder, and gives the place where it works or ends.
    fn run(&mut self, command: &Simple, home: &Utf8Path) -> Place {
        let name = command.words.first().map(|it| it.to_lowercase());
        let next = match (command.program(), &command.words[..]) {
            ("cd", [_, target]) if target == "-" => self.previous.clone(),
            ("cd", [_, .., target]) => self.current.entering(target, home),
            ("cd", [only]) if only == "cd" => Place::at(home),
            _ if matches!(name.as_deref(), Some("popd" | "pop-location")) => {
                self.pushed.pop().unwrap_or_else(|| self.current.clone())
            }
            _ => {
                let target = named_folder(command).unwrap_or(".");
                return self.current.entering(target, home);
            }
        };
        if matches!(name.as_deref(), Some("pushd" | "push-location")) {
            self.pushed.push(self.current.clone());
        }
        self.previous = std::mem::replace(&mut self.current, next.clone());
        next
    }
}

/// The value of one of the [`FOLDER_OPTIONS`].
fn named_folder(command: &Simple) -> Option<&str> {
    let own = FOLDER_OPTIONS.iter().filter(|it| it.0 == command.program());
    own.map(|it| it.1).find_map(|option| {
        let mut words = command.words.iter().map(String::as_str);
        let named = words.find(|word| word.split('=').next() == Some(option))?;
        named.split_once('=').map(|it| it.1).or(words.next())
    })
}

impl Place {
    pub(crate) fn at(folder: &Utf8Path) -> Self {
        Self {
            folder: folder.to_owned(),
            is_open: false,
        }
    }

    /// It stays in its folder if there is no such `target`.
    fn entering(&self, target: &str, home: &Utf8Path) -> Self {
        if target == "." {
            return self.clone();
        }
        let in_home = ["~", "$HOME"]
            .iter()
            .find_map(|it| Utf8Path::new(target).strip_prefix(it).ok());
        let next = in_home.map_or_else(|| self.folder.join(target), |rest| home.join(rest));
        match next.is_dir() {
            true => Self::at(&next),
            false => Self {
                folder: self.folder.clone(),
                is_open: self.is_open || target.contains(['$', '{']),
            },
        }
    }
}

fn quoted(word: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "-_./=:,+@".contains(letter);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
