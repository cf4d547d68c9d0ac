//! The merge of two states of an entry that has proposals.

use super::{Proposal, ReviewState};
use crate::Author;
use crate::merge::merge_states;

impl ReviewState {
    /// What this machine and the remote did to `base`, together. `None` if their approved words clash.
    ///
    /// An approval that was given here holds only if the remote still has the proposal that was approved.
    pub fn merged(base: &Self, mut ours: Self, theirs: &Self) -> Option<Self> {
        let approvals = ours.take_back_approvals(base);
        let approved = merge_states(&base.approved, &ours.approved, &theirs.approved)?;
        let mut merged = Self {
            approved,
            proposals: Vec::new(),
        };
        let only_ours = (ours.proposals.iter()).filter(|it| theirs.of_person(&it.by).is_none());
        for Proposal { by, .. } in theirs.proposals.iter().chain(only_ours) {
            (merged.proposals).extend(merge_proposal(by, base, &ours, theirs));
        }
        if base.approved.is_live() && !merged.approved.is_live() {
            merged.proposals.clear();
        }
        for approval in approvals {
            let is_unchanged = (merged.waiting_of(&approval.by))
                .is_some_and(|now| now.entry.tells_the_same(&approval.entry));
            let removes_unseen_text =
                !approval.entry.is_live() && !theirs.approved.tells_the_same(&base.approved);
            if is_unchanged && !removes_unseen_text {
                merged.approve(&approval.by);
            }
        }
        Some(merged)
    }

    /// Makes the proposals that were approved since `base` wait again, and gives them.
    fn take_back_approvals(&mut self, base: &Self) -> Vec<Proposal> {
        let gone = base.proposals.iter();
        let gone = Vec::from_iter(gone.filter(|it| self.of_person(&it.by).is_none()).cloned());
        let mut replayed = base.clone();
        let approvals = replayed.approve_as_in(self, &|_| true);
        if approvals.is_empty() || !replayed.approved.tells_the_same(&self.approved) {
            return Vec::new();
        }
        let (was_removed, pinned) = (!self.approved.is_live(), self.approved.pinned);
        self.approved = base.approved.clone();
        if was_removed {
            self.proposals.extend(gone);
        } else {
            self.approved.pinned = pinned && self.approved.is_live();
            self.proposals.extend(approvals.iter().cloned());
        }
        approvals
    }
}

fn merge_proposal(
    person: &Author,
    base: &ReviewState,
    ours: &ReviewState,
    theirs: &ReviewState,
) -> Option<Proposal> {
    let [was, mine, other] = [base, ours, theirs].map(|side| side.of_person(person));
    let is_as_before = |now: Option<&Proposal>| match (was, now) {
        (Some(was), Some(now)) => {
            was.entry.tells_the_same(&now.entry) && was.rejected == now.rejected
        }
        (was, now) => was.is_none() && now.is_none(),
    };
    if is_as_before(mine) {
        return other.cloned();
    }
    if is_as_before(other) {
        return mine.cloned();
    }
    // An answer or a withdrawal is about the earlier words, so new words outlast it.
    let is_revised = |now: &&Proposal| was.is_none_or(|was| !was.entry.tells_the_same(&now.entry));
    match (mine.filter(is_revised), other.filter(is_revised)) {
        (Some(mine), Some(other)) => {
            let mut both = mine.clone();
            let start = was.map(|was| &was.entry).or(mine.base.as_ref());
            if let Some(start) = start.filter(|start| start.is_live())
                && mine.entry.is_live()
                && other.entry.is_live()
            {
                both.entry = mine.entry.with_changes_of(start, &other.entry);
            }
            Some(both)
        }
        (Some(revised), None) | (None, Some(revised)) => {
            let mut revised = revised.clone();
            // Once the earlier words are approved, only the rest is proposed.
            if let Some(was) = was.filter(|was| was.entry.is_live())
                && was.is_part_of(&theirs.approved)
            {
                revised.entry = revised.shown_on(&was.entry);
                revised.base = Some(was.entry.clone());
            }
            Some(revised)
        }
        (None, None) => mine.and(other).cloned(),
    }
}
