//! Which entries hold a term, strongest first.
//!
//! FTS5 keeps the lists. Each token is a term and a digit for its strength in the entry, as in
//! `deploy!0`, so the strongest entries of a common term are read without touching the rest. That
//! keeps a query's cost flat as a wiki grows; FTS5's own `bm25()` visits every match.

use std::collections::BTreeMap;

use foldhash::HashMap;
use mnemo_entry::Entry;
use rusqlite::{Connection, OptionalExtension, Result, params};

use super::text::{Text, saturated};
use super::words::{fold, scan, stem};
use crate::sql::integer;

const STRENGTHS: u8 = 8;
/// Stands in for the average length, which is not known when an entry is written.
const USUAL_LENGTH: f64 = 300.0;

/// Puts each entry's text in the place of what its row had; `None` only removes.
pub(crate) fn replace(db: &Connection, entries: &BTreeMap<i64, Option<&Entry>>) -> Result<()> {
    let mut vocabulary = Vocabulary::default();
    let (mut tokens, mut count, mut length) = (String::new(), 0, 0);
    // Rows go in ascending order, since FTS5 starts a new segment whenever they do not.
    for (&n, entry) in entries {
        let new = entry.map(Text::of);
        if let Some((old, _)) = Text::read(db, n)? {
            if new.as_ref() == Some(&old) {
                continue;
            }
            length -= vocabulary.tokens(&old, -1, &mut tokens);
            count -= 1;
            let sql = "INSERT INTO words(words, rowid, tokens) VALUES('delete', ?, ?)";
            db.prepare_cached(sql)?.execute(params![n, tokens])?;
            db.prepare_cached("DELETE FROM texts WHERE n = ?")?
                .execute([n])?;
        }
        if let Some(new) = new {
            let words = vocabulary.tokens(&new, 1, &mut tokens);
            length += words;
            count += 1;
            db.prepare_cached("INSERT INTO words(rowid, tokens) VALUES(?, ?)")?
                .execute(params![n, tokens])?;
            new.write(db, n, words)?;
        }
    }
    db.execute(
        "UPDATE totals SET entries = entries + ?, length = length + ?",
        [count, length],
    )?;
    vocabulary.store(db)
}

/// The terms that one transaction has met.
#[derive(Default)]
struct Vocabulary {
    terms: Vec<Term>,
    by_term: HashMap<String, usize>,
    /// Spares folding and stemming for spellings of up to 16 bytes. They are packed into the key,
    /// since following a pointer for every word of every text is much of the time to index.
    by_spelling: HashMap<(u64, u64), usize>,
    /// Each term's weighted count in the text at hand.
    counts: Vec<f64>,
}

struct Term {
    text: String,
    /// How many more entries hold it than before.
    gained: i64,
}

impl Vocabulary {
    /// Writes the tokens of `text`, counts it as `gained` for each term, and gives its length in terms.
    fn tokens(&mut self, text: &Text<'_>, gained: i64, tokens: &mut String) -> i64 {
        let (mut met, mut length) = (Vec::new(), 0);
        for (field, content) in text.fields() {
            scan(content, |span, _| {
                let term = self.term(&content[span]);
                if self.counts[term] == 0.0 {
                    met.push(term);
                }
                self.counts[term] += field.weight();
                length += 1;
            });
        }
        tokens.clear();
        for term in met {
            let strength = saturated(
                std::mem::take(&mut self.counts[term]),
                length as f64 / USUAL_LENGTH,
            );
            let term = &mut self.terms[term];
            term.gained += gained;
            let weakness = (((1.0 - strength) * f64::from(STRENGTHS)) as u8).min(STRENGTHS - 1);
            tokens.push_str(&term.text);
            tokens.extend(['!', char::from(b'0' + weakness), ' ']);
        }
        length
    }

    fn term(&mut self, spelling: &str) -> usize {
        let pack = |bytes: &[u8]| {
            bytes
                .iter()
                .fold(0, |packed, &byte| packed << 8 | u64::from(byte))
        };
        let (head, tail) = spelling.as_bytes().split_at(spelling.len().min(8));
        let packed = (tail.len() <= 8).then(|| (pack(head), pack(tail)));
        if let Some(&term) = packed.and_then(|packed| self.by_spelling.get(&packed)) {
            return term;
        }
        let mut folded = String::new();
        fold(spelling, &mut folded);
        let term = *self
            .by_term
            .entry(stem(&folded).into_owned())
            .or_insert_with_key(|text| {
                self.terms.push(Term {
                    text: text.clone(),
                    gained: 0,
                });
                self.counts.push(0.0);
                self.terms.len() - 1
            });
        self.by_spelling.extend(packed.map(|packed| (packed, term)));
        term
    }

    fn store(mut self, db: &Connection) -> Result<()> {
        self.terms.retain(|term| term.gained != 0);
        self.terms.sort_unstable_by(|a, b| a.text.cmp(&b.text));
        let mut add = db.prepare(
            "INSERT INTO terms VALUES(?1, ?2) ON CONFLICT DO UPDATE SET entries = entries + ?2",
        )?;
        for term in &self.terms {
            add.execute(params![term.text, term.gained])?;
            if term.gained < 0 {
                db.prepare_cached("DELETE FROM terms WHERE term = ? AND entries <= 0")?
                    .execute([&term.text])?;
            }
        }
        Ok(())
    }
}

/// How many entries hold `term`.
pub(super) fn entries_with(db: &Connection, term: &str) -> Result<u32> {
    let mut statement = db.prepare_cached("SELECT entries FROM terms WHERE term = ?")?;
    Ok(statement
        .query_row([term], |row| row.get(0))
        .optional()?
        .unwrap_or(0))
}

/// Calls `each` with the rows in which `term` is strongest, and its rough strength (0 to 1) there.
pub(super) fn strongest(
    db: &Connection,
    term: &str,
    most: usize,
    mut each: impl FnMut(i64, f64),
) -> Result<()> {
    let mut statement =
        db.prepare_cached("SELECT term, doc FROM postings WHERE term >= ? AND term <= ? LIMIT ?")?;
    let mut rows = statement.query(params![
        format!("{term}!0"),
        format!("{term}!9"),
        integer(most)
    ])?;
    while let Some(row) = rows.next()? {
        let weakness = row
            .get_ref(0)?
            .as_bytes()?
            .last()
            .map_or(0, |digit| digit.saturating_sub(b'0'));
        each(
            row.get(1)?,
            1.0 - (f64::from(weakness) + 0.5) / f64::from(STRENGTHS),
        );
    }
    Ok(())
}
