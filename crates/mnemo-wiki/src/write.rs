//! What is sent to a wiki, and what it answers.

use mnemo_entry::{Entry, ParseError, hex_id};
use mnemo_screen::{Refusal, Screenable, Screened, Waiver};
use serde::{Deserialize, Serialize};

use crate::{Change, Revision, Version};

hex_id! {
    /// Names one call of [`WikiClient::apply`](crate::WikiClient::apply), so that it can be repeated safely.
    BatchId, 16, "", "a batch id"
}

/// A new state for one entry. A delete is the write of a tombstone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Write {
    /// The revision that the writer saw, or `None` if it saw no entry with this id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<Revision>,
    /// The record of the write.
    pub change: Change,
    /// The new state. Its key and name are wishes.
    pub entry: Entry,
}

impl Write {
    /// A write of `entry` over the revision `expected`.
    pub fn new(entry: Entry, expected: Option<Revision>, change: Change) -> Self {
        Self {
            expected,
            change,
            entry,
        }
    }

    /// Removes private passages and checks for secrets. There is no other way into a [`Batch`].
    pub fn screen(self) -> Result<Screened<Self>, Refusal> {
        mnemo_screen::screen(self)
    }
}

impl Screenable for Write {
    fn visit_text(&mut self, visit: &mut dyn FnMut(&'static str, &mut String)) {
        self.entry.visit_text(visit);
        self.change.actor.visit_text(visit);
        self.change
            .editor
            .iter_mut()
            .for_each(|editor| editor.visit_text(visit));
        self.change
            .via
            .iter_mut()
            .for_each(|agent| visit("agent", agent));
    }

    fn waivers(&mut self) -> Option<&mut Vec<Waiver>> {
        self.entry.waivers()
    }
}

/// Writes that are stored together. Each lands or not on its own.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Batch {
    /// Never used for other writes.
    pub id: BatchId,
    /// At most one for each entry.
    pub writes: Vec<Screened<Write>>,
}

impl Batch {
    /// A batch of these writes.
    pub fn new(id: BatchId, writes: Vec<Screened<Write>>) -> Self {
        Self { id, writes }
    }
}

/// What became of one write.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "outcome", content = "detail", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// It is stored, with the key and name that the wiki gave it.
    Applied(Box<Version>),
    /// The entry is not at the expected revision, but at this one, or does not exist.
    Stale(Option<Revision>),
    /// The wiki will not take it, for this reason. Trying again does not help.
    Refused(String),
    /// The wiki could not store it, for this reason. Trying again may help.
    Failed(String),
}

impl Outcome {
    /// The stored revision, if the write landed.
    pub fn applied(&self) -> Option<&Version> {
        match self {
            Self::Applied(version) => Some(version),
            _ => None,
        }
    }
}
