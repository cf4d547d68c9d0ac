//! A sentence as words and terms, for the rules to read.

use std::ops::Range;

use super::fold::{Folded, Script};
use super::lexicon::{self, Hit, Kind, Language};

/// A word of the folded text, with what folding took from it. A Chinese or Japanese character is a word.
#[derive(Clone, Copy, Default)]
pub(super) struct Word {
    start: usize,
    pub starts_upper: bool,
    pub has_inner_upper: bool,
    pub is_number: bool,
    pub is_handle: bool,
    /// Whether a colon or a dash comes after it.
    pub ends_label: bool,
    /// Counts the commas, brackets and the like before it.
    pub clause: usize,
}

impl Word {
    /// Written as a name is: `Anna`, but not `API` or `GitHub`.
    pub(crate) fn is_capitalised(&self) -> bool {
        self.starts_upper && !self.has_inner_upper
    }
}

/// A term, by the indices of its words.
#[derive(Clone)]
pub(super) struct Term {
    pub words: Range<usize>,
    pub language: Language,
    pub kind: Kind,
}

pub(super) struct Sentence {
    folded: Folded,
    pub words: Vec<Word>,
    pub terms: Vec<Term>,
}

impl Sentence {
    /// Reads the prose of `text`, without code spans, paths and identifiers.
    pub(crate) fn of_prose(text: &str) -> Self {
        Self::new(&without_code(text))
    }

    pub fn new(text: &str) -> Self {
        let (folded, words) = read_words(text);
        let term = |hit: Hit| Term {
            words: words
                .partition_point(|word| word.start <= hit.start)
                .saturating_sub(1)
                ..words.partition_point(|word| word.start < hit.end),
            language: hit.language,
            kind: hit.kind,
        };
        let terms = lexicon::hits(folded.bytes())
            .into_iter()
            .map(term)
            .collect();
        Self {
            folded,
            words,
            terms,
        }
    }

    /// The folded text of these words.
    pub fn text(&self, words: Range<usize>) -> &str {
        let bytes = self.folded.bytes();
        let offset = |index: usize| self.words.get(index).map_or(bytes.len(), |word| word.start);
        str::from_utf8(&bytes[offset(words.start)..offset(words.end)])
            .unwrap_or_default()
            .trim()
    }

    pub fn word(&self, index: usize) -> &str {
        self.text(index..index + 1)
    }

    /// The terms of one kind, in any language.
    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Term> {
        self.terms.iter().filter(move |term| term.kind == kind)
    }

    /// The terms of one kind in `language`. Words for software, and English words for money, are used in every language.
    pub fn find(&self, kind: Kind, language: Language) -> impl Iterator<Item = &Range<usize>> {
        let is_borrowed = move |from| {
            kind == Kind::Software
                || matches!(kind, Kind::Money | Kind::Thousands) && from == Language::English
        };
        self.all(kind)
            .filter(move |term| term.language == language || is_borrowed(term.language))
            .map(|term| &term.words)
    }

    /// The words of the clause that word `index` is in.
    pub(crate) fn clause(&self, index: usize) -> Range<usize> {
        let clause = self.words[index].clause;
        self.words.partition_point(|word| word.clause < clause)
            ..self.words.partition_point(|word| word.clause <= clause)
    }
}

fn read_words(text: &str) -> (Folded, Vec<Word>) {
    let mut folded = Folded::default();
    let mut words: Vec<Word> = Vec::new();
    let (mut previous, mut clause) = (' ', 0);
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let length = folded.bytes().len();
        folded.push(letter);
        let bytes = folded.bytes();
        // Folding may have taken back the space before this letter, or put one there.
        let added = if Script::of(letter) == Script::Unspaced {
            Some(bytes.len() - letter.len_utf8())
        } else {
            (length..bytes.len()).find(|&at| bytes[at - 1] == b' ' && bytes[at] != b' ')
        };
        let next = letters.peek().copied().unwrap_or(' ');
        if let Some(start) = added {
            words.push(Word {
                start,
                starts_upper: letter.is_uppercase(),
                is_number: bytes[start].is_ascii_digit(),
                is_handle: matches!(previous, '@' | '＠'),
                clause,
                ..Word::default()
            });
        } else if let Some(word) = words.last_mut() {
            let is_dash =
                matches!(letter, '-' | '–') && previous.is_whitespace() && next.is_whitespace();
            let in_number = previous.is_ascii_digit() && next.is_ascii_digit();
            word.has_inner_upper |= letter.is_uppercase();
            word.ends_label |= is_dash || matches!(letter, ':' | '：' | '—');
            clause += usize::from(
                is_dash
                    || !in_number
                        && matches!(letter, ',' | ';' | '(' | ')' | '—' | '、' | '，' | '；'),
            );
        }
        previous = letter;
    }
    folded.end_word();
    (folded, words)
}

/// `text` with each code span, address and identifier replaced by a word that is in no table.
fn without_code(text: &str) -> String {
    const CODE: &str = " xX ";
    let mut prose = String::with_capacity(text.len());
    let mut parts = text.split('`').enumerate().peekable();
    while let Some((index, part)) = parts.next() {
        let is_handle = part.starts_with('@') && !part.contains(['/', '(', ' ']);
        if index % 2 == 1 && parts.peek().is_some() && !is_handle {
            prose.push_str(CODE);
            continue;
        }
        let is_gap =
            |letter: char| !letter.is_ascii_graphic() || matches!(letter, '[' | ']' | '(' | ')');
        for piece in part.split_inclusive(is_gap) {
            let token = piece.trim_end_matches(is_gap);
            prose.push_str(if is_identifier(token) { CODE } else { token });
            prose.push_str(&piece[token.len()..]);
        }
    }
    prose
}

fn is_identifier(token: &str) -> bool {
    let joins = |sign: u8| {
        token
            .as_bytes()
            .array_windows()
            .any(|&[before, between, after]| {
                between == sign && before.is_ascii_alphabetic() && after.is_ascii_lowercase()
            })
    };
    match token.trim_start_matches('*').strip_prefix('@') {
        Some(handle) => handle.contains('/'),
        None => {
            joins(b'_')
                || joins(b'.') && token.len() > 4
                || joins(b'@')
                || token.starts_with('/') && token.len() > 6
        }
    }
}
