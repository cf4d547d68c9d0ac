//! [`DataDir`]: every path of the data folder.

mod locate;
mod relocate;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::EntryId;
use mnemo_host::{Checkout, Host};

pub(crate) use self::locate::named_folder;
use self::locate::{MACHINE_ID, MAIN_DESK, PROFILES, PROJECTS};
use crate::error::Error;
use crate::store::Store;

/// mnemo's data folder. No other code spells a name in it.
///
/// A `cache` is a project's name among the files that each profile has for itself: see `Local::cache_name`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DataDir {
    root: Utf8PathBuf,
    /// The usual data folder. It differs from `root` where that is in a config folder of Claude Code's.
    machine: Utf8PathBuf,
}

impl DataDir {
    /// The data folder on this host. It need not exist.
    pub fn locate(host: &Host) -> Self {
        Self {
            root: locate::data_dir(host),
            machine: locate::machine_dir(host),
        }
    }

    /// The folder itself.
    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// Whether it is inside a config folder of Claude Code's, since that is what lasts here.
    pub(crate) fn is_in_config(&self) -> bool {
        self.root != self.machine
    }

    /// Readies the folder for writing. One inside a config folder is hidden from git and made known to other processes.
    pub fn prepare(&self, host: &Host) -> Result<(), Error> {
        if self.is_in_config() {
            relocate::hide_from_git(&self.root).map_err(Error::io(&self.root))?;
            locate::leave_pointers(host, &self.root);
        }
        if Store::has_old_state(&self.root) {
            self.store().upgrade_from(&self.root);
        }
        Ok(())
    }

    /// Removes the disposable state that is no longer needed.
    pub fn sweep(&self) {
        self.store().upgrade_from(&self.root);
        self.store().sweep();
    }

    /// Where the folder should be instead, if it is in a container's own files and the config folder is on a volume.
    pub fn lasting_place(&self, host: &Host) -> Option<Utf8PathBuf> {
        locate::lasting_place(host).filter(|_| !self.is_in_config())
    }

    /// Moves the data to its [`lasting_place`](Self::lasting_place), and gives that, if there is one.
    pub(crate) fn move_to_lasting_place(
        &mut self,
        host: &Host,
    ) -> Result<Option<Utf8PathBuf>, Error> {
        let Some(target) = self.lasting_place(host) else {
            return Ok(None);
        };
        relocate::move_data(&self.root, &target).map_err(Error::io(&target))?;
        self.root.clone_from(&target);
        self.prepare(host)?;
        Ok(Some(target))
    }

    /// `config.json`, which is in this folder only if that makes it last longer.
    pub(crate) fn config_file(&self, host: &Host) -> Utf8PathBuf {
        locate::config_file(host, &self.root)
    }

    /// All that can be rebuilt or forgotten, apart from the indexes.
    pub fn store(&self) -> Store {
        Store::at(self.root.join("state"))
    }

    /// The projects' wikis, unless `project_memory_dir` is set.
    pub fn projects(&self) -> Utf8PathBuf {
        self.root.join(PROJECTS)
    }

    /// The main desk, unless `memory_dir` is set.
    pub fn main_desk(&self) -> Utf8PathBuf {
        self.root.join(MAIN_DESK)
    }

    /// The desks of the profiles that do not use the main one.
    pub fn other_desks(&self) -> Utf8PathBuf {
        self.root.join("desks")
    }

    /// The profiles, and which of them has the main desk.
    pub(crate) fn profiles(&self) -> Utf8PathBuf {
        self.root.join(PROFILES)
    }

    /// The id that tells this machine's memory folders from another's.
    pub(crate) fn machine_id(&self) -> Utf8PathBuf {
        self.root.join(MACHINE_ID)
    }

    /// The other agents that are set up.
    pub fn agents(&self) -> Utf8PathBuf {
        self.root.join("agents.json")
    }

    /// Records that the agent of this name has run mnemo's hooks.
    pub(crate) fn note_agent_ran(&self, agent: &str) {
        let record = self.store().machine().record(&format!("ran-{agent}"));
        if let Err(error) = record.save_bytes(b"") {
            tracing::debug!("cannot write {}: {error}", record.path());
        }
    }

    /// Forgets that, for hooks that the user has to approve anew.
    pub(crate) fn forget_agent_ran(&self, agent: &str) {
        self.sweep();
        self.store()
            .machine()
            .record(&format!("ran-{agent}"))
            .remove();
    }

    /// Whether the agent of this name has ever run mnemo's hooks.
    pub fn has_agent_run(&self, agent: &str) -> bool {
        let name = format!("ran-{agent}");
        // `doctor` writes nothing, so it may meet a folder that has not been upgraded.
        self.store().machine().record(&name).path().exists()
            || self.root.join("checks").join(name).exists()
    }

    /// Copies of the programs.
    pub fn bin(&self) -> Utf8PathBuf {
        self.root.join(relocate::BIN)
    }

    /// The tokens for servers. They are never in Claude Code's config folder, which people commit and share.
    pub fn credentials(&self) -> Utf8PathBuf {
        self.machine.join(relocate::CREDENTIALS)
    }

    /// The locks and records of imports and restores.
    pub fn imports(&self) -> Utf8PathBuf {
        self.root.join("imports")
    }

    /// A checkout's binding. In git's common folder it holds in every worktree, on old branches and after a move.
    pub fn binding(&self, checkout: &Checkout) -> Utf8PathBuf {
        if let Some(common) = checkout.git_common_dir() {
            return common.join("mnemo.json");
        }
        let hash = EntryId::derived(&[checkout.root().as_str().as_bytes()]);
        self.root.join(format!("bindings/{hash}.json"))
    }

    /// The search indexes and embeddings.
    pub fn indexes(&self) -> Utf8PathBuf {
        self.root.join(relocate::INDEXES)
    }

    pub(crate) fn index(&self, cache: &str) -> Utf8PathBuf {
        self.indexes().join(format!("{cache}.sqlite"))
    }

    /// Exists while a background process has an index to finish, and is locked while it works.
    pub(crate) fn index_behind(&self, cache: &str) -> Utf8PathBuf {
        self.indexes().join(format!("{cache}.behind"))
    }

    /// The embeddings from the model with this hash.
    pub fn vectors(&self, cache: &str, model: EntryId) -> Utf8PathBuf {
        self.indexes().join(format!("{cache}.{model:.8}.vectors"))
    }

    /// Held while entries are embedded.
    pub fn vectors_lock(&self, cache: &str) -> Utf8PathBuf {
        self.indexes().join(format!("{cache}.feeding"))
    }

    /// How often each entry was delivered or read.
    pub fn usage(&self, cache: &str) -> Utf8PathBuf {
        self.root.join("usage").join(cache)
    }

    /// The entries that someone kept in a tidying.
    pub fn kept(&self, cache: &str) -> Utf8PathBuf {
        self.usage(&format!("{cache}.kept.json"))
    }

    /// The entries that are muted on this machine.
    pub fn mutes(&self) -> Utf8PathBuf {
        self.root.join("mutes.json")
    }

    /// Held while the mutes change.
    pub(crate) fn mutes_lock(&self) -> Utf8PathBuf {
        self.root.join("mutes.lock")
    }

    /// One folder for each wiki that has a remote.
    pub(crate) fn remotes(&self) -> Utf8PathBuf {
        self.root.join("remotes")
    }

    pub(crate) fn remote(&self, name: &str) -> RemoteDir {
        RemoteDir(self.remotes().join(name))
    }

    /// Names the program that runs background syncs.
    pub(crate) fn sync_program(&self) -> Utf8PathBuf {
        self.remotes().join("program.json")
    }
}

/// What this machine keeps about one wiki's remote.
#[derive(Debug)]
pub(crate) struct RemoteDir(Utf8PathBuf);

impl RemoteDir {
    /// The folder, in which a back end may keep a copy of the remote.
    pub(crate) fn root(&self) -> &Utf8Path {
        &self.0
    }

    /// Its URL, and the user's account there.
    pub(crate) fn address(&self) -> Utf8PathBuf {
        self.0.join("remote.json")
    }

    /// Held during a sync.
    pub(crate) fn lock(&self) -> Utf8PathBuf {
        self.0.join("lock")
    }

    /// The last `review` that a checkout declared.
    pub(crate) fn review(&self) -> Utf8PathBuf {
        self.0.join("review.json")
    }

    /// The proposals that the user was last shown.
    pub(crate) fn shown(&self) -> Utf8PathBuf {
        self.0.join("shown.json")
    }

    /// What syncs have purged, until the user is told.
    pub(crate) fn purge_notices(&self) -> Utf8PathBuf {
        self.0.join("purges.json")
    }

    /// The reports that wait for a server.
    pub(crate) fn reports(&self) -> Utf8PathBuf {
        self.0.join("reports")
    }
}
