//! What entries need of each other after a round: a section its page, a retirement its successor.
//!
//! Each repair is a local write, which the next round pushes. Two machines that both make it agree.

use std::collections::BTreeMap;

use mnemo_entry::{Entry, EntryId, Form, State};
use mnemo_wiki::{
    Action, Batch, BatchId, Change, Claim, Ground, Notice, Version, WikiError, Write,
};

use super::Run;

const LONGEST_CHAIN: usize = 100;

/// What a round leaves to look at once its writes are stored.
#[derive(Default)]
pub(super) struct Loose {
    /// Sections and tombstones, each with the entries that were retired for it unknown to someone.
    pub(super) entries: BTreeMap<EntryId, Vec<EntryId>>,
    /// Entries that outlived their retirement, each with its successor.
    pub(super) overtaken: Vec<(EntryId, EntryId)>,
    /// Local claims on entries whose local version became a sibling.
    pub(super) claims: Vec<(EntryId, Vec<Claim>)>,
    /// The remote's versions in new conflicts: as pulled, and with the local edits that do not clash.
    pub(super) forked: Vec<(Entry, Entry)>,
}

impl Run<'_> {
    /// Gives whether it wrote anything.
    pub(super) fn mend(&mut self, loose: Loose) -> Result<bool, WikiError> {
        let items = self.items;
        for (pulled, merged) in loose.forked {
            self.add_local_edits(&pulled, merged)?;
        }
        for (id, claims) in loose.claims {
            self.claim_again(id, claims)?;
        }
        for (id, successor) in loose.overtaken {
            self.carry_edits(id, successor)?;
        }
        for (id, in_doubt) in loose.entries {
            match self.local.get(id)? {
                Some(section) if section.entry.is_live() => self.give_page(section)?,
                Some(gone) => self.end_lapsed_retirements(&gone, in_doubt)?,
                None => {}
            }
        }
        Ok(self.items > items)
    }

    fn give_page(&mut self, section: Version) -> Result<(), WikiError> {
        let page = section
            .entry
            .parent
            .map(|page| self.local.get(page))
            .transpose()?;
        let Some(page) = page.flatten().filter(|page| !page.entry.is_live()) else {
            return Ok(());
        };
        let mut entry = section.entry.clone();
        let successor = self.chain(page.entry.id)?.pop();
        if let Some(kept) =
            successor.filter(|end| end.entry.is_live() && end.entry.form == Form::Page)
        {
            entry.parent = Some(kept.entry.id);
            let change = self.change(Action::Edit);
            return self.store([(entry, &section, change)]);
        }
        // A page that was made personal is not published again for someone else's section.
        let was_here = self
            .local
            .history(page.entry.id)?
            .iter()
            .any(|old| old.entry.is_live());
        if was_here && page.entry.state != State::Moved {
            return self.bring_back(&page, "a section was written that its remover had not seen");
        }
        let space = self.local.info()?.space();
        (entry.parent, entry.form) = (None, Form::of(space, entry.entry_type));
        let change = self.change(Action::Edit);
        self.store([(entry, &section, change)])
    }

    fn end_lapsed_retirements(
        &mut self,
        gone: &Version,
        mut in_doubt: Vec<EntryId>,
    ) -> Result<(), WikiError> {
        let id = gone.entry.id;
        let chain = self.chain(id)?;
        if chain.last().is_some_and(|last| {
            last.entry.successor == Some(id) && last.entry.state == State::Superseded
        }) {
            // Every machine picks the same one of a ring.
            let first = chain
                .iter()
                .min_by_key(|gone| gone.entry.id)
                .unwrap_or(gone);
            self.bring_back(
                first,
                "the entry that superseded it was itself superseded by this one",
            )?;
        }
        // A claim that a removal left standing tells any machine, in case the one that found it was stopped.
        if gone.entry.state != State::Superseded {
            in_doubt.extend(gone.change.claims.iter().filter_map(|claim| claim.of));
        }
        let mut retired = Vec::new();
        for of in in_doubt {
            retired.push((self.chain(of)?.len(), of));
        }
        // The nearest comes back first, and is then the successor of those behind it.
        retired.sort();
        retired.dedup();
        for (_, of) in retired {
            let chain = self.chain(of)?;
            match &chain[..] {
                _ if !chain.iter().any(|link| link.entry.id == id) => {}
                [_, .., end] if end.entry.is_live() => self.claim_again(
                    end.entry.id,
                    vec![Claim::successor(gone.change.receipt, of)],
                )?,
                [first, _, ..] => {
                    self.bring_back(first, "the entry that superseded it was removed meanwhile")?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// An entry and its successors, each once.
    fn chain(&self, start: EntryId) -> Result<Vec<Version>, WikiError> {
        let (mut chain, mut next) = (Vec::<Version>::new(), Some(start));
        while let Some(id) = next.filter(|id| {
            chain.len() < LONGEST_CHAIN && chain.iter().all(|link| link.entry.id != *id)
        }) {
            let link = self.local.get(id)?;
            next = link
                .as_ref()
                .filter(|link| link.entry.state == State::Superseded)
                .and_then(|link| link.entry.successor);
            chain.extend(link);
        }
        Ok(chain)
    }

    fn bring_back(&mut self, gone: &Version, cause: &str) -> Result<(), WikiError> {
        let id = gone.entry.id;
        let [ours, theirs] = [self.local.history(id)?, self.remote.history(id)?];
        let last = |history: &[Version]| {
            history
                .iter()
                .rfind(|version| version.entry.is_live())
                .cloned()
        };
        let is_pushed = |ours: &Version| {
            theirs
                .iter()
                .any(|theirs| theirs.change.receipt == ours.change.receipt)
        };
        let Some(Version { mut entry, .. }) = last(&ours)
            .filter(|ours| !is_pushed(ours))
            .or_else(|| last(&theirs))
        else {
            return Ok(());
        };
        entry.key.clone_from(&gone.entry.key);
        let place = entry
            .key
            .as_ref()
            .map_or_else(|| entry.name.clone(), ToString::to_string);
        self.report
            .notices
            .push(Notice::new(place, format!("it is back, since {cause}")));
        // It adds no claim, so that whoever removes the entry on purpose is not overruled.
        let mut change = self.change(Action::Merge);
        (change.seen, change.claims) = (Some(vec![gone.change.receipt]), Claim::standing(&ours));
        self.store([(entry, gone, change)])
    }

    fn add_local_edits(&mut self, pulled: &Entry, merged: Entry) -> Result<(), WikiError> {
        let head = self.local.get(pulled.id)?;
        let Some(head) = head.filter(|head| head.entry.is_live()) else {
            return Ok(());
        };
        // Someone may have edited it since the pull.
        let Some(entry) = Entry::merged(Some(pulled), &merged, &head.entry) else {
            return Ok(());
        };
        // As a merge, it would count as a pick in the conflict.
        let change = self.change(Action::Edit);
        self.store([(entry, &head, change)])
    }

    fn claim_again(&mut self, id: EntryId, mut claims: Vec<Claim>) -> Result<(), WikiError> {
        let head = self
            .local
            .get(id)?
            .filter(|head| head.entry.is_live() && !head.entry.external);
        let Some(head) = head.filter(|_| !claims.is_empty()) else {
            return Ok(());
        };
        let is_import = claims.iter().any(|claim| claim.ground == Ground::Import);
        let mut change = self.change(if is_import {
            Action::Import
        } else {
            Action::Supersede
        });
        claims
            .iter_mut()
            .for_each(|claim| claim.by = change.receipt);
        change.claims = claims;
        self.store([(head.entry.clone(), &head, change)])
    }

    /// An entry was edited while a new text of its file was imported.
    fn carry_edits(&mut self, id: EntryId, successor: EntryId) -> Result<(), WikiError> {
        let history = self.local.history(id)?;
        let (Some(old), Some(new)) = (history.last(), self.chain(successor)?.pop()) else {
            return Ok(());
        };
        if !new.entry.is_later_import_of(&old.entry) {
            return Ok(());
        }
        match new
            .entry
            .with_edits(Version::as_imported(&history), &old.entry)
        {
            Some(merged) => {
                let mut retired = old.entry.tombstone(State::Superseded, self.now);
                retired.successor = Some(new.entry.id);
                let mut change = self.change(Action::Merge);
                self.report.merged += 1;
                let plain = change.clone();
                change.claims = vec![Claim::successor(change.receipt, id)];
                self.store([(merged, &new, change), (retired, old, plain)])
            }
            // Picking one of two parts would drop the lines that only the other has.
            None if old.entry.is_part() || new.entry.is_part() => Ok(()),
            None => {
                let mut entry = old.entry.clone();
                entry.conflict_of = Some(new.entry.id);
                self.report.conflicts.extend(new.entry.key.clone());
                let change = self.change(Action::Merge);
                self.store([(entry, old, change)])
            }
        }
    }

    /// Stores each entry over its version, in order, as far as they land.
    fn store<const N: usize>(
        &mut self,
        writes: [(Entry, &Version, Change); N],
    ) -> Result<(), WikiError> {
        for (entry, over, change) in writes {
            let Ok(write) = Write::new(entry, Some(over.revision), change).screen() else {
                break;
            };
            let outcomes = self.local.apply(&Batch::new(
                BatchId::from_bytes(self.random()?),
                vec![write],
            ))?;
            if outcomes.iter().any(|outcome| outcome.applied().is_none()) {
                break;
            }
        }
        Ok(())
    }
}
