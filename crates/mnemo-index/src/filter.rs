//! Which entries a query is about.

use mnemo_entry::instructions::Family;
use mnemo_entry::{Area, Author, EntryType, Form, Kind, ProjectKey, Space, Surface, Timestamp};
use rusqlite::types::Value;

use crate::lookup::Lookup;
use crate::sql::{Conditions, json, text};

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
    /// Those of the labels that are shared wikis', each with its key.
    pub shared_wikis: Vec<(String, ProjectKey)>,
    /// Only the entries of those wikis, or only the others.
    pub shared: Option<bool>,
    /// Which of the personal entries that show in only one project.
    pub projects: Projects,
    /// Which areas.
    pub areas: Areas,
    /// Whose subagent memory.
    pub subagents: Subagents,
    /// Which of the entries that were imported from instruction files.
    pub instructions: Instructions,
    /// The ids of the [versions](crate::Index::branches) in which the reader's checkout differs from the default branch.
    pub differing: Vec<String>,
    /// What is listed of other branches.
    pub elsewhere: Elsewhere,
    /// Picks entries by name or by what they are tied to.
    pub lookup: Option<Lookup>,
    /// Only this space.
    pub space: Option<Space>,
    /// Only this form.
    pub form: Option<Form>,
    /// Only this type.
    pub entry_type: Option<EntryType>,
    /// Only this kind.
    pub kind: Option<Kind>,
    /// Part of the [last editor's](crate::Row::editor) name or e-mail address, in any letter case.
    pub author: Option<String>,
    /// Updated at this moment or later.
    pub since: Option<Timestamp>,
    /// Updated at this moment or earlier.
    pub until: Option<Timestamp>,
    /// Only entries that are another version of one, or have one, after a conflict.
    pub conflicts_only: bool,
    /// Of the versions in a conflict, only one: the original, if it is still there.
    pub one_version: bool,
    /// Leaves out what the reader has moved into a shared wiki and is not approved yet, since its old place still has it.
    pub without_arriving: bool,
    /// Lists tombstones too. Events are only ever in the log.
    pub tombstones: bool,
    /// The order of a listing.
    pub order: Order,
    /// At most this many.
    pub limit: Option<usize>,
    /// How many to pass over first.
    pub offset: usize,
}

/// Which of the personal entries that show in only one project a [`Filter`] lets through.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub enum Projects {
    /// Those of every project.
    #[default]
    All,
    /// Those of this project. Outside any project, none.
    Visible(Option<ProjectKey>),
}

/// What a [`Filter`] lets through of the texts that do not hold in the reader's checkout.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Elsewhere {
    /// None.
    #[default]
    Hidden,
    /// The entries that the checkout lacks altogether.
    Entries,
    /// Every version, so that one entry can come up several times.
    Versions,
}

/// Which subagents' own memory a [`Filter`] lets through.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub enum Subagents {
    /// That of every subagent.
    #[default]
    All,
    /// That of this subagent. For the main chat, none.
    Visible(Option<String>),
}

/// Which of the entries from instruction files a [`Filter`] lets through.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub enum Instructions {
    /// All of them.
    #[default]
    All,
    /// None of them.
    Excluded,
    /// Those from these families of files.
    From(Vec<Family>),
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
pub enum Order {
    /// The last updated first.
    #[default]
    Newest,
    /// By the number in the key, the project's entries before the shared and the personal ones.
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

/// The entries that a move has proposed and that have never been approved.
const ARRIVING: &str = "proposed AND id IN (SELECT id FROM log GROUP BY id \
    HAVING max(action = 'knowledge.move' AND proposed) AND NOT max(state = 'live' AND NOT proposed))";

/// The condition for [`Filter::one_version`].
const FIRST_VERSION: &str = "(conflict_of IS NULL OR id IN (SELECT min(id) FROM entries AS sibling \
    WHERE conflict_of IS NOT NULL AND state = 'live' \
    AND NOT EXISTS (SELECT 1 FROM entries WHERE id = sibling.conflict_of AND state = 'live') GROUP BY conflict_of))";

impl Filter {
    pub(crate) fn conditions(&self) -> Conditions {
        let mut all = self.visible();
        let state = if self.tombstones {
            "state <> 'event'"
        } else {
            "state = 'live'"
        };
        all.and(state, []);
        if let Some(lookup) = &self.lookup {
            lookup.add_to(&mut all);
        }
        all.given("space = ?", self.space.map(text));
        if let Some(is_shared) = self.shared {
            let (sql, labels) = self.is_shared();
            let not = if is_shared { "" } else { "NOT " };
            all.and(&format!("{not}{sql}"), labels);
        }
        if self.without_arriving && !self.shared_wikis.is_empty() {
            let (sql, labels) = self.is_shared();
            all.and(&format!("NOT ({sql} AND {ARRIVING})"), labels);
        }
        all.given("form = ?", self.form.map(text));
        all.given("type = ?", self.entry_type.map(text));
        all.given("kind = ?", self.kind.map(text));
        let author = self.author.as_deref().map(str::to_lowercase);
        all.given("instr(folded_editor, ?)", author);
        all.given("updated >= ?", self.since.map(Timestamp::millis));
        all.given("updated <= ?", self.until.map(Timestamp::millis));
        if self.conflicts_only {
            all.and(crate::row::conflicted!(), []);
        }
        if self.one_version {
            all.and(FIRST_VERSION, []);
        }
        all
    }

    /// The condition that an entry is in a shared wiki, and its values.
    pub(crate) fn is_shared(&self) -> (String, Vec<Value>) {
        let labels = Vec::from_iter(self.shared_wikis.iter().map(|(label, _)| text(label)));
        let marks = vec!["?"; labels.len()].join(",");
        (format!("wiki IN ({marks})"), labels)
    }

    /// The conditions that follow from who is reading, and where.
    fn visible(&self) -> Conditions {
        let mut all = Conditions::within(&self.wikis, None);
        crate::branches::pick_rows(self, &mut all);
        match &self.projects {
            Projects::All => {}
            Projects::Visible(None) => all.and("project IS NULL", []),
            Projects::Visible(Some(key)) => {
                all.and("(project IS NULL OR project = ?)", [text(key)])
            }
        }
        let or_null = |area: &Option<Area>| [area.as_ref().map_or(Value::Null, text)];
        match &self.areas {
            Areas::All => {}
            Areas::Visible(area) => all.and("(area IS NULL OR area = ?)", or_null(area)),
            Areas::Only(area) => all.and("area = ?", [text(area)]),
            Areas::Others(area) => all.and("area IS NOT NULL AND area IS NOT ?", or_null(area)),
        }
        if let Subagents::Visible(name) = &self.subagents {
            all.and("(agent IS NULL OR agent = ?)", [name.clone().into()]);
        }
        let surface = text(Surface::Instructions);
        match &self.instructions {
            Instructions::All => {}
            Instructions::Excluded => all.and("surface IS NOT ?", [surface]),
            Instructions::From(families) => {
                let sql = format!("(surface IS NOT ? OR instr(?, {FAMILY}))");
                all.and(&sql, [surface, json(families)]);
            }
        }
        all
    }
}
