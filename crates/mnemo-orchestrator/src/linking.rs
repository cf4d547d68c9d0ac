//! Where a link leads. Reading, writing, backlinks, the pages and the checkup all ask here.

mod mentions;

use std::collections::{BTreeMap, HashSet};

use mnemo_entry::links::{self, Link, Mention, Targets};
use mnemo_entry::{Entry, EntryId, Key, Space, note};
use mnemo_index::{Lookup, Row};
use serde::Serialize;

use crate::content::public;
use crate::{Error, Found, Memory};

/// How many successors a link is followed through.
const MOST_SUCCESSORS: usize = 1000;

/// One link of an entry.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Linked {
    /// The target as the author wrote it.
    pub target: String,
    /// The entry it leads to. A team entry's link never leads to a personal one, and a shared entry's stays in its wiki.
    pub entry: Option<Row>,
}

impl Memory {
    /// The links in an entry's text, each target once. A path in backticks is one only if it leads to an entry.
    pub fn links_of(&self, found: &Found) -> Result<Vec<Linked>, Error> {
        let leads = self.leads_of(found)?.into_iter();
        let mut linked = Vec::from_iter(leads.map(|(link, entry)| Linked {
            target: link.target,
            entry,
        }));
        let mut seen = HashSet::<_>::from_iter(linked.iter().map(|link| link.target.clone()));
        for mention in links::mentions(&found.entry().body) {
            if seen.insert(mention.target.clone())
                && let Some(row) = self
                    .part(found.shared.as_ref())
                    .mentioned(found, &mention)?
            {
                linked.push(Linked {
                    target: mention.target,
                    entry: Some(row),
                });
            }
        }
        Ok(linked)
    }

    /// The links in `entries` that lead to no entry, each target once an entry.
    pub fn dangling_links<'a>(
        &self,
        entries: &'a [Found],
    ) -> Result<Vec<(&'a Found, Link)>, Error> {
        let mut dangling = Vec::new();
        for found in entries {
            dangling.extend(
                self.leads_of(found)?
                    .into_iter()
                    .filter(|(_, row)| row.is_none())
                    .map(|(link, _)| (found, link)),
            );
        }
        Ok(dangling)
    }

    /// What an entry stores of its links. One inside a private passage must leave no trace.
    pub(crate) fn tie_links(
        &self,
        space: Space,
        entry: &Entry,
    ) -> Result<BTreeMap<String, EntryId>, Error> {
        let leads = self.leads(space, &public(&entry.body), &entry.links)?;
        Ok(leads
            .into_iter()
            .filter_map(|(link, row)| Some((link.target, row?.id)))
            .collect())
    }

    /// The entries with a link that leads to this one, newest first.
    pub(crate) fn backlinks(&self, to: &Entry) -> Result<Vec<Row>, Error> {
        let tied_to = |id| {
            let mut filter = self.filter();
            filter.lookup = Some(Lookup::LinkingTo(id));
            self.rows(&filter)
        };
        let mut rows = tied_to(to.id)?;
        // The others reach it by its name, or through an entry whose place it took.
        let mut names = Vec::from_iter(link_names(to));
        names.extend(mention_names(&to.name, to.source_file()));
        let mut candidates = Vec::new();
        let mut replaced = self.filter();
        replaced.tombstones = true;
        let (mut open, mut met) = (vec![to.id], HashSet::from([to.id]));
        while let Some(id) = open.pop() {
            replaced.lookup = Some(Lookup::ReplacedBy(id));
            for earlier in self
                .rows(&replaced)?
                .into_iter()
                .filter(|row| met.insert(row.id))
            {
                candidates.extend(tied_to(earlier.id)?);
                names.extend(mention_names(&earlier.name, earlier.source_file.as_deref()));
                open.push(earlier.id);
            }
        }
        let mut named = self.filter();
        named.lookup = Some(Lookup::LinkingToNames(names));
        candidates.extend(self.rows(&named)?);
        let mut seen: HashSet<EntryId> = rows.iter().map(|row| row.id).collect();
        for row in candidates.into_iter().filter(|row| seen.insert(row.id)) {
            if let Some(found) = self.get(row.space, row.id)?
                && (self.links_of(&found)?.iter())
                    .any(|link| link.entry.as_ref().is_some_and(|row| row.id == to.id))
            {
                rows.push(row);
            }
        }
        rows.sort_by_key(|row| std::cmp::Reverse(row.updated));
        Ok(rows)
    }

    fn leads_of(&self, found: &Found) -> Result<Vec<(Link, Option<Row>)>, Error> {
        let (part, entry) = (self.part(found.shared.as_ref()), found.entry());
        part.leads(found.space, &entry.body, &entry.links)
    }

    /// Each link of a text in `space` leads to the entry that it is `tied` to, or to that one's
    /// successor, or else to the entry of that name.
    fn leads(
        &self,
        space: Space,
        text: &str,
        tied: &BTreeMap<String, EntryId>,
    ) -> Result<Vec<(Link, Option<Row>)>, Error> {
        let mut found = links::find(text);
        let mut seen = HashSet::new();
        found.retain(|link| seen.insert(link.target.clone()));
        if !found.is_empty() {
            self.level()?;
        }
        let may_link = |row: &Row| space == Space::Personal || row.space == Space::Project;
        let lead = |link: Link| {
            if let Some(row) = self
                .follow(tied.get(&link.target).copied())?
                .filter(may_link)
            {
                return Ok((link, Some(row)));
            }
            let mut filter = self.filter();
            filter.lookup = Some(Lookup::Called(link.target.clone()));
            let mut rows = self.rows(&filter)?;
            rows.retain(may_link);
            let named_in = |is_shared: bool| {
                let rows = rows.iter().filter(|row| row.shared.is_some() == is_shared);
                targets_of(rows).resolve(&link.target)
            };
            let named = named_in(false).or_else(|| named_in(true));
            Ok((
                link,
                rows.into_iter()
                    .find(|row| named == Some((row.space, row.id))),
            ))
        };
        found.into_iter().map(lead).collect()
    }

    /// The live row of an entry, or of the one that took its place.
    pub(crate) fn follow(&self, mut next: Option<EntryId>) -> Result<Option<Row>, Error> {
        let mut filter = self.filter();
        filter.tombstones = true;
        for _ in 0..MOST_SUCCESSORS {
            let Some(id) = next else { break };
            filter.lookup = Some(Lookup::Ids(vec![id]));
            match self.rows(&filter)?.pop() {
                Some(row) if row.state.is_live() => return Ok(Some(row)),
                row => next = row.and_then(|row| row.successor),
            }
        }
        Ok(None)
    }
}

/// Everything that an entry can be linked by: name, key and source file.
pub(crate) fn link_names(entry: &Entry) -> impl Iterator<Item = String> {
    other_names(entry.key.as_ref(), entry.source_file()).chain([entry.name.clone()])
}

/// The names under which the index keeps the mentions that may mean an entry.
fn mention_names(name: &str, file: Option<&str>) -> Vec<String> {
    Vec::from_iter(file.into_iter().chain([name]).map(Mention::index_name))
}

fn other_names(key: Option<&Key>, file: Option<&str>) -> impl Iterator<Item = String> {
    let stem = file.and_then(note::markdown_stem).map(str::to_owned);
    key.map(Key::to_string).into_iter().chain(stem)
}

/// The same for several entries. One's name wins over another's key or source file.
pub(crate) fn targets_of<'a>(
    rows: impl Iterator<Item = &'a Row> + Clone,
) -> Targets<(Space, EntryId)> {
    let names = rows
        .clone()
        .map(|row| (row.name.clone(), (row.space, row.id)));
    let others = rows.flat_map(|row| {
        other_names(row.key.as_ref(), row.source_file.as_deref())
            .map(|name| (name, (row.space, row.id)))
    });
    names.chain(others).collect()
}
