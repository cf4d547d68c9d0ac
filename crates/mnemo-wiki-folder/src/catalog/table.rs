//! The catalog's rows by key, in an SQLite file that never changes once it is written.
//!
//! It is built in memory, flushed and renamed into place. So it is never torn, needs no journal or write-ahead
//! log, and has no free pages. Deleting the one file removes all that it held.

use std::error::Error;

use camino::Utf8Path;
use mnemo_entry::EntryId;
use mnemo_wiki::BatchId;
use rusqlite::types::Value;
use rusqlite::{Connection, MAIN_DB, OpenFlags, params};

use super::row::Row;
use crate::journal::Mark;

/// Count it up when the schema or the encoding of a row changes.
const FORMAT: i64 = 1;
/// `name`, `number` and `file` are set only for the current revision of a live entry.
const TABLES: &str = "
    CREATE TABLE coverage (format, catalog_len, catalog_sum, journal_len, journal_sum, highest_number);
    CREATE TABLE revisions (id, batch, name, number, file, encoded);";
const INDEXES: &str = "
    CREATE INDEX by_id ON revisions (id);
    CREATE INDEX by_batch ON revisions (batch);
    CREATE INDEX by_name ON revisions (name);
    CREATE INDEX by_number ON revisions (number);
    CREATE INDEX by_file ON revisions (file);";

/// What entries are looked up by. A name, a number or a file finds only a live entry.
#[derive(Clone, Copy)]
pub(crate) enum By<'a> {
    Id(EntryId),
    Batch(BatchId),
    Name(&'a str),
    Number(u32),
    File(&'a str),
}

/// How much of the wiki a table covers.
#[derive(Debug, Clone, Copy)]
pub(super) struct Coverage {
    /// The length of the catalog's file, and the checksum of its last block.
    pub(super) catalog: (u64, [u8; 8]),
    pub(super) journal: Mark,
    /// The highest number in a key that this wiki gave out.
    pub(super) highest_number: u32,
}

#[derive(Debug)]
pub(super) struct Table {
    connection: Connection,
    pub(super) coverage: Coverage,
}

impl Table {
    /// `None` if the file is missing, damaged or of another format.
    pub(super) fn open(path: &Utf8Path) -> Option<Self> {
        if !path.is_file() {
            return None;
        }
        // SQLite would take a relative path that starts with `file:` for a URI.
        let path = std::path::absolute(path).ok()?;
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags).ok()?;
        // In one lasting transaction, SQLite does not lock the file and check it for changes at each query.
        connection.execute_batch("BEGIN").ok()?;
        let query = "SELECT * FROM coverage WHERE format = ?";
        let coverage = connection.query_row(query, [FORMAT], |row| {
            Ok(Coverage {
                catalog: (row.get::<_, i64>(1)?.cast_unsigned(), row.get(2)?),
                journal: Mark {
                    offset: row.get::<_, i64>(3)?.cast_unsigned(),
                    sum: row.get(4)?,
                },
                highest_number: row.get(5)?,
            })
        });
        Some(Self {
            coverage: coverage.ok()?,
            connection,
        })
    }

    /// Replaces the file. Each row comes with whether it is the current revision of its entry, oldest first.
    pub(super) fn write<'a>(
        path: &Utf8Path,
        rows: impl Iterator<Item = (&'a Row, bool)>,
        coverage: Coverage,
    ) -> Result<(), Box<dyn Error>> {
        let mut connection = Connection::open_in_memory()?;
        // Otherwise sorting for an index would spill names into a temporary file.
        connection.execute_batch("PRAGMA temp_store = MEMORY")?;
        let transaction = connection.transaction()?;
        transaction.execute_batch(TABLES)?;
        transaction.execute(
            "INSERT INTO coverage VALUES (?, ?, ?, ?, ?, ?)",
            params![
                FORMAT,
                coverage.catalog.0.cast_signed(),
                coverage.catalog.1,
                coverage.journal.offset.cast_signed(),
                coverage.journal.sum,
                coverage.highest_number,
            ],
        )?;
        let mut insert = transaction.prepare("INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?)")?;
        let mut encoded = Vec::new();
        for (row, is_current) in rows {
            let live = Some(row).filter(|row| is_current && row.is_live());
            encoded.clear();
            row.encode(&mut encoded);
            insert.execute(params![
                row.id.to_bytes(),
                row.batch.to_bytes(),
                live.map(|row| row.name.to_lowercase()),
                live.map(|row| row.number),
                live.map(|row| &row.file),
                encoded,
            ])?;
        }
        drop(insert);
        transaction.execute_batch(INDEXES)?;
        transaction.commit()?;
        let bytes = connection.serialize(MAIN_DB)?;
        Ok(mnemo_host::fs::write_private(path, &*bytes)?)
    }

    /// The rows that fit, newest first. `None` if the file is damaged.
    pub(super) fn rows(&self, by: By<'_>) -> Option<Vec<Row>> {
        let (column, key): (_, Value) = match by {
            By::Id(id) => ("id", id.to_bytes().to_vec().into()),
            By::Batch(id) => ("batch", id.to_bytes().to_vec().into()),
            By::Name(name) => ("name", name.to_lowercase().into()),
            By::Number(number) => ("number", number.into()),
            By::File(file) => ("file", file.to_owned().into()),
        };
        let query = format!("SELECT encoded FROM revisions WHERE {column} = ? ORDER BY rowid DESC");
        let mut query = self.connection.prepare_cached(&query).ok()?;
        let found = query.query_map([key], |row| row.get::<_, Vec<u8>>(0));
        let decode = |bytes: rusqlite::Result<Vec<u8>>| Row::decode(&mut bytes.ok()?.as_slice());
        found.ok()?.map(decode).collect()
    }
}
