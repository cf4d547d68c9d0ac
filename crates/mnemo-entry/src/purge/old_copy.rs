//! Compares a purged entry with a copy from before the purge.

use std::collections::HashSet;

use mnemo_screen::Screenable;

use super::{MARK, NAME_MARK, PurgedText};
use crate::Entry;

/// A line with this many words around its marks is recognised in any entry.
const TELLING_WORDS: usize = 3;

impl Entry {
    /// The texts that this revision has where `purged`, the same revision after a purge, has marks.
    pub fn texts_missing_from(&self, purged: &Self) -> Vec<PurgedText> {
        let mut texts = Vec::new();
        for (_, marked, old) in field_pairs(purged, self) {
            let mut found = between(&marked, &old, MARK);
            if found.is_empty() {
                // Names and links have the mark without its brackets.
                found = between(&marked.replace(MARK, NAME_MARK), &old, NAME_MARK);
            }
            texts.extend(found.iter().filter_map(|it| PurgedText::found_in(&old, it)));
        }
        only_missing_from(purged, texts)
    }

    /// Puts the marks of `purged` back into this copy of it, which may have been edited, and gives
    /// whether that changed it. If an edit leaves unclear where the text stands, the edit goes too.
    pub fn keep_purged(&mut self, purged: &Self) -> bool {
        let (before, mut texts) = (self.clone(), self.texts_in_lines_of(purged, 1));
        for (_, marked, old) in field_pairs(purged, self).filter(|(label, ..)| is_name(label)) {
            let found = between(&marked, &old, NAME_MARK).into_iter();
            texts.extend(found.filter_map(|it| PurgedText::found_in(&old, it)));
        }
        self.purge(&only_missing_from(purged, texts));

        let (marked, mut texts) = (fields(purged), Vec::new());
        self.visit_text(&mut |label, field| {
            let same = marked.iter().filter(|(other, _)| *other == label);
            // Proposals and index lines have several fields of one kind, which cannot be paired.
            if let [(_, marked)] = Vec::from_iter(same)[..] {
                let new = mask_changed_lines(marked, field);
                let found = between(&new, field, MARK).into_iter();
                texts.extend(found.filter_map(|it| PurgedText::found_in(field, it)));
                *field = new;
            }
        });
        self.purge(&only_missing_from(purged, texts));
        self.flag_if_changed(&before)
    }

    /// Like [`keep_purged`](Self::keep_purged) for an entry that is no copy: only a line that is
    /// unmistakably one of `purged` counts.
    pub fn keep_purged_lines(&mut self, purged: &Self) -> bool {
        let before = self.clone();
        self.purge(&self.texts_in_purged_lines(purged));
        self.flag_if_changed(&before)
    }

    /// What fills the marks in those of its lines that are unmistakably lines of `purged`.
    pub fn texts_in_purged_lines(&self, purged: &Self) -> Vec<PurgedText> {
        only_missing_from(purged, self.texts_in_lines_of(purged, TELLING_WORDS))
    }

    fn flag_if_changed(&mut self, before: &Self) -> bool {
        let is_changed = self != before;
        if is_changed {
            self.drop_unused_digests();
            self.mark_purged();
        }
        is_changed
    }

    /// What fills the marks in lines that are otherwise as in `purged`, wherever they stand.
    fn texts_in_lines_of(&self, purged: &Self, least_words: usize) -> Vec<PurgedText> {
        let mut texts = Vec::new();
        for (_, marked, old) in field_pairs(purged, self) {
            let old_lines = Vec::from_iter(old.split_inclusive('\n'));
            let known: HashSet<&str> = marked.lines().collect();
            for passage in marked_passages(&marked) {
                if words(&passage).len() < least_words || old.contains(&passage) {
                    continue;
                }
                for lines in old_lines.windows(passage.lines().count()) {
                    let lines = lines.concat();
                    if !known.contains(lines.trim_end()) {
                        let found = between(&passage, lines.trim_end(), MARK).into_iter();
                        texts.extend(found.filter_map(|it| PurgedText::found_in(&old, it)));
                    }
                }
            }
        }
        texts
    }
}

pub(super) fn is_name(label: &str) -> bool {
    matches!(label, "name" | "file name" | "links")
}

fn fields(entry: &Entry) -> Vec<(&'static str, String)> {
    let (mut entry, mut fields) = (entry.clone(), Vec::new());
    entry.mark_purged();
    entry.visit_text(&mut |label, field| fields.push((label, field.clone())));
    fields
}

/// Each field of `purged` that has a mark, with each field of that kind in `old`.
fn field_pairs(
    purged: &Entry,
    old: &Entry,
) -> impl Iterator<Item = (&'static str, String, String)> + use<> {
    let (mut marked, old) = (fields(purged), fields(old));
    marked.retain(|(label, text)| {
        text.contains(NAME_MARK) && !old.iter().any(|it| (it.0, &it.1) == (label, text))
    });
    marked.into_iter().flat_map(move |(label, marked)| {
        let same = old.iter().filter(|(other, _)| *other == label);
        Vec::from_iter(same.map(|(_, old)| (label, marked.clone(), old.clone())))
    })
}

/// What the purged entry still says was not purged.
fn only_missing_from(purged: &Entry, texts: Vec<PurgedText>) -> Vec<PurgedText> {
    let mut missing = Vec::new();
    for text in texts {
        if !missing.contains(&text) && !purged.holds(std::slice::from_ref(&text)) {
            missing.push(text);
        }
    }
    missing
}

/// What `old` has in place of each `mark` of `marked`. Nothing, unless all the rest is the same.
fn between<'a>(marked: &str, old: &'a str, mark: &str) -> Vec<&'a str> {
    let pieces = Vec::from_iter(marked.split(mark));
    let [first, middle @ .., last] = &pieces[..] else {
        return Vec::new();
    };
    let Some(mut rest) = (old.strip_prefix(first)).and_then(|rest| rest.strip_suffix(last)) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    // Marks with only space between them are one text that ran over several lines.
    for piece in middle.iter().filter(|piece| !piece.trim().is_empty()) {
        let start = rest.chars().next().map_or(0, char::len_utf8);
        let Some(at) = rest[start..].find(piece) else {
            return Vec::new();
        };
        found.push(&rest[..start + at]);
        rest = &rest[start + at + piece.len()..];
    }
    found.push(rest);
    let parts = found.into_iter().flat_map(|text| text.split(MARK));
    // The link `[[purged]]` only looks like a mark in brackets.
    let bare = |text: &'a str| text.strip_prefix('[')?.strip_suffix(']');
    let parts = parts.map(|text| first_of_repeats(bare(text).unwrap_or(text).trim()));
    parts.filter(|it| !["", NAME_MARK].contains(it)).collect()
}

/// One of several equal texts in a row.
fn first_of_repeats(text: &str) -> &str {
    let all = Vec::from_iter(text.split_whitespace().map(str::to_lowercase));
    let repeats = |count: &usize| all.chunks(*count).all(|chunk| *chunk == all[..*count]);
    let last = (1..all.len()).find(repeats);
    let last = last.and_then(|count| text.split_whitespace().nth(count - 1));
    last.map_or(text, |last| {
        &text[..last.as_ptr().addr() - text.as_ptr().addr() + last.len()]
    })
}

/// Each line that has a mark, together with the next if the text went on there.
fn marked_passages(text: &str) -> Vec<String> {
    let (mut passages, mut goes_on) = (Vec::<String>::new(), false);
    for line in text.lines() {
        match passages.last_mut() {
            Some(last) if goes_on && line.starts_with(MARK) => last.extend(["\n", line]),
            _ if line.contains(MARK) => passages.push(line.to_owned()),
            _ => {}
        }
        goes_on = line.ends_with(MARK);
    }
    passages
}

fn words(text: &str) -> HashSet<&str> {
    let all = text.split(|letter: char| !letter.is_alphanumeric());
    all.filter(|word| !["", NAME_MARK].contains(word)).collect()
}

/// `text` with marks in the lines that took the place of a marked line of `marked`.
fn mask_changed_lines(marked: &str, text: &str) -> String {
    if !marked.contains(MARK) {
        return text.to_owned();
    }
    let (old, new) = (Vec::from_iter(marked.lines()), Vec::from_iter(text.lines()));
    let mut masked = Vec::from_iter(new.iter().map(|line| (*line).to_owned()));
    for (at, line) in old.iter().enumerate() {
        let count = |lines: &[&str]| lines.iter().filter(|other| *other == line).count();
        if line.contains(MARK) && count(&new) < count(&old) {
            for place in places_of(at, &old, &new) {
                masked[place] = mask_line(line, new[place]);
            }
        }
    }
    if masked == new {
        return text.to_owned();
    }
    masked.join("\n")
}

/// The lines of `new` that line `at` of `old` may have become.
fn places_of(at: usize, old: &[&str], new: &[&str]) -> Vec<usize> {
    let is_changed = |place: &usize| {
        let line = new[*place];
        !line.trim().is_empty() && !old.contains(&line) && !line.starts_with("ref lm-")
    };
    let context = words(old[at]);
    let shared = |place: &usize| words(new[*place]).intersection(&context).count();
    let closest = (0..new.len()).filter(is_changed).max_by_key(shared);
    if let Some(closest) = closest.filter(|place| 2 * shared(place) > context.len()) {
        return Vec::from_iter((!new[closest].contains(MARK)).then_some(closest));
    }
    // Otherwise it is between the nearest lines that are as they were.
    let is_anchor = |line: &str| !line.trim().is_empty();
    let above = (0..at).rev().filter(|up| is_anchor(old[*up]));
    let above =
        above.filter_map(|up| Some((up + 1, new.iter().position(|it| *it == old[up])? + 1)));
    let (old_start, start) = above.into_iter().next().unwrap_or_default();
    let below = (at + 1..old.len()).filter(|down| is_anchor(old[*down]));
    let below =
        below.filter_map(|down| Some((down, (start..new.len()).find(|it| new[*it] == old[down])?)));
    let (old_end, end) = below.into_iter().next().unwrap_or((old.len(), new.len()));
    let edited_marks = |lines: &[&str], others: &[&str]| {
        let marked = lines.iter().filter(|line| line.contains(MARK));
        marked.filter(|line| !others.contains(line)).count()
    };
    if edited_marks(&new[start..end], old) >= edited_marks(&old[old_start..old_end], new).max(1) {
        return Vec::new();
    }
    let places = match old_end - old_start == end - start {
        true => start + at - old_start..start + at - old_start + 1,
        false => start..end,
    };
    let unmarked = places.filter(|place| !new[*place].contains(MARK));
    unmarked.filter(is_changed).collect()
}

/// `line` with a mark between what it shares with `marked` before its first mark and after its last.
fn mask_line(marked: &str, line: &str) -> String {
    let before = marked.split(MARK).next().unwrap_or_default();
    let after = marked.rsplit(MARK).next().unwrap_or_default();
    let has_word = |text: &&str| text.contains(char::is_alphanumeric);
    // The longest run of words next to the mark that the line still has, as far out as it stands.
    let spaces = before.match_indices(' ').map(|(at, _)| at + 1);
    let leads = [0].into_iter().chain(spaces).map(|at| &before[at..]);
    let start = (leads.filter(has_word))
        .find_map(|lead| Some(line.find(lead)? + lead.len()))
        .unwrap_or_else(|| line.len() - line.strip_prefix(before).unwrap_or(line).len());
    let rest = &line[start..];
    let spaces = after.rmatch_indices(' ').map(|(at, _)| at);
    let trails = [after.len()]
        .into_iter()
        .chain(spaces)
        .map(|at| &after[..at]);
    let length = (trails.filter(has_word))
        .find_map(|trail| {
            rest.rfind(trail)
                .or(rest.starts_with(trail.trim_start()).then_some(0))
        })
        .unwrap_or_else(|| rest.strip_suffix(after).unwrap_or(rest).len());
    // With nothing in between, the mark was only deleted.
    if !has_word(&&rest[..length]) {
        return line.to_owned();
    }
    format!("{}{MARK}{}", &line[..start], &rest[length..])
}
