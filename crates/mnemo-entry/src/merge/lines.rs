//! The three-way merge of a text. Two edits clash only if they change the same line, or add lines at the same place.

use std::collections::HashSet;
use std::ops::Range;

/// A diff of two long, unlike texts takes quadratic time, so longer texts clash as a whole.
const MOST_LINES: usize = 20_000;
/// In a larger block of changed lines, old and new lines are not paired by their words.
const MOST_PAIRS: usize = 2_500;

/// A text with both edits.
pub(super) struct Merged {
    /// Where the edits clash, it has our lines.
    pub(super) text: String,
    pub(super) has_clash: bool,
}

/// These lines of the base became `new`.
#[derive(PartialEq)]
struct Replacement<'a> {
    old: Range<usize>,
    new: Vec<&'a str>,
}

impl Replacement<'_> {
    fn overlaps(&self, other: &Self) -> bool {
        self.old == other.old || (self.old.start < other.old.end && other.old.start < self.old.end)
    }
}

pub(super) fn merge(base: &str, ours: &str, theirs: &str) -> Merged {
    let merged = |text: &str, has_clash| Merged {
        text: text.trim_end().to_owned(),
        has_clash,
    };
    if base == ours {
        return merged(theirs, false);
    }
    let is_long = |text: &&str| text.lines().nth(MOST_LINES).is_some();
    if base == theirs || [base, ours, theirs].iter().any(is_long) {
        return merged(ours, base != theirs && ours != theirs);
    }
    let [base, ours, theirs] = [base, ours, theirs].map(|text| format!("{text}\n"));
    if let Ok(text) = diffy::merge(&base, &ours, &theirs) {
        return merged(&text, false);
    }
    // diffy also refuses edits of adjoining lines, and gives no text for the lines that do not clash.
    let (mut taken, mut others) = (replacements(&base, &ours), replacements(&base, &theirs));
    others.retain(|other| !taken.contains(other));
    let count = others.len();
    others.retain(|other| !taken.iter().any(|own| own.overlaps(other)));
    let has_clash = others.len() < count;
    taken.extend(others);
    taken.sort_by_key(|replacement| (replacement.old.start, replacement.old.end));

    let lines: Vec<&str> = base.split_inclusive('\n').collect();
    let (mut text, mut done) = (String::new(), 0);
    for Replacement { old, new } in taken {
        text.extend(lines[done..old.start].iter().copied().chain(new));
        done = old.end;
    }
    text.extend(lines[done..].iter().copied());
    merged(&text, has_clash)
}

/// What makes `edited` of `base`, in steps that are as small as can be told.
fn replacements<'a>(base: &'a str, edited: &'a str) -> Vec<Replacement<'a>> {
    // With the whole text as context there is one hunk, and it starts at the first line.
    let patch = diffy::DiffOptions::new()
        .set_context_len(MOST_LINES + 1)
        .create_patch(base, edited);
    let (mut found, mut old, mut new, mut at) = (Vec::new(), Vec::new(), Vec::new(), 0);
    // The patch lends its lines only for as long as it lives.
    let mut edited = edited.split_inclusive('\n');
    for line in patch.hunks().iter().flat_map(diffy::Hunk::lines) {
        match *line {
            diffy::Line::Delete(line) => old.push(line),
            diffy::Line::Insert(_) => new.extend(edited.next()),
            diffy::Line::Context(_) => {
                pair_lines(at, &old, &new, &mut found);
                at += old.len() + 1;
                edited.next();
                old.clear();
                new.clear();
            }
        }
    }
    pair_lines(at, &old, &new, &mut found);
    found
}

/// Splits the change of the block `old`, which starts at line `at`, into changes of single lines.
fn pair_lines<'a>(at: usize, old: &[&str], new: &[&'a str], found: &mut Vec<Replacement<'a>>) {
    let one_line = |line: usize, new: Option<&&'a str>| Replacement {
        old: at + line..at + line + 1,
        new: Vec::from_iter(new.copied()),
    };
    if new.is_empty() || old.len() == new.len() {
        found.extend((0..old.len()).map(|line| one_line(line, new.get(line))));
    } else if let Some((from, to)) = most_alike(old, new) {
        pair_lines(at, &old[..from], &new[..to], found);
        found.push(one_line(from, new.get(to)));
        pair_lines(at + from + 1, &old[from + 1..], &new[to + 1..], found);
    } else {
        found.push(Replacement {
            old: at..at + old.len(),
            new: new.to_vec(),
        });
    }
}

/// The old and the new line that share the largest part of their words, if that is half or more.
fn most_alike(old: &[&str], new: &[&str]) -> Option<(usize, usize)> {
    fn words<'a>(line: &&'a str) -> HashSet<&'a str> {
        let words = line.split(|letter: char| !letter.is_alphanumeric());
        words.filter(|word| !word.is_empty()).collect()
    }
    if old.len() * new.len() > MOST_PAIRS {
        return None;
    }
    let new: Vec<_> = new.iter().map(words).collect();
    let mut best = None;
    for (from, old) in old.iter().map(words).enumerate() {
        for (to, new) in new.iter().enumerate() {
            let percent = 200 * old.intersection(new).count() / (old.len() + new.len()).max(1);
            if percent > best.map_or(49, |(percent, _)| percent) {
                best = Some((percent, (from, to)));
            }
        }
    }
    best.map(|(_, pair)| pair)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::merge;

    #[test]
    fn only_changes_of_the_same_line_clash() {
        for (base, ours, theirs, text, has_clash) in [
            ("a|b", "A|b", "a|B", "A|B", false),
            ("a|b|c", "A|B|c", "X|b|C", "A|B|C", true),
            ("a|b|c", "A|B|c", "A|b|C", "A|B|C", false),
            ("a|b|c", "a|B|c", "z", "a|B|c", true),
            ("k|a|b|c", "k|a|B|c", "k", "k|B", true),
            ("a", "a|x", "a|y", "a|x", true),
            ("at six", "at ten", "at two|new", "at ten|new", true),
            ("at six", "at ten", "new|at two", "new|at ten", true),
        ] {
            let [base, ours, theirs, text] =
                [base, ours, theirs, text].map(|text| text.replace('|', "\n"));
            let merged = merge(&base, &ours, &theirs);
            assert_eq!((merged.text, merged.has_clash), (text, has_clash));
        }
    }

    proptest! {
        #[test]
        fn a_new_line_of_ours_always_stays_and_one_of_theirs_unless_there_is_a_clash(
            base in "([a-d] [a-d]\n){0,6}z", ours in "([a-e] [a-d]\n){0,6}z", theirs in "([a-df] [a-d]\n){0,6}z",
        ) {
            let merged = merge(&base, &ours, &theirs);
            prop_assert_eq!(merged.text.matches('e').count(), ours.matches('e').count());
            prop_assert!(merged.has_clash || merged.text.matches('f').count() == theirs.matches('f').count());
        }
    }
}
