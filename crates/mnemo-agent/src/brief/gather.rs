//! Collects what a brief could show, in its order: pinned, the user's own, teammates', then the shared wikis', newest first.

use std::cmp::Reverse;
use std::collections::HashSet;

use mnemo_entry::instructions::Family;
use mnemo_entry::{EntryId, Space, Surface, listing, text};
use mnemo_index::{Areas, Instructions, Row};
use mnemo_orchestrator::{Error, Memory};

use super::audience::Audience;
use super::candidates::{candidates, claims};
use super::desk::{Desk, desk_lines};
use super::item::{Claim, Item, Section, quote, section_of};

/// No entry's line is shorter, so no more than the budget over this can be shown.
const LEAST_LINE_UNITS: usize = 14;
const LEAST_WRAPPED_LINES: usize = 3;
const LEAST_WRAP_COLUMN: usize = 60;

/// The items, and how many entries there are in all.
pub(super) fn gather(
    memory: &Memory,
    audience: &Audience,
    unloaded: &[Family],
    muted: &[EntryId],
    desk: &Desk,
    budget: usize,
    mark_disputed: &dyn Fn(Vec<&mut Row>),
) -> Result<(Vec<Item>, usize), Error> {
    let (mut rows, mut total) = visible(memory, audience, unloaded, budget)?;
    // The desk's own line for an entry has no place for a mark.
    mark_disputed(rows.iter_mut().filter(|row| desk.speaks_for(row)).collect());
    let is_own = |row: &Row| row.space == Space::Personal || row.author.is(memory.actor());
    rows.sort_by_cached_key(|row| {
        (
            row.shared.is_some(),
            !row.pinned,
            !is_own(row),
            Reverse(row.updated),
            row.key.clone(),
        )
    });
    let claims = claims(&rows, is_own);
    let is_wanted = |row: &Row| {
        !audience.has_one_task()
            || row.pinned
            || row.agent.is_some()
            || section_of(row).has_agreements()
    };
    let (mut items, mut itemised) = (Vec::with_capacity(rows.len()), HashSet::new());
    for (row, claim) in rows
        .into_iter()
        .zip(claims)
        .filter(|(row, _)| is_wanted(row))
    {
        // An entry that a teammate has changed keeps its place, and is shown as theirs.
        // So is either version of a conflict, which has the other's edits too.
        let own =
            row.space == Space::Personal || (row.editor.is(memory.actor()) && !row.conflicted);
        if muted.contains(&row.id) {
            // Its line in the desk's `MEMORY.md` stays out too.
            itemised.extend((row.space == Space::Personal).then(|| row.name.clone()));
        } else if row.surface == Some(Surface::Index) && row.shared.is_none() {
            itemised.insert(row.name.clone());
            items.extend(index_page(memory, row, own, claim)?);
        } else if desk.speaks_for(&row) && row.disputes.is_empty() {
            total = total.saturating_sub(1);
        } else {
            itemised.extend((row.space == Space::Personal).then(|| row.name.clone()));
            items.push(Item::entry(as_listed(memory, row, own)?, own, claim));
        }
    }
    mark_wrapped_lines(&mut items);
    if !audience.has_one_task() {
        items.extend(desk_lines(desk, &itemised));
    }
    Ok((items, total))
}

/// The entries that the reader may see and that could get a place, and how many it may see in all.
fn visible(
    memory: &Memory,
    audience: &Audience,
    unloaded: &[Family],
    budget: usize,
) -> Result<(Vec<Row>, usize), Error> {
    let mut filter = memory.filter();
    filter.areas = Areas::Visible(memory.area().cloned());
    filter.instructions = Instructions::From(unloaded.to_vec());
    filter.without_arriving = true;
    filter.shared = Some(false);
    let (agent, mut total) = (audience.agent(), memory.count(&filter)?);
    let mut rows = candidates(memory, &filter, agent, total, budget / LEAST_LINE_UNITS)?;
    // They are fetched apart, so that a large shared wiki takes the place of none of the project's entries.
    if !memory.shared().is_empty() {
        filter.shared = Some(true);
        let shared = memory.count(&filter)?;
        rows.extend(candidates(
            memory,
            &filter,
            agent,
            shared,
            budget / LEAST_LINE_UNITS,
        )?);
        total += shared;
    }
    let fetched = rows.len();
    if memory.is_behind() {
        rows.retain(|row| {
            memory
                .get(row.space, row.id)
                .is_ok_and(|now| now.is_some_and(|now| now.version.revision == row.revision))
        });
    }
    // One `user` file that was imported in several projects is one note.
    let mut refs = HashSet::new();
    rows.retain(|row| {
        (row.agent.is_none() || row.agent.as_ref() == agent)
            && (row.conflicted || row.import_ref.is_none_or(|import| refs.insert(import)))
    });
    let total = total.saturating_sub(fetched - rows.len());
    Ok((rows, total))
}

/// The entry with all the words that the user's own `MEMORY.md` had for it, and with no heading from anyone else's.
fn as_listed(memory: &Memory, mut row: Row, own: bool) -> Result<Row, Error> {
    if !own || row.loaded.is_none() || row.shared.is_some() {
        row.index_heading = None;
        return Ok(row);
    }
    if let Some(line) = fuller_line(&row) {
        row.summary = line;
    } else if row.summary.ends_with('…')
        && let Some(found) = memory.get(row.space, row.id)?
    {
        found.entry().summary().clone_into(&mut row.summary);
    }
    Ok(row)
}

/// Marks the summaries that break off because `MEMORY.md` wrapped its lines.
///
/// An import leaves the rest of such a line, still indented, with the file's prose, which is personal.
fn mark_wrapped_lines(items: &mut [Item]) {
    let rests = items.iter().filter(|item| item.continues_a_line());
    if rests.count() < LEAST_WRAPPED_LINES {
        return;
    }
    let listed = items.iter_mut().filter(|item| item.claim == Claim::Loaded);
    for row in listed.filter_map(|item| item.row.as_mut()) {
        let line = row.index_line.as_deref().unwrap_or_default();
        let words = row.summary.trim_end_matches(['*', '_', ')']);
        if line.len() >= LEAST_WRAP_COLUMN
            && !words.is_empty()
            && !words.ends_with(['.', '!', '?', '…'])
        {
            row.summary.push('…');
        }
    }
}

/// What `MEMORY.md` said of an entry, if that was more than a link text and a summary: words in
/// front of the link, or a second line.
fn fuller_line(row: &Row) -> Option<String> {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        let between = |mark: char| {
            mark.is_whitespace() || mark.is_ascii_punctuation() || "—–·•→".contains(mark)
        };
        text.split(between).filter(|word| !word.is_empty())
    }
    let file = row.source_file.as_ref()?;
    let known = row.index_title.iter().chain([&row.summary, file]);
    let known: HashSet<&str> = known.flat_map(|text| words(text)).collect();
    let line = (row.index_line.as_ref()?).replace(&format!("]({file})"), "]");
    let lines: Vec<&str> = line
        .lines()
        .map(|line| line.trim().trim_start_matches("- "))
        .collect();
    words(&line)
        .any(|word| !known.contains(word))
        .then(|| lines.join("; "))
}

/// What an imported `MEMORY.md` said beside listing files.
fn index_page(memory: &Memory, row: Row, own: bool, claim: Claim) -> Result<Vec<Item>, Error> {
    // Side indexes were never loaded, so their line is enough.
    if row.source_file.as_deref() != Some("MEMORY.md") {
        return Ok(vec![Item::entry(as_listed(memory, row, own)?, own, claim)]);
    }
    let Some(found) = memory.get(row.space, row.id)? else {
        return Ok(Vec::new());
    };
    let by = if own {
        String::new()
    } else {
        crate::frame::credit(&row)
    };
    let heading = format!("{} ({}{by})", text::one_line(&row.title, 80), found.label());
    let section = if row.agent.is_some() {
        Section::OwnMemory
    } else {
        Section::Text(heading)
    };
    let claim = match own {
        _ if row.pinned => claim,
        true => Claim::Prose,
        false => Claim::OthersProse,
    };
    let (loaded, rest) = listing::loaded(found.entry().text());
    Ok(quote(
        loaded.lines().chain(rest.lines()),
        Some(row),
        &section,
        claim,
    ))
}
