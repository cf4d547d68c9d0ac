//! Lists, history and the log.

use std::collections::BTreeSet;

use mnemo_entry::{Area, Entry, Space, State};
use mnemo_index::{Filter, LogFilter, Logged, Lookup, Order, Row};
use mnemo_wiki::Version;

use crate::{Error, Found, Memory, Selector};

impl Memory {
    /// Like [`list`](Self::list) as of the last [`refresh`](Self::refresh), for several lists in a row.
    pub fn list_without_refresh(&self, filter: &Filter) -> Result<Vec<Row>, Error> {
        let mut rows = self.rows(&self.scoped(filter))?;
        self.credit_clashes(&mut rows)?;
        Ok(rows)
    }

    /// How many entries pass `filter`, as of the last [`refresh`](Self::refresh).
    pub fn count(&self, filter: &Filter) -> Result<usize, Error> {
        self.query(|index| index.count(&self.scoped(filter)))
    }

    /// The project's areas that have an entry, as of the last [`refresh`](Self::refresh).
    pub fn areas(&self) -> Result<BTreeSet<Area>, Error> {
        let mut filter = self.filter();
        filter.wikis = self.own_labels();
        self.query(|index| index.areas(&filter))
    }

    /// The entries that pass `filter`, hand edits included.
    pub fn list(&self, filter: &Filter) -> Result<Vec<Row>, Error> {
        self.refresh()?;
        self.list_without_refresh(filter)
    }

    /// The imported instructions that wait for [`Command::Review`](crate::Command::Review).
    pub fn unreviewed(&self) -> Result<Vec<Row>, Error> {
        self.refresh()?;
        self.unreviewed_without_refresh()
    }

    /// The same as of the last [`refresh`](Self::refresh).
    pub fn unreviewed_without_refresh(&self) -> Result<Vec<Row>, Error> {
        let mut filter = self.listing_filter();
        filter.lookup = Some(Lookup::Unreviewed);
        self.list_without_refresh(&filter)
    }

    /// The revisions that pass `filter`, newest first: the receipts and the audit log.
    pub fn log(&self, filter: &LogFilter) -> Result<Vec<Logged>, Error> {
        self.refresh()?;
        let mut filter = filter.clone();
        filter.wikis = self.labels();
        filter.project = self.project().cloned();
        self.query(|index| index.log(&filter))
    }

    /// Every revision of an entry, oldest first. The entry may have left the wiki.
    pub fn history(&self, selector: impl Into<Selector>) -> Result<(Space, Vec<Version>), Error> {
        let found = self.find_any(&selector.into())?;
        Ok((
            found.space,
            self.wiki_of(&found)?.history(found.entry().id)?,
        ))
    }

    /// The entry as it was stored before and after a write of the [log](Self::log). An event has neither.
    pub fn sides_of_write(&self, write: &Logged) -> Result<Option<[Entry; 2]>, Error> {
        let mut shared = self.shared.iter();
        let part = shared.find(|it| it.own_labels().contains(&write.wiki));
        let history = part.unwrap_or(self).wiki(write.space)?.history(write.id)?;
        let at = |revision| history.iter().find(|it| it.revision == revision);
        let after = at(write.revision).filter(|_| write.state != State::Event);
        Ok(after.map(|Version { entry, .. }| {
            let before = write.parent.and_then(at).map(|it| it.entry.clone());
            let nothing = || entry.tombstone(State::Undone, entry.created);
            [before.unwrap_or_else(nothing), entry.clone()]
        }))
    }

    /// Every live entry that passes `filter`, whole, in the order of their keys.
    pub fn export(
        &self,
        filter: &Filter,
    ) -> Result<impl Iterator<Item = Result<Found, Error>>, Error> {
        let mut filter = filter.clone();
        filter.order = Order::Key;
        let found = self
            .list(&filter)?
            .into_iter()
            .filter_map(|row| match row.branches.only_on {
                Some(_) => self.get_anywhere(row.space, row.id).transpose(),
                None => self.get(row.space, row.id).transpose(),
            });
        Ok(found.filter(|found| found.as_ref().map_or(true, |found| found.entry().is_live())))
    }
}
