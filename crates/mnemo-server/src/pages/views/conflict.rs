//! A conflict: the places where the versions of an entry clash, each with its choice.

use maud::{Markup, html};
use mnemo_entry::{Clash, Pick};
use mnemo_orchestrator::{Command, Conflict, Found};

use super::entry_parts::subhead;
use crate::pages::layout::Place;
use crate::pages::parts::{counted, moment, nothing};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response, diff};

const TITLE: &str = "Resolve the conflict";

pub(crate) fn page(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let memory = visit.memory()?;
    let found = memory.read(name)?.found;
    let conflict = memory.conflict(&found)?;
    let original = conflict.as_ref().map_or(&found, |it| &it.versions[0]);
    let content = html! {
        (subhead(visit, original, TITLE))
        @match &conflict {
            Some(conflict) => { (choices(visit, conflict)) (versions(visit, conflict)) },
            None => (nothing("No conflict", "this entry has one version")),
        }
    };
    Ok(visit.page(Place::Conflicts, TITLE, &content))
}

/// A form that holds only for the versions on the screen.
fn form(visit: &Visit<'_>, conflict: &Conflict, version: &Found, content: &Markup) -> Markup {
    let stamp = conflict.stamp_without(version);
    let content = html! { input type="hidden" name="others" value=(stamp); (content) };
    visit.entry_form(version, "/resolve", &content)
}

fn choices(visit: &Visit<'_>, conflict: &Conflict) -> Markup {
    let (original, count) = (&conflict.versions[0], conflict.clashes.len());
    let may_edit = visit.may_edit(original.space);
    let places = html! {
        @for (number, clash) in conflict.clashes.iter().enumerate() { (place(conflict, number, clash, may_edit)) }
    };
    html! {
        p.lead.intro {
            @if count == 0 { "The versions no longer clash. Saving makes them one entry." }
            @else { "The versions clash in " (counted(count, "place", "places")) ". Choose what to keep there. All other changes are kept." }
        }
        @if may_edit {
            (form(visit, conflict, original, &html! {
                input type="hidden" name="places" value=(count);
                (places)
                .actions { button.primary { "Save" } a.button href=(visit.url("/conflicts")) { "Cancel" } }
            }))
        } @else { (places) }
    }
}

fn place(conflict: &Conflict, number: usize, clash: &Clash, may_edit: bool) -> Markup {
    let radio = |value: &str| html! { input type="radio" name={ "place-" (number) } value=(value) required disabled[!may_edit]; };
    let may_keep_all = clash.field.is_none() && clash.texts.iter().all(|it| !it.trim().is_empty());
    html! {
        fieldset.card.clash {
            legend { (clash.field.unwrap_or("Text")) }
            @if let Some(above) = &clash.above { p.summary { "After: " (above) } }
            @for (position, (version, text)) in conflict.versions.iter().zip(&clash.texts).enumerate() {
                label {
                    (radio(&position.to_string()))
                    span { (version.editor) " " span.key { (version.label()) } }
                    @if text.trim().is_empty() { span.help { "Nothing here" } }
                    @else { (diff::beside(text, &clash.texts[usize::from(position == 0)])) }
                }
            }
            @if may_keep_all { label { (radio("all")) span { @if clash.texts.len() == 2 { "Keep both" } @else { "Keep all" } } } }
        }
    }
}

fn versions(visit: &Visit<'_>, conflict: &Conflict) -> Markup {
    html! {
        p.count { "The whole versions. To word a line anew, edit one first." }
        ul.card.rows {
            @for version in &conflict.versions {
                @let entry = version.entry();
                li.version {
                    div {
                        .row-title { (visit.entry_link(entry.id, entry.key.as_ref(), &entry.title)) }
                        .meta { span { (version.editor) " · " (moment(entry.updated)) } }
                    }
                    .actions {
                        @if visit.may_edit(version.space) && conflict.clashes.len() > 1 {
                            (form(visit, conflict, version, &html! { button { "Choose this in every place" } }))
                        }
                        @if visit.may_change(version) { a.button href=(visit.entry_url(entry.id, "/edit")) { "Edit" } }
                    }
                }
            }
        }
    }
}

pub(crate) fn resolve(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let mut named = visit.as_seen(name);
    if let Some(others) = visit.field("others") {
        named = named.with_other_versions(others);
    }
    let pick = |number: usize| match visit.field(&format!("place-{number}"))?.as_str() {
        "all" => Some(Pick::All),
        position => position.parse().ok().map(Pick::Version),
    };
    let command = match visit.field("places") {
        Some(_) => Command::Settle(named, (0..usize::MAX).map_while(pick).collect()),
        None => Command::Resolve(named),
    };
    super::change::change(visit, name, command, "Resolved.")
}
