//! Sums of money.

use std::ops::Range;

use super::lexicon::{Kind, Language};
use super::sentence::Sentence;

pub(super) struct Amount {
    pub words: Range<usize>,
    /// Whether it is a thousand or more.
    pub is_large: bool,
}

/// The first sum that starts among the words `near`. If `strict`, it has to read as an income and not as a count or a price.
pub(super) fn find(
    sentence: &Sentence,
    near: Range<usize>,
    language: Language,
    strict: bool,
) -> Option<Amount> {
    let is_figure = |index: usize| {
        sentence.words.get(index).is_some_and(|word| word.is_number)
            || sentence
                .find(Kind::Thousands, language)
                .any(|word| word.contains(&index))
    };
    let mut starts =
        near.filter(|&index| is_figure(index) && (index == 0 || !is_figure(index - 1)));
    starts.find_map(|start| {
        let end = (start..).find(|&index| !is_figure(index))?;
        let first = sentence.word(start);
        let digits = sentence
            .text(start..end)
            .bytes()
            .filter(u8::is_ascii_digit)
            .count();
        let is_year = matches!(first.parse(), Ok(1951..=1999 | 2001..=2049));
        let in_thousands =
            sentence.word(end - 1).ends_with(['k', 'к']) || !sentence.words[end - 1].is_number;
        let is_large = in_thousands || digits >= 4 && !is_year;
        let units = || sentence.find(Kind::Money, language);
        let Some(unit) =
            units().find(|unit| unit.end == start || (start..=end).contains(&unit.start))
        else {
            // "95k" is a sum, and "4k" a screen.
            let is_sum = if strict {
                in_thousands && digits >= 2
            } else {
                is_large && digits > 0
            };
            return is_sum.then_some(Amount {
                words: start..end,
                is_large,
            });
        };
        let has_period = units().any(|other| other.len() > 1 || other != unit);
        (!strict || is_large || digits >= 3 || has_period).then(|| Amount {
            words: start..end.max(unit.end),
            is_large,
        })
    })
}
