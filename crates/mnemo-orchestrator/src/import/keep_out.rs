//! Finds what a file's new text would bring back, although it was taken out of the wiki.

use std::collections::{HashMap, HashSet};

use mnemo_entry::{Entry, Space, State, Surface};
use mnemo_index::Row;

use super::file_plan::{FilePlan, Plan, Step, stays_out};
use super::known::Known;
use super::removed::{Removed, lines_of, title_of_file};
use crate::{Error, Memory};

/// Notes in each file's plan what it must leave out. A part that has nothing else is not written.
pub(super) fn keep_out<'a>(
    memory: &Memory,
    known: &'a Known,
    plan: &mut Plan<'a>,
    warnings: &mut Vec<String>,
) -> Result<(), Error> {
    let mut rows_by_file: HashMap<&str, Vec<&Row>> = HashMap::new();
    for row in known
        .rows
        .iter()
        .filter(|row| row.agent == known.agent || !row.state.is_live())
    {
        if let Some(file) = &row.source_file {
            rows_by_file.entry(file).or_default().push(row);
        }
    }
    for file in plan.iter_mut().flatten() {
        let is_new = file.steps.iter().any(|step| matches!(step, Step::Write(_)));
        let rows = rows_by_file.get(file.draft.source.file.as_str());
        if let Some(rows) = rows.filter(|_| is_new)
            && let Some((removed, tombstone)) = removed_from(memory, known, file, rows)?
        {
            skip_emptied_parts(file, &removed, tombstone);
            file.removed = Some(Box::new(removed));
            let key = tombstone.key.as_ref();
            warnings.push(format!(
                "{}: {} had been removed, so the lines that it had are left out; undo that removal to have them again",
                mnemo_screen::redact(&file.draft.source.file),
                key.map_or_else(|| tombstone.id.to_string(), ToString::to_string),
            ));
        }
    }
    Ok(())
}

fn skip_emptied_parts<'a>(file: &mut FilePlan<'a>, removed: &Removed, tombstone: &'a Row) {
    let Some(text) = file.draft.body.whole() else {
        return;
    };
    for (step, (_, range)) in file.steps.iter_mut().zip(&file.draft.parts) {
        let has_news = lines_of(&text[range.clone()]).any(|line| !removed.lines.contains(line))
            || (range.start == 0 && removed.has_new_description(&file.draft));
        if matches!(step, Step::Write(_)) && !has_news {
            *step = Step::Keep(tombstone);
        }
    }
    // An earlier entry stays unless a new one can take its place and its edits.
    if (file.steps.iter()).all(|step| matches!(step, Step::Keep(row) if !row.state.is_live())) {
        file.superseded.clear();
    }
}

/// What `file` would bring back, with one of the tombstones that it is from. `rows` are those of its name.
fn removed_from<'a>(
    memory: &Memory,
    known: &Known,
    file: &FilePlan<'_>,
    rows: &[&'a Row],
) -> Result<Option<(Removed, &'a Row)>, Error> {
    let is_for_team = file.route.space == Space::Project && !file.route.is_asked;
    // A teammate's import of a later text of a file in git takes nothing out of the wiki.
    let is_updated = |row: &Row| {
        let next = row.successor.and_then(|id| known.by_id(row.space, id));
        file.draft.source.surface == Surface::Instructions
            && next.is_some_and(|next| next.source_file == row.source_file)
    };
    let is_removed = |row: &&&Row| match row.state {
        State::Moved => is_for_team && row.space == Space::Project,
        State::Deleted => known.is_ours(row) || row.space == Space::Project,
        _ => known.is_ours(row) && stays_out(known, row) && !is_updated(row),
    };
    if !rows.iter().any(|row| is_removed(&row)) {
        return Ok(None);
    }
    let text = file.draft.body.text();
    let own: HashSet<&str> = lines_of(&text).collect();
    let (mut removed, mut sources) = (Removed::default(), Vec::new());
    for &row in rows.iter().filter(is_removed) {
        let texts = live_states(memory, row)?;
        // A teammate's file of the same name is another note, unless it says much the same.
        let is_continued = |entry: &Entry| {
            let shared = lines_of(entry.text()).filter(|it| own.contains(it)).count();
            shared > 0 && (known.is_ours(row) || 2 * shared >= lines_of(entry.text()).count())
        };
        if texts.iter().any(is_continued) {
            for entry in &texts {
                (removed.lines).extend(lines_of(entry.text()).map(str::to_owned));
                removed.titles.insert(title_of_file(entry).to_owned());
                removed.descriptions.extend(entry.description.clone());
            }
            sources.push((row, texts));
        }
    }
    let is_read_there = |row: &Row| row.space == Space::Project || row.space == file.route.space;
    for row in rows
        .iter()
        .filter(|row| row.state.is_live() && is_read_there(row))
    {
        for entry in live_states(memory, row)? {
            for line in lines_of(entry.text()) {
                removed.lines.remove(line);
            }
            removed.titles.remove(title_of_file(&entry));
            removed.live_descriptions.extend(entry.description);
        }
    }
    (removed.descriptions).retain(|it| !removed.live_descriptions.contains(it));
    let would_return = |entry: &Entry| {
        lines_of(entry.text()).any(|line| own.contains(line) && removed.lines.contains(line))
    };
    let source = sources
        .iter()
        .find(|(_, texts)| texts.iter().any(would_return));
    Ok(source.map(|(row, _)| *row).map(|row| (removed, row)))
}

/// Each state that an entry has had while it was live.
fn live_states(memory: &Memory, row: &Row) -> Result<Vec<Entry>, Error> {
    let history = memory.wiki(row.space)?.history(row.id)?.into_iter();
    Ok(history
        .map(|version| version.entry)
        .filter(Entry::is_live)
        .collect())
}
