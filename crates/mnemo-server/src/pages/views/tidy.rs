//! The queue of entries that need a look, and the flags of one that the code has moved on from.

use maud::{Markup, html};
use mnemo_entry::Space;
use mnemo_index::Row;
use mnemo_orchestrator::{Command, Selector, TidyItem};

use crate::pages::layout::Place;
use crate::pages::paging::Paging;
use crate::pages::parts::{counted, heading, nothing, sentence};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response, markdown};

pub(crate) fn page(visit: &Visit<'_>) -> Result<Response, Problem> {
    let (items, warning) = visit.site.tidy(&*visit.memory()?)?;
    let paging = Paging::of(visit, 20);
    let content = html! {
        (heading(&html! { "Tidy" }, "The entries that need a look, the most pressing first."))
        @if let Some(warning) = &warning { .message.warn { p { (sentence(warning)) " Load this page again later for the rest." } } }
        @if items.is_empty() && warning.is_none() { (nothing("Nothing needs a look", "no entry is stale, clashing or doubled")) }
        @else { p.count { (counted(items.len(), "entry", "entries")) } }
        @for item in items.iter().skip(paging.start()).take(paging.size) { (card(visit, item)) }
        (paging.links(visit, items.len()))
    };
    Ok(visit.page(Place::Tidy, "Tidy", &content))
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
) -> Markup {
    let named = |row: &Row| visit.entry_link(row.id, row.key.as_ref(), &row.title);
    let link = |action: &str, label: &str| html! { a.button href=(visit.entry_url(entry.id, action)) { (label) } };
    let supersede = |old: &Row, by: &Row, label: &str| {
        html! {
            @if visit.may_edit(old.space) && old.shared == by.shared && (by.space == Space::Project || old.space == Space::Personal) {
                (form(visit, old, "/supersede", &html! { button name="by" value=(by.id) { (label) } }))
            }
        }
    };
    html! {
        section.card {
            .section-head { h2 { (named(entry)) } span.badge.warn { (reason) } }
            p.summary { (markdown::line(&entry.summary, "")) }
            p { (sentence(evidence)) }
            @if let Some(other) = other { p { "The other: " (named(other)) } p.summary { (markdown::line(&other.summary, "")) } }
            .actions {
                @if let Some(name) = branch {
                    @if visit.may_edit(entry.space) { (form(visit, entry, "/branch", &super::branch::choices(name))) }
                } @else if entry.conflicted { (link("/resolve", "Compare the versions")) } @else if visit.viewer.is_local() {
                    (form(visit, entry, "/keep", &html! { button name="next" value="tidy" { @if entry.drift.is_empty() { "Keep" } @else { "Still true" } } }))
                }
                @if let Some(other) = other { (supersede(entry, other, "Keep only the other")) (supersede(other, entry, "Keep only this")) }
                @if visit.may_edit(entry.space) && branch.is_none() {
                    (link("/edit", "Edit"))
                    @if entry.space == Space::Project && visit.may_edit(Space::Personal) { (link("/move", "Make personal")) }
                    // Of two that are alike, one takes the other's place, so that links and the history follow.
                    @if other.is_none() { (link("/delete", "Delete")) }
                }
            }
        }
    }
}

fn form(visit: &Visit<'_>, row: &Row, action: &str, button: &Markup) -> Markup {
    visit.form(
        &visit.entry_url(row.id, action),
        &html! { input type="hidden" name="revision" value=(row.revision); (button) },
    )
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
                (form(visit, row, "/keep", &html! { button { "Still true" } }))
            }
        }
    }
}

pub(crate) fn keep(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let memory = visit.memory()?;
    let id = memory.find(name)?.entry().id;
    let outcome = visit.site.keep(&memory, seen(visit, name))?;
    let next =
        (visit.field("next")).map_or_else(|| visit.entry_url(id, ""), |_| visit.url("/tidy"));
    Ok(visit.report("Kept, until it or what was found changes.", &outcome, &next))
}

pub(crate) fn supersede(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let outcome = visit.run(Command::Supersede(
        visit.field("by").unwrap_or_default().into(),
        vec![seen(visit, name)],
    ))?;
    Ok(visit.report("Superseded.", &outcome, &visit.url("/tidy")))
}

fn seen(visit: &Visit<'_>, name: &str) -> Selector {
    Selector::from(name).at_revision(visit.field("revision").unwrap_or_default())
}
