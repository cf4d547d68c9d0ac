//! A rule file gives an entry for each heading, and all of them repeat the paths of its header.
//! A path that is gone is one fault, so only the first of those entries is flagged for it.

use std::cell::OnceCell;

use mnemo_entry::{Drift, Surface};
use mnemo_index::{Lookup, Order, Row};
use mnemo_orchestrator::{Found, Memory};

use super::Dated;

pub(super) struct RuleHeaders<'a> {
    memory: &'a Memory,
    /// The entries from instruction files, by key. Most checks flag none, and never list them.
    imported: OnceCell<Vec<Row>>,
}

impl<'a> RuleHeaders<'a> {
    pub(super) fn new(memory: &'a Memory) -> Self {
        let imported = OnceCell::new();
        Self { memory, imported }
    }

    /// The `flags` of an entry, without those that an earlier entry of its file has for their header.
    pub(super) fn without_repeats(&self, entry: &Dated, mut flags: Vec<Drift>) -> Vec<Drift> {
        if flags.iter().any(|flag| flag.path().is_some())
            && let Ok(Some(found)) = self.memory.get(entry.space, entry.id)
        {
            flags.retain(|flag| {
                let is_in_header = |path| is_only_in_header(&found, path);
                !flag.path().is_some_and(is_in_header) || self.is_first(&found)
            });
        }
        flags
    }

    fn is_first(&self, found: &Found) -> bool {
        let rows = self.imported.get_or_init(|| {
            let mut filter = self.memory.filter();
            filter.lookup = Some(Lookup::ImportedFrom(Surface::Instructions));
            (filter.shared, filter.order) = (Some(false), Order::Key);
            self.memory
                .list_without_refresh(&filter)
                .unwrap_or_default()
        });
        let Some(own) = rows.iter().find(|row| row.id == found.entry().id) else {
            return true;
        };
        let has_same_header =
            |row: &&Row| row.source_file == own.source_file && row.description == own.description;
        rows.iter()
            .find(has_same_header)
            .is_none_or(|first| first.id == own.id)
    }
}

/// An entry may cite a file by the end of its path, so this goes by the file's name.
fn is_only_in_header(found: &Found, path: &str) -> bool {
    let (entry, name) = (found.entry(), path.rsplit('/').next().unwrap_or(path));
    let source = entry.provenance.as_ref();
    source.is_some_and(|source| {
        source.surface == Surface::Instructions
            && entry
                .description
                .as_ref()
                .is_some_and(|it| it.contains(name))
            && !source.headings.last().is_some_and(|it| it.contains(name))
            && !entry.text().contains(name)
    })
}
