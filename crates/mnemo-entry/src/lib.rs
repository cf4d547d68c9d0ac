//! Wiki entries and the memory files they come from, as pure functions.
//!
//! [`Entry`] is what every wiki stores and [`page`] is its form on disk. The other modules read
//! what Claude Code and people write: [`note`] a topic file, [`listing`] a `MEMORY.md`.
//!
//! ```
//! use mnemo_entry::{EntryType, note::Note};
//!
//! let note = Note::parse("project_release_window.md", "We ship on Tuesdays.\n");
//! assert_eq!(note.entry_type, Some(EntryType::Project));
//! assert_eq!(note.title(None), "Release window");
//! ```

mod alias;
mod author;
mod branch;
mod commands;
mod diff;
mod drift;
mod entry;
mod evidence;
mod id;
mod marks;
mod merge;
mod paths;
mod proposal;
mod revision;
mod screening;
mod sharing;
mod timestamp;
mod verdict;
mod vocabulary;

pub mod frontmatter;
pub mod instructions;
pub mod kind;
pub mod links;
pub mod listing;
pub mod markdown;
pub mod note;
pub mod page;
pub mod parts;
pub mod passages;
pub mod purge;
pub mod text;

pub use alias::{Area, Key, ProjectKey, portable_name};
pub use author::Author;
pub use branch::{
    BranchMark, BranchMarks, BranchRef, BranchState, BranchVersion, Branched, HasChanges, Holds,
    Merged, Target,
};
pub use commands::{BadPattern, CommandPattern};
pub use drift::Drift;
pub use entry::{Entry, Provenance};
pub use evidence::{Basis, Evidence, FileEvidence, LineMark};
pub use id::{EntryId, Ref};
pub use merge::{Clash, Pick};
pub use proposal::{Proposal, Rejection, ReviewState};
pub use revision::Neighbours;
pub use sharing::ScanCache;
pub use timestamp::Timestamp;
pub use verdict::{Finding, Flags};
pub use vocabulary::{EntryType, Form, Kind, Space, State, Surface};

/// A text that is not the id, key, time or word it was read as.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("\"{}\" is not {expected}", mnemo_screen::redact(&text::one_line(.found, 80)))]
pub struct ParseError {
    found: String,
    expected: &'static str,
}

impl ParseError {
    /// Says that `found` is not `expected`, a phrase such as "a receipt code".
    pub fn new(found: &str, expected: &'static str) -> Self {
        Self {
            found: found.to_owned(),
            expected,
        }
    }
}

/// Stores a type as the text of its `Display` and `FromStr`.
#[macro_export]
macro_rules! serde_as_text {
    ($name:ty) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}
