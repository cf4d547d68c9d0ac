//! A [`Brief`], and how one is put together.

use std::borrow::Cow;
use std::collections::BTreeMap;

use mnemo_entry::instructions::Family;
use mnemo_entry::{Drift, Entry, EntryId, ProjectKey, Surface, text};
use mnemo_index::Row;
use mnemo_local::{Dated, Error, Local};
use mnemo_orchestrator::Memory;
use serde::{Deserialize, Serialize};

use super::audience::Audience;
use super::budget::{self, MOST_PARTS};
use super::desk::Desk;
use super::fit::fit;
use super::gather::gather;
use super::item::{Extent, Item, mark_shown, section_of};
use super::layout::{LATER_UNITS, Layout};
use crate::frame::{CLOSE, OPEN, defuse, units};

pub(super) type Drifts = BTreeMap<EntryId, Vec<Drift>>;

/// A brief, in parts that each stand alone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Brief {
    parts: Vec<String>,
    #[serde(skip)]
    pub(super) listed: Vec<Listed>,
    #[serde(skip)]
    pub(super) is_for_task: bool,
    /// The entries that are muted on this machine.
    #[serde(skip)]
    pub(super) muted: Vec<EntryId>,
    /// The room that its first part leaves for a line about a hand-over.
    #[serde(skip)]
    pub(super) reserved: usize,
    /// How many entries it has a line for.
    pub shown: usize,
    /// How many more there are.
    pub left_out: usize,
    /// Its length in UTF-16 units.
    pub units: usize,
    /// The most that it may be.
    pub budget: usize,
}

/// An entry that a brief has a line for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Listed {
    pub(super) entry: Dated,
    extent: Extent,
}

impl Brief {
    /// The brief of `memory` alone, as on a server.
    pub fn of(memory: &Memory, audience: &Audience) -> Result<Self, Error> {
        memory.refresh()?;
        let unloaded = match audience {
            Audience::OtherAgent => Family::ALL.to_vec(),
            _ => Vec::new(),
        };
        let recipe = Recipe {
            local: None,
            memory,
            audience,
            unloaded,
            notices: Vec::new(),
            budget: None,
            reserved: 0,
            muted: Vec::new(),
        };
        recipe.compose(&Desk::default(), &Drifts::new())
    }

    /// One text for each hook that it takes, each short enough for Claude Code to pass on whole.
    pub fn parts(&self) -> &[String] {
        &self.parts
    }

    /// With the line about a hand-over, if it has room for one. That changes at every stop, so no stored brief has it.
    pub(crate) fn with_line(&self, line: impl FnOnce() -> Option<String>) -> Cow<'_, Self> {
        let Some(line) = (self.reserved > 0).then(line).flatten() else {
            return Cow::Borrowed(self);
        };
        let mut brief = self.clone();
        if let Some(first) = brief.parts.first_mut() {
            *first = match first.split_once(&format!("\n{OPEN}\n")) {
                Some((head, notes)) => format!("{head}\n{OPEN}\n{line}\n{notes}"),
                None => format!("{first}\n{OPEN}\n{line}\n{CLOSE}"),
            };
        }
        brief.units = brief.parts.iter().map(|part| units(part)).sum();
        Cow::Owned(brief)
    }

    /// How much of this entry it has.
    pub fn extent(&self, entry: &Entry) -> Extent {
        let Some(listed) = self.listed.iter().find(|it| it.entry.id == entry.id) else {
            return Extent::Absent;
        };
        // A short entry's summary is all of its text, and a `MEMORY.md` is quoted line by line.
        let flat = |text: &str| text::one_line(&defuse(text), usize::MAX);
        let brief = flat(&self.parts.concat());
        if entry.text().lines().all(|line| brief.contains(&flat(line))) {
            Extent::Whole
        } else {
            listed.extent
        }
    }

    /// The entries whose whole text it quotes.
    pub(crate) fn whole_entries(&self) -> impl Iterator<Item = &Dated> {
        let whole = self.listed.iter().filter(|it| it.extent == Extent::Whole);
        whole.map(|it| &it.entry)
    }

    /// The entries that it has a line for.
    pub(crate) fn listed_ids(&self) -> impl Iterator<Item = EntryId> {
        self.listed.iter().map(|it| it.entry.id)
    }

    pub(crate) fn listed_entries(&self) -> impl Iterator<Item = &Dated> {
        self.listed.iter().map(|it| &it.entry)
    }

    /// Counts that a chat was given it.
    pub fn count_use(&self, local: &Local, project: Option<&ProjectKey>) {
        local.count_use(project, self.listed_ids(), true);
    }

    /// Why it has no line for this entry, unless it has.
    pub fn why_not(&self, memory: &Memory, row: &Row) -> Option<String> {
        if self.listed.iter().any(|it| it.entry.id == row.id) {
            return None;
        }
        let waits = self.is_for_task && !row.pinned && !section_of(row).has_agreements();
        let reason = match waits {
            true => "a subagent gets it only when it bears on its task",
            false => "the brief has no room for it",
        };
        Some((self.why_never(memory, row)).unwrap_or_else(|| reason.to_owned()))
    }

    /// For an entry that it has no line for: why a pin would not change that, if so.
    pub fn why_never(&self, memory: &Memory, row: &Row) -> Option<String> {
        Some(match (&row.agent, &row.area, &row.source_file) {
            _ if self.muted.contains(&row.id) => "it is muted on this machine".to_owned(),
            (Some(agent), ..) => format!("only the subagent {agent} is briefed with it"),
            (_, Some(area), _) if Some(area) != memory.area() => {
                format!("only chats in the area {area} are briefed with it")
            }
            (.., Some(file)) if row.surface == Some(Surface::Instructions) => {
                format!("it comes from {file}, which the agent loads itself")
            }
            _ => return None,
        })
    }
}

/// What a brief is made from, as far as that is quick to find out.
pub(super) struct Recipe<'a> {
    /// The user's machine. A server has none.
    pub(super) local: Option<&'a Local>,
    pub(super) memory: &'a Memory,
    pub(super) audience: &'a Audience,
    /// The instruction files that the reader does not load itself.
    pub(super) unloaded: Vec<Family>,
    pub(super) notices: Vec<String>,
    /// The budget that the user has set.
    pub(super) budget: Option<usize>,
    /// How much of it to leave for a line about a hand-over.
    pub(super) reserved: usize,
    /// The entries that are muted on this machine.
    pub(super) muted: Vec<EntryId>,
}

impl Recipe<'_> {
    pub(super) fn compose(&self, desk: &Desk, drift: &Drifts) -> Result<Brief, Error> {
        let (memory, audience) = (self.memory, self.audience);
        let budget = budget::of(memory, audience, self.budget)?;
        let mark = |rows: Vec<&mut Row>| match self.local {
            Some(local) => local.mark_disputed(memory, rows),
            // The entries matter more than their marks.
            None => _ = memory.mark_disputed(rows),
        };
        let (mut items, total) = gather(
            memory,
            audience,
            &self.unloaded,
            &self.muted,
            desk,
            budget,
            &mark,
        )?;
        for row in items.iter_mut().filter_map(|item| item.row.as_mut()) {
            row.drift = drift.get(&row.id).cloned().unwrap_or_default();
        }
        let layout = Layout::new(memory, audience, &self.notices, self.reserved);
        // Headings and the breaks between parts cost what only the layout knows, so it has the last word.
        let mut room = budget.saturating_sub(layout.opening_units() + self.reserved);
        loop {
            fit(memory, &mut items, room)?;
            // Only what gets a line is looked at, and its marks take room.
            if mark_shown(&mut items, mark) {
                continue;
            }
            let listed = Vec::from_iter(items.iter().filter_map(listed));
            let left_out = total.saturating_sub(listed.len());
            let parts = layout.lay_out(&items, left_out);
            let units: usize = parts.iter().map(|part| units(part)).sum();
            let over = (units + self.reserved)
                .saturating_sub(budget)
                .max(spilled(&parts));
            if over == 0 || room == 0 {
                return Ok(Brief {
                    shown: listed.len(),
                    listed,
                    is_for_task: audience.has_one_task(),
                    muted: self.muted.clone(),
                    reserved: self.reserved,
                    parts,
                    left_out,
                    units,
                    budget,
                });
            }
            room = room.saturating_sub(over.max(40));
        }
    }
}

fn listed(item: &Item) -> Option<Listed> {
    let (entry, extent) = (item.row.as_ref()?.into(), item.extent());
    (extent != Extent::Absent).then_some(Listed { entry, extent })
}

/// How much stands in parts for which there is no hook.
fn spilled(parts: &[String]) -> usize {
    let beyond = parts.iter().skip(MOST_PARTS);
    beyond
        .map(|part| units(part).saturating_sub(LATER_UNITS).max(1))
        .sum()
}
