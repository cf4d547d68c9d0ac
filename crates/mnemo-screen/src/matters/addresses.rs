//! Street addresses.

use std::ops::Range;

use super::lexicon::{Kind, Language};
use super::sentence::{Sentence, Term};

/// The addresses in a sentence in Latin or Cyrillic letters, each from its street to its number.
pub(super) fn in_sentence(sentence: &Sentence) -> impl Iterator<Item = String> {
    let streets = sentence
        .terms
        .iter()
        .filter(|term| matches!(term.kind, Kind::Street | Kind::StreetWeak));
    streets.filter_map(|street| {
        let words = match street.language {
            Language::English => number_name_street(sentence, street),
            Language::German | Language::Dutch => name_street_number(sentence, street),
            Language::Russian => street_name_number(sentence, street)
                .or_else(|| name_street_number(sentence, street)),
            _ => street_name_number(sentence, street),
        }?;
        let is_sure = street.kind == Kind::Street
            || sentence
                .find(Kind::Address, street.language)
                .any(|word| word.end <= words.start && words.start - word.end <= 4)
            || has_postcode(sentence, words.end, street.language);
        let is_example = sentence
            .all(Kind::Example)
            .any(|word| (word.words.end..word.words.end + 3).contains(&words.start));
        (is_sure && !is_example).then(|| sentence.text(words).to_owned())
    })
}

/// `12` or `12b`.
fn is_house_number(sentence: &Sentence, index: usize) -> bool {
    let word = sentence.word(index);
    let letter = word.trim_start_matches(|letter: char| letter.is_ascii_digit());
    (1..=5).contains(&(word.len() - letter.len()))
        && letter.chars().count() <= 1
        && !word.starts_with('0')
}

fn starts_upper(sentence: &Sentence, index: usize) -> bool {
    sentence
        .words
        .get(index)
        .is_some_and(|word| word.starts_upper)
}

/// `12 Mill Road`, `350 5th Avenue`
fn number_name_street(sentence: &Sentence, street: &Term) -> Option<Range<usize>> {
    let Range { start, end } = street.words;
    let is_name = |index: usize| {
        starts_upper(sentence, index)
            || sentence.words[index].is_number && !is_house_number(sentence, index)
    };
    let number = (start.saturating_sub(4)..start)
        .rev()
        .find(|&index| !is_name(index))?;
    let is_address = number + 1 < start
        && is_house_number(sentence, number)
        && starts_upper(sentence, start)
        && sentence.words[number].clause == sentence.words[start].clause;
    is_address.then_some(number..end)
}

/// `Lindenstraße 14`, `Berliner Straße 5`, `Тверская улица, д. 12`
fn name_street_number(sentence: &Sentence, street: &Term) -> Option<Range<usize>> {
    let Range { start, end } = street.words;
    let name = start
        - usize::from(
            start > 0
                && sentence.word(start).chars().count() <= 7
                && starts_upper(sentence, start - 1),
        );
    let number = end
        + usize::from(
            sentence
                .find(Kind::House, street.language)
                .any(|word| word.start == end),
        );
    let is_named = starts_upper(sentence, name)
        || street.kind == Kind::Street && sentence.word(start).len() > 9;
    (is_named && is_house_number(sentence, number)).then_some(name..number + 1)
}

/// `Calle de Alcalá 112`, `27 rue des Lilas`
fn street_name_number(sentence: &Sentence, street: &Term) -> Option<Range<usize>> {
    let Range { start, end } = street.words;
    let is_in_name = |index: usize| {
        let word = sentence.word(index);
        !sentence.words[index].is_number
            && (starts_upper(sentence, index)
                || word.chars().count() <= 3
                || word.starts_with("del"))
    };
    let last = sentence.words.len().min(end + 6);
    let after = (end..last)
        .find(|&index| !is_in_name(index))
        .unwrap_or(last);
    let name_end = (end..after).rfind(|&index| starts_upper(sentence, index))? + 1;
    if street.language == Language::French {
        let before = start.checked_sub(1)?;
        let number =
            before - usize::from(before > 0 && ["bis", "ter"].contains(&sentence.word(before)));
        return is_house_number(sentence, number).then_some(number..name_end);
    }
    (after - name_end <= 1 && is_house_number(sentence, after)).then_some(start..after + 1)
}

/// Whether a postcode and a town follow, in the order of the language.
fn has_postcode(sentence: &Sentence, from: usize, language: Language) -> bool {
    (from..sentence.words.len().min(from + 4)).any(|index| {
        let word = sentence.word(index);
        let is_code =
            (4..=6).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_digit());
        let is_new_part = sentence.words[index].clause > sentence.words[from - 1].clause;
        match language {
            Language::English => {
                is_code && word.len() == 5 && is_new_part && starts_upper(sentence, index - 1)
            }
            _ => is_code && index <= from + 1 && starts_upper(sentence, index + 1),
        }
    })
}

/// The Chinese, Japanese or Korean address that ends in `number`, given the text on both sides of that.
pub(super) fn east_asian(before: &str, number: &str, after: &str) -> Option<String> {
    let (before, after) = (Sentence::new(before), Sentence::new(after));
    [Language::Chinese, Language::Japanese, Language::Korean]
        .into_iter()
        .find_map(|language| {
            let end = before.words.len();
            let clause = before.clause(end.checked_sub(1)?);
            let regions: Vec<_> = before
                .find(Kind::Region, language)
                .filter(|region| region.start >= clause.start)
                .collect();
            let signs = [
                regions.len() > 1,
                before
                    .find(Kind::Block, language)
                    .any(|block| block.end == end),
                after
                    .find(Kind::House, language)
                    .any(|house| house.start == 0),
                language == Language::Japanese && !number.bytes().all(|byte| byte.is_ascii_digit()),
            ];
            let is_address = match language {
                Language::Korean => signs[1],
                _ => signs.into_iter().filter(|&sign| sign).count() >= 2,
            };
            let first = regions.first().filter(|_| is_address)?;
            Some(format!("{} {number}", before.text(first.start..end)))
        })
}
