//! Decides, for each part of each file, whether it is new and who gets to read it. Writes nothing.

use std::collections::HashSet;

use mnemo_entry::{Entry, EntryId, EntryType, Ref, Space, State};
use mnemo_host::Task;
use mnemo_index::Row;

use super::draft::{Draft, Drafted};
use super::earlier::{continued_by, restored_from};
use super::gate::{Flags, Gate, Route};
use super::known::Known;
use super::options::{Idle, Rules};

use super::removed::{Removed, keep_out};
use super::{Imported, Reach, Status};
use crate::{Error, Memory};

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

const INDEX: &str = "MEMORY.md";

pub(super) const KEPT_PERSONAL: &str = "it was kept personal before; --share changes that";

pub(super) type Plan<'a> = Vec<Result<FilePlan<'a>, Box<Imported>>>;

pub(super) fn plan<'a>(
    memory: &Memory,
    known: &'a Known,
    rules: &Rules<'_>,
    files: Vec<Drafted>,
    idle: &[Idle],
    warnings: &mut Vec<String>,
) -> Result<Plan<'a>, Error> {
    let mut plan = Vec::with_capacity(files.len());
    for reading in files {
        plan.push(match reading {
            Ok(draft) => plan_file(memory, known, rules, draft, warnings)?,
            Err(ended) => Err(ended),
        });
    }
    // The restored parts of a split file are files of their own, and stand for those entries now.
    let steps = plan
        .iter()
        .flatten()
        .flat_map(|file: &FilePlan<'_>| &file.steps);
    let kept: HashSet<EntryId> = steps
        .filter_map(|step| {
            if let Step::Keep(row) = step {
                Some(row.id)
            } else {
                None
            }
        })
        .collect();
    for file in &mut plan {
        match file {
            Ok(file) => {
                file.superseded.retain(|row| !kept.contains(&row.id));
                file.warn_of_lost_edits(memory, warnings);
            }
            Err(ended) if ended.status == Status::Skipped => {
                for key in known
                    .by_file(&ended.file)
                    .filter(|row| row.state.is_live() && row.space == Space::Project)
                    .filter_map(|row| row.key.as_ref())
                {
                    warnings.push(format!(
                        "{}: it is skipped now, but the team still reads its earlier text; {task} removes that",
                        ended.file,
                        task = memory.wording.of(Task::Delete(&key.to_string()))
                    ));
                }
            }
            Err(_) => {}
        }
    }
    keep_out(memory, known, &mut plan, warnings)?;
    let shared = plan.iter().flatten().filter(|file| {
        file.route.space == Space::Project && !matches!(file.steps[..], [Step::Keep(_)])
    });
    rules.check_near_misses(shared.map(|file| file.draft.source.file.as_str()), idle)?;
    Ok(plan)
}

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
            task = memory.wording.of(Task::EarlierTexts(&key.to_string()))
        ));
    }
}

pub(super) fn is_team_type(entry_type: Option<EntryType>) -> bool {
    entry_type.is_some_and(|entry_type| entry_type != EntryType::User)
}

fn plan_file<'a>(
    memory: &Memory,
    known: &'a Known,
    rules: &Rules<'_>,
    mut draft: Box<Draft>,
    warnings: &mut Vec<String>,
) -> Result<Result<FilePlan<'a>, Box<Imported>>, Error> {
    let asked = asked(memory, known, rules, &draft, warnings);
    let mut route = route(known, &draft, asked);
    let steps_to = |draft: &Draft, route: &Route| -> Vec<Step<'a>> {
        let parts = draft.parts.iter();
        parts
            .map(|(import, _)| step(memory, known, *import, route))
            .collect()
    };
    let is_new = asked.is_none() && matches!(steps_to(&draft, &route)[..], [Step::Write(None)]);
    let mut restored = is_new
        .then(|| restored_from(memory, known, &draft))
        .transpose()?
        .flatten();
    let unchanged = restored.take_if(|(_, base)| draft.says_the_same_as(base));

    let index_is_kept = rules
        .asked(INDEX)
        .map_or(known.kept.contains(INDEX), |space| space == Space::Personal);
    if index_is_kept && route.space == Space::Project {
        draft.title = draft.unlisted_title.take().unwrap_or(draft.title);
        let source = &mut draft.source;
        (
            source.index_line,
            source.index_title,
            source.index_summary,
            source.index_heading,
        ) = Default::default();
    }
    let gate = Gate {
        memory,
        known,
        rules,
    };
    let restored_row = restored.as_ref().map(|(row, _)| *row);
    let mut flags = gate.check(&draft, restored_row, &mut route)?;
    let file = draft.source.file.as_str();
    let is_teams = |row: &Row| row.space == Space::Project && row.state.is_live();
    if rules.options.joining && !known.by_file(file).chain(restored_row).any(is_teams) {
        flags.awaits_sharing =
            route.space == Space::Project || was_held_for_joining(memory, known, &draft)?;
        if route.space == Space::Project {
            route = Route::held("personal until you share it");
        }
    }
    flags.is_allowed &= route.space == Space::Project;

    let steps = match unchanged {
        Some((row, _)) => vec![Step::Keep(row)],
        None => steps_to(&draft, &route),
    };
    if let (true, Err(reason)) = (
        steps.iter().any(|step| matches!(step, Step::Write(_))),
        &draft.secrets,
    ) {
        return Ok(Err(Box::new(Imported::new(
            file,
            Status::Refused,
            Some(reason.clone()),
        ))));
    }
    let restored = restored.filter(|(row, _)| row.state.is_live() && row.space == route.space);
    let mut superseded = superseded(memory, known, &draft, &steps, &route)?;
    if let Some((row, _)) = restored
        .as_ref()
        .filter(|(row, _)| !superseded.contains(row))
    {
        superseded.push(row);
    }
    Ok(Ok(FilePlan {
        draft,
        route,
        steps,
        superseded,
        importer: None,
        removed: None,
        flags,
        restored: restored.map(|(_, base)| Box::new(base)),
    }))
}

/// The space that a glob asks for, unless no glob may choose for this file.
fn asked(
    memory: &Memory,
    known: &Known,
    rules: &Rules<'_>,
    draft: &Draft,
    warnings: &mut Vec<String>,
) -> Option<Space> {
    let file = draft.source.file.as_str();
    let asked = rules.asked(file);
    if asked != Some(Space::Project) {
        return asked;
    }
    let is_named = rules.shares_by_name(file) && !memory.for_agent;
    let why = if draft.entry_type == Some(EntryType::User) {
        "a user file is never shared, so it stays personal".to_owned()
    } else if known.reach != Reach::ByType {
        let task = memory.wording.of(Task::Share(None));
        format!(
            "--share does not reach a subagent's personal folder; {task} shares one of its entries"
        )
    } else if (draft.is_personal || known.marked.contains(file)) && !is_named {
        "it is marked as personal, so only a person can share it, and only by its name".to_owned()
    } else {
        return asked;
    };
    warnings.push(format!("{}: {why}", mnemo_screen::redact(file)));
    None
}

/// The live entries of the file's earlier texts whose place this one takes.
fn superseded<'a>(
    memory: &Memory,
    known: &'a Known,
    draft: &Draft,
    steps: &[Step<'_>],
    route: &Route,
) -> Result<Vec<&'a Row>, Error> {
    let kept = || {
        steps.iter().filter_map(|step| match step {
            Step::Keep(row) => Some(*row),
            _ => None,
        })
    };
    if kept().any(|row| !row.state.is_live()) {
        return Ok(Vec::new());
    }
    let team_keeps = route.is_held
        || (route.space == Space::Project && kept().any(|row| row.space == Space::Personal));
    let is_earlier = |row: &&Row| {
        row.state.is_live()
            && !(team_keeps && row.space == Space::Project)
            && !draft
                .parts
                .iter()
                .any(|(import, _)| known.is_import_of(row, *import))
    };
    let earlier = known
        .by_file(&draft.source.file)
        .filter(is_earlier)
        .collect();
    if known.archives.is_empty() {
        return Ok(earlier);
    }
    continued_by(memory, &known.archives, draft, earlier)
}

/// The space for a file's new entries. A note that was once kept from the team stays so until
/// `--share` says otherwise: forgetting a flag must never publish it.
fn route(known: &Known, draft: &Draft, asked: Option<Space>) -> Route {
    let kept = |row: &Row| {
        row.space == Space::Personal
            && is_team_type(row.entry_type)
            && row.state != State::Moved
            && row.origin.as_ref() != Some(&known.held_origin)
    };
    let file = &draft.source.file;
    let is_shared = |row: &Row| row.space == Space::Project && row.state.is_live();
    // One part that was moved out is enough to keep the next text of the whole file back.
    let shared = known.by_file(file).any(is_shared)
        && !(was_kept_on_purpose(known, draft)
            && known
                .by_file(file)
                .any(|row| row.state.is_live() && kept(row)));
    let namesake = known.by_name(Space::Personal, &draft.name);
    match asked {
        Some(Space::Project) if known.is_held() => Route::asked(Space::Personal),
        None if known.is_held() => Route::to(Space::Personal, None),
        Some(space) => Route::asked(space),
        None if known.reach != Reach::ByType || !is_team_type(draft.entry_type) => {
            Route::to(Space::Personal, None)
        }
        None if shared => Route::to(Space::Project, None),
        None if draft.is_personal => Route::to(
            Space::Personal,
            Some("it may be marked as personal; --share with its name changes that"),
        ),
        None if was_kept_on_purpose(known, draft)
            || (!known.kept_lines.is_empty()
                && super::likeness::is_among(&draft.body.text(), &known.kept_lines))
            || known.by_file(file).chain(namesake).any(kept) =>
        {
            Route::to(Space::Personal, Some(KEPT_PERSONAL))
        }
        None => Route::to(Space::Project, None),
    }
}

/// Whether an earlier run of this `connect`, which did not finish, has held the file for no other reason.
fn was_held_for_joining(memory: &Memory, known: &Known, draft: &Draft) -> Result<bool, Error> {
    let row = draft
        .parts
        .first()
        .and_then(|(import, _)| known.by_ref(Space::Personal, *import));
    let is_for_team =
        is_team_type(draft.entry_type) && known.reach == Reach::ByType && !known.is_held();
    let Some(row) =
        row.filter(|_| is_for_team && !draft.is_personal && !was_kept_on_purpose(known, draft))
    else {
        return Ok(false);
    };
    let found = memory.get(row.space, row.id)?;
    Ok(found.is_some_and(|it| it.entry().is_live() && it.entry().unallowed_matters().is_empty()))
}

/// Whether the user has kept this file from the team with an option, or moved one of its entries out.
fn was_kept_on_purpose(known: &Known, draft: &Draft) -> bool {
    let is_moved = |row: &Row| row.space == Space::Project && row.state == State::Moved;
    let file = &draft.source.file;
    let is_here = |moved: &Row| {
        let own = known
            .by_file(file)
            .filter(|row| row.space == Space::Personal);
        (moved.import_ref).is_some_and(|import| known.by_ref(Space::Personal, import).is_some())
            || (own.filter_map(|row| row.import_ref))
                .any(|import| known.is_import_of(moved, import))
    };
    known.kept.contains(file)
        || known.by_file(file).any(|row| is_moved(row) && is_here(row))
        || draft
            .parts
            .iter()
            .any(|(import, _)| known.by_ref(Space::Project, *import).is_some_and(is_moved))
}

pub(super) fn step<'a>(memory: &Memory, known: &'a Known, import: Ref, route: &Route) -> Step<'a> {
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
