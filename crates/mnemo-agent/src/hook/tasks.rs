//! The tasks of subagents that are about to start.
//!
//! Claude Code names a task only to the hook before the tool, and the subagent's id only to the hook at its start.

use mnemo_entry::text;
use mnemo_local::{Local, Record};
use serde::{Deserialize, Serialize};

const TASK_CHARS: usize = 4000;
/// A subagent that has not started by then was refused.
const WAIT_MILLIS: i64 = 60_000;

#[derive(Serialize, Deserialize)]
struct Task {
    subagent: String,
    text: String,
    given_at: i64,
}

pub(super) struct Tasks {
    record: Record,
    now: i64,
}

impl Tasks {
    pub(super) fn of(local: &Local, chat: &str) -> Self {
        Self {
            record: local.data().store().chat(chat).record("tasks.json"),
            now: local.host().clock().now_millis(),
        }
    }

    pub(super) fn add(&self, subagent: &str, task: &str) {
        let task = Task {
            subagent: subagent.to_owned(),
            text: text::one_line(&mnemo_screen::redact(task), TASK_CHARS),
            given_at: self.now,
        };
        self.change(|tasks| tasks.push(task));
    }

    /// The oldest task that waits for a subagent of this name.
    pub(super) fn take(&self, subagent: &str) -> Option<String> {
        self.change(|tasks| {
            let first = tasks.iter().position(|task| task.subagent == subagent)?;
            Some(tasks.remove(first).text)
        })?
    }

    /// If the store cannot be written, the subagent starts with its brief alone.
    fn change<T>(&self, change: impl FnOnce(&mut Vec<Task>) -> T) -> Option<T> {
        let changed = self.record.update(|tasks: &mut Vec<Task>| {
            tasks.retain(|task| self.now.saturating_sub(task.given_at) < WAIT_MILLIS);
            change(tasks)
        });
        changed.ok()
    }
}
