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
        let start = Instant::now();
        Self::take(file, || {
            std::thread::sleep(PAUSE);
            start.elapsed() < WAIT
        })
    }

    /// While another holds the lock, `wait` pauses and says whether to try again.
    fn take(file: &Utf8Path, mut wait: impl FnMut() -> bool) -> Result<Self, Error> {
        let folder = Utf8PathBuf::from(format!("{file}.lock"));
        file.parent()
            .map(std::fs::create_dir_all)
            .transpose()
            .map_err(Error::unusable(file))?;
        loop {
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
            if !wait() {
                break;
            }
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

#[cfg(all(test, unix))]
mod tests {
    use std::time::SystemTime;

    use mnemo_testkit::Sandbox;

    use super::*;

    #[test]
    fn it_waits_for_a_holder_and_never_takes_a_fresh_lock() {
        let sandbox = Sandbox::new();
        let [file, lock] =
            [".claude.json", ".claude.json.lock"].map(|name| sandbox.home().join(name));
        std::fs::create_dir(&lock).unwrap();
        // However slow this test is, the lock does not go stale.
        let tomorrow = SystemTime::now() + Duration::from_secs(86_400);
        std::fs::File::open(&lock)
            .unwrap()
            .set_modified(tomorrow)
            .unwrap();

        let refused = FolderLock::take(&file, || false).err().unwrap();
        assert!(refused.fix.contains(lock.as_str()) && lock.exists());

        let mut waits = 0;
        let held = FolderLock::take(&file, || {
            waits += 1;
            waits < 3 || std::fs::remove_dir(&lock).is_ok()
        });
        assert!(held.is_ok() && waits == 3 && lock.exists());
        drop(held);
        assert!(!lock.exists());
    }
}
