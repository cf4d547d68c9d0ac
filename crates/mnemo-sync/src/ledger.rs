//! What the last sync left level. Losing it loses nothing: the next sync compares the two histories.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use mnemo_entry::purge::PurgedText;
use mnemo_entry::{EntryId, Timestamp};
use mnemo_host::fs::create_private_dir;
use mnemo_wiki::{Change, Cursor, PurgeReport, Revision, WikiError};
use serde::{Deserialize, Serialize};

use crate::outbox::{OUTBOX, Outbox};
use crate::state_file::{read, write};

const PAIRS: &str = "sync-pairs.json";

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

/// A purge that a sync carried out in the local wiki.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct FollowedPurge {
    /// Who purged, and when.
    pub change: Change,
    /// What changed here.
    #[serde(flatten)]
    pub report: PurgeReport,
    /// What was taken out, for clearing caches.
    #[serde(skip)]
    pub texts: Vec<PurgedText>,
}
