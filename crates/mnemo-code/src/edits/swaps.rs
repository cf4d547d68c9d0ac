//! Pairs removed lines with the added ones that replace them, to find words that were swapped.

use std::collections::HashMap;

use super::words::{defines, is_comment, is_name, number, offset, parts, words};

/// How many added lines with the same first word are compared with a removed one.
const MOST_RIVALS: usize = 32;
/// How many words before a value may say what it is.
const MOST_KEYS: usize = 5;

/// One word of a line that another has replaced.
#[derive(Debug)]
pub(super) struct Swap {
    pub(super) old: String,
    pub(super) new: String,
    /// The added line.
    line: String,
    /// Whether it stands where a value does.
    pub(super) is_value: bool,
    /// Whether both are numbers, strings or the values of a plain `key = value` line.
    pub(super) is_literal: bool,
    /// The words before it that may name it, the likeliest first.
    pub(super) keys: Vec<String>,
    /// The words from the first key up to it. If the file still has them, the value lives on.
    pub(super) setting: Vec<String>,
}

impl Swap {
    /// The new word, unless it may be a secret.
    pub(super) fn shown(&self) -> Option<&str> {
        (mnemo_screen::redact(&self.line) == self.line).then_some(&self.new)
    }
}

pub(super) fn swaps(removed: &[&str], added: &[&str]) -> Vec<Swap> {
    let new_words = Vec::from_iter(added.iter().map(|line| words(line)));
    let mut by_start = HashMap::<&str, Vec<usize>>::new();
    for (at, words) in new_words.iter().enumerate() {
        by_start
            .entry(words.first().unwrap_or(&""))
            .or_default()
            .push(at);
    }
    let mut swaps = Vec::new();
    for (at, line) in removed.iter().enumerate() {
        let old = words(line);
        let alike = old.first().and_then(|first| by_start.get(first));
        let alike = alike.into_iter().flatten().copied().take(MOST_RIVALS);
        let opposite = (removed.len() == added.len()).then_some(at);
        let rivals = alike.chain(opposite).filter_map(|rival| {
            let places = differences(&old, &new_words[rival])?;
            Some((places, rival))
        });
        // Among lines that differ as little, the one with the same start has the same key.
        let best = rivals
            .max_by_key(|(places, _)| (std::cmp::Reverse(places.len()), places.first().copied()));
        if let Some((places, rival)) = best {
            let swap =
                |place: usize| swap(line, &old, place, new_words[rival][place], added[rival]);
            swaps.extend(places.into_iter().map(swap));
        }
    }
    swaps
}

/// The places where the lines differ, or `None` if they are not two versions of one line.
fn differences(old: &[&str], new: &[&str]) -> Option<Vec<usize>> {
    let mut places =
        Vec::from_iter((0..old.len().min(new.len())).filter(|at| old[*at] != new[*at]));
    if old.len() == new.len() {
        return (places.len() <= (old.len() / 3).max(1)).then_some(places);
    }
    // After the first difference the words no longer line up.
    places.truncate(1);
    let first = *places.first()?;
    let is_replaced = !new[first..].contains(&old[first]) && !old[first..].contains(&new[first]);
    (first > 0 && is_replaced).then_some(places)
}

fn swap(line: &str, words: &[&str], place: usize, new: &str, new_line: &str) -> Swap {
    let (old, first) = (words[place], place.saturating_sub(MOST_KEYS));
    let (before, rest) = line.split_at(offset(line, old));
    let is_assigned = before.contains(['=', ':'])
        && (before.ends_with(['"', '\'', '=']) || before.trim_end().ends_with(['=', ':']))
        && !rest[old.len()..].starts_with(['(', '.', '['])
        && !defines(line, old);
    let is_key = |word: &&str| number(word).is_none() && (is_name(word) || !parts(word).is_empty());
    let mut keys = Vec::from_iter(words[first..place].iter().copied().rev().filter(is_key));
    // In `TIMEOUT = Duration::from_secs(30)`, what is assigned to says most.
    let target = before.split_once('=').map_or(0, |(target, _)| target.len());
    keys.sort_by_key(|key| !before.ends_with('(') || offset(line, key) >= target);
    let is_quoted = |line: &str, word: &str| line[..offset(line, word)].ends_with(['"', '\'']);
    let is_plain_setting =
        place + 1 == words.len() && place <= 2 && line.ends_with(old) && !line.contains(['(', '.']);
    let is_literal = match number(old) {
        Some(_) => number(new).is_some(),
        None => is_plain_setting || (is_quoted(line, old) && is_quoted(new_line, new)),
    };
    Swap {
        is_literal,
        old: old.to_owned(),
        new: new.to_owned(),
        line: new_line.to_owned(),
        is_value: !is_comment(line) && (is_assigned || (is_literal && number(old).is_some())),
        keys: keys.into_iter().map(str::to_owned).collect(),
        setting: words[first..=place]
            .iter()
            .map(|it| (*it).to_owned())
            .collect(),
    }
}
