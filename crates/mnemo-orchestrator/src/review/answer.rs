//! Approves, rejects and withdraws proposals, and accepts what is marked as unreviewed.

use std::collections::HashSet;

use mnemo_entry::{Entry, Rejection, Space, State, text};
use mnemo_index::{LogFilter, Row};
use mnemo_wiki::{Action, Receipt, Revision, Version};

use super::Proposed;
use crate::transaction::Transaction;
use crate::{Error, Found, Memory, Outcome, Selector};

impl Memory {
    /// Gives the error that the actor's approval of `proposed` would meet, and writes nothing. `all` are the [proposals](Self::proposals).
    pub fn check_approval(&self, proposed: &Proposed, all: &[Proposed]) -> Result<(), Error> {
        let (memory, parts) = (
            self.part(proposed.shared.as_ref()),
            proposed.answered_with(all, true),
        );
        parts.iter().try_for_each(|part| {
            check_successor(memory, part, &parts)?;
            with_answer(memory, part, None).map(drop)
        })
    }

    /// The same for accepting an [unreviewed](Self::unreviewed) entry.
    pub fn check_acceptance(&self, row: &Row) -> Result<(), Error> {
        let (memory, selector) = (self.part(row.shared.as_ref()), Selector::from(row.id));
        accepted(memory, &selector, &memory.find_to_change(&selector)?, None).map(drop)
    }
}

/// Approves what each selector names, or rejects it for a `reason`. To reject one's own is to withdraw it.
pub(crate) fn answer(
    memory: &Memory,
    selectors: &[Selector],
    reason: Option<&str>,
) -> Result<Outcome, Error> {
    memory.refresh()?;
    let all = memory.proposals()?;
    let mut transaction = Transaction::new(memory, Action::Review)?;
    let (mut met, mut answered) = (HashSet::new(), Vec::new());
    for selector in selectors {
        let Some(named) = memory.proposal(&all, selector)? else {
            let found = memory.find_to_change(selector)?;
            if let Some(entry) = accepted(memory, selector, &found, reason)?
                && met.insert(entry.id)
            {
                let (receipt, at) = (
                    transaction.receipt_among(selectors.len()),
                    found.version.revision,
                );
                if let Err(refusal) = transaction.put(receipt, found.space, entry.clone(), Some(at))
                {
                    transaction.hold_back(&entry, refusal);
                }
            }
            continue;
        };
        let mut parts = named.answered_with(&all, reason.is_none());
        parts.retain(|part| met.insert(part.approved.id));
        if parts.is_empty() {
            continue;
        }
        let receipt = transaction.receipt_among(selectors.len());
        let action = match (reason, named.proposal.by.is(memory.actor())) {
            (None, _) => Action::Review,
            (Some(_), false) => Action::Reject,
            (Some(_), true) => Action::Withdraw,
        };
        answer_parts(
            memory,
            &mut transaction,
            (action, receipt),
            selector,
            &parts,
            reason,
        )?;
        answered.extend(parts);
    }
    let mut outcome = transaction.commit()?;
    for written in &mut outcome.written {
        written.rejected = reason.is_some() && written.space == Space::Project;
        if let Some(part) = answered.iter().find(|it| it.approved.id == written.id) {
            written.title.clone_from(&part.entry().title);
        }
    }
    Ok(outcome)
}

/// Gives one answer to proposals that belong together.
fn answer_parts(
    memory: &Memory,
    transaction: &mut Transaction<'_>,
    (action, receipt): (Action, Receipt),
    selector: &Selector,
    parts: &[&Proposed],
    reason: Option<&str>,
) -> Result<(), Error> {
    for part in parts {
        if action == Action::Review {
            selector.check_shown(part.approved.id, part.stamp, &part.label())?;
            check_successor(memory, part, parts)?;
        }
        let entry = with_answer(memory, part, reason)?;
        if action == Action::Withdraw
            && let Some((note, revision)) = as_personal_again(memory, part)?
        {
            transaction.put_as(Action::Edit, receipt, Space::Personal, note, Some(revision))?;
        }
        let at = Some(part.revision);
        match transaction.put_as(action, receipt, Space::Project, entry.clone(), at) {
            Err(refusal) if parts.len() > 1 => return Err(refusal),
            Err(refusal) => transaction.hold_back(&entry, refusal),
            Ok(()) => {}
        }
    }
    Ok(())
}

/// Makes the proposals that `receipt` rejected wait again. `None` if it rejected none.
/// An ordinary undo sees no change in such a write, since the approved state is the same.
pub(crate) fn undo_rejection(memory: &Memory, receipt: Receipt) -> Result<Option<Outcome>, Error> {
    let mut filter = LogFilter::default();
    (filter.receipt, filter.action) = (Some(receipt), Some(Action::Reject));
    let rejections = memory.log(&filter)?;
    if rejections.is_empty() {
        return Ok(None);
    }
    let (wiki, mut transaction) = (
        memory.stored_wiki()?,
        Transaction::new(memory, Action::Undo)?,
    );
    transaction.undoes = Some(receipt);
    let mut met = HashSet::new();
    for line in rejections.iter().filter(|line| met.insert(line.id)) {
        let history = wiki.history(line.id)?;
        let at = history
            .iter()
            .position(|it| it.change.receipt == line.change.receipt);
        let before = at.and_then(|at| Version::review_state(&history[..at]));
        let (Some(before), Some(mut now), Some(head)) =
            (before, Version::review_state(&history), history.last())
        else {
            continue;
        };
        let is_own = |it: &Rejection| it.by.is(memory.actor());
        let undone = now.proposals.iter_mut().find(|it| {
            let was = before.waiting_of(&it.by);
            it.rejected.as_ref().is_some_and(is_own)
                && was.is_some_and(|was| was.entry.tells_the_same(&it.entry))
        });
        let Some(undone) = undone else {
            return Err(Error::refused(
                format!("you have not rejected a proposal for \"{}\"", line.title),
                "its author can propose it again",
            ));
        };
        undone.rejected = None;
        transaction.put(
            transaction.receipt(),
            Space::Project,
            now.into_entry(),
            Some(head.revision),
        )?;
    }
    transaction.commit().map(Some)
}

/// An entry that is marked as unreviewed, without the mark.
fn accepted(
    memory: &Memory,
    selector: &Selector,
    found: &Found,
    reason: Option<&str>,
) -> Result<Option<Entry>, Error> {
    let (mut entry, key) = (found.entry().clone(), found.label());
    if reason.is_some() {
        return Err(Error::invalid(
            format!("nobody has proposed a change to {key}"),
            "edit or delete the entry instead",
        ));
    }
    if !entry.unreviewed {
        return Ok(None);
    }
    selector.check_shown(entry.id, super::stamp(&entry.as_lines()), &key)?;
    if entry.skipped_review()
        && found.space == Space::Project
        && memory.review_level()?.covers(&entry)
    {
        check_person(memory, &key)?;
        let history = memory.stored_wiki()?.history(entry.id)?;
        if Version::last_editor(&history).is_some_and(|editor| editor.is(memory.actor())) {
            return Err(own_work(&key, "change"));
        }
    }
    entry.unreviewed = false;
    Ok(Some(entry))
}

/// The entry to store.
fn with_answer(memory: &Memory, proposed: &Proposed, reason: Option<&str>) -> Result<Entry, Error> {
    let (key, author) = (proposed.label(), &proposed.proposal.by);
    let is_own = author.is(memory.actor());
    if !(is_own && reason.is_some()) {
        check_person(memory, &key)?;
    }
    let wiki = memory.stored_wiki()?;
    let stored = wiki.get(proposed.approved.id)?;
    let mut state = stored
        .ok_or_else(|| Error::NotFound(key.clone()))?
        .review_state_in(wiki)?;
    match reason.map(|reason| text::one_line(reason, 1000)) {
        Some(_) if is_own => _ = state.take_proposal(author),
        Some(reason) if reason.is_empty() => {
            return Err(Error::invalid(
                "a rejection needs a reason",
                "say in a sentence why, for its author",
            ));
        }
        Some(reason) => {
            for proposal in state.proposals.iter_mut().filter(|it| it.by.is(author)) {
                proposal.rejected = Some(Rejection::new(memory.actor().clone(), &reason));
            }
        }
        None => {
            let review = memory.review_level()?;
            if is_own
                && (review.covers(&proposed.proposal.entry) || review.covers(&proposed.approved))
            {
                return Err(own_work(&key, "proposal"));
            }
            if proposed.proposal.rejected.is_some() {
                return Err(Error::refused(
                    format!("the proposal for {key} was rejected"),
                    "withdraw it, or make the change again",
                ));
            }
            if !is_own
                && !proposed.proposal.entry.is_live()
                && state.waiting_of(memory.actor()).is_some()
            {
                return Err(Error::refused(
                    format!("to remove {key} would end your own proposal for it"),
                    "withdraw yours first, or reject the removal",
                ));
            }
            if !state.approve(author) {
                return Err(Error::refused(
                    format!(
                        "{author}'s proposal for {key} changes words that have been changed since"
                    ),
                    "its author can edit the entry to bring it up to date, or you can reject it",
                ));
            }
        }
    }
    Ok(state.into_entry())
}

/// An entry must not give way to one that the team does not get.
fn check_successor(memory: &Memory, part: &Proposed, parts: &[&Proposed]) -> Result<(), Error> {
    let removal = &part.proposal.entry;
    let Some(id) = removal
        .successor
        .filter(|_| removal.state == State::Superseded)
    else {
        return Ok(());
    };
    let stored = memory.stored_wiki()?.get(id)?;
    let is_there =
        stored.is_some_and(|it| mnemo_entry::ReviewState::of(it.entry).approved.is_live());
    if is_there
        || parts
            .iter()
            .any(|it| it.approved.id == id && it.proposal.entry.is_live())
    {
        return Ok(());
    }
    Err(Error::refused(
        format!(
            "the entry that was to replace {} is not in the wiki",
            part.label()
        ),
        "reject this proposal",
    ))
}

fn check_person(memory: &Memory, key: &str) -> Result<(), Error> {
    if memory.setup.for_agent {
        return Err(Error::refused(
            format!("{key} waits for a person, and an agent is running this"),
            "a person can answer it in a terminal of their own, or in the pages",
        ));
    }
    Ok(())
}

fn own_work(key: &str, what: &str) -> Error {
    Error::refused(
        format!("{key} is your own {what}"),
        "another person must approve it",
    )
}

/// If `proposed` is a personal entry that its owner shared: that entry, with the words proposed.
fn as_personal_again(
    memory: &Memory,
    proposed: &Proposed,
) -> Result<Option<(Entry, Revision)>, Error> {
    let mut filter = LogFilter::default();
    (filter.entry, filter.action) = (Some(proposed.approved.id), Some(Action::Move));
    let Some(shared) = memory
        .log(&filter)?
        .into_iter()
        .next()
        .filter(|_| !proposed.approved.is_live())
    else {
        return Ok(None);
    };
    (filter.entry, filter.receipt) = (None, Some(shared.change.receipt));
    let Some(left) = memory
        .log(&filter)?
        .into_iter()
        .find(|line| line.space == Space::Personal)
    else {
        return Ok(None);
    };
    let (history, words) = (
        memory.wiki(Space::Personal)?.history(left.id)?,
        proposed.entry(),
    );
    let [.., before, last] = &history[..] else {
        return Ok(None);
    };
    let mut entry = before.entry.clone();
    (entry.title, entry.description, entry.body) = (
        words.title.clone(),
        words.description.clone(),
        words.body.clone(),
    );
    Ok((entry.is_live() && last.revision == left.revision).then_some((entry, last.revision)))
}
