//! A new entry that its writer files again, for other readers.

use mnemo_entry::{EntryType, Space, State};
use mnemo_wiki::{Action, Receipt};

use crate::add::private_matter;
use crate::transaction::Transaction;
use crate::{
    Command, Error, Found, HeldBack, Layer, Memory, NewEntry, Outcome, OutcomeKind, Selector,
};

impl Memory {
    /// Whether `new` is for the readers that `found` has, so that an edit can take the place of a [`Command::Refile`].
    pub fn is_for_readers_of(&self, new: &NewEntry, found: &Found) -> bool {
        let is_personal = new.scope == Some(Layer::Desk)
            || new.entry_type == Some(EntryType::User)
            || self.project().is_none();
        match found.space {
            Space::Project => !is_personal && new.shared == found.shared,
            Space::Personal => {
                is_personal || private_matter(self, new).is_ok_and(|it| it.is_some())
            }
        }
    }
}

/// Unlike a move and an edit, this gives neither set of readers the text that was meant for the other.
pub(crate) fn refile(memory: &Memory, old: &Selector, new: NewEntry) -> Result<Outcome, Error> {
    let old = memory.find_to_change(old)?;
    if memory.has_sections(&old)? {
        return Err(Error::refused(
            format!("{} is a page with sections", old.label()),
            "move it instead",
        ));
    }
    let mut outcome = memory.run(Command::Add(new))?;
    if outcome.entries().iter().any(|it| it.id == old.entry().id) {
        return Ok(outcome);
    }
    // An entry that was there before has a receipt of its own, whose undo would delete it.
    outcome
        .receipt
        .take_if(|_| outcome.kind != OutcomeKind::Wrote);
    outcome.kind = OutcomeKind::Several;
    match remove(memory, &old, outcome.receipt) {
        Ok(removal) => outcome.add(removal),
        // The new entry is stored, and an error would say that nothing is.
        Err(error) => outcome.held_back.push(HeldBack {
            id: old.entry().id,
            key: old.entry().key.clone(),
            reason: format!("it could not be deleted: {error}"),
        }),
    }
    Ok(outcome)
}

fn remove(memory: &Memory, old: &Found, receipt: Option<Receipt>) -> Result<Outcome, Error> {
    let part = memory.part(old.shared.as_ref()).without_shared()?;
    let mut transaction = Transaction::new(&part, Action::Delete)?;
    transaction.given = receipt.or(transaction.given);
    transaction.remove(transaction.receipt(), old, State::Deleted, None, false)?;
    Ok(part.mark_shared(transaction.commit()?))
}
