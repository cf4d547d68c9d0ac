//! An entry without its body.

use mnemo_entry::{
    Area, Author, BranchMarks, EntryId, EntryType, Form, Key, Kind, ProjectKey, Ref, Space, State,
    Surface, Timestamp,
};
use mnemo_wiki::Revision;
use serde::Serialize;

use crate::Filter;
use crate::sql::Columns;

/// What listings show of an [`Entry`](mnemo_entry::Entry) at its current revision.
///
/// A tombstone's row keeps the title, name, type, area, source file, surface, origin and ref of
/// its last live revision.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Row {
    /// The label of its wiki.
    #[serde(skip)]
    pub wiki: String,
    /// Who reads it.
    pub space: Space,
    /// The key of its wiki, if that is a shared one. Its space is then the project's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared: Option<ProjectKey>,
    /// Its identity.
    pub id: EntryId,
    /// Its current revision.
    pub revision: Revision,
    /// Live, or why not.
    pub state: State,
    /// Its short handle.
    pub key: Option<Key>,
    /// Its file and page name.
    pub name: String,
    /// Its title.
    pub title: String,
    /// What it is about.
    pub description: Option<String>,
    /// [`Entry::summary`](mnemo_entry::Entry::summary), as one line of at most 400 characters.
    pub summary: String,
    /// Source, page or section.
    pub form: Form,
    /// Claude Code's memory type.
    #[serde(rename = "type")]
    pub entry_type: Option<EntryType>,
    /// What sort of knowledge it is.
    pub kind: Option<Kind>,
    /// Who made it.
    pub author: Author,
    /// Who last changed its title, description or text.
    pub editor: Author,
    /// When it was first written.
    pub created: Timestamp,
    /// When its content last changed.
    pub updated: Timestamp,
    /// Its part of the project wiki.
    pub area: Option<Area>,
    /// For a personal entry, the one project in which it shows.
    pub project: Option<ProjectKey>,
    /// The subagent whose own memory it is.
    pub agent: Option<String>,
    /// Whether briefs lead with it.
    pub pinned: bool,
    /// Whether it is policy text that nobody has accepted yet.
    pub unreviewed: bool,
    /// Whether this is the reader's own proposal, which the team does not get yet.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub proposed: bool,
    /// For a section, its page.
    pub parent: Option<EntryId>,
    /// The entry that it is another version of.
    pub conflict_of: Option<EntryId>,
    /// Whether it is another version of an entry, or has one.
    pub conflicted: bool,
    /// For a tombstone, the entry that took its place.
    pub successor: Option<EntryId>,
    /// The name of the file that it was imported from.
    pub source_file: Option<String>,
    /// What sort of file that was.
    pub surface: Option<Surface>,
    /// The link text that `MEMORY.md` gave that file.
    pub index_title: Option<String>,
    /// The opaque hash of the machine and folder that it was imported from.
    #[serde(skip)]
    pub origin: Option<String>,
    /// The ref of an imported entry.
    #[serde(rename = "ref")]
    pub import_ref: Option<Ref>,
    /// The size of its body.
    pub bytes: usize,
    /// When it was imported, if until then `MEMORY.md` showed it to every chat.
    #[serde(skip)]
    pub loaded: Option<Timestamp>,
    /// For such an entry, what `MEMORY.md` said of it.
    #[serde(skip)]
    pub index_line: Option<String>,
    /// For such an entry, the heading above that line.
    #[serde(skip)]
    pub index_heading: Option<String>,
    /// The patterns of shell commands that it states.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
    /// The patterns in force, stated or derived from its words. With any, it is a rule about commands.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stops: Vec<String>,
    /// How it stands to branches. Unless the filter asks about [other ones](crate::Elsewhere), this has only a clash.
    #[serde(flatten)]
    pub branches: BranchMarks,
    /// Which of its states this is, if it has versions for branches.
    #[serde(skip)]
    pub(crate) view: Option<i64>,
    /// Where the code has moved on from it. Only a session has a checkout to tell.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drift: Vec<mnemo_entry::Drift>,
    /// The entries that say otherwise. A listing leaves this empty, for its reader to fill in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub disputes: Vec<crate::Dispute>,
}

/// The condition that an entry is one of two or more live versions.
macro_rules! conflicted {
    () => {
        "coalesce(conflict_of, id) IN (SELECT conflict_of FROM entries AS sibling WHERE conflict_of IS NOT NULL GROUP BY conflict_of \
        HAVING count(DISTINCT id) > 1 OR EXISTS (SELECT 1 FROM entries WHERE id = sibling.conflict_of AND state = 'live'))"
    };
}
pub(crate) use conflicted;

impl Row {
    /// Whether other checkouts may have another state of its entry.
    pub fn is_branched(&self) -> bool {
        self.view.is_some()
    }

    pub(crate) const COLUMNS: &str = concat!(
        "wiki, space, id, revision, state, key, name, title, description, summary, \
        form, type, kind, author_name, author_email, created, updated, area, project, agent, pinned, unreviewed, \
        parent, conflict_of, successor, source_file, surface, index_title, origin, ref, bytes, loaded, \
        index_line, index_heading, editor_name, editor_email, proposed, view, clashes, commands, stops, ",
        // Most wikis have no conflict, and the condition makes two temporary tables each time that it runs.
        "CASE WHEN EXISTS (SELECT 1 FROM entries WHERE conflict_of IS NOT NULL) THEN ",
        conflicted!(),
        " ELSE 0 END"
    );

    pub(crate) fn read(row: &rusqlite::Row<'_>, filter: &Filter) -> rusqlite::Result<Self> {
        let mut next = Columns::of(row);
        let lines = |text: String| text.lines().map(str::to_owned).collect();
        let wiki: String = next.value()?;
        let shared = filter.shared_wikis.iter().find(|(label, _)| *label == wiki);
        Ok(Self {
            shared: shared.map(|(_, key)| key.clone()),
            wiki,
            space: next.word()?,
            id: EntryId::from_bytes(next.value()?),
            revision: Revision::from_bytes(next.value()?),
            state: next.word()?,
            key: next.optional_word()?,
            name: next.value()?,
            title: next.value()?,
            description: next.value()?,
            summary: next.value()?,
            form: next.word()?,
            entry_type: next.optional_word()?,
            kind: next.optional_word()?,
            author: next.author()?,
            created: next.time()?,
            updated: next.time()?,
            area: next.optional_word()?,
            project: next.optional_word()?,
            agent: next.value()?,
            pinned: next.value()?,
            unreviewed: next.value()?,
            parent: next.optional_id(EntryId::from_bytes)?,
            conflict_of: next.optional_id(EntryId::from_bytes)?,
            successor: next.optional_id(EntryId::from_bytes)?,
            source_file: next.value()?,
            surface: next.optional_word()?,
            index_title: next.value()?,
            origin: next.value()?,
            import_ref: next.optional_id(Ref::from_bytes)?,
            bytes: next.value::<u32>()? as usize,
            loaded: next.value::<Option<i64>>()?.map(Timestamp::from_millis),
            index_line: next.value()?,
            index_heading: next.value()?,
            editor: next.author()?,
            proposed: next.value()?,
            view: next.value()?,
            branches: {
                let mut marks = BranchMarks::default();
                marks.clashes = next.value()?;
                marks
            },
            commands: lines(next.value()?),
            stops: lines(next.value()?),
            conflicted: next.value()?,
            drift: Vec::new(),
            disputes: Vec::new(),
        })
    }
}
