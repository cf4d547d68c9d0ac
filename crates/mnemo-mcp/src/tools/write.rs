//! `memory_write`.

use std::time::Duration;

use mnemo_agent::frame;
use mnemo_entry::text;
use mnemo_entry::{EntryType, Form, note, portable_name};
use mnemo_local::Access;
use mnemo_orchestrator::{Command, Layer, NewEntry, OutcomeKind, Written};

use super::call::{Answer, Call, is_path, key_and_place, label};
use super::listing;
use crate::catalogue::{
    AGENT, BODY, COMMANDS, DESCRIPTION, HOLDS, NAME, PATHS, SCOPE, SHARED, SUPERSEDES, TITLE, TYPE,
};
use crate::refusal::{Refusal, quoted};

const SHORT_CHARS: usize = 200;

impl Call {
    pub(super) fn write(&self) -> Answer {
        let new = self.new_entry()?;
        let is_users = new.entry_type == Some(EntryType::User);
        let (scope, name) = (new.scope.filter(|_| is_users), new.name.clone());
        let outcome = if new.supersedes.is_empty() {
            (self.session).run_if_learning(Command::Add(new), |add| self.session.run(add))
        } else {
            self.run_correction(Command::Add(new))
        }?;
        let Some((written, retired)) = outcome.entries().split_first() else {
            return Ok(Vec::new());
        };
        if let OutcomeKind::Repeated | OutcomeKind::AlreadyStored(_) = outcome.kind {
            let mut result = vec![
                already_stored(written),
                "To change that entry, use memory_edit.".to_owned(),
            ];
            result.extend(self.remarks(&outcome));
            return Ok(result);
        }
        let mut result = if written.stays {
            let receipt = format!("Receipt {}, for memory_undo.", written.receipt);
            vec![already_stored(written), receipt]
        } else {
            self.describe_write("Stored", written)
        };
        let retired = retired.iter().filter(|old| !old.state.is_live());
        result.extend(
            retired.map(|old| format!("It supersedes {}.", label(old.key.as_ref(), old.id))),
        );
        result.extend(outcome.held_back.iter().map(|held| {
            format!(
                "{} stays: {}",
                label(held.key.as_ref(), held.id),
                held.reason
            )
        }));
        result.extend(self.remarks(&outcome));
        result.extend(placement_notes(written, scope, name));
        result.extend(self.closest(written));
        Ok(result)
    }

    pub(super) fn new_entry(&self) -> Result<NewEntry, Refusal> {
        let arguments = &self.arguments;
        let name = arguments.text(NAME).map(str::trim);
        match name {
            Some(name) if is_path(name) || name.contains(['/', '\\']) => {
                return Err(Refusal::new(
                    format!("the name {} is a path", quoted(name)),
                    "give a plain name such as release-window, or none; scope chooses the layer",
                ));
            }
            Some(name) if listing::is_listing(name) => {
                return Err(Refusal::new(
                    "MEMORY.md is an index, and every new entry gets its line there",
                    "write the fact itself, under another name or none",
                ));
            }
            _ => {}
        }
        let title = (arguments.text(TITLE).map(str::to_owned))
            .or_else(|| name.map(|name| note::Note::parse(name, "").title(None)))
            .ok_or_else(|| arguments.missing(TITLE))?;
        let mut new = NewEntry::new(title, arguments.required(BODY)?);
        new.description = arguments.text(DESCRIPTION).map(str::to_owned);
        (new.entry_type, new.scope) = (arguments.word(TYPE)?, arguments.word(SCOPE)?);
        new.shared = arguments.word(SHARED)?;
        new.holds = arguments.word(HOLDS)?;
        new.name = name.map(str::to_owned);
        new.agent = arguments.text(AGENT).map(|agent| agent.trim().to_owned());
        new.paths = arguments.list(PATHS).unwrap_or_default();
        new.commands = arguments.list(COMMANDS).unwrap_or_default();
        let old = arguments.list(SUPERSEDES).unwrap_or_default();
        new.supersedes = old
            .iter()
            .flat_map(|keys| keys.split(','))
            .filter(|key| !key.trim().is_empty())
            .map(Into::into)
            .collect();
        Ok(new)
    }

    /// The write has landed, so a failure here must not read as a refusal of it.
    fn closest(&self, written: &Written) -> Vec<String> {
        let mut closest = self
            .memory()
            .closest(written.space, written.id)
            .unwrap_or_else(|error| {
                tracing::debug!("cannot look for the closest entries: {error}");
                Vec::new()
            });
        let rows = closest.iter_mut().map(|(row, _)| row);
        (self.local()).flag(self.memory(), rows, Access::TimeLimited(Duration::ZERO));
        for (row, _) in &mut closest {
            row.disputes.retain(|dispute| dispute.id != written.id);
        }
        let lines: Vec<String> = closest
            .iter()
            .map(|(row, found)| {
                format!(
                    "{}\n  >{}",
                    self.byline(row),
                    text::one_line(found.entry().text(), SHORT_CHARS)
                )
            })
            .collect();
        if lines.is_empty() {
            return Vec::new();
        }
        vec![
            format!(
                "It is much like what follows. Compare them, and settle a clash or a repeat now: merge what the other adds into {0} with memory_edit, then call memory_tidy with action supersede, that key and by {0}. If they are different facts, leave both.",
                label(written.key.as_ref(), written.id)
            ),
            frame(&lines.join("\n")),
        ]
    }
}

fn already_stored(entry: &Written) -> String {
    format!(
        "Nothing was stored, since this title and text are already in {}",
        key_and_place(entry)
    )
}

/// Says so if the entry did not get the form, the layer or the name that the agent may expect.
fn placement_notes(written: &Written, scope: Option<Layer>, name: Option<String>) -> Vec<String> {
    let mut notes = Vec::new();
    if written.form == Form::Section {
        notes.push("It is one of the Working agreements.".to_owned());
    }
    if written.kept_personal.is_none() && scope.is_some_and(|scope| scope != written.layer) {
        notes.push(
            "An entry of type user is never shared, so it is personal, in every project."
                .to_owned(),
        );
    }
    if name.is_some_and(|name| {
        portable_name(note::markdown_stem(&name).unwrap_or(&name)) != written.name
    }) {
        notes.push(format!(
            "That name was taken, so this entry is {}. To change the other one, use memory_edit.",
            quoted(&written.name)
        ));
    }
    notes
}
