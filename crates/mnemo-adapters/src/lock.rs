//! The lock that Claude Code takes to change `.claude.json`: a folder beside that file.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};

use crate::Error;

/// A holder keeps the folder's time fresh, so an older one was left by a crash.
const STALE: Duration = Duration::from_secs(10);
const WAIT: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_millis(20);

pub(crate) struct FolderLock(Utf8PathBuf);

impl FolderLock {
    pub(crate) fn beside(file: &Utf8Path) -> Result<Self, Error> {
        let (folder, start) = (Utf8PathBuf::from(format!("{file}.lock")), Instant::now());
        file.parent()
            .map(std::fs::create_dir_all)
            .transpose()
            .map_err(Error::unusable(file))?;
        while start.elapsed() < WAIT {
            match std::fs::create_dir(&folder) {
                Ok(()) => return Ok(Self(folder)),
                Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                    return Err(Error::unusable(file)(error));
                }
                Err(_) => {}
            }
            let time = folder.metadata().and_then(|folder| folder.modified());
            if time.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > STALE)) {
                let _ = std::fs::remove_dir(&folder);
            }
            std::thread::sleep(PAUSE);
        }
        Err(Error {
            problem: format!("Claude Code holds the lock on {file}"),
            fix: format!("run the command again; if no Claude Code is running, remove {folder}"),
        })
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir(&self.0);
    }
}
