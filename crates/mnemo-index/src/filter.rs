//! Which entries a query is about.

use mnemo_entry::instructions::Family;
use mnemo_entry::{
    Area, Author, EntryId, EntryType, Form, Key, Kind, ProjectKey, Space, Surface, Timestamp,
};
use rusqlite::types::Value;

use crate::sql::{Conditions, text};

/// Which entries to list, count or search. The default is every live entry, newest first; a field
/// that is `None` or empty restricts nothing.
///
/// ```
/// let mut filter = mnemo_index::Filter::default();
/// filter.space = Some(mnemo_entry::Space::Project);
/// filter.limit = Some(20);
/// ```
#[derive(Debug, Default, Clone)]
#[non_exhaustive]
pub struct Filter {
    /// The labels of the wikis to look in.
    pub wikis: Vec<String>,
    /// Hides the entries that show only in another project.
    pub project: Option<ProjectKey>,
    /// Hides every entry that shows only in one project, as for a chat outside any.
    pub without_project: bool,
    /// Only entries that `MEMORY.md` showed to every chat before their import.
    pub loaded_only: bool,
    /// Any of these entries.
    pub ids: Vec<EntryId>,
    /// The entry with this key.
    pub key: Option<Key>,
    /// The entries with this name, in any letter case.
    pub name: Option<String>,
    /// The entries with exactly this title.
    pub title: Option<String>,
    /// The entries whose name, key, source file or title is, or once was, much like one of these.
    /// They are candidates: the caller decides which one is meant.
    pub called: Vec<String>,
    /// Only this space.
    pub space: Option<Space>,
    /// Only this form.
    pub form: Option<Form>,
    /// Only this type.
    pub entry_type: Option<EntryType>,
    /// Only this kind.
    pub kind: Option<Kind>,
    /// Only what was imported from this surface.
    pub surface: Option<Surface>,
    /// Part of the [last editor's](crate::Row::editor) name or e-mail address, in any letter case.
    pub author: Option<String>,
    /// Who made it, by [`Author::is`].
    pub written_by: Option<Author>,
    /// Updated at this moment or later.
    pub since: Option<Timestamp>,
    /// Updated at this moment or earlier.
    pub until: Option<Timestamp>,
    /// Which areas.
    pub areas: Areas,
    /// Only this subagent's own memory.
    pub agent: Option<String>,
    /// Leaves out the own memory of subagents; `Some(Some(name))` that of all but this one.
    pub reader: Option<Option<String>>,
    /// Only the sections of this page; `Some(None)` is the entries that have no parent.
    pub parent: Option<Option<EntryId>>,
    /// Only entries with a resolved link to this one.
    pub links_to: Option<EntryId>,
    /// Only entries with a link whose target is written much like one of these names.
    pub links_to_names: Vec<String>,
    /// Only the tombstones whose place this entry took.
    pub successor: Option<EntryId>,
    /// Only entries that are another version of one, or have one, after a conflict.
    pub conflicts_only: bool,
    /// Only entries that have a proposal of anyone's. One that nobody has approved yet is a tombstone.
    pub under_review: bool,
    /// Leaves out what was imported from [`Surface::Instructions`].
    pub without_instructions: bool,
    /// With that, the families of instruction files that pass all the same.
    pub instruction_families: Vec<Family>,
    /// Lists tombstones too. Events are only ever in the log.
    pub tombstones: bool,
    /// The order of a listing.
    pub order: Order,
    /// At most this many.
    pub limit: Option<usize>,
    /// How many to pass over first.
    pub offset: usize,
}

/// Which areas of a project's wiki a [`Filter`] lets through.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Areas {
    /// Every entry.
    #[default]
    All,
    /// Entries without an area, and those of this one.
    Visible(Option<Area>),
    /// Entries of this area.
    Only(Area),
    /// Entries that have an area, but not this one.
    Others(Option<Area>),
}

/// The order of a listing. Entries of the same moment follow their keys.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// The last updated first.
    #[default]
    Newest,
    /// The last updated last.
    Oldest,
    /// By the number in the key, the project's entries before the personal ones.
    Key,
    /// Pinned entries, then those that this author changed last, then the rest; newest first in each.
    Brief(Author),
}

/// The [`Family`] of an instruction file, in SQL.
const FAMILY: &str = "CASE WHEN source_file GLOB '*AGENTS.md' THEN 'agents' WHEN source_file GLOB '*GEMINI.md' THEN 'gemini' \
    WHEN source_file GLOB '*.cursor/rules/*' OR source_file GLOB '*.cursorrules' THEN 'cursor' \
    WHEN source_file GLOB '*.github/copilot-instructions.md' OR source_file GLOB '*.github/instructions/*' THEN 'copilot' \
    WHEN source_file GLOB '.claude/rules/*' THEN 'rules' \
    WHEN source_file GLOB '*CLAUDE.md' AND source_file NOT GLOB '*.claude/*' THEN 'claude' ELSE 'other' END";

/// [`Author::is`] in SQL, for the columns that start with `who`. It takes the [`author_values`].
pub(crate) fn is_author(who: &str) -> String {
    format!(
        "(CASE WHEN ? = '' OR {who}_email = '' THEN {who}_name = ? ELSE {who}_email = ? COLLATE NOCASE END)"
    )
}

pub(crate) fn author_values(author: &Author) -> [Value; 3] {
    [&author.email, &author.name, &author.email].map(text)
}

impl Filter {
    pub(crate) fn conditions(&self) -> Conditions {
        let mut all = Conditions::within(&self.wikis, self.project.as_ref());
        all.and(
            if self.tombstones {
                "state <> 'event'"
            } else {
                "state = 'live'"
            },
            [],
        );
        if self.without_project {
            all.and("project IS NULL", []);
        }
        if self.loaded_only {
            all.and("loaded IS NOT NULL", []);
        }
        if !self.ids.is_empty() {
            // One value, since SQLite limits the number of `?`s.
            let ids = serde_json::to_string(&self.ids).unwrap_or_default();
            all.and(
                "id IN (SELECT unhex(value) FROM json_each(?))",
                [ids.into()],
            );
        }
        if let Some(key) = &self.key {
            all.and("number = ? AND key = ?", [key.number().into(), text(key)]);
        }
        all.given(
            "folded_name = ?",
            self.name.as_deref().map(str::to_lowercase),
        );
        all.given("title = ?", self.title.clone());
        all.given("space = ?", self.space.map(text));
        all.given("form = ?", self.form.map(text));
        all.given("type = ?", self.entry_type.map(text));
        all.given("kind = ?", self.kind.map(text));
        all.given("surface = ?", self.surface.map(text));
        all.given(
            "instr(folded_editor, ?)",
            self.author.as_deref().map(str::to_lowercase),
        );
        if let Some(author) = &self.written_by {
            all.and(&is_author("author"), author_values(author));
        }
        all.given("updated >= ?", self.since.map(Timestamp::millis));
        all.given("updated <= ?", self.until.map(Timestamp::millis));
        let or_null = |area: &Option<Area>| [area.as_ref().map_or(Value::Null, text)];
        match &self.areas {
            Areas::All => {}
            Areas::Visible(area) => all.and("(area IS NULL OR area = ?)", or_null(area)),
            Areas::Only(area) => all.and("area = ?", [text(area)]),
            Areas::Others(area) => all.and("area IS NOT NULL AND area IS NOT ?", or_null(area)),
        }
        all.given("agent = ?", self.agent.clone());
        if let Some(reader) = &self.reader {
            all.and("(agent IS NULL OR agent = ?)", [reader.clone().into()]);
        }
        let blob = |id: EntryId| id.to_bytes().to_vec();
        match self.parent {
            Some(None) => all.and("parent IS NULL", []),
            parent => all.given("parent = ?", parent.flatten().map(blob)),
        }
        all.given(
            "n IN (SELECT source FROM links WHERE target = ?)",
            self.links_to.map(blob),
        );
        for (names, sql) in [
            (
                &self.called,
                "n IN (SELECT entry FROM aliases WHERE alias IN (SELECT value FROM json_each(?)))",
            ),
            (
                &self.links_to_names,
                "n IN (SELECT source FROM links WHERE target IN (SELECT value FROM json_each(?)))",
            ),
        ] {
            let aliases: Vec<String> = names
                .iter()
                .map(|name| mnemo_entry::links::alias(name))
                .collect();
            all.given(
                sql,
                serde_json::to_string(&aliases)
                    .ok()
                    .filter(|_| !aliases.is_empty()),
            );
        }
        all.given("successor = ?", self.successor.map(blob));
        if self.under_review {
            all.and("under_review", []);
        }
        if self.conflicts_only {
            all.and(crate::row::conflicted!(), []);
        }
        if self.without_instructions {
            let families = serde_json::to_string(&self.instruction_families).unwrap_or_default();
            all.and(
                &format!("(surface IS NOT ? OR instr(?, {FAMILY}))"),
                [text(Surface::Instructions), families.into()],
            );
        }
        all
    }
}
