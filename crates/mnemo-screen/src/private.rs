//! Removes private passages and remembers where the rest came from.

use std::borrow::Cow;

use crate::marker::markers;

/// A `</private>` that closes nothing, so where the private text begins is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} has a closing private marker with no opening one")]
pub struct StrayClose {
    /// The 1-based line of the marker.
    pub line: usize,
}

impl StrayClose {
    /// How to fix it.
    pub fn advice(&self) -> Option<String> {
        Some("put `<private>` where the private text begins, or remove the closing marker".into())
    }
}

/// A text without its private passages.
#[derive(Clone, Debug)]
pub struct Public<'a> {
    text: Cow<'a, str>,
    /// Where the kept text takes up again after each passage, in order.
    seams: Vec<Seam>,
    unclosed: Option<usize>,
    line_ends: std::sync::OnceLock<Vec<usize>>,
}

#[derive(Clone, Copy, Debug)]
struct Seam {
    offset: usize,
    lines_removed: usize,
}

impl<'a> Public<'a> {
    /// What is left.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What is left, borrowed from the input if nothing was removed.
    pub fn into_text(self) -> Cow<'a, str> {
        self.text
    }

    /// Whether the input had a private passage.
    pub fn removed_any(&self) -> bool {
        !self.seams.is_empty() || self.unclosed.is_some()
    }

    /// The line of a marker that was never closed, and so hid the rest of the input.
    pub fn unclosed(&self) -> Option<usize> {
        self.unclosed
    }

    /// The 1-based line of the input that a byte offset of [`text`](Self::text) came from.
    pub fn original_line(&self, offset: usize) -> usize {
        let line_ends = self
            .line_ends
            .get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).collect());
        let passed = self.seams.partition_point(|seam| seam.offset <= offset);
        let removed = self.seams[..passed].last();
        1 + line_ends.partition_point(|&end| end < offset)
            + removed.map_or(0, |seam| seam.lines_removed)
    }

    /// Removal can join two halves into a marker, or break the code span that quoted one.
    fn hide_from_formed_marker(mut self) -> Result<Self, StrayClose> {
        let Some(formed) = markers(&self.text).next() else {
            return Ok(self);
        };
        let line = self.original_line(formed.span.start);
        if formed.closes {
            return Err(StrayClose { line });
        }
        self.text.to_mut().truncate(formed.span.start);
        self.seams.retain(|seam| seam.offset <= formed.span.start);
        self.line_ends.take();
        self.unclosed = Some(line);
        Ok(self)
    }
}

/// Removes everything from `<private>` to the matching `</private>`.
///
/// Markers work in any letter case, nested, over lines and in code, and may hold whitespace or
/// `name="value"` attributes. Only a marker that is the whole of an inline code span is text. An
/// unclosed passage runs to the end. The result holds no marker that counts, so a second removal
/// changes nothing.
///
/// # Errors
///
/// A closing marker that closes nothing.
pub fn remove_private(text: &str) -> Result<Public<'_>, StrayClose> {
    let mut kept = String::new();
    let mut seams = Vec::new();
    let (mut depth, mut cursor, mut lines_removed) = (0_usize, 0, 0);
    for marker in markers(text) {
        match (marker.closes, depth) {
            (true, 0) => {
                let line = 1 + count_line_ends(&text[..marker.span.start]);
                return Err(StrayClose { line });
            }
            (true, 1) => {
                lines_removed += count_line_ends(&text[cursor..marker.span.end]);
                let offset = kept.len();
                seams.push(Seam {
                    offset,
                    lines_removed,
                });
                cursor = marker.span.end;
            }
            (false, 0) => {
                kept.push_str(&text[cursor..marker.span.start]);
                cursor = marker.span.start;
            }
            _ => {}
        }
        depth = if marker.closes { depth - 1 } else { depth + 1 };
    }
    let unclosed = (depth > 0).then(|| 1 + count_line_ends(&text[..cursor]));
    let mut public = Public {
        text: Cow::Borrowed(text),
        seams,
        unclosed,
        line_ends: Default::default(),
    };
    if !public.removed_any() {
        return Ok(public);
    }
    if unclosed.is_none() {
        kept.push_str(&text[cursor..]);
    }
    public.text = Cow::Owned(kept);
    public.hide_from_formed_marker()
}

pub(crate) fn count_line_ends(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}
