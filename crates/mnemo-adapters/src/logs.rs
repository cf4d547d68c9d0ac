//! What an agent's hooks leave out and its log has.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use camino::Utf8Path;
use mnemo_entry::Timestamp;
use serde_json::Value;

use crate::Agent;

/// How much of a log's end is read.
const TAIL_BYTES: u64 = 4 << 20;

/// A shell command that has ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoggedCommand {
    /// The command line.
    pub line: String,
    /// What it printed.
    pub output: String,
    /// Whether its exit code says that it failed.
    pub failed: bool,
}

impl Agent {
    /// The commands since the user's last prompt, in order, if only the log has their exit codes. That is so in Codex.
    pub fn logged_commands(self, log: &Utf8Path) -> Vec<LoggedCommand> {
        let text = (self.name() == "codex").then(|| tail(log)).flatten();
        let text = text.unwrap_or_default();
        let items = records_with(&text, "item_completed").map(|it| it["payload"]["item"].clone());
        let turn = items.take_while(|item| item["type"] != "UserMessage");
        let mut commands = Vec::from_iter(turn.filter_map(|item| {
            Some(LoggedCommand {
                line: item["command"].as_array()?.last()?.as_str()?.to_owned(),
                output: item["aggregated_output"].as_str().unwrap_or("").to_owned(),
                failed: item["exit_code"].as_i64()? != 0,
            })
        }));
        commands.reverse();
        commands
    }

    /// Whether only its log has its last message. Copilot writes that after the hook at the stop has ended.
    pub fn logs_message_late(self) -> bool {
        self.name() == "copilot"
    }

    /// The last message that such a log has from before the time `stop`.
    pub fn logged_message(self, log: &Utf8Path, stop: Timestamp) -> Option<String> {
        let text = tail(log).filter(|_| self.logs_message_late())?;
        records_with(&text, "assistant.message").find_map(|record| {
            let at: Timestamp = record["timestamp"].as_str()?.parse().ok()?;
            let said = record["data"]["content"].as_str()?;
            let is_own = record["type"] == "assistant.message" && record["agentId"].is_null();
            (is_own && at <= stop && !said.is_empty()).then(|| said.to_owned())
        })
    }
}

/// The records whose line has `text`, the latest first.
pub(crate) fn records_with<'a>(log: &'a str, text: &'a str) -> impl Iterator<Item = Value> + 'a {
    let lines = log.lines().rev().filter(move |line| line.contains(text));
    lines.filter_map(|line| serde_json::from_str(line).ok())
}

pub(crate) fn tail(log: &Utf8Path) -> Option<String> {
    // Opening a pipe would never end.
    let size = log.metadata().ok().filter(|it| it.is_file())?.len();
    let (mut file, mut bytes) = (File::open(log).ok()?, Vec::new());
    let start = SeekFrom::Start(size.saturating_sub(TAIL_BYTES));
    file.seek(start).ok()?;
    file.take(2 * TAIL_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
