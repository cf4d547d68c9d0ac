//! Other words that a query's word may stand for.

use std::cmp::Reverse;

use rusqlite::Result;

use super::common::is_stop_word;
use super::words::{fold, stem};
use crate::search::Corpus;

const MOST_GUESSES: usize = 6;
/// Marks the terms that spell a long word backwards, by which its last part is found.
const BACKWARDS: char = '\u{3}';
/// The fewest letters of a word that may be a compound, and of a part of one.
const COMPOUND_LETTERS: usize = 11;
const PART_LETTERS: usize = 4;
/// A longer word is not tried as two.
const LONGEST_JOINED: usize = 24;

/// The two terms that `word` is made of, as "healthcheck" is, each with its number of entries.
/// The first is as long as it can be.
pub(super) fn halves(db: &Corpus<'_>, word: &str) -> Result<Option<[(String, u32); 2]>> {
    if !(6..=LONGEST_JOINED).contains(&word.len())
        || !word.bytes().all(|byte| byte.is_ascii_lowercase())
    {
        return Ok(None);
    }
    let known = |half: &str| -> Result<Option<(String, u32)>> {
        let term = stem(half).into_owned();
        let entries = db.entries_with(&term)?;
        Ok((entries > 0).then_some((term, entries)))
    };
    for at in (3..=word.len() - 2).rev() {
        let (first, second) = word.split_at(at);
        if !is_stop_word(first)
            && !is_stop_word(second)
            && let Some(first) = known(first)?
            && let Some(second) = known(second)?
        {
            return Ok(Some([first, second]));
        }
    }
    Ok(None)
}

/// The term under which a word is found by its end, if it is long enough to be a compound.
pub(super) fn backwards(spelling: &str) -> Option<String> {
    (spelling.len() >= COMPOUND_LETTERS && spelling.chars().all(char::is_alphabetic)).then(|| {
        let mut word = String::new();
        fold(spelling, &mut word);
        [BACKWARDS].into_iter().chain(word.chars().rev()).collect()
    })
}

/// The terms of the compounds that start or end with `word`, as German and Dutch write them,
/// each with its number of entries.
pub(super) fn compounds(db: &Corpus<'_>, word: &str) -> Result<Vec<(String, u32)>> {
    let mut found = Vec::new();
    if word.len() <= PART_LETTERS {
        return Ok(found);
    }
    let least = COMPOUND_LETTERS.max(word.len() + PART_LETTERS);
    db.starting_with(word, |term, _| {
        found.extend((term.len() >= least).then(|| (term.to_owned(), 0)))
    })?;
    for plural in ["", "s", "e", "n", "en"] {
        let end: String = [BACKWARDS]
            .into_iter()
            .chain(plural.chars().rev())
            .chain(word.chars().rev())
            .collect();
        db.starting_with(&end, |term, _| {
            let whole: String = term[1..].chars().rev().collect();
            found.extend(
                (whole.len() >= least + plural.len()).then(|| (stem(&whole).into_owned(), 0)),
            );
        })?;
    }
    found.sort_unstable();
    found.dedup();
    for (term, entries) in &mut found {
        *entries = db.entries_with(term)?;
    }
    found.sort_by_key(|(_, entries)| Reverse(*entries));
    found.truncate(MOST_GUESSES);
    Ok(found)
}

/// The terms that start with `word`, else those a small typo away, each with its number of entries.
pub(super) fn guesses(db: &Corpus<'_>, word: &str, stem: &str) -> Result<Vec<(String, u32)>> {
    let (letters, stem): (Vec<char>, Vec<char>) = (word.chars().collect(), stem.chars().collect());
    let [first, second, _, ..] = letters[..] else {
        return Ok(Vec::new());
    };
    let mut found = Vec::new();
    db.starting_with(word, |term, entries| {
        found.push((0, Reverse(entries), term.to_owned()))
    })?;
    // A number that is one digit off is another number, not a typo.
    if found.is_empty() && letters.len() >= 4 && letters.iter().all(|letter| letter.is_alphabetic())
    {
        let allowed = if stem.len() >= 8 { 2 } else { 1 };
        let (mut known, mut table) = (Vec::new(), Vec::new());
        for start in [String::from(first), String::from_iter([second, first])] {
            db.starting_with(&start, |term, entries| {
                known.clear();
                known.extend(term.chars());
                let mut distance = edits(&stem, &known, allowed, &mut table);
                if letters != stem {
                    distance = distance.min(edits(&letters, &known, allowed, &mut table));
                }
                // A typo can keep the stemmer from taking the ending off: "configuraton", "deplyoment".
                if known.len() >= 5 && (known.len()..=known.len() + 5).contains(&letters.len()) {
                    distance = distance
                        .min(1 + edits(&letters[..known.len()], &known, allowed - 1, &mut table));
                }
                if distance <= allowed {
                    found.push((distance, Reverse(entries), term.to_owned()));
                }
            })?;
        }
    }
    found.sort_unstable();
    found.dedup();
    let nearest = found.first().map(|guess| guess.0);
    let found = found
        .into_iter()
        .take_while(|guess| Some(guess.0) == nearest)
        .take(MOST_GUESSES);
    Ok(found
        .map(|(_, Reverse(entries), term)| (term, entries))
        .collect())
}

/// How many letters must be added, dropped, changed or swapped with a neighbour to make `a` into
/// `b`, or some number over `allowed`. `table` is scratch space.
fn edits(a: &[char], b: &[char], allowed: usize, table: &mut Vec<usize>) -> usize {
    if a.len().abs_diff(b.len()) > allowed {
        return allowed + 1;
    }
    let width = b.len() + 1;
    table.clear();
    table.extend(0..width);
    for i in 1..=a.len() {
        table.push(i);
        for j in 1..width {
            let here = table.len();
            let changed = table[here - width - 1] + usize::from(a[i - 1] != b[j - 1]);
            let mut least = changed
                .min(table[here - 1] + 1)
                .min(table[here - width] + 1);
            if i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] {
                least = least.min(table[here - 2 * width - 2] + 1);
            }
            table.push(least);
        }
        if table[i * width..]
            .iter()
            .all(|&distance| distance > allowed)
        {
            return allowed + 1;
        }
    }
    table[table.len() - 1]
}
