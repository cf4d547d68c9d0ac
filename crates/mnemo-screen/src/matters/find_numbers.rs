//! Finds the numbers in a text that are a telephone's, an account's or a house's.

use super::fold::Script;
use super::lexicon::{self, Kind};
use super::number::{FEWEST_DIGITS, Number, REACH, line_before};
use super::{Matter, Mention, accounts, addresses, phones};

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
