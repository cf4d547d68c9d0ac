//! How much the words of a prompt say about its subject.
//!
//! A BM25 score cannot tell: its scale moves with the size of the wiki, and in a small one every word is rare.
//! So evidence is counted in telling words, where a rare and plain word is 1.

use rusqlite::Result;
use serde::{Deserialize, Serialize};

use super::filler::without_filler;
use crate::search::Corpus;
use crate::search::common::is_everyday;
use crate::search::query::{Query, Term, ends};
use crate::search::words::Role;

/// The evidence from which a prompt has a subject of its own.
const NEW_TOPIC: f64 = 1.5;
const TOPIC_WORDS: usize = 32;
const LEADERS: usize = 24;
/// A topic is clear when the best entry has this share of the score that its words could give.
const CLEAR_TOPIC: f64 = 0.25;

/// What a chat is about. It has only words that some entry holds, so keeping it keeps nothing else of a prompt.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Topic {
    /// Each word, and how telling it is.
    words: Vec<(String, f64)>,
    /// The evidence of the other words.
    unknown: f64,
    /// The rows that match it best, each with its share of the best score. With these, a file costs no search.
    pub(super) leaders: Vec<(i64, f64)>,
    /// From 0, when no entry explains it, to 1.
    pub(super) clearness: f64,
}

impl Topic {
    /// `scores` are the rough scores for the `subject`.
    pub(super) fn of(subject: &Subject, scores: &[(i64, f64)]) -> Self {
        let words = subject.query.terms.iter().map(|term| term.word.clone());
        let mut words = Vec::from_iter(words.zip(subject.telling.iter().copied()));
        words.retain(|(_, telling)| *telling > 0.0);
        let best_first = |one: &(i64, f64), other: &(i64, f64)| {
            other.1.total_cmp(&one.1).then(other.0.cmp(&one.0))
        };
        let mut leaders = scores.to_vec();
        if leaders.len() > LEADERS {
            leaders.select_nth_unstable_by(LEADERS, best_first);
            leaders.truncate(LEADERS);
        }
        leaders.sort_by(best_first);
        let best = leaders.first().map_or(0.0, |(_, score)| *score);
        leaders.iter_mut().for_each(|(_, score)| *score /= best);
        let ideal: f64 = subject.query.terms.iter().map(|term| term.weight).sum();
        let explained = best / ideal.max(1.0) * subject.share(subject.known());
        Self {
            words,
            unknown: subject.unknown,
            leaders,
            clearness: (explained / CLEAR_TOPIC).min(1.0),
        }
    }

    /// Whether no prompt has said anything that the wiki knows.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The topic for another project's index, where the rows that led in this one mean nothing.
    #[must_use]
    pub fn words_only(self) -> Self {
        Self {
            leaders: Vec::new(),
            clearness: 0.0,
            ..self
        }
    }

    /// A prompt with a subject of its own starts a new topic. One like "now the tests" goes on with this one.
    pub fn follow(&mut self, next: Self) {
        let evidence: f64 = next.words.iter().map(|(_, telling)| telling).sum();
        if evidence >= NEW_TOPIC || self.leaders.is_empty() {
            *self = next;
        } else {
            self.words.splice(0..0, next.words);
            self.words.truncate(TOPIC_WORDS);
        }
    }
}

/// A query, with how telling its words are.
pub(super) struct Subject {
    pub(super) query: Query,
    /// For each of [`Query::terms`].
    pub(super) telling: Vec<f64>,
    /// The evidence of the words that no entry holds.
    unknown: f64,
}

impl Subject {
    pub(super) fn of_prompt(db: &Corpus<'_>, prompt: &str) -> Result<Self> {
        let query = Query::read(db, &without_filler(&ends(prompt).join("\n")))?;
        let of = |term| {
            if query.is_idle {
                0.0
            } else {
                telling(&query, term)
            }
        };
        Ok(Self {
            telling: query.terms.iter().map(of).collect(),
            unknown: query.unknown.iter().map(of).sum(),
            query,
        })
    }

    pub(super) fn of_topic(db: &Corpus<'_>, topic: &Topic) -> Result<Self> {
        let words = Vec::from_iter(topic.words.iter().map(|(word, _)| word.as_str()));
        let query = Query::read(db, &words.join(", "))?;
        let stored = |term: &Term| {
            let found = topic.words.iter().find(|(word, _)| *word == term.word);
            found.map_or(0.0, |(_, telling)| *telling)
        };
        Ok(Self {
            telling: query.terms.iter().map(stored).collect(),
            unknown: topic.unknown,
            query,
        })
    }

    /// The evidence of the words that some entry holds.
    pub(super) fn known(&self) -> f64 {
        self.telling.iter().sum()
    }

    /// The part of the subject that `evidence` explains. One imagined word keeps a short prompt from being wholly explained.
    pub(super) fn share(&self, evidence: f64) -> f64 {
        evidence / (self.known() + self.unknown + 1.0)
    }

    /// The evidence of these occurrences of terms. One that is repeated, or in a short text, counts more.
    pub(super) fn evidence(&self, terms: impl Iterator<Item = usize>, dilution: f64) -> f64 {
        let mut counts = vec![0.0; self.telling.len()];
        terms.for_each(|term| counts[term] += 1.0);
        let found = self
            .telling
            .iter()
            .zip(counts)
            .filter(|(_, count)| *count > 0.0);
        found
            .map(|(telling, count)| telling * count / (count + dilution))
            .sum()
    }
}

fn telling(query: &Query, term: &Term) -> f64 {
    // A term of one entry, or of one in fifty, is fully rare. The ten imagined entries keep a
    // term that is in two of three from counting as common.
    let entries = query.entries + 10.0;
    let rarity = (entries / f64::from(term.entries.max(1))).ln() / entries.min(50.0).ln();
    let sort = match term.role {
        _ if term.is_code => 1.9,
        _ if is_everyday(&term.text) || term.text.len() == 1 => 0.3,
        _ if term.text.bytes().all(|byte| byte.is_ascii_digit()) => 0.4,
        // Most pairs that no entry holds straddle two words, and hiragana spells grammar.
        Role::Pair if term.entries == 0 || term.text.contains(is_hiragana) => 0.25,
        // These overlap, and so say the same thing several times.
        Role::Pair => 0.7,
        Role::Part | Role::Compound | Role::Piece => 0.5,
        Role::Word => 1.0,
    };
    sort * rarity.clamp(0.0, 1.0)
}

fn is_hiragana(letter: char) -> bool {
    matches!(letter, '\u{3040}'..='\u{309f}')
}
