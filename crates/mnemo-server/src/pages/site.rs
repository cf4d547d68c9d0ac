//! What the pages need from the program that serves them.

use std::sync::Arc;

use mnemo_agent::{Audience, Brief};
use mnemo_entry::{Area, Author, ProjectKey};
use mnemo_index::Row;
use mnemo_orchestrator::{Command, Memory, NewsMarks, Outcome, Selector, TidyItem};

use super::counts::CountCache;
use super::problem::Problem;
use crate::live::Chat;
use crate::{Project, Role};

/// The entries that need a look, and a warning if there was no time to find them all.
pub(crate) type Tidied = (Vec<TidyItem>, Option<String>);
/// Finds those, on any thread.
pub(crate) type TidyJob = Box<dyn FnOnce() -> Result<Tidied, Problem> + Send>;

/// The wikis as one viewer may see them: an account's on a server, or a user's own in `browse`.
pub(crate) trait Site {
    /// Who is looking.
    fn viewer(&self) -> Viewer;

    /// The projects that the viewer may read, the one to start in first. No other is ever opened.
    fn projects(&self) -> Result<Vec<Project>, Problem>;

    /// The viewer's memory in a project, or their personal space alone.
    fn memory(&self, project: Option<&ProjectKey>) -> Result<Arc<Memory>, Problem>;

    /// The brief that an agent of the viewer gets.
    fn brief(&self, memory: &Memory, audience: &Audience) -> Result<Brief, Problem> {
        Brief::of(memory, audience).map_err(|error| Problem::new(500, &error))
    }

    /// The areas that the project's checkout declares. A server has no checkout.
    fn declared_areas(&self, _project: Option<&ProjectKey>) -> Vec<Area> {
        Vec::new()
    }

    /// The chats that have reported, the latest first. Only an admin's pages ask.
    fn live(&self) -> Result<Vec<Chat>, Problem> {
        Ok(Vec::new())
    }

    /// Carries a command out in `memory`, which this site has just given.
    fn run(&self, memory: &Memory, command: Command) -> Result<Outcome, Problem> {
        Ok(memory.run(command)?)
    }

    /// Fills in where the code has moved on from these entries. With `are_read`, they count as used.
    fn flag(&self, _memory: &Memory, _rows: &mut [Row], _are_read: bool) {}

    /// Prepares the search for the entries that need a look.
    fn tidy(&self, memory: Arc<Memory>) -> Result<TidyJob, Problem> {
        Ok(Box::new(move || Ok((memory.tidy_items()?, None))))
    }

    /// Where the menu's counts are kept between requests.
    fn counts(&self) -> CountCache {
        CountCache::default()
    }

    /// How far the viewer has read the news.
    fn news_marks(&self, _memory: &Memory) -> Result<NewsMarks, Problem> {
        Ok(NewsMarks::new())
    }

    /// Records that the viewer has read the news up to these marks.
    fn mark_news_read(&self, _marks: &NewsMarks) -> Result<(), Problem> {
        Ok(())
    }

    /// Whether the viewer's account may answer this person's proposals.
    fn may_judge(&self, _proposer: &Author) -> bool {
        true
    }

    /// Says that an entry is still true and wanted. Only a [local](Viewer::local) viewer is offered that.
    fn keep(&self, _memory: &Memory, _entry: Selector) -> Result<Outcome, Problem> {
        Err(Problem::no_page())
    }

    /// The viewer's own machine, with its log of chats and its mutes. A server has none.
    fn machine(&self, _project: Option<&ProjectKey>) -> Result<mnemo_local::Session, Problem> {
        Err(Problem::no_page())
    }

    /// Why the team may lack this viewer's writes, if the last sync failed or held some back.
    fn sync_trouble(&self, _project: Option<&ProjectKey>) -> Option<String> {
        None
    }
}

/// Who is looking at the pages.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Viewer {
    /// Their name.
    pub name: String,
    /// Their account's role. Without one they own the machine, and are shown its paths and faults.
    pub role: Option<Role>,
    /// Whose personal space their memory holds, if it holds one.
    pub personal: Option<String>,
}

impl Viewer {
    /// The user of this machine.
    pub(crate) fn local(name: impl Into<String>) -> Self {
        let name = name.into();
        Self {
            personal: Some(name.clone()),
            name,
            role: None,
        }
    }

    pub(crate) fn is_admin(&self) -> bool {
        self.role >= Some(Role::Admin)
    }

    pub(crate) fn is_local(&self) -> bool {
        self.role.is_none()
    }
}
