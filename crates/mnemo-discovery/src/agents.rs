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

/// The files that define subagents for chats started here. The nearest come first, since they hide their namesakes.
pub fn agent_definitions(checkout: &Checkout, settings: &Settings) -> Vec<Utf8PathBuf> {
    const MOST_NAMES: usize = 10_000;
    let above = checkout
        .launch_dir()
        .ancestors()
        .take_while(|folder| folder.starts_with(checkout.worktree_top()));
    let folders = above
        .map(|folder| folder.join(".claude"))
        .chain([settings.config_dir().to_owned()]);
    let mut open: Vec<Utf8PathBuf> = folders.map(|folder| folder.join("agents")).collect();
    open.reverse();
    let mut files = Vec::new();
    for _ in 0..MOST_NAMES {
        let Some(path) = open.pop() else { break };
        if path.extension() == Some("md") && path.is_file() {
            files.push(path);
        } else {
            let listed = path.read_dir_utf8().into_iter().flatten().flatten();
            let mut children: Vec<_> = listed.map(|child| child.into_path()).collect();
            children.sort();
            open.extend(children.into_iter().rev());
        }
    }
    files
}
