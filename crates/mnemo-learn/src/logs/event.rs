//! What the logs of all agents come down to.

use camino::Utf8Path;
use memchr::memmem::Finder;
use serde::Deserialize;

/// When a record was made, and what tells it from all others. A fork's copy of a record has the same stamp.
#[derive(Debug, Clone, Default)]
pub(crate) struct Stamp {
    pub(crate) id: String,
    pub(crate) time: String,
}

#[derive(Debug)]
pub(crate) enum Event {
    /// The user's own words.
    Prompt(Stamp, String),
    /// A command ran.
    Ran {
        stamp: Stamp,
        command: String,
        /// What it printed, if it failed.
        failure: Option<String>,
    },
    /// The agent changed a file.
    Edit,
}

/// Why a record is skipped.
#[derive(Debug, Clone, Copy)]
pub(super) enum Fault {
    Damaged,
    Unknown,
    TooLarge,
}

/// The reader of one log of one agent.
pub(super) trait Format {
    /// How the digest names the chat in this file.
    fn source(&self, path: &Utf8Path) -> String;

    /// Most of a log is of no use here, so a format parses a line only if a search of its bytes leaves a doubt.
    fn read(&mut self, line: &str, awaits_success: bool) -> Result<Vec<Event>, Fault>;

    fn is_subagent(&self) -> bool;
}

pub(super) fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, Fault> {
    serde_json::from_str(json).map_err(|_| Fault::Damaged)
}

pub(super) fn has(text: &str, wanted: &Finder<'_>) -> bool {
    wanted.find(text.as_bytes()).is_some()
}

/// The string after the first `key`, and the rest of `text`, if that key stands near the start.
pub(super) fn first_value<'a>(text: &'a str, key: &Finder<'_>) -> Option<(&'a str, &'a str)> {
    let head = &text.as_bytes()[..text.len().min(256)];
    let rest = &text[key.find(head)? + key.needle().len()..];
    Some(rest.split_at(memchr::memchr(b'"', rest.as_bytes())?))
}

/// Eight letters or digits of a file's name.
pub(super) fn short_id(name: impl Iterator<Item = char>) -> String {
    name.filter(char::is_ascii_alphanumeric).take(8).collect()
}
