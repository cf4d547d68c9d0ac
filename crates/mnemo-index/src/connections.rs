//! Lets the threads of one process query the file side by side, and write to it in turn.

use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::{Mutex, RwLock};
use rusqlite::Connection;

use crate::IndexError;
use crate::database::{Database, Reader};

/// Each has a page cache of its own.
const MOST_CONNECTIONS: usize = 4;

/// The locks are fair, so that no request to a busy server waits much longer than the others.
#[derive(Debug)]
pub(crate) struct Connections {
    /// The build that `first` last wrote to. Queries share the lock: at SQLite's own, threads would poll.
    turn: RwLock<Option<i32>>,
    first: Mutex<Database>,
    /// These connect only once `first` is found busy.
    readers: Vec<Mutex<Reader>>,
    next: AtomicUsize,
}

impl Connections {
    pub(crate) fn new(database: Database) -> Self {
        let readers = std::iter::repeat_with(|| database.reader()).map_while(|reader| reader);
        Self {
            turn: RwLock::new(database.build()),
            readers: readers.take(MOST_CONNECTIONS - 1).map(Mutex::new).collect(),
            first: Mutex::new(database),
            next: AtomicUsize::new(0),
        }
    }

    /// Runs `work` on one state of the file.
    pub(crate) fn read<T>(
        &self,
        work: impl Fn(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, IndexError> {
        let build = self.turn.read();
        if let Some(mut first) = self.first.try_lock() {
            return first.read(work);
        }
        let queue = || {
            let next = self.next.fetch_add(1, Ordering::Relaxed) % MOST_CONNECTIONS;
            self.readers.get(next).map(Mutex::lock)
        };
        let reader = self.readers.iter().find_map(Mutex::try_lock).or_else(queue);
        // Only the first connection reports an error, or starts the file again.
        match reader.and_then(|mut reader| reader.read((*build)?, &work)) {
            Some(answer) => Ok(answer),
            None => self.first.lock().read(work),
        }
    }

    /// Runs `work` while no other thread uses the file.
    pub(crate) fn alone<T>(&self, work: impl FnOnce(&mut Database) -> T) -> T {
        let (mut build, mut first) = (self.turn.write(), self.first.lock());
        let done = work(&mut first);
        *build = first.build();
        done
    }
}
