//! Whole pages, with their sections and links.

use mnemo_entry::{EntryId, Form, Space};
use mnemo_index::{Elsewhere, Filter, Lookup, Order, Row};
use serde::Serialize;

use crate::{AreaScope, Error, Found, Linked, Memory, Selector, WORKING_AGREEMENTS};

/// What a name leads a reader to.
#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Opened {
    /// An entry.
    Entry(Box<Document>),
    /// The page that all `feedback` entries of the project make up.
    Agreements(Agreements),
}

/// Working agreements, as one page.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Agreements {
    title: &'static str,
    form: Form,
    space: Space,
    /// All sections as one text.
    pub body: String,
    /// The sections, oldest first.
    pub sections: Vec<Found>,
}

impl Found {
    fn is_other_version_of(&self, other: &Self) -> bool {
        let [ours, theirs] = [self.entry(), other.entry()];
        ours.id != theirs.id
            && ours.conflict_of.unwrap_or(ours.id) == theirs.conflict_of.unwrap_or(theirs.id)
    }

    /// The entry as a section of a longer text, under a heading with its title, its key, and who last changed it.
    pub fn as_section(&self) -> String {
        let entry = self.entry();
        let from = (self.shared.as_ref()).map(|key| format!(" in the shared wiki {key}"));
        format!(
            "## {} ({}{}, {}, {})\n\n{}",
            entry.title,
            self.label(),
            from.unwrap_or_default(),
            self.editor,
            entry.updated.date(),
            entry.body
        )
    }
}

/// The form of `knowledge export` and `show`: the entry's own fields, and these always present.
impl Serialize for Found {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entry = self.entry();
        let mut fields = serde_json::to_value(entry).map_err(serde::ser::Error::custom)?;
        let always = serde_json::json!({
            "key": entry.key, "space": self.space, "layer": self.layer(), "type": entry.entry_type,
            "description": entry.description, "sourceFile": entry.source_file(), "body": entry.body,
            "revision": self.version.revision,
            "editor": self.editor,
        });
        if let Some(key) = &self.shared {
            fields["shared"] = key.as_str().into();
        }
        for more in [always, self.branch_fields()] {
            if let (Some(fields), serde_json::Value::Object(more)) = (fields.as_object_mut(), more)
            {
                fields.extend(more);
            }
        }
        fields.serialize(serializer)
    }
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
    /// The patterns of the commands that it stops, stated or derived from its words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stops: Vec<String>,
}

impl Memory {
    /// What `selector` names: an entry, or Working agreements with the sections of these `areas`.
    pub fn open(&self, selector: impl Into<Selector>, areas: AreaScope) -> Result<Opened, Error> {
        let selector = selector.into();
        if !selector.is_working_agreements() {
            return Ok(Opened::Entry(Box::new(self.read(selector)?)));
        }
        let sections = self.agreements(areas)?;
        let section = |found: &Found| {
            let others: Vec<String> = sections
                .iter()
                .filter(|other| other.is_other_version_of(found))
                .map(Found::label)
                .collect();
            match others.join(", ") {
                keys if keys.is_empty() => found.as_section(),
                keys => format!(
                    "{}\n\n**Conflict:** this and {keys} are versions of one agreement, and nobody has picked one.",
                    found.as_section()
                ),
            }
        };
        let body: Vec<String> = sections.iter().map(section).collect();
        Ok(Opened::Agreements(Agreements {
            title: WORKING_AGREEMENTS,
            form: Form::Page,
            space: Space::Project,
            body: body.join("\n\n"),
            sections,
        }))
    }

    /// An entry with its sections, links and backlinks.
    pub fn read(&self, selector: impl Into<Selector>) -> Result<Document, Error> {
        // A person may just have typed a link to it into another page.
        self.refresh()?;
        let mut found = self.find(selector)?;
        self.credit_clash(&mut found)?;
        let entry = found.entry();
        let versions = self.rows_of_other_versions(&found)?;
        Ok(Document {
            stops: Vec::from_iter(found.entry().stops().iter().map(ToString::to_string)),
            path: self.locate(&found),
            sections: self.sections_of(&found)?,
            links: self.links_of(&found)?,
            backlinks: self.backlinks(entry)?,
            versions,
            found,
        })
    }

    /// The filter for the sections of Working agreements, for a reader who lists them a page at a time.
    pub fn agreements_filter(&self, areas: AreaScope) -> Filter {
        let mut filter = self.sections_filter(Space::Project, None);
        filter.areas = areas.of(self);
        filter
    }

    fn agreements(&self, areas: AreaScope) -> Result<Vec<Found>, Error> {
        self.wiki(Space::Project)?;
        let filter = self.agreements_filter(areas);
        let mut all = self.export(&filter)?.collect::<Result<Vec<_>, _>>()?;
        let originals = Vec::from_iter(all.iter().filter_map(|it| it.entry().conflict_of));
        for found in &mut all {
            if originals.contains(&found.entry().id) {
                self.credit_clash(found)?;
            }
        }
        Ok(all)
    }

    pub(crate) fn sections(
        &self,
        space: Space,
        page: Option<EntryId>,
    ) -> Result<Vec<Found>, Error> {
        let rows = self.rows(&self.sections_filter(space, page))?.into_iter();
        rows.filter_map(|row| self.get(space, row.id).transpose())
            .collect()
    }

    /// The sections of a page. If it holds only on another branch, they are as that has them.
    pub(crate) fn sections_of(&self, page: &Found) -> Result<Vec<Found>, Error> {
        let mut filter = self.sections_filter(page.space, Some(page.entry().id));
        if page.branches.only_on.is_some() {
            filter.elsewhere = Elsewhere::Entries;
        }
        let rows = self.rows(&filter)?.into_iter();
        rows.filter_map(|row| self.get_anywhere(row.space, row.id).transpose())
            .collect()
    }

    pub(crate) fn has_sections(&self, page: &Found) -> Result<bool, Error> {
        Ok(self.count(&self.sections_filter(page.space, Some(page.entry().id)))? > 0)
    }

    fn sections_filter(&self, space: Space, page: Option<EntryId>) -> Filter {
        let mut filter = self.filter();
        filter.space = Some(space);
        filter.form = Some(Form::Section);
        filter.lookup = Some(Lookup::ChildrenOf(page));
        filter.order = Order::Key;
        filter
    }
}
