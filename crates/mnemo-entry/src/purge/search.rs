//! Finds a text whatever its letter case, Unicode form, spacing and line breaks.

use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use super::{MARK, NAME_MARK};

/// A shorter text would take parts of other words with it.
const LEAST_CHARS: usize = 4;
/// A text this long is no part of another word by chance.
const DISTINCT_CHARS: usize = 8;

/// A text that cannot be purged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("give the text to purge, of at least {LEAST_CHARS} characters and not part of {MARK}")]
pub struct TooShort;

/// A text to take out. It cannot be serialized, and `Debug` does not show it.
#[derive(Clone, PartialEq, Eq)]
pub struct PurgedText {
    text: String,
    /// Whether this very spelling counts inside another word too.
    inside_words: bool,
}

impl std::fmt::Debug for PurgedText {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PurgedText").finish_non_exhaustive()
    }
}

impl PurgedText {
    /// The text that a person named.
    pub fn new(text: &str) -> Result<Self, TooShort> {
        let text = text.trim().replace("\r\n", "\n");
        // A Chinese, Japanese or Korean name may have only two characters.
        let weight = |letter: char| 1 + usize::from(letter >= '\u{2e80}' && letter.is_alphabetic());
        if text.chars().map(weight).sum::<usize>() < LEAST_CHARS
            || MARK.contains(&text.to_lowercase())
        {
            return Err(TooShort);
        }
        Ok(Self {
            text,
            inside_words: true,
        })
    }

    /// A text that was found in `field`. It may be another spelling than the one that a person named.
    pub(super) fn found_in(field: &str, text: &str) -> Option<Self> {
        let mut found = Self::new(text).ok()?;
        found.inside_words = false;
        found.inside_words = !found.is_in(field);
        Some(found)
    }

    /// The text itself, to send to the wiki that is to lose it.
    pub fn reveal(&self) -> &str {
        &self.text
    }

    /// Whether `text` has it.
    pub fn is_in(&self, text: &str) -> bool {
        !self.find(text, Spelling::Prose, false).is_empty()
    }

    /// Whether `name` has it, with any punctuation or none.
    pub fn is_in_name(&self, name: &str) -> bool {
        !self.find(name, Spelling::Name, false).is_empty()
    }

    /// `text` with a mark in its place. The lines stay, so that an old copy can be compared line by line.
    pub fn out_of(&self, text: &str) -> String {
        let mut new = text.to_owned();
        for found in self.find(text, Spelling::Prose, false).into_iter().rev() {
            let lines = text[found.clone()].split('\n');
            let marks = lines.map(|line| if line.trim().is_empty() { "" } else { MARK });
            new.replace_range(found, &Vec::from_iter(marks).join("\n"));
        }
        new
    }

    /// `name` without it. A short text must be whole words of the name, unless that `was_made_of_it`:
    /// "Eric" is no part of `generic-errors`.
    pub fn out_of_name(&self, name: &str, was_made_of_it: bool) -> String {
        let mut new = name.to_owned();
        let found = self.find(name, Spelling::Name, was_made_of_it);
        for found in found.into_iter().rev() {
            new.replace_range(found, NAME_MARK);
        }
        new
    }

    /// Where `text` has it, in order and without overlaps.
    fn find(&self, text: &str, spelling: Spelling, inside_words: bool) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        if self.inside_words && spelling == Spelling::Prose {
            let exact = text.match_indices(&self.text);
            found.extend(exact.map(|(at, it)| at..at + it.len()));
        }
        let (wanted, letters) = (fold(&self.text, spelling), fold(text, spelling));
        let is_distinct = wanted.len() >= DISTINCT_CHARS;
        for window in letters.windows(wanted.len().max(1)) {
            if wanted.len() < 2 || !is_spelling_of(window, &wanted) {
                continue;
            }
            let range = window[0].from.start..window[wanted.len() - 1].from.end;
            let starts_word = is_word_edge(text, range.start);
            let is_one_word = window[1..].iter().all(|it| it.gap == Gap::None);
            if inside_words
                || (starts_word && is_word_edge(text, range.end))
                || (is_distinct && (starts_word || is_one_word))
            {
                found.push(range);
            }
        }
        found.sort_by_key(|range| range.start);
        found.dedup_by(|next, first| {
            let overlaps = next.start < first.end;
            if overlaps {
                first.end = first.end.max(next.end);
            }
            overlaps
        });
        found
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Spelling {
    Prose,
    /// Only letters and digits count.
    Name,
}

/// What was skipped before a letter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    None,
    Space,
    LineBreak,
}

/// One folded character, and the bytes that it came from.
struct Letter {
    value: char,
    gap: Gap,
    from: Range<usize>,
}

/// A gap may be missing. An extra one counts only at a line's end or between digits, so "notable" is not in "not able".
fn is_spelling_of(found: &[Letter], wanted: &[Letter]) -> bool {
    let pairs = || found.iter().zip(wanted);
    pairs().all(|(found, wanted)| found.value == wanted.value)
        && pairs().skip(1).all(|(found, wanted)| {
            found.gap != Gap::Space || wanted.gap != Gap::None || !found.value.is_alphabetic()
        })
}

fn fold(text: &str, spelling: Spelling) -> Vec<Letter> {
    let (mut letters, mut gap, mut skip_to) = (Vec::with_capacity(text.len()), Gap::None, 0);
    for (at, original) in text.char_indices() {
        if at < skip_to || is_invisible(original) {
            continue;
        }
        // JSON and URLs spell a gap in these ways.
        let escapes = [("\\n", Gap::LineBreak), ("%20", Gap::Space)];
        if let Some((escape, kind)) = escapes.iter().find(|(it, _)| text[at..].starts_with(it)) {
            (skip_to, gap) = (at + escape.len(), gap.max(*kind));
            continue;
        }
        decompose_compatible(original, |part| {
            if matches!(part, '\n' | '\r' | '\u{2028}') {
                gap = Gap::LineBreak;
            } else if is_gap(part, gap, spelling) {
                gap = gap.max(Gap::Space);
            } else {
                // The way through upper case joins ß with ss, and both Greek sigmas.
                let cased = part.to_lowercase().flat_map(char::to_uppercase);
                for value in cased.flat_map(char::to_lowercase) {
                    let value = match value {
                        '‘' | '’' | 'ʼ' => '\'',
                        '“' | '”' => '"',
                        // The dot of the Turkish İ.
                        '\u{307}' => continue,
                        other => other,
                    };
                    letters.push(Letter {
                        value,
                        gap: std::mem::replace(&mut gap, Gap::None),
                        from: at..at + original.len_utf8(),
                    });
                }
            }
        });
    }
    letters
}

fn is_gap(letter: char, before: Gap, spelling: Spelling) -> bool {
    match spelling {
        Spelling::Name => !letter.is_alphanumeric() && !is_combining_mark(letter),
        Spelling::Prose => {
            letter.is_whitespace()
                || matches!(letter, '-' | '_' | '*' | '`' | '\\' | '\u{2010}'..='\u{2015}' | '−')
                // A quotation or a comment goes on.
                || (before == Gap::LineBreak && matches!(letter, '>' | '#' | '/'))
        }
    }
}

fn is_invisible(letter: char) -> bool {
    matches!(
        letter,
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}'
            | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
    )
}

/// Whether a word starts or ends at `at`, as one does in `askEric` and anywhere in a script without letter case.
fn is_word_edge(text: &str, at: usize) -> bool {
    let (Some(before), Some(after)) = (text[..at].chars().next_back(), text[at..].chars().next())
    else {
        return true;
    };
    let is_cased = |letter: char| letter.is_lowercase() || letter.is_uppercase();
    let is_one_word = is_combining_mark(after)
        || (before.is_numeric() && after.is_numeric())
        || (is_cased(before) && is_cased(after) && (before.is_uppercase() || after.is_lowercase()));
    !is_one_word || text[..at].ends_with("\\n")
}
