//! The wikis that a query may see. How rare a term is, and which spellings there are, depend on these alone.

use rusqlite::{Connection, Result, params};

pub(crate) struct Corpus<'a> {
    db: &'a Connection,
    /// Their numbers, as a list in SQL.
    wikis: String,
    /// How many entries they have, and how many terms those have in all.
    pub(super) entries: f64,
    pub(super) length: f64,
}

impl std::ops::Deref for Corpus<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.db
    }
}

impl<'a> Corpus<'a> {
    /// The wikis with these labels, or all without any.
    pub(crate) fn of(db: &'a Connection, labels: &[String]) -> Result<Self> {
        let mut statement = db.prepare_cached("SELECT n, label, entries, length FROM wikis")?;
        let (mut numbers, mut entries, mut length) = (Vec::new(), 0.0, 0.0);
        for wiki in statement.query_map([], |row| <(i64, String, f64, f64)>::try_from(row))? {
            let wiki = wiki?;
            if labels.is_empty() || labels.contains(&wiki.1) {
                numbers.push(wiki.0.to_string());
                (entries, length) = (entries + wiki.2, length + wiki.3);
            }
        }
        Ok(Self {
            db,
            wikis: numbers.join(","),
            entries,
            length,
        })
    }

    /// How many entries hold `term`.
    pub(super) fn entries_with(&self, term: &str) -> Result<u32> {
        let sql = format!(
            "SELECT coalesce(sum(entries), 0) FROM terms WHERE term = ? AND +wiki IN ({})",
            self.wikis
        );
        self.prepare_cached(&sql)?
            .query_row([term], |row| row.get(0))
    }

    /// Calls `each` with the terms that start with `start`, each with its number of entries.
    pub(super) fn starting_with(&self, start: &str, mut each: impl FnMut(&str, u32)) -> Result<()> {
        /// Bounds the work in a vocabulary that is full of hashes.
        const MOST_READ: i64 = 20_000;
        let sql = format!(
            "SELECT term, sum(entries) FROM terms WHERE term >= ? AND term < ? AND +wiki IN ({}) GROUP BY term LIMIT ?",
            self.wikis
        );
        let mut statement = self.prepare_cached(&sql)?;
        let mut rows =
            statement.query(params![start, format!("{start}{}", char::MAX), MOST_READ])?;
        while let Some(row) = rows.next()? {
            each(row.get_ref(0)?.as_str()?, row.get(1)?);
        }
        Ok(())
    }
}
