//! The log of what each chat was told, and of what was weighed and left out.
//!
//! It names entries and places in them. It has no text of an entry, a prompt or a command, and only a hash of a chat's id.

use std::io::{self, Write};
use std::ops::Range;

use camino::Utf8Path;
use mnemo_entry::{EntryId, ProjectKey, Timestamp};
use mnemo_host::fs::{read_limited, write_disposable};
use mnemo_index::{Certainty, Features, Row};
use mnemo_local::{Local, Records, Store};
use serde::{Deserialize, Serialize};

/// A longer log loses its older half.
const MOST_BYTES: u64 = 512 << 10;
const NAME_CHARS: usize = 8;
const KEPT_MILLIS: i64 = Store::LOG_DAYS as i64 * 86_400_000;

/// One moment of a chat.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Event {
    pub(crate) at: Timestamp,
    pub(crate) agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) subagent: Option<String>,
    pub(crate) occasion: Occasion,
    /// The file that the agent touched, or the first of several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<String>,
    /// How much the context was told, in UTF-16 units.
    pub(crate) units: usize,
    /// The entries that were weighed.
    pub(crate) entries: Vec<Weighing>,
    /// The entries that a brief had a line for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) listed: Vec<EntryId>,
    /// Those of them that it had whole.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) whole: Vec<EntryId>,
}

/// What happened at a moment.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Occasion {
    /// The context was given a brief.
    Brief,
    /// The chat was resumed, and told what had changed in its brief.
    Resume,
    /// The user sent a prompt.
    Prompt,
    /// The agent touched a file.
    File,
    /// The agent changed, moved or deleted a file that entries state something about.
    Edit,
    /// The agent was about to run a command that a rule matches.
    Command,
    /// A command failed, or may have.
    Error,
    /// The agent ran git, which may have brought other changes into the checkout.
    Git,
    /// The agent was reminded to file the user's correction.
    Reminder,
    /// The brief had a line about an earlier chat's hand-over.
    HandoverLine,
    /// The chat was given an earlier chat's hand-over.
    Handover,
    /// It stands for all the moments that a long log has lost, and has their cost.
    #[default]
    Earlier,
}

/// What became of one entry at one moment.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Weighing {
    pub(crate) id: EntryId,
    /// When it had last changed.
    pub(crate) updated: Timestamp,
    pub(crate) verdict: Verdict,
    /// The file that called for it, if that is not the moment's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) certainty: Option<Certainty>,
    /// The chance that its best passage was needed.
    pub(crate) chance: f32,
    /// The features of that passage.
    pub(crate) features: Option<Features>,
    /// The bytes of its text that were told.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) passages: Vec<Range<usize>>,
    /// What it cost, in UTF-16 units.
    pub(crate) units: usize,
}

/// Whether an entry was told, or why not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// It was told.
    Told,
    /// The context was told that it has changed.
    Corrected,
    /// The agent was asked to correct it.
    Outdated,
    /// It turned a command down.
    Stopped,
    /// The agent ran such a command after it had seen the refusal.
    Passed,
    /// Its chance was too low.
    BelowBar,
    /// The brief has those lines.
    InBrief,
    /// The context has those lines from an earlier moment.
    ToldBefore,
    /// The moment or the context had been told enough.
    NoRoom,
    /// It is muted on this machine.
    Muted,
}

impl Event {
    pub(crate) fn new(occasion: Occasion, units: usize) -> Self {
        Self {
            occasion,
            units,
            ..Self::default()
        }
    }

    /// Takes the secrets out of the names that come from outside.
    fn redact(&mut self) {
        for weighing in &mut self.entries {
            weighing.file.take_if(|it| Some(&*it) == self.file.as_ref());
        }
        let files = self.entries.iter_mut().map(|it| &mut it.file);
        for name in files.chain([&mut self.file, &mut self.subagent]).flatten() {
            *name = mnemo_entry::text::one_line(&mnemo_screen::redact(name), 500);
        }
    }
}

impl Weighing {
    pub(super) fn new(row: &Row, verdict: Verdict) -> Self {
        Self {
            id: row.id,
            updated: row.updated,
            verdict,
            file: None,
            certainty: None,
            chance: 0.0,
            features: None,
            passages: Vec::new(),
            units: 0,
        }
    }
}

/// The logs of one checkout's chats, in one project and profile.
pub(crate) struct Log(Records);

impl Log {
    pub(crate) fn of(local: &Local, project: Option<&ProjectKey>) -> Self {
        let store = local.data().store();
        Self(store.told(local.checkout(), &local.cache_name(project)))
    }

    pub(super) fn append(&self, chat: &str, mut event: Event) -> io::Result<()> {
        event.redact();
        let path = self.0.folder().join(file_name(chat));
        let mut options = std::fs::OpenOptions::new();
        let open = |options: &std::fs::OpenOptions| options.open(&path);
        options.append(true).create(true);
        let mut file = open(&options).or_else(|_| self.0.create().and_then(|()| open(&options)))?;
        file.write_all(line(&event)?.as_bytes())?;
        if file.metadata()?.len() > MOST_BYTES {
            drop(file);
            shorten(&path)?;
        }
        Ok(())
    }

    /// The names and events of the `most` latest chats, or of those that `chat` means.
    pub(crate) fn read(
        &self,
        chat: Option<&str>,
        now: Timestamp,
        most: usize,
    ) -> Vec<(String, Vec<Event>)> {
        let is_meant = |name: &&str| {
            name.ends_with(".jsonl")
                && chat.is_none_or(|chat| name.starts_with(chat) || *name == file_name(chat))
        };
        let logs = self.0.newest_first().into_iter().filter_map(|(_, path)| {
            let name = path.file_name().filter(is_meant)?.get(..NAME_CHARS)?;
            let events = events(&path);
            // Only the start of a chat sweeps, and there may have been none.
            let age = now.millis().saturating_sub(events.last()?.at.millis());
            (age <= KEPT_MILLIS).then(|| (name.to_owned(), events))
        });
        logs.take(most).collect()
    }
}

fn file_name(chat: &str) -> String {
    format!("{}.jsonl", EntryId::derived(&[chat.as_bytes(), b""]))
}

fn line(event: &Event) -> io::Result<String> {
    Ok(serde_json::to_string(event)? + "\n")
}

/// A damaged line is passed over.
fn events(path: &Utf8Path) -> Vec<Event> {
    let bytes = read_limited(path, 16 * MOST_BYTES).unwrap_or_default();
    let lines = bytes.split(|byte| *byte == b'\n');
    Vec::from_iter(lines.filter_map(|line| serde_json::from_slice(line).ok()))
}

/// Keeps the newest events that fill half of the room, and the cost of the others.
///
/// It takes no lock, so it may lose the line of a hook that runs at the same time.
fn shorten(path: &Utf8Path) -> io::Result<()> {
    let (mut events, mut kept) = (events(path), String::new());
    while let Some(newest) = events.last().map(line).transpose()? {
        if (kept.len() + newest.len()) as u64 > MOST_BYTES / 2 {
            break;
        }
        kept.insert_str(0, &newest);
        events.pop();
    }
    let lost = events.iter().map(|event| event.units);
    let earlier = Event {
        at: events.last().map(|event| event.at).unwrap_or_default(),
        ..Event::new(Occasion::Earlier, lost.fold(0, usize::saturating_add))
    };
    write_disposable(path, (line(&earlier)? + &kept).as_bytes())
}
