//! Makes versions the default state once their branch is merged.

use std::collections::{BTreeSet, HashMap};

use mnemo_entry::{BranchRef, Evidence, Merged};
use mnemo_wiki::Action;

use super::BranchQuestion;
use crate::transaction::Transaction;
use crate::{Error, Memory, Outcome};

/// For this long after a merge, a checkout that lacks it gets the earlier state.
const MERGED_MILLIS: i64 = 180 * 86_400_000;

/// What a checkout has found out about a version.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BranchNews {
    /// The default branch has its changes, as of this commit.
    Merged(Option<String>),
    /// The code on its branch has moved on, and this tells its changes better.
    Renewed(Evidence),
}

impl Memory {
    /// The versions that wait for a merge, each with what it changes.
    pub fn pending_versions(&self) -> Result<Vec<(BranchRef, BranchQuestion)>, Error> {
        let mut pending = Vec::new();
        for row in (self.branch_rows()?.iter()).filter(|row| row.branch.is_pending()) {
            let (_, mut all) = self.branched(row.space, row.entry)?;
            pending.extend(all.take(&row.branch.id).map(|it| {
                let question = BranchQuestion::new(&it.change.base, Some(&it.change.entry));
                (it.branch, question)
            }));
        }
        Ok(pending)
    }

    /// Stores the `news` of versions, by their ids, and forgets those that were merged long ago.
    /// It is safe to repeat, also on other machines.
    pub fn update_versions(&self, news: &HashMap<String, BranchNews>) -> Result<Outcome, Error> {
        let now = self.now();
        let is_old = |merged: &Merged| now.millis() - merged.at.millis() > MERGED_MILLIS;
        let is_due =
            |it: &BranchRef| news.contains_key(&it.id) || it.merged.as_ref().is_some_and(is_old);
        let rows = self.branch_rows()?;
        let due = rows.iter().filter(|row| is_due(&row.branch));
        let mut transaction = Transaction::new(self, Action::Branch)?;
        for (space, id) in BTreeSet::from_iter(due.map(|row| (row.space, row.entry))) {
            let (stored, mut all) = self.branched(space, id)?;
            // A merge does not stand in for an approval.
            if stored.version.is_proposal {
                continue;
            }
            let (before, mut siblings) = (all.clone(), Vec::new());
            transaction.editor = None;
            for version in before.pending() {
                match news.get(&version.branch.id).cloned() {
                    Some(BranchNews::Merged(commit)) => {
                        let merged = Some(Merged { at: now, commit });
                        siblings.extend(all.promote(&version.branch.id, merged));
                        transaction.editor = Some(version.change.by.clone());
                    }
                    Some(BranchNews::Renewed(evidence)) => {
                        all.set_evidence(&version.branch.id, evidence)
                    }
                    None => {}
                }
            }
            all.forget_merged(is_old);
            if all != before
                && let Err(error) = transaction.put_states(&stored, all, siblings, None)
            {
                transaction.hold_back(stored.entry(), error);
            }
        }
        transaction.commit()
    }
}
