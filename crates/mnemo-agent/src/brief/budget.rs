//! How long a brief may be.

use std::collections::{BTreeSet, HashMap};

use mnemo_entry::{Surface, listing};
use mnemo_index::{Lookup, Row, Subagents};
use mnemo_orchestrator::{Error, Memory};

use super::audience::Audience;
use crate::frame::units;

/// Claude Code replaces a longer hook text with a preview.
pub(super) const PART_UNITS: usize = 10_000;
/// How many hooks are registered for the brief.
pub(crate) const MOST_PARTS: usize = 3;
/// Less than this has no room for the guidance.
const LEAST: usize = 2000;

pub(super) fn of(
    memory: &Memory,
    audience: &Audience,
    stated: Option<usize>,
) -> Result<usize, Error> {
    if audience.is_scout() {
        return Ok(LEAST);
    }
    if let Some(stated) = stated {
        return Ok(stated.clamp(LEAST, PART_UNITS * MOST_PARTS));
    }
    let mut filter = memory.filter();
    filter.lookup = Some(Lookup::LoadedBy(memory.actor().clone()));
    filter.shared = Some(false);
    filter.subagents = Subagents::Visible(audience.agent().cloned());
    let mut folders: HashMap<_, Vec<Row>> = HashMap::new();
    for row in memory.list_without_refresh(&filter)? {
        folders.entry(row.origin.clone()).or_default().push(row);
    }
    folders
        .values()
        .try_fold(PART_UNITS, |most, rows| Ok(most.max(loaded(memory, rows)?)))
}

/// How much of one folder's `MEMORY.md` Claude Code loaded, pieced together from its entries.
fn loaded(memory: &Memory, rows: &[Row]) -> Result<usize, Error> {
    let page = rows.iter().find(|row| row.surface == Some(Surface::Index));
    let page = page
        .map(|row| memory.get(row.space, row.id))
        .transpose()?
        .flatten();
    let prose = page.as_ref().map_or("", |page| page.entry().text());
    let listed = rows
        .iter()
        .flat_map(|row| &row.index_line)
        .flat_map(|lines| lines.lines());
    let listed: BTreeSet<&str> = listed.filter(|line| !prose.contains(line)).collect();
    let index: Vec<&str> = listed.into_iter().chain(prose.lines()).collect();
    Ok(units(&listing::loaded(&index.join("\n")).0).min(listing::LOADED_UNITS))
}
