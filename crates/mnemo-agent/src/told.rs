//! What recent chats were told, why, and what it cost; and why an entry did not come.
//!
//! The log has only ids and numbers. Titles and passages come from the wikis as they are now.

mod wording;

use std::collections::{BTreeSet, HashMap};

use mnemo_entry::{EntryId, Key, Surface, Timestamp, text};
use mnemo_index::{Lookup, Row, Scorer};
use mnemo_local::{Error, Local, MutedBy};
use mnemo_orchestrator::{Memory, Selector};
use mnemo_screen::redact;
use serde::Serialize;

use crate::chat::log::{Event, Log, Weighing};

pub use crate::chat::log::{Occasion, Verdict};

const MOST_CHATS: usize = 10;
/// How many of a chat's moments with the same verdict an [`Explanation`] has.
const MOST_ALIKE: usize = 3;
const UNITS_PER_TOKEN: usize = 4;

/// What one chat and its subagents were told.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ToldChat {
    /// The start of the hash of the agent's id for it.
    pub chat: String,
    /// The agent, such as `claude`.
    pub agent: Option<String>,
    /// Its latest moment in the log.
    pub last: Timestamp,
    /// About how many tokens it was told in all.
    pub tokens: usize,
    /// Its moments, the earliest first.
    pub moments: Vec<ToldMoment>,
}

/// One moment of a chat.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ToldMoment {
    /// When it was.
    pub at: Timestamp,
    /// What happened.
    pub occasion: Occasion,
    /// The file that the agent touched, or the first of several.
    pub file: Option<String>,
    /// The subagent whose context it was.
    pub subagent: Option<String>,
    /// About how many tokens it cost.
    pub tokens: usize,
    /// For a brief, the entries that it had a line for.
    pub briefed: Vec<EntryName>,
    /// The entries that were told; in an [`Explanation`], the one that it is about.
    pub notes: Vec<ToldNote>,
}

/// What became of one entry at one moment.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ToldNote {
    /// The entry.
    pub entry: EntryName,
    /// Whether it was told, or why not.
    pub verdict: Verdict,
    /// The same in words, with what spoke for it.
    pub why: String,
    /// The file that called for it.
    pub file: Option<String>,
    /// About how many tokens it cost.
    pub tokens: usize,
    /// The passages that were told, unless the entry has changed since.
    pub passages: Vec<String>,
}

/// An entry as it is called now.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct EntryName {
    /// Its id.
    pub id: EntryId,
    /// Its key.
    pub key: Option<Key>,
    /// Its title.
    pub title: String,
    /// Whether it is still there.
    pub live: bool,
}

/// An entry that is muted on this machine.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct MutedEntry {
    /// The entry.
    pub entry: EntryName,
    /// The one file that no longer brings it. Without one, it is muted altogether.
    pub file: Option<String>,
    /// Who muted it.
    pub by: MutedBy,
    /// When.
    pub at: Timestamp,
}

/// What a rule about commands has done on this machine. A context counts once.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ToldRule {
    /// The rule.
    pub entry: EntryName,
    /// How often it stopped a command.
    pub stopped: u32,
    /// How often the agent then went on.
    pub passed: u32,
}

/// Why an entry came, or did not.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The entry.
    pub entry: EntryName,
    /// What keeps it from chats here, whatever they do.
    pub limits: Vec<String>,
    /// What it has done as a rule, if it ever stopped a command.
    pub rule: Option<ToldRule>,
    /// The recent chats, each with only its moments that concern the entry.
    pub chats: Vec<ToldChat>,
}

impl Explanation {
    /// What it means that a chat has no moments.
    pub const NO_CANDIDATE: &str = "never a candidate: no prompt, file or error of this chat matched it well enough to be weighed";
}

/// The recent chats of this checkout and profile, the latest first, with the moments at which they were told something.
///
/// `chat` picks one: by the start of its [name](ToldChat::chat), or by the agent's own id for it.
pub fn chats(local: &Local, memory: &Memory, chat: Option<&str>) -> Result<Vec<ToldChat>, Error> {
    let logs = recent(local, memory, chat)?;
    let events = logs.iter().flat_map(|(_, events)| events);
    let ids = events.flat_map(|event| told_in(event).map(|it| it.id).chain(event.listed.clone()));
    let entries = Entries::read(memory, ids)?;
    let moment = |event: &Event| ToldMoment {
        briefed: event.listed.iter().map(|id| entries.name(*id)).collect(),
        notes: told_in(event).map(|it| entries.note(event, it)).collect(),
        ..ToldMoment::of(event)
    };
    let chat = |(name, events): &(String, Vec<Event>)| {
        let told = events.iter().filter(|event| event.units > 0);
        ToldChat::of(name, events, told.map(moment).collect())
    };
    Ok(logs.iter().map(chat).collect())
}

/// Why `entry` came or did not come in the recent [`chats`].
pub fn why(
    local: &Local,
    memory: &Memory,
    entry: impl Into<Selector>,
    chat: Option<&str>,
) -> Result<Explanation, Error> {
    let found = memory.find(entry)?;
    let id = found.entry().id;
    let entries = Entries::read(memory, [id].into_iter())?;
    let chat_of = |(name, events): &(String, Vec<Event>)| {
        let mut seen = HashMap::new();
        let mut moments = Vec::from_iter(events.iter().rev().filter_map(|event| {
            let note = entries.note_on(event, id)?;
            let alike = seen.entry(note.verdict).or_insert(0);
            *alike += 1;
            (*alike <= MOST_ALIKE).then(|| ToldMoment {
                notes: vec![note],
                ..ToldMoment::of(event)
            })
        }));
        moments.reverse();
        ToldChat::of(name, events, moments)
    };
    Ok(Explanation {
        entry: entries.name(id),
        limits: limits(local, memory, &memory.row(found.space, id)?)?,
        rule: rules(local, memory)?
            .into_iter()
            .find(|it| it.entry.id == id),
        chats: recent(local, memory, chat)?.iter().map(chat_of).collect(),
    })
}

/// The mutes that hold in `memory`'s project, the oldest first.
pub fn muted(local: &Local, memory: &Memory) -> Result<Vec<MutedEntry>, Error> {
    let mut mutes = local.mutes()?;
    mutes.retain(|it| it.covers(memory.project(), it.file.as_ref().map(|it| &*it.path)));
    let entries = Entries::read(memory, mutes.iter().map(|mute| mute.entry))?;
    let muted = mutes.into_iter().map(|mute| MutedEntry {
        entry: entries.name(mute.entry),
        file: mute.file.map(|file| file.path),
        by: mute.by,
        at: mute.at,
    });
    Ok(muted.filter(|it| it.entry.live).collect())
}

/// The rules that have stopped a command in `memory`'s project, the busiest first.
pub fn rules(local: &Local, memory: &Memory) -> Result<Vec<ToldRule>, Error> {
    let counts = local.stop_counts(memory.project());
    let entries = Entries::read(memory, counts.keys().copied())?;
    let rules = counts.into_iter().map(|(id, count)| ToldRule {
        entry: entries.name(id),
        stopped: count.stopped,
        passed: count.passed,
    });
    let mut rules = Vec::from_iter(rules.filter(|it| it.entry.live));
    rules.sort_by_key(|it| std::cmp::Reverse(it.stopped));
    Ok(rules)
}

fn limits(local: &Local, memory: &Memory, row: &Row) -> Result<Vec<String>, Error> {
    let mutes = muted(local, memory)?;
    let own = mutes.iter().filter(|it| it.entry.id == row.id);
    let mut limits = Vec::from_iter(own.map(|it| format!("it is {}", it.words())));
    if let Some(agent) = &row.agent {
        limits.push(format!("only the subagent {agent} is told it"));
    }
    if let Some(area) = row.area.as_ref().filter(|it| Some(*it) != memory.area()) {
        limits.push(format!(
            "it is in the area {area}; in a chat elsewhere, only a file or an error brings it"
        ));
    }
    if let (Some(file), Some(Surface::Instructions)) = (&row.source_file, row.surface) {
        limits.push(format!(
            "it comes from {file}, and an agent that loads that file itself is not told it"
        ));
    }
    Ok(limits)
}

/// Each chat's name and events.
fn recent(
    local: &Local,
    memory: &Memory,
    chat: Option<&str>,
) -> Result<Vec<(String, Vec<Event>)>, Error> {
    let log = Log::of(local, memory.project());
    let logs = log.read(chat, memory.now(), MOST_CHATS);
    if chat.is_some() && logs.is_empty() {
        let problem = "no recent chat of this checkout has that name";
        let fix = "name no chat, to list them";
        return Err(mnemo_orchestrator::Error::invalid(problem, fix).into());
    }
    Ok(logs)
}

fn told_in(event: &Event) -> impl Iterator<Item = &Weighing> {
    event.entries.iter().filter(|it| it.units > 0)
}

/// About how many tokens a text of this many UTF-16 units takes.
pub fn tokens(units: usize) -> usize {
    units.div_ceil(UNITS_PER_TOKEN)
}

impl ToldChat {
    fn of(name: &str, events: &[Event], moments: Vec<ToldMoment>) -> Self {
        let units = events.iter().map(|event| event.units);
        Self {
            chat: name.to_owned(),
            agent: events.iter().find_map(|event| event.agent.clone()),
            last: events.last().map(|event| event.at).unwrap_or_default(),
            tokens: tokens(units.fold(0, usize::saturating_add)),
            moments,
        }
    }
}

impl ToldMoment {
    fn of(event: &Event) -> Self {
        Self {
            at: event.at,
            occasion: event.occasion,
            file: event.file.clone(),
            subagent: event.subagent.clone(),
            tokens: tokens(event.units),
            briefed: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// What happened, in a few words.
    pub fn words(&self) -> String {
        let what = wording::occasion(self.occasion, self.file.as_deref());
        match &self.subagent {
            Some(name) => format!("{what}, in the subagent {name}"),
            None => what,
        }
    }
}

impl ToldRule {
    /// Its counts, to follow its name.
    pub fn words(&self) -> String {
        let (stopped, passed) = (wording::times(self.stopped), wording::times(self.passed));
        match self.passed {
            0 => format!("stopped a command {stopped}, and the agent never went on with it"),
            _ => format!("stopped a command {stopped}, and the agent then went on {passed}"),
        }
    }
}

impl MutedEntry {
    /// How it is muted and by whom, to follow "it is".
    pub fn words(&self) -> String {
        let by = match self.by {
            MutedBy::Person => "you",
            MutedBy::Agent => "an agent",
        };
        match &self.file {
            Some(file) => format!("muted for {file} by {by}"),
            None => format!("muted altogether by {by}"),
        }
    }
}

/// The entries that a log names.
struct Entries<'a> {
    memory: &'a Memory,
    rows: HashMap<EntryId, Row>,
    scorer: Scorer,
}

impl<'a> Entries<'a> {
    fn read(memory: &'a Memory, ids: impl Iterator<Item = EntryId>) -> Result<Self, Error> {
        let mut filter = memory.filter();
        filter.lookup = Some(Lookup::Ids(BTreeSet::from_iter(ids).into_iter().collect()));
        filter.tombstones = true;
        // An entry that moved between spaces leaves a tombstone with the same id.
        let mut rows = memory.list(&filter)?;
        rows.sort_by_key(|row| row.state.is_live());
        Ok(Self {
            memory,
            rows: rows.into_iter().map(|row| (row.id, row)).collect(),
            scorer: Scorer::fitted(),
        })
    }

    /// People paste this into bug reports, so a secret that was allowed in the wiki is left out.
    fn name(&self, id: EntryId) -> EntryName {
        let row = self.rows.get(&id);
        let title = row.map_or("an entry that no longer exists", |row| &row.title);
        EntryName {
            id,
            key: row.and_then(|row| row.key.clone()),
            title: text::one_line(&redact(title), 200),
            live: row.is_some_and(|row| row.state.is_live()),
        }
    }

    fn note(&self, event: &Event, weighing: &Weighing) -> ToldNote {
        let file = weighing.file.clone().or_else(|| event.file.clone());
        ToldNote {
            entry: self.name(weighing.id),
            verdict: weighing.verdict,
            why: wording::why(weighing, &self.scorer),
            file: file.filter(|_| weighing.verdict != Verdict::Corrected),
            tokens: tokens(weighing.units),
            passages: self.passages(weighing).unwrap_or_default(),
        }
    }

    /// What became of the entry at this moment, if it had any part in it.
    fn note_on(&self, event: &Event, id: EntryId) -> Option<ToldNote> {
        if let Some(weighing) = event.entries.iter().find(|it| it.id == id) {
            return Some(self.note(event, weighing));
        }
        event.listed.contains(&id).then(|| ToldNote {
            entry: self.name(id),
            verdict: Verdict::InBrief,
            why: wording::briefed(event.whole.contains(&id)).to_owned(),
            file: None,
            tokens: 0,
            passages: Vec::new(),
        })
    }

    fn passages(&self, weighing: &Weighing) -> Option<Vec<String>> {
        let row = (self.rows.get(&weighing.id)).filter(|_| !weighing.passages.is_empty())?;
        let found = self.memory.get(row.space, row.id).ok()??;
        let entry = found.entry();
        if !entry.is_live() || row.updated != weighing.updated {
            return None;
        }
        let ranges = weighing.passages.iter().cloned();
        ranges
            .map(|range| Some(redact(entry.text().get(range)?.trim()).into_owned()))
            .collect()
    }
}
