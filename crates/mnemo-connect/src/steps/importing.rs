//! Step 2: the import of the folder and of subagents' memory, its push, and its summary.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_adapters::{Agent, Notes};
use mnemo_discovery::AgentMemory;
use mnemo_entry::Space;
use mnemo_host::Task;
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::{Context, ImportReport, Options, Reach, Source, Status};

use super::{Run, Stopped, during};
use crate::archives::{archives, is_archived};
use crate::kept::Kept;
use crate::{Step, StepName, StepStatus};

const MOST_FILES_NAMED: usize = 20;

impl Run<'_, '_> {
    pub(super) fn source(&self, path: &Utf8Path) -> Result<Source, Error> {
        (self.folder).source_with(self.site, path, self.request.import.subfolders)
    }

    /// Names the notes that the run has not read, wherever their folder is now.
    pub(super) fn warn_of_left_behind(&mut self) {
        let archive = self
            .report
            .import
            .as_ref()
            .and_then(|import| import.archived_to.as_ref());
        for (source, files) in std::mem::take(&mut self.left_behind) {
            let folder = archive
                .filter(|_| source == self.folder.path)
                .unwrap_or(&source);
            let told = files
                .iter()
                .map(|left| left.warning(folder, self.site.host.wording()));
            self.report.warnings.extend(told);
        }
    }

    /// Step 2. Gives the files that it read, unless there were none.
    pub(super) fn import(&mut self) -> Result<Option<Source>, Error> {
        let path = self.folder.path.clone();
        let absent = |error: std::io::Error| {
            matches!(
                error.kind(),
                std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory
            )
        };
        if self.folder.own && path.metadata().is_err_and(absent) {
            let detail = report_line!(
                "there is no memory folder at {path} ({}); a folder somewhere else is imported with {task}, and {other} finds one that a move left behind",
                self.site.discovery.folder.source,
                task = self.site.host.words(Task::ImportFolder(None)),
                other = self.site.host.words(Task::Checkup)
            );
            self.report
                .push(StepName::Import, StepStatus::Skipped, detail);
            return Ok(None);
        }
        let source = self.source(&path)?;
        if source.is_empty() {
            self.report.push(
                StepName::Import,
                StepStatus::Skipped,
                report_line!("{path} is empty, so there is nothing to import or archive"),
            );
            return Ok(None);
        }
        if source.is_held() {
            let writers = self.folder.other_user(self.site).map_or_else(
                || "every project".to_owned(),
                |other| format!("{other} also"),
            );
            self.report.warnings.push(report_line!(
                "{writers} writes to {path}, so all of it stays personal; {task} shares it by type",
                task = self
                    .site
                    .host
                    .words(Task::ImportFolder(Some(path.as_str())))
            ));
        }
        self.import_and_push(&source, &self.request.import, false)?;
        Ok(Some(source))
    }

    /// All of [`Mode::From`](crate::Mode::From).
    pub(super) fn import_from(&mut self, agent: Agent) -> Result<(), Stopped> {
        let sources = self.sources_of(agent).map_err(during(StepName::Import))?;
        if let [source] = &sources[..]
            && source.is_empty()
        {
            let detail = report_line!(
                "{agent} remembers nothing of this checkout in {}",
                source.label()
            );
            self.report
                .push(StepName::Import, StepStatus::Skipped, detail);
            return Ok(());
        }
        self.sync(false, None).map_err(during(StepName::Sync))?;
        for source in sources.iter().filter(|source| !source.is_empty()) {
            self.import_and_push(source, &self.request.import, false)
                .map_err(during(StepName::Import))?;
        }
        Ok(())
    }

    /// What the agent remembers of this checkout, and then of the user. It warns of what is in neither.
    fn sources_of(&mut self, agent: Agent) -> Result<Vec<Source>, Error> {
        let site = self.site;
        let memory = agent
            .own_memory(&site.host, &site.checkout)
            .ok_or_else(|| {
                Error::invalid(
                    format!("{agent} keeps no memory here that mnemo reads this way"),
                    "name codex or gemini",
                )
            })??;
        self.report.warnings.extend(memory.left_out);
        let mut sources = vec![match memory.here {
            Notes::Folder(path) => Source::read(&path, self.request.import.subfolders)?,
            // One file serves every checkout, whose notes must not supersede each other.
            Notes::Cut(path, notes) => Source::of_files(path.as_str(), notes)?
                .standing_for(&site.checkout.root().join(agent.name())),
        }];
        if let Some(notes) = memory.everywhere {
            let source = match notes {
                Notes::Folder(path) => Source::of_folder(path)?,
                Notes::Cut(path, notes) => Source::of_files(path.as_str(), notes)?,
            };
            sources.push(source.reaching(Reach::Desk));
        }
        Ok(Vec::from_iter(
            sources
                .into_iter()
                .map(|source| source.on_machine(&site.machine)),
        ))
    }

    /// Subagents lose their own memory with auto memory, so it comes along. Gives how many folders there were.
    pub(super) fn import_subagents(&mut self) -> Result<usize, Error> {
        let stopped = self
            .report
            .steps
            .iter()
            .any(|step| step.name == StepName::Sync && step.status == StepStatus::Failed);
        if stopped {
            return Ok(0);
        }
        let mut count = 0;
        for memory in self.agent_memories() {
            let source = (self.site).agent_source_with(&memory, self.request.import.subfolders)?;
            if !source.is_empty() {
                self.import_and_push(&source, &self.request.import, false)?;
                count += 1;
            }
        }
        Ok(count)
    }

    fn agent_memories(&self) -> Vec<AgentMemory> {
        if self.switching {
            mnemo_discovery::agent_memories(&self.site.checkout, &self.site.settings)
        } else {
            Vec::new()
        }
    }

    /// The folders that this run imports. One that cannot be read is reported by its own import.
    pub(super) fn present_sources(&self) -> Vec<Source> {
        let agents = self.agent_memories().into_iter();
        let agents = agents.map(|memory| self.site.agent_source(&memory));
        let own = [self.source(&self.folder.path)].into_iter();
        own.chain(agents).flatten().collect()
    }

    pub(super) fn has_files(&self) -> bool {
        (self.source(&self.folder.path)).is_ok_and(|source| !source.is_empty())
    }

    /// Where the files of the checkout's own folder are now, unless it has new ones, which the globs are then meant for.
    pub(super) fn archives(&self) -> Vec<Utf8PathBuf> {
        match self.folder.own && is_archived(self.site, &self.folder.entry) && !self.has_files() {
            true => self.site.unrestored_archives(),
            false => Vec::new(),
        }
    }

    /// Every file that a glob may be meant for.
    pub(super) fn all_names(&self) -> Vec<String> {
        let mut sources = self.present_sources();
        sources.extend(self.archives().iter().flat_map(|it| self.source(it)));
        sources.iter().flat_map(Source::names).collect()
    }

    /// Gives whether every entry has landed, which with a remote means that the remote has it.
    pub(super) fn import_and_push(
        &mut self,
        source: &Source,
        options: &Options,
        archived: bool,
    ) -> Result<bool, Error> {
        if !archived {
            self.left_behind
                .push((source.label().into(), source.left_behind(options)?));
        }
        let mut import = self.import_source(source, options, false)?;
        let pushed = self.sync(true, Some(&mut import));
        let complete = import.is_complete() && pushed.is_ok();
        self.summarise(import, archived);
        self.report.steps.extend(
            pushed
                .err()
                .map(|error| Step::failed(StepName::Sync, &error, self.site.host.wording())),
        );
        Ok(complete)
    }

    pub(super) fn import_source(
        &mut self,
        source: &Source,
        options: &Options,
        only_shares: bool,
    ) -> Result<ImportReport, Error> {
        let beside = if options.has_globs() {
            self.all_names()
        } else {
            Vec::new()
        };
        let mut kept = Kept::load(self.site, source.place())?;
        let mut wishes = options.wishes(source)?;
        wishes.retain(|_| !options.dry_run);
        // A run that is stopped must have kept all that it was told to, and shared nothing.
        let personal = wishes
            .iter()
            .copied()
            .filter(|(_, space)| *space == Space::Personal);
        kept.note(source, personal)?;
        let mut archives = archives(source.place());
        let is_anew = is_archived(self.site, source.place());
        archives.retain(|_| is_anew);
        let context = Context {
            earlier: self.report.import.as_ref(),
            beside: &beside,
            is_kept: Some(&|file| kept.has(file)),
            kept_lines: Some(kept.lines()),
            archives: &archives,
            only_shares,
        };
        let import = self
            .memory
            .import_within(&context, source, options, self.events)?;
        // A file that --share has not taken to the team is still kept.
        let shared = import
            .entries
            .iter()
            .filter(|it| it.space == Some(Space::Project));
        let shared = HashSet::<&str>::from_iter(shared.map(|it| it.file.as_str()));
        wishes.retain(|(file, space)| *space == Space::Personal || shared.contains(file));
        kept.note(source, wishes)?;
        Ok(import)
    }

    pub(super) fn sync(
        &mut self,
        push: bool,
        import: Option<&mut ImportReport>,
    ) -> Result<(), Error> {
        let Some(remote) = &self.request.remote else {
            return Ok(());
        };
        let mut synced = remote.sync(push);
        import
            .map(|import| crate::remote::correct(self.memory, import, &synced))
            .transpose()?;
        synced
            .warnings
            .retain(|warning| !self.report.warnings.contains(warning));
        self.report.warnings.append(&mut synced.warnings);
        if synced.error.is_none() && (push || synced.changed) {
            self.report.push(
                StepName::Sync,
                StepStatus::of(synced.changed, false),
                synced.detail,
            );
        }
        synced.error.map_or(Ok(()), Err)
    }

    pub(super) fn summarise(&mut self, import: ImportReport, archived: bool) {
        let counts = import.counts;
        let (total, folder, project) = (import.entries.len(), &import.folder, &import.project);
        let rest = format!(
            "{} already imported, {} skipped, {} refused, {} failed",
            counts.already_imported, counts.skipped, counts.refused, counts.failed
        );
        let receipts = import
            .entries
            .iter()
            .filter(|entry| entry.receipt.is_some())
            .count();
        let detail = if import.dry_run {
            report_line!(
                "would import {} of {total} entries of {folder} into the {project} wiki; {rest}; nothing was written",
                counts.planned
            )
        } else {
            let s = if receipts == 1 { "" } else { "s" };
            report_line!(
                "imported {} of {total} entries of {folder} into the {project} wiki with {receipts} receipt{s}; {rest}",
                counts.imported
            )
        };
        let status = match (counts.imported, counts.planned) {
            _ if !import.is_complete() => StepStatus::Failed,
            (0, 0) => StepStatus::Unchanged,
            (0, _) => StepStatus::Planned,
            _ => StepStatus::Done,
        };
        self.report.push(StepName::Import, status, detail);
        if !import.is_complete() {
            let detail = self.why_not_archived(&import, archived);
            self.report
                .push(StepName::Archive, StepStatus::Skipped, detail);
        }
        match &mut self.report.import {
            Some(earlier) => earlier.absorb(import),
            none => *none = Some(import),
        }
    }

    fn why_not_archived(&self, import: &ImportReport, archived: bool) -> String {
        let folder = &import.folder;
        let files = format!(
            "refused: {}; failed: {}",
            named(import.files(Status::Refused)),
            named(import.files(Status::Failed))
        );
        if archived {
            report_line!(
                "some of what was written while {folder} was being archived is not in the wiki; {files} - fix them there and run the command again"
            )
        } else if self.switching && self.site.discovery.by_files.enabled {
            report_line!(
                "the folder stays where it is and auto memory stays on until every entry is in the wiki; {files} - fix them and run {task} again",
                task = self
                    .site
                    .host
                    .words(Task::Import(&self.request.import.flags()))
            )
        } else {
            report_line!(
                "the folder stays where it is until every entry is in the wiki; {files} - fix them and run the command again"
            )
        }
    }
}

fn named(mut files: Vec<&str>) -> String {
    let more = files.len().saturating_sub(MOST_FILES_NAMED);
    files.truncate(MOST_FILES_NAMED);
    match (files.is_empty(), more) {
        (true, _) => "none".to_owned(),
        (false, 0) => files.join(", "),
        (false, more) => format!("{} and {more} more", files.join(", ")),
    }
}
