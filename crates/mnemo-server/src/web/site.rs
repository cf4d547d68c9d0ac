//! The server's wikis, as one account may see them.

use std::cmp::Reverse;
use std::sync::Arc;

use mnemo_entry::{Author, ProjectKey};
use mnemo_orchestrator::{Memory, NewsMarks};

use crate::live::Chat;
use crate::pages::{CountCache, Problem, Site, Viewer};
use crate::{App, Caller, Project, Role};

pub(crate) struct AccountSite<'a> {
    pub(crate) app: &'a App,
    pub(crate) caller: Caller,
}

impl Site for AccountSite<'_> {
    fn viewer(&self) -> Viewer {
        let caller = &self.caller;
        Viewer {
            name: caller.name().to_owned(),
            role: Some(caller.role()),
            personal: (caller.role() != Role::Guest).then(|| caller.account().person().to_owned()),
        }
    }

    fn projects(&self) -> Result<Vec<Project>, Problem> {
        Ok(self.app.projects(&self.caller)?)
    }

    fn memory(&self, project: Option<&ProjectKey>) -> Result<Arc<Memory>, Problem> {
        let mut setup = self.app.setup(&self.caller, project)?;
        setup.whole_desk = true;
        Ok(Arc::new(Memory::new(setup)?))
    }

    fn counts(&self) -> CountCache {
        self.app.counts().clone()
    }

    fn news_marks(&self, _: &Memory) -> Result<NewsMarks, Problem> {
        Ok(self.app.news_marks(&self.caller)?)
    }

    fn mark_news_read(&self, marks: &NewsMarks) -> Result<(), Problem> {
        Ok(self.app.mark_news_read(&self.caller, marks)?)
    }

    fn may_judge(&self, proposer: &Author) -> bool {
        self.app.may_judge(&self.caller, proposer)
    }

    fn live(&self) -> Result<Vec<Chat>, Problem> {
        let mut chats = self.app.live(&self.caller)?;
        chats.sort_by_key(|chat| Reverse(chat.last_report));
        Ok(chats)
    }
}
