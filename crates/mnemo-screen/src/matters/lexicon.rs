//! Finds the terms of the tables in `words/` in folded text. `words/README.md` describes the tables.
//!
//! A general matcher for this many terms takes longer to build than a note takes to check, so the
//! build script lays them out in hash buckets.

use super::{Matter, hash};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Chinese,
    Dutch,
    English,
    French,
    German,
    Italian,
    Japanese,
    Korean,
    Portuguese,
    Russian,
    Spanish,
}

impl Language {
    /// Whether it is Chinese, Japanese or Korean, which have no capitals and put the verb's subject first or nowhere.
    pub(crate) fn is_east_asian(self) -> bool {
        matches!(self, Self::Chinese | Self::Japanese | Self::Korean)
    }
}

/// How much else a cue needs before it counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strength {
    /// Said only of people, so it needs no subject.
    Alone,
    /// Needs a person.
    Plain,
    /// Also said of things, so it needs a named person close by.
    Weak,
}

/// A section of a table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Cue(Matter, Strength),
    Except,
    Name,
    Person,
    Pronoun,
    PersonColumn,
    Joiner,
    Verb,
    BeforeName,
    Article,
    CommonWord,
    Software,
    Money,
    Thousands,
    Phone,
    Account,
    Example,
    Mailbox,
    Folder,
    Route,
    Street,
    StreetWeak,
    Address,
    Region,
    Block,
    House,
}

struct Term {
    start: u32,
    length: u8,
    language: Language,
    kind: Kind,
}

impl Term {
    fn pattern(&self) -> &'static [u8] {
        &PATTERNS[self.start as usize..][..usize::from(self.length)]
    }
}

static PATTERNS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/patterns"));
static FILTER: &[u8; hash::FILTER_SLOTS] = include_bytes!(concat!(env!("OUT_DIR"), "/filter"));
include!(concat!(env!("OUT_DIR"), "/terms.rs"));

/// A term in a folded text. Its range leaves out the spaces around it.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub start: usize,
    pub end: usize,
    pub language: Language,
    pub kind: Kind,
}

fn candidates(text: &[u8]) -> &'static [Term] {
    if text.len() < hash::BUCKET_KEY {
        return &[];
    }
    let bucket = hash::bucket(text);
    &TERMS[usize::from(BUCKET_STARTS[bucket])..usize::from(BUCKET_STARTS[bucket + 1])]
}

fn terms_at(text: &[u8]) -> impl Iterator<Item = &'static Term> {
    candidates(text).iter().filter(move |term| {
        // Two bytes settle nearly every term, without a call to compare.
        let pattern = term.pattern();
        text.get(pattern.len() - 2..pattern.len())
            .is_some_and(|end| end.last_chunk::<2>() == pattern.last_chunk())
            && text.starts_with(pattern)
    })
}

/// Whether the text holds a cue or a word for a street. This is all that most text is put through.
pub(super) fn has_trigger(text: &[u8]) -> bool {
    let starts_key =
        |window| FILTER[hash::slot(window, hash::SHORTEST_KEY)] & hash::STARTS_KEY != 0;
    for (at, &window) in text.array_windows().enumerate() {
        let window = u64::from_le_bytes(window);
        if starts_key(window) && is_trigger(window, text, at) {
            return true;
        }
    }
    let mut tail = text.len().saturating_sub(hash::LONGEST_KEY - 1)
        ..text.len().saturating_sub(hash::SHORTEST_KEY - 2);
    tail.any(|at| {
        let window = hash::window(&text[at..]);
        starts_key(window) && is_trigger(window, text, at)
    })
}

/// Kept out of line so that the loop over every byte stays tight.
#[inline(never)]
fn is_trigger(window: u64, text: &[u8], at: usize) -> bool {
    (hash::SHORTEST_KEY..=hash::LONGEST_KEY)
        .any(|length| FILTER[hash::slot(window, length)] & hash::whole_key(length) != 0)
        && terms_at(&text[at..]).any(|term| may_count(term, text, at))
}

/// Everyday words such as "makes" and "way" are worth a closer look only near a sum or a house number.
fn may_count(term: &Term, text: &[u8], at: usize) -> bool {
    let reach = if term.pattern().is_ascii() { 48 } else { 96 };
    let near =
        &text[at.saturating_sub(reach)..text.len().min(at + usize::from(term.length) + reach)];
    let has_digit = || near.iter().any(u8::is_ascii_digit);
    let has_thousands = || {
        near.array_windows()
            .any(|&[digit, k]| digit.is_ascii_digit() && matches!(k, b'k' | 0xD0))
    };
    let has_postcode = || {
        near.split(|byte| !byte.is_ascii_digit()).any(|digits| {
            matches!(
                (digits.len(), term.language),
                (5, _)
                    | (
                        4,
                        Language::Dutch
                            | Language::German
                            | Language::French
                            | Language::Portuguese
                    )
            )
        })
    };
    match term.kind {
        Kind::Cue(Matter::Pay, Strength::Weak) => {
            has_thousands()
                || (has_digit() || term.language != Language::English)
                    && contains(near, Kind::Money)
        }
        Kind::Cue(..) => true,
        Kind::Street => has_digit(),
        Kind::StreetWeak => has_digit() && (has_postcode() || contains(near, Kind::Address)),
        _ => false,
    }
}

/// Whether folded text holds a term of this kind.
pub(super) fn contains(text: &[u8], kind: Kind) -> bool {
    // Terms start at a space or at a character that is not ASCII.
    let mut starts = (0..text.len()).filter(|&at| text[at] == b' ' || text[at] >= 0xC0);
    starts.any(|at| {
        candidates(&text[at..])
            .iter()
            .any(|term| term.kind == kind && text[at..].starts_with(term.pattern()))
    })
}

/// Every term in the text, by its start, but for those that an exception overlaps.
pub(super) fn hits(text: &[u8]) -> Vec<Hit> {
    let mut hits = Vec::new();
    for at in 0..text.len() {
        for term in terms_at(&text[at..]) {
            let pattern = term.pattern();
            hits.push(Hit {
                start: at + usize::from(pattern.starts_with(b" ")),
                end: at + pattern.len() - usize::from(pattern.ends_with(b" ")),
                language: term.language,
                kind: term.kind,
            });
        }
    }
    let exceptions: Vec<Hit> = hits
        .extract_if(.., |hit| hit.kind == Kind::Except)
        .collect();
    hits.retain(|hit| {
        let cancels = |except: &Hit| except.start < hit.end && hit.start < except.end;
        hit.kind == Kind::Software || !exceptions.iter().any(cancels)
    });
    hits
}

/// Whether all of `word` is a term of one of these kinds, in any language.
pub(super) fn is_listed(word: &str, kinds: &[Kind]) -> bool {
    let mut folded = super::fold::Folded::default();
    folded.set(word);
    let word = folded.bytes();
    terms_at(word).any(|term| {
        let pattern = term.pattern();
        kinds.contains(&term.kind) && (pattern.len() == word.len() || !pattern.ends_with(b" "))
    })
}
