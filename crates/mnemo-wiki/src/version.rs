//! An entry at one revision.

use mnemo_entry::{Entry, ParseError, hex_id};
use serde::{Deserialize, Serialize};

use crate::{Action, Change};

hex_id! {
    /// Names one state of an entry in one wiki. It is a hash of content and parents, and has no order.
    Revision, 16, "", "a revision"
}

impl Revision {
    /// The revision of `entry` when it follows `parents`.
    pub fn of(entry: &Entry, parents: &[Revision]) -> Self {
        let content = serde_json::to_vec(entry).unwrap_or_default();
        let parents: Vec<u8> = parents
            .iter()
            .flat_map(|parent| parent.to_bytes())
            .collect();
        Self::derived(&[&content, &parents])
    }

    /// The first eight digits, for messages.
    pub fn short(self) -> String {
        format!("{self:.8}")
    }
}

/// An entry as one write left it. Reads return plain text: screen it again before writing it anywhere.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Version {
    /// This revision.
    pub revision: Revision,
    /// The revision that it replaced; none for the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parents: Vec<Revision>,
    /// The write.
    pub change: Change,
    /// The entry, or its tombstone.
    pub entry: Entry,
}

impl Version {
    /// An imported entry as its file had it, if `history` goes back that far.
    pub fn as_imported(history: &[Self]) -> Option<&Entry> {
        let is_bare = |Self { entry, change, .. }: &&Self| {
            matches!(change.action, Action::Import | Action::Move)
                && entry.import_ref().is_some()
                && entry.created == entry.updated
        };
        Some(&history.iter().find(is_bare)?.entry)
    }

    /// `entry` as the revision after `parent`.
    pub fn new(entry: Entry, parent: Option<Revision>, change: Change) -> Self {
        let parents = Vec::from_iter(parent);
        Self {
            revision: Revision::of(&entry, &parents),
            parents,
            change,
            entry,
        }
    }
}
