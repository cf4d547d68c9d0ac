//! The order of the steps, and what stops them.

mod instructions;

use camino::Utf8Path;

use super::archive::{Archiver, keep_out_of_git};
use super::folder::Folder;
use super::programs::shell_word;
use super::register::{hook_warnings, register_hooks, register_server};
use super::switch::{status_of, switch, user_wants_it_on};
use super::{ConnectReport, Mode, Request, Site, Step, StepName, StepStatus};
use crate::import::{Event, ImportReport, Options, Source, Status};
use crate::{Error, Memory};

const MOST_FILES_NAMED: usize = 20;

/// Step 1 alone: whether a setting written for this checkout would land and count. It writes nothing.
pub fn check(site: &Site) -> Result<(), Error> {
    if let Some(file) = site.settings.blocker() {
        let problem = format!(
            "{} is not valid JSON, so Claude Code does not start and its settings are unknown",
            file.path()
        );
        return Err(Error::refused(
            problem,
            "ask whoever manages this machine to mend that file",
        ));
    }
    Ok(site.settings.placement().check()?)
}

/// Runs the steps. One that fails is in the report, and ends the run; the error is for a request
/// that makes no sense.
pub fn run(
    memory: &Memory,
    site: &Site,
    request: &Request,
    events: &mut dyn FnMut(Event<'_>),
) -> Result<ConnectReport, Error> {
    request.import.check()?;
    memory.project().ok_or(Error::NoProject)?;
    let folder = Folder::of(site, request.path.as_deref());
    let switching = request.switches(site);
    let mut run = Run {
        memory,
        site,
        request,
        folder,
        switching,
        events,
        report: ConnectReport::default(),
    };
    if let Err((name, error)) = run.steps() {
        run.report.steps.push(Step::failed(name, &error));
    }
    Ok(run.report)
}

struct Run<'a, 'b> {
    memory: &'a Memory,
    site: &'a Site,
    request: &'a Request,
    folder: Folder,
    /// Whether this run is about the checkout's setting too.
    switching: bool,
    events: &'a mut (dyn FnMut(Event<'_>) + 'b),
    report: ConnectReport,
}

type Stopped = (StepName, Error);

fn during(name: StepName) -> impl Fn(Error) -> Stopped {
    move |error| (name, error)
}

impl Run<'_, '_> {
    fn steps(&mut self) -> Result<(), Stopped> {
        if let Mode::Instructions(which) = self.request.mode {
            return self.instructions(which);
        }
        let (site, dry_run) = (self.site, self.request.import.dry_run);
        let kept_on = self.request.auto_memory.is_none() && user_wants_it_on(site);
        if self.switching {
            self.check_settings().map_err(during(StepName::Settings))?;
        }
        if self.request.mode == Mode::Connect {
            self.register()?;
        }
        if self.request.mode == Mode::Connect && (kept_on || self.request.auto_memory == Some(true))
        {
            self.leave_on(kept_on)
                .map_err(during(StepName::AutoMemory))?;
            return self.sync(true, None).map_err(during(StepName::Sync));
        }
        self.folder.admit(site).map_err(during(StepName::Import))?;
        // Teammates' entries come first, so that a file which they imported is recognised. Nothing is
        // pushed yet, since the import may still take entries out of the team's space.
        self.sync(false, None).map_err(during(StepName::Sync))?;
        let archives = !dry_run && self.request.mode != Mode::Keep;
        let archiver = archives
            .then(|| Archiver::lock(site, &self.folder))
            .transpose()
            .map_err(during(StepName::Import))?;
        let finished = archiver
            .as_ref()
            .map(|archiver| self.finish_earlier(archiver))
            .transpose()
            .map_err(during(StepName::Archive))?;
        if finished == Some(false) {
            return Ok(());
        }
        let source = self.import().map_err(during(StepName::Import))?;
        let agents = self.import_agents().map_err(during(StepName::Import))?;
        if source.is_none() && agents == 0 {
            self.sync(true, None).map_err(during(StepName::Sync))?;
        }
        if !self.report.succeeded() || self.request.mode == Mode::Keep {
            return Ok(());
        }
        let mut stays_on = None;
        if self.switching && kept_on {
            stays_on =
                Some(site.discovery.by_files.why()).filter(|_| site.discovery.by_files.enabled);
            self.leave_on(true).map_err(during(StepName::AutoMemory))?;
        } else if self.switching {
            if self.request.mode == Mode::Import {
                self.register()?;
            }
            self.report
                .steps
                .push(switch(site, false, dry_run).map_err(during(StepName::AutoMemory))?);
            stays_on = Some(site.discovery.once_switched_off.why())
                .filter(|_| site.discovery.once_switched_off.enabled);
            self.warn_of_shell();
        }
        match source {
            Some(source) => self
                .archive(archiver.as_ref(), &source, stays_on)
                .map_err(during(StepName::Archive)),
            None => Ok(()),
        }
    }

    fn check_settings(&mut self) -> Result<(), Error> {
        check(self.site)?;
        let placement = self.site.settings.placement();
        let file = placement.path();
        let detail = if placement.is_at_root() {
            report_line!("{file} can take the setting")
        } else {
            report_line!(
                "{file} can take the setting, which counts only for chats started in that folder: {}",
                placement.reason()
            )
        };
        self.report
            .push(StepName::Settings, StepStatus::Done, detail);
        let discovery = &self.site.discovery;
        self.report
            .warnings
            .extend(discovery.notes.iter().map(ToString::to_string));
        let own = &discovery.claude_folder.path;
        if *own != discovery.folder.path
            && Source::of_folder(own).is_ok_and(|source| !source.is_empty())
        {
            self.report.warnings.push(report_line!("Claude Code's own memory folder {own} holds files too; import it with `mnemo-cli knowledge import-local --path {}`", shell_word(own)));
        }
        Ok(())
    }

    fn register(&mut self) -> Result<(), Stopped> {
        let Some(programs) = &self.request.programs else {
            return Ok(());
        };
        let (site, dry_run) = (self.site, self.request.import.dry_run);
        self.report
            .steps
            .push(register_server(site, programs, dry_run).map_err(during(StepName::Tools))?);
        self.report.steps.push(
            register_hooks(site, programs, self.request.user_hooks, dry_run)
                .map_err(during(StepName::Hooks))?,
        );
        self.report
            .warnings
            .extend(hook_warnings(site, self.request.user_hooks));
        Ok(())
    }

    fn leave_on(&mut self, already: bool) -> Result<(), Error> {
        let step = if already {
            let file = self.site.settings.placement().path();
            let detail = report_line!(
                "{file} says autoMemoryEnabled true, which is your decision: the setting and the memory folder stay as they are; `mnemo-cli connect --auto-memory off` overrides it"
            );
            Step::new(StepName::AutoMemory, StepStatus::Skipped, detail)
        } else {
            switch(self.site, true, self.request.import.dry_run)?
        };
        self.report.steps.push(step);
        Ok(())
    }

    fn warn_of_shell(&mut self) {
        let discovery = &self.site.discovery;
        let forced = matches!(
            discovery.auto_memory.reason,
            mnemo_discovery::SwitchReason::Variable { .. }
        );
        if forced && discovery.auto_memory.enabled && discovery.auto_memory.origin().is_none() {
            self.report.warnings.push(report_line!(
                "chats started from this shell still have auto memory: {}",
                discovery.auto_memory.why()
            ));
        }
    }

    fn source(&self, path: &Utf8Path) -> Result<Source, Error> {
        self.folder.source(self.site, path)
    }

    /// Step 2. Gives the files that it read, unless there were none.
    fn import(&mut self) -> Result<Option<Source>, Error> {
        let path = self.folder.path.clone();
        let absent = |error: std::io::Error| {
            matches!(
                error.kind(),
                std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory
            )
        };
        if self.folder.own && path.metadata().is_err_and(absent) {
            let detail = report_line!(
                "there is no memory folder at {path} ({}); a folder somewhere else is imported with `mnemo-cli knowledge import-local --path DIR`",
                self.site.discovery.folder.source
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
            self.report.warnings.push(report_line!("every project writes to {path}, so all of it stays personal; `mnemo-cli knowledge import-local --path {}` shares it by type", shell_word(&path)));
        }
        self.import_and_push(&source, &self.request.import, false)?;
        Ok(Some(source))
    }

    /// Subagents lose their own memory with auto memory, so it comes along. Gives how many folders there were.
    fn import_agents(&mut self) -> Result<usize, Error> {
        let stopped = self
            .report
            .steps
            .iter()
            .any(|step| step.name == StepName::Sync && step.status == StepStatus::Failed);
        if stopped || !self.switching {
            return Ok(0);
        }
        let mut count = 0;
        for memory in
            mnemo_discovery::agent_memories(&self.site.checkout, &self.site.settings).iter()
        {
            let source = self.site.agent_source(memory)?;
            if !source.is_empty() {
                self.import_and_push(&source, &self.request.import, false)?;
                count += 1;
            }
        }
        Ok(count)
    }

    /// Gives whether every entry has landed, which with a remote means that the remote has it.
    fn import_and_push(
        &mut self,
        source: &Source,
        options: &Options,
        archived: bool,
    ) -> Result<bool, Error> {
        let mut import =
            self.memory
                .import_after(self.report.import.as_ref(), source, options, self.events)?;
        let pushed = self.sync(true, Some(&mut import));
        let complete = import.is_complete() && pushed.is_ok();
        self.summarise(import, archived);
        self.report.steps.extend(
            pushed
                .err()
                .map(|error| Step::failed(StepName::Sync, &error)),
        );
        Ok(complete)
    }

    fn sync(&mut self, push: bool, import: Option<&mut ImportReport>) -> Result<(), Error> {
        let Some(remote) = &self.request.remote else {
            return Ok(());
        };
        let mut synced = remote.sync(push);
        import
            .map(|import| super::remote::correct(self.memory, import, &synced))
            .transpose()?;
        synced
            .warnings
            .retain(|warning| !self.report.warnings.contains(warning));
        self.report.warnings.append(&mut synced.warnings);
        if synced.error.is_none() && (push || synced.changed) {
            self.report.push(
                StepName::Sync,
                status_of(synced.changed, false),
                synced.detail,
            );
        }
        synced.error.map_or(Ok(()), Err)
    }

    fn summarise(&mut self, import: ImportReport, archived: bool) {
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
            let files = format!(
                "refused: {}; failed: {}",
                named(import.files(Status::Refused)),
                named(import.files(Status::Failed))
            );
            let detail = match (
                archived,
                self.switching && self.site.discovery.by_files.enabled,
            ) {
                (true, _) => report_line!(
                    "some of what was written while {folder} was being archived is not in the wiki; {files} - fix them there and run the command again"
                ),
                (false, true) => report_line!(
                    "the folder stays where it is and auto memory stays on until every entry is in the wiki; {files} - fix them and run `mnemo-cli knowledge import-local{}` again",
                    self.request.import.flags()
                ),
                (false, false) => report_line!(
                    "the folder stays where it is until every entry is in the wiki; {files} - fix them and run the command again"
                ),
            };
            self.report
                .push(StepName::Archive, StepStatus::Skipped, detail);
        }
        match &mut self.report.import {
            Some(earlier) => earlier.absorb(import),
            none => *none = Some(import),
        }
    }

    /// Step 4. `stays_on` is why Claude Code would go on reading the folder.
    fn archive(
        &mut self,
        archiver: Option<&Archiver>,
        read: &Source,
        stays_on: Option<String>,
    ) -> Result<(), Error> {
        let path = &self.folder.path;
        let left = stays_on
            .map(|why| report_line!("{path} stays where it is, because auto memory is on: {why}"));
        if let Some(detail) = left.or_else(|| self.folder.why_left(self.site)) {
            self.report
                .push(StepName::Archive, StepStatus::Skipped, detail);
            return Ok(());
        }
        let Some(archiver) = archiver else {
            self.report.push(
                StepName::Archive,
                StepStatus::Planned,
                report_line!(
                    "the folder would be archived beside itself, as {path}-imported-<UTC time>"
                ),
            );
            return Ok(());
        };
        keep_out_of_git(self.site, path);
        let archive = archiver.rename(&self.folder, &self.request.import, self.memory.now())?;
        let now = self.source(&archive)?;
        self.read_archive(
            archiver,
            &archive,
            Some(now).filter(|now| !now.looks_like(read)),
            &self.request.import,
        )
        .map(drop)
    }

    /// Finishes an archive that was cut short. Gives false if some of it could not be imported.
    fn finish_earlier(&mut self, archiver: &Archiver) -> Result<bool, Error> {
        let Some(record) = archiver.unfinished()? else {
            return Ok(true);
        };
        let mut options = record.options;
        options.extend(&self.request.import);
        self.read_archive(
            archiver,
            &record.archive,
            Some(self.source(&record.archive)?),
            &options,
        )
    }

    fn read_archive(
        &mut self,
        archiver: &Archiver,
        archive: &Utf8Path,
        changed: Option<Source>,
        options: &Options,
    ) -> Result<bool, Error> {
        let detail = report_line!(
            "the folder is archived to {archive} (never deleted); `mnemo-cli knowledge import-local --path {} --dry-run` lists every entry",
            shell_word(archive)
        );
        self.report
            .push(StepName::Archive, StepStatus::Done, detail);
        let mut complete = true;
        if let Some(source) = changed {
            complete = self.import_and_push(&source, options, true)?;
        }
        if let Some(import) = &mut self.report.import {
            import.archived_to = Some(archive.to_owned());
        }
        if complete {
            archiver.finish()?;
        }
        Ok(complete)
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
