//! The order of the steps, and what stops them.

mod importing;
mod instructions;
mod recovery;
mod rerouting;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::Task;
use mnemo_orchestrator::import::{Event, LeftBehind, Options, Source};
use mnemo_orchestrator::{Error, Memory};

use crate::archiver::{Archiver, keep_out_of_git};
use crate::claude::{Patches, worktree_warning};
use crate::folder::Folder;
use crate::switch::{switch, user_wants_it_on};
use crate::{Cause, ConnectReport, Mode, Request, Site, Step, StepName, StepStatus};

/// Step 1 alone: whether a setting written for this checkout would land and count. It writes nothing.
pub fn check(site: &Site) -> Result<(), Error> {
    if let Some(file) = site.settings.blocker() {
        let problem = format!(
            "{} is not valid JSON, so Claude Code does not start and its settings are unknown",
            file.path()
        );
        return Err(Error::refused(
            problem,
            "ask whoever manages this machine to fix that file",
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
        left_behind: Vec::new(),
        events,
        report: ConnectReport::default(),
    };
    if let Err((name, error)) = run.steps() {
        run.report
            .steps
            .push(Step::failed(name, &error, site.host.wording()));
    }
    run.warn_of_left_behind();
    Ok(run.report)
}

struct Run<'a, 'b> {
    memory: &'a Memory,
    site: &'a Site,
    request: &'a Request,
    folder: Folder,
    /// Whether this run is about the checkout's setting too.
    switching: bool,
    /// Each folder that was read, with the notes in it that were not.
    left_behind: Vec<(Utf8PathBuf, Vec<LeftBehind>)>,
    events: &'a mut (dyn FnMut(Event<'_>) + 'b),
    report: ConnectReport,
}

type Stopped = (StepName, Error);

fn during(name: StepName) -> impl Fn(Error) -> Stopped {
    move |error| (name, error)
}

impl Run<'_, '_> {
    fn steps(&mut self) -> Result<(), Stopped> {
        match self.request.mode {
            Mode::Instructions(which) => return self.instructions(which),
            Mode::From(agent) => return self.import_from(agent),
            _ => {}
        }
        let kept_on = self.request.auto_memory.is_none() && user_wants_it_on(self.site);
        if self.switching {
            self.check_settings().map_err(during(StepName::Settings))?;
        }
        if self.request.mode == Mode::Connect {
            self.register()?;
            if kept_on || self.request.auto_memory == Some(true) {
                self.leave_on(kept_on)
                    .map_err(during(StepName::AutoMemory))?;
                if !self.reroute(false).map_err(during(StepName::Import))? {
                    return Ok(());
                }
                return self.sync(true, None).map_err(during(StepName::Sync));
            }
        }
        self.move_folder(kept_on)
    }

    /// Steps 2 to 4. `kept_on` is whether the user has decided to keep auto memory.
    fn move_folder(&mut self, kept_on: bool) -> Result<(), Stopped> {
        self.folder
            .admit(self.site)
            .map_err(during(StepName::Import))?;
        if !self.reroute(true).map_err(during(StepName::Import))? {
            return Ok(());
        }
        // Teammates' entries come first, so that a file which they imported is recognised. Nothing is
        // pushed yet, since the import may still take entries out of the team's space.
        self.sync(false, None).map_err(during(StepName::Sync))?;
        let lost = self.lost_archives().map_err(during(StepName::Import))?;
        let archiver = (!self.request.import.dry_run && self.request.mode != Mode::Keep)
            .then(|| Archiver::lock(self.site, &self.folder))
            .transpose()
            .map_err(during(StepName::Import))?;
        if let Some(archiver) = &archiver
            && !self
                .finish_earlier(archiver)
                .map_err(during(StepName::Archive))?
        {
            return Ok(());
        }
        if !self.recover(&lost).map_err(during(StepName::Import))? {
            return Ok(());
        }
        let source = self.import().map_err(during(StepName::Import))?;
        let subagents = self.import_subagents().map_err(during(StepName::Import))?;
        if source.is_none() && subagents == 0 {
            self.sync(true, None).map_err(during(StepName::Sync))?;
        }
        if !self.report.succeeded() || self.request.mode == Mode::Keep {
            return Ok(());
        }
        let stays_on = self.settle_setting(kept_on)?;
        let Some(source) = source else { return Ok(()) };
        self.archive(archiver.as_ref(), &source, stays_on)
            .map_err(during(StepName::Archive))
    }

    /// Step 3. Gives why auto memory stays on, if it does.
    fn settle_setting(&mut self, kept_on: bool) -> Result<Option<String>, Stopped> {
        if !self.switching {
            return Ok(None);
        }
        if kept_on {
            self.leave_on(true).map_err(during(StepName::AutoMemory))?;
            let switch = &self.site.discovery.by_files;
            return Ok(switch.enabled.then(|| switch.why()));
        }
        if self.request.mode == Mode::Import {
            self.register()?;
        }
        self.switch_off().map_err(during(StepName::AutoMemory))
    }

    fn check_settings(&mut self) -> Result<(), Error> {
        check(self.site)?;
        let placement = self.site.settings.placement();
        let file = placement.path();
        let detail = if placement.is_at_root() {
            report_line!("{file} is writable")
        } else {
            report_line!(
                "{file} is writable, but counts only for chats started in that folder: {}",
                placement.reason()
            )
        };
        self.report
            .push(StepName::Settings, StepStatus::Done, detail);
        if let Some(programs) = &self.request.programs {
            self.report.obstacles = self.site.obstacles_to(programs);
        }
        self.report.obstacles.extend(self.site.shared_settings());
        self.report
            .warnings
            .extend(self.report.obstacles.iter().map(ToString::to_string));
        let discovery = &self.site.discovery;
        self.report
            .warnings
            .extend(discovery.notes.iter().map(ToString::to_string));
        let own = &discovery.claude_folder.path;
        if *own != discovery.folder.path
            && Source::of_folder(own).is_ok_and(|source| !source.is_empty())
        {
            self.report.warnings.push(report_line!(
                "Claude Code's own memory folder {own} holds files too; import it with {task}",
                task = self.site.host.words(Task::ImportFolder(Some(own.as_str())))
            ));
        }
        Ok(())
    }

    fn register(&mut self) -> Result<(), Stopped> {
        let Some(programs) = &self.request.programs else {
            return Ok(());
        };
        let (site, dry_run) = (self.site, self.request.import.dry_run);
        let user_hooks = self.request.user_hooks || site.has_hooks_in(mnemo_settings::Scope::User);
        let patches = Patches::of(site, programs, user_hooks);
        let server = patches
            .register_server(dry_run)
            .map_err(during(StepName::Tools))?;
        self.report.steps.push(server);
        // The hooks name this machine's paths, so they stay out of a file that others get.
        let is_shared = self
            .report
            .obstacles
            .iter()
            .any(|it| it.cause == Cause::SharedFile);
        if is_shared && !user_hooks && self.request.auto_memory != Some(false) {
            return Ok(());
        }
        let hooks = patches
            .register_hooks(site, dry_run)
            .map_err(during(StepName::Hooks))?;
        self.report.steps.push(hooks);
        if !user_hooks {
            self.report.warnings.extend(worktree_warning(site));
        }
        Ok(())
    }

    /// Switches auto memory off unless an obstacle stands in the way. Gives why it stays on, if it does.
    fn switch_off(&mut self) -> Result<Option<String>, Error> {
        let (site, now) = (self.site, &self.site.discovery.by_files);
        let Some(obstacle) = self
            .report
            .obstacles
            .first()
            .filter(|_| self.request.auto_memory != Some(false))
        else {
            self.report
                .steps
                .push(switch(site, false, self.request.import.dry_run)?);
            self.warn_of_shell();
            let after = &site.discovery.once_switched_off;
            return Ok(after.enabled.then(|| after.why()));
        };
        let problem = obstacle.problem.clone();
        let detail = if now.enabled {
            report_line!(
                "auto memory stays on, because {problem}; {task} switches it off anyway",
                task = site.host.words(Task::SetAutoMemory(false))
            )
        } else {
            report_line!(
                "auto memory is off already, although {problem}; {task} turns it back on",
                task = site.host.words(Task::GoBack)
            )
        };
        self.report
            .push(StepName::AutoMemory, StepStatus::Skipped, detail);
        Ok(now.enabled.then_some(problem))
    }

    fn leave_on(&mut self, already: bool) -> Result<(), Error> {
        let step = if already {
            let file = self.site.settings.placement().path();
            let detail = report_line!(
                "{file} says autoMemoryEnabled true, which is your decision: the setting and the memory folder stay as they are; {task} overrides it",
                task = self.site.host.words(Task::SetAutoMemory(false))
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
        let left = left.or_else(|| self.folder.why_left(self.site));
        let gave_nothing = (self.report.import.iter().map(|import| import.counts))
            .all(|counts| counts.imported + counts.already_imported + counts.planned == 0);
        let unused = (!self.folder.own && gave_nothing)
            .then(|| report_line!("{path} stays where it is: none of it is in the wiki"));
        if let Some(detail) = left.or(unused) {
            self.report
                .push(StepName::Archive, StepStatus::Skipped, detail);
            return Ok(());
        }
        self.folder.check_renamable()?;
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
        keep_out_of_git(self.site, &self.folder, self.memory.now())?;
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
        let source = (self.folder).source_with(self.site, &record.archive, options.subfolders)?;
        self.read_archive(archiver, &record.archive, Some(source), &options)
    }

    fn read_archive(
        &mut self,
        archiver: &Archiver,
        archive: &Utf8Path,
        changed: Option<Source>,
        options: &Options,
    ) -> Result<bool, Error> {
        let detail = report_line!(
            "the folder is archived to {archive} (never deleted); {task} lists every entry",
            task = self.site.host.words(Task::PlanImport(archive.as_str()))
        );
        self.report
            .push(StepName::Archive, StepStatus::Done, detail);
        let mut complete = true;
        if let Some(source) = changed {
            complete = self.import_and_push(&source, options, true)?;
        }
        crate::kept::Kept::load(self.site, archive)?.mark(archive)?;
        if let Some(import) = &mut self.report.import {
            import.archived_to = Some(archive.to_owned());
        }
        if complete {
            archiver.finish()?;
        }
        Ok(complete)
    }
}
