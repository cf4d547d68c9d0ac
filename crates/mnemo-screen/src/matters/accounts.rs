//! The numbers of bank, card and cloud accounts.

use super::lexicon::Kind;
use super::number::{Number, line_before};

/// The countries with an IBAN, by its length.
#[rustfmt::skip]
const IBAN_LENGTHS: [(usize, &str); 17] = [
    (15, "NO"), (16, "BE"), (18, "DK FI FO GL NL"), (19, "MK SI"), (20, "AT BA EE KZ LT LU XK"), (21, "CH HR LI LV"),
    (22, "BG BH CR DE GB GE IE ME RS VA"), (23, "AE GI IL IQ"), (24, "AD CZ ES MD PK RO SA SE SK TN"), (25, "PT"), (26, "IS TR"),
    (27, "FR GR IT MC SM"), (28, "AL AZ BY CY DO GT HU LB PL"), (29, "BR EG QA UA"), (30, "JO KW MU"), (31, "MT"), (33, "RU"),
];

/// The digits of the IBAN whose check digits are at `at`, and how far it reaches from there.
pub(super) fn iban(text: &str, at: usize) -> Option<(String, usize)> {
    let bytes = text.as_bytes();
    let start = at.checked_sub(2)?;
    let country = [bytes[start], bytes[start + 1]].map(|letter| letter.to_ascii_uppercase());
    if !country.iter().all(u8::is_ascii_uppercase)
        || start > 0 && bytes[start - 1].is_ascii_alphanumeric()
        || !bytes.get(at + 1)?.is_ascii_digit()
    {
        return None;
    }
    let (length, _) = IBAN_LENGTHS.iter().find(|(_, countries)| {
        countries
            .as_bytes()
            .chunks(3)
            .any(|known| known[..2] == country)
    })?;
    let letters = text[start..].char_indices().take(2 * length);
    let signs = letters.filter(|&(_, sign)| !sign.is_whitespace() && sign != '-');
    let signs: Vec<(usize, u32)> = signs
        .map_while(|(offset, sign)| Some((offset, sign.to_digit(36)?)))
        .take(*length)
        .collect();
    let end = start + signs.get(length - 1)?.0 + 1;
    let rotated = signs[4..].iter().chain(&signs[..4]);
    let checks_out = rotated.fold(0, |rest, &(_, sign)| {
        (rest * if sign > 9 { 100 } else { 10 } + sign) % 97
    }) == 1;
    // One with a typing error still gives the account away.
    let is_called_so = || line_before(text, start, 24).to_lowercase().contains("iban");
    let digits: String = text[start..end]
        .chars()
        .filter(char::is_ascii_digit)
        .collect();
    let is_whole =
        !bytes.get(end).is_some_and(u8::is_ascii_alphanumeric) && 2 * digits.len() > *length;
    (is_whole && (checks_out || is_called_so())).then_some((digits, end - at))
}

pub(super) fn is_account(number: &Number<'_>) -> bool {
    if is_card(number) {
        return !["4242", "4111", "400000", "55555555", "378282"]
            .iter()
            .any(|test_card| number.digits.starts_with(test_card));
    }
    if number.groups == [12]
        && (number.before().to_lowercase().contains("aws")
            || number.after().starts_with(".dkr.ecr."))
    {
        return true;
    }
    let gap = if number.digits.len() >= 8 { 3 } else { 1 };
    number.digits.len() <= 26
        && !number.written.starts_with('+')
        && !number.is_date_or_measure()
        && number.is_called(Kind::Account, gap)
}

fn is_card(number: &Number<'_>) -> bool {
    let digits = number
        .digits
        .bytes()
        .rev()
        .map(|digit| u32::from(digit - b'0'));
    let luhn = digits.enumerate().map(|(at, digit)| {
        if at % 2 == 1 {
            digit * 2 % 10 + digit / 5
        } else {
            digit
        }
    });
    let has_form = match number.groups[..] {
        [4, 4, 4, 4] | [4, 6, 5] => {
            number.digits.starts_with(['2', '3', '4', '5', '6']) && !number.digits.starts_with("20")
        }
        [15 | 16] => number.is_called(Kind::Account, 3),
        _ => false,
    };
    has_form && !number.written.contains(['/', '.']) && luhn.sum::<u32>().is_multiple_of(10)
}
