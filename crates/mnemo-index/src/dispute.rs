//! Another entry's word against an entry.

use mnemo_entry::{EntryId, Key, Timestamp};
use serde::Serialize;

/// An entry that says something else than the one whose [`Row`](crate::Row) has this.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Dispute {
    /// The other entry.
    pub id: EntryId,
    /// Its key.
    pub key: Option<Key>,
    /// When its content last changed.
    pub updated: Timestamp,
    /// Whether it is another version in a conflict. If not, it is a newer entry that seems to clash.
    pub is_version: bool,
    /// Whether it is text that nobody has accepted yet.
    pub unreviewed: bool,
    /// What it says, on one short line.
    pub says: String,
}

impl std::fmt::Display for Dispute {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let key = (self.key.as_ref()).map_or_else(|| self.id.to_string(), Key::to_string);
        let lead = if self.is_version {
            "its version"
        } else {
            "may be outdated: the newer"
        };
        let doubt = if self.unreviewed { " (unreviewed)" } else { "" };
        write!(f, "{lead} {key}{doubt} says \"{}\"", self.says)
    }
}
