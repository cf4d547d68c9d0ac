//! One entry takes the place of others: the pick in a conflict, or the best of several duplicates.

use std::collections::HashSet;

use mnemo_entry::{EntryId, Space, State, links};
use mnemo_wiki::Action;

use crate::dangling::{Lead, LinkMap};
use crate::transaction::Transaction;
use crate::{Error, Found, Memory, Report, Selector};

impl Memory {
    /// Retires `others` in favour of `keep`, under one receipt. Links to them lead to `keep` from then on.
    /// If one of them cannot be retired, none is.
    pub fn supersede(
        &self,
        keep: impl Into<Selector>,
        others: impl IntoIterator<Item = impl Into<Selector>>,
    ) -> Result<Report, Error> {
        let keep = self.find(keep)?;
        let mut transaction = Transaction::new(self, Action::Supersede)?;
        let receipt = transaction.receipt();
        let mut retired = HashSet::new();
        for selector in others {
            let other = self.find_to_change(selector)?;
            self.may_supersede(&keep, &other)?;
            if retired.insert(other.entry().id) {
                transaction.remove(
                    receipt,
                    &other,
                    State::Superseded,
                    Some(keep.entry().id),
                    true,
                )?;
            }
        }
        // A tombstone has no name, so a link that finds its entry by name alone is tied to it now.
        let map = LinkMap::of(self)?;
        for found in self.export(&self.filter())? {
            let found = found?;
            let loose = links::find(&found.entry().body)
                .into_iter()
                .filter_map(|link| match map.lead(&found, &link) {
                    Lead::ByName(id) if retired.contains(&id) => Some((link.target, id)),
                    _ => None,
                });
            let loose: Vec<_> = loose.collect();
            if !loose.is_empty() && !found.entry().external && !retired.contains(&found.entry().id)
            {
                let mut entry = found.entry().clone();
                entry.links.extend(loose);
                transaction.put(receipt, found.space, entry, Some(found.version.revision))?;
            }
        }
        transaction.commit()
    }

    fn may_supersede(&self, keep: &Found, other: &Found) -> Result<(), Error> {
        let (kept, label) = (keep.label(), other.label());
        if keep.entry().id == other.entry().id {
            Err(Error::invalid(
                format!("{kept} cannot supersede itself"),
                "name the entry to keep first, then the others",
            ))
        } else if keep.space == Space::Personal && other.space == Space::Project {
            Err(Error::refused(
                format!(
                    "{kept} is personal, so the team would lose {label} and get nothing for it"
                ),
                format!(
                    "keep {label} instead, or first run `mnemo-cli knowledge move {kept} --to project`"
                ),
            ))
        } else if !self
            .sections(other.space, Some(other.entry().id))?
            .is_empty()
        {
            Err(Error::refused(
                format!("{label} is a page with sections"),
                "keep that page instead, or supersede its sections first",
            ))
        } else if !self
            .versions_of(
                other.space,
                other.entry().conflict_of.unwrap_or(other.entry().id),
            )?
            .is_empty()
        {
            Err(Error::refused(
                format!("{label} has another version"),
                "first pick one with `mnemo-cli knowledge resolve KEY`",
            ))
        } else {
            Ok(())
        }
    }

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
    fn versions_of(&self, space: Space, first: EntryId) -> Result<Vec<Found>, Error> {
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
