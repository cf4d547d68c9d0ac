//! From what a person or an agent calls an entry, to the entry.

mod selector;

use std::cmp::Reverse;

use mnemo_entry::{Author, BranchMarks, BranchVersion};
use mnemo_entry::{Entry, EntryId, Key, ProjectKey, Space, note, portable_name};
use mnemo_index::{Areas, Filter, Lookup, Row};
use mnemo_wiki::Version;

pub use self::selector::{Selector, WORKING_AGREEMENTS, is_working_agreements};
use crate::{Error, ErrorKind, Fix, Layer, Memory};

/// An entry's current revision, and its space.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Found {
    /// Where it is.
    pub space: Space,
    /// The key of its wiki, if that is a shared one.
    pub shared: Option<ProjectKey>,
    /// What it is now.
    pub version: Version,
    /// Who last changed its title, description or text.
    pub editor: Author,
    /// How it stands to branches.
    pub branches: BranchMarks,
    /// Its versions that wait for a merge.
    pub branch_versions: Vec<BranchVersion>,
}

impl Found {
    /// The entry.
    pub fn entry(&self) -> &Entry {
        &self.version.entry
    }

    /// Its layer.
    pub fn layer(&self) -> Layer {
        match self.shared {
            Some(_) => Layer::Shared,
            None => Layer::of(self.space, self.entry().area.as_ref()),
        }
    }

    /// Its key, or its id if it has none.
    pub fn label(&self) -> String {
        self.entry()
            .key
            .as_ref()
            .map_or_else(|| self.entry().id.to_string(), Key::to_string)
    }

    /// A text that changes whenever one of these entries does.
    pub fn stamp(entries: &[Self]) -> String {
        entries
            .iter()
            .map(|found| found.version.revision.short())
            .collect()
    }

    /// The error for a writer who built on an earlier revision than this one.
    pub fn changed(&self) -> Error {
        Error::Changed {
            entry: self.label(),
            revision: self.version.revision,
            author: self.version.change.actor.clone(),
        }
    }
}

/// The layers, in the order in which a name is looked for.
const LAYERS: [Layer; 4] = [Layer::Area, Layer::Project, Layer::Shared, Layer::Desk];

/// How well an entry fits a selector: the nearer layer wins, and within a layer the name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// Its place in [`LAYERS`].
    distance: usize,
    by: By,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum By {
    Key,
    Name,
    /// Or its source file. Several entries may share these.
    Title,
}

impl Rank {
    /// Whether a page that a person has just made or changed could fit better, which is worth a scan of the files.
    fn may_hide_a_new_page(self) -> bool {
        self.by == By::Title || matches!(LAYERS[self.distance], Layer::Shared | Layer::Desk)
    }
}

impl Memory {
    /// The live entry that `selector` names. It may hold [only on another branch](BranchMarks::only_on).
    pub fn find(&self, selector: impl Into<Selector>) -> Result<Found, Error> {
        let selector = selector.into();
        let found = self.find_any(&selector)?;
        let state = found.entry().state;
        if !state.is_live() {
            let spaces = [found.space, Space::Project];
            let successor = (found.entry().successor)
                .and_then(|id| spaces.iter().find_map(|it| self.get(*it, id).ok()?));
            return Err(Error::Gone {
                entry: found.label(),
                state,
                successor: successor.map(|it| it.label()),
            });
        }
        selector.check_revision(&found)?;
        Ok(found)
    }

    /// Like [`find`](Self::find), for a change. Pages that people wrote on the wiki's host are never rewritten.
    pub(crate) fn find_to_change(&self, selector: &Selector) -> Result<Found, Error> {
        let found = self
            .find(selector.clone())
            .map_err(|error| match error.kind() {
                ErrorKind::NotFound if selector.is_working_agreements() => Error::unmet(
                    "Working agreements is a list of entries, one for each agreement",
                    Fix::NameSection,
                ),
                _ => error,
            })?;
        if found.entry().external {
            let problem = format!(
                "{} was written by a person in the hosted wiki, and mnemo never rewrites such an entry",
                found.label()
            );
            return Err(Error::refused(
                problem,
                "change it there, or file what you learned as an entry of its own",
            ));
        }
        Ok(found)
    }

    /// An entry or its tombstone, by id, as it is in this checkout.
    pub fn get(&self, space: Space, id: EntryId) -> Result<Option<Found>, Error> {
        self.get_nearest(space, id, false)
    }

    /// Like [`get`](Self::get), but an entry that holds only on another branch is as that has it.
    pub(crate) fn get_anywhere(&self, space: Space, id: EntryId) -> Result<Option<Found>, Error> {
        self.get_nearest(space, id, true)
    }

    pub(crate) fn get_stored(&self, space: Space, id: EntryId) -> Result<Option<Found>, Error> {
        let wiki = self.wiki(space)?;
        let Some(version) = wiki.get(id)? else {
            return Ok(None);
        };
        let history = if version.parents.is_empty() || version.change.editor.is_some() {
            Vec::new()
        } else {
            wiki.history(id)?
        };
        let editor = Version::last_editor(&history)
            .unwrap_or(version.editor(None))
            .clone();
        Ok(Some(Found {
            space,
            shared: self.shared_key().cloned(),
            version,
            editor,
            branches: BranchMarks::default(),
            branch_versions: Vec::new(),
        }))
    }

    /// A live entry's row in the index, without a scan for hand edits.
    pub fn row(&self, space: Space, id: EntryId) -> Result<Row, Error> {
        let mut filter = self.listing_filter();
        filter.space = Some(space);
        filter.lookup = Some(Lookup::Ids(vec![id]));
        self.level()?;
        let mut row = self.rows(&filter)?.pop();
        // An index that several people share holds only what is approved.
        if self.setup.shares_index
            && let Some(own) = self
                .get(space, id)?
                .filter(|it| it.version.is_proposal && it.entry().is_live())
        {
            filter.tombstones = true;
            row = row.or(self.rows(&filter)?.pop());
            if let Some(row) = &mut row {
                let entry = own.version.entry;
                (row.state, row.title, row.proposed) = (entry.state, entry.title, true);
            }
        }
        row.ok_or_else(|| Error::NotFound(id.to_string()))
    }

    /// The path or URL of an entry's page.
    pub fn locate(&self, found: &Found) -> Option<String> {
        self.wiki_of(found).ok()?.locate(found.entry())
    }

    /// Like [`find`](Self::find), but an entry that has left the wiki is found too.
    pub(crate) fn find_any(&self, selector: &Selector) -> Result<Found, Error> {
        let row = self.lookup(selector)?.0;
        let found = row
            .map(|row| {
                self.part(row.shared.as_ref())
                    .get_anywhere(row.space, row.id)
            })
            .transpose()?
            .flatten();
        let is_personal = selector
            .text
            .parse::<Key>()
            .is_ok_and(|key| key.prefix() == Key::PERSONAL);
        found.ok_or_else(|| match self.project() {
            None if !is_personal && selector.layer != Some(Layer::Desk) => Error::NoProject,
            _ => Error::NotFound(selector.shown()),
        })
    }

    /// The live entries that `selectors` name, each once, with the sections of those that are pages.
    pub(crate) fn find_with_sections(&self, selectors: &[Selector]) -> Result<Vec<Found>, Error> {
        let mut seen = std::collections::HashSet::new();
        let mut all = Vec::new();
        for selector in selectors {
            let found = self.find_to_change(selector)?;
            let sections = self.sections_of(&found)?;
            selector.check_companions(
                &found,
                &sections,
                "the page's sections have changed since it was shown",
            )?;
            all.extend(
                [found]
                    .into_iter()
                    .chain(sections)
                    .filter(|found| seen.insert((found.space, found.entry().id))),
            );
        }
        Ok(all)
    }

    pub(crate) fn rows(&self, filter: &Filter) -> Result<Vec<Row>, Error> {
        // The filter may be older than the last write.
        let mut filter = filter.clone();
        filter.differing = self.differing();
        self.query(|index| index.list(&filter))
    }

    /// The entries that `selector` fits besides the one that it names.
    pub(crate) fn namesakes(&self, selector: &Selector) -> Result<Vec<Row>, Error> {
        Ok(self.lookup(selector)?.1)
    }

    /// The entry that `selector` names, which is a tombstone only if no live entry fits, and the others that fit.
    pub(crate) fn lookup(&self, selector: &Selector) -> Result<(Option<Row>, Vec<Row>), Error> {
        self.level()?;
        let mut fitting = self.fitting(selector, false)?;
        if fitting
            .first()
            .is_none_or(|(rank, _)| rank.may_hide_a_new_page())
        {
            self.refresh()?;
            fitting = self.fitting(selector, false)?;
        }
        let Some(best) = fitting.first().map(|(rank, _)| *rank) else {
            let gone = self.fitting(selector, true)?.into_iter();
            let last = gone.min_by_key(|(rank, row)| (*rank, Reverse(row.updated)));
            return Ok((last.map(|(_, row)| row), Vec::new()));
        };
        let tied = fitting.iter().filter(|(rank, _)| *rank == best);
        let keys: Vec<String> = tied
            .filter_map(|(_, row)| Some(row.key.as_ref()?.to_string()))
            .take(10)
            .collect();
        if (best.by == By::Title || LAYERS[best.distance] == Layer::Shared) && keys.len() > 1 {
            return Err(Error::Ambiguous {
                selector: selector.shown(),
                keys,
            });
        }
        let mut rows = fitting.into_iter().map(|(_, row)| row);
        Ok((rows.next(), rows.collect()))
    }

    /// The entry with this key or id, else all with this name, title or source file, the best first.
    fn fitting(&self, selector: &Selector, tombstones: bool) -> Result<Vec<(Rank, Row)>, Error> {
        let is_within = |row: &Row| {
            selector
                .layer
                .is_none_or(|layer| layer == Layer::of_row(row))
        };
        let mut filter = self.listing_filter();
        filter.tombstones = tombstones;
        let mut exact = filter.clone();
        let by_id = || selector.text.parse().map(|id| Lookup::Ids(vec![id])).ok();
        exact.lookup = selector.text.parse().map(Lookup::Key).ok().or_else(by_id);
        if exact.lookup.is_some()
            && let Some(row) = self.rows(&exact)?.into_iter().find(is_within)
        {
            return Ok(vec![(
                Rank {
                    distance: 0,
                    by: By::Key,
                },
                row,
            )]);
        }

        let wanted = selector.text.to_lowercase();
        let name = note::markdown_stem(&wanted).unwrap_or(&wanted);
        filter.lookup = Some(Lookup::Called(wanted.clone()));
        filter.areas = Areas::Visible(self.area().cloned());
        let mut rows = self.rows(&filter)?;
        // Names are unique in a wiki, so an area's namesake of another layer's entry has a number.
        let is_namesake = |row: &Row| {
            row.area.is_some()
                && is_renumbered(&row.name, name)
                && portable_name(&row.title) == name
        };
        if let Some(area) = self.area().filter(|_| !rows.is_empty()) {
            filter.lookup = None;
            filter.areas = Areas::Only(area.clone());
            rows.retain(|row| !is_namesake(row));
            rows.extend(self.rows(&filter)?.into_iter().filter(is_namesake));
        }
        let rank = |row: &Row| {
            let file = row
                .source_file
                .as_deref()
                .unwrap_or_default()
                .to_lowercase();
            let is_titled = row.title.to_lowercase() == wanted
                || file == wanted
                || note::markdown_stem(&file) == Some(&wanted);
            let by = if row.name.to_lowercase() == name || is_namesake(row) {
                By::Name
            } else {
                is_titled.then_some(By::Title)?
            };
            let distance = LAYERS
                .iter()
                .position(|layer| *layer == Layer::of_row(row))?;
            (!wanted.is_empty() && is_within(row)).then_some(Rank { distance, by })
        };
        let mut fitting: Vec<_> = rows
            .into_iter()
            .filter_map(|row| Some((rank(&row)?, row)))
            .collect();
        // An entry of this checkout goes before its namesake on another branch.
        let is_here = |(_, row): &(Rank, Row)| row.branches.only_on.is_none();
        if fitting.iter().any(is_here) {
            fitting.retain(is_here);
        }
        fitting.sort_by_key(|(rank, _)| *rank);
        Ok(fitting)
    }
}

pub(crate) fn is_renumbered(name: &str, wished: &str) -> bool {
    name.strip_prefix(wished)
        .and_then(|rest| rest.strip_prefix('-'))
        .is_some_and(|number| number.parse::<u32>().is_ok())
}
