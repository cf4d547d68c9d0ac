//! What earlier imports left in the wiki.

use std::collections::{BTreeSet, HashMap, HashSet};

use mnemo_entry::{EntryId, ProjectKey, Ref, ScanCache, Space};
use mnemo_index::Row;

use super::{Reach, Source};
use crate::{Error, Memory};

pub(super) struct Known {
    pub(super) project: ProjectKey,
    pub(super) reach: Reach,
    pub(super) agent: Option<String>,
    /// What this import's entries are marked with.
    pub(super) origin: String,
    /// The mark of this folder's entries when they were kept from a shared wiki, and when not.
    pub(super) held_origin: String,
    open_origin: String,
    /// The files that an earlier run was told to keep personal.
    pub(super) kept: HashSet<String>,
    /// Those of them that only their folder's own list names, which is the owner's mark.
    pub(super) marked: HashSet<String>,
    /// The lines of all that was kept personal, whatever it was called.
    pub(super) kept_lines: BTreeSet<EntryId>,
    pub(super) archives: Vec<camino::Utf8PathBuf>,
    pub(super) rows: Vec<Row>,
    /// Shared by the plan and the transaction, so that each text is scanned once.
    pub(super) scans: ScanCache,
    by_id: HashMap<(Space, EntryId), usize>,
    by_file: HashMap<String, Vec<usize>>,
    by_name: HashMap<String, Vec<usize>>,
}

impl Known {
    pub(super) fn load(memory: &Memory, source: &Source) -> Result<Self, Error> {
        let mut filter = memory.filter();
        filter.tombstones = true;
        let mut known = Self {
            project: memory.project().ok_or(Error::NoProject)?.clone(),
            reach: source.reach,
            agent: source.agent.clone(),
            origin: source.origin(source.held),
            held_origin: source.origin(true),
            open_origin: source.origin(false),
            kept: HashSet::new(),
            marked: HashSet::new(),
            kept_lines: BTreeSet::new(),
            archives: Vec::new(),
            rows: memory.list(&filter)?,
            scans: ScanCache::default(),
            by_id: HashMap::new(),
            by_file: HashMap::new(),
            by_name: HashMap::new(),
        };
        for (at, row) in known.rows.iter().enumerate() {
            known.by_id.insert((row.space, row.id), at);
            if let (true, Some(file)) = (known.is_ours(row), &row.source_file) {
                known.by_file.entry(file.clone()).or_default().push(at);
            }
            if row.agent == known.agent || !row.state.is_live() {
                known.by_name.entry(row.name.clone()).or_default().push(at);
            }
        }
        Ok(known)
    }

    /// Whether an entry came from this folder on this machine.
    pub(super) fn is_ours(&self, row: &Row) -> bool {
        row.origin
            .as_ref()
            .is_some_and(|origin| *origin == self.held_origin || *origin == self.open_origin)
    }

    pub(super) fn is_held(&self) -> bool {
        self.origin == self.held_origin
    }

    pub(super) fn id(&self, space: Space, import: Ref) -> EntryId {
        match (self.reach, space) {
            (Reach::Desk, Space::Personal) => {
                EntryId::derived(&[b"import", b"desk", &import.to_bytes()])
            }
            _ => EntryId::of_import(space, &self.project, import),
        }
    }

    pub(super) fn by_id(&self, space: Space, id: EntryId) -> Option<&Row> {
        self.rows.get(*self.by_id.get(&(space, id))?)
    }

    /// Whether the entry was made of this text. A purge replaces its ref, and keeps its id.
    pub(super) fn is_import_of(&self, row: &Row, import: Ref) -> bool {
        row.import_ref == Some(import) || row.id == self.id(row.space, import)
    }

    pub(super) fn by_ref(&self, space: Space, import: Ref) -> Option<&Row> {
        self.by_id(space, self.id(space, import))
    }

    /// Every entry and tombstone that this folder's file of that name has given.
    pub(super) fn by_file(&self, file: &str) -> impl Iterator<Item = &Row> {
        self.by_file
            .get(file)
            .into_iter()
            .flatten()
            .filter_map(|&at| self.rows.get(at))
    }

    pub(super) fn by_name(&self, space: Space, name: &str) -> Option<&Row> {
        self.ever_named(name)
            .find(|row| row.space == space && row.state.is_live())
    }

    /// The entries of this name in both spaces, and the tombstones that had it last.
    pub(super) fn ever_named(&self, name: &str) -> impl Iterator<Item = &Row> {
        self.by_name
            .get(name)
            .into_iter()
            .flatten()
            .filter_map(|&at| self.rows.get(at))
    }
}
