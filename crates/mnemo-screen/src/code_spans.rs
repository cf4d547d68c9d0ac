//! Inline code, paired by backticks within one line.

use std::collections::HashMap;
use std::ops::Range;

/// The code spans of one line of Markdown, backticks included, in order.
///
/// Unlike in CommonMark, a span never crosses a line end, so a stray backtick cannot hide a later line from screening.
pub fn code_spans(line: &str) -> Vec<Range<usize>> {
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
