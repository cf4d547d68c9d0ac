//! `--personal` and `--exclude` for what earlier runs imported. The entries know their files, which may be gone or changed.

use std::collections::HashMap;

use mnemo_entry::{Form, Space, Surface};
use mnemo_index::Row;

use super::plan::INDEX;
use super::{ImportReport, Imported, Options, Source, Status};
use crate::{Command, Destination, Error, Memory};

/// What a run is about to do, for [`Memory::keep_back`].
#[derive(Default)]
pub struct Upcoming<'a> {
    /// The folders that it imports, in that order. Each is pushed once it is imported.
    pub sources: &'a [Source],
    /// The [names](Source::names) of all files that a glob may be meant for.
    pub names: &'a [String],
    /// The [origins](Source::origins) of the checkout's folder.
    pub origins: &'a [String],
    /// Whether it gives a new remote all that is in the wiki.
    pub is_first_push: bool,
}

impl Memory {
    /// Makes the user's entries personal whose files the globs keep from the team, unless an upcoming import does so in time.
    /// The report warns of the globs that fit nothing.
    pub fn keep_back(&self, options: &Options, run: &Upcoming<'_>) -> Result<ImportReport, Error> {
        let project = self.project().ok_or(Error::NoProject)?;
        let mut rules = options.rules()?;
        let rows = self.own_imports(run)?;
        let mut positions = HashMap::new();
        for (at, source) in run.sources.iter().enumerate() {
            let files = source.files.iter();
            positions.extend(files.map(|it| ((source.agent.as_deref(), it.name.as_str()), at)));
        }
        let (mut leaving, mut staying, mut names) = (Vec::new(), Vec::new(), run.names.to_vec());
        for (row, file) in rows
            .iter()
            .flat_map(|it| Some((it, it.source_file.as_ref()?)))
        {
            rules = rules.for_agent(row.agent.as_deref());
            names.extend([file.clone(), rules.shown(file)]);
            let position = positions
                .get(&(row.agent.as_deref(), file.as_str()))
                .copied();
            let is_excluded = rules.excludes(file);
            let is_in_time =
                position.is_some_and(|at| !run.is_first_push || (at == 0 && !is_excluded));
            if !is_excluded && rules.asked(file) != Some(Space::Personal) {
                staying.push((row, rules.shown(file)));
            } else if !is_in_time {
                leaving.push(row);
            }
        }
        let rules = rules.for_agent(None);
        let unmatched = rules.unmatched(names.iter().map(String::as_str));
        if run.is_first_push {
            rules.check_near_misses(staying.iter().map(|it| it.1.as_str()), &unmatched)?;
        }
        if rules.asked(INDEX) == Some(Space::Personal)
            && (run.is_first_push || run.sources.is_empty())
        {
            staying
                .iter()
                .try_for_each(|it| self.refuse_index_line(it.0))?;
        }
        let mut report = ImportReport::new(project.clone(), "earlier imports", options.dry_run);
        report
            .warnings
            .extend(unmatched.iter().map(ToString::to_string));
        report.entries.extend(leaving.into_iter().map(line_of));
        if !options.dry_run && !report.entries.is_empty() {
            self.make_personal(&mut report)?;
        }
        report.count();
        Ok(report)
    }

    /// Another folder's file may have the same name. Before the first push, it is safer to count the user's other folders in.
    fn own_imports(&self, run: &Upcoming<'_>) -> Result<Vec<Row>, Error> {
        let mut filter = self.filter();
        (filter.space, filter.shared) = (Some(Space::Project), Some(false));
        let mut rows = self.list(&filter)?;
        rows.retain(|row| {
            let is_from_here = row
                .origin
                .as_ref()
                .is_some_and(|it| run.origins.contains(it));
            row.surface != Some(Surface::Instructions)
                && (is_from_here || (run.is_first_push && row.author.is(self.actor())))
        });
        Ok(rows)
    }

    /// Its title may come from that line too, so only a new import can keep the line back.
    fn refuse_index_line(&self, row: &Row) -> Result<(), Error> {
        let Some(found) = self.get(row.space, row.id)? else {
            return Ok(());
        };
        let source = found.entry().provenance.as_ref();
        if source.is_none_or(|it| it.index_line.is_none() && it.index_heading.is_none()) {
            return Ok(());
        }
        Err(Error::refused(
            format!(
                "{} has its line of {INDEX} from an earlier import",
                found.label()
            ),
            format!(
                "undo that import, and import the folder or its archive again with --personal {INDEX}"
            ),
        ))
    }

    fn make_personal(&self, report: &mut ImportReport) -> Result<(), Error> {
        let ids = report.entries.iter().flat_map(|line| line.id);
        let outcome = self.run(Command::Move(
            ids.map(Into::into).collect(),
            Destination::Personal,
        ))?;
        let (arrived, left): (Vec<_>, Vec<_>) =
            (outcome.written.iter()).partition(|it| it.space == Space::Personal);
        let arrived = HashMap::<_, _>::from_iter(arrived.into_iter().map(|it| (it.receipt, it)));
        let new_of = HashMap::<_, _>::from_iter(
            left.iter()
                .flat_map(|it| Some((it.id, arrived.get(&it.receipt)?))),
        );
        for line in &mut report.entries {
            let Some(arrived) = line.id.and_then(|id| new_of.get(&id)) else {
                (line.status, line.reason) = (
                    Status::Failed,
                    Some("its entry cannot be made personal".into()),
                );
                continue;
            };
            (line.status, line.receipt) = (Status::Imported, Some(arrived.receipt));
            (line.id, line.key) = (Some(arrived.id), arrived.key.clone());
            report.receipt = Some(arrived.receipt.code.into());
        }
        Ok(())
    }
}

fn line_of(row: &Row) -> Imported {
    let was = row
        .key
        .as_ref()
        .map(ToString::to_string)
        .unwrap_or_default();
    let reason = format!("moved from {was} in the {} space", row.space);
    let file = row.source_file.as_deref().unwrap_or_default();
    Imported {
        agent: row.agent.clone(),
        form: Some(Form::Page),
        space: Some(Space::Personal),
        id: Some(row.id),
        title: Some(row.title.clone()),
        entry_type: row.entry_type,
        kind: row.kind,
        moved_from: row.key.clone(),
        ..Imported::new(file, Status::Planned, Some(reason))
    }
}
