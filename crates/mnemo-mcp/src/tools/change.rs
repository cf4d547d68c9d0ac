//! `memory_edit`, `memory_delete` and `memory_undo`.

use mnemo_agent::frame;
use mnemo_local::Asker;
use mnemo_orchestrator::{Edit, Error, Report, is_working_agreements};
use mnemo_wiki::Receipt;

use super::{Call, Outcome, label, listing, whereabouts};
use crate::Refusal;
use crate::catalogue::{BODY, DESCRIPTION, KEY, NEW_TEXT, OLD_TEXT, RECEIPT, REVISION, TITLE};
use crate::refusal::quoted;

/// One receipt can stand for a whole import.
const MOST_LISTED: usize = 10;

impl Call {
    pub(super) fn edit(&self) -> Outcome {
        let (key, mut edit) = (self.entry_key()?, self.wanted_edit()?);
        if listing::is_listing(key) {
            if edit.body.is_some() || edit.title.is_some() {
                return Err(Refusal::new(
                    "MEMORY.md is not an entry",
                    "change it with old_text and new_text alone",
                ));
            }
            return self.edit_listing(edit.replace);
        }
        if edit.revision.is_none() && edit.replace.is_none() {
            self.local.check_keys(&self.memory, Asker::Chat, &[key])?;
        }
        let found = self.find()?;
        restore_tags(&mut edit, &found.entry().body);
        if edit.body.is_some() && edit.revision.is_none() {
            return Err(Refusal::new(
                "a whole new body needs the revision that it builds on",
                format!(
                    "read {} with memory_read and pass its revision, or use old_text and new_text",
                    found.label()
                ),
            ));
        }
        Ok(
            match self.memory.edit(found.entry().id.to_string(), edit)? {
                Some(written) => self.landed("Edited", &written),
                None => vec![format!(
                    "Nothing changed: {} says that already.",
                    found.label()
                )],
            },
        )
    }

    pub(super) fn delete(&self) -> Outcome {
        if listing::is_listing(self.entry_key()?) {
            return Err(Refusal::new(
                "MEMORY.md is an index, not an entry",
                "delete an entry by its key, or remove a line with memory_edit",
            ));
        }
        self.local
            .check_keys(&self.memory, Asker::Chat, &[self.entry_key()?])?;
        let found = self.find()?;
        let byline = self.byline(&self.row(found.space, found.entry().id)?);
        let mut result = self.reported(
            &self.memory.delete([found.entry().id.to_string()])?,
            "Deleted",
            "for memory_undo",
        )?;
        result.insert(0, frame(&byline));
        Ok(result)
    }

    pub(super) fn undo(&self) -> Outcome {
        let receipt: Receipt = self
            .arguments
            .word(RECEIPT)?
            .ok_or_else(|| self.arguments.missing(RECEIPT))?;
        let report = self.memory.undo(receipt).map_err(|error| match error {
            Error::NoProject => Error::UnknownReceipt(receipt),
            error => error,
        })?;
        self.reported(&report, "Removed", "which takes back this undo")
    }

    fn entry_key(&self) -> Result<&str, Refusal> {
        let key = self.arguments.required(KEY)?;
        if is_working_agreements(key) {
            return Err(Refusal::new(
                "Working agreements is made of entries, one for each section",
                "name a section by its key, which memory_read shows; memory_write with type feedback adds one",
            ));
        }
        Ok(key)
    }

    fn wanted_edit(&self) -> Result<Edit, Refusal> {
        let arguments = &self.arguments;
        let mut edit = Edit::default();
        edit.title = arguments.text(TITLE).map(str::to_owned);
        edit.description = arguments.exact(DESCRIPTION).map(str::to_owned);
        edit.body = arguments.text(BODY).map(str::to_owned);
        edit.revision = arguments
            .text(REVISION)
            .map(|revision| revision.trim().to_lowercase());
        edit.replace = match (
            arguments.exact(OLD_TEXT).filter(|old| !old.is_empty()),
            arguments.exact(NEW_TEXT),
        ) {
            (None, None | Some("")) => None,
            (Some(_), _) if edit.body.is_some() => {
                return Err(Refusal::new(
                    "body and old_text are two ways to change the text",
                    "give old_text with new_text, or body with revision",
                ));
            }
            (Some(old), Some(new)) => Some((old.to_owned(), new.to_owned())),
            (Some(_), None) => return Err(arguments.missing(NEW_TEXT)),
            (None, Some(_)) => return Err(arguments.missing(OLD_TEXT)),
        };
        if let Some(revision) = edit
            .revision
            .as_deref()
            .filter(|read| read.len() < 4 || !read.bytes().all(|digit| digit.is_ascii_hexdigit()))
        {
            let sent = arguments.text(REVISION).unwrap_or(revision);
            return Err(Refusal::new(
                format!("{} is not a revision", quoted(sent)),
                "pass the revision that memory_read gives",
            ));
        }
        if edit.title.is_none()
            && edit.description.is_none()
            && edit.body.is_none()
            && edit.replace.is_none()
        {
            return Err(Refusal::new(
                "there is nothing to change",
                "give old_text with new_text, body with revision, a title or a description",
            ));
        }
        Ok(edit)
    }

    /// `removed` is the verb for an entry that left the wiki.
    fn reported(&self, report: &Report, removed: &str, use_of_receipt: &str) -> Outcome {
        let held: Vec<_> = (report.held_back.iter().take(3))
            .map(|held| format!("{}: {}", label(held.key.as_ref(), held.id), held.reason))
            .collect();
        let refusal = Refusal::new(
            format!("{} held back ({})", report.held_back.len(), held.join("; ")),
            "see what stands now with memory_read, then use memory_edit or memory_delete",
        );
        let Some(receipt) = report.receipt else {
            return Err(refusal);
        };
        self.local.after_write(self.memory.project());
        let mut result: Vec<_> = (report.written.iter().take(MOST_LISTED))
            .map(|written| {
                let verb = if written.state.is_live() {
                    "Restored"
                } else {
                    removed
                };
                format!("{verb} {}", whereabouts(written))
            })
            .collect();
        result.extend(self.local.history_note(self.memory.project(), report));
        if report.written.len() > MOST_LISTED {
            result.push(format!("And {} more.", report.written.len() - MOST_LISTED));
        }
        result.push(format!("Receipt {receipt}, {use_of_receipt}."));
        result.extend(
            report
                .written
                .first()
                .map(|written| self.line_left(written))
                .unwrap_or_default(),
        );
        if !held.is_empty() {
            result.push(refusal.with_fix());
        }
        Ok(result)
    }
}

/// A frame shows some tags with `‹` for `<`, and an agent quotes what it was shown.
fn restore_tags(edit: &mut Edit, stored: &str) {
    if stored.contains('‹') || !frame(stored).contains('‹') {
        return;
    }
    let replaced = edit.replace.iter_mut().flat_map(|(old, new)| [old, new]);
    for text in replaced.chain(&mut edit.body) {
        *text = text.replace('‹', "<");
    }
}
