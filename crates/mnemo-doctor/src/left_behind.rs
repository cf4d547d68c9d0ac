//! The notes that no import has read, in the memory folder, its archives and the subagents' folders.

use mnemo_local::{Error, Local};
use mnemo_orchestrator::Memory;
use mnemo_orchestrator::import::{Options, Source};

use crate::inspection::Inspection;
use crate::{Code, Finding, Fix};

impl Inspection {
    pub(crate) fn left_behind(&mut self, local: &Local, memory: &Memory) -> Result<(), Error> {
        let site = &self.site;
        // Archives that this data folder has never read are an obstacle, with a finding of its own.
        let lost = if self.is_connected() && !site.has_unread_archives() {
            site.lost_archives(memory)?
        } else {
            Vec::new()
        };
        let own = Some(site.discovery.folder.path.clone()).filter(|_| site.has_plain_folder());
        // A restore brings every note back, so the last archive has those of the earlier ones.
        let folders = own
            .into_iter()
            .chain(site.unrestored_archives())
            .filter(|folder| folder.is_dir());
        let mut sources: Vec<_> = folders
            .map(|folder| (Source::of_folder(&folder), folder))
            .collect();
        let agents = mnemo_discovery::agent_memories(&site.checkout, &site.settings);
        sources.extend(
            agents
                .into_iter()
                .map(|agent| (site.agent_source(&agent), agent.path)),
        );
        let mut top_level = Options::default();
        top_level.subfolders = false;
        for (source, folder) in sources {
            let source = source?;
            for mut left in source.left_behind(&top_level)? {
                let import = [
                    "knowledge",
                    "import-local",
                    "--path",
                    folder.as_str(),
                    "--subfolders",
                ];
                let fix = match left.remedy {
                    Some(remedy) => {
                        let task = self
                            .site
                            .host
                            .words(mnemo_host::Task::ImportSubfolders(folder.as_str()));
                        Fix::by_hand(format!("{remedy}, then run {task}; or remove them"))
                    }
                    None => {
                        let pending = local.pending_in(memory, source.clone())?;
                        left.files.retain(|file| pending.contains(file));
                        Fix::run(
                            &import,
                            "import them; --dry-run shows what the team would read",
                        )
                    }
                };
                if !left.files.is_empty() {
                    let message = report_line!(
                        "notes that the import skipped, which no chat gets: {}",
                        left.files.len()
                    );
                    self.report(
                        Finding::new(Code::LeftBehind, &folder, message, fix).listing(left.files),
                    );
                }
            }
        }
        for archive in lost {
            let message = "the wiki is empty, although this archive holds notes for it";
            let fix = Fix::run(&["connect"], "import the archive again");
            self.report(Finding::new(Code::NotImported, &archive, message, fix));
        }
        Ok(())
    }
}
