//! What a hit shows of its entry.

use mnemo_entry::markdown::{BlockKind, blocks};
use mnemo_entry::passages::{Passage, plain};
use mnemo_entry::text::one_line;

use super::reading::Reading;

const SNIPPET_BYTES: usize = 160;
/// A longer passage, such as a block of code, is shown around its match.
const PASSAGE_BYTES: usize = 600;
const HEADING_CHARS: usize = 100;
/// How much is shown before the first match, when the line starts earlier.
const LEAD_BYTES: usize = 40;

/// The fields of a [`Hit`](super::Hit) that have these names.
pub(super) struct Excerpt {
    pub(super) heading: Option<String>,
    pub(super) passage: String,
    pub(super) snippet: String,
    pub(super) start: Option<usize>,
}

impl Excerpt {
    /// The best passage, or the description if that holds more of the query. The title is shown
    /// anyway, so a match that is only there gives `summary`.
    pub(super) fn of(reading: &Reading<'_>, summary: &str) -> Self {
        let text = reading.text();
        let whole = |markdown: &str| plain(markdown, 0..markdown.len());
        let passage = reading.passage_to_show();
        let (heading, words) = match passage {
            Some(passage) => heading_and_words(&text.body, passage),
            None => (
                None,
                whole(reading.description_to_show().unwrap_or(summary)),
            ),
        };
        let words = [words, whole(summary), text.title.to_string()]
            .into_iter()
            .find(|words| !words.is_empty())
            .unwrap_or_default();
        let around_match =
            |bytes| stretch(&words, reading.match_in(&words, bytes - LEAD_BYTES), bytes);
        Self {
            heading: heading
                .filter(|heading| !text.title.starts_with(heading))
                .map(|heading| one_line(&heading, HEADING_CHARS)),
            passage: if words.chars().count() <= PASSAGE_BYTES {
                one_line(&words, usize::MAX)
            } else {
                around_match(PASSAGE_BYTES)
            },
            snippet: around_match(SNIPPET_BYTES),
            start: passage
                .filter(|passage| passage.range.len() < text.body.len())
                .map(|passage| passage.range.start),
        }
    }
}

fn heading_and_words(body: &str, passage: &Passage) -> (Option<String>, String) {
    let (mut heading, mut range) = (passage.heading.clone(), passage.range.clone());
    if heading.is_none() && range == (0..body.len()) {
        // A short text is one passage, whatever headings it has.
        let first = blocks(body).into_iter().next();
        heading = first
            .filter(|block| matches!(block.kind, BlockKind::Heading(_)))
            .map(|block| block.range);
    }
    if let Some(heading) = &heading {
        range.start = range.start.max(heading.end);
    }
    (heading.map(|range| plain(body, range)), plain(body, range))
}

/// One line of about `bytes` of `content` that shows the byte `at`, cut between words.
fn stretch(content: &str, at: usize, bytes: usize) -> String {
    let earliest = content.ceil_char_boundary(at.saturating_sub(LEAD_BYTES));
    let lead = &content[earliest..at];
    let (start, before) = match lead.rfind('\n') {
        Some(line) => (earliest + line + 1, ""),
        None if earliest == 0 => (0, ""),
        None => (earliest + lead.find(' ').map_or(0, |space| space + 1), "…"),
    };
    // A last word that starts within the stretch is shown to its end, unless it is very long.
    let least = content.ceil_char_boundary(at + bytes - LEAD_BYTES);
    let tail = &content[least..content.ceil_char_boundary(least + LEAD_BYTES)];
    let end = least
        + tail
            .find('\n')
            .or_else(|| {
                tail.rfind(' ')
                    .filter(|_| least + tail.len() < content.len())
            })
            .unwrap_or(tail.len());
    let after = if end == content.len() || content[end..].starts_with('\n') {
        ""
    } else {
        "…"
    };
    format!(
        "{before}{}{after}",
        one_line(&content[start..end], usize::MAX)
    )
}
