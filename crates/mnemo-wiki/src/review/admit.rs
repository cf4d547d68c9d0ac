//! The rule that turns a write into a proposal, or lets it answer one.

use mnemo_entry::{Author, Entry, Proposal, Rejection, ReviewState, State};

use super::Review;
use crate::{Action, Change, Version, WikiClient, WikiError, Write};

impl Review {
    /// Makes `write` what may be stored over `stored`. A change that needs approval becomes its actor's
    /// proposal. Those of others stay, unless it answers one and `may_judge` says so of its author.
    pub fn admit(
        self,
        wiki: &dyn WikiClient,
        stored: Option<&Version>,
        write: &mut Write,
        may_judge: &dyn Fn(&Author) -> bool,
    ) -> Result<(), WikiError> {
        let is_concerned = |entry: &Entry| self.covers(entry) || entry.has_proposals();
        let must_wait = waits_for_successor(wiki, &write.entry)?;
        if !must_wait
            && !is_concerned(&write.entry)
            && !stored.is_some_and(|stored| is_concerned(&stored.entry))
        {
            return Ok(());
        }
        write.entry.normalise();
        let (change, actor) = (&write.change, &write.change.actor);
        let mut sent = ReviewState::of(write.entry.clone());
        let mut now = match stored {
            Some(stored) => stored.review_state_in(wiki)?,
            None => ReviewState::of(write.entry.tombstone(State::Undone, change.at)),
        };
        let before = now.approved.clone();
        let earlier = now.take_proposal(actor);
        let mut own = own_proposal(&sent, &now, actor);
        take_rejections(&mut now, &sent, actor, may_judge);
        let mut editor = take_approvals(&mut now, &mut sent, change, may_judge);

        // A branch's version was approved as that, so its merge needs no second approval.
        let is_promotion = sent.approved.is_promotion_of(&now.approved);
        let is_change = !is_promotion && !sent.approved.tells_the_same(&now.approved);
        if is_promotion && change.action == Action::Branch {
            editor = editor.or(change.editor.clone());
        }
        if is_change && (must_wait || self.covers(&sent.approved) || self.covers(&now.approved)) {
            if sent.approved.is_live() {
                now.approved.pinned = sent.approved.pinned;
            }
            let entry = with_waiting_words(sent.approved, own);
            let mut proposal = Proposal::new(actor.clone(), change.at, entry);
            proposal.base = Some(now.approved.clone()).filter(Entry::is_live);
            own = Some(proposal);
        } else {
            if is_change && !sent.approved.same_words(&now.approved) {
                editor = Some(actor.clone());
            }
            now.approved = sent.approved;
        }
        if before.is_live() && !now.approved.is_live() {
            now.proposals.clear();
        }
        let own = revised(earlier, own, &now.approved, change);
        now.proposals.extend(own);

        // Whoever has seen a proposal in the entry's place could not tell from that who wrote the approved words.
        editor.take_if(|_| before.is_live() && before.same_words(&now.approved));
        if editor.is_none() && stored.is_some() && now.approved.is_live() {
            editor = Version::last_editor(&wiki.history(write.entry.id)?).cloned();
        }
        (write.change.editor, write.entry) = (editor, now.into_entry());
        Ok(())
    }
}

/// Whether `entry` gives way to one that is only proposed. If that were rejected, the team would have neither.
fn waits_for_successor(wiki: &dyn WikiClient, entry: &Entry) -> Result<bool, WikiError> {
    let successor = entry.successor.filter(|_| entry.state == State::Superseded);
    let stored = successor.map(|id| wiki.get(id)).transpose()?.flatten();
    Ok(
        stored
            .is_some_and(|it| it.entry.is_live() && !ReviewState::of(it.entry).approved.is_live()),
    )
}

/// The actor's proposal in a write. The page of a new entry is a proposal too, whoever edits it.
fn own_proposal(sent: &ReviewState, now: &ReviewState, actor: &Author) -> Option<Proposal> {
    let is_edited = |it: &&Proposal| {
        let known = now.of_person(&it.by);
        !sent.approved.is_live() && known.is_none_or(|known| !known.entry.tells_the_same(&it.entry))
    };
    let own = sent.of_person(actor);
    let mut own = own
        .or_else(|| sent.proposals.iter().find(is_edited))?
        .clone();
    own.by = actor.clone();
    Some(own)
}

/// Takes over the rejections that `actor` gives or takes back in `sent`.
fn take_rejections(
    now: &mut ReviewState,
    sent: &ReviewState,
    actor: &Author,
    may_judge: &dyn Fn(&Author) -> bool,
) {
    for known in &mut now.proposals {
        let answered = sent.of_person(&known.by);
        let answered = answered.filter(|it| it.entry.tells_the_same(&known.entry));
        match (&known.rejected, answered.map(|it| &it.rejected)) {
            (None, Some(Some(said))) if may_judge(&known.by) => {
                known.rejected = Some(Rejection::new(actor.clone(), &said.reason));
            }
            (Some(given), Some(None)) if given.by.is(actor) => known.rejected = None,
            _ => {}
        }
    }
}

/// Approves the proposals that `sent` has taken into its approved state, and gives the last one's author.
/// A sync carries several answers as one write.
fn take_approvals(
    now: &mut ReviewState,
    sent: &mut ReviewState,
    change: &Change,
    may_judge: &dyn Fn(&Author) -> bool,
) -> Option<Author> {
    if sent.approved.tells_the_same(&now.approved) && !change.action.is_answer() {
        return None;
    }
    let mut taken = now.approve_as_in(sent, may_judge);
    // An older mnemo approves the whole proposed text, which lacks what was approved since.
    if let [only] = &taken[..]
        && only.entry.tells_the_same(&sent.approved)
        && !now.approved.tells_the_same(&sent.approved)
    {
        sent.approved = now.approved.clone();
    }
    taken.pop().map(|last| last.by)
}

/// A page shows the approved words, so an edit of it adds to what its author has proposed.
fn with_waiting_words(edited: Entry, own: Option<Proposal>) -> Entry {
    let Some(own) = own.filter(|own| own.rejected.is_none() && edited.is_live()) else {
        return edited;
    };
    match (own.applied_to(&edited), &own.base) {
        (Some(both), Some(_)) if both.is_live() => both,
        (None, Some(base)) => edited.with_changes_of(base, &own.entry),
        _ => edited,
    }
}

/// The actor's proposal after a write that has `own` in place of `earlier`.
fn revised(
    earlier: Option<Proposal>,
    own: Option<Proposal>,
    approved: &Entry,
    change: &Change,
) -> Option<Proposal> {
    let Some(mut own) = own else {
        // A command does not see a rejected proposal, so it says nothing about one.
        let is_unaware = change.seen.is_none() && !change.action.is_answer();
        return earlier.filter(|it| is_unaware && it.rejected.is_some());
    };
    // Only another person's write makes or changes a rejection.
    if own.rejected.is_some() {
        return earlier;
    }
    let earlier = earlier.filter(|earlier| earlier.rejected.is_none());
    if own.base.is_none() && approved.is_live() {
        let base = earlier.as_ref().and_then(|earlier| earlier.base.clone());
        own.base = base.or_else(|| Some(approved.clone()));
    }
    own.at = change.at;
    match earlier.filter(|it| (it.shown_on(approved)).tells_the_same(&own.shown_on(approved))) {
        Some(same) if same.applied_to(approved).is_none() => return Some(same),
        Some(same) => own.at = same.at,
        None => {}
    }
    Some(own)
}
