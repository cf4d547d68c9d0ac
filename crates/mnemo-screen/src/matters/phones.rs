//! Telephone numbers.

use super::lexicon::Kind;
use super::number::Number;

pub(super) fn is_phone(number: &Number<'_>) -> bool {
    let digits = number.digits.len();
    if digits > 15 || lists_screen_widths(number) || number.is_date_or_measure() {
        return false;
    }
    // A short number could be anything, so its keyword has to stand straight before it.
    let gap = if digits >= 9 { 4 } else { 1 };
    let is_timestamp = matches!(number.groups[..], [10 | 13]) && number.digits.starts_with('1');
    is_international(number)
        || has_national_form(number)
        || !is_timestamp && number.is_called(Kind::Phone, gap)
}

/// `mobile: 375 768 1440`
fn lists_screen_widths(number: &Number<'_>) -> bool {
    const WIDTHS: [&str; 12] = [
        "320", "360", "375", "390", "393", "412", "414", "430", "480", "640", "720", "768",
    ];
    number.groups.starts_with(&[3, 3])
        && WIDTHS.contains(&&number.digits[..3])
        && WIDTHS.contains(&&number.digits[3..6])
}

fn is_international(number: &Number<'_>) -> bool {
    let has_prefix = match number.digits.as_bytes() {
        [b'0', b'0', b'1'..=b'9', ..] => {
            matches!(number.groups[..], [4, _, _, ..]) && number.digits.len() >= 12
        }
        [b'1'..=b'9', ..] => number.written.trim_start_matches('(').starts_with('+'),
        _ => false,
    };
    let is_fraction = number.written.matches('.').count() == 1;
    has_prefix && number.digits.len() >= 10 && !is_fraction
}

/// Whether the number is written as only telephone numbers are, in one of the countries of the tables.
fn has_national_form(number: &Number<'_>) -> bool {
    let written = number.written;
    let has_dots = written.contains('.');
    if written.matches('/').count() > usize::from(written.starts_with('0')) {
        return false;
    }
    match (number.digits.as_bytes(), &number.groups[..]) {
        // France. Five rising pairs are a list.
        ([b'0', b'1'..=b'9', ..], [2, 2, 2, 2, 2]) => {
            number.digits.starts_with("06") || !number.digits.as_bytes().chunks(2).is_sorted()
        }
        // Mobiles in one piece: Korea, Germany, Japan, the United Kingdom, the Netherlands and France.
        ([b'0', b'1', b'0' | b'5'..=b'7', ..] | [b'0', b'7'..=b'9', ..], [11])
        | ([b'0', b'6', ..], [10]) => number.digits.bytes().any(|digit| digit > b'1'),
        // The trunk prefix of most of Europe and Asia.
        ([b'0', b'1'..=b'9', ..], [2..=5, rest @ ..]) => {
            (10..=12).contains(&number.digits.len())
                && !has_dots
                && !matches!(number.groups[..], [4, 4, 4] | [3, 3, 3, 3])
                && (1..=4).contains(&rest.len())
                && rest.iter().all(|&digits| digits >= 2)
                && number.groups.iter().any(|&digits| digits >= 3)
                && number.digits.bytes().any(|digit| digit > b'1')
                && !written.contains('\n')
        }
        // North America.
        ([b'2'..=b'9', ..], [3, 3, 4]) | ([b'1', b'2'..=b'9', ..], [1, 3, 3, 4]) => {
            written.contains(['-', '('])
                || written.matches('.').count() == 2
                || [" at ", " on "]
                    .iter()
                    .any(|word| number.before().ends_with(word))
        }
        // Russia.
        ([b'7' | b'8', ..], [1, 3, 3, 2, 2]) => true,
        // China.
        ([b'1', b'3'..=b'9', ..], [3, 4, 4]) => !has_dots,
        // Brazil.
        ([_, _, third, ..], [2, 4 | 5, 4]) => {
            written.contains('-') && (written.starts_with('(') || *third == b'9')
        }
        // Spain.
        ([b'6' | b'7' | b'9', ..], [3, 2, 2, 2]) => !has_dots,
        _ => false,
    }
}
