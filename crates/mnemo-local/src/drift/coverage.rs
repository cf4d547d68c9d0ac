//! How far a check against the code got.

use std::collections::BTreeMap;

use mnemo_code::Gap;
use mnemo_entry::EntryId;
use serde::Serialize;

/// How far a check of some entries against the code got. An entry that it missed may be stale without a flag.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Coverage {
    /// How many entries there were.
    pub entries: usize,
    /// How many of them there was time for.
    pub checked: usize,
    /// Whether time ran out.
    pub cut_short: bool,
    /// The entries of which something could not be judged in this checkout, by what it lacks.
    pub gaps: BTreeMap<Gap, Vec<EntryId>>,
}

impl Coverage {
    pub(crate) fn new(entries: usize, unfinished: usize) -> Self {
        Self {
            entries,
            checked: entries - unfinished,
            cut_short: unfinished > 0,
            gaps: BTreeMap::new(),
        }
    }

    /// What to tell the user if time ran out.
    pub fn warning(&self) -> Option<String> {
        self.cut_short.then(|| {
            format!(
                "the check against the code was cut short after {} of {} entries, so more may be stale",
                self.checked, self.entries
            )
        })
    }
}
