//! Which entries hold a term, strongest first.
//!
//! Rows are grouped in segments of 1,024, and each term has one list a segment, of two bytes an
//! entry: its place in the segment, and the term's strength there. A write changes only its own
//! segment's lists, and a query ranks without reading any text. Keeping the
//! same lists in FTS5 costs a quarter of an import's time.

use std::collections::BTreeMap;

use foldhash::HashMap;
use mnemo_entry::Entry;
use rusqlite::{Connection, OptionalExtension, Result, ToSql, params_from_iter};

use super::buckets;
use super::text::{Text, saturated};
use super::words::{fold, scan, stem};

const STRENGTHS: u8 = 8;
const SEGMENT_ROWS: i64 = 1024;
const STATEMENT_TERMS: usize = 64;
/// Stands in for the average length, which is not known when an entry is written.
const USUAL_LENGTH: f64 = 300.0;

/// Puts each entry's text in the place of what its row had; `None` only removes.
pub(crate) fn replace(db: &Connection, entries: &BTreeMap<i64, Option<&Entry>>) -> Result<()> {
    let mut vocabulary = Vocabulary::default();
    let (mut count, mut length, mut segment) = (0, 0, 0);
    for (&n, entry) in entries {
        if n / SEGMENT_ROWS != segment {
            vocabulary.store_lists(db, segment)?;
            segment = n / SEGMENT_ROWS;
        }
        let place = (n % SEGMENT_ROWS) as u16;
        let new = entry.map(Text::of);
        if let Some((old, _)) = Text::read(db, n)? {
            if new.as_ref() == Some(&old) {
                continue;
            }
            length -= vocabulary.count(&old, |term, _| {
                term.gained -= 1;
                term.removed.push(place);
            });
            count -= 1;
            db.prepare_cached("DELETE FROM texts WHERE n = ?")?
                .execute([n])?;
        }
        if let Some(new) = new {
            let words = vocabulary.count(&new, |term, weakness| {
                term.gained += 1;
                term.added
                    .extend((place * u16::from(STRENGTHS) + u16::from(weakness)).to_le_bytes());
            });
            length += words;
            count += 1;
            new.write(db, n, words)?;
        }
    }
    vocabulary.store_lists(db, segment)?;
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
    /// For the segment at hand: what its list gains, and the places that it loses, in order.
    added: Vec<u8>,
    removed: Vec<u16>,
}

impl Vocabulary {
    /// Calls `each` with every term of `text` and its weakness there, and gives the text's length in terms.
    fn count(&mut self, text: &Text<'_>, mut each: impl FnMut(&mut Term, u8)) -> i64 {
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
        for term in met {
            let strength = saturated(
                std::mem::take(&mut self.counts[term]),
                length as f64 / USUAL_LENGTH,
            );
            let weakness = (((1.0 - strength) * f64::from(STRENGTHS)) as u8).min(STRENGTHS - 1);
            each(&mut self.terms[term], weakness);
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
                    added: Vec::new(),
                    removed: Vec::new(),
                });
                self.counts.push(0.0);
                self.terms.len() - 1
            });
        self.by_spelling.extend(packed.map(|packed| (packed, term)));
        term
    }

    fn store_lists(&mut self, db: &Connection, segment: i64) -> Result<()> {
        let mut changed: Vec<(i64, &mut Term)> = (self.terms.iter_mut())
            .filter(|term| !term.added.is_empty() || !term.removed.is_empty())
            .map(|term| (buckets::bucket(segment, &term.text), term))
            .collect();
        changed.sort_unstable_by_key(|(bucket, _)| *bucket);
        for terms in changed.chunk_by(|one, other| one.0 == other.0) {
            let named = terms.iter().map(|(_, term)| (term.text.as_str(), term));
            buckets::rewrite(db, terms[0].0, named, |term, list| {
                if !term.removed.is_empty() {
                    let kept = (list.as_chunks().0.iter()).filter(|posting| {
                        term.removed.binary_search(&unpack(**posting).0).is_err()
                    });
                    *list = kept.flatten().copied().collect();
                }
                list.extend_from_slice(&term.added);
            })?;
        }
        for (_, term) in changed {
            term.added.clear();
            term.removed.clear();
        }
        Ok(())
    }

    fn store(mut self, db: &Connection) -> Result<()> {
        self.terms.retain(|term| term.gained != 0);
        self.terms.sort_unstable_by(|a, b| a.text.cmp(&b.text));
        // SQLite copies each page that such a statement touches, so one takes many neighbouring terms.
        let (many, rest) =
            (self.terms).split_at(self.terms.len() / STATEMENT_TERMS * STATEMENT_TERMS);
        for terms in many.chunks(STATEMENT_TERMS).chain(rest.chunks(1)) {
            let rows = vec!["(?,?)"; terms.len()].join(",");
            let sql = format!(
                "INSERT INTO terms VALUES {rows} ON CONFLICT DO UPDATE SET entries = entries + excluded.entries"
            );
            let values = terms
                .iter()
                .flat_map(|term| [&term.text as &dyn ToSql, &term.gained]);
            db.prepare_cached(&sql)?.execute(params_from_iter(values))?;
        }
        for term in self.terms.iter().filter(|term| term.gained < 0) {
            db.prepare_cached("DELETE FROM terms WHERE term = ? AND entries <= 0")?
                .execute([&term.text])?;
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
    let mut by_weakness: [Vec<i64>; STRENGTHS as usize] = Default::default();
    buckets::lists_of(db, term, |segment, list| {
        for posting in list.as_chunks().0 {
            let (place, weakness) = unpack(*posting);
            by_weakness[usize::from(weakness)].push(segment * SEGMENT_ROWS + i64::from(place));
        }
    })?;
    let ranked = (0..STRENGTHS)
        .zip(&by_weakness)
        .flat_map(|(weakness, rows)| rows.iter().map(move |n| (*n, weakness)));
    for (n, weakness) in ranked.take(most) {
        each(n, 1.0 - (f64::from(weakness) + 0.5) / f64::from(STRENGTHS));
    }
    Ok(())
}

/// A posting's place in its segment, and its weakness.
fn unpack(posting: [u8; 2]) -> (u16, u8) {
    let packed = u16::from_le_bytes(posting);
    (
        packed / u16::from(STRENGTHS),
        (packed % u16::from(STRENGTHS)) as u8,
    )
}
