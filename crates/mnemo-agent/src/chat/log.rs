//! The log of what a chat was told, and of what was weighed and left out.
//!
//! It names entries and places in them. It has no text of an entry, a prompt or a command.

use std::io::{self, Write};
use std::ops::Range;

use mnemo_entry::{EntryId, Space, Timestamp};
use mnemo_index::{Certainty, Features, Row};
use mnemo_local::Records;
use serde::{Deserialize, Serialize};

const FILE: &str = "log.jsonl";

/// One moment of a chat.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Event {
    /// When it was.
    pub at: Timestamp,
    /// The name of the subagent whose context it was.
    pub subagent: Option<String>,
    /// What happened.
    pub occasion: Occasion,
    /// How much the context was told, in UTF-16 units.
    pub units: usize,
    /// The entries that were weighed.
    pub entries: Vec<Weighing>,
}

/// What happened at a moment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Occasion {
    /// The context began.
    Brief,
    /// The user sent a prompt.
    Prompt,
    /// The agent touched this file, and perhaps others.
    File(String),
    /// A command failed.
    Error,
}

/// What became of one entry at one moment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Weighing {
    /// Its space.
    pub space: Space,
    /// Its id.
    pub id: EntryId,
    /// When it had last changed.
    pub updated: Timestamp,
    /// Whether it was told, or why not.
    pub verdict: Verdict,
    /// Why it needed no score.
    pub certainty: Option<Certainty>,
    /// The chance that its best passage was needed.
    pub chance: f32,
    /// The features of that passage.
    pub features: Option<Features>,
    /// The bytes of its text that were told.
    pub passages: Vec<Range<usize>>,
    /// What it cost, in UTF-16 units.
    pub units: usize,
}

/// Whether an entry was told, or why not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// It was told.
    Told,
    /// The context was told that it has changed.
    Corrected,
    /// Its chance was too low.
    BelowBar,
    /// The brief has those lines.
    InBrief,
    /// The context has those lines from an earlier moment.
    ToldBefore,
    /// The moment or the context had been told enough.
    NoRoom,
}

impl Weighing {
    pub(super) fn new(row: &Row, verdict: Verdict) -> Self {
        Self {
            space: row.space,
            id: row.id,
            updated: row.updated,
            verdict,
            certainty: None,
            chance: 0.0,
            features: None,
            passages: Vec::new(),
            units: 0,
        }
    }
}

pub(super) fn append(records: &Records, event: &Event) -> io::Result<()> {
    records.create()?;
    let line = serde_json::to_string(event)? + "\n";
    let mut options = std::fs::OpenOptions::new();
    let mut file = options
        .append(true)
        .create(true)
        .open(records.folder().join(FILE))?;
    file.write_all(line.as_bytes())
}
