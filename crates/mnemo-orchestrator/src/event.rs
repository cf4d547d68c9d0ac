//! Events for the audit log that change no entry.

use mnemo_entry::{Entry, EntryId, Form, Space, State};
use mnemo_wiki::Action;

use crate::transaction::Transaction;
use crate::{Error, Memory};

impl Memory {
    /// Records in the personal space that auto memory went off while a local write was pending.
    ///
    /// `pending` names that write. However often and by however many processes this is called
    /// for it, the audit log gets one `knowledge.local_off`.
    pub fn settle_local_write(&self, pending: &str) -> Result<(), Error> {
        let id = EntryId::derived(&[b"local_off", pending.as_bytes()]);
        let mut event = Entry::new(id, Form::Source, self.actor().clone(), self.now());
        (event.state, event.project) = (State::Event, self.project().cloned());
        let mut transaction = Transaction::new(self, Action::LocalOff)?;
        transaction.put(transaction.receipt(), Space::Personal, event, None)?;
        match transaction.commit_one() {
            Ok(_) | Err(Error::Changed { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }
}
