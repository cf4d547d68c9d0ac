//! Lists, history and the log.

use mnemo_entry::Space;
use mnemo_index::{Filter, LogFilter, Logged, Order, Row};
use mnemo_wiki::Version;

use crate::{Error, Found, Memory, Selector};

impl Memory {
    /// Like [`list`](Self::list) as of the last [`refresh`](Self::refresh), for several lists in a row.
    pub fn list_without_refresh(&self, filter: &Filter) -> Result<Vec<Row>, Error> {
        self.rows(&self.scoped(filter))
    }

    /// How many entries pass `filter`, as of the last [`refresh`](Self::refresh).
    pub fn count(&self, filter: &Filter) -> Result<usize, Error> {
        self.query(|index| index.count(&self.scoped(filter)))
    }

    /// The entries that pass `filter`, hand edits included.
    pub fn list(&self, filter: &Filter) -> Result<Vec<Row>, Error> {
        self.refresh()?;
        self.rows(&self.scoped(filter))
    }

    /// The imported instructions that wait for [`Command::Review`](crate::Command::Review).
    pub fn unreviewed(&self) -> Result<Vec<Row>, Error> {
        let mut rows = self.list(&self.listing_filter())?;
        rows.retain(|row| row.unreviewed && !row.proposed);
        Ok(rows)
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
