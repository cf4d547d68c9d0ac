//! Carries a plan out, a batch at a time, so that memory stays flat and a cut run loses little work.

mod entry;

use std::collections::HashMap;
use std::ops::Range;

use mnemo_entry::links::Targets;
use mnemo_entry::{Entry, EntryId, Space, State};
use mnemo_index::Row;
use mnemo_wiki::{Action, Outcome, Receipt};

use self::entry::targets_in;
use super::carry::{carry_edits, is_edited, unclaimed};
use super::known::Known;
use super::plan::{FilePlan, Plan, Step};
use super::{Event, ImportReport, Imported, Stage, Status};

use crate::linking::targets_of;
use crate::relocate::{Crossing, relocate};
use crate::transaction::{Landing, Transaction};
use crate::{Destination, Error, ErrorKind, Memory};

const BATCH_ENTRIES: usize = 500;
const BATCH_BYTES: usize = 4 << 20;

struct Run<'a> {
    memory: &'a Memory,
    known: &'a Known,
    transaction: Transaction<'a>,
    /// Link targets among the files, then among the wiki's entries.
    targets: [Targets<(Space, EntryId)>; 2],
    crossing: Crossing,
    dry_run: bool,
    /// The report's lines, each with its file's place in the folder. In a box, each takes the memory that its draft gave up.
    lines: Vec<(usize, Box<Imported>)>,
    /// The line of each receipt that has not landed yet.
    waiting: HashMap<Receipt, usize>,
    waiting_bytes: usize,
    /// Edited entries that wait for the new text of their file to land, each with that text's lines.
    edited: Vec<(Row, Option<Entry>, Range<usize>)>,
    wrote: bool,
}

pub(super) fn apply(
    memory: &Memory,
    known: &Known,
    plan: Plan<'_>,
    retired: &[&Row],
    mut report: ImportReport,
    events: &mut dyn FnMut(Event<'_>),
) -> Result<ImportReport, Error> {
    let writes = plan
        .iter()
        .flatten()
        .flat_map(|file| &file.steps)
        .any(|step| matches!(step, Step::Write(_)));
    let mut run = Run {
        memory,
        known,
        transaction: Transaction::new(memory, Action::Import)?.continuing(report.last),
        targets: if writes {
            [
                targets_in(known, &plan),
                targets_of(known.rows.iter().filter(|row| row.state.is_live())),
            ]
        } else {
            Default::default()
        },
        crossing: crossing(known, &plan),
        dry_run: report.dry_run,
        lines: Vec::with_capacity(plan.len()),
        waiting: HashMap::new(),
        waiting_bytes: 0,
        edited: Vec::new(),
        wrote: false,
    };
    let total = plan.len();
    let unclaimed = if run.dry_run {
        Vec::new()
    } else {
        unclaimed(memory, known, &plan)?
    };
    let mut files: Vec<_> = plan.into_iter().enumerate().collect();
    // Team entries are numbered first, so that no gap in their receipts tells of a personal one.
    files.sort_by_key(|(_, file)| file.as_ref().map(|file| file.route.space).ok());
    std::thread::scope(|scope| {
        // The index takes in one batch while the next is written. Without the thread it does so at the end.
        let (sent, batches) = std::sync::mpsc::sync_channel(1);
        if writes && total > BATCH_ENTRIES && !run.dry_run {
            let _ = std::thread::Builder::new().spawn_scoped(scope, move || {
                batches.iter().for_each(|()| memory.index_soon())
            });
        }
        for (done, (at, file)) in files.into_iter().enumerate() {
            match file {
                Ok(file) => run.take(at, &file)?,
                Err(ended) => run.lines.push((at, ended)),
            }
            // A small first batch gives the index an early start.
            let is_first = !run.wrote && total > BATCH_ENTRIES;
            if run.waiting.len()
                >= if is_first {
                    BATCH_ENTRIES / 4
                } else {
                    BATCH_ENTRIES
                }
                || run.waiting_bytes >= BATCH_BYTES
                || done + 1 == total
            {
                run.send(events)?;
                let _ = sent.try_send(());
                events(Event::Progress {
                    stage: Stage::Writing,
                    done: done + 1,
                    total,
                });
            }
        }
        Ok::<(), Error>(())
    })?;
    for rows in retired.chunks(BATCH_ENTRIES) {
        rows.iter().try_for_each(|row| run.retire(total, row))?;
        run.send(events)?;
    }
    for rows in unclaimed.chunks(BATCH_ENTRIES) {
        for row in rows {
            let found = memory
                .get(row.space, row.id)?
                .filter(|found| found.entry().is_live());
            if let Some(found) = found {
                let receipt = run.transaction.next_item();
                // A text that the screen no longer passes goes without the claim.
                let _ = run
                    .transaction
                    .claim(receipt, &found, found.entry().clone(), Vec::new());
            }
        }
        run.send(events)?;
    }
    report.receipt = run.wrote.then(|| run.transaction.receipt());
    report.last = Some(run.transaction.last_item());
    run.lines
        .iter_mut()
        .for_each(|(_, line)| line.agent.clone_from(&known.agent));
    run.lines.sort_by_key(|(at, _)| *at);
    drop(run.targets);
    report.entries = run.lines.into_iter().map(|(_, line)| *line).collect();
    report.count();
    memory.index_soon();
    Ok(report)
}

fn crossing(known: &Known, plan: &Plan<'_>) -> Crossing {
    let parts = plan.iter().flatten().flat_map(|file| {
        file.steps
            .iter()
            .zip(&file.draft.parts)
            .map(|part| (file.route.space, part))
    });
    let moved = parts.filter_map(|(space, (step, (import, _)))| match step {
        Step::Move(row) => Some((row.id, known.id(space, *import))),
        _ => None,
    });
    moved.collect()
}

impl Run<'_> {
    fn take(&mut self, at: usize, file: &FilePlan<'_>) -> Result<(), Error> {
        let start = self.lines.len();
        let mut last = None;
        for (part, step) in file.steps.iter().enumerate() {
            let mut line = Imported::new(&file.draft.source.file, Status::AlreadyImported, None);
            let source = &file.draft.source;
            let redacted = |text: &String| mnemo_screen::redact(text).into_owned();
            line.headings = source.headings.iter().map(redacted).collect();
            (line.imported_by, line.outside) =
                (file.importer.as_ref().map(redacted), source.outside);
            if let Step::Keep(row) = step {
                describe_kept(&mut line, row);
            } else {
                let receipt = self.transaction.next_item();
                match self.write(file, part, step, receipt, &mut line) {
                    Ok(()) => {
                        self.waiting.insert(receipt, self.lines.len());
                        last = last.or(Some(receipt));
                    }
                    Err(error)
                        if matches!(error.kind(), ErrorKind::Screened | ErrorKind::Refused) =>
                    {
                        let reason = error.to_string().trim_start_matches("refused: ").to_owned();
                        line =
                            Imported::new(&file.draft.source.file, Status::Refused, Some(reason));
                    }
                    Err(error) => return Err(error),
                }
            }
            line.awaits_sharing = file.flags.awaits_sharing && line.space == Some(Space::Personal);
            self.lines.push((at, Box::new(line)));
        }
        if file.superseded.is_empty()
            || self.lines[start..]
                .iter()
                .any(|(_, line)| line.status == Status::Refused)
        {
            return Ok(());
        }
        // A part that stays deleted is nobody's successor.
        let is_live = |line: &usize| self.lines[*line].1.space.is_some();
        let start = (start..self.lines.len()).find(is_live).unwrap_or(start);
        let receipt = last.unwrap_or_else(|| self.transaction.next_item());
        let keys = file.superseded.iter().filter_map(|row| row.key.clone());
        self.lines[start].1.supersedes = keys.collect();
        for row in file.superseded.iter().filter(|_| !self.dry_run) {
            let line = &self.lines[start].1;
            if let Some(found) = self.memory.get(row.space, row.id)? {
                let base = file.restored.as_deref().filter(|base| base.id == row.id);
                let is_changed = base.map_or_else(
                    || is_edited(self.memory, row),
                    |base| Ok(!base.same_words(found.entry())),
                );
                if line.space == Some(row.space) && is_changed? {
                    self.edited
                        .push(((*row).clone(), base.cloned(), start..self.lines.len()));
                    continue;
                }
                // A team tombstone must not point into the personal space.
                let successor = line
                    .id
                    .filter(|_| row.space == Space::Personal || line.space == Some(Space::Project));
                self.transaction.remove(
                    receipt,
                    &found,
                    State::Superseded,
                    successor,
                    line.space != Some(row.space),
                )?;
            }
        }
        Ok(())
    }

    fn retire(&mut self, at: usize, row: &Row) -> Result<(), Error> {
        let file = row.source_file.as_deref().unwrap_or_default();
        let reason = "the file no longer has this section".to_owned();
        let mut line = Imported::new(file, Status::Retired, Some(reason));
        describe_kept(&mut line, row);
        if let Some(found) = self
            .memory
            .get(row.space, row.id)?
            .filter(|_| !self.dry_run)
        {
            let receipt = self.transaction.next_item();
            (self.transaction).remove(receipt, &found, State::Superseded, None, false)?;
            self.waiting.insert(receipt, self.lines.len());
        }
        self.lines.push((at, Box::new(line)));
        Ok(())
    }

    fn write(
        &mut self,
        file: &FilePlan<'_>,
        part: usize,
        step: &Step<'_>,
        receipt: Receipt,
        line: &mut Imported,
    ) -> Result<(), Error> {
        let mut entry = self.entry(file, part)?;
        let replaced = file.superseded.iter().map(|row| row.id);
        let had_purged_text = file.route.space == Space::Project
            && (self.transaction.purged()?).keep_in_import(self.memory, &mut entry, replaced)?;
        let verdict = entry.classify();
        entry.kind = Some(verdict.kind);
        (line.kind, line.kind_reason) = (entry.kind, Some(verdict.reason()));
        line.status = if self.dry_run {
            Status::Planned
        } else {
            Status::Imported
        };
        (line.form, line.space, line.id, line.entry_type) = (
            Some(entry.form),
            Some(file.route.space),
            Some(entry.id),
            entry.entry_type,
        );
        (line.title, line.reason) = (Some(entry.title.clone()), file.route.reason.clone());
        if had_purged_text {
            let reason = "the file has a text that was purged from the wiki, so [purged] stands in its place";
            line.reason = Some(reason.to_owned());
        }
        (line.flags, line.looks_shareable) =
            (file.flags.matters.clone(), file.flags.looks_shareable);
        self.waiting_bytes += entry.body.len();
        match step {
            Step::Move(row) => {
                let was = row
                    .key
                    .as_ref()
                    .map(ToString::to_string)
                    .unwrap_or_default();
                line.moved_from.clone_from(&row.key);
                (line.kind, line.kind_reason) = (row.kind, None);
                line.reason = Some(format!("moved from {was} in the {} space", row.space));
                let to = if file.route.space == Space::Project {
                    Destination::Project
                } else {
                    Destination::Personal
                };
                match self
                    .memory
                    .get(row.space, row.id)?
                    .filter(|_| !self.dry_run)
                {
                    Some(found) => relocate(
                        self.memory,
                        &mut self.transaction,
                        receipt,
                        &found,
                        (&to, file.flags.is_allowed),
                        &self.crossing,
                    ),
                    None => Ok(()),
                }
            }
            _ if self.dry_run => Ok(mnemo_screen::screen(entry).map(drop)?),
            Step::Write(Some(tombstone)) => {
                entry.key.clone_from(&tombstone.key);
                self.transaction
                    .put(receipt, file.route.space, entry, Some(tombstone.revision))
            }
            _ => self.transaction.put(receipt, file.route.space, entry, None),
        }
    }

    fn send(&mut self, events: &mut dyn FnMut(Event<'_>)) -> Result<(), Error> {
        self.land(events)?;
        for (old, base, lines) in std::mem::take(&mut self.edited) {
            let parts: Vec<EntryId> = self.lines[lines.clone()]
                .iter()
                .filter_map(|(_, line)| line.id)
                .collect();
            let merged = carry_edits(
                self.memory,
                &mut self.transaction,
                (&old, base.as_ref()),
                &parts,
            )?;
            self.land(events)?;
            let key = old
                .key
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default();
            let (_, line) = &mut self.lines[lines.start + merged.unwrap_or(0)];
            line.reason = Some(if merged.is_some() {
                format!("merged with what was edited in {key}")
            } else {
                line.supersedes.retain(|key| Some(key) != old.key.as_ref());
                format!(
                    "{key} has edits that do not merge with this text, so it stays too; compare the two, and keep one"
                )
            });
        }
        Ok(())
    }

    fn land(&mut self, events: &mut dyn FnMut(Event<'_>)) -> Result<(), Error> {
        for landing in self.transaction.send()? {
            match landing {
                Landing::Written(written) => {
                    self.wrote = true;
                    events(Event::Written(&written));
                    if let Some((_, line)) = self
                        .waiting
                        .get(&written.receipt)
                        .map(|&at| &mut self.lines[at])
                    {
                        line.receipt = Some(written.receipt);
                        if written.state.is_live() {
                            (line.key, line.title, line.form) =
                                (written.key, Some(written.title), Some(written.form));
                        }
                    }
                }
                Landing::Missed {
                    id,
                    space,
                    receipt,
                    outcome,
                    ..
                } => {
                    let Some((_, line)) = self.waiting.get(&receipt).map(|&at| &mut self.lines[at])
                    else {
                        continue;
                    };
                    let raced = self
                        .memory
                        .get(space, id)?
                        .filter(|_| matches!(outcome, Outcome::Stale(_)));
                    match raced {
                        // Another import of the same folder got there first.
                        Some(found) if line.id == Some(id) && found.entry().is_live() => {
                            (line.status, line.key) =
                                (Status::AlreadyImported, found.version.entry.key);
                        }
                        Some(found) if line.id != Some(id) && !found.entry().is_live() => {}
                        _ => {
                            line.status = if matches!(outcome, Outcome::Refused(_)) {
                                Status::Refused
                            } else {
                                Status::Failed
                            };
                            line.reason = Some(self.memory.explain(space, id, outcome).to_string());
                        }
                    }
                }
            }
        }
        (self.waiting, self.waiting_bytes) = Default::default();
        Ok(())
    }
}

fn describe_kept(line: &mut Imported, row: &Row) {
    (line.form, line.key, line.id) = (Some(row.form), row.key.clone(), Some(row.id));
    (line.title, line.entry_type) = (Some(row.title.clone()), row.entry_type);
    line.kind = row.kind;
    if row.state.is_live() {
        line.space = Some(row.space);
    } else {
        line.reason = Some(format!("it was {} in the wiki, and stays so", row.state));
    }
}
