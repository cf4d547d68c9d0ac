//! What the pages need from the program that serves them.

use std::sync::Arc;

use mnemo_agent::{Audience, Brief};
use mnemo_entry::{ProjectKey, Timestamp};
use mnemo_index::Row;
use mnemo_orchestrator::{Chore, Selector};
use mnemo_orchestrator::{Command, Effect, Memory, Outcome, Report};

use crate::pages::Problem;

/// The wikis as one viewer may see them.
pub trait Site {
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

    /// The chats that have reported, the latest first. Only an admin's pages ask.
    fn live(&self) -> Result<Vec<LiveChat>, Problem> {
        Ok(Vec::new())
    }

    /// Carries a command out in `memory`, which this site has just given.
    fn run(&self, memory: &Memory, command: Command) -> Result<Outcome, Problem> {
        let mut outcome = memory.run(command)?;
        if outcome.effect.receipt().is_some() {
            self.after_write(memory.project());
        }
        if let Effect::Several(report) = &outcome.effect {
            outcome.history_note = self.history_note(memory.project(), report);
        }
        Ok(outcome)
    }

    /// Fills in where the code has moved on from these entries. With `are_read`, they count as used.
    fn flag(&self, _memory: &Memory, _rows: &mut [Row], _are_read: bool) {}

    /// The entries that need a look.
    fn tidy(&self, memory: &Memory) -> Result<Vec<Chore>, Problem> {
        Ok(memory.chores()?)
    }

    /// Says that an entry is still true and wanted. Only a [local](Viewer::local) viewer is offered that.
    fn keep(&self, _memory: &Memory, _entry: Selector) -> Result<(), Problem> {
        Err(Problem::no_page())
    }

    /// Why the team may lack this viewer's writes, if the last sync failed or held some back.
    fn sync_trouble(&self, _project: Option<&ProjectKey>) -> Option<String> {
        None
    }

    /// Called after every write, unless [`run`](Self::run) is replaced.
    fn after_write(&self, _project: Option<&ProjectKey>) {}

    /// Where the text that a write took out is still kept, if the viewer should be told.
    fn history_note(&self, _project: Option<&ProjectKey>, _report: &Report) -> Option<String> {
        None
    }
}

/// Who is looking at the pages.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Viewer {
    /// Their name.
    pub name: String,
    /// Their account's role. Without one they own the machine, and are shown its paths and faults.
    pub role: Option<String>,
    /// Whether they see Agents → Live.
    pub is_admin: bool,
    /// Whose personal space their memory holds, if it holds one.
    pub personal: Option<String>,
}

impl Viewer {
    /// The user of this machine.
    pub fn local(name: impl Into<String>) -> Self {
        let name = name.into();
        Self {
            personal: Some(name.clone()),
            name,
            role: None,
            is_admin: false,
        }
    }

    /// An account that has signed in, and can sign out with a POST to `/logout`.
    pub fn account(name: impl Into<String>, role: impl Into<String>) -> Self {
        Self {
            role: Some(role.into()),
            ..Self::local(name)
        }
    }

    pub(crate) fn is_local(&self) -> bool {
        self.role.is_none()
    }
}

/// A project that the viewer may read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    /// Its key.
    pub key: ProjectKey,
    /// Whether they may also change it.
    pub may_edit: bool,
}

impl Project {
    /// The project with this key.
    pub fn new(key: ProjectKey, may_edit: bool) -> Self {
        Self { key, may_edit }
    }
}

/// One line of Agents → Live.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LiveChat {
    /// The account that reported.
    pub account: String,
    /// The project.
    pub project: ProjectKey,
    /// When it last reported.
    pub seen: Timestamp,
    /// An opaque id of the checkout. Of several chats in one, only the latest is shown.
    pub checkout: String,
    /// The chat's id.
    pub session: String,
    /// Whether Claude Code's auto memory is on there.
    pub auto_memory: bool,
    /// How many memory files are not in the wiki. Any at all earn the "local" badge.
    pub pending_files: usize,
}

impl LiveChat {
    /// A chat with auto memory off and nothing pending.
    pub fn new(account: impl Into<String>, project: ProjectKey, seen: Timestamp) -> Self {
        Self {
            account: account.into(),
            project,
            seen,
            checkout: String::new(),
            session: String::new(),
            auto_memory: false,
            pending_files: 0,
        }
    }
}
