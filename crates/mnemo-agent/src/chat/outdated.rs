//! Tells an agent which passages its own edit has made false.

use mnemo_code::LossKind;
use mnemo_entry::EntryId;
use mnemo_host::FileChange;
use mnemo_local::{Error, Outdated, OutdatedPassage};

use super::Chat;
use super::log::{Event, Occasion, Verdict, Weighing};
use super::note::{excerpt, quoting};
use crate::frame::{describe, frame, units};

const LEAD: &str = "Your change may have made stored entries false (mnemo). Correct each false one with memory_edit, \
    now or once the change is complete, and go on with your task. None overrides the user.";
/// What is left of a hook's answer is for the notes about the file.
const MOST_UNITS: usize = 6000;
const MOST_ENTRIES: usize = 3;
const MOST_PASSAGES: usize = 3;
const MOST_CHANGES: usize = 4;

impl Chat<'_> {
    /// The passages that these changes outdate, and that this context has not been asked to correct.
    pub(super) fn on_changes(&self, changes: &[FileChange]) -> Result<Option<String>, Error> {
        if changes.is_empty() {
            return Ok(None);
        }
        let memory = self.memory()?;
        let found = self
            .local
            .outdated_by(&memory, changes, &self.filter(&memory))?;
        if found.is_empty() {
            return Ok(None);
        }
        let (mutes, project) = (
            self.local.mutes().unwrap_or_default(),
            self.local.connected(),
        );
        let (mut notes, mut event) = (Vec::new(), Event::new(Occasion::Edit, 0));
        // Hooks of parallel tools race, so the choice is made under the record's lock.
        self.change_state(|state| {
            for mut outdated in found {
                let file = outdated.passages.first().and_then(|it| it.changes.first());
                let (id, file) = (outdated.entry.id, file.map(|loss| loss.file.clone()));
                event.file = event.file.take().or_else(|| file.clone());
                keep_new(&mut outdated, &state.outdated);
                let note = note(&outdated, memory.now());
                let mut own = mutes.iter().filter(|mute| mute.entry == id);
                let verdict = if own.any(|mute| mute.covers(project, file.as_deref())) {
                    Verdict::Muted
                } else if outdated.passages.is_empty() {
                    Verdict::ToldBefore
                } else if notes.len() == MOST_ENTRIES
                    || (!notes.is_empty() && event.units + units(&note) > MOST_UNITS)
                {
                    Verdict::NoRoom
                } else {
                    Verdict::Outdated
                };
                let mut weighing = Weighing {
                    file,
                    ..Weighing::new(&outdated.entry, verdict)
                };
                if verdict == Verdict::Outdated {
                    let passages = outdated.passages.iter();
                    state
                        .outdated
                        .extend(passages.clone().map(|it| (id, digest(it))));
                    weighing.passages = passages.map(|it| it.place.range.clone()).collect();
                    weighing.units = units(&note);
                    event.units += weighing.units;
                    notes.push((note, outdated));
                }
                event.entries.push(weighing);
            }
        })?;
        let texts = Vec::from_iter(notes.iter().map(|(note, _)| note.as_str()));
        let more = self.left_out(&event);
        let text =
            (!texts.is_empty()).then(|| format!("{LEAD}\n{}{more}", frame(&texts.join("\n"))));
        event.units = text.as_deref().map_or(0, units);
        self.log(event);
        self.remember_told(notes.iter().map(|(_, outdated)| outdated))?;
        Ok(text)
    }

    /// A line about the entries that had no room, if any.
    fn left_out(&self, event: &Event) -> String {
        match event
            .entries
            .iter()
            .filter(|it| it.verdict == Verdict::NoRoom)
            .count()
        {
            0 => String::new(),
            count => format!(
                "\n{count} more may be false; `{} tidy --since HEAD` lists all.",
                self.local.host().program()
            ),
        }
    }

    /// Keeps the same passages from coming again as notes about the file.
    fn remember_told<'a>(&self, told: impl Iterator<Item = &'a Outdated>) -> Result<(), Error> {
        self.change_context(|context| {
            for Outdated {
                entry,
                text,
                passages,
                ..
            } in told
            {
                // What the brief had whole stays whole, and a correction that is due stays due.
                let known = context.known(entry.id);
                if known.is_none_or(|it| it.sentences.is_some() && it.updated == entry.updated) {
                    context.learn(entry, text, passages.iter().map(|it| it.text.as_str()));
                }
            }
        })
    }
}

/// Shared wording is too weak a sign to bring up the same note again.
fn keep_new(outdated: &mut Outdated, told: &[(EntryId, EntryId)]) {
    let id = outdated.entry.id;
    let was_named = told.iter().any(|(entry, _)| *entry == id);
    outdated.passages.retain(|passage| {
        let is_sure = passage
            .changes
            .iter()
            .any(|it| it.kind != LossKind::Wording);
        (is_sure || !was_named) && !told.contains(&(id, digest(passage)))
    });
    outdated.passages.truncate(MOST_PASSAGES);
}

fn digest(passage: &OutdatedPassage) -> EntryId {
    EntryId::derived(&[passage.text.as_bytes()])
}

fn note(outdated: &Outdated, now: mnemo_entry::Timestamp) -> String {
    let places = Vec::from_iter(outdated.passages.iter().map(|it| it.place.clone()));
    let mut note = quoting(
        describe(&outdated.entry, now),
        &excerpt(&outdated.text, &places),
    );
    let mut changes = Vec::from_iter(outdated.passages.iter().flat_map(|it| &it.changes));
    changes.dedup();
    for change in changes.into_iter().take(MOST_CHANGES) {
        note += &format!("\n  Changed: {change}");
    }
    note
}
