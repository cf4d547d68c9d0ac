//! The entries that match a prompt, or one of its sentences.
//!
//! Weighing single sentences too keeps small talk or a pasted page from thinning out the question.

use rusqlite::Result;

use super::offer::{Certainty, Offer, Offers, Recency};
use super::scorer::EntryFacts;
use super::subject::{Subject, Topic};
use crate::search::Corpus;
use crate::search::common::is_stop_word;
use crate::search::ranking::{
    Candidate, Effort, exact_order, in_order, passing, rough_order, rough_scores,
};
use crate::{Areas, Filter, Row};

/// How many entries are weighed for the whole prompt, and for one sentence.
const WEIGHED: usize = 8;
const WEIGHED_A_SENTENCE: usize = 3;
/// How many sentences are searched for, and how many are looked at to find those.
const MOST_SEARCHED: usize = 4;
const MOST_READ: usize = 16;
/// People ask in the first or the last few sentences, around what they paste.
const ASKING_SENTENCES: usize = 3;
/// With less evidence than this, a prompt or a sentence is not worth a search.
const LEAST: f64 = 0.8;
const LEAST_A_SENTENCE: f64 = 1.3;
/// A single word is enough if it is this share of the prompt.
const MAIN_WORD: f64 = 0.35;

/// An entry comes once for each sentence that it matches.
pub(super) fn offers(db: &Corpus<'_>, prompt: &str, filter: &Filter) -> Result<Offers> {
    let whole = Subject::of_prompt(db, prompt)?;
    let (keys, mut scores) = (whole.query.keys.len(), Vec::new());
    if whole.known() >= LEAST {
        scores = rough_scores(db, &whole.query, Effort::BesideRare)?;
    }
    let topic = Topic::of(&whole, &scores);
    let mut sentences = Vec::new();
    for sentence in asking_sentences(prompt) {
        sentences.push(Subject::of_prompt(db, sentence)?);
    }
    sentences.retain(|subject| subject.known() >= LEAST_A_SENTENCE);
    sentences.sort_by(|one, other| other.known().total_cmp(&one.known()));
    sentences.truncate(MOST_SEARCHED);
    if scores.is_empty() && keys == 0 && sentences.is_empty() {
        return Ok(Offers {
            entries: Vec::new(),
            topic,
        });
    }
    // A named entry comes from whichever area it is in.
    let anywhere = Filter {
        areas: Areas::All,
        ..filter.clone()
    };
    let named = passing(db, in_order(db, &whole.query, Vec::new())?, &anywhere, keys)?;
    let mut rows = passing(db, in_order(db, &whole.query, scores)?, filter, WEIGHED)?;
    rows.retain(|row| !named.contains(row));
    let recency = Recency::read(db, filter)?;
    let mut entries = measure(db, &whole, [named, rows].concat(), &recency)?;
    for subject in &sentences {
        let order = rough_order(db, &subject.query, Effort::BesideRare)?;
        entries.extend(measure(
            db,
            subject,
            passing(db, order, filter, WEIGHED_A_SENTENCE)?,
            &recency,
        )?);
    }
    Ok(Offers { entries, topic })
}

fn measure(
    db: &Corpus<'_>,
    subject: &Subject,
    rows: Vec<(i64, Row)>,
    recency: &Recency,
) -> Result<Vec<Offer>> {
    let found = exact_order(db, &subject.query, rows)?;
    let [best, second] = [0, 1].map(|place| found.get(place).map_or(0.0, |it| it.score));
    let offer = |found: &Candidate<'_>| {
        let facts = EntryFacts {
            match_share: found.score / best.max(f64::EPSILON),
            lead: (found.score - second).max(0.0) / best.max(f64::EPSILON),
            recency_rank: recency.rank(found.row.updated),
            ..EntryFacts::default()
        };
        Offer {
            certainty: found.is_named.then_some(Certainty::NamedKey),
            ..Offer::measure(found, subject, facts, &[])
        }
    };
    let kept = found
        .iter()
        .filter(|it| it.is_named || shares_enough(subject, it));
    Ok(kept.map(offer).collect())
}

/// In a small wiki, the only entry that shares a word with the prompt is the best match by far.
fn shares_enough(subject: &Subject, found: &Candidate<'_>) -> bool {
    let terms = found.reading.places().into_iter().enumerate();
    let evidence = subject.evidence(terms.filter_map(|(term, place)| place.and(Some(term))), 0.0);
    evidence >= LEAST_A_SENTENCE || subject.share(evidence) >= MAIN_WORD
}

/// None for a prompt of one sentence.
fn asking_sentences(prompt: &str) -> Vec<&str> {
    let all = sentences(prompt);
    let is_outer = |at: usize| at < ASKING_SENTENCES || at + ASKING_SENTENCES >= all.len();
    let numbered = all.iter().copied().enumerate().filter(|_| all.len() > 1);
    let (outer, inner): (Vec<_>, Vec<_>) = numbered.partition(|(at, _)| is_outer(*at));
    let questions = inner
        .into_iter()
        .filter(|(_, sentence)| is_question(sentence));
    let asking = outer.into_iter().chain(questions).take(MOST_READ);
    asking.map(|(_, sentence)| sentence).collect()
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
