//! Keyword search and prompt recall: rough scores from the postings choose a few entries, which
//! are then read and scored exactly.

mod buckets;
mod clear;
mod common;
mod irregular;
mod parts;
mod postings;
mod query;
mod reading;
mod spelling;
mod text;
mod words;

use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension, Result};
use serde::Serialize;

use self::parts::Parts;
use self::query::Query;
use self::reading::Reading;
use self::text::Text;
use crate::{Filter, Row};

pub(crate) use self::postings::replace;

/// How many of a term's strongest entries are considered at first.
const STRONGEST: usize = 500;
/// How many entries a search puts in exact order. It does not follow the limit, so that a shorter
/// list of hits is always the start of a longer one.
const RERANKED: usize = 24;
/// How many parts of one file may be among those.
const MOST_PARTS: i32 = 4;
/// What a part of a file scores, beside what it would, for each better part of that file.
const FURTHER_PART: f64 = 1.0 / 3.0;
/// How many entries recall judges, and by how many of the prompt's rarest terms it finds them.
const JUDGED: usize = 10;
const RECALL_TERMS: usize = 12;
/// Recall drops what scores less than this share of its best hit.
const NEAR_BEST: f64 = 0.7;

/// An entry that matched.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// The entry.
    #[serde(flatten)]
    pub row: Row,
    /// One line that shows why it matched.
    pub snippet: String,
    /// Higher is better. Only the scores of one query can be compared.
    pub score: f64,
}

impl Hit {
    /// A hit that another ranking found.
    pub fn new(row: Row, snippet: String, score: f64) -> Self {
        Self {
            row,
            snippet,
            score,
        }
    }
}

struct Candidate<'a> {
    row: Row,
    reading: Reading<'a>,
    score: f64,
    /// Whether the query holds its key.
    is_named: bool,
}

impl Candidate<'_> {
    fn into_hit(self) -> Hit {
        Hit {
            snippet: self.reading.snippet(&self.row.summary),
            score: self.score,
            row: self.row,
        }
    }
}

pub(crate) fn search(db: &Connection, text: &str, filter: &Filter) -> Result<Vec<Hit>> {
    let mut query = Query::read(db, text)?;
    query.respell(db)?;
    let wanted = filter
        .limit
        .unwrap_or(usize::MAX)
        .saturating_add(filter.offset);
    let most = wanted.max(RERANKED);
    let depth = if wanted > STRONGEST {
        usize::MAX
    } else {
        STRONGEST
    };
    let mut rows = passing(
        db,
        rough_order(db, &query, query.terms.len(), depth)?,
        filter,
        most,
    )?;
    if rows.len() < wanted && query.terms.iter().any(|term| term.entries as usize > depth) {
        // The filter let too few of the strongest entries through.
        rows = passing(
            db,
            rough_order(db, &query, query.terms.len(), usize::MAX)?,
            filter,
            most,
        )?;
    }
    let mut rows = rows.into_iter();
    let best = exact_order(db, &query, rows.by_ref().take(RERANKED))?;
    let mut hits: Vec<Hit> = best
        .into_iter()
        .take(wanted)
        .map(Candidate::into_hit)
        .collect();
    for row in rows {
        let Some(mut hit) = read(db, &query, row)?.map(Candidate::into_hit) else {
            continue;
        };
        hit.score = hits
            .last()
            .map_or(hit.score, |last| last.score.min(hit.score));
        hits.push(hit);
    }
    Ok(hits.split_off(filter.offset.min(hits.len())))
}

pub(crate) fn recall(db: &Connection, prompt: &str, filter: &Filter) -> Result<Vec<Hit>> {
    let query = Query::read(db, prompt)?;
    if query.is_idle
        || query
            .terms
            .iter()
            .map(|term| clear::telling(&query, term))
            .sum::<f64>()
            < clear::LEAST
    {
        return Ok(Vec::new());
    }
    let rows = passing(
        db,
        rough_order(db, &query, RECALL_TERMS, STRONGEST)?,
        filter,
        JUDGED,
    )?;
    let mut found = exact_order(db, &query, rows)?;
    found.retain(|found| found.is_named || clear::is_clear(&query, &found.reading));
    let least = found.first().map_or(0.0, |best| best.score * NEAR_BEST);
    let near = found
        .into_iter()
        .filter(|found| found.is_named || found.score >= least);
    Ok(near
        .skip(filter.offset)
        .take(filter.limit.unwrap_or(usize::MAX))
        .map(Candidate::into_hit)
        .collect())
}

/// The rows among the `depth` strongest of each of the first `terms`, best first.
fn rough_order(db: &Connection, query: &Query, terms: usize, depth: usize) -> Result<Vec<i64>> {
    let mut scores: HashMap<i64, f64> = HashMap::default();
    for term in query.terms.iter().take(terms) {
        postings::strongest(db, &term.text, depth, |n, strength| {
            *scores.entry(n).or_default() += term.weight * (strength + reading::PASSAGE_SHARE);
        })?;
    }
    for key in &query.keys {
        let mut statement =
            db.prepare_cached("SELECT n FROM entries WHERE number = ? AND key = ?")?;
        for n in statement.query_map((key.number(), key.to_string()), |row| row.get(0))? {
            scores.insert(n?, f64::INFINITY);
        }
    }
    let mut scores = Vec::from_iter(scores);
    scores.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    Ok(scores.into_iter().map(|(n, _)| n).collect())
}

/// The first `most` of these rows that pass the filter, with a file's surplus parts last.
fn passing(
    db: &Connection,
    order: Vec<i64>,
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
            .query_row(conditions.values([n]), |row| Ok((n, Row::read(row)?)))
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

fn exact_order<'a>(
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

fn read<'a>(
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
        query.terms.iter().map(|term| 3.0 * term.weight).sum()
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

/// The words of a text as search sees them: folded, stemmed, and without stop words.
#[doc(hidden)]
pub fn terms(text: &str) -> Vec<String> {
    let (mut terms, mut folded) = (Vec::new(), String::new());
    words::scan(text, |range, _| {
        words::fold(&text[range], &mut folded);
        if !common::is_stop_word(&folded) {
            terms.push(words::stem(&folded).into_owned());
        }
    });
    terms
}
