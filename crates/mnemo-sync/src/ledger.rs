//! What the last sync left level. Losing it loses nothing: the next sync compares the two histories.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;

use camino::Utf8Path;
use mnemo_entry::{EntryId, Timestamp};
use mnemo_host::fs::{create_private_dir, read_limited, write_private};
use mnemo_wiki::{Cursor, Revision, WikiError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{FollowedPurge, Outbox};

const FORMAT: u64 = 1;
const PAIRS: &str = "sync-pairs.json";
pub(crate) const OUTBOX: &str = "sync.json";

/// An entry's revision on each side when they last said the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pair(pub(crate) Revision, pub(crate) Revision);

/// The state of one pair of wikis between syncs.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ledger {
    pub(crate) outbox: Outbox,
    pub(crate) level: Level,
    pub(crate) level_changed: bool,
    pub(crate) removals_confirmed: bool,
    pub(crate) purges: Vec<FollowedPurge>,
}

/// The large half, which only a sync reads.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Level {
    pub(crate) local_cursor: Option<Cursor>,
    pub(crate) remote_cursor: Option<Cursor>,
    /// Entries that the cursors have passed and that are not level yet.
    pub(crate) open: Vec<EntryId>,
    pub(crate) pairs: BTreeMap<EntryId, Pair>,
    /// Whether the purges before `remote_cursor` have been followed.
    #[serde(default)]
    pub(crate) knows_purges: bool,
    /// Entries of which the remote has a purged text again.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) restored: BTreeSet<EntryId>,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u64,
    remote: String,
    #[serde(flatten)]
    content: T,
}

impl Ledger {
    /// The ledger in `folder`. One that is missing, damaged or about another `remote` starts empty.
    pub fn load(folder: &Utf8Path, remote: &str) -> Result<Self, WikiError> {
        Ok(Self {
            outbox: Outbox::load(folder, remote)?,
            level: read(&folder.join(PAIRS), remote)?,
            ..Self::default()
        })
    }

    /// Stores the ledger, also after a sync that failed: it holds the reason, and what did get through.
    pub fn save(&mut self, folder: &Utf8Path, remote: &str) -> Result<(), WikiError> {
        mnemo_host::fault::point("ledger-unsaved");
        create_private_dir(folder).map_err(WikiError::io(folder))?;
        if std::mem::take(&mut self.level_changed) {
            write(&folder.join(PAIRS), remote, &self.level)?;
        }
        write(&folder.join(OUTBOX), remote, &self.outbox)
    }

    /// Records that a sync failed, or could not even start.
    pub fn failed(&mut self, error: &WikiError, now: Timestamp) {
        let outbox = &mut self.outbox;
        (outbox.failure, outbox.failures) =
            (Some(error.to_string()), outbox.failures.saturating_add(1));
        outbox.failing_since.get_or_insert(now);
    }

    pub(crate) fn succeeded(&mut self, now: Timestamp) {
        let outbox = &mut self.outbox;
        (
            outbox.synced,
            outbox.failure,
            outbox.failures,
            outbox.failing_since,
        ) = (Some(now), None, 0, None);
    }

    /// Lets the next sync with this value send the pages that were removed by hand, however many.
    pub fn confirm_removals(&mut self) {
        self.removals_confirmed = true;
    }

    /// The purges that the last sync with this value followed, even if it failed afterwards. They are not stored.
    pub fn purges(&self) -> &[FollowedPurge] {
        &self.purges
    }

    /// How many entries, live or removed, are level.
    pub fn entries(&self) -> usize {
        self.level.pairs.len()
    }

    /// What is waiting, and how the last sync went.
    pub fn outbox(&self) -> &Outbox {
        &self.outbox
    }
}

pub(crate) fn read<T: DeserializeOwned + Default>(
    path: &Utf8Path,
    remote: &str,
) -> Result<T, WikiError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let bytes = match read_limited(path, 1 << 30) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(T::default());
        }
        read => read.map_err(WikiError::io(path))?,
    };
    if let Some(newer) = serde_json::from_slice::<Versioned>(&bytes)
        .ok()
        .filter(|found| found.version > FORMAT)
    {
        return Err(WikiError::NewerFormat {
            place: path.to_string(),
            found: newer.version,
        });
    }
    let stored = serde_json::from_slice::<Stored<T>>(&bytes)
        .ok()
        .filter(|stored| stored.remote == remote);
    Ok(stored.map(|stored| stored.content).unwrap_or_default())
}

fn write(path: &Utf8Path, remote: &str, content: &impl Serialize) -> Result<(), WikiError> {
    let json = serde_json::to_vec(&Stored {
        version: FORMAT,
        remote: remote.to_owned(),
        content,
    });
    json.map_err(Into::into)
        .and_then(|json| write_private(path, json))
        .map_err(WikiError::io(path))
}
