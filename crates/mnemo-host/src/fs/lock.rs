use std::fs::{File, TryLockError};
use std::io::{Error, ErrorKind, Result};
use std::path::Path;
use std::time::{Duration, Instant};

const FIRST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

type Attempt = fn(&File) -> std::result::Result<(), TryLockError>;

/// An operating-system lock on a file, held until it is dropped or the process ends.
///
/// The lock file is created if it is missing (its folder is not) and is never removed.
#[derive(Debug)]
#[must_use = "the lock is released when this is dropped"]
pub struct FileLock {
    file: File,
}

impl FileLock {
    /// Takes the lock alone. Gives [`ErrorKind::TimedOut`] if others hold it for all of `timeout`.
    pub fn exclusive(path: impl AsRef<Path>, timeout: Duration) -> Result<Self> {
        Self::acquire(open(path.as_ref())?, timeout, File::try_lock)
    }

    /// Takes the lock beside other readers, waiting as [`exclusive`](Self::exclusive) does.
    pub fn shared(path: impl AsRef<Path>, timeout: Duration) -> Result<Self> {
        let path = path.as_ref();
        // A reader may have no right to write here.
        let file = open(path).or_else(|error| File::open(path).map_err(|_| error))?;
        Self::acquire(file, timeout, File::try_lock_shared)
    }

    fn acquire(file: File, timeout: Duration, attempt: Attempt) -> Result<Self> {
        let start = Instant::now();
        let mut pause = FIRST_PAUSE;
        loop {
            match attempt(&file) {
                Ok(()) => return Ok(Self { file }),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) => {}
            }
            let left = timeout.saturating_sub(start.elapsed());
            if left.is_zero() {
                let message = format!("another process still holds the lock after {timeout:?}");
                return Err(Error::new(ErrorKind::TimedOut, message));
            }
            std::thread::sleep(pause.min(left));
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread has just forked shares the lock.
        let _ = self.file.unlock();
    }
}

fn open(path: &Path) -> Result<File> {
    File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
}
