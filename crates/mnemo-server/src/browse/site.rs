//! The user's own wikis, as the pages see them.

use std::sync::Arc;

use mnemo_agent::{Audience, Brief};
use mnemo_entry::ProjectKey;
use mnemo_index::Row;
use mnemo_local::{Access, Asker, Local, Session};
use mnemo_orchestrator::{Command, Memory, Outcome, Selector, TidyItem};

use crate::Project;
use crate::pages::{Problem, Site, Viewer};

/// Every wiki on this machine, whatever its remote.
#[derive(Debug)]
pub(super) struct OwnSite(pub(super) Local);

impl Site for OwnSite {
    fn viewer(&self) -> Viewer {
        Viewer::local(self.0.user().to_string())
    }

    fn projects(&self) -> Result<Vec<Project>, Problem> {
        let own = self.0.project()?;
        let folders = self
            .0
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
        let mut setup = self.0.setup(project, Access::Write)?;
        setup.whole_desk = true;
        if !self.is_project_of_checkout(project) {
            setup.area = None;
        }
        Ok(Arc::new(Memory::new(setup)?))
    }

    fn brief(&self, memory: &Memory, audience: &Audience) -> Result<Brief, Problem> {
        Ok(mnemo_agent::brief(&self.0, memory, audience)?)
    }

    fn sync_trouble(&self, project: Option<&ProjectKey>) -> Option<String> {
        let mut spaces = self.0.remotes().sharing(project).ok()?.into_iter();
        spaces
            .find(|space| space.failure.is_some() || !space.held.is_empty())?
            .trouble()
    }

    fn run(&self, memory: &Memory, command: Command) -> Result<Outcome, Problem> {
        Ok(self.machine(memory.project())?.run(command)?)
    }

    fn flag(&self, memory: &Memory, rows: &mut [Row], are_read: bool) {
        self.0.count_use(
            memory.project(),
            rows.iter().filter(|_| are_read).map(|row| row.id),
            false,
        );
        let here = rows.iter_mut().filter(|row| row.branches.only_on.is_none());
        self.0.flag(memory, here, Access::Write);
    }

    fn tidy(&self, memory: &Memory) -> Result<(Vec<TidyItem>, Option<String>), Problem> {
        let queue = self.machine(memory.project())?.tidy()?;
        Ok((queue.items, queue.coverage.warning()))
    }

    fn machine(&self, project: Option<&ProjectKey>) -> Result<Session, Problem> {
        let mut setup = self.0.setup(project, Access::Write)?;
        setup.whole_desk = true;
        Ok(self.0.session_from(setup, Asker::Command)?)
    }

    fn keep(&self, memory: &Memory, entry: Selector) -> Result<Outcome, Problem> {
        let (_, outcome) = self.machine(memory.project())?.keep([entry])?;
        Ok(outcome)
    }
}

impl OwnSite {
    fn is_project_of_checkout(&self, project: Option<&ProjectKey>) -> bool {
        self.0.project().is_ok_and(|own| own.as_ref() == project)
    }
}
