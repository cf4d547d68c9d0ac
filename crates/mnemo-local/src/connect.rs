//! Binds a checkout to its project around the four steps.

use std::io::ErrorKind;
use std::sync::Arc;

use camino::Utf8PathBuf;
use mnemo_connect::{
    self as connect, ConnectReport, Mode, Request, Site, Step, StepName, StepStatus,
};
use mnemo_entry::{EntryId, ProjectKey};
use mnemo_host::Task;
use mnemo_orchestrator::Memory;
use mnemo_orchestrator::import::Event;

use crate::binding::{Binding, Found};
use crate::preview::Preview;
use crate::syncing::ConnectSync;
use crate::{Access, Declaration, Error, Local, WikiId, Wikis, json};

impl Local {
    /// The checkout with its settings read, and this user's folders.
    pub fn site(&self) -> Site {
        let mut site = Site::new(self.host.clone(), self.data().imports());
        site.wiki_dirs = self.all_desk_dirs();
        site.wiki_dirs
            .extend([self.projects_dir(), self.data().indexes()]);
        site.personal_dir = Some(self.desk_dir());
        site
    }

    /// Runs the steps for `project`. [`Mode::Connect`] binds the checkout to it and declares it in `.mnemo.json`.
    ///
    /// Where this machine or `.mnemo.json` names a remote, the folder is archived only after the push.
    /// That takes [back ends](Self::with_backends), or a remote in the request.
    pub fn connect(
        &mut self,
        project: &ProjectKey,
        request: &Request,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<ConnectReport, Error> {
        // Without back ends, joining refuses a declared wiki that this machine has not joined yet.
        let must_join = request.mode != Mode::Keep
            && self.remotes().url(WikiId::Project(project))?.is_none()
            && matches!(self.declaration(), Ok(Some(declared)) if declared.wiki.is_some());
        if request.remote.is_some() || (self.backends.is_empty() && !must_join) {
            self.run_steps(project, request, &Preview::default(), events)
        } else {
            self.join(project, request, &Wikis::default(), events)
        }
    }

    pub(crate) fn run_steps(
        &mut self,
        project: &ProjectKey,
        request: &Request,
        preview: &Preview,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<ConnectReport, Error> {
        request.import.check()?;
        let dry_run = request.import.dry_run;
        let mut moved = None;
        if !dry_run {
            self.record_profile()?;
            if request.mode == Mode::Connect {
                moved = self.data.move_to_lasting_place(&self.host)?;
            }
        }
        let mut site = self.site();
        // An import that switches auto memory off leaves the checkout connected, or nothing would brief its chats.
        let binds = request.mode == Mode::Connect
            || (self.connected().is_none() && request.switches(&site));
        let bound = (binds && connect::check(&site).is_ok())
            .then(|| self.bind(project, &site, request))
            .transpose()?;
        site.shared = request.shared || self.remotes().url(WikiId::Project(project))?.is_some();
        site.machine = self.machine(dry_run)?;
        let memory = if dry_run {
            preview.memory(self, project)?
        } else {
            self.memory(Some(project), Access::Write)?
        };
        if moved.is_some() {
            // The copied pages look edited until they are read once.
            memory.refresh()?;
        }
        let request = self.with_remotes(project, request)?;
        let mut report = connect::run(&memory, &site, &request, events)?;
        if let Some(programs) = request
            .programs
            .as_ref()
            .filter(|_| request.mode == Mode::Connect && bound.is_some())
        {
            report
                .steps
                .extend(self.set_up_agents(&site, &request, programs));
        }
        if !dry_run {
            self.after_steps(project, &memory, &report, request.switches(&site))?;
        }
        report.steps.splice(..0, bound);
        report.warnings.extend(moved.map(|folder| {
            format!(
                "mnemo's data has moved to {folder}, so that it lasts as long as that config folder"
            )
        }));
        report
            .warnings
            .extend(memory.notices().iter().map(ToString::to_string));
        Ok(report)
    }

    /// The request, with this machine's remotes unless it is a dry run or brings its own.
    fn with_remotes(&self, project: &ProjectKey, request: &Request) -> Result<Request, Error> {
        let mut request = request.clone();
        if !request.import.dry_run
            && request.remote.is_none()
            && !self.remotes().of_layers(Some(project))?.is_empty()
        {
            request.remote = Some(Arc::new(ConnectSync {
                local: self.clone(),
                project: project.clone(),
            }));
        }
        Ok(request)
    }

    /// Records how a real run ended. `switches` is as in [`Request::switches`].
    fn after_steps(
        &mut self,
        project: &ProjectKey,
        memory: &Memory,
        report: &ConnectReport,
        switches: bool,
    ) -> Result<(), Error> {
        let has_imported = report
            .steps
            .iter()
            .any(|step| step.name == StepName::Import);
        if has_imported && report.succeeded() && switches {
            self.end_joining()?;
        }
        if self.connected() == Some(project) {
            self.reports().settle(|| {
                let site = self.site();
                Ok((
                    site.discovery.auto_memory.enabled,
                    self.pending(memory, &site)?.len(),
                ))
            })?;
        }
        Ok(())
    }

    /// The project of an import, and how far it goes: only one into the checkout's own project
    /// switches auto memory off.
    pub fn import_target(&self, named: Option<ProjectKey>) -> Result<(ProjectKey, Mode), Error> {
        let own = match self.project() {
            // A broken `.mnemo.json` then only means that this is not known to be its checkout.
            Err(_) if named.is_some() => None,
            own => own?,
        };
        match (named, own) {
            (None, None) => Err(mnemo_orchestrator::Error::NoProject.into()),
            (Some(named), own) if own.as_ref() != Some(&named) => Ok((named, Mode::Archive)),
            (Some(own), _) | (None, Some(own)) => Ok((own, Mode::Import)),
        }
    }

    fn end_joining(&mut self) -> Result<(), Error> {
        let path = self.binding_path();
        match self.binding.as_mut().filter(|binding| binding.joining) {
            Some(binding) => {
                binding.joining = false;
                json::write(&path, binding)
            }
            None => Ok(()),
        }
    }

    /// What the user had set up themselves before the first connect.
    pub(crate) fn found(&self, site: &Site) -> Vec<Found> {
        self.binding
            .as_ref()
            .map_or_else(|| Found::at(site), |binding| binding.found.clone())
    }

    pub(crate) fn binding_path(&self) -> Utf8PathBuf {
        self.data.binding(&self.checkout)
    }

    fn bind(
        &mut self,
        project: &ProjectKey,
        site: &Site,
        request: &Request,
    ) -> Result<Step, Error> {
        let dry_run = request.import.dry_run;
        let declared = self
            .declaration()?
            .is_some_and(|declared| declared.project == *project);
        let known = self.connected() == Some(project);
        // On an old branch, or where the user removed the file, a connected checkout is left as it is.
        let file = if declared || known {
            None
        } else {
            Declaration::write(&self.checkout, &[("project", project.as_str())], dry_run)?
        };
        if dry_run && !known {
            return Ok(Step::new(
                StepName::Project,
                StepStatus::Planned,
                report_line!("this checkout would be connected to {project}"),
            ));
        }
        if !dry_run {
            let binding = self.new_binding(project, site, request);
            json::write(&self.binding_path(), &binding)?;
            self.binding = Some(binding);
        }
        let detail = match file {
            Some(file) => report_line!(
                "this checkout is connected to {project}; commit {file}, and a teammate only runs {task}",
                task = self.host.words(Task::Connect)
            ),
            None => report_line!("this checkout is connected to {project}"),
        };
        Ok(Step::new(
            StepName::Project,
            if known {
                StepStatus::Unchanged
            } else {
                StepStatus::Done
            },
            detail,
        ))
    }

    /// The binding that `request` asks for, with what an earlier one had recorded.
    fn new_binding(&self, project: &ProjectKey, site: &Site, request: &Request) -> Binding {
        let earlier = self.binding.as_ref();
        let mut found = self.found(site);
        if request.auto_memory == Some(true) {
            found.retain(|found| *found != Found::AutoMemoryOff);
        }
        let is_blocked = || {
            site.obstacles()
                .iter()
                .any(|it| it.cause == connect::Cause::Setting)
        };
        let mut users = earlier.map(|it| it.users.clone()).unwrap_or_default();
        users.insert(self.host.home().to_owned(), self.user());
        Binding {
            project: project.clone(),
            user: self.user(),
            users,
            found,
            profiles: self.bound_profiles(),
            shared: (self.accepted_shared(Some(project)))
                .map(|(key, url)| (key.clone(), url.clone()))
                .collect(),
            joining: request.import.joining,
            agents: earlier.map(|it| it.agents.clone()).unwrap_or_default(),
            insisted: match request.auto_memory {
                Some(on) => !on && is_blocked(),
                None => earlier.is_some_and(|earlier| earlier.insisted),
            },
        }
    }

    /// A random id of this machine, made on first use.
    pub(crate) fn machine(&self, dry_run: bool) -> Result<String, Error> {
        let path = self.data().machine_id();
        let read = || {
            mnemo_host::fs::read_limited(&path, 1024)
                .map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned())
        };
        match read() {
            Err(error) if error.kind() == ErrorKind::NotFound && dry_run => Ok(String::new()),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.record_profile()?;
                let make = || {
                    mnemo_host::fs::create_private_dir(self.data().root())?;
                    // Two first runs at once must end with the same id.
                    let _lock = mnemo_host::fs::FileLock::exclusive(
                        path.with_extension("lock"),
                        std::time::Duration::from_secs(60),
                    )?;
                    if !path.exists() {
                        mnemo_host::fs::write_private(
                            &path,
                            format!("{}\n", EntryId::from_bytes(mnemo_host::random_bytes()?)),
                        )?;
                    }
                    read()
                };
                make().map_err(Error::io(&path))
            }
            read => read.map_err(Error::io(&path)),
        }
    }
}
