//! Whether a line lists files or only mentions them, and which of its words belong to which file.
//!
//! In doubt, words belong to no file. They then stay with the user as knowledge, whereas a file's
//! own words go wherever the file goes, to the team too.

use super::Listed;
use super::mention::{self, Mention};
use crate::markdown;

/// Marks between a file and its hook, or a label and its file.
const DASHES: [char; 9] = ['—', '–', '-', ':', '：', '→', '⇒', '=', '|'];
/// Marks between the files of one line.
const DIVIDERS: [char; 11] = [',', ';', '|', '·', '•', '/', '+', '&', '、', '，', '；'];
/// Words that only point at a file.
const POINTERS: [&str; 18] = [
    "see", "also", "and", "details", "detail", "in", "more", "cf", "related", "read", "zie",
    "voir", "siehe", "xem", "см", "详见", "参照", "참고",
];
/// A longer text before a file is a statement of its own, not a label.
const LABEL_WORDS: usize = 4;
const LABEL_BYTES: usize = 48;

pub(super) struct LineContents {
    pub files: Vec<(String, Listed)>,
    /// Whether the line holds words that none of `files` carries.
    pub says_more: bool,
}

pub(super) fn read(line: &str, exists: &dyn Fn(&str) -> bool) -> LineContents {
    let unquoted = line.trim_start_matches([' ', '\t', '>']).trim_end();
    let item = markdown::after_bullet(unquoted)
        .or_else(|| markdown::heading(unquoted).map(|(_, text)| text));
    let text = item.unwrap_or(unquoted);
    let text = ["[ ] ", "[x] "]
        .iter()
        .find_map(|check| text.strip_prefix(check))
        .unwrap_or(text);
    let mentions = mention::find(text, exists);
    let prose = LineContents {
        files: Vec::new(),
        says_more: true,
    };
    let Some(first) = mentions.first() else {
        return prose;
    };
    let lead = &text[..first.range.start];
    let tail = &text[first.range.end..mentions.get(1).map_or(text.len(), |next| next.range.start)];
    let is_row = text.starts_with('|') && lead.trim_end().ends_with('|');
    if !is_row && !is_listed(lead, first.is_link && item.is_some(), tail) {
        return prose;
    }
    if mentions.len() > 1 {
        return share_out(text, lead, &mentions);
    }
    let summary = if is_row {
        cells(lead, tail)
    } else {
        hook(tail).or_else(|| label(lead)).map(str::to_owned)
    };
    match listed(first, summary, line) {
        Some(file) => LineContents {
            files: vec![file],
            says_more: false,
        },
        None => prose,
    }
}

/// Whether the text around the first file of a line makes it a listing and not a sentence.
fn is_listed(lead: &str, is_linked_item: bool, tail: &str) -> bool {
    let stands_alone = is_set_off(tail);
    if !has_words(lead) {
        return is_linked_item || stands_alone;
    }
    let before_pointer = without_pointers(lead);
    let is_short = before_pointer.len() <= LABEL_BYTES
        && before_pointer
            .split_whitespace()
            .filter(|word| has_words(word))
            .count()
            <= LABEL_WORDS
        && !before_pointer.contains("](");
    let is_label = !has_words(before_pointer)
        || before_pointer
            .trim_end_matches(['*', '_', ' ', '>'])
            .ends_with(DASHES)
        || (stands_alone && before_pointer.ends_with("**"));
    let points = has_words(&lead[before_pointer.len()..]) && tail.starts_with(" for ");
    let is_tag = is_linked_item && tail.trim_start().starts_with(['—', '–']);
    is_short && (is_tag || (is_label && (stands_alone || points)))
}

/// Whether what follows a file is nothing, or is set off from it by punctuation.
fn is_set_off(tail: &str) -> bool {
    let tail = tail.trim_start_matches(['*', '_', '`', ' ', '\t']);
    !has_words(without_pointers(tail))
        || tail.starts_with(DASHES)
        || tail.starts_with(['(', '（', '·', '•'])
}

/// Gives each file of a line that names several its own part.
fn share_out(text: &str, lead: &str, mentions: &[Mention]) -> LineContents {
    let mut reading = LineContents {
        files: Vec::new(),
        says_more: has_words(without_pointers(lead)),
    };
    let (mut starts_item, mut follows_bare_file) = (true, false);
    for (index, mention) in mentions.iter().enumerate() {
        let next = mentions.get(index + 1);
        let gap = &text[mention.range.end..next.map_or(text.len(), |next| next.range.start)];
        let (mut own, mut rest) = if next.is_some() {
            divide(gap)
        } else {
            (gap, "")
        };
        // In "A, B — hook" the hook is about both.
        if !starts_item || (follows_bare_file && !own.trim_start().starts_with('(')) {
            (own, rest) = ("", gap);
        }
        let summary = hook(own);
        let part = &text[mention.range.start..mention.range.end + summary.map_or(0, |_| own.len())];
        let file = listed(mention, summary.map(str::to_owned), part.trim()).filter(|_| starts_item);
        let is_lost = file.is_none() && (mention.file.is_none() || mention.link_text.is_some());
        reading.says_more |= is_lost || has_words(without_pointers(rest));
        reading.files.extend(file);
        starts_item = !has_words(rest)
            || rest.trim() == "and"
            || rest.trim_end().ends_with(['·', '•', '|', ';']);
        follows_bare_file = summary.is_none();
    }
    reading
}

/// Cuts the text between two files into the hook of the first and what leads up to the second.
fn divide(gap: &str) -> (&str, &str) {
    if gap.trim_start().starts_with(['·', '•', ';', ',']) {
        return ("", gap);
    }
    let words = hook(gap).map_or(gap.len(), |_| gap.len() - hook_start(gap).len());
    let trimmed =
        gap.trim_end_matches(|mark: char| mark.is_whitespace() || DIVIDERS.contains(&mark));
    if gap[trimmed.len()..].contains(DIVIDERS)
        && !trimmed[words.min(trimmed.len())..].contains(['·', '•', '|', ';'])
    {
        return gap.split_at(trimmed.len());
    }
    // The first strong mark ends the hook, since what follows may describe the next file.
    let strong = [" · ", " • ", " | ", "; ", "；"]
        .iter()
        .filter_map(|mark| gap[words..].find(mark))
        .min();
    let weak = || {
        [" (", "（", ", ", ". ", "。"]
            .iter()
            .filter_map(|mark| gap[words..].rfind(mark))
            .max()
    };
    gap.split_at(strong.or_else(weak).map_or(0, |at| words + at))
}

fn listed(mention: &Mention, summary: Option<String>, line: &str) -> Option<(String, Listed)> {
    let listed = Listed {
        link_text: mention.link_text.clone(),
        summary,
        line: line.trim().to_owned(),
    };
    Some((mention.file.clone()?, listed))
}

fn hook(tail: &str) -> Option<&str> {
    Some(hook_start(tail).trim_end_matches([' ', '\t', '|'])).filter(|hook| has_words(hook))
}

/// Drops the marks before a hook, but not those of `--force`, `-5` or `**bold**`.
fn hook_start(tail: &str) -> &str {
    let mut rest = tail;
    loop {
        rest = rest
            .trim_start_matches(|mark: char| mark.is_whitespace() || "—–:：→⇒|·•,;".contains(mark));
        let after = rest.trim_start_matches(['-', '=', '>', '*', '_', '.']);
        if after.len() == rest.len() || !after.starts_with([' ', '\t', ':']) {
            return rest;
        }
        rest = after;
    }
}

fn label(lead: &str) -> Option<&str> {
    let is_mark =
        |mark: char| mark.is_whitespace() || DASHES.contains(&mark) || "*>".contains(mark);
    Some(without_pointers(lead).trim_matches(is_mark)).filter(|label| has_words(label))
}

/// The other cells of a table row, leaving out a running number.
fn cells(lead: &str, tail: &str) -> Option<String> {
    let cells = lead.split('|').chain(tail.split('|')).filter_map(hook);
    let cells: Vec<_> = cells
        .filter(|cell| !cell.bytes().all(|byte| byte.is_ascii_digit()))
        .collect();
    (!cells.is_empty()).then(|| cells.join(" — "))
}

/// `text` without the words at its end that only point at a file, such as "see also".
fn without_pointers(text: &str) -> &str {
    let mut rest = text.trim_end();
    loop {
        let through_word = rest.trim_end_matches(|letter: char| !letter.is_alphanumeric());
        let before = through_word.trim_end_matches(char::is_alphanumeric);
        if !POINTERS.contains(&through_word[before.len()..].to_lowercase().as_str()) {
            return rest;
        }
        rest = before.trim_end();
    }
}

fn has_words(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}
