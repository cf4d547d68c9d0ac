//! What lets any checkout tell whether it has a branch's changes.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{ParseError, Timestamp, serde_as_text};

/// The changes of a branch that a note rests on. It describes content, since a squash or a rebase
/// replaces the commits, and holds only hashes of it, since it is shared with the note.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// The branch's name, or `detached-` and a short commit id.
    pub branch: String,
    /// When it was taken.
    pub at: Timestamp,
    /// The commit at which the branch left the default branch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// The branch's newest commit, if it had one of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// How the files were chosen.
    pub basis: Basis,
    /// A few of the changed files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileEvidence>,
}

/// How the files of an [`Evidence`] were chosen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// The note cites them. A checkout needs the changes of all.
    Cited,
    /// The note came before the code, and they are what it leads one to expect.
    Early,
    /// They are the branch's latest work. A checkout needs the changes of most.
    #[default]
    #[serde(other)]
    Branch,
}

/// Some of the changes to one file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct FileEvidence {
    /// From the top of the checkout, with `/`.
    pub path: String,
    /// Whether the branch created it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub new: bool,
    /// Added lines that the note cites.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cited: Vec<LineMark>,
    /// Other added lines.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<LineMark>,
    /// Removed lines.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<LineMark>,
}

/// The hash of a line, written as `1a2b3c4d`, or with those of its words as `1a2b3c4d.5e6f.7a8b`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct LineMark {
    /// The hash of the line.
    pub line: u32,
    /// The hashes of the words by which the line is still known after an edit.
    pub words: Vec<u16>,
}

impl fmt::Display for LineMark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.line)?;
        (self.words.iter()).try_for_each(|word| write!(f, ".{word:04x}"))
    }
}

impl FromStr for LineMark {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let read = || {
            let mut parts = text.split('.');
            let line = u32::from_str_radix(parts.next()?, 16).ok()?;
            let words = parts.map(|word| u16::from_str_radix(word, 16).ok());
            let words = words.collect::<Option<_>>()?;
            Some(Self { line, words })
        };
        read().ok_or_else(|| ParseError::new(text, "the hash of a line"))
    }
}

serde_as_text!(LineMark);
