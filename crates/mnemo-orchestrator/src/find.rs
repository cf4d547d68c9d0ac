//! From what a person or an agent calls an entry, to the entry.

use mnemo_entry::{Entry, EntryId, Key, Space, note, text};
use mnemo_index::{Areas, Filter, Row};
use mnemo_wiki::Version;

use crate::{Error, Layer, Memory};

/// How many successors a link is followed through.
pub(crate) const MOST_SUCCESSORS: usize = 1000;

/// A key, an id, a name, a source file or a title, and the layer to look in.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Selector {
    text: String,
    layer: Option<Layer>,
}

impl Selector {
    /// Looks in this layer only. Without one, the live area comes first, then the project, then the desk.
    #[must_use]
    pub fn within(self, layer: Option<Layer>) -> Self {
        Self { layer, ..self }
    }

    fn shown(&self) -> String {
        mnemo_screen::redact(&text::one_line(&self.text, 120)).into_owned()
    }
}

impl From<&str> for Selector {
    fn from(text: &str) -> Self {
        Self {
            text: text.trim().to_owned(),
            layer: None,
        }
    }
}

macro_rules! selects_by_its_text {
    ($($name:ty),*) => {$(
        impl From<$name> for Selector {
            fn from(name: $name) -> Self {
                name.to_string().as_str().into()
            }
        }
    )*};
}

selects_by_its_text!(&&str, String, &String, Key, &Key, EntryId);

/// An entry's current revision, and its space.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Found {
    /// Where it is.
    pub space: Space,
    /// What it is now.
    pub version: Version,
}

impl Found {
    /// The entry.
    pub fn entry(&self) -> &Entry {
        &self.version.entry
    }

    /// Its layer.
    pub fn layer(&self) -> Layer {
        Layer::of(self.space, self.entry().area.as_ref())
    }

    /// Its key, or its id if it has none.
    pub fn label(&self) -> String {
        self.entry()
            .key
            .as_ref()
            .map_or_else(|| self.entry().id.to_string(), Key::to_string)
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

impl Memory {
    /// The live entry that `selector` names.
    pub fn find(&self, selector: impl Into<Selector>) -> Result<Found, Error> {
        let found = self.find_any(&selector.into())?;
        match found.entry().state {
            state if state.is_live() => Ok(found),
            state => Err(Error::Gone {
                entry: found.label(),
                state,
            }),
        }
    }

    /// Like [`find`](Self::find), for a change. Pages that people wrote on the wiki's host are never rewritten.
    pub(crate) fn find_to_change(&self, selector: impl Into<Selector>) -> Result<Found, Error> {
        let found = self.find(selector)?;
        if found.entry().external {
            let problem = format!(
                "{} is a page that a person wrote in the hosted wiki, and mnemo never rewrites those",
                found.label()
            );
            return Err(Error::refused(
                problem,
                "change it there, or file what you learned as an entry of its own",
            ));
        }
        Ok(found)
    }

    /// An entry or its tombstone, by id.
    pub fn get(&self, space: Space, id: EntryId) -> Result<Option<Found>, Error> {
        Ok(self
            .wiki(space)?
            .get(id)?
            .map(|version| Found { space, version }))
    }

    /// The path or URL of an entry's page.
    pub fn locate(&self, found: &Found) -> Option<String> {
        self.wiki(found.space).ok()?.locate(found.entry())
    }

    /// Like [`find`](Self::find), but an entry that has left the wiki is found too.
    pub(crate) fn find_any(&self, selector: &Selector) -> Result<Found, Error> {
        self.level()?;
        let mut row = self.by_alias(selector, false)?;
        if row.is_none() {
            // It may be a page that a person has just made or renamed.
            self.refresh()?;
            row = match self.by_alias(selector, false)? {
                None => self
                    .by_title(selector)?
                    .map_or_else(|| self.by_alias(selector, true), |row| Ok(Some(row)))?,
                found => found,
            };
        }
        let found = row
            .map(|row| self.get(row.space, row.id))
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
    pub(crate) fn find_with_sections(
        &self,
        selectors: impl IntoIterator<Item = impl Into<Selector>>,
    ) -> Result<Vec<Found>, Error> {
        let mut seen = std::collections::HashSet::new();
        let mut all = Vec::new();
        for selector in selectors {
            let found = self.find_to_change(selector)?;
            let sections = self.sections(found.space, Some(found.entry().id))?;
            all.extend(
                [found]
                    .into_iter()
                    .chain(sections)
                    .filter(|found| seen.insert((found.space, found.entry().id))),
            );
        }
        Ok(all)
    }

    /// The live row of an entry, or of the one that took its place.
    pub(crate) fn follow(&self, mut id: EntryId) -> Result<Option<Row>, Error> {
        for _ in 0..MOST_SUCCESSORS {
            let mut filter = self.filter();
            (filter.ids, filter.tombstones) = (vec![id], true);
            match self.rows(&filter)?.pop() {
                Some(row) if row.state.is_live() => return Ok(Some(row)),
                Some(Row {
                    successor: Some(next),
                    ..
                }) => id = next,
                _ => break,
            }
        }
        Ok(None)
    }

    pub(crate) fn rows(&self, filter: &Filter) -> Result<Vec<Row>, Error> {
        self.query(|index| index.list(filter))
    }

    fn by_alias(&self, selector: &Selector, tombstones: bool) -> Result<Option<Row>, Error> {
        let mut exact = self.filter();
        exact.tombstones = tombstones;
        let mut named = exact.clone();
        exact.key = selector.text.parse().ok();
        exact.ids = selector.text.parse().into_iter().collect();
        if exact.key.is_some() || !exact.ids.is_empty() {
            let mut rows = self.rows(&exact)?.into_iter();
            if let Some(row) = rows.find(|row| {
                selector
                    .layer
                    .is_none_or(|layer| layer == Layer::of(row.space, row.area.as_ref()))
            }) {
                return Ok(Some(row));
            }
        }
        named.name = Some(
            note::markdown_stem(&selector.text)
                .unwrap_or(&selector.text)
                .to_owned(),
        );
        let mut rows = self.rows(&named)?;
        // Names are unique in a wiki, so an area's namesake of another layer's entry has a number.
        if let (Some(area), Some(name)) =
            (self.area(), named.name.take().filter(|_| !rows.is_empty()))
        {
            named.areas = Areas::Only(area.clone());
            rows.extend(self.rows(&named)?.into_iter().filter(|row| {
                is_renumbered(&row.name, &name) && mnemo_entry::portable_name(&row.title) == name
            }));
        }
        Ok(self.nearest(rows, selector.layer).into_iter().next())
    }

    fn by_title(&self, selector: &Selector) -> Result<Option<Row>, Error> {
        let wanted = selector.text.to_lowercase();
        let mut rows = self.rows(&self.filter())?;
        rows.retain(|row| {
            let file = row
                .source_file
                .as_deref()
                .unwrap_or_default()
                .to_lowercase();
            !wanted.is_empty()
                && (row.title.to_lowercase() == wanted
                    || file == wanted
                    || note::markdown_stem(&file) == Some(&wanted))
        });
        let mut rows = self.nearest(rows, selector.layer);
        if rows.len() > 1 {
            let keys = rows
                .iter()
                .take(10)
                .filter_map(|row| Some(row.key.as_ref()?.to_string()))
                .collect();
            return Err(Error::Ambiguous {
                selector: selector.shown(),
                keys,
            });
        }
        Ok(rows.pop())
    }

    /// The rows of the first layer that has any: the live area, the project, the desk.
    fn nearest(&self, mut rows: Vec<Row>, only: Option<Layer>) -> Vec<Row> {
        let distance = |row: &Row| match Layer::of(row.space, row.area.as_ref()) {
            layer if only.is_some_and(|only| only != layer) => None,
            Layer::Area => (row.area.as_ref() == self.area()).then_some(0),
            Layer::Project => Some(1),
            Layer::Desk => Some(2),
        };
        let nearest = rows.iter().filter_map(distance).min();
        rows.retain(|row| nearest.is_some() && distance(row) == nearest);
        rows
    }
}

/// The form of `knowledge export` and `show`: the entry's own fields, and these always present.
impl serde::Serialize for Found {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entry = self.entry();
        let mut fields = serde_json::to_value(entry).map_err(serde::ser::Error::custom)?;
        let always = serde_json::json!({
            "key": entry.key, "space": self.space, "layer": self.layer(), "type": entry.entry_type,
            "description": entry.description, "sourceFile": entry.source_file(), "body": entry.body,
            "revision": self.version.revision,
        });
        if let (Some(fields), serde_json::Value::Object(always)) = (fields.as_object_mut(), always)
        {
            fields.extend(always);
        }
        fields.serialize(serializer)
    }
}

fn is_renumbered(name: &str, wished: &str) -> bool {
    name.strip_prefix(wished)
        .and_then(|rest| rest.strip_prefix('-'))
        .is_some_and(|number| number.parse::<u32>().is_ok())
}
