//! The `CLAUDE.md` files and rules that Claude Code loads itself.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::{Checkout, Host};
use mnemo_settings::{Scope, Settings};

/// A rule folder may link to a tree of any size, so only this many of its names are looked at.
const MOST_NAMES: usize = 100_000;

/// One `CLAUDE.md`, `CLAUDE.local.md` or rule.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct InstructionFile {
    /// The file, with its links not followed.
    pub path: Utf8PathBuf,
    /// [`Scope::Shared`] for the project's, [`Scope::Local`] for `CLAUDE.local.md`, [`Scope::User`]
    /// for those in the config folder, and [`Scope::Managed`] for the machine's policy.
    pub scope: Scope,
    /// Whether it lies in a `rules` folder.
    pub is_rule: bool,
}

/// The files that exist for chats started here: the project's, the local ones, the user's, then
/// managed policy. Project files are looked for from the top of the worktree down to the launch folder.
pub fn instruction_files(
    host: &Host,
    checkout: &Checkout,
    settings: &Settings,
) -> Vec<InstructionFile> {
    let top = checkout.worktree_top();
    let above = checkout.launch_dir().ancestors();
    let mut folders: Vec<&Utf8Path> = above.take_while(|it| it.starts_with(top)).collect();
    folders.reverse();
    let (user, managed) = (settings.config_dir(), mnemo_settings::managed_dir(host));
    let real = |path: &Utf8Path| mnemo_host::fs::resolve(path).unwrap_or_else(|_| path.into());

    let mut found = Vec::new();
    let mut add = |scope, file: Utf8PathBuf, rules: Option<Utf8PathBuf>| {
        let own = file.is_file().then_some((file, false));
        let rules = rules
            .into_iter()
            .flat_map(|folder| rules_in(folder, &["md"]))
            .map(|it| (it, true));
        found.extend(
            (own.into_iter().chain(rules)).map(|(path, is_rule)| InstructionFile {
                path,
                scope,
                is_rule,
            }),
        );
    };
    // In the home folder, the checkout's `.claude` is the user's own.
    let is_users = |folder: &Utf8Path| real(folder) == real(user);
    for folder in folders.iter().filter(|folder| !is_users(folder)) {
        add(Scope::Shared, folder.join("CLAUDE.md"), None);
        let own = folder.join(".claude");
        if !is_users(&own) {
            add(
                Scope::Shared,
                own.join("CLAUDE.md"),
                Some(own.join("rules")),
            );
        }
    }
    for folder in &folders {
        add(Scope::Local, folder.join("CLAUDE.local.md"), None);
    }
    add(
        Scope::User,
        user.join("CLAUDE.md"),
        Some(user.join("rules")),
    );
    let rules = managed.join(".claude").join("rules");
    add(Scope::Managed, managed.join("CLAUDE.md"), Some(rules));
    found
}

/// The files below `folder` with these extensions, sorted. Links are followed, and no folder is entered twice.
fn rules_in(folder: Utf8PathBuf, extensions: &[&str]) -> Vec<Utf8PathBuf> {
    let (mut rules, mut entered, mut names) = (Vec::new(), HashSet::new(), 0);
    let mut waiting = std::collections::VecDeque::from([folder]);
    while let Some(folder) = waiting.pop_front() {
        if !std::fs::canonicalize(&folder).is_ok_and(|real| entered.insert(real)) {
            continue;
        }
        let listed = folder.read_dir_utf8().into_iter().flatten().flatten();
        let mut paths: Vec<_> = (listed.take(MOST_NAMES - names))
            .map(|name| name.into_path())
            .collect();
        names += paths.len();
        paths.sort();
        for path in paths {
            if path.is_dir() {
                waiting.push_back(path);
            } else if path.extension().is_some_and(|it| extensions.contains(&it)) && path.is_file()
            {
                rules.push(path);
            }
        }
    }
    rules.sort();
    rules
}

/// The instruction files and rules of other agents, from the top of the worktree down to the launch folder.
pub fn other_instruction_files(checkout: &Checkout) -> Vec<InstructionFile> {
    let above = checkout.launch_dir().ancestors();
    let folders: Vec<&Utf8Path> = above
        .take_while(|it| it.starts_with(checkout.worktree_top()))
        .collect();
    let mut found = Vec::new();
    for folder in folders.into_iter().rev() {
        let names = [
            "AGENTS.md",
            "GEMINI.md",
            ".cursorrules",
            ".github/copilot-instructions.md",
        ];
        let files = names
            .map(|name| folder.join(name))
            .into_iter()
            .filter(|path| path.is_file());
        let rules = [".cursor/rules", ".github/instructions"]
            .into_iter()
            .flat_map(|name| rules_in(folder.join(name), &["mdc", "md"]));
        let all = files
            .map(|path| (path, false))
            .chain(rules.map(|path| (path, true)));
        found.extend(all.map(|(path, is_rule)| InstructionFile {
            path,
            scope: Scope::Shared,
            is_rule,
        }));
    }
    found
}
