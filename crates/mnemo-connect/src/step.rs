//! What each step did.

use mnemo_entry::{ParseError, words};
use mnemo_host::Wording;
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::ImportReport;
use serde::Serialize;

use crate::Obstacle;

words! {
    /// The steps of connecting and disconnecting.
    StepName, "a step", {
        /// The checkout is bound to its project, or let go.
        Project = "project",
        /// A wiki gets its remote.
        Wiki = "wiki",
        /// The wikis are brought level with their remotes.
        Sync = "sync",
        /// The local settings file is checked.
        Settings = "settings",
        /// The MCP server is registered, or removed.
        Tools = "tools",
        /// The hooks and the permission for the tools are registered, or removed.
        Hooks = "hooks",
        /// The memory folder is imported.
        Import = "import",
        /// Auto memory is switched.
        AutoMemory = "switch",
        /// The memory folder is archived.
        Archive = "archive",
        /// The entries are written back as memory files.
        Restore = "restore",
        /// An agent other than Claude Code is set up, or its set-up removed.
        Agent = "agent",
    }
}

words! {
    /// How a step ended.
    StepStatus, "a step status", {
        /// It was carried out.
        Done = "done",
        /// It was so already.
        Unchanged = "unchanged",
        /// A real run would carry it out.
        Planned = "planned",
        /// It does not apply, or waits for an earlier step.
        Skipped = "skipped",
        /// It was refused or went wrong.
        Failed = "failed",
    }
}

impl StepStatus {
    /// The status of a step that found something to change, or did not.
    pub(crate) fn of(changed: bool, dry_run: bool) -> Self {
        match (changed, dry_run) {
            (false, _) => Self::Unchanged,
            (true, true) => Self::Planned,
            (true, false) => Self::Done,
        }
    }

    /// `present`, which is "is" or "are", or "would be" for a planned step.
    pub(crate) fn verb(self, present: &str) -> &str {
        if self == Self::Planned {
            "would be"
        } else {
            present
        }
    }
}

/// One step, in words for the user.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Step {
    /// Which step.
    pub name: StepName,
    /// How it ended.
    pub status: StepStatus,
    /// What happened and why.
    pub detail: String,
    /// What to do about a failure.
    pub hint: Option<String>,
}

impl Step {
    /// A step without a hint.
    pub fn new(name: StepName, status: StepStatus, detail: impl Into<String>) -> Self {
        Self {
            name,
            status,
            detail: detail.into(),
            hint: None,
        }
    }

    /// A step that ended in `error`.
    pub(crate) fn failed(name: StepName, error: &Error, wording: &Wording) -> Self {
        Self {
            name,
            status: StepStatus::Failed,
            detail: error.to_string(),
            hint: error
                .fix()
                .map(|fix| fix.worded(wording))
                .or_else(|| Some("fix that, then run the command again".to_owned())),
        }
    }
}

/// The result of a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ConnectReport {
    /// The steps, in the order they ran.
    pub steps: Vec<Step>,
    /// The import, if there was one.
    pub import: Option<ImportReport>,
    /// In a dry run with a remote: every title that a real run would give the team.
    pub publishes: Option<Vec<String>>,
    /// In a dry run, and when a wiki is first shared: who reads what, and what is flagged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<mnemo_orchestrator::import::Summary>,
    /// What the user should know, though it stopped nothing.
    pub warnings: Vec<String>,
    /// Why the wiki cannot take auto memory's place here. Each is among the warnings too.
    #[serde(skip)]
    pub obstacles: Vec<Obstacle>,
}

impl ConnectReport {
    /// Whether nothing was refused and nothing failed.
    pub fn succeeded(&self) -> bool {
        self.steps
            .iter()
            .all(|step| step.status != StepStatus::Failed)
    }

    pub(crate) fn push(&mut self, name: StepName, status: StepStatus, detail: String) {
        self.steps.push(Step::new(name, status, detail));
    }
}
