//! What the last check of one entry in one checkout found, and what it rests on. Losing it costs another check.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use camino::Utf8Path;
use mnemo_entry::{Drift, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    /// The entry's date at that check.
    pub(super) updated: Option<Timestamp>,
    /// The commit, if another could change the result.
    pub(super) head: Option<String>,
    /// The files that the result rests on, each with its stamp.
    pub(super) watched: BTreeMap<String, u64>,
    /// What was checked out when the entry was last written here.
    pub(super) written_at: Option<String>,
    /// For each claim that was looked up: the file that once bore it out, if any did.
    pub(super) was: BTreeMap<String, Option<String>>,
    pub(super) drift: Vec<Drift>,
    /// What someone has said leaves the entry true.
    pub(super) confirmed: Vec<Drift>,
}

impl Record {
    pub(super) fn load(file: &Utf8Path) -> Self {
        let bytes = mnemo_host::fs::read_limited(file, 16 << 20).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub(super) fn save(&self, file: &Utf8Path) -> std::io::Result<()> {
        mnemo_host::fs::write_disposable(file, &serde_json::to_vec(self)?)
    }

    pub(super) fn holds(&self, updated: Timestamp, head: &str, top: &Utf8Path) -> bool {
        self.updated == Some(updated)
            && self.head.as_ref().is_none_or(|known| known == head)
            && self.is_unchanged(top)
    }

    pub(super) fn is_unchanged(&self, top: &Utf8Path) -> bool {
        self.watched
            .iter()
            .all(|(file, known)| stamp(top, file) == *known)
    }

    pub(super) fn flags(&self) -> Vec<Drift> {
        self.drift
            .iter()
            .filter(|drift| !self.confirmed.contains(drift))
            .cloned()
            .collect()
    }
}

pub(super) fn stamp(top: &Utf8Path, file: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    top.join(file)
        .symlink_metadata()
        .ok()
        .map(|file| (file.len(), file.modified().ok()))
        .hash(&mut hasher);
    hasher.finish()
}
