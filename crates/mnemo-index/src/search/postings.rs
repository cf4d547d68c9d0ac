//! Which entries hold a term, and how often.
//!
//! Rows are grouped in segments of 1,024, and each term has one list a segment, of two bytes an
//! entry: its place in the segment, and the term's count there. A write changes only its own
//! segment's lists, and a query ranks without reading any text. Keeping the
//! same lists in FTS5 costs a quarter of an import's time, and its ranking knows no anchors.

use std::collections::BTreeMap;

use foldhash::HashMap;
use mnemo_entry::Entry;
use rusqlite::{Connection, OptionalExtension, Result, ToSql, params, params_from_iter};

use super::text::Text;
use super::words::{Role, fold, scan, stem};
use super::{anchors, buckets, spelling};

/// A posting has six bits for its count.
const LEVELS: u16 = 64;
/// Counts up to this are stored exactly, and larger ones to a fifth.
const EXACT_COUNTS: f64 = 32.0;
pub(super) const SEGMENT_ROWS: i64 = 1024;
const STATEMENT_TERMS: usize = 64;
const MANY_TEXTS: usize = 100;

/// Puts each entry's text in the place of what its row had; `None` only removes.
pub(crate) fn replace(
    db: &Connection,
    wiki: i64,
    entries: &BTreeMap<i64, Option<&Entry>>,
) -> Result<()> {
    let mut vocabulary = Vocabulary::default();
    let (mut count, mut length, mut segment) = (0, 0, 0);
    let texts: Vec<Option<Text<'_>>> = entries.values().map(|entry| entry.map(Text::of)).collect();
    for ((&n, new), anchors) in entries.keys().zip(&texts).zip(anchors_of(&texts)) {
        if n / SEGMENT_ROWS != segment {
            vocabulary.store_lists(db, segment)?;
            segment = n / SEGMENT_ROWS;
        }
        let place = (n % SEGMENT_ROWS) as u16;

        if let Some((old, _)) = Text::read(db, n)? {
            if new.as_ref() == Some(&old) {
                continue;
            }
            length -= vocabulary.count(&old, anchors::of(&old), |term, _| {
                term.gained -= 1;
                term.removed.push(place);
            });
            count -= 1;
            db.prepare_cached("DELETE FROM texts WHERE n = ?")?
                .execute([n])?;
        }
        if let Some(new) = new {
            let words = vocabulary.count(new, anchors, |term, count| {
                term.gained += 1;
                term.added.extend(pack(place, count));
            });
            vocabulary
                .lengths
                .push((place, u16::try_from(words).unwrap_or(u16::MAX)));
            length += words;
            count += 1;
            new.write(db, n, words)?;
        }
    }
    vocabulary.store_lists(db, segment)?;
    db.execute(
        "UPDATE wikis SET entries = entries + ?, length = length + ? WHERE n = ?",
        [count, length, wiki],
    )?;
    vocabulary.store(db, wiki)
}

/// Of many texts, a second thread takes half.
fn anchors_of(texts: &[Option<Text<'_>>]) -> Vec<Vec<(String, f64)>> {
    let of = |texts: &[Option<Text<'_>>]| {
        Vec::from_iter(
            texts
                .iter()
                .map(|text| text.as_ref().map(anchors::of).unwrap_or_default()),
        )
    };
    let (first, second) = texts.split_at(texts.len() / 2);
    std::thread::scope(|scope| {
        let helper = (texts.len() >= MANY_TEXTS).then(|| {
            std::thread::Builder::new()
                .spawn_scoped(scope, || of(second))
                .ok()
        });
        let mut all = of(first);
        all.extend(
            helper
                .flatten()
                .and_then(|helper| helper.join().ok())
                .unwrap_or_else(|| of(second)),
        );
        all
    })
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
    /// The places in the segment at hand that got a text, with its length.
    lengths: Vec<(u16, u16)>,
}

struct Term {
    text: String,
    /// How many more entries hold it than before.
    gained: i64,
    /// For the segment at hand: what its list gains, and the places that it loses, in order.
    added: Vec<u8>,
    removed: Vec<u16>,
    /// The first and the last segment whose list it has changed.
    segments: Option<(i64, i64)>,
}

impl Vocabulary {
    /// Calls `each` with every term of `text` and its count there, and gives the text's length in words.
    fn count(
        &mut self,
        text: &Text<'_>,
        anchors: Vec<(String, f64)>,
        mut each: impl FnMut(&mut Term, f64),
    ) -> i64 {
        let (mut met, mut length) = (Vec::new(), 0);
        let mut add = |counts: &mut Vec<f64>, term: usize, count: f64| {
            if counts[term] == 0.0 {
                met.push(term);
            }
            counts[term] += count;
        };
        for (field, content) in text.fields() {
            scan(content, |span, role| {
                let spelling = &content[span];
                let term = self.spelt(spelling);
                add(&mut self.counts, term, field.weight());
                length += 1;
                if role == Role::Word
                    && let Some(backwards) = spelling::backwards(spelling)
                {
                    let term = self.term(backwards);
                    add(&mut self.counts, term, 1.0);
                }
            });
        }
        for (anchor, count) in anchors {
            let term = self.term(anchor);
            add(&mut self.counts, term, count);
        }
        for term in met {
            each(
                &mut self.terms[term],
                std::mem::take(&mut self.counts[term]),
            );
        }
        length
    }

    fn spelt(&mut self, spelling: &str) -> usize {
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
        let term = self.term(stem(&folded).into_owned());
        self.by_spelling.extend(packed.map(|packed| (packed, term)));
        term
    }

    fn term(&mut self, text: String) -> usize {
        *self.by_term.entry(text).or_insert_with_key(|text| {
            self.terms.push(Term {
                text: text.clone(),
                gained: 0,
                added: Vec::new(),
                removed: Vec::new(),
                segments: None,
            });
            self.counts.push(0.0);
            self.terms.len() - 1
        })
    }

    fn store_lengths(&mut self, db: &Connection, segment: i64) -> Result<()> {
        if self.lengths.is_empty() {
            return Ok(());
        }
        let mut all: Vec<u8> = db
            .prepare_cached("SELECT lengths FROM lengths WHERE segment = ?")?
            .query_row([segment], |row| row.get(0))
            .optional()?
            .unwrap_or_default();
        all.resize(2 * SEGMENT_ROWS as usize, 0);
        for (place, length) in self.lengths.drain(..) {
            all.as_chunks_mut().0[usize::from(place)] = length.to_le_bytes();
        }
        let mut statement = db.prepare_cached("INSERT OR REPLACE INTO lengths VALUES(?, ?)")?;
        statement.execute(params![segment, all]).map(drop)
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
            term.segments = Some((term.segments.map_or(segment, |(first, _)| first), segment));
            term.added.clear();
            term.removed.clear();
        }
        self.store_lengths(db, segment)
    }

    fn store(mut self, db: &Connection, wiki: i64) -> Result<()> {
        self.terms.retain(|term| term.segments.is_some());
        self.terms.sort_unstable_by(|a, b| a.text.cmp(&b.text));
        // SQLite copies each page that such a statement touches, so one takes many neighbouring terms.
        let (many, rest) =
            (self.terms).split_at(self.terms.len() / STATEMENT_TERMS * STATEMENT_TERMS);
        for terms in many.chunks(STATEMENT_TERMS).chain(rest.chunks(1)) {
            let rows = vec!["(?,?,?,?,?)"; terms.len()].join(",");
            let sql = format!(
                "INSERT INTO terms VALUES {rows} ON CONFLICT DO UPDATE SET entries = entries + excluded.entries, first = min(first, excluded.first), last = max(last, excluded.last)"
            );
            let values = terms
                .iter()
                .filter_map(|term| Some((term, term.segments.as_ref()?)))
                .flat_map(|(term, (first, last))| {
                    [&term.text as &dyn ToSql, &wiki, &term.gained, first, last]
                });
            db.prepare_cached(&sql)?.execute(params_from_iter(values))?;
        }
        for term in self.terms.iter().filter(|term| term.gained < 0) {
            db.prepare_cached("DELETE FROM terms WHERE term = ? AND entries <= 0")?
                .execute([&term.text])?;
        }
        Ok(())
    }
}

/// The segments among which those are that hold `term`.
pub(super) fn segments_of(db: &Connection, term: &str) -> Result<std::ops::Range<i64>> {
    let mut statement = db.prepare_cached(
        "SELECT coalesce(min(first), 0), coalesce(max(last) + 1, 0) FROM terms WHERE term = ?",
    )?;
    statement.query_row([term], |row| Ok(row.get(0)?..row.get(1)?))
}

/// Calls `each` with the place of every row of `segment` that holds `term`, and its count there.
pub(super) fn places_with(
    db: &Connection,
    term: &str,
    segment: i64,
    mut each: impl FnMut(usize, f64),
) -> Result<()> {
    buckets::list_of(db, term, segment, |list| {
        for (place, count) in list.as_chunks().0.iter().copied().map(unpack) {
            each(place.into(), count);
        }
    })
}

/// Calls `each` with every row that holds `term`, and its count there.
pub(super) fn rows_with(
    db: &Connection,
    term: &str,
    mut each: impl FnMut(usize, f64),
) -> Result<()> {
    segments_of(db, term)?.try_for_each(|segment| {
        places_with(db, term, segment, |place, count| {
            each((segment * SEGMENT_ROWS) as usize + place, count)
        })
    })
}

/// The length of each row's text in `segment`.
pub(super) fn lengths(db: &Connection, segment: i64) -> Result<Vec<u16>> {
    let mut statement = db.prepare_cached("SELECT lengths FROM lengths WHERE segment = ?")?;
    let bytes: Vec<u8> = statement
        .query_row([segment], |row| row.get(0))
        .optional()?
        .unwrap_or_default();
    Ok(bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u16::from_le_bytes)
        .collect())
}

fn pack(place: u16, count: f64) -> [u8; 2] {
    let level = count.min(EXACT_COUNTS) + 4.0 * (count / EXACT_COUNTS).log2().max(0.0);
    (place * LEVELS + (level.round() as u16).min(LEVELS - 1)).to_le_bytes()
}

/// A posting's place in its segment, and its count.
fn unpack(posting: [u8; 2]) -> (u16, f64) {
    let packed = u16::from_le_bytes(posting);
    let count = match f64::from(packed % LEVELS) {
        level @ ..=EXACT_COUNTS => level,
        level => EXACT_COUNTS * ((level - EXACT_COUNTS) / 4.0).exp2(),
    };
    (packed / LEVELS, count)
}
