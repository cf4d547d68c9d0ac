//! Search, lists, history and the log.

use mnemo_entry::Space;
use mnemo_index::{Areas, Filter, Hit, LogFilter, Logged, Order, Row};
use mnemo_wiki::Version;

use crate::{Error, Found, Memory, Selector};

impl Memory {
    /// The entries that best match `query`, hand edits included.
    pub fn search(&self, query: &str, filter: &Filter) -> Result<Vec<Hit>, Error> {
        self.refresh()?;
        self.query(|index| index.search(query, &self.scoped(filter)))
    }

    /// The entries that clearly match a chat's prompt. Only the hits are checked for hand edits.
    pub fn recall(&self, prompt: &str, filter: &Filter) -> Result<Vec<(Row, Found)>, Error> {
        let mut checked = Vec::new();
        // A hit whose page was edited is asked about once more, since it may match no longer.
        for _ in 0..2 {
            self.level()?;
            let hits = self.query(|index| index.recall(prompt, &self.scoped(filter)))?;
            let asked = hits.len();
            checked.clear();
            for Hit { row, .. } in hits {
                let found = self
                    .get(row.space, row.id)?
                    .filter(|found| found.version.revision == row.revision);
                checked.extend(found.map(|found| (row, found)));
            }
            if checked.len() == asked {
                break;
            }
        }
        Ok(checked)
    }

    /// Like [`list`](Self::list) as of the last [`refresh`](Self::refresh), for several lists in a row.
    pub fn list_again(&self, filter: &Filter) -> Result<Vec<Row>, Error> {
        self.rows(&self.scoped(filter))
    }

    /// How many entries pass `filter`, as of the last [`refresh`](Self::refresh).
    pub fn count(&self, filter: &Filter) -> Result<usize, Error> {
        self.query(|index| index.count(&self.scoped(filter)))
    }

    /// How many more entries match, up to 100, in the areas that `filter` does not let through.
    pub fn hits_in_other_areas(&self, query: &str, filter: &Filter) -> Result<usize, Error> {
        let mut filter = self.scoped(filter);
        let Areas::Visible(live) = filter.areas else {
            return Ok(0);
        };
        (filter.areas, filter.limit) = (Areas::Others(live), Some(1));
        if self.rows(&filter)?.is_empty() {
            return Ok(0);
        }
        filter.limit = Some(100);
        Ok(self.query(|index| index.search(query, &filter))?.len())
    }

    /// The entries that pass `filter`, hand edits included.
    pub fn list(&self, filter: &Filter) -> Result<Vec<Row>, Error> {
        self.refresh()?;
        self.rows(&self.scoped(filter))
    }

    /// The revisions that pass `filter`, newest first: the receipts and the audit log.
    pub fn log(&self, filter: &LogFilter) -> Result<Vec<Logged>, Error> {
        self.refresh()?;
        let (scope, mut filter) = (self.filter(), filter.clone());
        (filter.wikis, filter.project) = (scope.wikis, scope.project);
        self.query(|index| index.log(&filter))
    }

    /// Every revision of an entry, oldest first. The entry may have left the wiki.
    pub fn history(&self, selector: impl Into<Selector>) -> Result<(Space, Vec<Version>), Error> {
        let found = self.find_any(&selector.into())?;
        Ok((
            found.space,
            self.wiki(found.space)?.history(found.entry().id)?,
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
            .filter_map(|row| self.get(row.space, row.id).transpose());
        Ok(found.filter(|found| found.as_ref().map_or(true, |found| found.entry().is_live())))
    }
}
