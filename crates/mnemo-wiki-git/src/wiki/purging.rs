//! Puts a history without a text in the place of the remote's.

use std::collections::BTreeMap;
use std::sync::PoisonError;

use mnemo_entry::State;
use mnemo_wiki::{Batch, BatchId, Purge, PurgeReport, Version, WikiError, Write};

use super::GitWiki;
use crate::catalog::Catalog;
use crate::mirror::TIP;
use crate::purge::NewHistory;

/// Each push that lands during the rewrite takes one more.
const MOST_REWRITES: u32 = 3;

impl GitWiki {
    pub(super) fn rewrite_remote(&self, purge: &Purge) -> Result<PurgeReport, WikiError> {
        let _turn = self.pushing.lock().unwrap_or_else(PoisonError::into_inner);
        let (remote, mut rewrites) = (self.remote(), 0);
        loop {
            remote.fetch()?;
            let (mut history, tip) = self.repairing(|| {
                let catalog = self.catch_up()?;
                self.admit(&catalog.summary)?;
                let history = NewHistory::plan(&self.mirror, &catalog, purge)?;
                Ok((history, catalog.summary.tip.clone()))
            })?;
            let mut report = history.after.report.clone();
            let Some((mut branch, tip)) = remote.branch()?.zip(tip) else {
                return Ok(report);
            };
            let others = remote.other_refs(&branch)?.into_iter();
            report.remaining.extend(others.map(|name| {
                format!("{name} in the remote is not the wiki's branch, and keeps its own history; delete it if that has the text")
            }));
            if purge.dry_run || report.is_empty() {
                return Ok(report);
            }

            branch.tip = tip;
            let commit = self.commit_history(purge, &mut history)?;
            let pushed = remote.replace(&commit, &branch);
            // Either way, the mirror must say what the remote does.
            remote.fetch()?;
            rewrites += 1;
            let has_moved = self.mirror.read_ref(TIP) != Some(branch.tip);
            match pushed {
                Err(_) if has_moved && rewrites < MOST_REWRITES => continue,
                Err(failure) => return Err(remote.error(failure)),
                Ok(()) => self.repairing(|| self.catch_up())?,
            };
            if !remote.drop_old_commits() {
                report.remaining.push(format!(
                    "the host of {} keeps the old commits until it collects them; ask its administrator to run `git gc --prune=now`",
                    self.url
                ));
            }
            return Ok(report);
        }
    }

    /// Makes the new history the mirror's, and gives the commit that follows it with the record.
    fn commit_history(&self, purge: &Purge, history: &mut NewHistory) -> Result<String, WikiError> {
        let _lock = self.lock()?;
        let last = history.store(&self.mirror)?;
        let tip = self.mirror.read_ref(TIP);
        self.mirror.advance(tip.as_deref(), Some(&last))?;
        let writes = last_writes(purge, history, &*self.catch_up()?).into_iter();
        // An entry that the screen turns down is purged all the same, and only lacks this write.
        let writes = writes.filter_map(|write| write.screen().ok());
        let id = BatchId::derived(&[&purge.change.receipt.code.to_bytes()]);
        let (_, commit) = self.prepare(&Batch::new(id, writes.collect()))?;
        Ok(commit.unwrap_or(last))
    }
}

/// What the purge adds to the rewritten history, which `catalog` has read.
fn last_writes(purge: &Purge, history: &NewHistory, catalog: &Catalog) -> Vec<Write> {
    let mut added = history.after.added.clone();
    let mut record = added
        .pop()
        .map(|event| event.change.purged)
        .unwrap_or_default();
    let mut writes = Vec::from_iter(added.into_iter().filter_map(|edit| {
        let head = catalog.heads.get(&edit.entry.id)?;
        Some(Write::new(edit.entry, Some(head.revision), edit.change))
    }));

    // A person's page has its id from its path. If that has changed, clients must drop the old entry, or they would push it.
    let mut lost: BTreeMap<_, Vec<&Version>> = BTreeMap::new();
    for old in &history.before {
        if !catalog.heads.contains_key(&old.entry.id) {
            lost.entry(old.entry.id).or_default().push(old);
        }
    }
    for versions in lost.into_values() {
        let mut change = purge.change.clone();
        change.seen = Some(
            versions
                .iter()
                .rev()
                .map(|old| old.change.receipt)
                .collect(),
        );
        let mut gone = versions[0].entry.tombstone(State::Deleted, change.at);
        gone.key = None;
        gone.purge(&purge.texts);
        writes.push(Write::new(gone, None, change));
    }
    let known: std::collections::HashSet<_> =
        history.before.iter().map(|old| old.entry.id).collect();
    let new = catalog.heads.keys().filter(|id| !known.contains(id));
    record.extend(new.map(|id| (*id, Vec::new())));

    let event = purge.event(record);
    writes.push(Write::new(event.entry, None, event.change));
    writes
}
