//! The four steps that make the wiki a checkout's one memory, and the way back.
//!
//! [`run`] checks the settings file, imports, switches auto memory off and archives the folder.
//! Nothing prompts and nothing is deleted. A kill at any moment leaves a state that the same call finishes.

/// Formats a line that users see. A test of the CLI fails until a snapshot shows each one.
macro_rules! report_line {
    ($($format:tt)*) => { format!($($format)*) };
}

mod agents;
mod archive;
mod exposure;
mod folder;
mod foreign;
mod kept;
mod lock;
mod policy;
mod programs;
mod readiness;
mod register;
mod remote;
mod restore;
mod site;
mod step;
mod steps;
mod switch;
mod unregister;

use camino::Utf8PathBuf;

pub use programs::Programs;
#[doc(hidden)]
pub use readiness::removal;
pub use readiness::{Cause, Lack, Obstacle};
pub use register::{SERVER_NAME, register_server};
pub use remote::{Remote, Synced};
pub use restore::{Restored, restore};
pub use site::Site;
pub use step::{ConnectReport, Step, StepName, StepStatus};
pub use steps::{check, run};
pub use switch::switch_back;
pub use unregister::{unexclude, unregister};

use mnemo_orchestrator::import::Options;

impl Site {
    /// Whether the checkout's memory folder is no more than that. Settings can name the home folder or the checkout itself.
    pub fn has_plain_folder(&self) -> bool {
        folder::Folder::of(self, None).admit(self).is_ok()
    }

    /// Whether the checkout's memory folder stays where it is after an import, as one that git tracks does.
    pub fn keeps_folder(&self) -> bool {
        folder::Folder::of(self, None).why_left(self).is_some()
    }

    /// The archives of the checkout's memory folder since its last restore, the oldest first.
    pub fn unrestored_archives(&self) -> Vec<Utf8PathBuf> {
        archive::unrestored(self, &folder::Folder::of(self, None).entry)
    }

    /// The checkout's memory folder, if it is no more than that, and all its archives.
    pub fn memory_folder_and_archives(&self) -> Vec<Utf8PathBuf> {
        let folder = folder::Folder::of(self, None);
        let mut folders = archive::archives(&folder.entry);
        folders.extend(self.has_plain_folder().then_some(folder.path));
        folders
    }

    /// The files of the checkout's memory folder, as an import of it would see them.
    pub fn source(&self) -> Result<mnemo_orchestrator::import::Source, mnemo_orchestrator::Error> {
        let folder = folder::Folder::of(self, None);
        folder.admit(self)?;
        folder.source(self, &folder.path)
    }
}

/// How far a run goes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// All four steps. If the user has set `autoMemoryEnabled` to `true`, none of them.
    #[default]
    Connect,
    /// An import in a checkout of this project: all four steps for its own folder, else as [`Mode::Archive`].
    /// If the user has set `autoMemoryEnabled` to `true`, the import alone.
    Import,
    /// Import and archive, and leave the setting alone.
    Archive,
    /// Import only.
    Keep,
    /// Import the instruction files instead of the memory folder, and change nothing else.
    Instructions(mnemo_orchestrator::import::Instructions),
    /// Import this checkout's share of another agent's own memory, and change nothing else.
    From(mnemo_adapters::Agent),
}

/// What the user asked for.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Request {
    /// How far to go.
    pub mode: Mode,
    /// Another folder than the checkout's own.
    pub path: Option<Utf8PathBuf>,
    /// `true` writes the user's decision to keep auto memory; `false` overrides such a decision.
    pub auto_memory: Option<bool>,
    /// How to import.
    pub import: Options,
    /// The hooks and tools to register before auto memory goes off. Without them, the caller briefs the chats itself.
    pub programs: Option<Programs>,
    /// Registers the hooks once in the user's settings, for worktrees that each read only their own file.
    pub user_hooks: bool,
    /// What carries the wikis to other people or machines, if anything does.
    pub remote: Option<std::sync::Arc<dyn Remote>>,
    /// Whether the project's wiki has a remote, or in a dry run would have.
    pub shared: bool,
    /// The agents to set up beside Claude Code. That takes `programs`, and a `Local` to run it.
    pub agents: Vec<mnemo_adapters::Agent>,
}

impl Request {
    /// Whether the run is about the checkout's own folder and its setting.
    pub fn switches(&self, site: &Site) -> bool {
        matches!(self.mode, Mode::Connect | Mode::Import)
            && folder::Folder::of(site, self.path.as_deref()).own
    }
}
