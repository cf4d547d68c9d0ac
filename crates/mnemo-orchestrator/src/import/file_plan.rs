//! The plan for one file: what happens to each of its parts, and to the entries of its earlier texts.

use mnemo_entry::{Entry, Ref, Space, State};
use mnemo_host::Task;
use mnemo_index::Row;

use super::Imported;
use super::draft::Draft;
use super::gate::Flags;
use super::known::Known;
use super::removed::Removed;
use super::route::Route;
use crate::Memory;

/// What to do about one part.
pub(super) enum Step<'a> {
    /// Nothing: it is this entry, or was until it was taken out.
    Keep(&'a Row),
    /// Write it, over its tombstone if it has one.
    Write(Option<&'a Row>),
    /// Take this entry to the other space.
    Move(&'a Row),
}

pub(super) struct FilePlan<'a> {
    pub(super) draft: Box<Draft>,
    pub(super) route: Route,
    pub(super) steps: Vec<Step<'a>>,
    /// The entries of earlier contents of the file.
    pub(super) superseded: Vec<&'a Row>,

    /// The instruction file whose `@path` led to it.
    pub(super) importer: Option<String>,
    /// The entry as a restore wrote it into the file, which has been changed since.
    pub(super) restored: Option<Box<Entry>>,
    /// What it still says, although that was taken out of the wiki.
    pub(super) removed: Option<Box<Removed>>,
    pub(super) flags: Flags,
}

impl FilePlan<'_> {
    /// Within a space, edits are merged into the new text.
    pub(super) fn warn_of_lost_edits(&self, memory: &Memory, warnings: &mut Vec<String>) {
        let leaving: Vec<&Row> = self
            .superseded
            .iter()
            .copied()
            .filter(|row| row.space != self.route.space)
            .collect();
        warn_if_edited(memory, &self.draft.source.file, &leaving, warnings);
    }
}

pub(super) type Plan<'a> = Vec<Result<FilePlan<'a>, Box<Imported>>>;

pub(super) fn warn_if_edited(
    memory: &Memory,
    file: &str,
    superseded: &[&Row],
    warnings: &mut Vec<String>,
) {
    let edited = superseded.iter().filter(|row| row.updated != row.created);
    for key in edited.filter_map(|row| row.key.as_ref()) {
        warnings.push(format!(
            "{file}: it supersedes {key}, which was edited in the wiki; {task} has that text",
            task = memory
                .setup
                .wording
                .of(Task::EarlierTexts(&key.to_string()))
        ));
    }
}

/// The step for each part of a draft.
pub(super) fn steps<'a>(
    memory: &Memory,
    known: &'a Known,
    draft: &Draft,
    route: &Route,
) -> Vec<Step<'a>> {
    let parts = draft.parts.iter();
    parts
        .map(|(import, _)| step(memory, known, *import, route))
        .collect()
}

/// Why a draft is refused. A secret counts only if some part would be written.
pub(super) fn refusal(draft: &Draft, steps: &[Step<'_>]) -> Option<String> {
    let writes = steps.iter().any(|step| matches!(step, Step::Write(_)));
    draft.secrets.as_ref().err().filter(|_| writes).cloned()
}

fn step<'a>(memory: &Memory, known: &'a Known, import: Ref, route: &Route) -> Step<'a> {
    let (space, asked) = (route.space, route.is_asked);
    let other = if space == Space::Project {
        Space::Personal
    } else {
        Space::Project
    };
    let (here, there) = (known.by_ref(space, import), known.by_ref(other, import));
    let is_own = |row: &Row| {
        row.space == Space::Personal || known.is_ours(row) || row.author.is(memory.actor())
    };
    let released = |row: &Row| !known.is_held() && row.origin.as_ref() == Some(&known.held_origin);
    let live = |row: &&Row| row.state.is_live();
    match (here.filter(live), there.filter(live)) {
        // Both copies are what a move leaves when it is cut short.
        (Some(_), Some(row)) if asked && known.is_ours(row) => Step::Move(row),
        (Some(row), _) => Step::Keep(row),
        (None, Some(row))
            if (asked && is_own(row)) || (released(row) && space == Space::Project) =>
        {
            Step::Move(row)
        }
        (None, Some(row)) if !asked => Step::Keep(row),
        (None, _) => here
            .into_iter()
            .chain(there)
            .find(|row| stays_out(known, row))
            .map_or(Step::Write(here), Step::Keep),
    }
}

/// Whether a tombstone keeps its content from being imported again.
pub(super) fn stays_out(known: &Known, row: &Row) -> bool {
    match row.state {
        State::Deleted => true,
        // Only editing the file back revives what a later edit of that file superseded.
        State::Superseded => {
            let anywhere = |id| {
                known
                    .by_id(row.space, id)
                    .or(known.by_id(Space::Project, id))
            };
            let successor = row.successor.and_then(anywhere);
            !known.is_ours(row)
                || successor
                    .is_some_and(|next| next.source_file != row.source_file || !known.is_ours(next))
        }
        _ => false,
    }
}
