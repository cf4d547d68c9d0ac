//! The memory files that wait to be imported.

use mnemo_connect::Site;
use mnemo_orchestrator::Memory;
use mnemo_orchestrator::import::{Options, Source, Status};

use crate::{Error, Local};

impl Local {
    /// The files of the checkout's memory folder that hold something the wiki does not have.
    pub fn pending(&self, memory: &Memory, site: &Site) -> Result<Vec<String>, Error> {
        if !site.discovery.folder.path.is_dir() || !site.has_plain_folder() {
            return Ok(Vec::new());
        }
        self.pending_in(memory, site.source()?)
    }

    /// The same for any folder of this machine, such as a subagent's.
    pub fn pending_in(&self, memory: &Memory, source: Source) -> Result<Vec<String>, Error> {
        let source = source.on_machine(self.machine(true)?);
        let options = Options {
            dry_run: true,
            ..Options::default()
        };
        let entries = if source.is_empty() {
            Vec::new()
        } else {
            memory.import(&source, &options, &mut |_| {})?.entries
        };
        // An index that is behind cannot tell what is imported.
        let open = entries.into_iter().filter(|entry| {
            !memory.is_behind()
                && matches!(
                    entry.status,
                    Status::Planned | Status::Refused | Status::Failed
                )
        });
        let mut files: Vec<String> = open.map(|entry| entry.file).collect();
        files.dedup();
        Ok(files)
    }
}
