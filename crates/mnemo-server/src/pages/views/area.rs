//! Moves a team entry between the areas of its project. Its readers stay the same, so nothing is confirmed.

use std::collections::BTreeSet;

use maud::{Markup, html};
use mnemo_entry::{Area, Space};
use mnemo_orchestrator::{Command, Destination, Document, Found, Memory};

use super::change::{change, with_sections};
use crate::pages::response::redirect;
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response};

fn is_of_project(found: &Found) -> bool {
    found.space == Space::Project && found.shared.is_none()
}

/// Offers the areas that are declared or in use. A project without any has no form.
pub(super) fn form(
    visit: &Visit<'_>,
    memory: &Memory,
    document: &Document,
) -> Result<Markup, Problem> {
    let found = &document.found;
    let mut areas = BTreeSet::new();
    if is_of_project(found) && visit.may_change(found) {
        areas = memory.areas()?;
        areas.extend(visit.site.declared_areas(memory.project()));
    }
    let current = found.entry().area.as_ref();
    Ok(html! {
        @if !areas.is_empty() {
            h2 { label for="area" { "Area" } }
            p { "Chats in other areas are not told an area's entries." }
            (visit.entry_form(found, "/area", &html! {
                input type="hidden" name="sections" value=(Found::stamp(&document.sections));
                .actions {
                    select #area name="area" {
                        option value="" { "The whole project" }
                        @for area in &areas { option selected[current == Some(area)] { (area) } }
                    }
                    button { "Move" }
                }
            }))
        }
    })
}

pub(crate) fn set(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let area = visit.field("area").filter(|name| !name.is_empty());
    let area = area.map(|name| name.parse::<Area>()).transpose();
    let area = area.map_err(|error| Problem::new(400, error))?;
    let found = visit.memory()?.find(name)?;
    if !is_of_project(&found) {
        return Err(Problem::new(
            422,
            "only an entry of the project's wiki has an area",
        ));
    }
    // A move to where it is would share a private matter that a sync holds back.
    if found.entry().area == area {
        let message = html! { .message role="status" { p { strong { "Nothing changed." } } } };
        visit.session.set_message(message);
        return Ok(redirect(&visit.entry_url(found.entry().id, "")));
    }
    let to = area.map_or(Destination::Project, Destination::Area);
    let command = Command::Move(vec![with_sections(visit, name)], to);
    change(visit, name, command, "Moved.")
}
