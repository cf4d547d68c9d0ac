//! The user's own wikis, as the pages see them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use mnemo_agent::{Audience, Brief};
use mnemo_entry::{Area, ProjectKey};
use mnemo_index::Row;
use mnemo_local::{Access, Asker, Local, Session};
use mnemo_orchestrator::{Command, Memory, NewsMarks, Outcome, Selector};

use crate::Project;
use crate::pages::{CountCache, Problem, Site, TidyJob, Viewer};

/// While someone reads the pages, teammates' work is fetched this often.
const FETCH_MILLIS: i64 = 2 * 60_000;

/// Every wiki on this machine, whatever its remote.
#[derive(Debug)]
pub(super) struct OwnSite {
    pub(super) local: Local,
    counts: CountCache,
    /// When a sync was last started for each project.
    fetched: Mutex<HashMap<Option<ProjectKey>, i64>>,
}

impl Site for OwnSite {
    fn viewer(&self) -> Viewer {
        Viewer::local(self.local.user().to_string())
    }

    fn projects(&self) -> Result<Vec<Project>, Problem> {
        let own = self.local.project()?;
        let folders = self
            .local
            .projects_dir()
            .read_dir_utf8()
            .into_iter()
            .flatten()
            .flatten();
        let mut keys: Vec<ProjectKey> = folders
            .filter(|folder| folder.path().is_dir())
            .filter_map(|folder| {
                folder
                    .file_name()
                    .parse()
                    .ok()
                    .filter(|key: &ProjectKey| key.as_str() == folder.file_name())
            })
            .filter(|key| Some(key) != own.as_ref())
            .collect();
        keys.sort_by(|one, other| one.as_str().cmp(other.as_str()));
        Ok(own
            .into_iter()
            .chain(keys)
            .map(|key| Project {
                key,
                may_edit: true,
                visible_to_guests: false,
            })
            .collect())
    }

    fn memory(&self, project: Option<&ProjectKey>) -> Result<Arc<Memory>, Problem> {
        self.fetch_if_due(project);
        let mut setup = self.local.setup(project, Access::Write)?;
        setup.whole_desk = true;
        if !self.is_project_of_checkout(project) {
            setup.area = None;
        }
        Ok(Arc::new(Memory::new(setup)?))
    }

    fn brief(&self, memory: &Memory, audience: &Audience) -> Result<Brief, Problem> {
        Ok(mnemo_agent::brief(&self.local, memory, audience)?)
    }

    fn declared_areas(&self, project: Option<&ProjectKey>) -> Vec<Area> {
        let declared = self.local.declaration().ok().flatten();
        let declared = declared.filter(|_| self.is_project_of_checkout(project));
        let areas = declared.into_iter().flat_map(|it| it.areas);
        areas.map(|(area, _)| area).collect()
    }

    fn sync_trouble(&self, project: Option<&ProjectKey>) -> Option<String> {
        let mut spaces = self.local.remotes().sharing(project).ok()?.into_iter();
        spaces
            .find(|space| space.failure.is_some() || !space.held.is_empty())?
            .trouble()
    }

    fn run(&self, memory: &Memory, command: Command) -> Result<Outcome, Problem> {
        Ok(self.machine(memory.project())?.run(command)?)
    }

    fn flag(&self, memory: &Memory, rows: &mut [Row], are_read: bool) {
        self.local.count_use(
            memory.project(),
            rows.iter().filter(|_| are_read).map(|row| row.id),
            false,
        );
        let here = rows.iter_mut().filter(|row| row.branches.only_on.is_none());
        self.local.flag(memory, here, Access::Write);
    }

    fn tidy(&self, memory: Arc<Memory>) -> Result<TidyJob, Problem> {
        let session = self.machine(memory.project())?;
        Ok(Box::new(move || {
            let queue = session.tidy()?;
            Ok((queue.items, queue.coverage.warning()))
        }))
    }

    fn counts(&self) -> CountCache {
        self.counts.clone()
    }

    fn news_marks(&self, memory: &Memory) -> Result<NewsMarks, Problem> {
        Ok(self.local.news().marks(memory))
    }

    fn mark_news_read(&self, marks: &NewsMarks) -> Result<(), Problem> {
        Ok(self.local.news().mark_read(marks)?)
    }

    fn machine(&self, project: Option<&ProjectKey>) -> Result<Session, Problem> {
        let mut setup = self.local.setup(project, Access::Write)?;
        setup.whole_desk = true;
        Ok(self.local.session_from(setup, Asker::Command)?)
    }

    fn keep(&self, memory: &Memory, entry: Selector) -> Result<Outcome, Problem> {
        let (_, outcome) = self.machine(memory.project())?.keep([entry])?;
        Ok(outcome)
    }
}

impl OwnSite {
    pub(super) fn new(local: Local) -> Self {
        let (counts, fetched) = Default::default();
        Self {
            local,
            counts,
            fetched,
        }
    }

    /// Starts a sync in the background. No page waits for it.
    pub(super) fn fetch_if_due(&self, project: Option<&ProjectKey>) {
        let now = self.local.host().clock().now_millis();
        let mut fetched = self.fetched.lock().unwrap_or_else(PoisonError::into_inner);
        let last = fetched.get(&project.cloned());
        if last.is_none_or(|last| (now - last).abs() >= FETCH_MILLIS) {
            fetched.insert(project.cloned(), now);
            self.local.background().after_write(project);
        }
    }

    fn is_project_of_checkout(&self, project: Option<&ProjectKey>) -> bool {
        self.local
            .project()
            .is_ok_and(|own| own.as_ref() == project)
    }
}
