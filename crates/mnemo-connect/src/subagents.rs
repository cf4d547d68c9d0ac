//! Subagents' own memory folders. They are imported with the checkout's, and left in place.

use mnemo_discovery::AgentMemory;
use mnemo_host::fs::resolve;
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::{Reach, Source};
use mnemo_settings::Scope;

use crate::Site;

impl Site {
    /// The files of one subagent's folder, as an import of it sees them.
    pub fn agent_source(&self, memory: &AgentMemory) -> Result<Source, Error> {
        self.agent_source_with(memory, true)
    }

    pub(crate) fn agent_source_with(
        &self,
        memory: &AgentMemory,
        subfolders: bool,
    ) -> Result<Source, Error> {
        let reach = match memory.scope {
            Scope::User => Reach::Desk,
            Scope::Shared if self.holds(memory) => Reach::ByType,
            _ => Reach::Personal,
        };
        Ok(Source::read(&memory.path, subfolders)?
            .on_machine(&self.machine)
            .of_agent(&memory.agent)
            .reaching(reach))
    }

    /// Whether all of the folder is really in the checkout. A link that came with a clone could lead to anything of the user's.
    fn holds(&self, memory: &AgentMemory) -> bool {
        let inside = |path: &camino::Utf8Path| {
            resolve(path).is_ok_and(|real| {
                real.starts_with(self.checkout.root())
                    || real.starts_with(self.checkout.worktree_top())
            })
        };
        let mut links = memory
            .path
            .read_dir_utf8()
            .into_iter()
            .flatten()
            .flatten()
            .filter(|file| file.path().is_symlink());
        inside(&memory.path) && links.all(|link| inside(link.path()))
    }
}
