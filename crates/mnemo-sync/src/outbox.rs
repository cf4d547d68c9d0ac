//! What has not reached the remote, since when and why. Reading it needs no network.

use std::collections::{BTreeMap, HashSet};

use camino::Utf8Path;
use mnemo_entry::{EntryId, Key, Timestamp};
use mnemo_wiki::{Cursor, WikiClient, WikiError, follow};
use serde::{Deserialize, Serialize};

use crate::state_file::read;

pub(crate) const OUTBOX: &str = "sync.json";

/// The small half of a [`Ledger`](crate::Ledger).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Outbox {
    pub(crate) cursor: Option<Cursor>,
    /// The entries that the last sync could not bring level.
    pub held: Vec<Held>,
    /// When a sync last ran to its end.
    pub synced: Option<Timestamp>,
    /// Why the last sync failed, if it did.
    pub failure: Option<String>,
    /// How many syncs in a row have failed.
    pub failures: u32,
    /// When the first of them did.
    pub failing_since: Option<Timestamp>,
}

/// An entry that a sync could not bring level.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Held {
    /// The entry.
    pub id: EntryId,
    /// Its key.
    pub key: Option<Key>,
    /// When it was written.
    pub since: Timestamp,
    /// What stopped it.
    pub hold: Hold,
    /// The cause, which never quotes a secret.
    pub reason: String,
}

/// What stopped an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Hold {
    /// The screen or the remote will not let it out as it is.
    Refused,
    /// The remote did not take it this time.
    Failed,
    /// The remote's version cannot be taken in.
    Incoming,
    /// It is one of many pages that were removed by hand. See [`Ledger::confirm_removals`](crate::Ledger::confirm_removals).
    Removal,
    /// It holds a private matter or its owner's mark, and no person has shared it.
    Private,
    /// Its successor or its page is [private](Self::Private).
    Waiting,
}

impl Hold {
    /// Whether something of ours was meant to reach the remote, and has not.
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Incoming | Self::Private | Self::Waiting)
    }
}

/// The local changes that the remote lacks.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Unpushed {
    /// How many entries.
    pub count: usize,
    /// Which.
    #[serde(skip)]
    pub entries: Vec<EntryId>,
    /// When the oldest was written.
    pub since: Option<Timestamp>,
    /// How many of them no sync has tried yet.
    pub untried: usize,
    /// Why they wait.
    pub reason: Option<String>,
}

impl Outbox {
    /// The outbox of the ledger in `folder`.
    pub fn load(folder: &Utf8Path, remote: &str) -> Result<Self, WikiError> {
        read(&folder.join(OUTBOX), remote)
    }

    /// What `local` has that the remote lacks.
    pub fn unpushed(&self, local: &dyn WikiClient) -> Result<Unpushed, WikiError> {
        let mut untried: BTreeMap<EntryId, Timestamp> = BTreeMap::new();
        let mut unborn = HashSet::new();
        follow::<WikiError>(local, self.cursor.as_ref(), |page| {
            for version in page.versions {
                let id = version.entry.id;
                unborn.extend(version.parents.is_empty().then_some(id));
                untried.entry(id).or_insert(version.change.at);
                // What came and went between two syncs leaves nothing to send.
                if !version.entry.is_live() && unborn.contains(&id) {
                    untried.remove(&id);
                }
            }
            Ok(())
        })?;
        let held = self.held.iter().filter(|held| held.hold != Hold::Incoming);
        let first = held.clone().next().map(|held| {
            format!(
                "{}: {}",
                held.key
                    .as_ref()
                    .map_or("an entry".to_owned(), Key::to_string),
                held.reason
            )
        });
        let mut all = untried.clone();
        all.extend(held.map(|held| (held.id, held.since)));
        let reason = self
            .failure
            .clone()
            .or(first)
            .unwrap_or_else(|| "no sync has run since".to_owned());
        Ok(Unpushed {
            count: all.len(),
            entries: all.keys().copied().collect(),
            since: all.values().min().copied(),
            untried: untried.len(),
            reason: (!all.is_empty()).then_some(reason),
        })
    }
}
