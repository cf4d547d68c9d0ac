//! Entries that say the same thing.

use std::collections::HashSet;

use mnemo_entry::{Entry, EntryId, Space, text};
use mnemo_index::Row;

use crate::{Error, Memory};

/// The share of their words that two entries must have in common.
const ALIKE: f64 = 0.55;
/// The same, for two with one title.
const ALIKE_NAMESAKES: f64 = 0.35;

impl Memory {
    /// The other entries that say nearly what this one does.
    pub fn near_duplicates(&self, space: Space, id: EntryId) -> Result<Vec<Row>, Error> {
        self.level()?;
        let Some(found) = self.get(space, id)? else {
            return Ok(Vec::new());
        };
        let entry = found.entry();
        let mut filter = self.filter();
        filter.limit = Some(6);
        let query = format!("{} {}", entry.title, text::one_line(entry.text(), 400));
        let mut alike = Vec::new();
        for hit in self.query(|index| index.search(&query, &filter))? {
            let other = self
                .get(hit.row.space, hit.row.id)?
                .filter(|_| hit.row.id != id);
            if other.is_some_and(|other| are_alike(entry, other.entry())) {
                alike.push(hit.row);
            }
        }
        Ok(alike)
    }
}

fn are_alike(one: &Entry, other: &Entry) -> bool {
    let (ours, theirs) = (words(one), words(other));
    let shared = ours.intersection(&theirs).count();
    let needed = if one.title.eq_ignore_ascii_case(&other.title) {
        ALIKE_NAMESAKES
    } else {
        ALIKE
    };
    one.text() == other.text()
        || shared as f64 >= needed * (ours.len() + theirs.len() - shared).max(1) as f64
}

fn words(entry: &Entry) -> HashSet<String> {
    mnemo_index::terms(&format!("{}\n{}", entry.title, entry.text()))
        .into_iter()
        .collect()
}
