//! Applies verdicts to what this machine finds.
//!
//! A verdict lies with its entry. Only those of earlier releases, those on pages that mnemo may not rewrite,
//! and those on a clash with a shared wiki, are kept on this machine: in [`KeptHere`], and in the checkout's last check of the entry.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, UNIX_EPOCH};

use camino::Utf8PathBuf;
use mnemo_entry::{Drift, EntryId, Finding, Flags, Timestamp};
use mnemo_index::Row;
use mnemo_orchestrator::{Command, Found, Memory, Outcome, Selector};
use serde::{Deserialize, Serialize};

use crate::{Access, Dated, Error, Local, Session, json};

const TIME_TO_CHECK: Duration = Duration::from_secs(60);

/// The entries that were kept on this machine alone, each with its date then.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct KeptHere {
    entries: BTreeMap<EntryId, Timestamp>,
    /// A digest of each [named finding](Finding::Named) that was answered, with its entry and that one's date.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    named: BTreeSet<EntryId>,
    /// When the last of them was kept. No verdict here is about an entry that changed later.
    #[serde(skip)]
    saved: Option<Timestamp>,
}

impl KeptHere {
    pub(crate) fn has(&self, id: EntryId, updated: Timestamp) -> bool {
        self.entries.get(&id) == Some(&updated)
    }

    /// Whether someone has kept the entry beside the other one as it is now, or the newer other one beside it.
    pub(crate) fn has_pair(&self, entry: &Row, other: EntryId, other_updated: Timestamp) -> bool {
        let was_seen = self.saved.is_none_or(|saved| other_updated <= saved);
        (self.has(entry.id, entry.updated) && was_seen)
            || (self.has(other, other_updated) && other_updated >= entry.updated)
    }
}

impl Session {
    /// Says that these entries are still true and wanted, and gives their rows. The verdict answers what stands
    /// against each now, and ends when that or the entry's words change. An agent's counts only for its user.
    pub fn keep(
        &self,
        entries: impl IntoIterator<Item = impl Into<Selector>>,
    ) -> Result<(Vec<Row>, Outcome), Error> {
        let (local, memory) = (self.local(), self.memory());
        let mut all: Vec<(Selector, Found)> = Vec::new();
        for entry in entries {
            let selector = entry.into();
            all.push((selector.clone(), memory.find(selector)?));
        }
        let dated = Vec::from_iter(all.iter().map(|(_, found)| Dated::from(found)));
        let drift = local.drift(memory, &dated, Access::TimeLimited(TIME_TO_CHECK));
        let mut named = self.recent_losses();
        named.extend(self.branch_findings()?);
        let mut in_wiki = Vec::new();
        for ((selector, found), drift) in all.into_iter().zip(drift) {
            let own = named.iter().filter(|(id, _)| *id == found.entry().id);
            let named = Vec::from_iter(own.map(|(_, name)| name.clone()));
            let clashes_across = !memory.shared().is_empty()
                && memory.clashes_across_wikis(&memory.row(found.space, found.entry().id)?)?;
            if found.entry().external || clashes_across {
                local.keep_here(memory, &found, &named)?;
            }
            if !found.entry().external {
                in_wiki.push((selector, Flags { drift, named }));
            }
        }
        let outcome = self.run(Command::Keep(in_wiki))?;
        let rows = dated.iter().map(|entry| memory.row(entry.space, entry.id));
        Ok((rows.collect::<Result<_, _>>()?, outcome))
    }
}

impl Local {
    /// Fills in the [`disputes`](Row::disputes) of these rows. The entries matter more than their marks, so this does not fail.
    pub fn mark_disputed<'a>(&self, memory: &Memory, rows: impl IntoIterator<Item = &'a mut Row>) {
        let mut rows = Vec::from_iter(rows);
        if let Err(error) = memory.mark_disputed(rows.iter_mut().map(|row| &mut **row)) {
            tracing::debug!("cannot look for clashes: {error}");
        }
        rows.retain(|row| !row.disputes.is_empty());
        if rows.is_empty() {
            return;
        }
        let kept = self.kept_here(memory);
        for row in rows {
            let mut disputes = std::mem::take(&mut row.disputes);
            disputes.retain(|it| it.is_version || !kept.has_pair(row, it.id, it.updated));
            row.disputes = disputes;
        }
    }

    pub(crate) fn kept_here(&self, memory: &Memory) -> KeptHere {
        let file = self.kept_file(memory);
        let mut kept: KeptHere = json::read(&file, "").ok().flatten().unwrap_or_default();
        let saved = file.metadata().and_then(|file| file.modified()).ok();
        let saved = saved.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        kept.saved = saved
            .and_then(|time| time.as_millis().try_into().ok())
            .map(Timestamp::from_millis);
        kept
    }

    /// Whether a verdict answers the [finding](Finding::Named) of this `name`.
    pub(crate) fn is_answered(&self, memory: &Memory, row: &Row, name: &str) -> bool {
        let found = match row.branches.only_on {
            None => memory.get(row.space, row.id).ok().flatten(),
            Some(_) => (row.key.as_ref()).and_then(|key| memory.find(key.to_string()).ok()),
        };
        found.is_some_and(|found| match found.entry().external {
            true => self.kept_here(memory).named.contains(&digest(&found, name)),
            false => memory.has_verdict(&found, Finding::Named(name)),
        })
    }

    fn keep_here(&self, memory: &Memory, found: &Found, named: &[String]) -> Result<(), Error> {
        self.confirm(memory, found.into())?;
        let mut kept = self.kept_here(memory);
        kept.entries.insert(found.entry().id, found.entry().updated);
        kept.named
            .extend(named.iter().map(|name| digest(found, name)));
        json::write(&self.kept_file(memory), &kept)?;
        // The wiki has not changed, so a stored brief would keep its marks.
        for (_, brief) in self.data().store().briefs().newest_first() {
            let _ = std::fs::remove_file(brief);
        }
        Ok(())
    }

    fn kept_file(&self, memory: &Memory) -> Utf8PathBuf {
        self.data().kept(&self.cache_name(memory.project()))
    }
}

/// The `flags` of an entry, without those that a verdict answers, and those on a memory file that is now an entry.
pub(crate) fn unanswered(memory: &Memory, entry: &Dated, mut flags: Vec<Drift>) -> Vec<Drift> {
    if !flags.is_empty()
        && let Ok(Some(found)) = memory.get(entry.space, entry.id)
    {
        flags.retain(|drift| !memory.has_verdict(&found, Finding::Drift(drift)));
        let is_imported = |path: &str| memory.is_imported_file(path).unwrap_or(false);
        flags.retain(|drift| !drift.path().is_some_and(is_imported));
    }
    flags
}

fn digest(found: &Found, name: &str) -> EntryId {
    let (id, updated) = (found.entry().id, found.entry().updated.millis());
    EntryId::derived(&[&id.to_bytes(), &updated.to_le_bytes(), name.as_bytes()])
}
