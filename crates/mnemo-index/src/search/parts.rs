//! The parts of one long file, which should not crowd out other entries.

use foldhash::HashMap;

use crate::Row;

/// Counts the parts of each file as they go by.
#[derive(Default)]
pub(super) struct Parts(HashMap<(String, Option<String>, String), i32>);

impl Parts {
    /// How many parts of the same file came before `row`; 0 for an entry that is whole.
    pub(super) fn before(&mut self, row: &Row) -> i32 {
        // The file's name alone does not tell: the sections of a `MEMORY.md` share one too.
        let is_part = row.title.ends_with(')') && row.title.contains(" (part ");
        let Some(file) = row.source_file.as_ref().filter(|_| is_part) else {
            return 0;
        };
        let file = (row.wiki.clone(), row.origin.clone(), file.clone());
        *self
            .0
            .entry(file)
            .and_modify(|seen| *seen += 1)
            .or_default()
    }
}
