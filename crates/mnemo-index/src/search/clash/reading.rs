//! Cuts the start of an entry into clauses, and tells what part each word plays.

use foldhash::HashMap;

use super::choice::{DENIALS, rival};
use crate::search::terms;

/// Stems that any rule may have, and that say nothing of its subject.
const FILLER: [&str; 21] = [
    "use",
    "alway",
    "never",
    "prefer",
    "note",
    "rule",
    "avoid",
    "onli",
    "happen",
    "instead",
    "rather",
    "over",
    "switch",
    "move",
    "now",
    "keep",
    "longer",
    "everywher",
    "project",
    "repo",
    "without",
];
/// Words that a number or a letter follows in the members of a series.
const SERIES: [&str; 16] = [
    "phase",
    "wave",
    "slice",
    "step",
    "stage",
    "part",
    "milestone",
    "sprint",
    "batch",
    "round",
    "session",
    "week",
    "chapter",
    "issue",
    "ticket",
    "pr",
];

/// What a word is, wherever it stands.
pub(super) struct Word {
    /// Its terms, without numbers and filler. A rival has none.
    pub(super) subject: Vec<String>,
    pub(super) is_rival: bool,
    pub(super) is_denial: bool,
    pub(super) is_series: bool,
    pub(super) has_digit: bool,
}

impl Word {
    fn of(word: &str) -> Self {
        let is_rival = rival(word).is_some();
        let mut subject = if is_rival { Vec::new() } else { terms(word) };
        subject.retain(|term| !starts_with_digit(term) && !FILLER.contains(&term.as_str()));
        Self {
            subject,
            is_rival,
            is_denial: DENIALS.contains(&word),
            is_series: SERIES.contains(&word),
            has_digit: word.bytes().any(|byte| byte.is_ascii_digit()),
        }
    }
}

/// The words that were met so far. Stemming each one anew would be most of the time to file an entry.
#[derive(Default)]
pub(super) struct Lexicon {
    places: HashMap<String, usize>,
    words: Vec<Word>,
}

impl Lexicon {
    pub(super) fn look_up(&mut self, word: &str) -> &Word {
        let place = self.places.get(word).copied().unwrap_or_else(|| {
            self.places.insert(word.to_owned(), self.words.len());
            self.words.push(Word::of(word));
            self.words.len() - 1
        });
        &self.words[place]
    }
}

/// The words of each clause.
pub(super) fn clauses(text: &str) -> Vec<Vec<&str>> {
    let (mut all, mut clause) = (Vec::new(), Vec::new());
    for piece in
        text.split_inclusive(|letter: char| letter.is_whitespace() || matches!(letter, '=' | '('))
    {
        let start = piece.trim_end_matches(|letter: char| !letter.is_alphanumeric());
        let word = start.trim_start_matches(|letter: char| !letter.is_alphanumeric());
        let is_break = matches!(word, "but" | "because" | "since");
        clause.extend((!word.is_empty() && !is_break).then_some(word));
        let ends_clause = |mark| {
            matches!(
                mark,
                '.' | ',' | ';' | ':' | '!' | '?' | '\n' | '(' | ')' | '—'
            )
        };
        if is_break || piece[start.len()..].contains(ends_clause) {
            all.push(std::mem::take(&mut clause));
        }
    }
    all.push(clause);
    all.retain(|clause| !clause.is_empty());
    all
}

/// The series that a word numbers the entry in, and its place there: "phase 2", or in a title "M14" or a date.
pub(super) fn place_in_series<'a>(
    before: Option<&'a str>,
    word: &'a str,
    is_title: bool,
) -> Option<(&'a str, &'a str)> {
    let digit = word.find(|letter: char| letter.is_ascii_digit());
    if let Some(series) = before.filter(|before| SERIES.contains(before))
        && (digit.is_some() || word.len() == 1)
    {
        return Some((series, word));
    }
    match word.split_at(digit?) {
        (series, place) if SERIES.contains(&series) => Some((series, place)),
        (series, place) if is_title && series.len() == 1 && series != "v" => Some((series, place)),
        _ => (is_title && is_date(word)).then_some(("date", word)),
    }
}

pub(super) fn is_date(word: &str) -> bool {
    matches!(
        word.as_bytes(),
        [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, ..]
    )
}

pub(super) fn starts_with_digit(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit())
}
