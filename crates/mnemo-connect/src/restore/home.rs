//! Which folder an entry goes back to. A personal one goes to none where git could stage it.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_discovery::AgentMemory;
use mnemo_entry::Entry;
use mnemo_host::fs::create_private_dir;
use mnemo_orchestrator::Error;
use mnemo_settings::Scope;

use super::index::INDEX;
use super::originals::{Originals, copy_file};
use super::topic::is_personal;
use crate::Site;
use crate::exposure::{Exposure, IGNORE_FILE, ignore_all_in, repository_around, target_of};

/// A memory folder, and the entries that go into it.
pub(super) struct Home {
    pub(super) path: Utf8PathBuf,
    pub(super) exposure: Exposure,
    /// The subagent's memory that it is, unless it is the checkout's own.
    pub(super) of_agent: Option<AgentMemory>,
    pub(super) entries: Vec<Entry>,
}

impl Home {
    /// Looks at the folder at `path`, which gets the files of `archives`.
    pub(super) fn at(
        site: &Site,
        path: &Utf8Path,
        archives: &[Utf8PathBuf],
    ) -> Result<Self, Error> {
        // A rule such as `memory/` matches only once the folder is there.
        let real = target_of(path).filter(|real| repository_around(&site.host, real).is_some());
        real.map(create_private_dir)
            .transpose()
            .map_err(Error::io(path))?;
        // The index gets a line for each note, and no rule in this folder hides the target of a link.
        let indexes = archives
            .iter()
            .map(|archive| archive.join(INDEX))
            .chain([path.join(INDEX)]);
        let linked = indexes.filter(|index| index.is_symlink()).map(|index| {
            match Exposure::of(&site.host, &index) {
                Exposure::Untracked => Exposure::Tracked,
                other => other,
            }
        });
        Ok(Self {
            path: path.to_owned(),
            exposure: linked.fold(Exposure::of(&site.host, path), Ord::max),
            of_agent: None,
            entries: Vec::new(),
        })
    }

    /// Whether git can be kept from staging what is written here.
    pub(super) fn can_hide(&self) -> bool {
        self.exposure <= Exposure::Untracked
    }

    /// Whether the entry may be written here. `originals` are the files of the checkout's own folder.
    pub(super) fn takes(&self, entry: &Entry, originals: &Originals) -> bool {
        let is_for_this_project = entry.project.is_some();
        let reaches_others = match &self.of_agent {
            Some(memory) if Some(&memory.agent) != entry.agent.as_ref() => return false,
            Some(memory) if memory.scope == Scope::User => is_for_this_project,
            Some(memory) => memory.scope == Scope::Shared,
            None => false,
        };
        let is_allowed = match self.exposure {
            Exposure::Hidden => true,
            // An ignore rule is easily lost, so what other projects put on the desk stays out.
            Exposure::Untracked => {
                is_for_this_project || (self.of_agent.is_none() && originals.has(entry.id))
            }
            Exposure::Unknown | Exposure::Tracked => false,
        };
        !is_personal(entry) || (is_allowed && !reaches_others)
    }

    /// Makes git ignore the folder if it is about to get personal notes, or the unscreened files of `archives`.
    /// Gives whether it did.
    pub(super) fn hide(&self, archives: &[Utf8PathBuf]) -> Result<bool, Error> {
        let gets_private_text = !archives.is_empty() || self.entries.iter().any(is_personal);
        if self.exposure != Exposure::Untracked || !gets_private_text {
            return Ok(false);
        }
        let rules = self.path.join(IGNORE_FILE);
        let archived = archives
            .iter()
            .rev()
            .map(|archive| archive.join(IGNORE_FILE))
            .find(|file| file.is_file() && !file.is_symlink());
        if let Some(archived) = archived.filter(|_| rules.symlink_metadata().is_err()) {
            copy_file(archived.as_std_path(), rules.as_std_path()).map_err(Error::io(&rules))?;
        }
        ignore_all_in(&self.path).map(|()| true)
    }
}
