//! What Claude Code loads only for work in a subfolder or another worktree. Git finds it, so ignored files are not seen.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_discovery::AgentMemory;
use mnemo_host::Checkout;
use mnemo_settings::Scope;

use crate::inspection::Inspection;

impl Inspection {
    /// The `CLAUDE.md` files below the top of the worktree.
    pub(crate) fn nested_instructions(&self) -> Vec<Utf8PathBuf> {
        self.listed_by_git(
            self.site.checkout.worktree_top(),
            "--cached",
            "*/**/CLAUDE.md",
        )
    }

    /// The subagent memory that an import from here does not read, each with the folder to import it from:
    /// that of another subfolder, and what another worktree has not committed.
    pub(crate) fn nested_agent_memories(&self) -> Vec<(Utf8PathBuf, AgentMemory)> {
        let own = &self.site.checkout;
        let mut files = self.listed_by_git(
            own.worktree_top(),
            "--cached",
            "*/**/.claude/agent-memory*/*/*.md",
        );
        for top in own.other_worktrees() {
            files.extend(self.listed_by_git(&top, "--modified", ".claude/agent-memory/*/*.md"));
        }
        let read = mnemo_discovery::agent_memories(own, &self.site.settings);
        let folders = files.iter().filter_map(|file| file.ancestors().nth(4));
        let mut found = Vec::new();
        for folder in BTreeSet::from_iter(folders) {
            let checkout = Checkout::locate(&self.site.host.clone().with_cwd(folder));
            let memories = mnemo_discovery::agent_memories(&checkout, &self.site.settings);
            let there = memories.into_iter().filter(|memory| {
                memory.scope != Scope::User
                    && memory.path.starts_with(folder.join(".claude"))
                    && !read.contains(memory)
            });
            found.extend(there.map(|memory| (folder.to_owned(), memory)));
        }
        found
    }

    /// The untracked files that fit `glob`, and those that `also` chooses.
    fn listed_by_git(&self, top: &Utf8Path, also: &str, glob: &str) -> Vec<Utf8PathBuf> {
        let mut git = mnemo_host::git::command(&self.site.host);
        git.current_dir(top)
            .args([
                "ls-files",
                "-z",
                also,
                "--others",
                "--exclude-standard",
                "--",
            ])
            .arg(format!(":(glob){glob}"));
        let listed = git.output().map(|ended| ended.stdout).unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        let files = listed.split_terminator('\0').map(|file| top.join(file));
        files.filter(|file| file.is_file()).collect()
    }
}
