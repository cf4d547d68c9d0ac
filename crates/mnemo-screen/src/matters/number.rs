//! One number in a text, and what the words around it say of it.

use super::fold::Folded;
use super::lexicon::{self, Kind};
use super::sentence::Sentence;

/// No number of interest has fewer digits, but for a house's.
pub(super) const FEWEST_DIGITS: usize = 7;
/// How many bytes before a number are read for a keyword.
pub(super) const REACH: usize = 80;

/// A number with the separators within it, such as `+44 (20) 7946-0958`.
pub(super) struct Number<'a> {
    text: &'a str,
    start: usize,
    pub written: &'a str,
    pub digits: String,
    /// How many digits each part has.
    pub groups: Vec<usize>,
}

impl<'a> Number<'a> {
    /// The number whose digits are at `start..end`, unless it is part of an identifier or a path.
    pub(crate) fn standing_alone(text: &'a str, start: usize, end: usize) -> Option<Self> {
        let has_bracket = text[start..end]
            .split('(')
            .next()
            .is_some_and(|area| area.contains(')'));
        let before = &text[..start];
        let before = before.strip_suffix('+').unwrap_or(before);
        let before = before
            .strip_suffix('(')
            .filter(|_| has_bracket)
            .unwrap_or(before);
        let is_joined = |mut side: &mut dyn Iterator<Item = char>| match Iterator::next(&mut side) {
            Some('-' | '_' | '/') => side
                .next()
                .is_some_and(|letter| letter.is_ascii_alphanumeric()),
            letter => letter.is_some_and(|letter| letter.is_ascii_alphabetic()),
        };
        if is_joined(&mut before.chars().rev()) || is_joined(&mut text[end..].chars()) {
            return None;
        }
        let written = &text[before.len()..end];
        let groups = written
            .split(|sign: char| !sign.is_ascii_digit())
            .map(str::len);
        Some(Self {
            text,
            start: before.len(),
            written,
            digits: written.chars().filter(char::is_ascii_digit).collect(),
            groups: groups.filter(|&digits| digits > 0).collect(),
        })
    }

    pub fn before(&self) -> &'a str {
        line_before(self.text, self.start, REACH)
    }

    pub fn after(&self) -> &'a str {
        &self.text[self.start + self.written.len()..]
    }

    /// Whether a keyword of this kind stands at most `gap` words before the number, or heads its column.
    pub fn is_called(&self, kind: Kind, gap: usize) -> bool {
        // The keyword may end the line before, where a paragraph wraps.
        let before = &self.text[self
            .text
            .ceil_char_boundary(self.start.saturating_sub(REACH))
            ..self.start];
        let before = if self.before().contains(char::is_alphanumeric)
            && self.before().starts_with(['-', '*', '|'])
        {
            self.before()
        } else {
            before
        };
        let mut folded = Folded::default();
        folded.set(before);
        let is_near = lexicon::contains(folded.bytes(), kind) && {
            let before = Sentence::new(before);
            before.all(kind).any(|keyword| {
                let gap = if keyword.language.is_east_asian() {
                    2 * gap
                } else {
                    gap
                };
                before.words.len() - keyword.words.end <= gap
            })
        };
        is_near
            || self
                .column_heading()
                .is_some_and(|heading| Sentence::new(heading).all(kind).next().is_some())
    }

    fn column_heading(&self) -> Option<&'a str> {
        const LONGEST_TABLE: usize = 8000;
        if !self
            .before()
            .trim_end_matches([' ', '`', '*'])
            .ends_with('|')
        {
            return None;
        }
        let table = &self.text[self
            .text
            .ceil_char_boundary(self.start.saturating_sub(LONGEST_TABLE))
            ..self.start];
        let mut rows = table
            .rsplit('\n')
            .take_while(|line| line.trim_start().starts_with('|'));
        let column = rows.next()?.matches('|').count();
        rows.last()?
            .split('|')
            .nth(column)
            .filter(|heading| heading.len() <= REACH)
    }

    /// Whether it starts as a date does, or is a range, an IP address or a decimal fraction.
    pub(crate) fn is_date_or_measure(&self) -> bool {
        let is_year =
            |at: usize| self.digits[at..].starts_with("19") || self.digits[at..].starts_with("20");
        let is_dotted = self.written.contains('.');
        match self.groups[..] {
            [4, 1 | 2, 1 | 2, ..] if is_year(0) => true,
            [day @ (1 | 2), month @ (1 | 2), 4, ..] if is_year(day + month) => true,
            [8 | 12 | 14, ..] if self.digits.starts_with("20") => true,
            [4, 4] if is_year(0) && is_year(4) => true,
            [first, second] if first == second && !self.written.contains([' ', '.']) => {
                let (low, high) = self.digits.split_at(first);
                low < high && (low.ends_with("00") || low[..1] == high[..1])
            }
            [_, _] => is_dotted,
            [..=3, ..=3, ..=3, ..=3] => is_dotted,
            _ => false,
        }
    }

    /// Whether it is a stand-in, by its digits or by a word such as "e.g." before it.
    pub(crate) fn is_example(&self) -> bool {
        let tail = &self.digits.as_bytes()[self.digits.len() - FEWEST_DIGITS..];
        tail.iter().all(|&digit| digit == tail[0])
            || self.digits == "123456789012"
            || self.is_called(Kind::Example, 1)
    }
}

/// Up to `reach` bytes of the line before `at`.
pub(super) fn line_before(text: &str, at: usize, reach: usize) -> &str {
    let before = &text[text.ceil_char_boundary(at.saturating_sub(reach))..at];
    before.rsplit('\n').next().unwrap_or(before)
}
