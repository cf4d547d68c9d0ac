//! What a query asks for, and how rare each of its terms is.

use foldhash::HashSet;
use mnemo_entry::Key;
use rusqlite::Result;

use super::common::{is_name, is_negated, is_stop_word};
use super::irregular;
use super::spelling;
use super::words::{Role, fold, scan, stem};
use crate::search::Corpus;

/// Of a longer query, this much of the start and of the end is read: that is where people ask,
/// around what they paste.
const END_BYTES: usize = 2000;
/// Of more terms than this, the rarest are used.
const MOST_TERMS: usize = 32;
const MOST_RESPELLED: usize = 4;
/// What a guess at the meant word counts, beside a word that was typed.
const RESPELLED: f64 = 0.5;
/// What a compound counts that has the word in it. In English, few such words mean it.
const COMPOUND: f64 = 0.1;
/// How many pairs of words are looked up as one word.
const MOST_JOINED: usize = 16;

#[derive(Debug, Clone)]
pub(super) struct Term {
    pub(super) text: String,
    /// The word as typed, folded but not stemmed.
    pub(super) word: String,
    pub(super) role: Role,
    /// Whether it was typed like a name from code: a path, an identifier, an error code.
    pub(super) is_code: bool,
    /// How many entries hold it.
    pub(super) entries: u32,
    /// BM25's inverse document frequency, less for a guess.
    pub(super) weight: f64,
}

#[derive(Debug)]
pub(super) struct Query {
    /// The terms that some entry holds, rarest first.
    pub(super) terms: Vec<Term>,
    /// The terms that none holds.
    pub(super) unknown: Vec<Term>,
    /// The stop words that were left out of `terms`. They have no weight yet.
    stop_words: Vec<Term>,
    /// The places in `terms` of words that follow each other, stop words aside.
    pub(super) phrases: Vec<(usize, usize)>,
    /// Each pair of neighbouring words, written as one: "watchdog" for "watch dog".
    joined: Vec<String>,
    /// The irregular forms that may give one of `terms`.
    pub(super) irregular: Vec<&'static str>,
    /// The entry keys that it names.
    pub(super) keys: Vec<Key>,
    /// Whether it is only stop words, which were therefore kept.
    pub(super) is_idle: bool,
    /// The number of entries in the index, and their average length in terms.
    pub(super) entries: f64,
    pub(super) average_length: f64,
}

/// The words of a query, before the index is asked about them.
#[derive(Default)]
struct Words {
    telling: Vec<Term>,
    stop_words: Vec<Term>,
    keys: Vec<Key>,
    /// The stems in the order in which they were typed, without stop words.
    sequence: Vec<String>,
    joined: Vec<String>,
    /// Each stem so far, and whether it was a stop word there.
    seen: HashSet<(String, bool)>,
}

impl Words {
    fn read(&mut self, piece: &str) {
        let (mut word, mut last_word, mut last_end) = (String::new(), String::new(), None);
        scan(piece, |span, role| {
            let (before, after) = (&piece[..span.start], &piece[span.end..]);
            let raw = &piece[span.clone()];
            if role == Role::Compound {
                self.keys.extend(raw.parse::<Key>());
            }
            fold(raw, &mut word);
            let text = stem(&word).into_owned();
            let is_stop = (is_stop_word(&word) && !is_name(before, raw)) || is_negated(after);
            if role == Role::Word && word.len() > 1 {
                if last_end.is_some_and(|end| piece.get(end..span.start) == Some(" ")) {
                    self.joined.push(format!("{last_word}{word}"));
                }
                last_word.clone_from(&word);
                last_end = (!is_stop).then_some(span.end);
            }
            if !is_stop && matches!(role, Role::Word | Role::Part) {
                self.sequence.push(text.clone());
            }
            if role != Role::Piece && !text.is_empty() && self.seen.insert((text.clone(), is_stop))
            {
                let terms = if is_stop {
                    &mut self.stop_words
                } else {
                    &mut self.telling
                };
                terms.push(Term {
                    text,
                    word: word.clone(),
                    role,
                    is_code: looks_like_code(raw, role),
                    entries: 0,
                    weight: 0.0,
                });
            }
        });
    }
}

impl Query {
    pub(super) fn read(db: &Corpus<'_>, text: &str) -> Result<Self> {
        let mut words = Words::default();
        for piece in ends(text) {
            words.read(piece);
        }
        let is_idle = words.telling.is_empty();
        let mut query = Self {
            terms: Vec::new(),
            unknown: Vec::new(),
            stop_words: Vec::new(),
            phrases: Vec::new(),
            joined: words.joined,
            irregular: Vec::new(),
            keys: words.keys,
            is_idle,
            entries: db.entries,
            average_length: (db.length / db.entries.max(1.0)).max(1.0),
        };
        for mut term in if is_idle {
            words.stop_words
        } else {
            query.stop_words = words.stop_words;
            words.telling
        } {
            term.entries = db.entries_with(&term.text)?;
            term.weight = query.weight(term.entries);
            if term.entries == 0 {
                query.unknown.push(term);
            } else {
                query.terms.push(term);
            }
        }
        query.terms.sort_by_key(|term| term.entries);
        query.terms.truncate(MOST_TERMS);
        let forms = query
            .terms
            .iter()
            .flat_map(|term| irregular::forms(&term.text));
        query.irregular = forms.collect();
        query.phrases = query.phrases_in(&words.sequence);
        Ok(query)
    }

    /// The stop words that plain BM25 would count: those that under half of the entries hold.
    pub(super) fn rare_stop_words(&self, db: &Corpus<'_>) -> Result<Vec<Term>> {
        let mut rare = Vec::new();
        for term in self.stop_words.iter().take(MOST_TERMS) {
            let entries = db.entries_with(&term.text)?;
            if f64::from(entries) < self.entries / 2.0 {
                rare.push(Term {
                    entries,
                    weight: self.weight(entries),
                    ..term.clone()
                });
            }
        }
        Ok(rare)
    }

    fn phrases_in(&self, sequence: &[String]) -> Vec<(usize, usize)> {
        let places: Vec<_> = sequence.iter().map(|text| self.place(text)).collect();
        let pairs = places.windows(2).filter_map(|pair| pair[0].zip(pair[1]));
        let mut phrases: Vec<_> = pairs.filter(|(first, second)| first != second).collect();
        phrases.sort_unstable();
        phrases.dedup();
        phrases
    }

    /// Where `text` is in [`Self::terms`].
    pub(super) fn place(&self, text: &str) -> Option<usize> {
        self.terms.iter().position(|term| term.text == text)
    }

    /// Adds guesses at what was meant: two words joined, one word split, a compound that holds a word, or a typo corrected.
    pub(super) fn respell(&mut self, db: &Corpus<'_>) -> Result<()> {
        for word in std::mem::take(&mut self.joined).iter().take(MOST_JOINED) {
            let text = stem(word).into_owned();
            let entries = db.entries_with(&text)?;
            if entries > 0 {
                self.add(text, entries, self.weight(entries));
            }
        }
        let words = self
            .terms
            .iter()
            .chain(&self.unknown)
            .filter(|term| term.role == Role::Word);
        let words: Vec<(String, u32)> = words
            .map(|term| (term.word.clone(), term.entries))
            .collect();
        for (word, own) in words.iter().take(MOST_JOINED) {
            let compounds = spelling::compounds(db, word)?;
            self.add_guesses(compounds, *own, COMPOUND);
        }
        let mut unknown = std::mem::take(&mut self.unknown);
        unknown.retain(|term| term.role != Role::Pair);
        for term in unknown.iter().take(MOST_RESPELLED) {
            if term.role == Role::Word
                && let Some(halves) = spelling::halves(db, &term.word)?
            {
                let [first, second] = halves.map(|(text, entries)| {
                    self.add(text, entries, RESPELLED * self.weight(entries))
                });
                self.phrases.push((first, second));
            }
            self.add_guesses(spelling::guesses(db, &term.word, &term.text)?, 0, RESPELLED);
        }
        Ok(())
    }

    /// Together the guesses stand for one word, which is as common as all of them and the `own` entries that hold it as typed.
    fn add_guesses(&mut self, guesses: Vec<(String, u32)>, own: u32, share: f64) {
        let entries = guesses
            .iter()
            .fold(own, |sum, guess| guess.1.saturating_add(sum));
        let weight = share * self.weight(entries);
        for (text, entries) in guesses {
            self.add(text, entries, weight);
        }
    }

    /// Adds a term unless it is there, and gives its place.
    fn add(&mut self, text: String, entries: u32, weight: f64) -> usize {
        self.place(&text).unwrap_or_else(|| {
            self.irregular.extend(irregular::forms(&text));
            self.terms.push(Term {
                word: text.clone(),
                text,
                role: Role::Word,
                is_code: false,
                entries,
                weight,
            });
            self.terms.len() - 1
        })
    }

    fn weight(&self, entries: u32) -> f64 {
        let entries = f64::from(entries).min(self.entries);
        (1.0 + (self.entries - entries + 0.5) / (entries + 0.5)).ln()
    }
}

pub(super) fn ends(text: &str) -> [&str; 2] {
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
