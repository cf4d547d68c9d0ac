//! What a query asks for, and how rare each of its terms is.

use foldhash::HashSet;
use mnemo_entry::Key;
use rusqlite::{Connection, Result};

use super::common::is_stop_word;
use super::postings::entries_with;
use super::spelling;
use super::words::{Role, fold, scan, stem};

/// Of a longer query, this much of the start and of the end is read: that is where people ask,
/// around what they paste.
const END_BYTES: usize = 2000;
/// Of more terms than this, the rarest are used.
const MOST_TERMS: usize = 32;
const MOST_RESPELLED: usize = 4;
/// What a guess at the meant word counts, beside a word that was typed.
const RESPELLED: f64 = 0.5;

#[derive(Debug)]
pub(super) struct Term {
    pub(super) text: String,
    /// The word as typed, folded but not stemmed.
    word: String,
    pub(super) role: Role,
    /// Whether it was typed like a name from code: a path, an identifier, an error code.
    pub(super) is_code: bool,
    /// How many entries hold it.
    pub(super) entries: u32,
    /// BM25's inverse document frequency.
    pub(super) weight: f64,
}

#[derive(Debug)]
pub(super) struct Query {
    /// The terms that some entry holds, rarest first.
    pub(super) terms: Vec<Term>,
    /// The terms that none holds.
    pub(super) unknown: Vec<Term>,
    /// The entry keys that it names.
    pub(super) keys: Vec<Key>,
    /// Whether it is only stop words, which were therefore kept.
    pub(super) is_idle: bool,
    /// The number of entries in the index, and their average length in terms.
    pub(super) entries: f64,
    pub(super) average_length: f64,
}

impl Query {
    pub(super) fn read(db: &Connection, text: &str) -> Result<Self> {
        let (entries, length): (f64, f64) =
            db.query_row("SELECT * FROM totals", [], |row| row.try_into())?;
        let (mut telling, mut idle, mut keys) = (Vec::new(), Vec::new(), Vec::new());
        let (mut seen, mut word) = (HashSet::default(), String::new());
        for piece in ends(text) {
            scan(piece, |span, role| {
                let raw = &piece[span];
                if role == Role::Compound {
                    keys.extend(raw.parse::<Key>());
                }
                fold(raw, &mut word);
                let (text, is_stop) = (stem(&word).into_owned(), is_stop_word(&word));
                if role != Role::Character
                    && !text.is_empty()
                    && seen.insert((text.clone(), is_stop))
                {
                    let is_code = looks_like_code(raw, role);
                    let term = Term {
                        text,
                        word: word.clone(),
                        role,
                        is_code,
                        entries: 0,
                        weight: 0.0,
                    };
                    if is_stop { &mut idle } else { &mut telling }.push(term);
                }
            });
        }
        let (is_idle, average_length) = (telling.is_empty(), (length / entries.max(1.0)).max(1.0));
        let mut query = Self {
            terms: Vec::new(),
            unknown: Vec::new(),
            keys,
            is_idle,
            entries,
            average_length,
        };
        for mut term in if is_idle { idle } else { telling } {
            term.entries = entries_with(db, &term.text)?;
            term.weight = query.weight(term.entries);
            if term.entries == 0 {
                &mut query.unknown
            } else {
                &mut query.terms
            }
            .push(term);
        }
        query.terms.sort_by_key(|term| term.entries);
        query.terms.truncate(MOST_TERMS);
        Ok(query)
    }

    /// Adds the terms that the unknown words may have been meant as.
    pub(super) fn respell(&mut self, db: &Connection) -> Result<()> {
        let mut unknown = std::mem::take(&mut self.unknown);
        unknown.retain(|term| term.role != Role::Pair);
        for term in unknown.iter().take(MOST_RESPELLED) {
            let guesses = spelling::guesses(db, &term.word, &term.text)?;
            // Together they stand for one word, which is as common as all of them.
            let weight = RESPELLED
                * self.weight(
                    guesses
                        .iter()
                        .fold(0, |sum, guess| guess.1.saturating_add(sum)),
                );
            for (text, entries) in guesses {
                if self.terms.iter().all(|known| known.text != text) {
                    self.terms.push(Term {
                        word: text.clone(),
                        text,
                        entries,
                        weight,
                        ..*term
                    });
                }
            }
        }
        Ok(())
    }

    fn weight(&self, entries: u32) -> f64 {
        let entries = f64::from(entries).min(self.entries);
        (1.0 + (self.entries - entries + 0.5) / (entries + 0.5)).ln()
    }
}

fn ends(text: &str) -> [&str; 2] {
    if text.len() <= 2 * END_BYTES {
        return [text, ""];
    }
    [
        &text[..text.floor_char_boundary(END_BYTES)],
        &text[text.ceil_char_boundary(text.len() - END_BYTES)..],
    ]
}

fn looks_like_code(raw: &str, role: Role) -> bool {
    let has_letter = raw.contains(|letter: char| letter.is_ascii_alphabetic());
    let has_digit = raw.contains(|letter: char| letter.is_ascii_digit());
    // A hyphen or a slash alone also joins plain English: "read-only", "and/or". So does a
    // capital within a product's name, as in "GitHub".
    let is_joined = raw.contains(['_', '.'])
        || (!raw.contains(['-', '/']) && raw.starts_with(char::is_lowercase));
    has_letter && raw.len() > 4 && (has_digit || (role == Role::Compound && is_joined))
}
