//! What the user asked for.

use camino::Utf8PathBuf;
use mnemo_adapters::Programs;
use mnemo_orchestrator::import::Options;

use crate::folder::Folder;
use crate::{Remote, Site};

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
    /// Whether this run gives that remote the entries which earlier runs have imported.
    pub is_first_push: bool,
    /// The agents to set up beside Claude Code. That takes `programs`, and a `Local` to run it.
    pub agents: Vec<mnemo_adapters::Agent>,
}

impl Request {
    /// Whether the run is about the checkout's own folder and its setting.
    pub fn switches(&self, site: &Site) -> bool {
        matches!(self.mode, Mode::Connect | Mode::Import)
            && Folder::of(site, self.path.as_deref()).own
    }
}
