//! Follows the remote's purges, before anything is compared or pushed.
//!
//! A record names only writes. The text is found by comparing this machine's copies of those with the
//! remote's, and is forgotten when the sync ends.

use std::collections::{BTreeSet, HashMap};

use mnemo_entry::purge::PurgedText;
use mnemo_entry::{Entry, EntryId};
use mnemo_wiki::{
    Batch, BatchId, Change, Code, Notice, Purge, PurgeReport, Receipt, Replica, Version, WikiError,
    Write,
};

use super::{ChangedEntries, Run, changed_entries};
use crate::FollowedPurge;

impl Run<'_> {
    pub(super) fn follow_purges(
        &mut self,
        theirs: &ChangedEntries<Version>,
    ) -> Result<(), WikiError> {
        let level = &self.ledger.level;
        let is_whole = theirs.reset || level.remote_cursor.is_none();
        // A release that knew nothing of records may have moved the cursor past some.
        let skipped = (!is_whole && !level.knows_purges)
            .then(|| changed_entries(self.remote, None, |version| version))
            .transpose()?;
        let all = skipped.as_ref().unwrap_or(theirs).of.values().flatten();
        let mut records = Vec::from_iter(all.filter(|it| !it.change.purged.is_empty()));
        records.sort_by_key(|record| (record.change.at, record.entry.id));
        for record in records {
            self.follow(&record.change)?;
            self.complete_record(record)?;
        }
        if is_whole && !theirs.of.is_empty() {
            self.ledger.level.restored = self.restored_entries(theirs)?;
        }
        self.ledger.level_changed |= !self.ledger.level.knows_purges;
        self.ledger.level.knows_purges = true;
        Ok(())
    }

    fn follow(&mut self, record: &Change) -> Result<(), WikiError> {
        let ours = record.purged.keys().map(|id| self.local.history(*id));
        let ours = ours.collect::<Result<Vec<_>, _>>()?;
        let written = self.written_here()?;
        if written.is_empty() && ours.iter().all(Vec::is_empty) {
            return Ok(());
        }
        let mut theirs = Vec::new();
        for id in record.purged.keys() {
            theirs.extend(self.remote.history(*id)?);
        }
        let mut texts = Vec::new();
        for (history, writes) in ours.iter().zip(record.purged.values()) {
            add_new(&mut texts, purged_texts(history, writes, &theirs));
        }

        let mut replica = Replica::default();
        replica.named = record.purged.keys().copied().collect();
        theirs.retain(|it| record.purged[&it.entry.id].contains(&it.change.receipt));
        // A machine that never had those entries may have imported the same notes.
        for (ours, purged) in written
            .iter()
            .flat_map(|it| theirs.iter().map(move |other| (it, other)))
        {
            if !ours.is_purged() {
                add_new(&mut texts, ours.texts_in_purged_lines(&purged.entry));
            }
        }
        replica.revisions = theirs;
        let mut purge = Purge::new(texts, record.receipt.code, record.actor.clone(), record.at);
        match self.purge_replica(&mut purge, replica) {
            Ok(report) if report.is_empty() => {}
            Ok(report) => self.ledger.purges.push(FollowedPurge {
                change: purge.change,
                report,
                texts: purge.texts,
            }),
            Err(WikiError::Invalid { place, reason }) => self.report.notices.push(Notice::new(
                place,
                format!("its history keeps a text that the team has purged: {reason}"),
            )),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// An older client has stored the event without its list, which the guards against old copies read.
    fn complete_record(&self, record: &Version) -> Result<(), WikiError> {
        let stored = self.local.get(record.entry.id)?;
        if let Some(stored) = stored.filter(|it| it.change.purged.is_empty()) {
            let write = Write::new(stored.entry, Some(stored.revision), record.change.clone());
            let id = BatchId::from_bytes(self.random()?);
            self.local
                .apply(&Batch::new(id, Vec::from_iter(write.screen())))?;
        }
        Ok(())
    }

    /// The states that this machine has written since the last sync.
    fn written_here(&self) -> Result<Vec<Entry>, WikiError> {
        let level = &self.ledger.level;
        let mut written = changed_entries(self.local, level.local_cursor.as_ref(), |it| it)?.of;
        for id in &level.open {
            written.insert(*id, self.local.history(*id)?);
        }
        let mut written = Vec::from_iter(written.into_values().flatten());
        written.retain(|it| it.change.seen.is_none() && it.entry.is_live());
        written.sort_by_key(|it| it.revision);
        Ok(written.into_iter().map(|it| it.entry).collect())
    }

    /// Purges the named entries, and those whose copy of the text has never been pushed.
    fn purge_replica(
        &self,
        purge: &mut Purge,
        mut replica: Replica,
    ) -> Result<PurgeReport, WikiError> {
        (purge.dry_run, purge.replica) = (true, Some(replica.clone()));
        for found in self.local.purge(purge)?.entries {
            let (id, theirs) = (found.id, self.remote.history(found.id)?);
            if !replica.named.contains(&id) && theirs.iter().any(|it| it.entry.holds(&purge.texts))
            {
                replica.spared.insert(id);
            } else if has_unpushed_work(&self.local.history(id)?, &theirs) {
                replica.unpushed.insert(id);
            }
        }
        (purge.dry_run, purge.replica) = (false, Some(replica));
        self.local.purge(purge)
    }

    /// The entries of which the remote has a text again that is purged here, as after a restore from a backup.
    fn restored_entries(
        &self,
        theirs: &ChangedEntries<Version>,
    ) -> Result<BTreeSet<EntryId>, WikiError> {
        let may_be_purged = |it: &Version| it.entry.is_purged() || it.entry.external;
        let ours = changed_entries(self.local, None, |it| {
            may_be_purged(&it).then(|| Box::new(it))
        })?;
        let is_restored = |(id, ours): (EntryId, Vec<Option<Box<Version>>>)| {
            let ours = Vec::from_iter(ours.into_iter().flatten().map(|it| *it));
            (!restored_texts(&ours, theirs.of.get(&id)?).is_empty()).then_some(id)
        };
        Ok(ours.of.into_iter().filter_map(is_restored).collect())
    }

    /// While the remote has a purged text again, takes it out of what was pulled. The next round pushes those edits.
    pub(super) fn purge_restored_texts(&mut self) -> Result<bool, WikiError> {
        let mut texts = Vec::new();
        for id in &self.ledger.level.restored {
            let (ours, theirs) = (self.local.history(*id)?, self.remote.history(*id)?);
            add_new(&mut texts, restored_texts(&ours, &theirs));
        }
        if texts.is_empty() {
            return Ok(false);
        }
        let notice = Notice::new(
            self.remote.info()?.location,
            "its history has a purged text again, as after a restore from a backup; purge that text once more",
        );
        if !self.report.notices.contains(&notice) {
            self.report.notices.push(notice);
        }
        let code = Code::from_bytes(self.random()?);
        let purge = Purge::new(texts, code, self.actor.clone(), self.now);
        let report = self.local.purge(&purge)?;
        let has_changed = report.revisions > 0;
        self.ledger
            .purges
            .extend(has_changed.then_some(FollowedPurge {
                change: purge.change,
                report,
                texts: purge.texts,
            }));
        Ok(has_changed)
    }
}

/// What our copies of one entry's `writes` have where the purged revisions have marks.
fn purged_texts(ours: &[Version], writes: &[Receipt], theirs: &[Version]) -> Vec<PurgedText> {
    let mut copies = Vec::from_iter(ours.iter().filter(|it| writes.contains(&it.change.receipt)));
    if copies.is_empty() {
        // Two people who import one file make one entry, each with a write of their own.
        copies.extend(ours.iter().filter(|it| !it.entry.is_purged()));
    }
    let mut texts = Vec::new();
    for copy in copies {
        let own = || theirs.iter().filter(|it| it.entry.id == copy.entry.id);
        let mut purged =
            Vec::from_iter(own().filter(|it| it.change.receipt == copy.change.receipt));
        if purged.is_empty() {
            // A person's page on a git host has new receipts.
            purged.extend(own().filter(|it| it.entry.is_live()));
        }
        if purged.is_empty() {
            // If it was renamed, it has a new id too.
            purged.extend(theirs.iter().filter(|it| it.entry.external));
        }
        for purged in purged {
            add_new(&mut texts, copy.entry.texts_missing_from(&purged.entry));
        }
    }
    // What the remote had then and still has was not purged.
    let purged = || {
        theirs
            .iter()
            .filter(|it| it.entry.external || writes.contains(&it.change.receipt))
    };
    texts.retain(|text| !purged().any(|it| it.entry.holds(std::slice::from_ref(text))));
    texts
}

/// What the remote's copies have where our revisions of the same writes have marks.
fn restored_texts(ours: &[Version], theirs: &[Version]) -> Vec<PurgedText> {
    let ours: HashMap<Receipt, &Version> = ours.iter().map(|it| (it.change.receipt, it)).collect();
    let pairs = theirs
        .iter()
        .filter_map(|it| Some((it, ours.get(&it.change.receipt)?)));
    let texts = pairs.flat_map(|(theirs, ours)| theirs.entry.texts_missing_from(&ours.entry));
    texts.collect()
}

fn has_unpushed_work(ours: &[Version], theirs: &[Version]) -> bool {
    let last = crate::lineage::writes(ours).next_back();
    last.is_some_and(|Version { change, .. }| {
        change.seen.is_none() && !theirs.iter().any(|it| it.change.receipt == change.receipt)
    })
}

fn add_new(texts: &mut Vec<PurgedText>, found: Vec<PurgedText>) {
    for text in found {
        if !texts.contains(&text) {
            texts.push(text);
        }
    }
}
