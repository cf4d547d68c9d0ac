//! Finds the entries that seem to contradict a given one, in a time that does not grow with the wiki.
//!
//! Each entry's [`Gist`] is filed under a few keys, and only the newest entries under a key are compared.

mod choice;
mod gist;
mod reading;

use std::collections::BTreeMap;
use std::collections::hash_map::Entry as Slot;

use foldhash::{HashMap, HashSet};
use mnemo_entry::Entry;
use rusqlite::{Connection, OptionalExtension, Result, params};

pub use self::gist::{Clash, Gist};
use self::reading::Lexicon;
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
    let mut take = db.prepare_cached("SELECT updated, gist FROM gists WHERE n = ?")?;
    let mut put = db.prepare_cached("INSERT INTO gists VALUES(?, ?, ?)")?;
    let mut file = db.prepare_cached("INSERT OR IGNORE INTO gist_keys VALUES(?, ?, ?, ?)")?;
    let mut lexicon = Lexicon::default();
    for (n, entry) in entries {
        let old = take.query_row([n], |row| <(i64, String)>::try_from(row));
        if let Some((updated, json)) = old.optional()? {
            let sql =
                "DELETE FROM gist_keys WHERE key = ? AND wiki = ? AND updated = ? AND entry = ?";
            for key in parse(&json).keys() {
                db.prepare_cached(sql)?
                    .execute(params![key, wiki, updated, n])?;
            }
            db.prepare_cached("DELETE FROM gists WHERE n = ?")?
                .execute([n])?;
        }
        // A part of a long file makes no single claim.
        let Some(entry) = entry.filter(|entry| !entry.is_part()) else {
            continue;
        };
        let (gist, updated) = (
            Gist::with_lexicon(entry, &mut lexicon),
            entry.updated.millis(),
        );
        let keys = gist.keys();
        if !keys.is_empty() {
            let json = serde_json::to_string(&gist).unwrap_or_default();
            put.execute(params![n, updated, json])?;
        }
        for key in keys {
            file.execute(params![key, wiki, updated, n])?;
        }
    }
    Ok(())
}

fn parse(json: &str) -> Gist {
    serde_json::from_str(json).unwrap_or_default()
}

/// For each of `rows`, the entries that pass `filter` and seem to clash with it.
/// `only_newer` may leave out those that were last changed before it can have made its claim.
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
        let others = passing(db, others, filter, usize::MAX)?;
        Ok(others.into_iter().map(|(_, row)| row).collect())
    });
    clashing.collect()
}

/// The newest entries under a key, as far back as they were asked for.
struct Filed {
    since: i64,
    /// The date and the number of each.
    entries: Vec<(i64, i64)>,
}

/// Remembers what it has read, since the rows of one brief share many keys.
struct Reader<'a> {
    db: &'a Connection,
    wikis: Vec<i64>,
    filed: HashMap<String, Filed>,
    gists: HashMap<i64, Gist>,
}

impl<'a> Reader<'a> {
    fn new(db: &'a Connection, labels: &[String]) -> Result<Self> {
        let mut statement = db.prepare_cached("SELECT n, label FROM wikis WHERE entries > 0")?;
        let mut wikis = Vec::new();
        for wiki in statement.query_map([], |row| <(i64, String)>::try_from(row))? {
            let (n, label) = wiki?;
            wikis.extend((labels.is_empty() || labels.contains(&label)).then_some(n));
        }
        Ok(Self {
            db,
            wikis,
            filed: HashMap::default(),
            gists: HashMap::default(),
        })
    }

    fn clashing_with(&mut self, row: &Row, only_newer: bool) -> Result<Vec<i64>> {
        let sql = "SELECT n, EXISTS(SELECT 1 FROM entries WHERE successor = ?1) \
            FROM entries JOIN gists USING(n) WHERE id = ?1 AND wiki = ?2 AND view IS ?3";
        let own = (self.db.prepare_cached(sql)?)
            .query_row(params![row.id.to_bytes(), row.wiki, row.view], |row| {
                <(i64, bool)>::try_from(row)
            })
            .optional()?;
        let Some((own, has_predecessor)) = own else {
            return Ok(Vec::new());
        };
        // A brief's entries are the newest, so this saves most reads.
        if only_newer && !has_predecessor {
            let since = row.created.min(row.updated).millis();
            let (clashing, by_number) = self.compare(own, since)?;
            // Only the older entries tell whether it is a numbered list.
            if by_number.is_empty() || by_number.len() > MOST_NUMBERS {
                return Ok(clashing);
            }
        }
        let (mut clashing, by_number) = self.compare(own, i64::MIN)?;
        if by_number.len() <= MOST_NUMBERS {
            clashing.extend(by_number);
        }
        Ok(clashing)
    }

    /// The entries from `since` on that clash with `own` in words, and the first few that do in a number.
    fn compare(&mut self, own: i64, since: i64) -> Result<(Vec<i64>, Vec<i64>)> {
        let mut candidates = Vec::new();
        for key in self.load(own)?.rival_keys() {
            candidates.extend_from_slice(self.filed_under(key, since)?);
        }
        let mut met = HashSet::default();
        let (mut clashing, mut by_number) = (Vec::new(), Vec::new());
        for (updated, other) in candidates {
            if updated < since || other == own || !met.insert(other) {
                continue;
            }
            self.load(other)?;
            let (ours, theirs) = (&self.gists[&own], &self.gists[&other]);
            if by_number.len() > MOST_NUMBERS && !ours.may_clash_in_words(theirs) {
                continue;
            }
            match ours.clash(theirs) {
                Some(Clash::Numbers(..)) => by_number.push(other),
                Some(_) => clashing.push(other),
                None => {}
            }
        }
        Ok((clashing, by_number))
    }

    fn load(&mut self, n: i64) -> Result<&Gist> {
        Ok(match self.gists.entry(n) {
            Slot::Occupied(known) => known.into_mut(),
            Slot::Vacant(new) => {
                let mut statement = self
                    .db
                    .prepare_cached("SELECT gist FROM gists WHERE n = ?")?;
                let json: Option<String> = statement.query_row([n], |row| row.get(0)).optional()?;
                new.insert(parse(&json.unwrap_or_default()))
            }
        })
    }

    /// It may give entries from before `since` too.
    fn filed_under(&mut self, key: String, since: i64) -> Result<&[(i64, i64)]> {
        if self.filed.get(&key).is_none_or(|known| known.since > since) {
            let sql = "SELECT updated, entry FROM gist_keys WHERE key = ? AND wiki = ? AND updated >= ? \
                ORDER BY updated DESC, entry DESC LIMIT ?";
            let (mut statement, mut entries) = (self.db.prepare_cached(sql)?, Vec::new());
            for wiki in &self.wikis {
                let values = params![key, wiki, since, MOST_COMPARED];
                for entry in statement.query_map(values, |row| row.try_into())? {
                    entries.push(entry?);
                }
            }
            // An earlier date would add nothing if every wiki gave all that it may.
            let is_full = entries.len() == MOST_COMPARED as usize * self.wikis.len();
            let since = if is_full { i64::MIN } else { since };
            self.filed.insert(key.clone(), Filed { since, entries });
        }
        Ok(&self.filed[&key].entries)
    }
}
