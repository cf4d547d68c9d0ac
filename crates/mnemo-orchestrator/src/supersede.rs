//! One entry takes the place of others: the pick in a conflict, or the best of several duplicates.

use mnemo_entry::{Space, State};
use mnemo_wiki::Action;

use crate::transaction::Transaction;
use crate::{Error, Found, Memory, Report, Selector};

impl Memory {
    /// Ends a conflict in favour of this version. The entry keeps its first key, and the other
    /// versions stay in the history.
    pub fn resolve(&self, selector: impl Into<Selector>) -> Result<Report, Error> {
        let picked = self.find(selector)?;
        let first = picked.entry().conflict_of.unwrap_or(picked.entry().id);
        let siblings = self.versions_of(picked.space, first)?;
        if siblings.is_empty() {
            return Err(Error::refused(
                format!("{} has no other version", picked.label()),
                "`mnemo-cli knowledge list --conflicts` lists those that have",
            ));
        }
        let mut transaction = Transaction::new(self, Action::Merge)?;
        let receipt = transaction.receipt();
        // Where the first version is gone, or a person's page, the picked one stands on its own.
        let original = self.get(picked.space, first)?.filter(|found| {
            found.entry().is_live()
                && (!found.entry().external || found.entry().id == picked.entry().id)
        });
        let kept = original.unwrap_or_else(|| picked.clone());
        if picked.entry().conflict_of.is_some() {
            let (mut entry, place) = (picked.entry().clone(), kept.entry());
            (entry.id, entry.key, entry.name, entry.author) = (
                place.id,
                place.key.clone(),
                place.name.clone(),
                place.author.clone(),
            );
            (entry.conflict_of, entry.updated) = (None, self.now());
            transaction.put(receipt, kept.space, entry, Some(kept.version.revision))?;
        }
        for sibling in siblings
            .iter()
            .filter(|sibling| sibling.entry().id != kept.entry().id)
        {
            transaction.remove(
                receipt,
                sibling,
                State::Superseded,
                Some(kept.entry().id),
                true,
            )?;
        }
        transaction.commit()
    }

    /// The live conflict siblings of an entry.
    fn versions_of(&self, space: Space, first: mnemo_entry::EntryId) -> Result<Vec<Found>, Error> {
        let mut filter = self.filter();
        (filter.space, filter.conflicts_only) = (Some(space), true);
        let rows = self
            .rows(&filter)?
            .into_iter()
            .filter(|row| row.conflict_of == Some(first));
        rows.filter_map(|row| self.get(space, row.id).transpose())
            .collect()
    }
}
