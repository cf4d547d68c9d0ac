//! One piece of knowledge, as every wiki stores it.

use std::collections::BTreeMap;

use mnemo_screen::Waiver;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Area, Author, EntryId, EntryType, Form, Key, Kind, ProjectKey, Ref, State, Surface, Timestamp,
};

/// An entry's whole state at one revision, or its tombstone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Entry {
    /// The identity.
    pub id: EntryId,
    /// The short handle. A wiki gives one to every live entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<Key>,
    /// The file and page name. A wiki makes it portable and unique.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// One line.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// What the entry is about, for lists and briefs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Source, page or section.
    pub form: Form,
    /// Claude Code's memory type, if it has a known one.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub entry_type: Option<EntryType>,
    /// What sort of knowledge it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// Live, or why not.
    #[serde(default, skip_serializing_if = "State::is_live")]
    pub state: State,
    /// Who made it. Who changed it later is in its history.
    pub author: Author,
    /// When it was first written.
    pub created: Timestamp,
    /// When its content last changed.
    pub updated: Timestamp,
    /// The part of the project wiki that it belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub area: Option<Area>,
    /// For a personal entry, the one project in which it shows. Without one it shows in all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<ProjectKey>,
    /// The subagent whose own memory this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// Whether briefs lead with it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    /// Whether it is policy text that nobody has accepted as fact yet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unreviewed: bool,
    /// Whether a person wrote it as a page on the wiki's host. mnemo reads such a page and never changes it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub external: bool,
    /// For a section, its page. A section without one belongs to Working agreements.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<EntryId>,
    /// The entry that this is another version of, kept because two edits could not be merged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conflict_of: Option<EntryId>,
    /// For a tombstone, the entry that took its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub successor: Option<EntryId>,
    /// The body's link targets, as written, and the entries they resolved to.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub links: BTreeMap<String, EntryId>,
    /// Where an imported entry came from.
    #[serde(rename = "source", default, skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
    /// Findings of the secret check that the user passed on purpose.
    #[serde(
        rename = "allowedSecrets",
        default,
        skip_serializing_if = "Vec::is_empty"
    )]
    pub waivers: Vec<Waiver>,
    /// Markdown, with LF line ends and no outer blank lines.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub body: String,
    /// Fields that this version does not know. They are kept through every edit.
    #[serde(flatten)]
    pub extra: BTreeMap<String, Value>,
}

/// Where an imported entry came from. A team entry's holds no path outside the memory folder or checkout.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct Provenance {
    /// The source file's name. An instruction file has its path from the checkout, or else from `~`.
    pub file: String,
    /// What sort of file it is.
    pub surface: Surface,
    /// The hash that also ends the body.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub import_ref: Option<Ref>,
    /// An opaque hash of the machine and folder. Only an import with the same one supersedes this entry.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub origin: String,
    /// For a file that was split: this part's number, and how many there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<(u32, u32)>,
    /// The headings above this text in the file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub headings: Vec<String>,
    /// Whether an import or a link led out of the project to the file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub outside: bool,
    /// What `MEMORY.md` said of the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index_line: Option<String>,
    /// The link text of that line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index_title: Option<String>,
    /// The one-line summary in that line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index_summary: Option<String>,
    /// The heading above that line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index_heading: Option<String>,
    /// Whether that line was among those that Claude Code loaded into every chat.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub loaded: bool,
    /// The file's frontmatter as it was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frontmatter: Option<String>,
    /// When the import ran.
    pub imported: Timestamp,
    /// Fields that this version does not know.
    #[serde(flatten)]
    pub extra: BTreeMap<String, Value>,
}

impl Entry {
    /// A live entry with no text yet.
    pub fn new(id: EntryId, form: Form, author: Author, at: Timestamp) -> Self {
        Self {
            id,
            key: None,
            name: String::new(),
            title: String::new(),
            description: None,
            form,
            entry_type: None,
            kind: None,
            state: State::Live,
            author,
            created: at,
            updated: at,
            area: None,
            project: None,
            agent: None,
            pinned: false,
            unreviewed: false,
            external: false,
            parent: None,
            conflict_of: None,
            successor: None,
            links: BTreeMap::new(),
            provenance: None,
            waivers: Vec::new(),
            body: String::new(),
            extra: BTreeMap::new(),
        }
    }

    /// Whether the entry is in the wiki, and no tombstone.
    pub fn is_live(&self) -> bool {
        self.state.is_live()
    }

    /// The private matters in its words.
    pub fn matters(&self) -> Vec<mnemo_screen::Matter> {
        let description = self.description.as_deref().unwrap_or_default();
        mnemo_screen::find_matters(&self.title, &format!("{description}\n\n{}", self.text()))
    }

    /// What stays of this entry when it leaves the wiki: its id and key, and none of its text.
    pub fn tombstone(&self, state: State, at: Timestamp) -> Self {
        Self {
            key: self.key.clone(),
            project: self.project.clone(),
            state,
            created: self.created,
            ..Self::new(self.id, self.form, self.author.clone(), at)
        }
    }

    /// Whether both say the same, whatever their aliases and time of change. A wiki may give an
    /// entry another key or name, and that is no edit.
    pub fn same_content(&self, other: &Self) -> bool {
        self.body == other.body
            && *other
                == Self {
                    key: other.key.clone(),
                    name: other.name.clone(),
                    updated: other.updated,
                    ..self.clone()
                }
    }

    /// The ref of an imported entry.
    pub fn import_ref(&self) -> Option<Ref> {
        self.provenance.as_ref()?.import_ref
    }

    /// The name of the file that the entry was imported from.
    pub fn source_file(&self) -> Option<&str> {
        self.provenance.as_ref().map(|source| source.file.as_str())
    }

    /// The body without what an import adds to it: the description in front, the ref line behind.
    pub fn text(&self) -> &str {
        let Some(import) = self.import_ref() else {
            return &self.body;
        };
        let text = self
            .body
            .strip_suffix(&format!("ref {import}"))
            .unwrap_or(&self.body);
        self.after_description(text)
            .unwrap_or(text)
            .trim_matches('\n')
    }

    /// The rest of `text`, if its first paragraph is the description.
    pub(crate) fn after_description<'a>(&self, text: &'a str) -> Option<&'a str> {
        let rest = text
            .trim_start()
            .strip_prefix(self.description.as_deref()?.trim())?;
        rest.trim_start_matches([' ', '\t']).strip_prefix("\n\n")
    }

    /// Sets the body. An imported entry keeps its description first and its ref line last.
    pub fn set_text(&mut self, text: &str) {
        self.body = tidy(text);
        if let Some(import) = self.import_ref() {
            // The text may be a whole earlier body, with both in place already.
            let last = format!("ref {import}");
            let text = self
                .body
                .lines()
                .filter(|line| *line != last)
                .collect::<Vec<_>>()
                .join("\n");
            let text = text.trim_matches('\n');
            let first = self.description.as_deref().unwrap_or_default();
            let leads = self.after_description(text).is_some();
            let pieces = [if leads { "" } else { first }, text, &last];
            let pieces: Vec<&str> = pieces
                .into_iter()
                .filter(|piece| !piece.is_empty())
                .collect();
            self.body = pieces.join("\n\n");
        }
    }

    /// One line about the entry: what its index line said, else its description, else the
    /// opening of its prose, which may be wrapped over several lines.
    pub fn summary(&self) -> &str {
        let listed = self
            .provenance
            .as_ref()
            .and_then(|source| source.index_summary.as_deref());
        listed
            .or(self.description.as_deref())
            .unwrap_or_else(|| crate::markdown::opening(self.text()))
    }

    /// The [summary](Self::summary), if it is from the old index and stands nowhere else in the entry.
    pub fn line_of_its_own(&self) -> Option<&str> {
        let line = self.provenance.as_ref()?.index_summary.as_deref()?;
        (!self.body.contains(line) && self.description.as_deref() != Some(line)).then_some(line)
    }

    /// Renames the page and its source file after the title, where their names say more than it does.
    /// A name outlives the title that it was made from, and a reader of the entry does not see it.
    pub fn name_after_title(&mut self) {
        let title = crate::portable_name(&self.title);
        let plain = |name: &str| crate::portable_name(name).replace('_', "-");
        let is_shown = |name: &str| {
            let name = crate::note::type_prefix(name, &['_', '-']).map_or(name, |(_, rest)| rest);
            plain(&title).contains(&plain(name))
        };
        if !is_shown(&self.name) {
            self.name.clone_from(&title);
        }
        // An instruction file's path in the checkout is the team's to see.
        let source = self
            .provenance
            .as_mut()
            .filter(|source| source.surface != Surface::Instructions);
        if let Some(source) =
            source.filter(|source| !crate::note::markdown_stem(&source.file).is_some_and(is_shown))
        {
            (source.file, source.index_heading) = (format!("{title}.md"), None);
            source.origin.clear();
            self.waivers.iter_mut().for_each(Waiver::forget_place);
        }
    }

    /// Brings the text into the form that a page file gives back unchanged. Wikis do this on every write.
    pub fn normalise(&mut self) {
        self.title = crate::text::one_line(&self.title, usize::MAX);
        if self.title.is_empty() && self.is_live() {
            self.title = "Untitled".to_owned();
        }
        let description = self.description.take().map(|text| text.trim().to_owned());
        self.description = description.filter(|text| !text.is_empty());
        self.body = tidy(&self.body);
    }
}

/// LF line ends, no NUL and no outer blank lines. The first line keeps its indentation.
pub(crate) fn tidy(text: &str) -> String {
    let unix;
    let mut text = text;
    if memchr::memchr2(b'\r', 0, text.as_bytes()).is_some() {
        unix = text
            .replace("\r\n", "\n")
            .replace('\r', "\n")
            .replace('\0', "\u{fffd}");
        text = &unix;
    }
    let blank = text.len() - text.trim_start().len();
    let start = text[..blank].rfind('\n').map_or(0, |end| end + 1);
    text[start..].trim_end().to_owned()
}
