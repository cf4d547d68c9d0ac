//! The SQLite file: making it, telling whether it is usable, and starting it again.
//!
//! It uses a rollback journal, since a write-ahead log makes every short-lived reader create and
//! remove two files. Nothing is flushed: the journal still protects against a killed process, and
//! what a power cut breaks is rebuilt.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::fs::FileLock;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use crate::IndexError;

/// The file's `application_id`. Count it up when a table changes, or the terms that a text gives.
const FORMAT: i32 = 0x6d6e_0013;
const SETTINGS: &str =
    "PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -8192";

#[derive(Debug)]
pub(crate) struct Database {
    connection: Connection,
    path: Option<Utf8PathBuf>,
    wait: Duration,
    searchable: bool,
    /// The `user_version` last seen: a random number that each rebuild draws anew.
    build: Option<i32>,
    met_damage: bool,
}

impl Database {
    pub(crate) fn open(path: &Utf8Path, wait: Duration) -> Result<Self, IndexError> {
        let wait = wait.min(Duration::from_secs(24 * 60 * 60));
        make_private(path)?;
        let connection = connect(path, wait).map_err(IndexError::from_sqlite)?;
        let path = Some(path.to_owned());
        let mut database = Self {
            connection,
            path,
            wait,
            searchable: true,
            build: None,
            met_damage: false,
        };
        database.build = database.usable_build()?;
        if database.build.is_none() {
            database.rebuild_unless(|_| true)?;
        }
        Ok(database)
    }

    pub(crate) fn in_memory(searchable: bool) -> Result<Self, IndexError> {
        let connection = Connection::open_in_memory().map_err(IndexError::from_sqlite)?;
        let wait = Duration::ZERO;
        let mut database = Self {
            connection,
            path: None,
            wait,
            searchable,
            build: None,
            met_damage: false,
        };
        database.create_tables().map_err(IndexError::from_sqlite)?;
        Ok(database)
    }

    pub(crate) fn build(&self) -> Option<i32> {
        self.build
    }

    /// Another way into the file, if there is a file.
    pub(crate) fn reader(&self) -> Option<Reader> {
        Some(Reader {
            path: self.path.clone()?,
            wait: self.wait,
            connection: None,
        })
    }

    pub(crate) fn is_searchable(&self) -> bool {
        self.searchable
    }

    pub(crate) fn reset(&mut self) -> Result<(), IndexError> {
        if self.path.is_none() {
            *self = Self::in_memory(self.searchable)?;
            return Ok(());
        }
        // Several processes meet the same damage. The later ones must not empty the file again
        // between the first one's update and its query.
        let (met_damage, damaged) = (self.met_damage, self.build);
        self.rebuild_unless(|build| met_damage && Some(build) != damaged)?;
        // Until this, the file and its write-ahead log still have the old pages, and with them a purged text.
        let checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)";
        let is_busy = self.connection.query_row(checkpoint, [], |row| row.get(0));
        match is_busy.map_err(IndexError::from_sqlite)? {
            true if !met_damage => Err(IndexError::Busy),
            _ => Ok(()),
        }
    }

    /// Runs `work` on one state of the file.
    pub(crate) fn read<T>(
        &mut self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, IndexError> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    /// Runs `work` as the only writer, and keeps all of it or nothing.
    pub(crate) fn write<T>(
        &mut self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, IndexError> {
        self.transact(TransactionBehavior::Immediate, work)
    }

    fn transact<T>(
        &mut self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, IndexError> {
        let mut work = Some(work);
        loop {
            let attempt = self
                .connection
                .transaction_with_behavior(behavior)
                .and_then(|transaction| {
                    let Some(build) = build_of(&transaction)? else {
                        return Ok(None);
                    };
                    self.build = Some(build);
                    let value = work.take().map(|work| work(&transaction)).transpose()?;
                    mnemo_host::fault::point("index-filled");
                    transaction.commit()?;
                    Ok(value)
                });
            match attempt.map_err(IndexError::from_sqlite) {
                Ok(Some(value)) => return Ok(value),
                // Another process is halfway through a rebuild, or is another version of mnemo.
                Ok(None) => self.rebuild_unless(|_| true)?,
                Err(error) => {
                    self.met_damage |= error.is_damaged();
                    return Err(error);
                }
            }
        }
    }

    /// The build of a file that has this format and a readable schema.
    fn usable_build(&mut self) -> Result<Option<i32>, IndexError> {
        let found = self.connection.execute_batch(SETTINGS);
        let found = found.and_then(|()| build_of(&*self.connection.transaction()?));
        match found.map_err(IndexError::from_sqlite) {
            Err(error) if error.is_damaged() => Ok(None),
            found => found,
        }
    }

    /// Empties the file in place, so that other processes' handles and locks stay valid. A usable
    /// file is left as it is when `keep` says so of its build.
    fn rebuild_unless(&mut self, keep: impl Fn(i32) -> bool) -> Result<(), IndexError> {
        let Some(path) = self.path.clone() else {
            return self.create_tables().map_err(IndexError::from_sqlite);
        };
        let lock = Utf8PathBuf::from(format!("{path}.lock"));
        make_private(&lock)?;
        let _lock =
            FileLock::exclusive(&lock, self.wait).map_err(|source| match source.kind() {
                io::ErrorKind::TimedOut => IndexError::Busy,
                _ => IndexError::Io {
                    path: lock.clone(),
                    source,
                },
            })?;
        make_private(&path)?;
        // The old connection may have cached damaged pages, or be open on a deleted file.
        self.connection = connect(&path, self.wait).map_err(IndexError::from_sqlite)?;
        match self.usable_build()? {
            Some(build) if keep(build) => self.build = Some(build),
            _ => {
                tracing::debug!(%path, "starting the search index anew");
                self.empty()
                    .and_then(|()| self.create_tables())
                    .map_err(IndexError::from_sqlite)?;
            }
        }
        self.met_damage = false;
        Ok(())
    }

    fn empty(&self) -> rusqlite::Result<()> {
        self.connection
            .set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true)?;
        let emptied = self.connection.execute_batch("VACUUM");
        self.connection
            .set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, false)?;
        emptied?;
        self.connection.execute_batch(SETTINGS)
    }

    fn create_tables(&mut self) -> rusqlite::Result<()> {
        let build = RandomState::new().hash_one(0) as i32;
        let transaction = self
            .connection
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        transaction.execute_batch(include_str!("schema.sql"))?;
        if self.searchable {
            transaction.execute_batch(include_str!("search/schema.sql"))?;
        }
        transaction.pragma_update(None, "application_id", FORMAT)?;
        transaction.pragma_update(None, "user_version", build)?;
        mnemo_host::fault::point("index-tables");
        transaction.commit()?;
        self.build = Some(build);
        Ok(())
    }
}

/// A connection that only queries.
#[derive(Debug)]
pub(crate) struct Reader {
    path: Utf8PathBuf,
    wait: Duration,
    connection: Option<Connection>,
}

impl Reader {
    /// `None` on any error, or if the file is not of this `build`. The next call then connects again.
    pub(crate) fn read<T>(
        &mut self,
        build: i32,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Option<T> {
        let mut connection = self.connection.take().or_else(|| {
            let connection = connect(&self.path, self.wait).ok()?;
            connection.execute_batch(SETTINGS).ok().map(|()| connection)
        })?;
        let transaction = connection.transaction().ok()?;
        let answer = (build_of(&transaction).ok()?? == build).then(|| work(&transaction))?;
        drop(transaction);
        self.connection = answer.is_ok().then_some(connection);
        answer.ok()
    }
}

fn connect(path: &Utf8Path, wait: Duration) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(wait)?;
    connection.set_prepared_statement_cache_capacity(48);
    // Otherwise SQLite compiles most statements again for each new value.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(connection)
}

fn build_of(connection: &Connection) -> rusqlite::Result<Option<i32>> {
    let read = |pragma| {
        connection
            .prepare_cached(pragma)?
            .query_row([], |row| row.get::<_, i32>(0))
    };
    (read("PRAGMA application_id")? == FORMAT)
        .then(|| read("PRAGMA user_version"))
        .transpose()
}

/// Makes sure that the file exists and that only its owner reads it. SQLite gives the journal the
/// same mode. An existing file is not opened: closing it would drop this process's SQLite locks.
fn make_private(path: &Utf8Path) -> Result<(), IndexError> {
    let made = match fs::metadata(path) {
        Ok(found) if found.is_file() => restrict(path, &found),
        Ok(_) => Err(io::Error::other("it is not a file")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => create(path),
        Err(error) => Err(error),
    };
    made.map_err(|source| IndexError::Io {
        path: path.to_owned(),
        source,
    })
}

fn create(path: &Utf8Path) -> io::Result<()> {
    let (mut folder, mut file) = (fs::DirBuilder::new(), fs::File::options());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        folder.mode(0o700);
        file.mode(0o600);
    }
    if let Some(parent) = path.parent() {
        folder.recursive(true).create(parent)?;
    }
    match file.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

#[cfg(unix)]
fn restrict(path: &Utf8Path, found: &fs::Metadata) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    if found.permissions().mode() & 0o077 == 0 {
        return Ok(());
    }
    fs::set_permissions(path, fs::Permissions::from_mode(0o600))
}

#[cfg(not(unix))]
fn restrict(_: &Utf8Path, _: &fs::Metadata) -> io::Result<()> {
    Ok(())
}
