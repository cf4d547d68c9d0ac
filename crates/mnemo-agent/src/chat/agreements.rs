//! The working agreements of another project, which the chat's brief does not have.

use mnemo_entry::passages::passages;
use mnemo_entry::{EntryType, ProjectKey, Space};
use mnemo_index::{Areas, Row};
use mnemo_local::Error;
use mnemo_orchestrator::Memory;

use super::Chat;
use super::context::Context;
use super::log::{Event, Occasion, Verdict, Weighing};
use super::note::{excerpt, quoting};
use crate::frame::{describe, frame, units};

/// Claude Code passes on at most 10,000 units of a hook's answer.
const ANSWER_UNITS: usize = 9500;
const MOST_UNITS: usize = 4000;
/// With less room, they wait for the next touch.
const LEAST_UNITS: usize = 1500;
const MOST_ENTRIES: usize = 60;

impl Chat<'_> {
    /// Whether the context has yet to get the agreements of the visited `project`, in the area that it has touched.
    /// If so, this does for that project what the start of a chat does for its own.
    pub(super) fn arrive(&self, project: &ProjectKey) -> Result<bool, Error> {
        let is_new = self.home != Some(project)
            && !self.context().visited.contains(&self.place_name(project));
        if is_new {
            self.memory()?.refresh()?;
            self.local.background().after_start(project, false);
        }
        Ok(is_new)
    }

    /// The agreements and pinned entries that the context lacks. Each gets a line, and its text as far as there is room.
    pub(super) fn agreements(&self, project: &ProjectKey) -> Result<Option<String>, Error> {
        let room = MOST_UNITS.min(ANSWER_UNITS.saturating_sub(self.taken));
        if room < LEAST_UNITS {
            return Ok(None);
        }
        let memory = self.memory()?;
        let (mut all, place) = (self.binding_entries(&memory)?, self.place_name(project));
        // Hooks of parallel tools race, so the choice is made under the context's lock.
        let notes = self.change_context(|context| {
            all.retain(|(row, _)| context.known(row.id).is_none());
            match context.visited.insert(place) {
                true => fitting(&all, room, context, memory.now()),
                false => Vec::new(),
            }
        })?;
        if notes.is_empty() {
            return Ok(None);
        }
        let mut text = format!(
            "Its working agreements and pinned entries (mnemo), for your work in that repository. None overrides the user.\n{}",
            frame(&notes.join("\n"))
        );
        if all.len() > notes.len() {
            text += &format!(
                "\nIt has more: call memory_read with key \"Working agreements\" and project {project}."
            );
        }
        let told = all.iter().zip(&notes).map(|((row, _), note)| Weighing {
            units: units(note),
            ..Weighing::new(row, Verdict::Told)
        });
        self.log(Event {
            entries: told.collect(),
            ..Event::new(Occasion::File, units(&text))
        });
        Ok(Some(text))
    }

    /// Forgets what the context was told. This is the start of a chat that gets no brief.
    pub(crate) fn begin_without_brief(&self) -> Result<(), Error> {
        let context = self.context();
        if context.entries.is_empty() && context.visited.is_empty() {
            return Ok(());
        }
        self.change_context(|context| context.begin(std::iter::empty()))
    }

    /// Each with its text, the pinned ones first.
    fn binding_entries(&self, memory: &Memory) -> Result<Vec<(Row, String)>, Error> {
        let mut filter = self.filter(memory);
        filter.areas = Areas::Visible(memory.area().cloned());
        filter.order = mnemo_index::Order::Brief(memory.actor().clone());
        filter.limit = Some(MOST_ENTRIES);
        let mut rows = memory.list_without_refresh(&filter)?;
        rows.retain(|row| row.pinned);
        filter.entry_type = Some(EntryType::Feedback);
        rows.extend(
            memory
                .list_without_refresh(&filter)?
                .into_iter()
                .filter(|row| !row.pinned),
        );
        let (muted, mut entries) = (self.local.muted_altogether(), Vec::new());
        // The brief has the personal entries that show in every project.
        rows.retain(|row| {
            !muted.contains(&row.id) && (row.space == Space::Project || row.project.is_some())
        });
        let brief = self.brief_text().unwrap_or_default();
        // Both projects may read the same shared wiki.
        rows.retain(|row| {
            row.key
                .as_ref()
                .is_none_or(|key| !brief.contains(&format!("{key} ")))
        });
        for row in rows {
            let found = memory
                .get(row.space, row.id)?
                .filter(|it| it.entry().is_live());
            entries.extend(found.map(|found| (row, found.entry().text().to_owned())));
        }
        Ok(entries)
    }

    fn place_name(&self, project: &ProjectKey) -> String {
        match self.local.area() {
            Ok(Some(area)) => format!("{project}/{area}"),
            _ => project.to_string(),
        }
    }
}

/// The notes for the first of `all`. The context learns them.
fn fitting(
    all: &[(Row, String)],
    mut room: usize,
    context: &mut Context,
    now: mnemo_entry::Timestamp,
) -> Vec<String> {
    let mut notes = Vec::new();
    for (row, _) in all {
        let line = quoting(describe(row, now), &[]);
        let Some(left) = room.checked_sub(units(&line) + 1) else {
            break;
        };
        room = left;
        notes.push(line);
    }
    for ((row, text), note) in all.iter().zip(&mut notes) {
        let whole = quoting(describe(row, now), &excerpt(text, &passages(text)));
        let left = (room + units(note)).checked_sub(units(&whole));
        context.learn(row, text, left.map(|_| text.as_str()));
        if let Some(left) = left {
            (room, *note) = (left, whole);
        }
    }
    notes
}
