//! The entries that clearly match a prompt, or one of its sentences.
//!
//! An entry must explain a share of what was asked. Judging each sentence too keeps small talk or
//! a pasted page from thinning that share out.

use rusqlite::Result;

use crate::Filter;
use crate::search::Corpus;
use crate::search::clear;
use crate::search::common::is_stop_word;
use crate::search::query::Query;
use crate::search::ranking::Effort;
use crate::search::ranking::{Candidate, exact_order, passing, rough_order};

/// How many entries are judged for the whole prompt, and for one sentence.
const JUDGED: usize = 10;
const JUDGED_A_SENTENCE: usize = 5;
/// How many sentences are looked at from each end, beside the questions between, and how many of those are searched for.
const END_SENTENCES: usize = 40;
const MOST_SEARCHED: usize = 8;
/// People ask in the first or the last few sentences, around what they paste.
const ASKING_SENTENCES: usize = 2;
/// The least evidence for one of those, and for another sentence of a long prompt.
const ASKED_EVIDENCE: f64 = 1.3;
const PASTED_EVIDENCE: f64 = 2.5;
/// What scores less than this share of the best match is dropped.
const NEAR_BEST: f64 = 0.7;

/// The evidence from which a prompt has a subject of its own.
pub(super) const NEW_TOPIC: f64 = 1.5;
const TOPIC_WORDS: usize = 32;

/// Gives what `make` makes of each match, best first.
pub(super) fn matches<T>(
    db: &Corpus<'_>,
    prompt: &str,
    filter: &Filter,
    make: impl Fn(Candidate<'_>) -> T,
) -> Result<Vec<T>> {
    let mut sentences = sentences(prompt);
    let count = sentences.len();
    if count > 2 * END_SENTENCES {
        let middle: Vec<&str> = sentences
            .drain(END_SENTENCES..count - END_SENTENCES)
            .collect();
        let questions = middle.into_iter().filter(|sentence| is_question(sentence));
        sentences.splice(END_SENTENCES..END_SENTENCES, questions.take(END_SENTENCES));
    }
    let mut queries = Vec::new();
    for (at, sentence) in sentences.iter().enumerate().filter(|_| count > 1) {
        let query = Query::read(db, sentence)?;
        let is_asking = at < ASKING_SENTENCES
            || at + ASKING_SENTENCES >= sentences.len()
            || is_question(sentence);
        // Among many sentences, one matches by chance.
        let least = if is_asking || count <= MOST_SEARCHED {
            ASKED_EVIDENCE
        } else {
            PASTED_EVIDENCE
        };
        let most = clear::most_evidence(&query);
        if most >= least {
            queries.push((query, least, JUDGED_A_SENTENCE, (!is_asking, -most)));
        }
    }
    queries.sort_by(|one, other| one.3.0.cmp(&other.3.0).then(one.3.1.total_cmp(&other.3.1)));
    queries.truncate(MOST_SEARCHED);
    queries.push((Query::read(db, prompt)?, clear::LEAST, JUDGED, (false, 0.0)));

    let mut all: Vec<Candidate<'_>> = Vec::new();
    for (query, least, judged, _) in &queries {
        if clear::most_evidence(query) < *least && query.keys.is_empty() {
            continue;
        }
        let rows = passing(
            db,
            rough_order(db, query, Effort::BesideRare)?,
            filter,
            *judged,
        )?;
        let mut found = exact_order(db, query, rows)?;
        found.retain(|found| found.is_named || clear::is_clear(query, &found.reading, *least));
        let near = found.first().map_or(0.0, |best| best.score * NEAR_BEST);
        all.extend(
            found
                .into_iter()
                .filter(|found| found.is_named || found.score >= near),
        );
    }
    all.sort_by(|one, other| other.score.total_cmp(&one.score));
    let mut seen = foldhash::HashSet::default();
    all.retain(|found| seen.insert((found.row.space, found.row.id)));
    Ok(all.into_iter().map(make).collect())
}

/// A prompt with a subject of its own starts a new topic. One like "now the tests" goes on with the last.
pub(crate) fn topic(db: &Corpus<'_>, earlier: &str, prompt: &str) -> Result<String> {
    let query = Query::read(db, prompt)?;
    let goes_on = clear::most_evidence(&query) < NEW_TOPIC;
    let new = query
        .terms
        .iter()
        .filter(|_| !query.is_idle)
        .map(|term| term.word.as_str());
    let words = new.chain(earlier.split_whitespace().filter(|_| goes_on));
    Ok(words.take(TOPIC_WORDS).collect::<Vec<_>>().join(" "))
}

fn is_question(sentence: &str) -> bool {
    sentence.ends_with(['?', '？'])
}

/// A sentence ends with its line or its mark, or where a word like "Thanks" starts the next one without a mark.
fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    for line in text.split_inclusive(['\n', '。', '？', '！']) {
        let (mut start, mut at, mut last) = (0, 0, "");
        for word in line.split_inclusive(' ') {
            let letters = word
                .split(|letter: char| !letter.is_alphabetic())
                .next()
                .unwrap_or_default();
            let opens = letters.starts_with(char::is_uppercase)
                && letters.len() > 1
                && !letters.ends_with(char::is_uppercase)
                && is_stop_word(&letters.to_lowercase());
            if opens || last.trim_end().ends_with(['.', '?', '!']) {
                sentences.push(line[start..at].trim());
                start = at;
            }
            (at, last) = (at + word.len(), word);
        }
        sentences.push(line[start..].trim());
    }
    sentences.retain(|sentence| sentence.contains(char::is_alphanumeric));
    sentences
}
