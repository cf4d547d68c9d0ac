//! Keyword search, and the entries that a chat is given unasked.

mod anchors;
mod buckets;
mod common;
mod corpus;
mod delivery;
mod irregular;
mod parts;
mod postings;
mod query;
mod ranking;
mod reading;
mod spelling;
mod text;
mod words;

use rusqlite::Result;
use serde::Serialize;

use self::query::Query;
use self::ranking::Effort;
use self::ranking::{Candidate, exact_order, passing, read, rough_order};
use crate::{Filter, Row};

pub(crate) use self::corpus::Corpus;
pub use self::delivery::{Certainty, Cue, Features, Offer, Scorer, Topic, Weighed};
pub(crate) use self::delivery::{ambiguous_anchors, offers};
pub(crate) use self::postings::replace;

/// How many entries a search puts in exact order. It does not follow the limit, so that a shorter
/// list of hits is always the start of a longer one.
const RERANKED: usize = 24;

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

impl Candidate<'_> {
    fn into_hit(self) -> Hit {
        Hit {
            snippet: self.reading.snippet(&self.row.summary),
            score: self.score,
            row: self.row,
        }
    }
}

pub(crate) fn search(db: &Corpus<'_>, text: &str, filter: &Filter) -> Result<Vec<Hit>> {
    let mut query = Query::read(db, text)?;
    query.respell(db)?;
    let wanted = filter
        .limit
        .unwrap_or(usize::MAX)
        .saturating_add(filter.offset);
    let rows_with = |effort| {
        passing(
            db,
            rough_order(db, &query, effort)?,
            filter,
            wanted.max(RERANKED),
        )
    };
    let mut rows = rows_with(Effort::BesideRare)?;
    if rows.len() < wanted && Effort::BesideRare.leaves_out(&query) {
        rows = rows_with(Effort::Whole)?;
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

pub(crate) fn alike(db: &Corpus<'_>, text: &str, filter: &Filter) -> Result<Vec<Row>> {
    let query = Query::read(db, text)?;
    let rows = passing(
        db,
        rough_order(db, &query, Effort::Least)?,
        filter,
        filter.limit.unwrap_or(RERANKED),
    )?;
    Ok(rows.into_iter().map(|(_, row)| row).collect())
}

/// The words of a text as search sees them: folded, stemmed, and without stop words.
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
