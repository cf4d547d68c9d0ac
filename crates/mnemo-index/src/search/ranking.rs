//! Two steps: BM25 from the postings orders every entry, and the best few are then read for
//! passages and phrases.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use rusqlite::{Connection, OptionalExtension, Result};

use super::corpus::Corpus;
use super::parts::Parts;
use super::postings;
use super::query::{Query, Term};
use super::reading::Reading;
use super::text::{Text, saturated};
use crate::{Filter, Row};

/// What holding a term at all adds to the rough score, in place of the best passage's score.
const PRESENCE: f64 = 0.25;
/// How many of plain BM25's best entries a search reads, whatever their rough score.
const PLAIN_LEADERS: usize = 5;
/// How many parts of one file may be among the entries that are read.
const MOST_PARTS: i32 = 4;
/// What a part of a file scores, beside what it would, for each better part of that file.
const FURTHER_PART: f64 = 1.0 / 3.0;

pub(super) struct Candidate<'a> {
    pub(super) row: Row,
    pub(super) reading: Reading<'a>,
    pub(super) score: f64,
    /// Whether the query holds its key.
    pub(super) is_named: bool,
}

/// A term of more entries than this is common.
const COMMON: usize = 4096;

/// How far the lists of common terms are read. A word of most notes in a large wiki would cost more than all else.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effort {
    /// All of them.
    Whole,
    /// If the query has a rarer term: where that is, and for the newest [`COMMON`] entries.
    BesideRare,
    /// Only for the newest, whatever else it has.
    Least,
}

impl Effort {
    pub(super) fn leaves_out(self, query: &Query) -> bool {
        let mut common = query
            .terms
            .iter()
            .map(|term| term.entries as usize > COMMON);
        self != Self::Whole
            && common.clone().any(|is| is)
            && (self == Self::Least || common.any(|is| !is))
    }
}

/// The score of each row that has one, by its number, without reading any text.
pub(super) fn rough_scores(
    db: &Connection,
    query: &Query,
    effort: Effort,
) -> Result<Vec<(i64, f64)>> {
    let worth = |term: &Term, count, length| term.weight * (saturated(count, length) + PRESENCE);
    sum_postings(db, query, &[], effort, worth)
}

/// The rows that plain BM25 ranks first, among those that hold a term of the query.
///
/// It counts stop words such as "why", hardly counts common words, and gives a long page nothing for merely holding a word.
pub(super) fn plain_leaders(db: &Corpus<'_>, query: &Query) -> Result<Vec<i64>> {
    // No entry may take the place of one that is named.
    if !query.keys.is_empty() {
        return Ok(Vec::new());
    }
    let worth = |term: &Term, count: f64, length: f64| {
        // This is the classic inverse document frequency, which is 0 from half of the entries on.
        let weight = term.weight.exp_m1().ln().max(f64::EPSILON);
        weight * count / (count + 1.2 * (0.25 + 0.75 * length))
    };
    let stop_words = query.rare_stop_words(db)?;
    let scores = sum_postings(db, query, &stop_words, Effort::BesideRare, worth)?;
    let mut best = BinaryHeap::from_iter(scores.into_iter().map(|(n, score)| (score.to_bits(), n)));
    Ok(Vec::from_iter(
        (0..PLAIN_LEADERS).map_while(|_| Some(best.pop()?.1)),
    ))
}

/// Adds up, for each row that holds a term of the query, the `worth` of each term's count at the row's relative length.
fn sum_postings(
    db: &Connection,
    query: &Query,
    stop_words: &[Term],
    effort: Effort,
    worth: impl Fn(&Term, f64, f64) -> f64,
) -> Result<Vec<(i64, f64)>> {
    let mut segments: BTreeMap<i64, (Vec<u16>, Vec<f64>)> = BTreeMap::new();
    let (is_short, mut with_rare) = (effort.leaves_out(query), BTreeSet::new());
    let mut terms = Vec::from_iter(&query.terms);
    terms.sort_by_key(|term| term.entries as usize > COMMON);
    let stop_words = stop_words.iter().map(|term| (term, true));
    for (term, is_stop_word) in terms
        .into_iter()
        .map(|term| (term, false))
        .chain(stop_words)
    {
        let (is_common, mut read) = (term.entries as usize > COMMON, 0);
        for segment in postings::segments_of(db, &term.text)?.rev() {
            let is_left_out =
                is_short && is_common && read > COMMON && !with_rare.contains(&segment);
            if is_left_out || (is_stop_word && !segments.contains_key(&segment)) {
                continue;
            }
            let mut found = Vec::new();
            postings::places_with(db, &term.text, segment, |place, count| {
                found.push((place, count))
            })?;
            if found.is_empty() {
                continue;
            }
            read += found.len();
            with_rare.extend((!is_common && effort != Effort::Least).then_some(segment));
            let (lengths, scores) = match segments.entry(segment) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert((
                    postings::lengths(db, segment)?,
                    vec![0.0; postings::SEGMENT_ROWS as usize],
                )),
            };
            for (place, count) in found {
                if let Some((score, length)) = scores.get_mut(place).zip(lengths.get(place))
                    && (!is_stop_word || *score > 0.0)
                {
                    *score += worth(term, count, f64::from(*length) / query.average_length);
                }
            }
        }
    }
    let scores = segments
        .into_iter()
        .flat_map(|(segment, (_, scores))| (segment * postings::SEGMENT_ROWS..).zip(scores));
    Ok(scores.filter(|(_, score)| *score > 0.0).collect())
}

/// The rows that hold any term, best first, after those that the query names by their key.
pub(super) fn rough_order(
    db: &Connection,
    query: &Query,
    effort: Effort,
) -> Result<impl Iterator<Item = i64> + use<>> {
    in_order(db, query, rough_scores(db, query, effort)?)
}

/// The same, from the query's rough scores.
pub(super) fn in_order(
    db: &Connection,
    query: &Query,
    scores: Vec<(i64, f64)>,
) -> Result<impl Iterator<Item = i64> + use<>> {
    // Scores are not negative, so their bits sort as they do. Few rows are ever taken off the heap.
    let scores = scores.into_iter();
    let mut rest: BinaryHeap<(u64, i64)> = scores.map(|(n, score)| (score.to_bits(), n)).collect();
    for key in &query.keys {
        let mut statement =
            db.prepare_cached("SELECT n FROM entries WHERE number = ? AND key = ?")?;
        for n in statement.query_map((key.number(), key.to_string()), |row| row.get(0))? {
            let n = n?;
            rest.retain(|(_, other)| *other != n);
            rest.push((u64::MAX, n));
        }
    }
    Ok(std::iter::from_fn(move || Some(rest.pop()?.1)))
}

/// The first `most` of these rows that pass the filter, with a file's surplus parts last.
pub(super) fn passing(
    db: &Connection,
    order: impl IntoIterator<Item = i64>,
    filter: &Filter,
    most: usize,
) -> Result<Vec<(i64, Row)>> {
    let conditions = filter.conditions();
    let (columns, sql) = (Row::COLUMNS, conditions.sql());
    let mut statement = db.prepare_cached(&format!(
        "SELECT {columns} FROM entries NOT INDEXED WHERE {sql} AND n = ?"
    ))?;
    let rows = order.into_iter().filter_map(|n| {
        statement
            .query_row(conditions.values([n]), |row| {
                Ok((n, Row::read(row, filter)?))
            })
            .optional()
            .transpose()
    });
    let (mut first, mut surplus, mut parts) = (Vec::new(), Vec::new(), Parts::default());
    for row in rows {
        let (n, row) = row?;
        if parts.before(&row) < MOST_PARTS {
            &mut first
        } else {
            &mut surplus
        }
        .push((n, row));
        if first.len() >= most {
            break;
        }
    }
    first.append(&mut surplus);
    first.truncate(most);
    Ok(first)
}

pub(super) fn exact_order<'a>(
    db: &Connection,
    query: &'a Query,
    rows: impl IntoIterator<Item = (i64, Row)>,
) -> Result<Vec<Candidate<'a>>> {
    let found = rows
        .into_iter()
        .filter_map(|row| read(db, query, row).transpose());
    let mut found: Vec<Candidate<'a>> = found.collect::<Result<_>>()?;
    let best_first = |a: &Candidate<'_>, b: &Candidate<'_>| {
        b.score
            .total_cmp(&a.score)
            .then(b.row.updated.cmp(&a.row.updated))
    };
    found.sort_by(best_first);
    let mut parts = Parts::default();
    for found in found.iter_mut().filter(|found| !found.is_named) {
        found.score *= FURTHER_PART.powi(parts.before(&found.row));
    }
    found.sort_by(best_first);
    Ok(found)
}

pub(super) fn read<'a>(
    db: &Connection,
    query: &'a Query,
    (n, row): (i64, Row),
) -> Result<Option<Candidate<'a>>> {
    let Some((text, length)) = Text::read(db, n)? else {
        return Ok(None);
    };
    let reading = Reading::new(query, text, length);
    let is_named = row.key.as_ref().is_some_and(|key| query.keys.contains(key));
    // More than the words can give: an entry comes before those that only cite its key.
    let lead = if is_named {
        query.terms.iter().map(|term| 5.0 * term.weight).sum()
    } else {
        0.0
    };
    Ok(Some(Candidate {
        score: reading.score() + lead,
        row,
        reading,
        is_named,
    }))
}
