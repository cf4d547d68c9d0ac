//! The pieces of an entry that several pages show.

use maud::{Markup, html};
use mnemo_entry::passages::passages;
use mnemo_entry::{Entry, EntryId, Form, Space};
use mnemo_orchestrator::{Found, Linked};

use crate::pages::layout::Place;
use crate::pages::markdown;
use crate::pages::marking::Marks;
use crate::pages::parts::{Icon, badges, moment};
use crate::pages::visit::Visit;

pub(super) fn place(found: &Found) -> Place {
    match (found.space, found.entry().form, found.entry().parent) {
        (Space::Personal, ..) => Place::Personal,
        (_, Form::Section, None) => Place::Agreements,
        _ => Place::Entries,
    }
}

/// The heading of a page that does something with an entry.
pub(super) fn subhead(visit: &Visit<'_>, found: &Found, title: &str) -> Markup {
    let entry = found.entry();
    html! { .heading { p.crumbs { (visit.entry_link(entry.id, entry.key.as_ref(), &entry.title)) } h1 { (title) } } }
}

pub(super) fn conflict_notice(visit: &Visit<'_>, id: EntryId) -> Markup {
    html! { .message.warn { p { "Two edits of this entry clash. " a href=(visit.entry_url(id, "/resolve")) { "Resolve the conflict" } } } }
}

pub(super) fn meta(found: &Found) -> Markup {
    let entry = found.entry();
    html! {
        .meta {
            (badges(found.space, found.shared.as_ref(), entry.area.as_ref(), entry.entry_type))
            @if entry.pinned { span.badge { (Icon::Pin) "pinned" } }
            @if entry.unreviewed { span.badge.warn { "unreviewed" } }
            @if found.version.is_proposal { span.badge.warn { "proposed" } }
            (super::branch::badges(&found.branches))
            span { (found.editor) " · " (moment(entry.updated)) }
        }
    }
}

/// An entry's text. `links` has the entry that each of its links leads to.
/// If the request comes from a search hit, what that found is marked.
pub(super) fn prose(visit: &Visit<'_>, entry: &Entry, links: &[Linked], depth: usize) -> Markup {
    let targets = links.iter().filter_map(|link| {
        Some((
            link.target.as_str(),
            visit.entry_url(link.entry.as_ref()?.id, ""),
        ))
    });
    let (first, rest) = entry.text().split_once('\n').unwrap_or((entry.text(), ""));
    let text = if first.strip_prefix("# ") == Some(&entry.title) {
        rest
    } else {
        entry.text()
    };
    let mut marks = Marks::of(&visit.field("found").unwrap_or_default());
    // The page's own entry is the only one at depth 1. Its sections are hits of their own.
    let start = visit.field("at").filter(|_| depth == 1);
    marks.passage = start.and_then(|start| {
        let (start, skipped) = (start.parse().ok()?, entry.text().len() - text.len());
        let mut ranges = passages(entry.text()).into_iter().map(|it| it.range);
        let range = ranges.find(|range| range.contains(&start))?;
        Some(range.start.saturating_sub(skipped)..range.end.saturating_sub(skipped))
    });
    html! {
        .prose {
            @if let Some(description) = &entry.description { p.description { (marks.words(description)) } }
            (markdown::render(text, &targets.collect(), depth, &marks))
        }
    }
}
