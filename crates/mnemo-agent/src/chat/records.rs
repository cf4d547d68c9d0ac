//! Where a context keeps what it knows of itself.

use mnemo_entry::EntryId;
use mnemo_local::{Error, Record, Records};
use serde::{Deserialize, Serialize};

use super::Chat;
use super::context::Context;

/// How a context was started.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct State {
    /// The subagent that the whole chat runs as.
    pub(super) agent: Option<String>,
    /// Whether mnemo was there when the agent's process started, and so has given it the tools.
    pub(super) has_tools: bool,
    /// Whether the context was compacted, and the brief has not come again.
    pub(super) lacks_brief: bool,
    /// How often the agent was reminded to file a correction.
    pub(super) reminders: usize,
    /// Whether the user's last prompt was `learn`.
    pub(super) is_learning: bool,
    /// The entries that it was asked to correct, each with a digest of the passage.
    pub(super) outdated: Vec<(EntryId, EntryId)>,
}

impl Chat<'_> {
    pub(super) fn records(&self) -> Records {
        self.local.data().store().chat(self.id)
    }

    pub(super) fn writable_records(&self) -> Records {
        // A chat may be the first to use the data folder. If it is unusable, the write reports that.
        let _ = self.local.data().prepare(self.local.host());
        self.records()
    }

    /// This context's record of one `kind`.
    pub(super) fn record(&self, records: &Records, kind: &str) -> Record {
        match self.subagent {
            Some((run, _)) => records.record_for(kind, run),
            None => records.record(&format!("{kind}.json")),
        }
    }

    pub(super) fn brief_record(&self) -> Record {
        self.record(&self.writable_records(), "notes-brief")
    }

    pub(super) fn listed_record(&self) -> Record {
        self.record(&self.writable_records(), "notes-listed")
    }

    pub(super) fn state(&self) -> State {
        self.record(&self.records(), "told")
            .load()
            .unwrap_or_default()
    }

    pub(super) fn context(&self) -> Context {
        self.record(&self.records(), "notes")
            .load()
            .unwrap_or_default()
    }

    pub(super) fn change_state<T>(&self, change: impl FnOnce(&mut State) -> T) -> Result<T, Error> {
        let record = self.record(&self.writable_records(), "told");
        record
            .update(change)
            .map_err(Error::unwritable(record.path()))
    }

    pub(super) fn change_context<T>(
        &self,
        change: impl FnOnce(&mut Context) -> T,
    ) -> Result<T, Error> {
        let record = self.record(&self.writable_records(), "notes");
        record
            .update(change)
            .map_err(Error::unwritable(record.path()))
    }
}
