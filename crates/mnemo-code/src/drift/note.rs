//! A note to check, and the result of its last check.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use camino::Utf8Path;
use mnemo_entry::{Drift, Timestamp};
use serde::{Deserialize, Serialize};

use super::gap::Gap;

/// The version of the rules. A result of earlier ones is checked again, since they flagged what was only off the disk.
pub(super) const RULES: u32 = 1;

/// A text that may make claims about the code.
#[derive(Debug)]
pub struct Note<'a> {
    /// All that it says, its title included.
    pub text: String,
    /// When it was first written.
    pub created: Timestamp,
    /// When it last changed.
    pub updated: Timestamp,
    /// The result of its last check, which a new check updates.
    pub last: &'a mut LastCheck,
}

/// What the last check of one note in one checkout found, and what that depends on. The caller stores it.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LastCheck {
    /// The version of the rules that gave this result.
    pub(super) rules: u32,
    /// The entry's date at that check.
    pub(super) updated: Option<Timestamp>,
    /// The commit, if another could change the result.
    pub(super) head: Option<String>,
    /// The files that the result rests on, each with its stamp.
    pub(super) watched: BTreeMap<String, u64>,
    /// What was checked out when the entry was last written here.
    pub(super) written_at: Option<String>,
    /// For each claim that was looked up: the file in which it was once true, if there is one.
    #[serde(rename = "was")]
    pub(super) witnesses: BTreeMap<String, Option<String>>,
    pub(super) drift: Vec<Drift>,
    pub(super) gaps: BTreeSet<Gap>,
    /// The drift in spite of which someone has said that the note is still true.
    pub(super) confirmed: Vec<Drift>,
}

impl LastCheck {
    /// Records that the note's writer had this commit checked out.
    pub fn set_written_at(&mut self, commit: &str) {
        self.written_at = Some(commit.to_owned());
    }

    /// Clears the flags until the code changes again.
    pub fn confirm(&mut self) {
        self.confirmed.clone_from(&self.drift);
    }

    pub(crate) fn is_current(&self, updated: Timestamp, head: &str, top: &Utf8Path) -> bool {
        self.rules == RULES
            && self.updated == Some(updated)
            && self.head.as_ref().is_none_or(|known| known == head)
            && self.is_unchanged(top)
    }

    pub(super) fn is_unchanged(&self, top: &Utf8Path) -> bool {
        self.watched
            .iter()
            .all(|(file, known)| stamp(top, file) == *known)
    }

    /// Why some of the note's claims could not be judged.
    pub fn gaps(&self) -> &BTreeSet<Gap> {
        &self.gaps
    }

    /// Whether a name or a value was not found. An edit of any file may bring it back, which only a new check can see.
    pub fn may_change_unseen(&self) -> bool {
        !self.gaps.is_empty() || self.drift.iter().any(|drift| drift.path().is_none())
    }

    /// Where the code has moved on from the note, without what someone has confirmed.
    pub fn flags(&self) -> Vec<Drift> {
        self.drift
            .iter()
            .filter(|drift| !self.confirmed.contains(drift))
            .cloned()
            .collect()
    }
}

/// Changes when the file is written, created or removed.
pub(crate) fn stamp(top: &Utf8Path, file: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    top.join(file)
        .symlink_metadata()
        .ok()
        .map(|file| (file.len(), file.modified().ok()))
        .hash(&mut hasher);
    hasher.finish()
}
