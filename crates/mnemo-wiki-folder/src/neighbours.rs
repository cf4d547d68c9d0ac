//! The rest of the wiki, as the rules for a hand edit see it.

use std::cell::OnceCell;

use mnemo_entry::links::Targets;
use mnemo_entry::{EntryId, Neighbours, Space};

use crate::store::Store;

pub(crate) struct FolderNeighbours<'a> {
    store: &'a Store<'a>,
    names: OnceCell<Targets<EntryId>>,
}

impl<'a> FolderNeighbours<'a> {
    pub(crate) fn new(store: &'a Store<'a>) -> Self {
        Self {
            store,
            names: OnceCell::new(),
        }
    }
}

impl Neighbours for FolderNeighbours<'_> {
    fn space(&self) -> Space {
        (self.store.folder.project.as_ref()).map_or(Space::Personal, |_| Space::Project)
    }

    fn named(&self, target: &str) -> Option<EntryId> {
        let live = self.store.catalog.heads().filter(|row| row.is_live());
        let names = self
            .names
            .get_or_init(|| live.map(|row| (row.name.as_str(), row.id)).collect());
        names.resolve(target)
    }

    fn has_sections(&self, page: EntryId) -> bool {
        let heads = self.store.catalog.heads();
        let mut versions = heads.filter_map(|row| self.store.version(row).ok().flatten());
        versions.any(|version| version.entry.parent == Some(page))
    }
}
