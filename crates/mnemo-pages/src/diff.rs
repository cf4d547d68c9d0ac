//! How two versions of an entry differ.

use std::fmt::Write;
use std::time::{Duration, Instant};

use maud::{Markup, html};
use mnemo_entry::Entry;
use similar::{ChangeTag, DiffOp, TextDiff};

/// After this long, the rest of a diff is coarser but still right.
const TIME_LIMIT: Duration = Duration::from_millis(200);
const CONTEXT_LINES: usize = 2;

/// All that a person can change in an entry, as lines.
pub(crate) fn as_lines(entry: &Entry) -> String {
    let fields = [
        ("Title", Some(entry.title.clone())),
        ("Description", entry.description.clone()),
        ("Type", entry.entry_type.map(|it| it.to_string())),
        ("Kind", entry.kind.map(|it| it.to_string())),
        ("Area", entry.area.as_ref().map(ToString::to_string)),
        (
            "Shows only in",
            entry.project.as_ref().map(ToString::to_string),
        ),
        ("Pinned", entry.pinned.then(|| "yes".to_owned())),
    ];
    let mut lines = String::new();
    for (name, value) in fields {
        if let Some(value) = value {
            let _ = writeln!(lines, "{name}: {value}");
        }
    }
    format!("{lines}\n{}\n", entry.text())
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
