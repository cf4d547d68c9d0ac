//! Versions of an entry that hold only in the checkouts that have a branch's changes.
//!
//! A version is a [`Proposal`] that a merge answers instead of a person. Once it is merged it stays
//! for a while, so that a checkout which is behind can take it back.

mod change;
mod marks;
mod merge;
mod stored;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::change::Target;
pub use self::marks::{BranchMark, BranchMarks};
use crate::{Entry, Evidence, ParseError, Proposal, State, Timestamp, words};

words! {
    /// Where a writer says that their text is true.
    Holds, "where it holds: everywhere or branch", {
        /// In every checkout, at once.
        Everywhere = "everywhere",
        /// In the checkouts that have the changes of the writer's branch.
        Branch = "branch",
    }
}

/// What tells whether a version holds in a checkout.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BranchRef {
    /// Names the version. A merged one has another name than it had before.
    pub id: String,
    /// The branch's changes.
    pub evidence: Evidence,
    /// Set once the version is part of the default state.
    pub merged: Option<Merged>,
}

/// When a version became part of the default state.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Merged {
    /// The time.
    pub at: Timestamp,
    /// The default branch's commit then. The version holds in every checkout that has it, whatever became of the code.
    pub commit: Option<String>,
}

/// One branch's change to an entry.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct BranchVersion {
    /// Where it holds.
    pub branch: BranchRef,
    /// What it changes. Its entry is a tombstone for a removal, and a new entry has no base.
    pub change: Proposal,
    /// Its place among the entry's versions, from 1. No clock decides that.
    order: u32,
}

/// Says of each version whether a checkout has its changes.
pub type HasChanges<'a> = &'a dyn Fn(&BranchRef) -> bool;

/// A stored entry, taken apart.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Branched {
    /// What holds on the default branch: a tombstone if nothing does.
    pub default: Entry,
    /// The merged versions, then the others, each in the order in which they apply.
    pub versions: Vec<BranchVersion>,
}

/// An entry in one checkout.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct BranchState {
    /// The entry, or a tombstone.
    pub entry: Entry,
    /// Whether two changes to the same words meet in it. It has the later one.
    pub clashes: bool,
}

impl BranchRef {
    /// The branch's name.
    pub fn name(&self) -> &str {
        &self.evidence.branch
    }

    /// Whether it waits for a merge.
    pub fn is_pending(&self) -> bool {
        self.merged.is_none()
    }

    /// Whether it makes `checkout` differ from the default branch.
    pub fn differs_in(&self, checkout: HasChanges<'_>) -> bool {
        checkout(self) == self.is_pending()
    }
}

impl BranchVersion {
    fn is_pending(&self) -> bool {
        self.branch.is_pending()
    }

    fn is_pending_in(&self, checkout: HasChanges<'_>) -> bool {
        self.is_pending() && checkout(&self.branch)
    }

    fn applied_to(&self, state: &Entry) -> BranchState {
        let Proposal { entry, base, .. } = &self.change;
        let clashes = state.is_live()
            && entry.is_live()
            && match base {
                Some(_) => self.change.applied_to(state).is_none(),
                None => !entry.same_words(state),
            };
        BranchState {
            entry: self.dated_apart(self.change.shown_on(state), state),
            clashes,
        }
    }

    /// `state` as it would be without this merged version.
    fn taken_out_of(&self, state: &Entry) -> Entry {
        let change = &self.change;
        let earlier = match &change.base {
            None => return state.tombstone(State::Undone, state.created),
            Some(base) if !change.entry.is_live() => base.clone(),
            Some(_) if !state.is_live() => return state.clone(),
            Some(base) => Proposal {
                entry: base.clone(),
                base: Some(change.entry.clone()),
                ..change.clone()
            }
            .shown_on(state),
        };
        self.dated_apart(earlier, state)
    }

    /// Chats and checks tell an entry's texts apart by their time.
    fn dated_apart(&self, mut next: Entry, state: &Entry) -> Entry {
        if next.updated == state.updated && !next.same_words(state) {
            next.updated = Timestamp::from_millis(state.updated.millis() + i64::from(self.order));
        }
        next
    }

    fn tells_the_same(&self, other: &Self) -> bool {
        let (mine, theirs) = (&self.change, &other.change);
        let is_same_base = match (&mine.base, &theirs.base) {
            (Some(mine), Some(theirs)) => mine.tells_the_same(theirs),
            (mine, theirs) => mine.is_none() && theirs.is_none(),
        };
        (&self.branch.id, self.branch.name()) == (&other.branch.id, other.branch.name())
            && self.is_pending() == other.is_pending()
            && mine.entry.tells_the_same(&theirs.entry)
            && is_same_base
    }
}

impl Branched {
    /// The entry in `checkout`.
    pub fn state_in(&self, checkout: HasChanges<'_>) -> BranchState {
        let mut state = BranchState {
            entry: self.default.clone(),
            clashes: false,
        };
        let differing = self.versions.iter();
        let (pending, lacking): (Vec<_>, Vec<_>) = differing
            .filter(|it| it.branch.differs_in(checkout))
            .partition(|it| it.is_pending());
        for version in lacking.into_iter().rev() {
            state.entry = version.taken_out_of(&state.entry);
        }
        for version in pending {
            // Whoever wrote on top of a clash has settled it.
            let base = version.change.base.as_ref();
            let is_open = state.clashes && !base.is_some_and(|it| it.same_words(&state.entry));
            state = version.applied_to(&state.entry);
            state.clashes |= is_open;
        }
        state
    }

    /// For an entry that `checkout` lacks, and has not removed: the version that gives it elsewhere.
    pub fn only_elsewhere(&self, checkout: HasChanges<'_>) -> Option<&BranchVersion> {
        if self.state_in(checkout).entry.is_live() {
            return None;
        }
        self.versions.iter().find(|it| {
            let is_live = it.change.entry.is_live() && (it.is_pending() || self.default.is_live());
            is_live && !checkout(&it.branch)
        })
    }

    /// The entry where `version` holds, and all else is as on the default branch.
    pub fn state_with(&self, version: &BranchRef) -> BranchState {
        self.state_in(&|it| !it.is_pending() || it.id == version.id)
    }

    /// The versions that wait for a merge.
    pub fn pending(&self) -> impl Iterator<Item = &BranchVersion> {
        self.versions.iter().filter(|it| it.is_pending())
    }

    /// Every state that it holds, tombstones too.
    pub fn states_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        let changes = self.versions.iter_mut().map(|it| &mut it.change);
        let states = changes.flat_map(|it| it.base.iter_mut().chain([&mut it.entry]));
        std::iter::once(&mut self.default).chain(states)
    }

    /// Gives all states those fields of `entry` that no branch can change.
    fn share_fields_of(&mut self, entry: &Entry) {
        for state in self.states_mut() {
            (state.id, state.key) = (entry.id, entry.key.clone());
            (state.author, state.project) = (entry.author.clone(), entry.project.clone());
            if state.is_live() {
                (state.name, state.area) = (entry.name.clone(), entry.area.clone());
                (state.pinned, state.unreviewed) = (entry.pinned, entry.unreviewed);
                (state.parent, state.conflict_of) = (entry.parent, entry.conflict_of);
            }
        }
    }

    fn sort(&mut self) {
        (self.versions).sort_by_key(|it| (it.is_pending(), it.order, it.branch.id.clone()));
    }

    fn next_order(&self) -> u32 {
        let last = self.versions.iter().map(|it| it.order).max();
        last.unwrap_or(0).saturating_add(1)
    }

    pub(crate) fn tells_the_same(&self, other: &Self) -> bool {
        self.default.tells_the_same(&other.default) && self.has_versions_of(other)
    }

    fn has_versions_of(&self, other: &Self) -> bool {
        let mut pairs = self.versions.iter().zip(&other.versions);
        self.versions.len() == other.versions.len()
            && pairs.all(|(mine, theirs)| mine.tells_the_same(theirs))
    }
}

impl Entry {
    /// Whether both have the same words, on every branch.
    pub fn same_words_everywhere(&self, other: &Self) -> bool {
        let versions = |entry: &Self| Branched::of(entry.clone());
        self.same_words(other)
            && (!(self.is_branched() || other.is_branched())
                || versions(self).has_versions_of(&versions(other)))
    }

    /// Whether `test` is true of this stored entry, or of its state on any branch.
    pub fn on_any_branch(&self, test: impl Fn(&Self) -> bool) -> bool {
        test(self)
            || (self.is_branched()
                && (Branched::of(self.clone()).pending()).any(|it| test(&it.change.entry)))
    }
}
