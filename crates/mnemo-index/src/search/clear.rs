//! Whether a match is clear enough to put an entry into a chat unasked.
//!
//! A BM25 score cannot tell: its scale moves with the size of the wiki, and in a small one every
//! word is rare. So evidence is counted in telling words instead, where 1 is a rare word of the
//! prompt in the entry's title.

use super::common::is_everyday;
use super::query::{Query, Term};
use super::reading::Reading;
use super::text::Field;
use super::words::Role;

/// Pairs of evidence and the share of the prompt that it must explain. Any pair is enough: the
/// less of the prompt an entry explains, the more evidence it needs.
const ENOUGH: [(f64, f64); 4] = [(0.8, 0.7), (1.3, 0.4), (1.9, 0.22), (3.2, 0.08)];

/// What two words add when the entry has them in a row as the prompt does, beside the lesser.
const PHRASE: f64 = 0.5;

/// The least evidence that can be enough.
pub(super) const LEAST: f64 = ENOUGH[0].0;

/// About the evidence of an entry that has the whole query in its title.
pub(super) fn most_evidence(query: &Query) -> f64 {
    let terms = query.terms.iter().filter(|_| !query.is_idle);
    terms.map(|term| telling(query, term)).sum()
}

/// Judges an entry by where it holds each of the query's terms. It needs the `floor` in any case.
pub(super) fn is_clear(query: &Query, reading: &Reading<'_>, floor: f64) -> bool {
    let (mut evidence, mut explained) = (0.0, 0.0);
    for (term, place) in query.terms.iter().zip(reading.places()) {
        let Some(field) = place else { continue };
        let telling = telling(query, term);
        explained += telling;
        evidence += telling
            * match field {
                Field::Title => 1.0,
                _ if term.is_code => 1.0,
                Field::About | Field::Names => 0.85,
                Field::Body => 0.5,
            };
    }
    for ((first, second), _) in reading.phrases() {
        let [first, second] = [first, second].map(|term| telling(query, &query.terms[term]));
        evidence += PHRASE * first.min(second);
    }
    let asked: f64 = query
        .terms
        .iter()
        .chain(&query.unknown)
        .map(|term| telling(query, term))
        .sum();
    ENOUGH
        .iter()
        .any(|&(least, share)| evidence >= least.max(floor) && explained >= share * asked)
}

/// How much a term says about the prompt's subject.
pub(super) fn telling(query: &Query, term: &Term) -> f64 {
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
