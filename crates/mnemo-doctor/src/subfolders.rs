//! What Claude Code loads only for work in a subfolder. Git finds it, so ignored files are not seen.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use mnemo_discovery::AgentMemory;
use mnemo_host::Checkout;
use mnemo_settings::Scope;

use crate::exam::Exam;

impl Exam {
    /// The `CLAUDE.md` files below the top of the worktree.
    pub(crate) fn nested_instructions(&self) -> Vec<Utf8PathBuf> {
        self.listed_by_git("*/**/CLAUDE.md")
    }

    /// The subagent memory of chats that were started in some other subfolder, with that folder.
    pub(crate) fn nested_agent_memories(&self) -> Vec<(Utf8PathBuf, AgentMemory)> {
        let files = self.listed_by_git("*/**/.claude/agent-memory*/*/*.md");
        let folders = files.iter().filter_map(|file| file.ancestors().nth(4));
        let mut found = Vec::new();
        for folder in BTreeSet::from_iter(folders) {
            let checkout = Checkout::locate(&self.site.host.clone().with_cwd(folder));
            let memories = mnemo_discovery::agent_memories(&checkout, &self.site.settings);
            let own = memories.into_iter().filter(|memory| {
                memory.scope != Scope::User
                    && memory.path.starts_with(folder.join(".claude"))
                    && folder != self.site.checkout.launch_dir()
            });
            found.extend(own.map(|memory| (folder.to_owned(), memory)));
        }
        found
    }

    fn listed_by_git(&self, glob: &str) -> Vec<Utf8PathBuf> {
        let top = self.site.checkout.worktree_top();
        let mut git = mnemo_host::git::command(&self.site.host);
        git.current_dir(top)
            .args([
                "ls-files",
                "-z",
                "--cached",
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
