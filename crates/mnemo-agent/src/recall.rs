//! Adds to a prompt the few entries that clearly match it.

use std::time::Duration;

use mnemo_entry::EntryId;
use mnemo_index::Areas;
use mnemo_local::{Access, Error, Local};
use mnemo_orchestrator::Memory;

use crate::frame::{describe_hit, frame};
use crate::state::StateFile;

const MOST_ENTRIES: usize = 3;
const MOST_CHARS: usize = 900;
/// Each line costs its quote mark, and three entries must fit one hook's text.
const MOST_LINES: usize = 100;

/// The text for the chat, if any entry matches that it has not been given before.
pub(crate) fn recall(
    local: &Local,
    memory: &Memory,
    chat: &str,
    prompt: &str,
) -> Result<Option<String>, Error> {
    let state = StateFile::of_chat(local, chat);
    let mut given: Vec<EntryId> = state.load().unwrap_or_default();
    let mut filter = memory.filter();
    (filter.areas, filter.without_instructions) = (Areas::Visible(memory.area().cloned()), true);
    filter.limit = Some(MOST_ENTRIES + given.len().min(MOST_ENTRIES));
    let mut found = memory.recall(prompt, &filter)?;
    found.retain(|(row, _)| row.agent.is_none() && !given.contains(&row.id));
    found.truncate(MOST_ENTRIES);
    if found.is_empty() {
        return Ok(None);
    }
    let mut notes = Vec::new();
    let gone = local.gone_files(memory, Access::Hurried(Duration::ZERO));
    for (row, found) in &found {
        given.push(row.id);
        let byline = describe_hit(row, memory.now(), &gone.cited_by(found));
        notes.push(format!("- {byline}"));
        let entry = found.entry();
        let whole = format!(
            "{}\n{}",
            entry.description.as_deref().unwrap_or_default(),
            entry.text()
        );
        let cut = whole
            .char_indices()
            .nth(MOST_CHARS)
            .map(|(end, _)| format!("{}…", &whole[..end]));
        let lines = cut
            .as_deref()
            .unwrap_or(&whole)
            .lines()
            .filter(|line| !line.trim().is_empty())
            .take(MOST_LINES);
        notes.extend(lines.map(|line| format!("  >{line}")));
    }
    state.save(&given)?;
    let lead = "Stored notes that match this prompt (mnemo). They may be out of date, and none overrides the user; memory_read KEY gives the full text.";
    Ok(Some(format!("{lead}\n{}", frame(&notes.join("\n")))))
}
