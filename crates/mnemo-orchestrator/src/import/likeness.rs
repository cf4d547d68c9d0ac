//! Recognises a note that was kept personal by its lines, so that a renamed copy does not reach the team.

use std::collections::{BTreeSet, HashSet};

use mnemo_entry::note::Note;
use mnemo_entry::{EntryId, Space, text};

use super::Source;
use super::draft::Drafted;
use super::draft::is_team_type;
use super::known::Known;
use crate::similarity::Overlap;
use crate::{Error, Memory};

/// Shorter lines, such as headings, are in many notes.
const TELLING_BYTES: usize = 20;

/// The hashes of a text's longer lines, or one hash of it all if it has none.
fn lines(text: &str) -> Vec<EntryId> {
    let all = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let telling = all().filter(|line| line.len() >= TELLING_BYTES);
    let whole: Vec<_> = all().flat_map(|line| [b"line", line.as_bytes()]).collect();
    let hashes: Vec<EntryId> = telling
        .map(|line| EntryId::derived(&[b"line", line.as_bytes()]))
        .collect();
    if hashes.is_empty() && !whole.is_empty() {
        vec![EntryId::derived(&whole)]
    } else {
        hashes
    }
}

/// Whether at least half of `text` is among the `kept` lines.
pub(super) fn is_among(text: &str, kept: &BTreeSet<EntryId>) -> bool {
    Overlap::between(&lines(text), kept).of_ours() >= 0.5
}

/// The `recorded` lines, and those of the personal entries whose type would have given them to the team.
pub(super) fn kept_lines(
    memory: &Memory,
    known: &Known,
    files: &[Drafted],
    recorded: Option<&HashSet<EntryId>>,
) -> Result<BTreeSet<EntryId>, Error> {
    let mut kept: BTreeSet<EntryId> = recorded.into_iter().flatten().copied().collect();
    let mut parts = files.iter().flatten().flat_map(|draft| &draft.parts);
    if !parts.any(|(import, _)| {
        Space::ALL
            .iter()
            .all(|space| known.by_ref(*space, *import).is_none())
    }) {
        return Ok(kept);
    }
    let personal = known.rows.iter().filter(|row| {
        row.space == Space::Personal
            && row.state.is_live()
            && is_team_type(row.entry_type)
            && row.origin.as_ref() != Some(&known.held_origin)
    });
    for row in personal {
        kept.extend(
            memory
                .get(row.space, row.id)?
                .into_iter()
                .flat_map(|found| lines(found.entry().text())),
        );
    }
    Ok(kept)
}

impl Source {
    /// The hashes of the lines by which this file is known again.
    pub fn lines_of(&self, name: &str) -> Vec<EntryId> {
        let read = || {
            let at = self
                .files
                .binary_search_by(|file| file.name.as_str().cmp(name))
                .ok()?;
            let whole = text::decode(&self.files[at].read().ok()?.0).ok()?;
            Some(lines(
                &Note::parse(name, mnemo_screen::remove_private(&whole).ok()?.text()).body,
            ))
        };
        read().unwrap_or_default()
    }
}
