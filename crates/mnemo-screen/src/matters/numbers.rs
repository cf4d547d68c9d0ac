//! Finds the numbers in a text that are a telephone's, an account's or a house's.

use super::fold::{Folded, Script};
use super::lexicon::{self, Kind};
use super::sentence::Sentence;
use super::{Matter, Mention, accounts, addresses, phones};

/// No number of interest has fewer digits, but for a house's.
const FEWEST_DIGITS: usize = 7;
/// How many bytes before a number are read for a keyword.
const REACH: usize = 80;

/// A number with the separators within it, such as `+44 (20) 7946-0958`.
pub(super) struct Number<'a> {
    text: &'a str,
    start: usize,
    pub written: &'a str,
    pub digits: String,
    /// How many digits each part has.
    pub groups: Vec<usize>,
}

pub(super) fn find(text: &str, found: &mut Vec<Mention>) {
    let mut add = |matter, text| found.push(Mention { matter, text });
    let mut end = 0;
    while let Some(skipped) = text.as_bytes()[end..].iter().position(u8::is_ascii_digit) {
        let start = end + skipped;
        if let Some((digits, length)) = accounts::iban(text, start) {
            add(Matter::Account, digits);
            end = start + length;
            continue;
        }
        let (length, digits) = measure(&text[start..]);
        end = start + length;
        if digits >= FEWEST_DIGITS {
            match Number::standing_alone(text, start, end) {
                Some(number) if accounts::is_account(&number) && !number.is_example() => {
                    add(Matter::Account, number.digits)
                }
                Some(number) if phones::is_phone(&number) && !number.is_example() => {
                    add(Matter::Contact, number.digits)
                }
                _ => {}
            }
        } else if may_be_house(&text[..start], &text[start..end], &text[end..]) {
            let after = &text[end..text.floor_char_boundary(end + 9)];
            if let Some(address) =
                addresses::east_asian(line_before(text, start, REACH), &text[start..end], after)
            {
                add(Matter::Contact, address);
            }
        }
    }
}

/// A quick test for the house number of a Chinese, Japanese or Korean address.
fn may_be_house(before: &str, number: &str, after: &str) -> bool {
    let mut letters = before.strip_suffix(' ').unwrap_or(before).chars().rev();
    match letters.next().map(Script::of) {
        Some(Script::Unspaced) => {
            let next = &after[..after.floor_char_boundary(6)];
            (number.contains(is_dash) || lexicon::contains(next.as_bytes(), Kind::House))
                && lexicon::contains(
                    line_before(before, before.len(), REACH).as_bytes(),
                    Kind::Region,
                )
        }
        Some(Script::Hangul) => {
            // The house number comes after the number of a side street.
            before.trim_end().ends_with(['로', '길', '동'])
                && !after
                    .starts_with(|next: char| next.is_ascii_alphabetic() || "번길".contains(next))
        }
        _ => false,
    }
}

fn is_dash(sign: char) -> bool {
    matches!(sign, '-' | '\u{2010}'..='\u{2013}' | '−' | 'ー')
}

/// The length of the number that `text` starts with, and how many digits it has.
fn measure(text: &str) -> (usize, usize) {
    let (mut end, mut digits, mut next) = (0, 0, 0);
    loop {
        let group = text[next..].bytes().take_while(u8::is_ascii_digit).count();
        // In "0171 3920044 2nd line", the last digit belongs to a word.
        let starts_word = text[next + group..]
            .starts_with(|letter: char| letter.is_ascii_alphabetic() || letter == ':')
            && group <= 2;
        let is_spaced = text[end..next].starts_with(char::is_whitespace);
        if group == 0
            || is_spaced && (starts_word || starts_another(&text[..end], digits, &text[next..]))
        {
            return (end, digits);
        }
        (end, digits) = (next + group, digits + group);
        next = end + separator_length(&text[end..], digits, text.starts_with('0'));
    }
}

/// Whether the space after `number` stands between two numbers.
fn starts_another(number: &str, digits: usize, next: &str) -> bool {
    let token = next
        .bytes()
        .take(16)
        .take_while(|&byte| byte.is_ascii_digit() || byte == b'-');
    let has_dashes = token.filter(|&byte| byte == b'-').count() >= 2;
    let both_have_trunk_prefix =
        number.starts_with('0') && !number.starts_with("00") && next.starts_with('0');
    has_dashes && (digits > 4 || next.starts_with('0'))
        || (10..=15).contains(&digits) && (number.contains('-') || both_have_trunk_prefix)
}

/// Brackets, slashes and line breaks join only the first parts of a number. Later on they start the next one.
fn separator_length(text: &str, digits: usize, has_trunk_prefix: bool) -> usize {
    match text.as_bytes() {
        [b')', b' ' | b'-', ..] if digits <= 7 => 2,
        [b')' | b'/', ..] if digits <= 7 => 1,
        [b' ', b'/' | b'-', b' ', ..] if digits <= 6 => 3,
        [b' ', b'(', ..] if digits <= 3 || digits == 4 && has_trunk_prefix => 2,
        [b'(', ..] if digits <= 3 || digits == 4 && has_trunk_prefix => 1,
        [b'\r', b'\n', ..] if digits < 9 => 2,
        [b'\n', ..] if digits < 9 => 1,
        _ => text
            .chars()
            .next()
            .filter(|&sign| is_dash(sign) || matches!(sign, ' ' | '.' | '\u{a0}' | '\u{202f}'))
            .map_or(0, char::len_utf8),
    }
}

/// Up to `reach` bytes of the line before `at`.
pub(super) fn line_before(text: &str, at: usize, reach: usize) -> &str {
    let before = &text[text.ceil_char_boundary(at.saturating_sub(reach))..at];
    before.rsplit('\n').next().unwrap_or(before)
}

impl<'a> Number<'a> {
    /// The number whose digits are at `start..end`, unless it is part of an identifier or a path.
    fn standing_alone(text: &'a str, start: usize, end: usize) -> Option<Self> {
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
    pub fn is_date_or_measure(&self) -> bool {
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
    fn is_example(&self) -> bool {
        let tail = &self.digits.as_bytes()[self.digits.len() - FEWEST_DIGITS..];
        tail.iter().all(|&digit| digit == tail[0])
            || self.digits == "123456789012"
            || self.is_called(Kind::Example, 1)
    }
}
