//! `memory_tidy`, and the prompt that a user starts it with.

use mnemo_agent::frame;
use mnemo_entry::text;
use mnemo_host::Task;
use mnemo_index::Row;
use mnemo_orchestrator::{BranchChoice, Command, Destination, Outcome, TidyItem};

use super::call::{Answer, Call, key_and_place, label};
use super::change::held_back;
use super::window;
use crate::catalogue::{ACTION, BRANCH, BY, FOR_FILE, KEY};
use crate::refusal::Refusal;

const MOST_LISTED: usize = 12;

pub(crate) const PROMPT: &str = "Tidy the memory. Call memory_tidy, and work through its queue from the top. Judge each entry by reading it with memory_read and, \
    where it speaks of code, that code. Make the smallest change that makes it true. Before you delete anything, list what you would delete and ask me. \
    Call memory_tidy again until the queue is empty or I stop you. Then tell me in a few lines what changed, and the code that undoes it all.";

impl Call {
    pub(super) fn tidy(&self) -> Answer {
        let action = self
            .arguments
            .text(ACTION)
            .map(|action| action.trim().to_lowercase().replace(['_', '-'], " "));
        let outcome = match action.as_deref() {
            None | Some("list") if self.arguments.text(KEY).is_none() => return self.queue(),
            None => return Err(self.arguments.missing(ACTION)),
            Some("keep" | "still true") => return self.keep(),
            Some("mute") => return self.mute(),
            Some("unmute") => return self.unmute(),
            Some("personal") => self.on_entry(|entry| {
                self.run_correction(Command::Move(vec![entry], Destination::Personal))
            })?,
            Some(word @ ("everywhere" | "drop")) => {
                let branch = self.arguments.text(BRANCH).map(str::to_owned);
                let choice = match word {
                    "drop" => BranchChoice::Drop(branch),
                    _ => BranchChoice::Keep(branch),
                };
                self.on_entry(|entry| self.run_correction(Command::Branch(entry, choice)))?
            }
            Some("supersede") => {
                let by = self.arguments.required(BY)?;
                self.on_entry(|entry| {
                    self.run_correction(Command::Supersede(by.into(), vec![entry]))
                })?
            }
            Some(_) => {
                return Err(Refusal::new(
                    "action is keep, personal, supersede, mute, unmute, everywhere or drop",
                    "to edit or delete the entry, use memory_edit or memory_delete",
                ));
            }
        };
        self.describe_tidying(&outcome)
    }

    fn keep(&self) -> Answer {
        let tidying = self.session.within_tidying()?;
        let session = tidying.as_ref().unwrap_or(&self.session);
        let (rows, outcome) = self.on_entry(|entry| session.keep([entry]))?;
        if !outcome.held_back.is_empty() {
            return Err(held_back(&outcome));
        }
        let kept = rows.iter().map(|row| {
            let key = label(row.key.as_ref(), row.id);
            format!(
                "Kept {key}, until it or what was found changes. An agent's verdict counts only for its user, who can give it for the team with {}.",
                self.local().host().words(Task::StillTrue(&key))
            )
        });
        let receipt =
            (outcome.receipt).map(|receipt| format!("Receipt {receipt}, for memory_undo."));
        Ok(kept.chain(receipt).chain(self.remarks(&outcome)).collect())
    }

    fn mute(&self) -> Answer {
        let file = self.arguments.text(FOR_FILE).map(AsRef::as_ref);
        let row = self.on_entry(|entry| self.session.mute(entry, file))?;
        Ok(vec![format!(
            "Muted {} {} on this machine. memory_search still finds it, and the action unmute undoes this.",
            label(row.key.as_ref(), row.id),
            file.map_or("altogether", |_| "for that file")
        )])
    }

    fn unmute(&self) -> Answer {
        let file = self.arguments.text(FOR_FILE).map(AsRef::as_ref);
        let row = self.on_entry(|entry| self.session.unmute(entry, file))?;
        Ok(vec![format!(
            "{} is not muted{}.",
            label(row.key.as_ref(), row.id),
            file.map_or("", |_| " for that file")
        )])
    }

    fn describe_tidying(&self, outcome: &Outcome) -> Answer {
        let Some(receipt) = outcome.receipt else {
            return Err(held_back(outcome));
        };
        let done = outcome.written.iter().map(|written| {
            let verb = if written.state.is_live() {
                "Now"
            } else {
                "Retired"
            };
            format!("{verb} {}", key_and_place(written))
        });
        Ok(done
            .chain([format!("Receipt {receipt}, for memory_undo.")])
            .chain(self.remarks(outcome))
            .collect())
    }

    fn queue(&self) -> Answer {
        let queue = self.session.tidy()?;
        let warning = (queue.coverage.warning())
            .map(|warning| format!("Warning: {warning}. Call this again later for the rest."));
        let items = queue.items;
        if items.is_empty() {
            return Ok(vec![
                warning.unwrap_or_else(|| "Nothing needs a look.".to_owned()),
            ]);
        }
        let mut lines: Vec<String> = items
            .iter()
            .take(MOST_LISTED)
            .map(|item| self.tidy_item(item))
            .collect();
        while lines.len() > 1 && !window::fits(&lines.join("\n")) {
            lines.pop();
        }
        let mut answer = vec![
            format!(
                "The first {} of {} entries that need a look:",
                lines.len(),
                items.len()
            ),
            frame(&lines.join("\n")),
            format!(
                "Settle each with memory_edit, or memory_tidy's action: keep, personal or supersede. Use memory_delete only once the user agrees. \
                 memory_undo with {} takes back all that this tidying changes in the wiki.",
                self.session.begin_tidying()?
            ),
        ];
        answer.extend(warning);
        Ok(answer)
    }

    fn tidy_item(&self, item: &TidyItem) -> String {
        let shown = |row: &Row| {
            format!(
                "{}\n  >{}",
                self.byline(row),
                text::one_line(&row.summary, 200)
            )
        };
        let mut entry = item.entry.clone();
        entry.drift.clear();
        let other = item
            .other
            .as_ref()
            .map(|other| format!("\n  The other: {}", shown(other)));
        let choice = "\n  Ask the user, then use the action everywhere to keep that branch's version, or drop.";
        let other = other.or(item.branch.as_ref().map(|_| choice.to_owned()));
        format!(
            "- {}: {}\n  Evidence: {}{}",
            item.reason,
            shown(&entry),
            text::one_line(&item.evidence, 600),
            other.unwrap_or_default()
        )
    }
}
