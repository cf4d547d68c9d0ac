//! One disposable file, and a folder of them.

use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::EntryId;
use mnemo_host::Checkout;
use mnemo_host::fs::{FileLock, create_private_dir, read_limited, write_disposable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const LOCK_WAIT: Duration = Duration::from_millis(300);
const MOST_BYTES: u64 = 64 << 20;
const WORKTREE: &str = "worktree.json";

/// The worktree that a folder of records belongs to.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Worktree {
    pub(super) top: Utf8PathBuf,
    /// The main worktree of its repository.
    pub(super) main: Utf8PathBuf,
}

impl From<&Checkout> for Worktree {
    fn from(checkout: &Checkout) -> Self {
        Self {
            top: checkout.worktree_top().to_owned(),
            main: checkout.root().to_owned(),
        }
    }
}

/// A folder of records that are swept together.
#[derive(Debug, Clone)]
pub struct Records {
    folder: Utf8PathBuf,
    worktree: Option<Worktree>,
}

impl Records {
    pub(super) fn at(folder: Utf8PathBuf) -> Self {
        Self {
            folder,
            worktree: None,
        }
    }

    pub(super) fn of(self, worktree: Worktree) -> Self {
        Self {
            worktree: Some(worktree),
            ..self
        }
    }

    pub(super) fn stored_worktree(&self) -> Option<Worktree> {
        self.record(WORKTREE).load()
    }

    /// The folder. Call [`create`](Self::create) before writing there other than through a [`Record`].
    pub fn folder(&self) -> &Utf8Path {
        &self.folder
    }

    /// Creates the folder, and notes which worktree it belongs to, for the sweep.
    pub fn create(&self) -> io::Result<()> {
        let file = self.folder.join(WORKTREE);
        match &self.worktree {
            Some(_) if file.exists() => Ok(()),
            Some(worktree) => write_disposable(file, &serde_json::to_vec(worktree)?),
            None => create_private_dir(&self.folder),
        }
    }

    /// Its files, each with the time of its last change, the latest first.
    pub fn newest_first(&self) -> Vec<(SystemTime, Utf8PathBuf)> {
        let dated = |path: Utf8PathBuf| Some((path.metadata().ok()?.modified().ok()?, path));
        let paths = crate::folders::children(&self.folder).into_iter();
        let mut files = Vec::from_iter(paths.filter_map(dated));
        files.sort_by(|one, other| other.cmp(one));
        files
    }

    /// The record in the file `name`, which must not come from outside.
    pub fn record(&self, name: &str) -> Record {
        Record {
            path: self.folder.join(name),
            records: self.clone(),
        }
    }

    /// The record of one `kind` for `key`, which may be any text.
    pub fn record_for(&self, kind: &str, key: &str) -> Record {
        let hash = EntryId::derived(&[key.as_bytes()]);
        self.record(&format!("{kind}-{hash}.json"))
    }

    /// Whether `message` is told for the first time here. If that cannot be recorded, it is told again.
    pub fn is_first_time(&self, message: &str) -> bool {
        let hash = EntryId::derived(&[message.as_bytes()]);
        self.record("told-once.json")
            .update(|told: &mut BTreeSet<EntryId>| told.insert(hash))
            .unwrap_or(true)
    }
}

/// One value, as a JSON file.
#[derive(Debug, Clone)]
pub struct Record {
    path: Utf8PathBuf,
    records: Records,
}

impl Record {
    /// Its file.
    pub fn path(&self) -> &Utf8Path {
        &self.path
    }

    /// The value; `None` if the file is missing or damaged.
    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&read_limited(&self.path, MOST_BYTES).ok()?).ok()
    }

    /// Replaces the value in one step.
    pub fn save(&self, value: &impl Serialize) -> io::Result<()> {
        self.save_bytes(&serde_json::to_vec(value)?)
    }

    /// Replaces the file in one step, for content that is not JSON.
    pub(crate) fn save_bytes(&self, bytes: &[u8]) -> io::Result<()> {
        self.records.create()?;
        write_disposable(&self.path, bytes)
    }

    /// Changes the value under the folder's lock. If the lock stays taken it goes on without, and may lose a change.
    pub fn update<T: Default + Serialize + DeserializeOwned, R>(
        &self,
        change: impl FnOnce(&mut T) -> R,
    ) -> io::Result<R> {
        self.records.create()?;
        let _lock = FileLock::exclusive(self.records.folder.join("lock"), LOCK_WAIT);
        let mut value = self.load().unwrap_or_default();
        let answer = change(&mut value);
        write_disposable(&self.path, &serde_json::to_vec(&value)?)?;
        Ok(answer)
    }

    /// Removes the file, if it can.
    pub fn remove(&self) {
        let _ = std::fs::remove_file(&self.path);
    }
}
