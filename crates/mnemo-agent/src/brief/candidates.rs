//! The entries that could get a place in a brief, and how strong a claim each has.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use mnemo_entry::{EntryType, Surface};
use mnemo_index::{Filter, Lookup, Order, Row};
use mnemo_orchestrator::{Error, Memory};

use super::item::{Claim, section_of};

const FRESH_ENTRIES: usize = 60;
const RECENT_ENTRIES: usize = 20;

/// All entries of a small wiki. Of a large one, those that could get a place.
pub(super) fn candidates(
    memory: &Memory,
    visible: &Filter,
    agent: Option<&String>,
    total: usize,
    most: usize,
) -> Result<Vec<Row>, Error> {
    let narrowed = |limit: usize, narrow: &dyn Fn(&mut Filter)| {
        let mut filter = visible.clone();
        filter.limit = Some(limit);
        narrow(&mut filter);
        memory.list_without_refresh(&filter)
    };
    let mut rows = narrowed(most, &|filter| {
        filter.order = Order::Brief(memory.actor().clone())
    })?;
    if total > most {
        rows.extend(narrowed(FRESH_ENTRIES, &|_| {})?);
        rows.extend(narrowed(most, &|filter| {
            filter.lookup = Some(Lookup::LoadedBy(memory.actor().clone()))
        })?);
        rows.extend(narrowed(RECENT_ENTRIES, &|filter| {
            filter.lookup = Some(Lookup::ImportedFrom(Surface::Index))
        })?);
        for (entry_type, limit) in [
            (EntryType::User, RECENT_ENTRIES),
            (EntryType::Feedback, most),
        ] {
            rows.extend(narrowed(limit, &|filter| {
                filter.entry_type = Some(entry_type)
            })?);
        }
        if agent.is_some() {
            rows.extend(narrowed(most, &|filter| {
                filter.lookup = agent.cloned().map(Lookup::OfSubagent)
            })?);
        }
        let mut seen = HashSet::new();
        rows.retain(|row| seen.insert((row.space, row.id)));
    }
    Ok(rows)
}

pub(super) fn claims(rows: &[Row], is_own: impl Fn(&Row) -> bool) -> Vec<Claim> {
    let imported = rows
        .iter()
        .filter(|row| is_own(row) && row.shared.is_none())
        .filter_map(|row| row.loaded)
        .max()
        .unwrap_or_default();
    let mut newest: Vec<usize> = (0..rows.len()).collect();
    newest.sort_by_key(|&at| Reverse(rows[at].updated));
    let mut claims = vec![Claim::Rest; rows.len()];
    let (mut fresh, mut recent) = (0, HashMap::new());
    for at in newest {
        let row = &rows[at];
        claims[at] = if row.shared.is_some() {
            Claim::Shared
        } else if row.agent.is_none() && !row.pinned && row.loaded.is_some() && is_own(row) {
            Claim::Loaded
        } else if row.pinned
            || row.agent.is_some()
            || (row.updated > imported && fresh < FRESH_ENTRIES)
        {
            fresh += usize::from(!row.pinned && row.agent.is_none());
            Claim::Fresh
        } else {
            let count = recent.entry((section_of(row), is_own(row))).or_insert(0);
            *count += 1;
            if *count <= RECENT_ENTRIES {
                Claim::Recent
            } else {
                Claim::Rest
            }
        };
    }
    claims
}
