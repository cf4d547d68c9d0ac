//! What a chat is told when it starts.
//!
//! Entries are gathered in order, shortened until they fit the budget, and laid out in parts.

mod budget;
mod fit;
mod gather;
mod item;
mod layout;

use mnemo_adapters::Agent;
use mnemo_entry::instructions::Family;
use mnemo_entry::{EntryId, text};
use mnemo_entry::{ProjectKey, Surface};
use mnemo_host::Task;
use mnemo_index::Row;
use mnemo_local::{Access, Dated};
use mnemo_local::{Error, Local};
use mnemo_orchestrator::Memory;
use serde::{Deserialize, Serialize};

use crate::frame::defuse;

/// Claude Code replaces a longer hook text with a preview.
pub(crate) const PART_UNITS: usize = 10_000;
/// How many hooks are registered for the brief.
pub(crate) const MOST_PARTS: usize = 3;
/// What is not checked in this time is left to the background.
pub(crate) const TIME_TO_CHECK: std::time::Duration = std::time::Duration::from_millis(150);
const MOST_FILES_NAMED: usize = 8;

type Drifts = std::collections::BTreeMap<EntryId, Vec<mnemo_entry::Drift>>;

/// Who a brief is for.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Audience {
    /// A Claude Code chat.
    Chat,
    /// The Claude Code subagent of this name. Its own entries come first.
    Subagent(String),
    /// An agent that does not load Claude Code's instruction files.
    OtherAgent,
}

impl Audience {
    /// Whether it is one of the subagents that only look around, often several at once.
    fn is_scout(&self) -> bool {
        matches!(self, Self::Subagent(name) if name == "Explore" || name == "Plan")
    }
}

/// A brief, in parts that each stand alone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Brief {
    parts: Vec<String>,
    /// The entries that it has a line for.
    #[serde(skip)]
    listed: Vec<Dated>,
    /// The entries whose whole text it has.
    #[serde(skip)]
    pub(crate) whole: Vec<EntryId>,
    /// How many entries it has a line for.
    pub shown: usize,
    /// How many more there are.
    pub left_out: usize,
    /// Its length in UTF-16 units.
    pub units: usize,
    /// The most that it may be.
    pub budget: usize,
}

impl Brief {
    /// One text for each hook that it takes, each short enough for Claude Code to pass on whole.
    pub fn parts(&self) -> &[String] {
        &self.parts
    }

    /// The entries whose whole text it has.
    pub(crate) fn whole_entries(&self) -> impl Iterator<Item = &Dated> {
        self.listed
            .iter()
            .filter(|entry| self.whole.contains(&entry.id))
    }

    /// Counts that a chat was given it.
    pub fn count_use(&self, local: &Local, project: Option<&ProjectKey>) {
        local.count_use(project, self.listed.iter().map(|entry| entry.id), true);
    }

    /// Why it has no line for this entry, unless it has.
    pub fn why_not(&self, memory: &Memory, row: &Row) -> Option<String> {
        Some(match (&row.agent, &row.area, &row.source_file) {
            _ if self.listed.iter().any(|entry| entry.id == row.id) => return None,
            (Some(agent), ..) => format!("only the subagent {agent} is briefed with it"),
            (_, Some(area), _) if Some(area) != memory.area() => {
                format!("only chats in the area {area} are briefed with it")
            }
            (.., Some(file)) if row.surface == Some(Surface::Instructions) => {
                format!("it comes from {file}, which the agent loads itself")
            }
            _ => "the brief has no room for it".to_owned(),
        })
    }
}

/// The brief of `memory`, with what this machine has to add: the desk's `MEMORY.md`, and files that wait to be imported.
pub fn brief(local: &Local, memory: &Memory, audience: &Audience) -> Result<Brief, Error> {
    brief_of(local, memory, audience, None, Access::Write)
}

/// Like [`brief`], and keeps nothing of its checks against the code.
pub fn brief_untouched(
    local: &Local,
    memory: &Memory,
    audience: &Audience,
) -> Result<Brief, Error> {
    brief_of(local, memory, audience, None, Access::Untouched)
}

/// The instruction files that the reader does not load itself.
pub(crate) fn unloaded(local: &Local, audience: &Audience) -> Vec<Family> {
    let agent =
        Agent::of(local.host()).or((*audience != Audience::OtherAgent).then_some(Agent::CLAUDE));
    agent.map_or_else(
        || {
            let client = local.host().agent().unwrap_or_default().to_lowercase();
            let loads = |family: &Family| *family == Family::Cursor && client.contains("cursor");
            Family::ALL
                .iter()
                .copied()
                .filter(|family| !loads(family))
                .collect()
        },
        |agent| agent.unloaded(local.host(), local.checkout()),
    )
}

/// With the notices `of_hook`, the brief is stored, and given again until anything that it is made from changes.
pub(crate) fn brief_of(
    local: &Local,
    memory: &Memory,
    audience: &Audience,
    of_hook: Option<&[String]>,
    checking: Access,
) -> Result<Brief, Error> {
    memory.refresh()?;
    let (notices, budget) = (
        [
            of_hook.unwrap_or_default(),
            &notices(local, memory, audience),
        ]
        .concat(),
        local.config().brief_budget,
    );
    let unloaded = unloaded(local, audience);
    let compose = |drift: &Drifts| {
        compose(
            memory,
            audience,
            &unloaded,
            &gather::Desk::read(local, memory),
            &notices,
            budget,
            drift,
        )
    };

    // Three hooks ask for the same brief, at the start of every chat and subagent.
    let file = local.data().store().briefs().record_for(
        "brief",
        &format!(
            "{} {:?} {:?} {audience:?} {unloaded:?}",
            local.desk_dir(),
            memory.project(),
            memory.area()
        ),
    );
    let listing = local
        .listing_path()
        .metadata()
        .map(|file| (file.len(), file.modified().ok()))
        .ok();
    let inputs = of_hook.map(|_| memory.state()).transpose()?.map(|state| {
        format!(
            "{} {state} {:?} {listing:?} {notices:?} {budget:?}",
            env!("CARGO_PKG_VERSION"),
            memory.actor()
        )
    });
    let stored = inputs.as_ref().and_then(|inputs| {
        file.load::<(String, Brief, _, _, Drifts)>()
            .filter(|(known, ..)| known == inputs)
    });
    let is_stored = stored.is_some();
    let (mut brief, known) = match stored {
        Some((_, brief, whole, listed, drift)) => (
            Brief {
                whole,
                listed,
                ..brief
            },
            drift,
        ),
        None => (compose(&Drifts::new())?, Drifts::new()),
    };

    // Only what a brief lists is checked against the code. Its flags take room, so they can only shorten that list.
    let checked = brief.listed.clone();
    let drift = local.drift(memory, &checked, checking);
    let drift: Drifts = checked
        .iter()
        .map(|entry| entry.id)
        .zip(drift)
        .filter(|(_, drift)| !drift.is_empty())
        .collect();
    if drift != known {
        brief = compose(&drift)?;
    }
    if let Some(inputs) = inputs.filter(|_| !is_stored || drift != known) {
        // Without the copy, the next hook only takes longer.
        let _ = file.save(&(inputs, &brief, &brief.whole, &brief.listed, drift));
    }
    Ok(brief)
}

impl Brief {
    /// The brief of `memory` alone, as on a server.
    pub fn of(memory: &Memory, audience: &Audience) -> Result<Self, Error> {
        memory.refresh()?;
        let unloaded = if *audience == Audience::OtherAgent {
            Family::ALL
        } else {
            &[]
        };
        compose(
            memory,
            audience,
            unloaded,
            &gather::Desk::default(),
            &[],
            None,
            &Drifts::new(),
        )
    }
}

fn compose(
    memory: &Memory,
    audience: &Audience,
    unloaded: &[Family],
    desk: &gather::Desk,
    notices: &[String],
    budget: Option<usize>,
    drift: &Drifts,
) -> Result<Brief, Error> {
    let budget = budget::of(memory, audience, budget)?;
    let (mut items, total) = gather::gather(memory, audience, unloaded, desk, budget)?;
    for row in items.iter_mut().filter_map(|item| item.row.as_mut()) {
        row.drift = drift.get(&row.id).cloned().unwrap_or_default();
    }
    let layout = layout::Layout::new(memory, audience, notices);
    // Headings and the breaks between parts cost what only the layout knows, so it has the last word.
    let mut room = budget.saturating_sub(layout.opening_units());
    loop {
        fit::fit(memory, &mut items, room)?;
        let shown = items.iter().filter(|item| item.is_shown_entry()).count();
        let left_out = total.saturating_sub(shown);
        let parts = layout.lay_out(&items, left_out);
        let lengths: Vec<usize> = parts.iter().map(|part| crate::frame::units(part)).collect();
        let units: usize = lengths.iter().sum();
        let spilled = lengths
            .iter()
            .skip(MOST_PARTS)
            .map(|units| units.saturating_sub(layout::LATER_UNITS).max(1))
            .sum();
        let over = units.saturating_sub(budget).max(spilled);
        if over == 0 || room == 0 {
            return Ok(Brief {
                listed: items
                    .iter()
                    .filter(|item| item.is_shown_entry())
                    .filter_map(|item| item.row.as_ref())
                    .map(Dated::from)
                    .collect(),
                whole: items.iter().filter_map(item::Item::whole_entry).collect(),
                parts,
                shown,
                left_out,
                units,
                budget,
            });
        }
        room = room.saturating_sub(over.max(40));
    }
}

/// What the agent should pass on or act on, in mnemo's own voice.
fn notices(local: &Local, memory: &Memory, audience: &Audience) -> Vec<String> {
    let mut notices = Vec::from_iter(
        memory
            .is_behind()
            .then(|| "The index is being rebuilt, so this brief lacks some entries; memory_search finds them all.".to_owned()),
    );
    if *audience == Audience::Chat && memory.project().is_some() {
        let site = local.site();
        let stray = if site.discovery.auto_memory.enabled {
            Vec::new()
        } else {
            local.pending(memory, &site).unwrap_or_default()
        };
        if !stray.is_empty() {
            let files = name_some(&stray);
            notices.push(format!(
                "The old memory folder has files that are not in the wiki: {files}. {task} imports them.",
                task = local.host().words(Task::Import(&[]))
            ));
        }
    }
    let troubles = match local.remotes().sharing(memory.project()) {
        Ok(sharing) => sharing
            .iter()
            .filter_map(|sharing| sharing.trouble())
            .collect(),
        Err(error) => vec![error.to_string()],
    };
    notices.extend(
        troubles
            .into_iter()
            .map(|trouble| format!("Sync: {}", defuse(&text::one_line(&trouble, 300)))),
    );
    let held: Vec<String> = memory
        .notices()
        .into_iter()
        .map(|notice| {
            notice
                .place
                .rsplit(['/', '\\'])
                .next()
                .unwrap_or_default()
                .to_owned()
        })
        .collect();
    if !held.is_empty() {
        notices.push(format!(
            "Hand edits are held back in {}; {task} says why.",
            name_some(&held),
            task = local.host().words(Task::List)
        ));
    }
    notices
}

fn name_some(files: &[String]) -> String {
    let named: Vec<String> = files
        .iter()
        .take(MOST_FILES_NAMED)
        .map(|file| defuse(&text::one_line(file, 60)))
        .collect();
    match files.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
