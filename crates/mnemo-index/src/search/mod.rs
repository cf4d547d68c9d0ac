//! Keyword search, and the entries that a chat is given unasked.

mod anchors;
mod buckets;
mod clash;
mod common;
mod corpus;
mod delivery;
mod excerpt;
mod irregular;
mod parts;
mod postings;
mod query;
mod ranking;
mod reading;
mod spelling;
mod text;
mod words;

use std::collections::BTreeMap;

use mnemo_entry::Entry;
use rusqlite::{Connection, Result};
use serde::Serialize;

use self::excerpt::Excerpt;
use self::query::Query;
use self::ranking::Effort;
use self::ranking::{Candidate, exact_order, passing, plain_leaders, read, rough_order};
use crate::{Filter, Row};

pub(crate) use self::clash::clashing;
pub use self::clash::{Clash, Gist};
pub(crate) use self::corpus::Corpus;
pub use self::delivery::{Certainty, Cue, Features, Offer, Offers, Scorer, Topic, Weighed};
pub(crate) use self::delivery::{ambiguous_anchors, offers};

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
    /// The heading above the passage, unless there is none or the title says the same.
    pub heading: Option<String>,
    /// The passage that matched best, or the description, on one line and without Markdown.
    pub passage: String,
    /// The part of the passage that shows why it matched, in about 160 bytes.
    pub snippet: String,
    /// The byte of the [entry's text](Entry::text) at which the passage starts, if it is one of several.
    #[serde(skip)]
    pub start: Option<usize>,
    /// Higher is better. Only the scores of one query can be compared.
    pub score: f64,
}

impl Hit {
    /// A hit that another ranking found.
    pub fn new(row: Row, snippet: String, score: f64) -> Self {
        Self {
            row,
            heading: None,
            passage: snippet.clone(),
            snippet,
            start: None,
            score,
        }
    }

    /// The heading and the passage, as a list of hits shows them.
    pub fn line(&self) -> String {
        match &self.heading {
            Some(heading) => format!("{heading} › {}", self.passage),
            None => self.passage.clone(),
        }
    }
}

impl Candidate<'_> {
    fn into_hit(self) -> Hit {
        let excerpt = Excerpt::of(&self.reading, &self.row.summary);
        Hit {
            heading: excerpt.heading,
            passage: excerpt.passage,
            snippet: excerpt.snippet,
            start: excerpt.start,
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
    let leaders = plain_leaders(db, &query)?;
    let rows_with = |effort| {
        let others = rough_order(db, &query, effort)?.filter(|n| !leaders.contains(n));
        let order = leaders.iter().copied().chain(others);
        passing(db, order, filter, wanted.max(RERANKED))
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

/// Takes in these rows' entries. `None` takes one out.
pub(crate) fn replace(
    db: &Connection,
    wiki: i64,
    entries: &BTreeMap<i64, Option<&Entry>>,
) -> Result<()> {
    postings::replace(db, wiki, entries)?;
    clash::replace(db, wiki, entries)
}

pub(crate) fn rarity(db: &Corpus<'_>, terms: &[&str]) -> Result<Vec<f64>> {
    /// A tiny wiki counts as this much larger, or what two of its entries share would weigh nothing.
    const UNSEEN_ENTRIES: f64 = 10.0;
    let rarity = terms.iter().map(|term| {
        let holders = f64::from(db.entries_with(term)?.max(1));
        let worth = if common::is_everyday(term) { 0.5 } else { 1.0 };
        Ok(worth * ((db.entries + UNSEEN_ENTRIES) / holders).ln())
    });
    rarity.collect()
}

/// The [`terms`] of a text, without those that any programming chat is full of.
pub fn telling_terms(text: &str) -> Vec<String> {
    let mut terms = terms(text);
    terms.retain(|term| !common::is_everyday(term));
    terms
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
