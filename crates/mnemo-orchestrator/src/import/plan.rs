//! Decides, for each part of each file, whether it is new and who gets to read it. Writes nothing.

use std::collections::HashSet;

use mnemo_entry::{EntryId, Space};
use mnemo_host::Task;
use mnemo_index::Row;

use super::draft::{Draft, Drafted};
use super::earlier::{continued_by, restored_from};
use super::file_plan::{FilePlan, Plan, Step, refusal, steps};
use super::gate::Gate;
use super::keep_out::keep_out;
use super::known::Known;
use super::options::{Rules, UnmatchedGlob};
use super::route::{Route, asked, route, was_held_for_joining};
use super::{Imported, Status};
use crate::{Error, Memory};

pub(super) const INDEX: &str = "MEMORY.md";

pub(super) fn plan<'a>(
    memory: &Memory,
    known: &'a Known,
    rules: &Rules<'_>,
    files: Vec<Drafted>,
    unmatched: &[UnmatchedGlob],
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
                warn_if_still_shared(memory, known, &ended.file, warnings);
            }
            Err(_) => {}
        }
    }
    keep_out(memory, known, &mut plan, warnings)?;
    let shared = plan.iter().flatten().filter(|file| {
        file.route.space == Space::Project && !matches!(file.steps[..], [Step::Keep(_)])
    });
    rules.check_near_misses(
        shared.map(|file| file.draft.source.file.as_str()),
        unmatched,
    )?;
    Ok(plan)
}

/// For a file that is skipped now.
fn warn_if_still_shared(memory: &Memory, known: &Known, file: &str, warnings: &mut Vec<String>) {
    let shared =
        (known.by_file(file)).filter(|row| row.state.is_live() && row.space == Space::Project);
    for key in shared.filter_map(|row| row.key.as_ref()) {
        warnings.push(format!(
            "{file}: it is skipped now, but the team still reads its earlier text; {task} removes that",
            task = memory.setup.wording.of(Task::Delete(&key.to_string()))
        ));
    }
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
    let is_new = asked.is_none()
        && matches!(
            steps(memory, known, &draft, &route)[..],
            [Step::Write(None)]
        );
    let mut restored = is_new
        .then(|| restored_from(memory, known, &draft))
        .transpose()?
        .flatten();
    let unchanged = restored.take_if(|(_, base)| draft.says_the_same_as(base));

    let index_is_kept = rules
        .asked(INDEX)
        .map_or(known.kept.contains(INDEX), |space| space == Space::Personal);
    if index_is_kept && route.space == Space::Project {
        draft.forget_index();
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
        None => steps(memory, known, &draft, &route),
    };
    if let Some(reason) = refusal(&draft, &steps) {
        let refused = Imported::new(file, Status::Refused, Some(reason));
        return Ok(Err(Box::new(refused)));
    }
    let restored = restored.filter(|(row, _)| row.state.is_live() && row.space == route.space);
    let mut superseded = superseded(memory, known, &draft, &steps, &route)?;
    let restored_row = restored.as_ref().map(|(row, _)| *row);
    superseded.extend(restored_row.filter(|row| !superseded.contains(row)));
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

/// Keeps the files that `--share` takes to the team. To import more of an archive could bring back what was undone or left out.
pub(super) fn keep_only_shared(plan: &mut Plan<'_>, rules: &Rules<'_>) {
    plan.retain(|file| match file {
        Ok(file) if file.route.is_asked && file.route.space == Space::Project => {
            let is_named = rules.shares_by_name(&file.draft.source.file);
            let writes = file.steps.iter().any(|it| matches!(it, Step::Write(_)));
            let moves = file.steps.iter().any(|it| matches!(it, Step::Move(_)));
            if writes { is_named } else { moves }
        }
        Ok(_) => false,
        Err(ended) => rules.shares_by_name(&ended.file),
    });
}
