//! A file's new text must not bring back what was taken out of the wiki. Only its other lines are imported.

use std::collections::{HashMap, HashSet};

use mnemo_entry::{Entry, Space, State, text};
use mnemo_index::Row;

use super::draft::Draft;
use super::known::Known;
use super::plan::{FilePlan, Plan, Step, stays_out};
use crate::{Error, Memory};

const TITLE_CHARS: usize = 80;

/// What a file's removed entries said, and none of its live entries says.
#[derive(Default)]
pub(super) struct Removed {
    lines: HashSet<String>,
    titles: HashSet<String>,
    descriptions: HashSet<String>,
    /// The descriptions of its live entries.
    live_descriptions: HashSet<String>,
}

impl Removed {
    /// Takes the removed words out of a new import.
    pub(super) fn leave_out_of(&self, entry: &mut Entry) {
        let (text, paths) = (self.rest_of(entry.text()), entry.paths());
        let is_retitled = self.titles.contains(title_of_file(entry));
        let description = (entry.description).take_if(|it| self.descriptions.contains(it));
        if is_retitled {
            let first = text.lines().find(|line| has_words(line));
            let first = first.or(entry.description.as_deref()).unwrap_or_default();
            entry.title = text::one_line(first.trim_start_matches(['#', '-', ' ']), TITLE_CHARS);
        }
        if let Some(source) = &mut entry.provenance
            && (is_retitled || description.is_some())
        {
            (source.index_line, source.index_title) = (None, None);
            (source.index_summary, source.frontmatter) = (None, None);
        }
        if entry.paths() != paths {
            entry.set_paths(&paths);
        }
        entry.set_text(&text);
    }

    /// `text` without the removed lines, and without the paragraphs that have no words left.
    fn rest_of(&self, text: &str) -> String {
        let rest = text.split("\n\n").filter_map(|paragraph| {
            let is_removed = |line: &str| self.lines.contains(line.trim());
            if !paragraph.lines().any(is_removed) {
                return Some(paragraph.to_owned());
            }
            let mut kept: Vec<&str> = Vec::new();
            for line in paragraph.lines().filter(|line| !is_removed(line)) {
                let ends_empty_block = is_fence(line)
                    && !line.contains(char::is_alphanumeric)
                    && kept.pop_if(|last| is_fence(last)).is_some();
                kept.extend((!ends_empty_block).then_some(line));
            }
            // A fence whose other half is in another paragraph must stay.
            let fences = kept.iter().filter(|line| is_fence(line)).count();
            (fences % 2 == 1 || kept.iter().any(|line| has_words(line))).then(|| kept.join("\n"))
        });
        rest.collect::<Vec<_>>().join("\n\n")
    }

    fn has_new_description(&self, draft: &Draft) -> bool {
        (draft.description.as_ref()).is_some_and(|it| {
            !self.descriptions.contains(it) && !self.live_descriptions.contains(it)
        })
    }
}

fn is_fence(line: &str) -> bool {
    ["```", "~~~"]
        .iter()
        .any(|fence| line.trim_start().starts_with(fence))
}

fn has_words(line: &str) -> bool {
    line.contains(char::is_alphanumeric) && !is_fence(line)
}

fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| has_words(line))
}

/// An entry's title without the number of its part.
fn title_of_file(entry: &Entry) -> &str {
    let split = entry
        .title
        .rsplit_once(" (part ")
        .filter(|_| entry.is_part());
    split.map_or(&entry.title, |(title, _)| title)
}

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
    let is_removed = |row: &&&Row| match row.state {
        State::Moved => is_for_team && row.space == Space::Project,
        State::Deleted => known.is_ours(row) || row.space == Space::Project,
        _ => known.is_ours(row) && stays_out(known, row),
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
