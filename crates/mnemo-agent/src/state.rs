//! The little that hooks keep between calls. Losing it costs at most one repeated message.

use std::time::{Duration, SystemTime};

use camino::Utf8PathBuf;
use mnemo_entry::EntryId;
use mnemo_host::fs::{FileLock, create_private_dir, read_limited};
use mnemo_local::Local;
use serde::Serialize;
use serde::de::DeserializeOwned;

const KEPT: Duration = Duration::from_secs(60 * 86_400);
const WAIT: Duration = Duration::from_millis(300);

pub(crate) struct StateFile(Utf8PathBuf);

impl StateFile {
    /// The file for one chat, or for a subagent's run in it. The ids come from outside, so only their hash names the file.
    pub(crate) fn of_chat(host: &mnemo_host::Host, chat: &str, run: &str) -> Self {
        let data_dir = Local::data_dir_of(host);
        // A hook may be the first to write there.
        let _ = Local::prepare_data_dir(host, &data_dir);
        Self(data_dir.join(format!(
            "chats/{}.json",
            EntryId::derived(&[chat.as_bytes(), run.as_bytes()])
        )))
    }

    /// The file for the completion check of one memory folder.
    pub(crate) fn of_folder(local: &Local, folder: &str) -> Self {
        Self(local.data_dir().join(format!(
            "checks/{}.json",
            EntryId::derived(&[folder.as_bytes()])
        )))
    }

    /// The file for the last brief of one desk, project, area and audience.
    pub(crate) fn of_brief(local: &Local, reader: &str) -> Self {
        Self(local.data_dir().join(format!(
            "chats/brief-{}.json",
            EntryId::derived(&[reader.as_bytes(), local.desk_dir().as_str().as_bytes()])
        )))
    }

    pub(crate) fn load<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&read_limited(&self.0, 64 << 20).ok()?).ok()
    }

    /// Replaces the file in one step. It is not flushed: a prompt must not wait for the disk.
    pub(crate) fn save(&self, state: &impl Serialize) -> Result<(), mnemo_local::Error> {
        let write = || mnemo_host::fs::write_disposable(&self.0, &serde_json::to_vec(state)?);
        write().map_err(|source| {
            mnemo_orchestrator::Error::Io {
                path: self.0.clone(),
                source,
            }
            .into()
        })
    }

    /// Changes the state while no other hook does.
    pub(crate) fn update<S: Default + Serialize + DeserializeOwned, T>(
        &self,
        change: impl FnOnce(&mut S) -> T,
    ) -> Result<T, mnemo_local::Error> {
        let _ = self.0.parent().map(create_private_dir);
        // Without the lock, the worst is a repeated note.
        let _lock = FileLock::exclusive(self.0.with_file_name("lock"), WAIT);
        let mut state = self.load().unwrap_or_default();
        let answer = change(&mut state);
        self.save(&state).map(|()| answer)
    }

    pub(crate) fn remove(&self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

/// Removes the files of chats that ended long ago.
pub(crate) fn sweep(local: &Local) {
    let is_old = |time: SystemTime| time.elapsed().is_ok_and(|age| age > KEPT);
    for file in std::fs::read_dir(local.data_dir().join("chats"))
        .into_iter()
        .flatten()
        .flatten()
    {
        if file
            .metadata()
            .and_then(|file| file.modified())
            .is_ok_and(is_old)
        {
            let _ = std::fs::remove_file(file.path());
        }
    }
}
