//! Takes the filler out of a prompt in any language but English, whose stop words every query drops.
//!
//! A word is filler only in a line of its own language: "die" and "tag" mean something in English.

use super::word_hash;
use crate::search::common::is_stop_word;
use crate::search::words::is_unspaced;

/// Each word's hash, and a bit for each language in which it is a stop word.
const STOP_WORDS: &[(u32, u64)] = include!(concat!(env!("OUT_DIR"), "/stop_words.rs"));
/// The longest stop word of a script without spaces.
const LONGEST_CHARS: usize = 6;

/// `text` with a space in the place of each such word.
pub(super) fn without_filler(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let language = language_of(line);
        for run in runs(line) {
            if run.starts_with(is_unspaced) {
                push_unspaced(run, &mut kept);
            } else {
                let is_filler = language != 0 && languages_with(run) & language != 0;
                kept.push_str(if is_filler { " " } else { run });
            }
        }
    }
    kept
}

/// The words of `line`, and what stands between them. A path or a name from code is one word.
fn runs(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let sort = |at: usize, letter: char| {
            let joins = "_/.".contains(letter) && rest[at + 1..].starts_with(char::is_alphanumeric);
            (is_unspaced(letter), letter.is_alphanumeric() || joins)
        };
        let mut sorts = rest
            .char_indices()
            .map(|(at, letter)| (at, sort(at, letter)));
        let (_, first) = sorts.next()?;
        let end = sorts
            .find(|(_, sort)| *sort != first)
            .map_or(rest.len(), |(at, _)| at);
        let run;
        (run, rest) = rest.split_at(end);
        Some(run)
    })
}

/// The bit of the language that `line` is in, or 0 for English and when in doubt.
fn language_of(line: &str) -> u64 {
    let words = runs(line)
        .filter(|run| run.starts_with(char::is_alphabetic) && !run.starts_with(is_unspaced));
    let (mut counts, mut english, mut all) = ([0; u64::BITS as usize], 0, 0);
    for word in words {
        let languages = languages_with(word);
        for (bit, count) in counts.iter_mut().enumerate() {
            *count += (languages >> bit) & 1;
        }
        english += u64::from(is_stop_word(&word.to_lowercase()));
        all += 1;
    }
    let best = (0..).zip(counts).max_by_key(|(_, count)| *count);
    let is_sure = |count: u64| count > english && 3 * count >= all && (count > 1 || all == 1);
    best.filter(|(_, count)| is_sure(*count))
        .map_or(0, |(bit, _)| 1 << bit)
}

/// Drops the longest stop word at each place. One character may be part of a word, so it goes only with all the rest.
fn push_unspaced(run: &str, kept: &mut String) {
    let (mut rest, start, mut has_content) = (run, kept.len(), false);
    while let Some(letter) = rest.chars().next() {
        let ends = rest
            .char_indices()
            .take(LONGEST_CHARS)
            .map(|(at, letter)| at + letter.len_utf8());
        let longest = ends.filter(|end| languages_with(&rest[..*end]) != 0).last();
        has_content |= longest.is_none();
        let end = longest.unwrap_or(letter.len_utf8());
        kept.push(if end > letter.len_utf8() { ' ' } else { letter });
        rest = &rest[end..];
    }
    if !has_content {
        kept.replace_range(start.., " ");
    }
}

fn languages_with(word: &str) -> u64 {
    let found = STOP_WORDS.binary_search_by_key(&word_hash::of(word), |(hash, _)| *hash);
    found.map_or(0, |at| STOP_WORDS[at].1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn filler_goes_only_in_its_own_language() {
        for (prompt, kept) in [
            ("por qué no funciona?", ""),
            ("ok, und was ist jetzt zu tun?", ""),
            ("Pourquoi ça ne marche pas ?", ""),
            ("почему не работает", ""),
            ("为什么还是不行？", ""),
            ("왜 안돼요?", ""),
            (
                "warum ist die Pumpe in src/die.rs kaputt",
                "Pumpe src/die.rs",
            ),
            ("why did the tag job die", "why did the tag job die"),
            ("域名怎么备案", "域名 备案"),
        ] {
            let left = super::without_filler(prompt).replace(['?', '？', ','], " ");
            assert_eq!(Vec::from_iter(left.split_whitespace()).join(" "), kept);
        }
    }
}
