//! The server's wikis, as one account may see them.

use std::sync::Arc;

use crate::pages::{LiveChat, Problem, Project, Site, Viewer};
use mnemo_entry::ProjectKey;
use mnemo_orchestrator::Memory;
use mnemo_wiki_http::wire::AutoMemory;

use crate::{App, Caller, Error, Role};

pub(super) struct AccountSite<'a> {
    pub(super) app: &'a App,
    pub(super) caller: Caller,
}

impl Site for AccountSite<'_> {
    fn viewer(&self) -> Viewer {
        let mut viewer = Viewer::account(self.caller.name(), self.caller.role().as_str());
        viewer.is_admin = self.caller.is_admin();
        viewer.personal =
            (self.caller.role() != Role::Guest).then(|| self.caller.account().person().to_owned());
        viewer
    }

    fn projects(&self) -> Result<Vec<Project>, Problem> {
        let projects = self.app.projects(&self.caller).map_err(problem)?;
        Ok(projects
            .into_iter()
            .map(|project| Project::new(project.key, project.may_edit))
            .collect())
    }

    fn memory(&self, project: Option<&ProjectKey>) -> Result<Arc<Memory>, Problem> {
        self.app
            .memory(&self.caller, project)
            .map(|memory| Arc::new(memory.with_whole_desk()))
            .map_err(problem)
    }

    fn live(&self) -> Result<Vec<LiveChat>, Problem> {
        let mut chats = self.app.live(&self.caller).map_err(problem)?;
        chats.sort_by_key(|chat| std::cmp::Reverse(chat.last_report));
        let shown = chats.into_iter().map(|chat| {
            let mut line = LiveChat::new(chat.account, chat.project, chat.last_report);
            (line.session, line.auto_memory) = (chat.session, chat.auto_memory == AutoMemory::On);
            (line.checkout, line.pending_files) = (chat.checkout, chat.pending_files as usize);
            line
        });
        Ok(shown.collect())
    }
}

pub(super) fn problem(error: Error) -> Problem {
    let problem = Problem::new(error.status().as_u16(), error.public_message());
    error
        .hint()
        .filter(|_| problem.status() < 500)
        .into_iter()
        .fold(problem, Problem::with_hint)
}
