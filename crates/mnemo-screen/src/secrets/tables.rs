//! Markdown tables with a column of passwords or keys.

use super::cursor::Candidate;
use super::labelled::judge_cell;
use super::words::Label;

/// Calls `found` for each secret under a heading that `label_of` takes for a label.
pub(super) fn scan<'a>(
    text: &'a str,
    label_of: impl Fn(&str) -> Option<Label>,
    mut found: impl FnMut(&'static str, &'a str),
) {
    let bytes = text.as_bytes();
    let mut previous = "";
    let mut columns: Vec<Option<Label>> = Vec::new();
    let mut read = 0;
    while let Some(bar) = memchr::memchr(b'|', &bytes[read..]).map(|at| read + at) {
        let start = memchr::memrchr(b'\n', &bytes[..bar]).map_or(0, |at| at + 1);
        if start > read + 1 {
            previous = "";
            columns.clear();
        }
        read = memchr::memchr(b'\n', &bytes[bar..]).map_or(bytes.len(), |at| bar + at);
        let line = text[start..read].trim_end();
        if line.bytes().all(|b| b"|-: \t".contains(&b)) && line.contains('-') {
            columns = cells(previous)
                .map(|cell| label_of(cell.trim_matches([' ', '*', '`'])))
                .collect();
            if columns.iter().all(Option::is_none) {
                columns.clear();
            }
        } else {
            for (label, cell) in columns.iter().zip(cells(line)) {
                let Some(label) = *label else { continue };
                let candidate = Candidate::read(cell);
                if let Some(rule) = judge_cell(label, candidate) {
                    found(rule, candidate.value);
                }
            }
        }
        previous = line;
    }
}

fn cells(row: &str) -> impl Iterator<Item = &str> {
    let row = row.trim_start();
    row.strip_prefix('|').unwrap_or(row).split('|')
}
