//! The accounts database. The server and `admin` may have it open at once, so nothing of it is cached.

use std::str::FromStr;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use camino::Utf8Path;
use rusqlite::types::Type;
use rusqlite::{Connection, Params, Row, TransactionBehavior};

use crate::Error;

pub(crate) const FILE: &str = "accounts.db";
const FORMAT: i64 = 1;
/// An older mnemo passes over these tables, so the format stays.
const ADDED_TABLES: &str = "
    CREATE TABLE IF NOT EXISTS reviews(project TEXT PRIMARY KEY, review TEXT NOT NULL) STRICT;
    CREATE TABLE IF NOT EXISTS news_marks(account TEXT, project TEXT, mark TEXT NOT NULL, PRIMARY KEY(account, project)) STRICT";

#[derive(Debug)]
pub(crate) struct Database(Mutex<Connection>);

impl Database {
    pub(crate) fn open(path: &Utf8Path) -> Result<Self, Error> {
        create_private_file(path)?;
        let connection = Connection::open(path)?;
        connection.busy_timeout(Duration::from_secs(30))?;
        let format =
            |db: &Connection| match db.query_row("PRAGMA user_version", [], |row| row.get(0))? {
                found if found > FORMAT => Err(Error::NewerFormat {
                    path: path.to_string(),
                    found,
                }),
                found => Ok(found),
            };
        format(&connection)?;
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON",
        )?;
        let database = Self(Mutex::new(connection));
        database.write(|db| {
            if format(db)? == 0 {
                db.execute_batch(include_str!("schema.sql"))?;
                db.pragma_update(None, "user_version", FORMAT)?;
            }
            db.execute_batch(ADDED_TABLES)?;
            Ok(())
        })?;
        Ok(database)
    }

    pub(crate) fn read<T>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T, Error>,
    ) -> Result<T, Error> {
        work(&self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Keeps all of `work` or nothing, so a change and its audit entry stand together.
    pub(crate) fn write<T>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut connection = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let value = work(&transaction)?;
        transaction.commit()?;
        Ok(value)
    }
}

/// An existing file is not opened: closing it would drop this process's SQLite locks.
pub(crate) fn create_private_file(path: &Utf8Path) -> Result<(), Error> {
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => {
            Err(Error::io(path)(error))
        }
        _ => Ok(()),
    }
}

pub(crate) fn rows<T>(
    db: &Connection,
    sql: &str,
    values: impl Params,
    read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
) -> Result<Vec<T>, Error> {
    Ok(db
        .prepare_cached(sql)?
        .query_map(values, read)?
        .collect::<Result<_, _>>()?)
}

/// A column that holds a word or a key.
pub(crate) fn parsed<T: FromStr<Err = mnemo_entry::ParseError>>(
    row: &Row<'_>,
    column: usize,
) -> rusqlite::Result<T> {
    let text: String = row.get(column)?;
    text.parse().map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Text, Box::new(error))
    })
}
