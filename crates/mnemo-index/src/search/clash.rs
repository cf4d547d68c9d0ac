//! Finds the entries that seem to contradict a given one, in a time that does not grow with the wiki.
//!
//! Each entry's [`Gist`] is filed under a few keys, and only the newest entries under a key are compared.

mod choice;
mod gist;

use std::collections::hash_map::Entry as Slot;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use mnemo_entry::Entry;
use rusqlite::{Connection, OptionalExtension, Result, params};

pub use self::gist::{Clash, Gist};
use super::ranking::passing;
use crate::{Filter, Row};

/// How many entries of one wiki are compared under one key.
const MOST_COMPARED: u32 = 24;
/// If more entries than this differ from one only in a number, they are a numbered list.
const MOST_NUMBERS: usize = 2;

/// Files these rows' entries anew. `None` takes one out.
pub(super) fn replace(
    db: &Connection,
    wiki: i64,
    entries: &BTreeMap<i64, Option<&Entry>>,
) -> Result<()> {
    for (n, entry) in entries {
        if db
            .prepare_cached("DELETE FROM gists WHERE n = ?")?
            .execute([n])?
            > 0
        {
            db.prepare_cached("DELETE FROM gist_keys WHERE entry = ?")?
                .execute([n])?;
        }
        // A part of a long file makes no single claim.
        let Some(entry) = entry.filter(|entry| !entry.is_part()) else {
            continue;
        };
        let gist = Gist::of(entry);
        let keys = gist.keys();
        if !keys.is_empty() {
            let json = serde_json::to_string(&gist).unwrap_or_default();
            db.prepare_cached("INSERT INTO gists VALUES(?, ?)")?
                .execute(params![n, json])?;
        }
        for key in keys {
            db.prepare_cached("INSERT OR IGNORE INTO gist_keys VALUES(?, ?, ?, ?)")?
                .execute(params![key, wiki, entry.updated.millis(), n])?;
        }
    }
    Ok(())
}

/// For each of `rows`, the entries that pass `filter` and seem to clash with it.
pub(crate) fn clashing(
    db: &Connection,
    rows: &[&Row],
    only_newer: bool,
    filter: &Filter,
) -> Result<Vec<Vec<Row>>> {
    let mut reader = Reader::new(db, &filter.wikis)?;
    let clashing = rows.iter().map(|row| {
        let others = reader.clashing_with(row, only_newer)?;
        if others.is_empty() {
            return Ok(Vec::new());
        }
        let others = passing(db, others.into_iter(), filter, usize::MAX)?;
        Ok(others.into_iter().map(|(_, row)| row).collect())
    });
    clashing.collect()
}

/// Remembers what it has read, since the rows of one brief share many keys.
struct Reader<'a> {
    db: &'a Connection,
    wikis: Vec<i64>,
    /// The date and the number of each entry under a key.
    filed: HashMap<String, Vec<(i64, i64)>>,
    gists: HashMap<i64, Gist>,
}

impl<'a> Reader<'a> {
    fn new(db: &'a Connection, labels: &[String]) -> Result<Self> {
        let mut statement = db.prepare_cached("SELECT n, label FROM wikis")?;
        let mut wikis = Vec::new();
        for wiki in statement.query_map([], |row| <(i64, String)>::try_from(row))? {
            let (n, label) = wiki?;
            wikis.extend((labels.is_empty() || labels.contains(&label)).then_some(n));
        }
        Ok(Self {
            db,
            wikis,
            filed: HashMap::new(),
            gists: HashMap::new(),
        })
    }

    fn clashing_with(&mut self, row: &Row, only_newer: bool) -> Result<Vec<i64>> {
        let sql =
            "SELECT n FROM entries JOIN gists USING(n) WHERE id = ? AND wiki = ? AND view IS ?";
        let own = (self.db.prepare_cached(sql)?)
            .query_row(params![row.id.to_bytes(), row.wiki, row.view], |row| {
                row.get(0)
            })
            .optional()?;
        let Some(own) = own else {
            return Ok(Vec::new());
        };
        let mut candidates = BTreeSet::new();
        for key in self.load(own)?.rival_keys() {
            candidates.extend(self.filed_under(key)?.iter().copied());
        }
        candidates.retain(|(_, other)| *other != own);
        let (mut clashing, mut by_number) = (Vec::new(), Vec::new());
        for (updated, other) in candidates.into_iter().rev() {
            // Older entries then matter only to tell a numbered list. A brief's entries are the newest, so this saves most reads.
            if only_newer && updated < row.updated.millis() && by_number.is_empty() {
                break;
            }
            self.load(other)?;
            match self.gists[&own].clash(&self.gists[&other]) {
                Some(Clash::Numbers(..)) => by_number.push(other),
                Some(_) => clashing.push(other),
                None => {}
            }
        }
        if by_number.len() <= MOST_NUMBERS {
            clashing.extend(by_number);
        }
        Ok(clashing)
    }

    fn load(&mut self, n: i64) -> Result<&Gist> {
        Ok(match self.gists.entry(n) {
            Slot::Occupied(known) => known.into_mut(),
            Slot::Vacant(new) => {
                let mut statement = self
                    .db
                    .prepare_cached("SELECT gist FROM gists WHERE n = ?")?;
                let json: String = statement.query_row([n], |row| row.get(0))?;
                new.insert(serde_json::from_str(&json).unwrap_or_default())
            }
        })
    }

    fn filed_under(&mut self, key: String) -> Result<&[(i64, i64)]> {
        Ok(match self.filed.entry(key) {
            Slot::Occupied(known) => known.into_mut(),
            Slot::Vacant(new) => {
                let sql = "SELECT updated, entry FROM gist_keys WHERE key = ? AND wiki = ? ORDER BY updated DESC, entry DESC LIMIT ?";
                let (mut statement, mut entries) = (self.db.prepare_cached(sql)?, Vec::new());
                for wiki in &self.wikis {
                    for entry in statement
                        .query_map(params![new.key(), wiki, MOST_COMPARED], |row| {
                            row.try_into()
                        })?
                    {
                        entries.push(entry?);
                    }
                }
                new.insert(entries)
            }
        })
    }
}
