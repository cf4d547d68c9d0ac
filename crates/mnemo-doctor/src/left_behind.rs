//! The notes that no import has read, in the memory folder, its archives and the subagents' folders.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_connect::Site;
use mnemo_host::Task;
use mnemo_local::{Error, Local};
use mnemo_orchestrator::Memory;
use mnemo_orchestrator::import::{LeftBehind, Options, Source};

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
        let top_level = Options {
            subfolders: false,
            ..Options::default()
        };
        for (source, folder) in sources(site) {
            let source = source?;
            for mut left in source.left_behind(&top_level)? {
                if left.remedy.is_none() {
                    let pending = local.pending_in(memory, source.clone())?;
                    left.files.retain(|file| pending.contains(file));
                }
                if !left.files.is_empty() {
                    self.report(finding(&self.site, &folder, left));
                }
            }
        }
        for archive in lost {
            let message = "the wiki is empty, although this archive holds memory files for it";
            let fix = Fix::run(&["connect"], "import the archive again");
            self.report(Finding::new(Code::NotImported, &archive, message, fix));
        }
        Ok(())
    }
}

/// The memory folder, its archives and the subagents' folders.
fn sources(site: &Site) -> Vec<(Result<Source, mnemo_orchestrator::Error>, Utf8PathBuf)> {
    let own = Some(site.discovery.folder.path.clone()).filter(|_| site.has_plain_folder());
    // A restore brings every note back, so the last archive has those of the earlier ones.
    let folders = (own.into_iter().chain(site.unrestored_archives()))
        .filter(|folder| folder.is_dir())
        .map(|folder| (Source::of_folder(&folder), folder));
    let agents = mnemo_discovery::agent_memories(&site.checkout, &site.settings);
    let agents = agents
        .into_iter()
        .map(|agent| (site.agent_source(&agent), agent.path));
    folders.chain(agents).collect()
}

fn finding(site: &Site, folder: &Utf8Path, left: LeftBehind) -> Finding {
    let fix = match left.remedy {
        Some(remedy) => {
            let task = site.host.words(Task::ImportSubfolders(folder.as_str()));
            Fix::by_hand(format!("{remedy}, then run {task}; or remove them"))
        }
        None => Fix::run(
            &[
                "knowledge",
                "import-local",
                "--path",
                folder.as_str(),
                "--subfolders",
            ],
            "import them; --dry-run shows what the team would read",
        ),
    };
    let message = report_line!(
        "memory files that the import skipped, which no chat gets: {}",
        left.files.len()
    );
    Finding::new(Code::LeftBehind, folder, message, fix).listing(left.files)
}
