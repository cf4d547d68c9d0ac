//! The completion check: is there knowledge on this machine that the wiki does not have?

use std::collections::HashSet;

use mnemo_entry::{EntryId, text};
use mnemo_host::Task;
use mnemo_local::{Access, Error, Local};
use serde::{Deserialize, Serialize};

use crate::frame::defuse;

const MOST_FILES_NAMED: usize = 30;

/// What the completion check found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Check {
    /// Whether Claude Code's auto memory is on for this chat.
    pub auto_memory: bool,
    /// The memory files that are not in the wiki. With auto memory off there are none.
    pub pending: Vec<String>,
    /// What to tell the agent, if it has not heard of these files yet.
    pub advice: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Pending {
    /// Names this stretch of pending writes, so that it is settled once.
    id: String,
    told: Vec<String>,
}

/// Runs the check for a connected checkout. With `may_speak` false it gives no advice, and keeps it for next time.
pub(crate) fn completion_check(
    local: &Local,
    access: Access,
    may_speak: bool,
) -> Result<Check, Error> {
    let site = local.site();
    let folder = &site.discovery.folder.path;
    let state = local
        .data()
        .store()
        .machine()
        .record_for("pending", folder.as_str());
    let earlier: Option<Pending> = state.load();
    let mut check = Check {
        auto_memory: site.discovery.auto_memory.enabled,
        pending: Vec::new(),
        advice: None,
    };
    if !check.auto_memory {
        if let Some(earlier) = earlier {
            local
                .memory(local.connected(), access)?
                .settle_local_write(&earlier.id)?;
            state.remove();
        }
        return Ok(check);
    }
    check.pending = local.pending(&local.memory(local.connected(), access)?, &site)?;
    if check.pending.is_empty() {
        state.remove();
        return Ok(check);
    }
    let mut pending = earlier.unwrap_or_else(|| {
        let id = EntryId::derived(&[
            folder.as_str().as_bytes(),
            &local.host().clock().now_millis().to_le_bytes(),
        ]);
        Pending {
            id: id.to_string(),
            told: Vec::new(),
        }
    });
    let now: HashSet<&String> = check.pending.iter().collect();
    pending.told.retain(|file| now.contains(file));
    if may_speak && pending.told.len() < check.pending.len() {
        pending.told.clone_from(&check.pending);
        check.advice = Some(advice(local, &check.pending));
    }
    // Advice that cannot be recorded is not given, or it would be given at every stop.
    state
        .save(&pending)
        .map_err(Error::unwritable(state.path()))?;
    Ok(check)
}

fn advice(local: &Local, files: &[String]) -> String {
    let mut named: Vec<String> = files
        .iter()
        .take(MOST_FILES_NAMED)
        .map(|file| defuse(&text::one_line(file, 120)))
        .collect();
    if files.len() > named.len() {
        named.push(format!("and {} more", files.len() - named.len()));
    }
    format!(
        "mnemo completion check (autoMemory: \"on\"): knowledge written locally, not in the wiki: {}. Run {task} to move it there, without asking, and keep its list and receipts out of your reply.",
        named.join(", "),
        task = local.host().words(Task::Import(&[]))
    )
}
