//! `memory_edit`, `memory_delete` and `memory_undo`.

use mnemo_agent::frame;
use mnemo_entry::Entry;
use mnemo_orchestrator::{Command, Edit, Error, ErrorKind, Outcome, OutcomeKind};
use mnemo_wiki::Receipt;

use super::call::{Answer, Call, key_and_place, label};
use super::listing;
use crate::catalogue::{
    BODY, COMMANDS, DESCRIPTION, HOLDS, KEY, NEW_TEXT, OLD_TEXT, PATHS, Parameter, RECEIPT,
    REVISION, TITLE, WITHIN,
};
use crate::refusal::{Refusal, quoted};

/// One receipt can stand for a whole import.
const MOST_LISTED: usize = 10;

impl Call {
    pub(super) fn edit(&self) -> Answer {
        let (key, mut edit) = (self.arguments.required(KEY)?, self.wanted_edit()?);
        if listing::is_listing(key) {
            if edit.body.is_some()
                || edit.title.is_some()
                || edit.replace.is_none()
                || self.arguments.text(DESCRIPTION).is_some()
                || edit.paths.is_some_and(|paths| !paths.is_empty())
                || edit.commands.is_some_and(|commands| !commands.is_empty())
            {
                return Err(Refusal::new(
                    "MEMORY.md is not an entry",
                    "change it with old_text and new_text alone",
                ));
            }
            return self.edit_listing(edit.replace);
        }
        if edit.body.is_some() && edit.revision.is_none() {
            return Err(Refusal::new(
                "a whole new body needs the revision that it builds on",
                format!(
                    "read {} with memory_read and pass its revision, or use old_text and new_text",
                    self.on_entry(|entry| self.memory().find(entry))?.label()
                ),
            ));
        }
        let mut empty_value_notes = Vec::new();
        let outcome = self.on_entry(|entry| {
            if let Ok(found) = self.memory().find(entry.clone()) {
                empty_value_notes = self.empty_value_notes(&edit, found.entry());
                restore_tags(&mut edit, &found.entry().body);
            }
            self.run_correction(Command::Edit(entry, edit))
        })?;
        let mut result = match &outcome.kind {
            OutcomeKind::Unchanged(key) => {
                vec![format!("Nothing changed: {key} says that already.")]
            }
            _ => outcome
                .written
                .iter()
                .flat_map(|written| self.describe_write("Edited", written))
                .collect(),
        };
        result.extend(empty_value_notes);
        result.extend(self.remarks(&outcome));
        Ok(result)
    }

    pub(super) fn delete(&self) -> Answer {
        if listing::is_listing(self.arguments.required(KEY)?) {
            return Err(Refusal::new(
                "MEMORY.md is an index, not an entry",
                "delete an entry by its key, or remove a line with memory_edit",
            ));
        }
        let (row, outcome) = self.on_entry(|entry| {
            let found = self.memory().find(entry.clone());
            let row = found.and_then(|found| self.memory().row(found.space, found.entry().id));
            self.run_correction(Command::Delete(vec![entry]))
                .map(|outcome| (row, outcome))
        })?;
        let mut result = Vec::from_iter(row.map(|row| frame(&self.byline(&row))));
        result.extend(self.describe_removal(&outcome, "Deleted", "for memory_undo")?);
        Ok(result)
    }

    pub(super) fn undo(&self) -> Answer {
        let receipt: Receipt = self
            .arguments
            .word(RECEIPT)?
            .ok_or_else(|| self.arguments.missing(RECEIPT))?;
        let outcome =
            self.session
                .run(Command::Undo(receipt))
                .map_err(|error| match error.kind() {
                    ErrorKind::NoProject => Error::UnknownReceipt(receipt).into(),
                    _ => error,
                })?;
        self.describe_removal(&outcome, "Removed", "which takes back this undo")
    }

    fn wanted_edit(&self) -> Result<Edit, Refusal> {
        let arguments = &self.arguments;
        let mut edit = Edit::default();
        edit.title = arguments.text(TITLE).map(str::to_owned);
        edit.description = arguments.exact(DESCRIPTION).map(str::to_owned);
        edit.body = arguments.text(BODY).map(str::to_owned);
        edit.paths = arguments.list(PATHS);
        edit.commands = arguments.list(COMMANDS);
        edit.replace = self.replacement()?;
        edit.revision = self.revision()?;
        edit.holds = arguments.word(HOLDS)?;
        if self.fills_every_argument(&edit) {
            edit.description.take_if(|text| text.trim().is_empty());
            edit.paths.take_if(|paths| paths.is_empty());
            edit.commands.take_if(|commands| commands.is_empty());
        }
        if edit.title.is_none()
            && edit.description.is_none()
            && edit.body.is_none()
            && edit.replace.is_none()
            && edit.paths.is_none()
            && edit.commands.is_none()
            && edit.holds.is_none()
        {
            return Err(Refusal::new(
                "there is nothing to change",
                "give old_text with new_text, body with revision, a title, a description, paths or commands; to remove one of the last three, send that one empty value alone",
            ));
        }
        Ok(edit)
    }

    /// The old text and the new one.
    fn replacement(&self) -> Result<Option<(String, String)>, Refusal> {
        let arguments = &self.arguments;
        let old = arguments.exact(OLD_TEXT).filter(|old| !old.is_empty());
        match (old, arguments.exact(NEW_TEXT)) {
            (None, None | Some("")) => Ok(None),
            (Some(_), _) if arguments.text(BODY).is_some() => Err(Refusal::new(
                "body and old_text are two ways to change the text",
                "give old_text with new_text, or body with revision",
            )),
            (Some(old), Some(new)) => Ok(Some((old.to_owned(), new.to_owned()))),
            (Some(_), None) => Err(arguments.missing(NEW_TEXT)),
            (None, Some(_)) => Err(arguments.missing(OLD_TEXT)),
        }
    }

    fn revision(&self) -> Result<Option<String>, Refusal> {
        let Some(sent) = self.arguments.text(REVISION) else {
            return Ok(None);
        };
        let revision = sent.trim().to_lowercase();
        if revision.len() < 4 || !revision.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(Refusal::new(
                format!("{} is not a revision", quoted(sent)),
                "pass the revision that memory_read gives",
            ));
        }
        Ok(Some(revision))
    }

    /// Some models send an empty value for each argument that they do not need, which must erase nothing.
    /// The signs are an empty value where none makes sense, or several of them beside a real change.
    fn fills_every_argument(&self, edit: &Edit) -> bool {
        let is_empty = |parameter| self.arguments.is_empty(parameter);
        let changes_words = edit.title.is_some() || edit.body.is_some() || edit.replace.is_some();
        let states_any = [&edit.paths, &edit.commands]
            .into_iter()
            .flatten()
            .any(|it| !it.is_empty());
        let empty = [DESCRIPTION, PATHS, COMMANDS]
            .into_iter()
            .filter(|it| is_empty(*it));
        [TITLE, BODY, REVISION, WITHIN].into_iter().any(is_empty)
            || self.arguments.exact(OLD_TEXT) == Some("")
            || ((changes_words || states_any) && empty.count() > 1)
    }

    /// What each empty value does to a field that `entry` has.
    fn empty_value_notes(&self, edit: &Edit, entry: &Entry) -> Vec<String> {
        let fields = [
            (
                DESCRIPTION,
                entry.description.is_some(),
                edit.description.is_some(),
            ),
            (PATHS, !entry.paths().is_empty(), edit.paths.is_some()),
            (
                COMMANDS,
                !entry.commands().is_empty(),
                edit.commands.is_some(),
            ),
        ];
        (fields.into_iter())
            .filter(|(parameter, has, _)| *has && self.arguments.is_empty(*parameter))
            .map(|(Parameter { name, .. }, _, is_removed)| {
                if is_removed {
                    format!("The empty value removed the entry's {name}.")
                } else {
                    format!("The entry keeps its {name}: among several empty values, none removes anything.")
                }
            })
            .collect()
    }

    /// Reports a delete or an undo. `removed` is the verb for an entry that left the wiki.
    fn describe_removal(&self, outcome: &Outcome, removed: &str, use_of_receipt: &str) -> Answer {
        let Some(receipt) = outcome.receipt else {
            return Err(held_back(outcome));
        };

        let mut result: Vec<_> = (outcome.written.iter().take(MOST_LISTED))
            .map(|written| {
                let verb = if written.state.is_live() {
                    "Restored"
                } else {
                    removed
                };
                format!("{verb} {}", key_and_place(written))
            })
            .collect();
        result.extend(self.remarks(outcome));
        if outcome.written.len() > MOST_LISTED {
            result.push(format!("And {} more.", outcome.written.len() - MOST_LISTED));
        }
        result.push(format!("Receipt {receipt}, {use_of_receipt}."));
        result.extend(
            outcome
                .written
                .first()
                .map(|written| self.leftover_index_line(written))
                .unwrap_or_default(),
        );
        if !outcome.held_back.is_empty() {
            result.push(held_back(outcome).with_fix());
        }
        Ok(result)
    }
}

/// Why a command left some entries unchanged.
pub(super) fn held_back(outcome: &Outcome) -> Refusal {
    let all = &outcome.held_back;
    let first: Vec<_> = all
        .iter()
        .take(3)
        .map(|held| format!("{}: {}", label(held.key.as_ref(), held.id), held.reason))
        .collect();
    Refusal::new(
        format!("{} held back ({})", all.len(), first.join("; ")),
        "see what it says now with memory_read, then use memory_edit or memory_delete",
    )
}

/// Turns `‹` and `›` back into `<` and `>`. Framing replaces them in some tags (in all, for Gemini), and an agent quotes what it was shown.
fn restore_tags(edit: &mut Edit, stored: &str) {
    if stored.contains(['‹', '›']) || !stored.contains(['<', '>']) {
        return;
    }
    let replaced = edit.replace.iter_mut().flat_map(|(old, new)| [old, new]);
    for text in replaced.chain(&mut edit.body) {
        *text = text.replace('‹', "<").replace('›', ">");
    }
}
