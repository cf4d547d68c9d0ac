//! The little of Markdown's structure that reading notes needs: fences, headings, code spans.

use std::collections::HashMap;
use std::ops::Range;

/// A line, without its line end.
pub(crate) struct Line<'a> {
    pub start: usize,
    pub text: &'a str,
    /// Whether it is a code fence or lies between two.
    pub fenced: bool,
}

pub(crate) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut offset = 0;
    let mut open: Option<&str> = None;
    text.split_inclusive('\n').map(move |whole| {
        let start = offset;
        offset += whole.len();
        let text = whole.trim_end_matches(['\n', '\r']);
        let was_open = open.is_some();
        match (open, fence(text)) {
            (None, Some((marks, _))) => open = Some(marks),
            (Some(opening), Some((marks, ""))) if marks.starts_with(opening) => open = None,
            _ => {}
        }
        Line {
            start,
            text,
            fenced: was_open || open.is_some(),
        }
    })
}

/// The marks of a fence and what follows them. It may stand in a list item or a quote.
fn fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches([' ', '\t', '>']);
    let line = after_bullet(line).unwrap_or(line);
    let mark = line
        .chars()
        .next()
        .filter(|mark| matches!(mark, '`' | '~'))?;
    let (marks, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (marks.len() >= 3 && !(mark == '`' && info.contains('`'))).then_some((marks, info.trim()))
}

/// The text of a list item, with or without a number.
pub(crate) fn after_bullet(line: &str) -> Option<&str> {
    let unnumbered = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let rest = if unnumbered.len() < line.len() {
        unnumbered.strip_prefix(['.', ')'])?
    } else {
        line.strip_prefix(['-', '*', '+', '•'])?
    };
    rest.starts_with([' ', '\t']).then(|| rest.trim_start())
}

/// The level and text of an ATX heading.
pub(crate) fn heading(line: &str) -> Option<(usize, &str)> {
    let marked = line.trim_start_matches(' ');
    let rest = marked.trim_start_matches('#');
    let level = marked.len() - rest.len();
    let spaced = rest.is_empty() || rest.starts_with([' ', '\t']);
    if line.len() - marked.len() > 3 || !(1..=6).contains(&level) || !spaced {
        return None;
    }
    let unclosed = rest.trim_end().trim_end_matches('#');
    Some((
        level,
        if unclosed.ends_with([' ', '\t']) {
            unclosed.trim()
        } else {
            rest.trim()
        },
    ))
}

/// The code spans of a line, backticks included, in order.
pub(crate) fn code_spans(line: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for at in memchr::memchr_iter(b'`', line.as_bytes()) {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    // Pairing from the back spares each unclosed run a search of the rest of the line.
    let mut nearest = HashMap::new();
    let closings: Vec<_> = runs
        .iter()
        .rev()
        .map(|run| nearest.insert(run.len(), run.end))
        .collect();
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (run, closing) in runs.iter().zip(closings.into_iter().rev()) {
        let free = spans.last().is_none_or(|span| span.end <= run.start);
        if let Some(end) = closing.filter(|_| free && !line[..run.start].ends_with('\\')) {
            spans.push(run.start..end);
        }
    }
    spans
}
