//! Which entry a file is a later text of, where its name alone would mislead.

use std::collections::HashSet;

use camino::Utf8PathBuf;
use mnemo_entry::{Entry, Space, Surface};
use mnemo_host::fs::read_limited;
use mnemo_index::Row;

use super::MOST_FILE_BYTES;
use super::draft::Draft;
use super::known::Known;
use crate::{Error, Memory};

fn lines(text: &str) -> HashSet<&str> {
    let says_something = |line: &&str| {
        line.contains(char::is_alphanumeric) && !line.trim_start().starts_with(['#', '`', '~'])
    };
    text.lines().filter(says_something).collect()
}

/// Those of the `earlier` entries that this text is an edit of. A folder that started again knows
/// nothing of its `archives`, so a file of the same name must have an archived one's lines to continue it.
pub(super) fn continued_by<'a>(
    memory: &Memory,
    archives: &[Utf8PathBuf],
    draft: &Draft,
    earlier: Vec<&'a Row>,
) -> Result<Vec<&'a Row>, Error> {
    let mut continued = Vec::new();
    for row in earlier {
        let history = memory.wiki(row.space)?.history(row.id)?;
        let texts: Vec<HashSet<&str>> = history
            .iter()
            .map(|version| lines(version.entry.text()))
            .filter(|lines| !lines.is_empty())
            .collect();
        let is_index = draft.source.surface == Surface::Index;
        let is_in = |text: &str| {
            let has = lines(text);
            texts
                .iter()
                .any(|old| match old.intersection(&has).count() {
                    shared if is_index => shared > 0,
                    shared => 2 * shared >= old.len(),
                })
        };
        let archived = archives.iter().filter_map(|archive| {
            read_limited(archive.join(&draft.source.file), MOST_FILE_BYTES).ok()
        });
        let is_archived = is_index
            || archived
                .filter_map(|bytes| mnemo_entry::text::decode(&bytes).ok())
                .any(|text| texts.is_empty() || is_in(&text));
        if !is_archived || is_in(&draft.body.text()) {
            continued.push(row);
        }
    }
    Ok(continued)
}

/// The entry that `disconnect --restore` wrote this file from, and what it said then.
pub(super) fn restored_from<'a>(
    memory: &Memory,
    known: &'a Known,
    draft: &Draft,
) -> Result<Option<(&'a Row, Entry)>, Error> {
    let marked = draft.restored.iter().flat_map(|(id, _)| {
        Space::ALL
            .iter()
            .filter_map(|space| known.by_id(*space, *id))
    });
    for row in marked.chain(known.ever_named(&draft.name)) {
        let is_marked = draft.restored.is_some_and(|(id, _)| id == row.id);
        let same_file = known.is_ours(row) && row.source_file.as_ref() == Some(&draft.source.file);
        if same_file && !is_marked && (row.updated == row.created || !row.state.is_live()) {
            continue;
        }
        let history = memory.wiki(row.space)?.history(row.id)?.into_iter();
        // A file from a restore that left no mark is known only while it says the same.
        let was_written = |entry: &Entry| {
            draft.restored == Some((entry.id, entry.words_hash())) || draft.says_the_same_as(entry)
        };
        if let Some(base) = history
            .map(|version| version.entry)
            .rfind(|entry| entry.is_live() && was_written(entry))
        {
            return Ok(Some((row, base)));
        }
    }
    Ok(None)
}

impl Draft {
    pub(super) fn says_the_same_as(&self, entry: &Entry) -> bool {
        (entry.entry_type, &entry.description, entry.text())
            == (
                self.entry_type,
                &self.description,
                self.body.text().trim_end(),
            )
    }
}
