//! The little that mnemo asks of git.

mod ask;

use std::io;
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};

pub use self::ask::{
    NoAnswer, TIME_LIMIT, committed_texts, exchange_within, has_untracked, ignores, output_within,
    remote_urls, tracked_matching, tracks,
};
use crate::fs::{read_limited, write_atomic};
use crate::{Checkout, Host};

const EXCLUDE_LIMIT: u64 = 16 * 1024 * 1024;

/// Git sets these for its hooks and aliases; inherited, they would point it at another repository.
const REDIRECTING_VARIABLES: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_CEILING_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
];

/// Who git takes the user to be.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    /// `user.name`, if set.
    pub name: Option<String>,
    /// `user.email`, if set.
    pub email: Option<String>,
}

/// A git command for the repository around its working folder, with no stdin and a fixed locale.
pub fn command(host: &Host) -> Command {
    let mut git = host.command("git");
    for name in REDIRECTING_VARIABLES {
        git.env_remove(name);
    }
    // Reading the index would otherwise start whatever program the repository names there.
    git.args(["-c", "core.fsmonitor=false"])
        .env("LC_ALL", "C")
        .stdin(Stdio::null());
    git
}

/// The name and email configured for the host's working folder.
pub fn identity(host: &Host) -> Identity {
    let mut identity = Identity::default();
    let query = ["config", "--null", "--get-regexp", r"^user\.(name|email)$"];
    let Ok(output) = output_within(command(host).args(query), TIME_LIMIT) else {
        return identity;
    };
    // Git lists the most specific file last.
    for setting in String::from_utf8_lossy(&output.stdout).split('\0') {
        let (field, value) = match setting.split_once('\n') {
            Some(("user.name", value)) => (&mut identity.name, value.trim()),
            Some(("user.email", value)) => (&mut identity.email, value.trim()),
            _ => continue,
        };
        *field = (!value.is_empty()).then(|| value.to_owned());
    }
    identity
}

/// The repository's `info/exclude`, whether or not it exists. All worktrees share it.
pub(crate) fn exclude_file(checkout: &Checkout) -> Option<Utf8PathBuf> {
    Some(checkout.git_common_dir()?.join("info").join("exclude"))
}

/// Adds `pattern` as a line of `info/exclude`. Returns false if it was there, or outside git.
pub fn add_exclude(checkout: &Checkout, pattern: &str) -> io::Result<bool> {
    if pattern.is_empty() || pattern.contains(['\n', '\r']) {
        return Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            "an exclude pattern is one line",
        ));
    }
    let Some(file) = exclude_file(checkout) else {
        return Ok(false);
    };
    let mut text = read_or_empty(&file)?;
    if lines(&text).any(|line| says(line, pattern)) {
        return Ok(false);
    }
    if text.last().is_some_and(|last| *last != b'\n') {
        text.push(b'\n');
    }
    text.extend(pattern.bytes().chain([b'\n']));
    if let Some(info) = file.parent() {
        std::fs::create_dir_all(info)?;
    }
    write_atomic(&file, text).map(|()| true)
}

/// Whether `pattern` is a line of `info/exclude`.
pub fn has_exclude(checkout: &Checkout, pattern: &str) -> bool {
    let text = exclude_file(checkout).and_then(|file| read_or_empty(&file).ok());
    lines(&text.unwrap_or_default()).any(|line| says(line, pattern))
}

/// Takes the line `pattern` out of `info/exclude`.
pub fn remove_exclude(checkout: &Checkout, pattern: &str) -> io::Result<()> {
    let Some(file) = exclude_file(checkout).filter(|_| has_exclude(checkout, pattern)) else {
        return Ok(());
    };
    let text = read_or_empty(&file)?;
    write_atomic(
        &file,
        lines(&text)
            .filter(|line| !says(line, pattern))
            .collect::<Vec<_>>()
            .concat(),
    )
}

fn read_or_empty(file: &Utf8Path) -> io::Result<Vec<u8>> {
    match read_limited(file, EXCLUDE_LIMIT) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        read => read,
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|byte| *byte == b'\n')
}

fn says(line: &[u8], pattern: &str) -> bool {
    line.trim_ascii_end() == pattern.as_bytes()
}
