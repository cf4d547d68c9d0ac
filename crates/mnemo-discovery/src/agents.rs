//! The memory folders of subagents. Switching auto memory off switches all of them off too.

use camino::Utf8PathBuf;
use mnemo_host::Checkout;
use mnemo_settings::{Scope, Settings};

/// One subagent's own memory folder.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentMemory {
    /// The subagent's name.
    pub agent: String,
    /// [`Scope::Shared`] for `.claude/agent-memory`, [`Scope::Local`] for `.claude/agent-memory-local`,
    /// and [`Scope::User`] for `agent-memory` in the config folder.
    pub scope: Scope,
    /// The folder.
    pub path: Utf8PathBuf,
}

/// The folders that exist for chats started here, at the top of this worktree or at the root, and the local
/// ones of other worktrees, where the root's settings hold too.
pub fn agent_memories(checkout: &Checkout, settings: &Settings) -> Vec<AgentMemory> {
    let user = settings.config_dir().join("agent-memory");
    let mut tops = vec![
        checkout.root(),
        checkout.worktree_top(),
        checkout.launch_dir(),
    ];
    tops.dedup();
    // Another worktree's shared folder is its branch's, and may hold what was since corrected or deleted.
    let others = checkout
        .other_worktrees()
        .into_iter()
        .filter(|top| top != checkout.root());
    let others = others.map(|top| (Scope::Local, top.join(".claude/agent-memory-local")));
    let in_checkout = |top: &&camino::Utf8Path| {
        [
            (Scope::Shared, top.join(".claude/agent-memory")),
            (Scope::Local, top.join(".claude/agent-memory-local")),
        ]
    };
    // In the home folder, the checkout's folder is the user's own.
    let is_users = |parent: &Utf8PathBuf| {
        mnemo_host::fs::resolve(parent)
            .is_ok_and(|real| mnemo_host::fs::resolve(&user).is_ok_and(|user| user == real))
    };
    let parents = tops
        .iter()
        .flat_map(in_checkout)
        .chain(others)
        .filter(|(_, parent)| !is_users(parent))
        .chain([(Scope::User, user.clone())]);
    let mut found = Vec::new();
    for (scope, parent) in parents {
        let folders = parent.read_dir_utf8().into_iter().flatten().flatten();
        let folders =
            folders.filter(|folder| !folder.file_name().starts_with('.') && folder.path().is_dir());
        let start = found.len();
        found.extend(folders.map(|folder| AgentMemory {
            agent: folder.file_name().to_owned(),
            scope,
            path: folder.into_path(),
        }));
        found[start..].sort_by(|one, other| one.agent.cmp(&other.agent));
    }
    found
}
