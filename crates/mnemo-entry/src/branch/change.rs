//! What a write in one checkout, and a merge of a branch, do to an entry's states.

use super::{BranchRef, BranchVersion, Branched, HasChanges, Merged};
use crate::{Author, Entry, Evidence, Proposal, Ref, State, Timestamp};

/// How many merged versions an entry keeps. Each holds two copies of its text.
const MOST_MERGED: usize = 3;
const MERGED: &str = "-merged";

/// Which of an entry's states a write is for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// The one that the writer read: a version that holds in their checkout, else the default state.
    AsRead,
    /// The default state.
    Everywhere,
    /// The version of the branch with these changes.
    Branch(Box<Evidence>),
}

impl Branched {
    /// Makes `after` of what `checkout` shows. Gives the name of the branch that this rests on.
    pub fn write(
        &mut self,
        checkout: HasChanges<'_>,
        after: Entry,
        target: &Target,
        (by, at): (&Author, Timestamp),
    ) -> Option<String> {
        let elsewhere = self.only_elsewhere(checkout).map(|it| it.branch.id.clone());
        let checkout = &|it: &BranchRef| match &elsewhere {
            Some(id) => !it.is_pending() || it.id == *id,
            None => checkout(it),
        };
        let before = self.state_in(checkout).entry;
        if after.is_live() {
            self.share_fields_of(&after);
        }
        if before.is_live() && after.is_live() && before.states_the_same(&after) {
            self.change_fields(&before, &after);
            return None;
        }
        let read = self.versions.iter().rfind(|it| it.is_pending_in(checkout));
        let evidence = match target {
            _ if elsewhere.is_some() && !after.is_live() => None,
            Target::Branch(evidence) => Some((**evidence).clone()),
            Target::AsRead => read.map(|it| it.branch.evidence.clone()),
            Target::Everywhere => None,
        };
        match evidence {
            Some(evidence) => self.rest(checkout, evidence, Proposal::new(by.clone(), at, after)),
            None => {
                self.change_default(checkout, &before, after);
                None
            }
        }
    }

    /// A change that says nothing new, such as a pin, is for every state.
    fn change_fields(&mut self, before: &Entry, after: &Entry) {
        for state in self.states_mut().filter(|it| it.is_live()) {
            if state.same_words(before) && state.updated == before.updated {
                *state = after.clone();
            } else if let Some(mut changed) = Entry::merged(Some(before), state, after) {
                changed.updated = state.updated;
                *state = changed;
            }
        }
    }

    fn change_default(&mut self, checkout: HasChanges<'_>, before: &Entry, after: Entry) {
        if !after.is_live() {
            // As in a sync, an edit outlives a removal that did not see it.
            (self.versions).retain(|it| it.is_pending() && !checkout(&it.branch));
            self.default = after;
            return;
        }
        let differs = (self.versions.iter()).any(|it| it.branch.differs_in(checkout));
        if differs
            && before.is_live()
            && self.default.is_live()
            && let Some(both) = Entry::merged(Some(before), &self.default, &after)
        {
            self.default = both;
            return;
        }
        self.versions.retain(|it| !it.is_pending_in(checkout));
        let mut merged = self.versions.iter_mut().filter(|it| !it.is_pending());
        match merged.find(|it| !checkout(&it.branch)) {
            // The default branch has replaced these words, so they are only for checkouts that are behind.
            Some(lacking) if before.is_live() => lacking.change.base = Some(after),
            _ => {
                if !self.default.is_live() {
                    self.forget_merged(|_| true);
                }
                self.default = after;
            }
        }
    }

    /// Makes `change` the version of a branch, in place of the one that it has in `checkout`.
    fn rest(
        &mut self,
        checkout: HasChanges<'_>,
        evidence: Evidence,
        mut change: Proposal,
    ) -> Option<String> {
        let (order, name) = (self.next_order(), evidence.branch.clone());
        let is_own = |it: &BranchVersion| it.is_pending_in(checkout) && it.branch.name() == name;
        let own = self.versions.iter().rposition(is_own);
        let own = own.map(|at| self.versions.remove(at));
        let below = self.state_in(checkout).entry;
        if change.entry.tells_the_same(&below) {
            if !self.default.is_live() && !below.is_live() {
                self.default = change.entry;
            }
            return None;
        }
        change.base = match &own {
            // A clash stays one until the merge, where a person picks.
            Some(own) if own.applied_to(&below).clashes => own.change.base.clone(),
            _ => Some(below).filter(Entry::is_live),
        };
        let seed = format!(
            "{} {name} {} {} {order}",
            change.entry.id, change.by, change.at
        );
        let branch = BranchRef {
            id: own.map_or_else(|| new_id(&seed), |own| own.branch.id),
            evidence,
            merged: None,
        };
        self.versions.push(BranchVersion {
            branch,
            change,
            order,
        });
        Some(name)
    }

    /// Makes the step from `earlier` to the default state a branch's version. Without `earlier`, that is the whole entry.
    pub fn bind(&mut self, earlier: Option<Entry>, evidence: Evidence, by: Author, at: Timestamp) {
        let unborn = self.default.tombstone(State::Undone, self.default.created);
        let entry = std::mem::replace(&mut self.default, earlier.unwrap_or(unborn));
        if entry.is_live() {
            self.share_fields_of(&entry);
        }
        if !self.default.is_live() {
            self.forget_merged(|_| true);
        }
        let change = Proposal::new(by, at, entry);
        self.rest(&|it| !it.is_pending(), evidence, change);
    }

    /// Lets the version with this id rest on other changes.
    pub fn set_evidence(&mut self, id: &str, evidence: Evidence) {
        if let Some(version) = self.versions.iter_mut().find(|it| it.branch.id == id) {
            version.branch.evidence = evidence;
        }
    }

    /// Takes out the version with this id.
    pub fn take(&mut self, id: &str) -> Option<BranchVersion> {
        let at = self.versions.iter().position(|it| it.branch.id == id)?;
        Some(self.versions.remove(at))
    }

    /// Makes a version part of the default state. With `merged`, a checkout that is behind can take it back.
    ///
    /// If the default state has changed the same words meanwhile, this gives the version as that entry's
    /// sibling in a conflict. Every machine comes to the same result.
    pub fn promote(&mut self, id: &str, merged: Option<Merged>) -> Option<Entry> {
        let mut version = self.take(id)?;
        let (before, applied) = (self.default.clone(), version.applied_to(&self.default));
        let Proposal { entry, base, .. } = &version.change;
        let is_edited = before.is_live() && base.as_ref().is_some_and(|it| !it.same_words(&before));
        let mut after = applied.entry;
        if is_edited && entry.successor.is_some() {
            after = Entry {
                conflict_of: entry.successor,
                ..before.clone()
            };
        }
        self.default = match base {
            Some(base) if applied.clashes => before.with_changes_of(base, entry),
            None if applied.clashes => before.clone(),
            _ => after.clone(),
        };
        let mut sibling = (applied.clashes).then(|| Self::of(after.as_sibling(id.as_bytes())));
        if merged.is_some() {
            (version.branch.id, version.branch.merged) = (merged_id(id), merged);
            (version.change.base, version.order) = (None, self.next_order());
            if let Some(sibling) = &mut sibling {
                version.change.entry = sibling.default.clone();
                sibling.versions.push(version.clone());
            }
            (version.change.base, version.change.entry) =
                (Some(before).filter(Entry::is_live), after);
            self.keep_merged(version);
        }
        sibling.map(Self::into_entry)
    }

    fn keep_merged(&mut self, version: BranchVersion) {
        self.take(&version.branch.id);
        self.versions.push(version);
        self.sort();
        let merged = self.versions.len() - self.pending().count();
        self.versions.drain(..merged.saturating_sub(MOST_MERGED));
    }

    /// Forgets the merged versions that `is_over` picks, so that they hold in every checkout.
    pub fn forget_merged(&mut self, is_over: impl Fn(&Merged) -> bool) {
        (self.versions).retain(|it| !it.branch.merged.as_ref().is_some_and(&is_over));
    }
}

impl Entry {
    /// Whether this is `earlier` with nothing but merges of its versions, which bring no new words.
    pub fn is_promotion_of(&self, earlier: &Self) -> bool {
        if !earlier.is_branched() {
            return false;
        }
        let (now, mut replayed) = (Branched::of(self.clone()), Branched::of(earlier.clone()));
        let records = now.versions.iter().filter(|it| !it.is_pending());
        for BranchRef { id, merged, .. } in records.map(|it| &it.branch) {
            let pending = id.strip_suffix(MERGED).unwrap_or_default();
            replayed.promote(pending, merged.clone());
        }
        let is_kept = |id: &str| now.versions.iter().any(|it| it.branch.id == id);
        (replayed.versions).retain(|it| it.is_pending() || is_kept(&it.branch.id));
        replayed.tells_the_same(&now)
    }
}

pub(super) fn new_id(seed: &str) -> String {
    Ref::derived(&[seed.as_bytes()]).to_string()[3..15].to_owned()
}

pub(super) fn merged_id(id: &str) -> String {
    format!("{id}{MERGED}")
}
