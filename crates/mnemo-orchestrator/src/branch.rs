//! Which of an entry's states a memory reads: the one that is true in its checkout.

mod choice;
mod promote;
mod writing;

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mnemo_entry::{BranchMarks, BranchRef, BranchVersion, Branched, Entry, EntryId, Space};
use mnemo_index::{BranchRow, Elsewhere, Filter, Lookup, Row};

pub use self::choice::BranchChoice;
pub(crate) use self::choice::choose;
pub use self::promote::BranchNews;
pub use self::writing::BranchQuestion;
use crate::{Error, Found, Memory};

/// Which state of each entry a memory reads and writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sight {
    /// The one that holds in its checkout.
    Checkout,
    /// The one that holds on the default branch.
    Default,
    /// All of them, as they are stored.
    Stored,
}

/// What a memory has learned of the versions, and of its checkout.
#[derive(Default)]
pub(crate) struct Known {
    rows: Mutex<Option<Arc<Vec<BranchRow>>>>,
    /// For each version, whether the checkout has its changes.
    held: Mutex<HashMap<String, bool>>,
    /// Whether git could not say what a write rests on.
    pub(crate) is_unanswered: AtomicBool,
}

impl Known {
    pub(crate) fn forget_rows(&self) {
        *locked(&self.rows) = None;
    }

    /// The checkout may be on another branch by now.
    pub(crate) fn forget_checkout(&self) {
        locked(&self.held).clear();
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Found {
    /// The version that an entry rests on altogether, since the default branch lacks it.
    pub(crate) fn sole_branch(&self) -> Option<&BranchRef> {
        let is_new = |it: &&BranchVersion| it.change.base.is_none();
        Some(&self.branch_versions.iter().find(is_new)?.branch)
    }

    /// What its JSON says of branches. An export has the text of every version.
    pub(crate) fn branch_fields(&self) -> serde_json::Value {
        let mut fields = serde_json::json!(self.branches);
        let versions = self.branch_versions.iter().map(|BranchVersion { branch, change, .. }| {
            serde_json::json!({"branch": branch.name(), "by": change.by, "at": change.at, "entry": change.entry})
        });
        if !self.branch_versions.is_empty() {
            fields["branchVersions"] = versions.collect();
        }
        fields
    }
}

impl Memory {
    /// Like [`filter`](Self::filter), for a list that a person reads. It has the entries that hold
    /// only on other branches too, and each row says which versions its entry has.
    pub fn listing_filter(&self) -> Filter {
        let mut filter = self.filter();
        filter.elsewhere = Elsewhere::Entries;
        filter
    }

    /// Every version that an entry has for a branch, as of the last [`refresh`](Self::refresh).
    pub fn branch_rows(&self) -> Result<Arc<Vec<BranchRow>>, Error> {
        if let Some(rows) = &*locked(&self.branches.rows) {
            return Ok(rows.clone());
        }
        let labels = self.own_labels();
        let rows = Arc::new(self.query(|index| index.branches(&labels, self.project()))?);
        *locked(&self.branches.rows) = Some(rows.clone());
        Ok(rows)
    }

    /// The row of a version's entry. It is a tombstone if this checkout has removed the entry.
    pub fn row_of_version(&self, version: &BranchRow) -> Result<Option<Row>, Error> {
        let mut filter = self.listing_filter();
        (filter.space, filter.tombstones) = (Some(version.space), true);
        filter.lookup = Some(Lookup::Ids(vec![version.entry]));
        let rows = self.rows(&filter)?.into_iter();
        Ok(rows.max_by_key(|row| row.state.is_live()))
    }

    /// Whether this memory's checkout has the changes that a version rests on. Without a checkout, whether they are merged.
    pub fn has_changes(&self, branch: &BranchRef) -> bool {
        let machine = self.setup.machine.as_ref();
        let Some(machine) = machine.filter(|_| self.setup.sight == Sight::Checkout) else {
            return !branch.is_pending();
        };
        if let Some(held) = locked(&self.branches.held).get(&branch.id) {
            return *held;
        }
        // One batch costs git about as much as one question.
        let rows = self.branch_rows().unwrap_or_default();
        let mut all = Vec::from_iter(rows.iter().map(|row| &row.branch));
        if all.iter().all(|it| it.id != branch.id) {
            all.push(branch);
        }
        let answers = all.iter().map(|it| it.id.clone());
        let answers = answers.zip(machine.has_changes(&all));
        let mut held = locked(&self.branches.held);
        held.extend(answers);
        held.get(&branch.id) == Some(&true)
    }

    /// The versions in which this checkout differs from the default branch.
    pub(crate) fn differing(&self) -> Vec<String> {
        // The query that this is for meets the same error, and reports it.
        let rows = self.branch_rows().unwrap_or_default();
        let all = rows.iter().map(|row| &row.branch);
        all.filter(|it| it.differs_in(&|it| self.has_changes(it)))
            .map(|it| it.id.clone())
            .collect()
    }

    /// The same wikis without the shared ones, with another state of each entry.
    pub(crate) fn seeing(&self, sight: Sight) -> Result<Self, Error> {
        let mut setup = self.setup.without_shared();
        setup.sight = sight;
        Self::new(setup)
    }

    /// The project and the desk as on the default branch, unless this memory is just that.
    pub(crate) fn on_default_branch(&self) -> Result<Option<Self>, Error> {
        self.level()?;
        let differs = !self.differing().is_empty() || !self.shared.is_empty();
        differs.then(|| self.seeing(Sight::Default)).transpose()
    }

    /// A stored entry as this checkout has it, or else as the branch has it that it is from.
    pub(crate) fn seen(&self, stored: Entry) -> Entry {
        let (all, checkout) = (Branched::of(stored), &|it: &BranchRef| self.has_changes(it));
        match all.only_elsewhere(checkout) {
            Some(version) => all.state_with(&version.branch).entry,
            None => all.state_in(checkout).entry,
        }
    }

    /// Turns a stored entry into this checkout's. With `or_elsewhere`, one that the checkout lacks is as its branch has it.
    pub(crate) fn in_checkout(&self, mut found: Found, or_elsewhere: bool) -> Found {
        if self.setup.sight == Sight::Stored || !found.entry().is_branched() {
            return found;
        }
        let (all, checkout) = (Branched::of(found.entry().clone()), &|it: &BranchRef| {
            self.has_changes(it)
        });
        let elsewhere = all.only_elsewhere(checkout).filter(|_| or_elsewhere);
        let state = match elsewhere {
            Some(version) => all.state_with(&version.branch),
            None => all.state_in(checkout),
        };
        let mut marks = BranchMarks::default();
        for BranchVersion { branch, change, .. } in &all.versions {
            marks.add(branch, checkout(branch), !change.entry.is_live());
        }
        marks.only_on = elsewhere.map(|it| it.branch.name().to_owned());
        marks.clashes = state.clashes;
        let last = all.pending().filter(|it| checkout(&it.branch)).last();
        if let Some(version) = last.filter(|it| !it.change.by.is(&found.editor)) {
            found.editor = version.change.by.clone();
        }
        found.branch_versions = all.pending().cloned().collect();
        (found.version.entry, found.branches) = (state.entry, marks);
        found
    }

    /// An entry with all its states.
    pub(crate) fn branched(&self, space: Space, id: EntryId) -> Result<(Found, Branched), Error> {
        let stored = self.get_stored(space, id)?;
        let stored = stored.ok_or_else(|| Error::NotFound(id.to_string()))?;
        let all = Branched::of(stored.entry().clone());
        Ok((stored, all))
    }
}
