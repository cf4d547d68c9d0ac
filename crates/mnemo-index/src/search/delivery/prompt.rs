//! The entries that match a prompt, or one of its sentences.
//!
//! Weighing single sentences too keeps small talk or a pasted page from thinning out the question.

use rusqlite::Result;

use super::offer::{Certainty, Offer, Recency};
use super::scorer::EntryFacts;
use super::subject::Subject;
use crate::Filter;
use crate::search::Corpus;
use crate::search::common::is_stop_word;
use crate::search::ranking::{Candidate, Effort, exact_order, passing, rough_order};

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
pub(super) fn offers(db: &Corpus<'_>, prompt: &str, filter: &Filter) -> Result<Vec<Offer>> {
    let mut subjects = Vec::new();
    for sentence in asking_sentences(prompt) {
        subjects.push((Subject::of_prompt(db, sentence)?, WEIGHED_A_SENTENCE));
    }
    subjects.retain(|(subject, _)| subject.known() >= LEAST_A_SENTENCE);
    subjects.sort_by(|one, other| other.0.known().total_cmp(&one.0.known()));
    subjects.truncate(MOST_SEARCHED);
    let whole = Subject::of_prompt(db, prompt)?;
    if whole.known() >= LEAST || !whole.query.keys.is_empty() {
        let most = WEIGHED.max(whole.query.keys.len());
        subjects.push((whole, most));
    }
    if subjects.is_empty() {
        return Ok(Vec::new());
    }
    let (recency, mut offers) = (Recency::read(db, filter)?, Vec::new());
    for (subject, most) in &subjects {
        let order = rough_order(db, &subject.query, Effort::BesideRare)?;
        let found = exact_order(db, &subject.query, passing(db, order, filter, *most)?)?;
        let [best, second] = [0, 1].map(|place| found.get(place).map_or(0.0, |it| it.score));
        for found in found
            .iter()
            .filter(|it| it.is_named || is_no_chance(subject, it))
        {
            let facts = EntryFacts {
                match_share: found.score / best.max(f64::EPSILON),
                lead: (found.score - second).max(0.0) / best.max(f64::EPSILON),
                recency_rank: recency.rank(found.row.updated),
                ..EntryFacts::default()
            };
            offers.push(Offer {
                certainty: found.is_named.then_some(Certainty::NamedKey),
                ..Offer::measure(found, subject, facts, &[])
            });
        }
    }
    Ok(offers)
}

/// In a small wiki, the only entry that shares a word with the prompt is the best match by far.
fn is_no_chance(subject: &Subject, found: &Candidate<'_>) -> bool {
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
