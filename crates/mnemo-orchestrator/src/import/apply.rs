//! Carries a plan out, a batch at a time, so that memory stays flat and a cut run loses little work.

mod entry;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::Range;

use mnemo_entry::links::Targets;
use mnemo_entry::{Entry, EntryId, Space, State};
use mnemo_index::Row;
use mnemo_wiki::{Action, Outcome, Receipt};

use self::entry::targets_in;
use super::carry::{carry_edits, is_edited, unclaimed};
use super::file_plan::{FilePlan, Plan, Step};
use super::known::Known;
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
    let unclaimed = if report.dry_run {
        Vec::new()
    } else {
        unclaimed(memory, known, &plan)?
    };
    let total = plan.len();
    let mut run = Run::new(memory, known, &plan, &report)?;
    run.write_files(plan, events)?;
    for rows in retired.chunks(BATCH_ENTRIES) {
        rows.iter().try_for_each(|row| run.retire(total, row))?;
        run.send(events)?;
    }
    for rows in unclaimed.chunks(BATCH_ENTRIES) {
        rows.iter().try_for_each(|row| run.claim(row))?;
        run.send(events)?;
    }
    run.finish(&mut report);
    memory.index_soon();
    Ok(report)
}

fn has_writes(plan: &Plan<'_>) -> bool {
    let mut steps = plan.iter().flatten().flat_map(|file| &file.steps);
    steps.any(|step| matches!(step, Step::Write(_)))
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

impl<'a> Run<'a> {
    fn new(
        memory: &'a Memory,
        known: &'a Known,
        plan: &Plan<'_>,
        report: &ImportReport,
    ) -> Result<Self, Error> {
        let mut transaction = Transaction::new(memory, Action::Import)?.continuing(report.last);
        transaction.scans = Some(&known.scans);
        let targets = if has_writes(plan) {
            let live = known.rows.iter().filter(|row| row.state.is_live());
            [targets_in(known, plan), targets_of(live)]
        } else {
            Default::default()
        };
        Ok(Self {
            memory,
            known,
            transaction,
            targets,
            crossing: crossing(known, plan),
            dry_run: report.dry_run,
            lines: Vec::with_capacity(plan.len()),
            waiting: HashMap::new(),
            waiting_bytes: 0,
            edited: Vec::new(),
            wrote: false,
        })
    }

    fn write_files(
        &mut self,
        plan: Plan<'_>,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<(), Error> {
        let (memory, total) = (self.memory, plan.len());
        let indexes_meanwhile = has_writes(&plan) && total > BATCH_ENTRIES && !self.dry_run;
        let mut files: Vec<_> = plan.into_iter().enumerate().collect();
        // Team entries are numbered first, so that no gap in their receipts tells of a personal one.
        files.sort_by_key(|(_, file)| file.as_ref().map(|file| file.route.space).ok());
        std::thread::scope(|scope| {
            // The index takes in one batch while the next is written. Without the thread it does so at the end.
            let (sent, batches) = std::sync::mpsc::sync_channel(1);
            if indexes_meanwhile {
                let index = move || batches.iter().for_each(|()| memory.index_soon());
                let _ = std::thread::Builder::new().spawn_scoped(scope, index);
            }
            for (done, (at, file)) in (1..).zip(files) {
                match file {
                    Ok(file) => self.add_file(at, &file)?,
                    Err(ended) => self.lines.push((at, ended)),
                }
                if self.is_batch_full(total) || done == total {
                    self.send(events)?;
                    let _ = sent.try_send(());
                    let stage = Stage::Writing;
                    events(Event::Progress { stage, done, total });
                }
            }
            Ok(())
        })
    }

    fn is_batch_full(&self, files: usize) -> bool {
        // A small first batch gives the index an early start.
        let most = if !self.wrote && files > BATCH_ENTRIES {
            BATCH_ENTRIES / 4
        } else {
            BATCH_ENTRIES
        };
        self.waiting.len() >= most || self.waiting_bytes >= BATCH_BYTES
    }

    /// Records that this user's folder has a teammate's entry too, so that the teammate's undo leaves it.
    fn claim(&mut self, row: &Row) -> Result<(), Error> {
        let found = self.memory.get(row.space, row.id)?;
        if let Some(found) = found.filter(|found| found.entry().is_live()) {
            let receipt = self.transaction.next_item();
            // A text that the screen no longer passes goes without the claim.
            let _ = (self.transaction).claim(receipt, &found, found.entry().clone(), Vec::new());
        }
        Ok(())
    }

    fn finish(mut self, report: &mut ImportReport) {
        report.receipt = self.wrote.then(|| self.transaction.receipt());
        report.last = Some(self.transaction.last_item());
        for (_, line) in &mut self.lines {
            line.agent.clone_from(&self.known.agent);
        }
        self.lines.sort_by_key(|(at, _)| *at);
        // Freed first, since the report needs as much memory again.
        drop(self.targets);
        report.entries = self.lines.into_iter().map(|(_, line)| *line).collect();
        report.count();
    }

    fn add_file(&mut self, at: usize, file: &FilePlan<'_>) -> Result<(), Error> {
        let start = self.lines.len();
        let mut first_receipt = None;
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
                        first_receipt = first_receipt.or(Some(receipt));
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
        self.supersede_earlier(file, start, first_receipt)
    }

    /// Retires the entries of the file's earlier text. Its own lines begin at `start`, and `receipt` is that of its first write.
    fn supersede_earlier(
        &mut self,
        file: &FilePlan<'_>,
        start: usize,
        receipt: Option<Receipt>,
    ) -> Result<(), Error> {
        // A part that stays deleted is nobody's successor.
        let is_live = |line: &usize| self.lines[*line].1.space.is_some();
        let start = (start..self.lines.len()).find(is_live).unwrap_or(start);
        let receipt = receipt.unwrap_or_else(|| self.transaction.next_item());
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
            Step::Move(row) => self.move_across(file, row, receipt, line),
            _ if self.dry_run => Ok(mnemo_screen::screen(entry).map(drop)?),
            Step::Write(Some(tombstone)) => {
                entry.key.clone_from(&tombstone.key);
                self.transaction
                    .put(receipt, file.route.space, entry, Some(tombstone.revision))
            }
            _ => self.transaction.put(receipt, file.route.space, entry, None),
        }
    }

    /// Takes the entry of an earlier import to the space that its file now belongs in.
    fn move_across(
        &mut self,
        file: &FilePlan<'_>,
        row: &Row,
        receipt: Receipt,
        line: &mut Imported,
    ) -> Result<(), Error> {
        let was = (row.key.as_ref().map(ToString::to_string)).unwrap_or_default();
        line.moved_from.clone_from(&row.key);
        (line.kind, line.kind_reason) = (row.kind, None);
        line.reason = Some(format!("moved from {was} in the {} space", row.space));
        let to = if file.route.space == Space::Project {
            Destination::Project
        } else {
            Destination::Personal
        };
        let found = self.memory.get(row.space, row.id)?;
        let Some(found) = found.filter(|_| !self.dry_run) else {
            return Ok(());
        };
        let to = (&to, file.flags.is_allowed);
        relocate(
            self.memory,
            &mut self.transaction,
            receipt,
            &found,
            to,
            &self.crossing,
        )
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
            let outcome = if merged.is_some() {
                format!("merged with what was edited in {key}")
            } else {
                line.supersedes.retain(|key| Some(key) != old.key.as_ref());
                format!(
                    "{key} has edits that do not merge with this text, so it stays too; compare the two, and keep one"
                )
            };
            let earlier = line.reason.take().map(|reason| reason + "; ");
            line.reason = Some(earlier.unwrap_or_default() + &outcome);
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
