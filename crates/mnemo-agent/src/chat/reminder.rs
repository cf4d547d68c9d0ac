//! What a chat is asked to do about the user's correction.

use mnemo_entry::{EntryType, text};
use mnemo_index::{Filter, Instructions, Row};
use mnemo_learn::Correction;
use mnemo_local::Error;
use mnemo_orchestrator::Memory;

use super::Chat;
use super::log::{Event, Occasion};
use crate::frame::{describe, frame, units};

/// How the MCP prompt `learn` begins. Some agents give the hook that text, and others what the user typed.
pub const LEARN_OPENING: &str = "Learn from this project's past, as mnemo found it.";

const TO_FILE: &str = "mnemo: this prompt may be a correction. If it holds beyond this task, file it with memory_write (type feedback), or correct the entry that said otherwise, as part of this turn.";
/// How often a chat is told that. An agreement is named every time.
const MOST_REMINDERS: usize = 2;
const MOST_WEIGHED: usize = 6;
const QUOTED_CHARS: usize = 300;

impl Chat<'_> {
    /// The reminder that this prompt calls for, if any. It follows what the prompt has `told`.
    /// `filter` gives what the chat may be told.
    pub(super) fn remind(
        &self,
        prompt: &str,
        told: Option<&str>,
        memory: &Memory,
        filter: &Filter,
    ) -> Result<Option<String>, Error> {
        // A subagent's prompt is its parent's task.
        if self.subagent.is_some() || self.follow_learning(prompt)? {
            return Ok(None);
        }
        let Some(correction) = Correction::of(prompt) else {
            return Ok(None);
        };
        let reminder = match self.agreement_on(&correction, memory, filter)? {
            Some((row, text)) => Some(to_sharpen(&row, &text, told, memory)),
            None => self.change_state(|state| {
                state.reminders += 1;
                (state.reminders <= MOST_REMINDERS).then(|| TO_FILE.to_owned())
            })?,
        };
        if let Some(reminder) = &reminder {
            self.log(Event::new(Occasion::Reminder, units(reminder)));
        }
        Ok(reminder)
    }

    /// Whether the prompt is `learn`. The prompt after that one ends the writes that its code undoes.
    fn follow_learning(&self, prompt: &str) -> Result<bool, Error> {
        let first = prompt.split_whitespace().next().unwrap_or_default();
        let is_learn = prompt.starts_with(LEARN_OPENING)
            || (first.starts_with('/') && first.ends_with("learn"));
        if is_learn != self.state().is_learning {
            self.change_state(|state| state.is_learning = is_learn)?;
            if !is_learn {
                self.local.end_learning()?;
            }
        }
        Ok(is_learn)
    }

    /// The agreement that says so already, whether or not the chat was told it, and its text.
    fn agreement_on(
        &self,
        correction: &Correction,
        memory: &Memory,
        filter: &Filter,
    ) -> Result<Option<(Row, String)>, Error> {
        let (query, mut filter) = (correction.query(), filter.clone());
        if query.is_empty() {
            return Ok(None);
        }
        // The agent cannot sharpen those through mnemo.
        (filter.instructions, filter.limit) = (Instructions::Excluded, Some(MOST_WEIGHED));
        let (muted, mut best) = (self.local.muted_altogether(), None);
        for entry_type in [Some(EntryType::Feedback), None] {
            filter.entry_type = entry_type;
            for row in memory.search(&query, &filter)?.into_iter().map(|it| it.row) {
                // An entry of another type counts if its title is a rule.
                let is_rule = entry_type.is_some() || Correction::of(&row.title).is_some();
                let found = memory.get(row.space, row.id)?;
                let Some(found) = found.filter(|_| is_rule && !muted.contains(&row.id)) else {
                    continue;
                };
                let text = found.entry().text();
                let about = row.description.as_deref().unwrap_or_default();
                let fit = correction.fit(&row.title, &format!("{about}\n{text}"));
                if fit > best.as_ref().map(|(fit, _)| *fit) {
                    best = fit.map(|fit| (fit, (row, text.to_owned())));
                }
            }
        }
        let mut best = best.map(|(_, agreement)| agreement);
        (self.local).mark_disputed(memory, best.iter_mut().map(|(row, _)| row));
        Ok(best)
    }
}

fn to_sharpen(row: &Row, text: &str, told: Option<&str>, memory: &Memory) -> String {
    let key = (row.key.as_ref()).map_or_else(|| row.id.to_string(), ToString::to_string);
    let advice = format!(
        "mnemo: this prompt reads as a correction, and the agreement {key} is about it already. Do not file it again. \
         Sharpen that entry with memory_edit, or correct it if it says otherwise. If it is about a command, add `commands` \
         with a pattern for the forbidden one, so that it is stopped before it runs."
    );
    if told.is_some_and(|told| told.contains(&format!("\n- {key} ["))) {
        return advice;
    }
    let (head, text) = (
        describe(row, memory.now()),
        text::one_line(text, QUOTED_CHARS),
    );
    format!("{advice}\n{}", frame(&format!("- {head}\n  >{text}")))
}
