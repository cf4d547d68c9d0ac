//! How two versions of an entry differ.

use std::time::{Duration, Instant};

use maud::{Markup, html};
use mnemo_entry::Entry;
use similar::{ChangeTag, DiffOp, TextDiff};

/// After this long, the rest of a diff is coarser but still right.
const TIME_LIMIT: Duration = Duration::from_millis(200);
const CONTEXT_LINES: usize = 2;

/// How `new` differs from `old`. Few readers care for an entry's kind, so it shows only where it changes.
pub(crate) fn entries(old: Option<&Entry>, new: &Entry) -> Markup {
    let shows_kind = old.is_some_and(|old| old.is_live() && new.is_live() && old.kind != new.kind);
    let lines = |entry: &Entry| {
        let mut entry = entry.clone();
        entry.kind = entry.kind.filter(|_| shows_kind);
        entry.as_lines()
    };
    changes(&old.map(lines).unwrap_or_default(), &lines(new))
}

/// The lines that differ, with a few around them.
pub(crate) fn changes(old: &str, new: &str) -> Markup {
    let deadline = Instant::now() + TIME_LIMIT;
    let diff = TextDiff::configure()
        .deadline(deadline)
        .diff_lines(old, new);
    let groups = diff.grouped_ops(CONTEXT_LINES);
    html! {
        @if groups.is_empty() { p.help { "The text is the same." } }
        @for group in groups { .diff { (lines(&diff, &group, deadline, None)) } }
    }
}

/// The whole of `text`, with what `other` lacks marked.
pub(crate) fn beside(text: &str, other: &str) -> Markup {
    let deadline = Instant::now() + TIME_LIMIT;
    let diff = TextDiff::configure()
        .deadline(deadline)
        .diff_lines(other, text);
    html! { .diff.beside { (lines(&diff, diff.ops(), deadline, Some(ChangeTag::Delete))) } }
}

fn lines<'a>(
    diff: &'a TextDiff<'a, 'a, 'a, str>,
    ops: &[DiffOp],
    deadline: Instant,
    without: Option<ChangeTag>,
) -> Markup {
    let changes = ops
        .iter()
        .flat_map(|op| diff.iter_inline_changes_deadline(op, Some(deadline)));
    html! {
        @for change in changes.filter(|change| Some(change.tag()) != without) {
            @let line = html! {
                @for (differs, piece) in change.values() {
                    @let piece = piece.trim_end_matches('\n');
                    @if *differs { mark { (piece) } } @else { (piece) }
                }
            };
            @match change.tag() {
                ChangeTag::Equal => div { (line) },
                ChangeTag::Delete => del { (line) },
                ChangeTag::Insert => ins { (line) },
            }
        }
    }
}
