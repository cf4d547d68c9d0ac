//! Finds the `<private>` and `</private>` markers that count.

use std::ops::Range;

use crate::code_spans::code_spans;

const NAME: &str = "private";
/// Editors escape the brackets that they do not know, and input methods widen them.
const OPENERS: [&str; 9] = [
    "<", "\\<", "\\\\<", "\\u003c", "&lt;", "&amp;lt;", "&#60;", "&#x3c;", "＜",
];
const CLOSERS: [&str; 9] = [
    ">", "\\>", "\\\\>", "\\u003e", "&gt;", "&amp;gt;", "&#62;", "&#x3e;", "＞",
];
const SLASHES: [&str; 4] = ["/", "\\/", "&#x2f;", "／"];

pub(crate) struct Marker {
    pub span: Range<usize>,
    pub closes: bool,
}

/// Every marker in `text`, except one that is the whole of an inline code span.
pub(crate) fn markers(text: &str) -> impl Iterator<Item = Marker> {
    let mut spans = CodeSpans::default();
    // The last is the first byte of `＜`.
    let bytes = text.as_bytes();
    let mut starts: Vec<usize> = memchr::memchr3_iter(b'<', b'&', 0xef, bytes)
        .chain(memchr::memmem::find_iter(bytes, "\\u003"))
        .collect();
    starts.sort_unstable();
    let escapes = |start: usize| {
        bytes[..start]
            .iter()
            .rev()
            .take(2)
            .take_while(|byte| **byte == b'\\' && bytes[start] == b'<')
            .count()
    };
    starts
        .into_iter()
        .map(move |start| start - escapes(start))
        .filter_map(|start| marker_at(text, start))
        .filter(move |marker| !spans.hold_only(text, &marker.span))
}

fn marker_at(text: &str, start: usize) -> Option<Marker> {
    let rest = behind(&text[start..], &OPENERS)?.trim_start();
    let (closes, rest) = match behind(rest, &SLASHES) {
        Some(rest) => (true, rest.trim_start()),
        None => (false, rest),
    };
    let (name, tail) = rest.split_at_checked(NAME.len())?;
    if !name.eq_ignore_ascii_case(NAME) {
        return None;
    }
    let inner = tail.trim_start();
    let after = if let Some(after) = behind(inner, &CLOSERS) {
        after
    } else if inner.len() < tail.len() && starts_with_attribute(inner) {
        let mut ends = inner.char_indices().map(|(at, _)| &inner[at..]);
        let end = ends.find(|end| behind(end, &OPENERS).or(behind(end, &CLOSERS)).is_some());
        match end.and_then(|end| behind(end, &CLOSERS)) {
            Some(after) => after,
            // An opening marker that is cut short still hides; a closing one reveals nothing.
            None if closes => return None,
            None => inner,
        }
    } else if closes {
        return None;
    } else {
        behind(behind(inner, &SLASHES)?, &CLOSERS)?
    };
    let span = start..text.len() - after.len();
    Some(Marker { span, closes })
}

/// The rest of `text`, if it starts with one of these spellings.
fn behind<'a>(text: &'a str, spellings: &[&str]) -> Option<&'a str> {
    spellings.iter().find_map(|spelling| {
        let (start, rest) = text.split_at_checked(spelling.len())?;
        start.eq_ignore_ascii_case(spelling).then_some(rest)
    })
}

/// An attribute needs its `=`: `<private key>` and `<private ip>` are everyday placeholders.
fn starts_with_attribute(text: &str) -> bool {
    let after = text.trim_start_matches(|c: char| c.is_alphanumeric() || "-_:".contains(c));
    after.len() < text.len() && after.trim_start().starts_with('=')
}

/// The inline code spans of the line that was last asked about.
#[derive(Default)]
struct CodeSpans {
    line_end: usize,
    contents: Vec<Range<usize>>,
}

impl CodeSpans {
    /// Markers must be asked about in order.
    fn hold_only(&mut self, text: &str, marker: &Range<usize>) -> bool {
        let (before, after) = (&text[..marker.start], &text[marker.end..]);
        if !before.trim_end_matches(' ').ends_with('`')
            || !after.trim_start_matches(' ').starts_with('`')
        {
            return false;
        }
        if marker.start >= self.line_end {
            let start = before.rfind('\n').map_or(0, |at| at + 1);
            let rest = &text[marker.start..];
            self.line_end = marker.start + rest.find('\n').unwrap_or(rest.len());
            self.contents = span_contents(text, start..self.line_end);
        }
        self.contents
            .binary_search_by_key(&(marker.start, marker.end), |span| (span.start, span.end))
            .is_ok()
    }
}

/// What the code spans of a line hold, without their backticks and padding.
fn span_contents(text: &str, line: Range<usize>) -> Vec<Range<usize>> {
    let content = |span: Range<usize>| {
        let (start, end) = (line.start + span.start, line.start + span.end);
        let rest = text[start..end]
            .trim_start_matches('`')
            .trim_start_matches(' ');
        let start = end - rest.len();
        start..start + rest.trim_end_matches('`').trim_end_matches(' ').len()
    };
    let spans = code_spans(&text[line.clone()]);
    spans.into_iter().map(content).collect()
}
