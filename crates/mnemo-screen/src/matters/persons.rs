//! Finds the words of a sentence that stand for a person.

use std::ops::Range;

use super::lexicon::{Kind, Language};
use super::sentence::{Sentence, Term};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Certainty {
    /// A known name, a role or a handle.
    Sure,
    /// A pronoun that things have too, or an unknown word that stands where a name would.
    Possible,
}

pub(super) struct Person {
    pub words: Range<usize>,
    pub certainty: Certainty,
}

/// Everyone in a sentence of `language`.
pub(super) fn all(sentence: &Sentence, language: Language) -> Vec<Person> {
    let sure = names(sentence).chain(sentence.find(Kind::Person, language).cloned());
    let unknown =
        (0..sentence.words.len()).filter(|&index| stands_as_name(sentence, index, language));
    let possible = sentence
        .find(Kind::Pronoun, language)
        .cloned()
        .chain(unknown.map(|index| index..index + 1));
    let sure = sure.map(|words| Person {
        words,
        certainty: Certainty::Sure,
    });
    sure.chain(possible.map(|words| Person {
        words,
        certainty: Certainty::Possible,
    }))
    .collect()
}

/// The handles and the known names of every language.
fn names(sentence: &Sentence) -> impl Iterator<Item = Range<usize>> {
    let is_written_as_name = |term: &&Term| {
        term.language.is_east_asian()
            || term.words.start == 0
            || sentence.words[term.words.start].starts_upper
            || sentence.word(term.words.start).len() > 3
                && sentence
                    .find(Kind::Verb, term.language)
                    .any(|verb| verb.start == term.words.end)
    };
    let known = sentence
        .all(Kind::Name)
        .filter(is_written_as_name)
        .map(|term| term.words.clone());
    let others = sentence.words.iter().enumerate().filter(|&(index, word)| {
        // German and Dutch write "Annas" for "Anna's".
        let owner = || {
            sentence
                .word(index)
                .strip_suffix('s')
                .filter(|name| name.len() > 3)
        };
        word.is_handle && !word.is_number
            || word.is_capitalised()
                && owner().is_some_and(|name| super::lexicon::is_listed(name, &[Kind::Name]))
    });
    known.chain(others.map(|(index, _)| index..index + 1))
}

/// Whether word `index` has the looks of a name, and no table knows it as something else.
pub(super) fn looks_like_name(sentence: &Sentence, index: usize, language: Language) -> bool {
    sentence.words[index].is_capitalised() && is_unknown(sentence, index, language)
}

pub(super) fn is_unknown(sentence: &Sentence, index: usize, language: Language) -> bool {
    let is_known = |term: &Term| {
        term.words.contains(&index)
            && term.kind != Kind::Name
            && [language, Language::English].contains(&term.language)
    };
    sentence.word(index).chars().count() > 1
        && !sentence.terms.iter().any(is_known)
        && !sentence
            .find(Kind::Article, language)
            .any(|article| article.end == index)
}

/// Whether word `index` looks like a name, and stands before a verb or after a word such as "of".
fn stands_as_name(sentence: &Sentence, index: usize, language: Language) -> bool {
    let follows = |kind| {
        sentence
            .find(kind, language)
            .any(|before| before.end == index)
    };
    // A German noun has a capital too, but an adjective or an article before it.
    let is_noun = || {
        language == Language::German
            && index > sentence.clause(index).start
            && !sentence.words[index - 1].starts_upper
    };
    looks_like_name(sentence, index, language)
        && (follows(Kind::BeforeName)
            || !is_noun()
                && sentence
                    .find(Kind::Verb, language)
                    .any(|verb| verb.start == index + 1))
}

/// The first handle or known name.
pub(super) fn name_in(sentence: &Sentence) -> Option<Range<usize>> {
    names(sentence).min_by_key(|words| words.start)
}

/// The person whom a title, a heading or an earlier sentence is about, in whatever language it is.
pub(super) fn subject_of(sentence: &Sentence) -> Option<String> {
    const EARLY: usize = 4;
    let role = || {
        // A short word for a person in one language is often another word in the next.
        let is_clear = |term: &&Term| {
            term.language.is_east_asian() || sentence.text(term.words.clone()).len() > 5
        };
        sentence
            .all(Kind::Person)
            .find(is_clear)
            .map(|term| 0..term.words.end)
    };
    let words = name_in(sentence)
        .or_else(role)
        .filter(|words| words.start < EARLY && words.end < 2 * EARLY)?;
    let has_surname = sentence
        .words
        .get(words.end)
        .is_some_and(|next| next.is_capitalised());
    Some(
        sentence
            .text(words.start..words.end + usize::from(has_surname))
            .to_owned(),
    )
}

/// The person whom a table's cell names. Under a heading such as "Name", that need be no known name.
pub(super) fn in_cell(heading: &str, cell: &str) -> Option<String> {
    let cell = Sentence::of_prose(cell);
    subject_of(&cell).or_else(|| {
        let heading = Sentence::new(heading);
        let language = heading.all(Kind::PersonColumn).next()?.language;
        let is_name = |index| match language.is_east_asian() {
            true => {
                is_unknown(&cell, index, language)
                    || !cell.terms.iter().any(|term| term.words.contains(&index))
            }
            false => looks_like_name(&cell, index, language),
        };
        let words = 0..cell.words.len();
        ((1..=4).contains(&words.end) && words.clone().all(is_name))
            .then(|| cell.text(words).to_owned())
    })
}
