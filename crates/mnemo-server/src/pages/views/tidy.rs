//! The queue of entries that need a look, and the flags of one that the code has moved on from.

use maud::{Markup, html};
use mnemo_entry::Space;
use mnemo_index::Row;
use mnemo_orchestrator::{Command, Found, Memory, Reason, TidyItem};

use super::duplicates;
use crate::pages::layout::Place;
use crate::pages::paging::Paging;
use crate::pages::parts::{counted, heading, nothing, sentence};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response, markdown};

pub(crate) fn page(visit: &Visit<'_>) -> Result<Response, Problem> {
    let memory = visit.memory()?;
    let (items, warning) = visit.tidy()?;
    let paging = Paging::of(visit, 20);
    let content = html! {
        (heading(&html! { "Tidy" }, "The entries that need a look, the most pressing first."))
        @if let Some(warning) = &warning { .message.warn { p { (sentence(warning)) " Load this page again later for the rest." } } }
        @if items.is_empty() && warning.is_none() { (nothing("Nothing needs a look", "no entry is stale, in conflict or a duplicate")) }
        @else { p.count { (counted(items.len(), "entry", "entries")) } }
        @for item in items.iter().skip(paging.start()).take(paging.size) { (card(visit, item, pair(&memory, item)?.as_ref())) }
        (paging.links(visit, items.len()))
    };
    Ok(visit.page(Place::Tidy, "Tidy", &content))
}

/// For a duplicate: the entry to keep, and the duplicate.
fn pair(memory: &Memory, item: &TidyItem) -> Result<Option<(Found, Found)>, Problem> {
    let Some(kept) = item
        .other
        .as_ref()
        .filter(|_| item.reason == Reason::Duplicate)
    else {
        return Ok(None);
    };
    let get = |row: &Row| memory.get(row.space, row.id);
    Ok(get(kept)?.zip(get(&item.entry)?))
}

fn card(
    visit: &Visit<'_>,
    TidyItem {
        reason,
        entry,
        evidence,
        other,
        branch,
        ..
    }: &TidyItem,
    pair: Option<&(Found, Found)>,
) -> Markup {
    let named = |row: &Row| visit.entry_link(row.id, row.key.as_ref(), &row.title);
    let link = |action: &str, label: &str| html! { a.button href=(visit.entry_url(entry.id, action)) { (label) } };
    let supersede = |old: &Row, by: &Row| {
        html! {
            @if visit.may_edit(old.space) && old.shared == by.shared && (by.space == Space::Project || old.space == Space::Personal) {
                (visit.row_form(old, "/supersede", &html! { button name="by" value=(by.id) { "Keep only " @match &by.key { Some(key) => (key), None => (by.title) } } }))
            }
        }
    };
    html! {
        section.card {
            .section-head { h2 { (named(entry)) } span.badge.warn { (reason) } }
            @if let Some((other, (kept, duplicate))) = other.as_ref().zip(pair) {
                p { "It says nearly the same as " (named(other)) }
                (duplicates::difference(kept, duplicate))
            } @else {
                p.summary { (markdown::line(&entry.summary, "")) }
                p { (sentence(evidence)) }
                @if let Some(other) = other { p { "The other: " (named(other)) } p.summary { (markdown::line(&other.summary, "")) } }
            }
            .actions {
                @if let Some((kept, duplicate)) = pair { (duplicates::merge_button(visit, kept, duplicate)) }
                @if let Some(name) = branch {
                    @if visit.may_edit(entry.space) { (visit.row_form(entry, "/branch", &super::branch::choices(name))) }
                } @else if entry.conflicted { (link("/resolve", "Resolve the conflict")) } @else if visit.viewer.is_local() {
                    (visit.row_form(entry, "/keep", &html! { button name="next" value="tidy" { @if pair.is_some() { "Keep both" } @else if entry.drift.is_empty() { "Keep" } @else { "Still true" } } }))
                }
                @if let Some(other) = other { (supersede(other, entry)) (supersede(entry, other)) }
                @if visit.may_edit(entry.space) && branch.is_none() && !entry.conflicted {
                    (link("/edit", "Edit"))
                    @if entry.space == Space::Project && visit.may_edit(Space::Personal) { (link("/move", "Make personal")) }
                    // Of two that are alike, one takes the other's place, so that links and the history follow.
                    @if other.is_none() { (link("/delete", "Delete")) }
                }
            }
        }
    }
}

/// What has changed in the code or is said by a newer entry, with the way to say that the entry holds all the same.
pub(super) fn drift(visit: &Visit<'_>, row: &Row) -> Markup {
    let newer = Vec::from_iter(row.disputes.iter().filter(|it| !it.is_version));
    html! {
        @if !row.drift.is_empty() || !newer.is_empty() {
            .message.warn.done {
                div {
                    @for drift in &row.drift { p { "It " (drift) } }
                    @for other in &newer { p { "A newer entry seems to say otherwise: " (visit.entry_link(other.id, other.key.as_ref(), &other.says)) } }
                }
                (visit.row_form(row, "/keep", &html! { button { "Still true" } }))
            }
        }
    }
}

pub(crate) fn keep(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let memory = visit.memory()?;
    let id = memory.find(name)?.entry().id;
    let outcome = visit.site.keep(&memory, visit.as_seen(name))?;
    let next =
        (visit.field("next")).map_or_else(|| visit.entry_url(id, ""), |_| visit.url("/tidy"));
    Ok(visit.report(
        "Kept. It comes up again only if it, or the reason, changes.",
        &outcome,
        &next,
    ))
}

pub(crate) fn supersede(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let outcome = visit.run(Command::Supersede(
        visit.field("by").unwrap_or_default().into(),
        vec![visit.as_seen(name)],
    ))?;
    Ok(visit.report(
        "Kept one entry, and retired the other.",
        &outcome,
        &visit.url("/tidy"),
    ))
}
