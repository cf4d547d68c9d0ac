//! The stored vectors: a disposable file beside the index, one row for each entry.

use std::collections::HashMap;
use std::time::Duration;

use mnemo_entry::{EntryId, ProjectKey};
use mnemo_host::fs::{create_private_dir, write_private};
use mnemo_index::Row;
use mnemo_local::{Embeddings, Local};
use rusqlite::{Connection, ErrorCode, params};

use super::endpoint::Vector;
use super::error::Error;

const SCHEMA: &str = "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS vectors(id PRIMARY KEY, revision, size, passages) WITHOUT ROWID";

pub(crate) struct Vectors(Connection);

impl Vectors {
    /// Vectors of two models cannot be compared, so each model, and each way of cutting passages, has its own file.
    pub(crate) fn open(
        local: &Local,
        project: Option<&ProjectKey>,
        config: &Embeddings,
    ) -> Result<Self, Error> {
        let model = EntryId::derived(&[
            b"passages 1",
            config.model.as_bytes(),
            config.document_prefix.as_bytes(),
        ]);
        let folder = local.data().indexes();
        let path = local.data().vectors(&local.cache_name(project), model);
        let empty = || {
            create_private_dir(&folder)
                .and_then(|()| write_private(&path, ""))
                .map_err(|error| Error::Storage(format!("{path}: {error}")))
        };
        let connect = || {
            let connection = Connection::open(&path)?;
            connection.busy_timeout(Duration::from_secs(2))?;
            connection.execute_batch(SCHEMA).map(|()| connection)
        };
        if !path.exists() {
            empty()?;
        }
        match connect() {
            Err(error)
                if matches!(
                    error.sqlite_error_code(),
                    Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt)
                ) =>
            {
                empty().and_then(|()| Ok(Self(connect()?)))
            }
            opened => Ok(Self(opened?)),
        }
    }

    /// The revision that each entry was embedded at.
    pub(crate) fn revisions(&self) -> Result<HashMap<EntryId, [u8; 16]>, Error> {
        let mut statement = self.0.prepare("SELECT id, revision FROM vectors")?;
        Ok(statement
            .query_map([], |row| {
                Ok((EntryId::from_bytes(row.get(0)?), row.get(1)?))
            })?
            .collect::<Result<_, _>>()?)
    }

    pub(crate) fn put(&self, row: &Row, passages: &[Vector]) -> Result<(), Error> {
        let bytes: Vec<u8> = passages
            .iter()
            .flatten()
            .map(|value| value.cast_unsigned())
            .collect();
        let size = passages.first().map_or(0, Vec::len) as i64;
        self.0.execute(
            "INSERT OR REPLACE INTO vectors VALUES(?, ?, ?, ?)",
            params![row.id.to_bytes(), row.revision.to_bytes(), size, bytes],
        )?;
        Ok(())
    }

    pub(crate) fn remove(&self, id: EntryId) -> Result<(), Error> {
        Ok(self
            .0
            .execute("DELETE FROM vectors WHERE id = ?", [id.to_bytes()])
            .map(drop)?)
    }

    /// For each entry: its revision, and the cosine of the passage that is nearest to `query`.
    pub(crate) fn nearness(
        &self,
        query: &Vector,
    ) -> Result<HashMap<EntryId, ([u8; 16], f64)>, Error> {
        let own: f64 = query.iter().map(|&value| f64::from(value).powi(2)).sum();
        let cosine = |passage: &[u8]| {
            let pairs = passage
                .iter()
                .zip(query)
                .map(|(&theirs, &ours)| (i64::from(theirs.cast_signed()), i64::from(ours)));
            let (dot, square) = pairs.fold((0, 0), |(dot, square), (theirs, ours)| {
                (dot + theirs * ours, square + theirs * theirs)
            });
            dot as f64 / (own * square as f64).sqrt().max(1.0)
        };
        let mut statement = self
            .0
            .prepare("SELECT id, revision, passages FROM vectors WHERE size = ?")?;
        let rows = statement.query_map([query.len() as i64], |row| {
            let nearest = row
                .get_ref(2)?
                .as_blob()?
                .chunks(query.len().max(1))
                .map(cosine)
                .fold(0.0, f64::max);
            Ok((EntryId::from_bytes(row.get(0)?), (row.get(1)?, nearest)))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}
