//! Whole pages, with their sections and links.

use std::collections::BTreeMap;

use mnemo_entry::{EntryId, Form, Space, links};
use mnemo_index::{Areas, Order, Row};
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
