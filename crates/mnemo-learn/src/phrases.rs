//! Finds the phrases of the tables in `words/`, whose README gives their form.

use std::collections::HashMap;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

/// How many words `...` may stand for.
const GAP_WORDS: usize = 8;

/// The words of a text in lower case and without accents. It starts with `^`, and `,`, `.` and `?` stand for its marks.
pub(crate) fn words(text: &str) -> Vec<String> {
    let mut words = vec!["^".to_owned()];
    push_words(text, &mut words);
    push_mark(".", &mut words);
    words
}

fn push_words(text: &str, words: &mut Vec<String>) {
    let mut text = text.to_lowercase();
    if !text.is_ascii() {
        let is_accent = |letter: &char| ('\u{300}'..='\u{36f}').contains(letter);
        text = text.nfkd().filter(|it| !is_accent(it)).nfc().collect();
        text = text.replace('’', "'");
    }
    let mut rest = text.as_str();
    while let Some(first) = rest.chars().next() {
        let is_inside = |it: char| (it.is_alphanumeric() && !is_unspaced(it)) || it == '\'';
        let length = if first != '\'' && is_inside(first) {
            rest.find(|it| !is_inside(it)).unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        let word;
        (word, rest) = rest.split_at(length);
        // A mark within a word, as in `a.txt` or `--force`, is no mark.
        let stands_alone = || !rest.starts_with(|it: char| it.is_ascii_alphanumeric() || it == '-');
        match first {
            _ if first.is_alphanumeric() => words.push(word.trim_end_matches('\'').to_owned()),
            '\n' | '。' | '!' => push_mark(".", words),
            ',' | '、' | ';' | '—' | '–' => push_mark(",", words),
            '?' => push_mark("?", words),
            '.' if stands_alone() => push_mark(".", words),
            ':' | '-' if stands_alone() => push_mark(",", words),
            _ => {}
        }
    }
}

/// Of several marks in a row, the first counts.
fn push_mark(mark: &str, words: &mut Vec<String>) {
    if words.last().is_none_or(|last| !is_mark(last)) {
        words.push(mark.to_owned());
    }
}

pub(crate) fn is_mark(word: &str) -> bool {
    matches!(word, "^" | "," | "." | "?")
}

pub(crate) fn ends_sentence(word: &str) -> bool {
    matches!(word, "." | "?")
}

/// Kana, Han and Hangul. Each such letter counts as a word, so that phrases match whatever the spacing.
pub(crate) fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

enum Slot {
    /// One of these runs of words.
    Words {
        choices: Vec<Vec<String>>,
        is_subject: bool,
    },
    Gap,
}

struct Phrase {
    section: &'static str,
    line: usize,
    slots: Vec<Slot>,
}

/// One place where a phrase stands.
pub(crate) struct Match {
    pub(crate) section: &'static str,
    /// The number of its line, counted through all tables.
    pub(crate) line: usize,
    pub(crate) words: Range<usize>,
    /// The words that the phrase itself spells, other than those that it leaves to the subject.
    pub(crate) spelt: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Phrases {
    phrases: Vec<Phrase>,
    by_first_word: HashMap<String, Vec<usize>>,
}

impl Phrases {
    pub(crate) fn parse(tables: &[&'static str]) -> Self {
        let (mut all, mut section) = (Self::default(), "");
        for (line, text) in tables.iter().flat_map(|it| it.lines()).enumerate() {
            if text.starts_with('[') {
                section = text.trim_matches(['[', ']']);
                continue;
            }
            for slots in text.split(';').map(slots) {
                all.add(Phrase {
                    section,
                    line,
                    slots,
                });
            }
        }
        all
    }

    fn add(&mut self, phrase: Phrase) {
        let Some(Slot::Words { choices, .. }) = phrase.slots.first() else {
            return;
        };
        for first in choices.iter().filter_map(|words| words.first()) {
            let listed = self.by_first_word.entry(first.clone()).or_default();
            listed.push(self.phrases.len());
            listed.dedup();
        }
        self.phrases.push(phrase);
    }

    pub(crate) fn find(&self, words: &[String]) -> Vec<Match> {
        let mut found = Vec::new();
        for (start, word) in words.iter().enumerate() {
            for &index in self.by_first_word.get(word).into_iter().flatten() {
                let (phrase, mut spelt) = (&self.phrases[index], Vec::new());
                if let Some(end) = end_of(&phrase.slots, words, start, &mut spelt) {
                    found.push(Match {
                        section: phrase.section,
                        line: phrase.line,
                        words: start..end,
                        spelt,
                    });
                }
            }
        }
        found
    }
}

fn slots(phrase: &str) -> Vec<Slot> {
    let (mut slots, mut rest) = (Vec::new(), phrase.trim());
    while !rest.is_empty() {
        let is_subject = rest.starts_with('{');
        let (slot, after) = match rest.strip_prefix(['(', '{']) {
            Some(inside) => inside.split_once([')', '}']).unwrap_or((inside, "")),
            None => rest.split_once(' ').unwrap_or((rest, "")),
        };
        slots.push(match slot {
            "..." => Slot::Gap,
            _ => Slot::Words {
                choices: slot.split('|').map(spelling).collect(),
                is_subject,
            },
        });
        rest = after.trim_start();
    }
    slots
}

fn spelling(choice: &str) -> Vec<String> {
    let mut words = Vec::new();
    for word in choice.split_whitespace() {
        if is_mark(word) || word.bytes().all(|byte| byte.is_ascii_lowercase()) {
            words.push(word.to_owned());
        } else {
            push_words(word, &mut words);
        }
    }
    words
}

/// Where `slots` end if they stand at `at`.
fn end_of(slots: &[Slot], words: &[String], at: usize, spelt: &mut Vec<usize>) -> Option<usize> {
    let Some((slot, later)) = slots.split_first() else {
        return Some(at);
    };
    let Slot::Words {
        choices,
        is_subject,
    } = slot
    else {
        let sentence = words[at..].iter().take_while(|word| !ends_sentence(word));
        let longest = sentence.take(GAP_WORDS).count();
        return (0..=longest).find_map(|gap| end_of(later, words, at + gap, spelt));
    };
    for choice in choices {
        if words[at..].starts_with(choice)
            && let Some(end) = end_of(later, words, at + choice.len(), spelt)
        {
            spelt.extend((at..at + choice.len()).filter(|_| !is_subject));
            return Some(end);
        }
    }
    None
}
