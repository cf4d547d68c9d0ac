//! Decides who reads each section, which earlier entry it supersedes, and which entries are retired.

use std::collections::{HashMap, HashSet};

use mnemo_entry::{EntryType, Space, State, Surface};
use mnemo_host::Host;
use mnemo_index::Row;
use mnemo_screen::redact;

use super::gather::{Gathered, Names};
use super::history::History;
use super::sections;
use crate::import::draft::Draft;
use crate::import::file_plan::{FilePlan, Plan, Step, refusal, steps, warn_if_edited};
use crate::import::gate::Gate;
use crate::import::keep_out::keep_out;
use crate::import::known::Known;
use crate::import::options::{Rules, UnmatchedGlob};
use crate::import::route::{KEPT_PERSONAL, Route};
use crate::import::source::Ending;

use crate::import::{Imported, Status};
use crate::{Error, Memory};

pub(super) struct Planner<'a, 'b> {
    memory: &'a Memory,
    host: &'a Host,
    known: &'a Known,
    rules: &'b Rules<'b>,
    warnings: &'b mut Vec<String>,
    plan: Plan<'a>,
    retired: Vec<&'a Row>,
    /// The files so far that are personal, and with them all that they import.
    personal: HashSet<String>,
    /// The files that were read, whose entries are dealt with.
    read: HashSet<String>,
}

impl<'a, 'b> Planner<'a, 'b> {
    pub(super) fn new(
        memory: &'a Memory,
        host: &'a Host,
        known: &'a Known,
        rules: &'b Rules<'b>,
        warnings: &'b mut Vec<String>,
    ) -> Self {
        let (plan, retired, personal, read) = Default::default();
        Self {
            memory,
            host,
            known,
            rules,
            warnings,
            plan,
            retired,
            personal,
            read,
        }
    }

    pub(super) fn take(&mut self, file: &Gathered) -> Result<(), Error> {
        let drafts = match &file.skipped {
            Some(reason) => Err((Status::Skipped, reason.clone())),
            None => sections::read(file, self.known, self.rules, self.warnings),
        };
        let first = drafts.as_ref().ok().and_then(|drafts| drafts.first());
        let is_user = first.is_some_and(|draft| draft.entry_type == Some(EntryType::User));
        let route = self.route(file, is_user);
        if route.space == Space::Personal {
            self.personal.insert(file.name.clone());
        }
        match drafts {
            Ok(drafts) => return self.take_sections(file, drafts, route),
            Err(ending) => self.end(file, ending),
        }
        Ok(())
    }

    /// Adds the entries of files that no longer exist to those that are retired.
    pub(super) fn finish(
        mut self,
        names: &Names,
        unmatched: &[UnmatchedGlob],
    ) -> Result<(Plan<'a>, Vec<&'a Row>), Error> {
        let known = self.known;
        let ours = known
            .rows
            .iter()
            .filter(|row| row.state.is_live() && known.is_ours(row));
        let mut gone: std::collections::BTreeSet<&String> =
            ours.filter_map(|row| row.source_file.as_ref()).collect();
        gone.retain(|file| !self.read.contains(*file) && names.is_gone(file));
        let is_gone = |file: &String| gone.contains(file);
        self.retired.extend(known.rows.iter().filter(|row| {
            row.state.is_live()
                && known.is_ours(row)
                && row.source_file.as_ref().is_some_and(is_gone)
        }));
        for row in &self.retired {
            let file = row.source_file.as_deref().unwrap_or_default();
            warn_if_edited(self.memory, file, &[row], self.warnings);
        }
        keep_out(self.memory, known, &mut self.plan, self.warnings)?;
        let shared = self.plan.iter().flatten().filter(|file| {
            file.route.space == Space::Project && !matches!(file.steps[..], [Step::Keep(_)])
        });
        (self.rules).check_near_misses(
            shared.map(|file| file.draft.source.file.as_str()),
            unmatched,
        )?;
        Ok((self.plan, self.retired))
    }

    /// A file that was once kept from the team stays so until `--share` says otherwise.
    fn route(&mut self, file: &Gathered, is_user: bool) -> Route {
        let mut asked = self.rules.asked(&file.name);
        if asked == Some(Space::Project) && (file.on_desk || file.outside || is_user) {
            let what = if file.outside {
                "a file outside the project"
            } else {
                "a user file or managed policy"
            };
            let name = redact(&file.name);
            (self.warnings).push(format!(
                "{name}: {what} is never shared, so it stays personal"
            ));
            asked = None;
        }
        let earlier = || self.known.by_file(&file.name);
        let shared = earlier().any(|row| row.space == Space::Project && row.state.is_live());
        let kept = earlier().any(|row| row.space == Space::Personal && row.state != State::Moved);
        let from_personal = (file.importer.as_ref()).is_some_and(|it| self.personal.contains(it));
        let (space, reason) = match asked {
            Some(space) => return Route::asked(space),
            None if file.on_desk || file.outside || is_user => (Space::Personal, None),
            None if file.personal.is_some() => (Space::Personal, file.personal),
            None if from_personal => (Space::Personal, Some("a personal file leads to it")),
            None if kept && !shared => (Space::Personal, Some(KEPT_PERSONAL)),
            None => (Space::Project, None),
        };
        Route::to(space, reason)
    }

    fn take_sections(
        &mut self,
        file: &Gathered,
        drafts: Vec<Draft>,
        route: Route,
    ) -> Result<(), Error> {
        let known = self.known;
        let history = History::of(self.host, &file.path);
        let stale = self.stale_entries(file, &drafts, route.space, &history);
        let mut by_headings = self.by_headings(&stale)?;
        // Under a renamed heading, any section might be the one that was taken from the team.
        let is_personal = |row: &&Row| row.space == Space::Personal;
        let present: HashSet<_> = drafts.iter().map(|draft| &draft.source.headings).collect();
        let renamed = (by_headings.iter())
            .any(|(headings, rows)| !present.contains(headings) && rows.iter().any(is_personal));

        let mut sections = Vec::with_capacity(drafts.len());
        let gate = Gate {
            memory: self.memory,
            known,
            rules: self.rules,
        };
        let mut is_behind = false;
        for draft in drafts {
            let earlier = by_headings.get(&draft.source.headings);
            // A section that the team still has is personal beside it only because the gate held it back.
            let kept = earlier.map_or(renamed, |rows| rows.iter().all(is_personal));
            let mut route = match route.space {
                Space::Project if kept && !route.is_asked => {
                    Route::to(Space::Personal, Some(KEPT_PERSONAL))
                }
                _ => route.clone(),
            };
            let flags = gate.check(&draft, None, &mut route)?;
            let mut steps = steps(self.memory, known, &draft, &route);
            if route.space == Space::Project && self.follow_history(&mut steps, &draft, &history)? {
                // What the team has under these headings is later than this file's text.
                by_headings.remove(&draft.source.headings);
                is_behind = true;
            }
            let writes = steps.iter().any(|step| matches!(step, Step::Write(_)));
            if let Some(reason) = refusal(&draft, &steps) {
                self.end(file, (Status::Refused, reason));
                return Ok(());
            }
            let is_held = route.is_held
                || (route.space == Space::Project
                    && matches!(steps[..], [Step::Keep(row)] if is_personal(&row)));
            let superseded =
                (writes || is_held).then(|| by_headings.remove(&draft.source.headings));
            let mut superseded = superseded.flatten().unwrap_or_default();
            superseded.retain(|row| !is_held || is_personal(row));
            sections.push(FilePlan {
                flags,
                superseded,
                importer: file.importer.clone(),
                draft: Box::new(draft),
                route,
                steps,
                restored: None,
                removed: None,
            });
        }
        if sections.is_empty() {
            let reason = "it has no text of its own".to_owned();
            self.end(file, (Status::Skipped, reason));
        }
        for section in &sections {
            section.warn_of_lost_edits(self.memory, self.warnings);
        }
        let left: HashSet<_> = by_headings.values().flatten().map(|row| row.id).collect();
        let is_retired = |row: &&Row| left.contains(&row.id) && (!is_behind || known.is_ours(row));
        self.retired.extend(stale.into_iter().filter(is_retired));
        self.plan.extend(sections.into_iter().map(Ok));
        self.read.insert(file.name.clone());
        Ok(())
    }

    /// A text that a teammate's import has replaced comes back only if git shows that the file went back to it.
    /// Gives whether it stays out, which means that this checkout is behind.
    fn follow_history(
        &self,
        steps: &mut [Step<'a>],
        draft: &Draft,
        history: &History<'_>,
    ) -> Result<bool, Error> {
        let mut is_behind = false;
        for step in steps {
            let (Step::Keep(row) | Step::Write(Some(row))) = *step else {
                continue;
            };
            if (row.space, row.state) != (Space::Project, State::Superseded) {
                continue;
            }
            let next = row.successor.and_then(|id| self.known.by_id(row.space, id));
            let tombstone = self.memory.get(row.space, row.id)?;
            let is_by_teammate =
                tombstone.is_some_and(|it| !it.version.change.actor.is(self.memory.actor()));
            let is_edited_back = matches!(step, Step::Write(_)) && !is_by_teammate;
            let is_by_hand =
                next.is_some_and(|it| it.source_file.as_ref() != Some(&draft.source.file));
            if is_edited_back || is_by_hand {
                continue;
            }
            if history.has_come_back(&draft.body.text()) {
                *step = Step::Write(Some(row));
            } else {
                (*step, is_behind) = (Step::Keep(row), true);
            }
        }
        Ok(is_behind)
    }

    /// The file's live entries whose text it no longer has. If it goes to the team's `space`, a teammate's count too.
    fn stale_entries(
        &self,
        file: &Gathered,
        drafts: &[Draft],
        space: Space,
        history: &History<'_>,
    ) -> Vec<&'a Row> {
        let known = self.known;
        let parts = drafts.iter().flat_map(|draft| &draft.parts);
        let current: Vec<_> = parts.map(|(import, _)| *import).collect();
        let is_current = |row: &Row| current.iter().any(|it| known.is_import_of(row, *it));
        let is_stale = |row: &&Row| row.state.is_live() && !is_current(row);
        let is_teammates = |row: &&Row| {
            (space, row.space) == (Space::Project, Space::Project)
                && row.surface == Some(Surface::Instructions)
                && row.source_file.as_ref() == Some(&file.name)
                && row.shared.is_none()
                && !known.is_ours(row)
        };
        let theirs = known.rows.iter().filter(is_teammates).filter(is_stale);
        let theirs = theirs.filter(|row| {
            let found = self.memory.get(row.space, row.id).ok().flatten();
            found.is_some_and(|found| history.has_moved_past(found.entry().text()))
        });
        (known.by_file(&file.name).filter(is_stale))
            .chain(theirs)
            .collect()
    }

    fn by_headings(&self, rows: &[&'a Row]) -> Result<HashMap<Vec<String>, Vec<&'a Row>>, Error> {
        let mut by_headings: HashMap<Vec<String>, Vec<&Row>> = HashMap::new();
        for &row in rows {
            let found = self.memory.get(row.space, row.id)?;
            let source = found.and_then(|found| found.version.entry.provenance);
            let headings = source.unwrap_or_default().headings;
            by_headings.entry(headings).or_default().push(row);
        }
        Ok(by_headings)
    }

    fn end(&mut self, file: &Gathered, (status, reason): Ending) {
        let mut line = Imported::new(&file.name, status, Some(reason));
        line.imported_by = file.importer.as_deref().map(|it| redact(it).into_owned());
        line.outside = file.outside;
        self.plan.push(Err(Box::new(line)));
    }
}
