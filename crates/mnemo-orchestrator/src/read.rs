//! Search, lists, whole pages, history and the log.

use std::collections::BTreeMap;

use mnemo_entry::{EntryId, Form, Space, links};
use mnemo_index::{Areas, Filter, Hit, LogFilter, Logged, Order, Row};
use mnemo_wiki::Version;
use serde::Serialize;

use crate::{Error, Found, Memory, Selector};

/// The title of the page that all `feedback` entries of a project make up.
pub const WORKING_AGREEMENTS: &str = "Working agreements";

/// Whether `text` names Working agreements, as a title or as a page name.
pub fn is_working_agreements(text: &str) -> bool {
    let text = text.trim();
    text.strip_suffix(".md")
        .unwrap_or(text)
        .replace(['-', '_'], " ")
        .eq_ignore_ascii_case(WORKING_AGREEMENTS)
}

/// An entry with all that belongs to it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Document {
    /// The entry.
    #[serde(flatten)]
    pub found: Found,
    /// Its page's path or URL.
    pub path: Option<String>,
    /// The sections that were appended to it, oldest first.
    pub sections: Vec<Found>,
    /// The links in its text.
    #[serde(rename = "linksTo")]
    pub links: Vec<Linked>,
    /// The entries that link to it.
    pub backlinks: Vec<Row>,
    /// Its other versions, while a conflict is open.
    pub versions: Vec<Row>,
}

/// One link of an entry.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Linked {
    /// The target as the author wrote it.
    pub target: String,
    /// The entry it leads to. A team entry's link never leads to a personal one.
    pub entry: Option<Row>,
}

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

    /// An entry with its sections, links and backlinks.
    pub fn read(&self, selector: impl Into<Selector>) -> Result<Document, Error> {
        let found = self.find(selector)?;
        let entry = found.entry();
        let mut resolved = self.resolve_links(found.space, &entry.body, &entry.links)?;
        let mut links: Vec<Linked> = Vec::new();
        let mut seen = std::collections::HashSet::new();
        for link in links::find(&entry.body)
            .into_iter()
            .filter(|link| seen.insert(link.target.clone()))
        {
            let row = resolved
                .remove(&link.target)
                .map(|id| self.follow(id))
                .transpose()?
                .flatten();
            links.push(Linked {
                target: link.target,
                entry: row,
            });
        }
        let mut filter = self.filter();
        filter.links_to = Some(entry.id);
        let backlinks = self.rows(&filter)?;
        let sections = self.sections(found.space, Some(entry.id))?;
        (filter.links_to, filter.conflicts_only) = (None, true);
        let first = entry.conflict_of.unwrap_or(entry.id);
        let mut versions = self.rows(&filter)?;
        versions.retain(|row| row.id != entry.id && row.conflict_of.unwrap_or(row.id) == first);
        Ok(Document {
            path: self.locate(&found),
            found,
            sections,
            links,
            backlinks,
            versions,
        })
    }

    /// The sections of Working agreements that hold in the live area, oldest first.
    pub fn working_agreements(&self) -> Result<Vec<Found>, Error> {
        self.wiki(Space::Project)?;
        self.refresh()?;
        self.sections(Space::Project, None)
    }

    pub(crate) fn sections(
        &self,
        space: Space,
        page: Option<EntryId>,
    ) -> Result<Vec<Found>, Error> {
        let mut filter = self.filter();
        (filter.space, filter.form, filter.parent, filter.order) =
            (Some(space), Some(Form::Section), Some(page), Order::Key);
        if page.is_none() {
            filter.areas = Areas::Visible(self.area().cloned());
        }
        self.rows(&filter)?
            .into_iter()
            .filter_map(|row| self.get(space, row.id).transpose())
            .collect()
    }

    /// The entries that a text in `space` links to: those it was `known` to, else by name.
    pub(crate) fn resolve_links(
        &self,
        space: Space,
        body: &str,
        known: &BTreeMap<String, EntryId>,
    ) -> Result<BTreeMap<String, EntryId>, Error> {
        let mut resolved = BTreeMap::new();
        let mut open = std::collections::BTreeSet::new();
        let found = links::find(body);
        if !found.is_empty() {
            self.level()?;
        }
        let may_link = |row: &Row| space == Space::Personal || row.space == Space::Project;
        for target in found
            .into_iter()
            .map(|link| link.target)
            .collect::<std::collections::BTreeSet<_>>()
        {
            match known
                .get(&target)
                .map(|id| self.follow(*id))
                .transpose()?
                .flatten()
                .filter(may_link)
            {
                Some(row) => drop(resolved.insert(target, row.id)),
                None => drop(open.insert(target)),
            }
        }
        if !open.is_empty() {
            let rows = self.rows(&self.filter())?;
            let targets = targets_of(rows.iter().filter(|row| may_link(row)));
            resolved.extend(
                open.into_iter()
                    .filter_map(|target| Some((target.clone(), targets.resolve(&target)?.1))),
            );
        }
        Ok(resolved)
    }
}

/// Everything that these entries can be linked by: name, key and source file.
pub(crate) fn targets_of<'a>(
    rows: impl Iterator<Item = &'a Row> + Clone,
) -> links::Targets<(Space, EntryId)> {
    let mut targets = links::Targets::default();
    for row in rows.clone() {
        targets.insert(&row.name, (row.space, row.id));
    }
    for row in rows {
        let stem = row
            .source_file
            .as_deref()
            .and_then(mnemo_entry::note::markdown_stem);
        for alias in row
            .key
            .iter()
            .map(ToString::to_string)
            .chain(stem.map(str::to_owned))
        {
            targets.insert(&alias, (row.space, row.id));
        }
    }
    targets
}
