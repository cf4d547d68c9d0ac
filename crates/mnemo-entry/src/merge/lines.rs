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
    fn rewords_a_line(&self) -> bool {
        self.old.len() == 1 && self.new.len() == 1
    }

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
    merged(&replaced(&lines, 0..lines.len(), &taken), has_clash)
}

fn is_long(text: &&str) -> bool {
    text.lines().nth(MOST_LINES).is_some()
}

/// The `lines` in `range`, after these replacements within it.
fn replaced<'a>(
    lines: &[&'a str],
    range: Range<usize>,
    replacements: impl IntoIterator<Item = &'a Replacement<'a>>,
) -> String {
    let (mut text, mut done) = (String::new(), range.start);
    for Replacement { old, new } in replacements {
        text.extend(lines[done..old.start].iter().chain(new).copied());
        done = old.end;
    }
    text + lines[done..range.end].concat().as_str()
}

/// Cuts several versions of a text at the same places. Each piece has the lines that each version has there.
pub(super) fn pieces(texts: &[&str]) -> Vec<Vec<String>> {
    let is_too_long = texts.iter().any(is_long);
    let texts = Vec::from_iter(texts.iter().map(|text| format!("{text}\n")));
    let Some(first) = texts.first().filter(|_| !is_too_long) else {
        return vec![texts];
    };
    let mut edits = Vec::new();
    for (version, text) in texts.iter().enumerate() {
        edits.extend(
            replacements(first, text)
                .into_iter()
                .map(|it| (version, it)),
        );
    }
    edits.sort_by_key(|(_, edit)| (edit.old.start, edit.old.end));

    // Edits that touch are one place, unless each only rewords its own line.
    type Place<'a> = (Range<usize>, Vec<(usize, Replacement<'a>)>);
    let mut places: Vec<Place<'_>> = Vec::new();
    for (version, edit) in edits {
        let joined = places.last_mut().filter(|(range, own)| {
            let stand_alone = edit.rewords_a_line() && own.iter().all(|it| it.1.rewords_a_line());
            edit.old.start < range.end || (edit.old.start == range.end && !stand_alone)
        });
        match joined {
            Some((range, own)) => {
                range.end = range.end.max(edit.old.end);
                own.push((version, edit));
            }
            None => places.push((edit.old.clone(), vec![(version, edit)])),
        }
    }
    let lines: Vec<&str> = first.split_inclusive('\n').collect();
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (range, edits) in &places {
        pieces.push(vec![lines[done..range.start].concat(); texts.len()]);
        pieces.push(Vec::from_iter((0..texts.len()).map(|version| {
            let own = edits.iter().filter(|it| it.0 == version);
            replaced(&lines, range.clone(), own.map(|it| &it.1))
        })));
        done = range.end;
    }
    pieces.push(vec![lines[done..].concat(); texts.len()]);
    pieces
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

    use super::{merge, pieces};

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
        fn the_pieces_of_each_version_make_up_its_text(texts in prop::collection::vec("([a-d] [a-d]\n){0,6}[yz]", 2..4)) {
            let pieces = pieces(&Vec::from_iter(texts.iter().map(String::as_str)));
            for (version, text) in texts.iter().enumerate() {
                let joined: String = pieces.iter().map(|piece| piece[version].as_str()).collect();
                prop_assert_eq!(joined.trim_end(), text);
            }
        }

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
