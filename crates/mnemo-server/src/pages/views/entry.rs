//! One entry, with its links and where it came from.

use std::collections::HashSet;

use maud::{Markup, html};
use mnemo_entry::{EntryType, Provenance, Space};
use mnemo_orchestrator::{
    Document, Error, Found, Linked, Memory, WORKING_AGREEMENTS, is_working_agreements,
};

use super::entry_parts::{conflict_notice, meta, place, prose};
use super::sections::sections;
use crate::pages::layout::Place;
use crate::pages::parts::moment;
use crate::pages::response::{redirect, with_status};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response};

pub(crate) fn page(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    if is_working_agreements(name) {
        return Ok(redirect(&visit.url("/agreements")));
    }
    let memory = visit.memory()?;
    let document = match memory.read(name) {
        Err(Error::Gone { .. }) => {
            return super::history::page(visit, name).map(|page| with_status(page, 410));
        }
        read => read?,
    };
    let (found, entry) = (&document.found, document.found.entry());
    let mut row = memory.row(found.space, entry.id)?;
    visit
        .site
        .flag(&memory, std::slice::from_mut(&mut row), true);
    let reach = super::brief::reach(visit, &memory, &row, entry)?;
    let content = html! {
        (head(visit, found))
        (actions(visit, &memory, found))
        (super::proposals::notices(visit, &memory, &found.version))
        (super::tidy::drift(visit, &row))
        @if !document.versions.is_empty() { (conflict_notice(visit, entry.id)) }
        @if entry.external { .message { p { "A person wrote this entry on the wiki's host. Change it there." } } }
        .columns {
            div {
                article.card {
                    (prose(visit, entry, &document.links, 1))
                    details.source { summary { "The text as an agent reads it" } pre { (entry.body) } }
                }
                (super::branch::versions(visit, found))
                (sections(visit, &memory, document.sections.clone())?)
            }
            aside.facts aria-label="About this entry" {
                h2 { "Agents" }
                p #reach { (reach) }
                (super::area::form(visit, &memory, &document)?)
                (linked(visit, &document))
                (facts(visit, &document))
                @if let Some(source) = &entry.provenance { (provenance(source)) }
            }
        }
    };
    Ok(visit.page(place(found), &entry.title, &content))
}

fn actions(visit: &Visit<'_>, memory: &Memory, found: &Found) -> Markup {
    let entry = found.entry();
    let may_move = entry.entry_type != Some(EntryType::User)
        && Space::ALL.iter().all(|space| visit.may_edit(*space));
    html! {
        .actions {
            @if visit.may_change(found) {
                a.button.primary href=(visit.entry_url(entry.id, "/edit")) { "Edit" }
                (visit.entry_form(found, "/pin", &html! {
                    @if entry.pinned { button name="pinned" value="no" { "Unpin" } } @else { button name="pinned" value="yes" { "Pin" } }
                }))
                @if found.shared.is_none() { (super::branch::bind_button(visit, memory, found)) }
                @if may_move {
                    a.button href=(visit.entry_url(entry.id, "/move")) {
                        @if !visit.shared_wikis().is_empty() { "Move" } @else if found.space == Space::Personal { "Share with the team" } @else { "Make personal" }
                    }
                }
            }
            a.button href=(visit.entry_url(entry.id, "/history")) { "History" }
            @if visit.viewer.is_local() { a.button href=(visit.entry_url(entry.id, "/told")) { "Told or muted" } }
            @if visit.may_change(found) { a.button.danger href=(visit.entry_url(entry.id, "/delete")) { "Delete" } }
        }
    }
}

fn head(visit: &Visit<'_>, found: &Found) -> Markup {
    let entry = found.entry();
    let (list, url) = match (place(found), entry.parent) {
        (_, Some(page)) => ("Its page", visit.entry_url(page, "")),
        (Place::Personal, _) => ("Personal memory", visit.url("/personal")),
        (Place::Agreements, _) => (WORKING_AGREEMENTS, visit.url("/agreements")),
        _ => ("Entries", visit.url("")),
    };
    html! {
        .heading {
            p.crumbs { a href=(url) { (list) } " / " span.key { (found.label()) } }
            h1 { (entry.title) }
            (meta(found))
        }
    }
}

fn linked(visit: &Visit<'_>, document: &Document) -> Markup {
    // A text may name one entry in several ways.
    let mut seen = HashSet::new();
    let is_new = |link: &&Linked| link.entry.as_ref().is_none_or(|row| seen.insert(row.id));
    html! {
        @if !document.links.is_empty() {
            h2 { "Links to" }
            ul #links {
                @for link in document.links.iter().filter(is_new) {
                    li {
                        @match &link.entry {
                            Some(row) => (visit.entry_link(row.id, row.key.as_ref(), &row.title)),
                            None => { (link.target) " " small { "no such entry" } },
                        }
                    }
                }
            }
        }
        @if !document.backlinks.is_empty() {
            h2 { "Linked from" }
            ul #backlinks { @for row in &document.backlinks { li { (visit.entry_link(row.id, row.key.as_ref(), &row.title)) } } }
        }
    }
}

fn facts(visit: &Visit<'_>, document: &Document) -> Markup {
    let (found, entry) = (&document.found, document.found.entry());
    let change = &found.version.change;
    html! {
        h2 { "Details" }
        dl {
            dt { "Read by" } dd {
                @match (found.space, &found.shared, &entry.project) {
                    (_, Some(key), _) => { "every project that shares the wiki " (key) },
                    (Space::Project, ..) => { "the team" @if let Some(area) = &entry.area { ", in the area " (area) } },
                    (Space::Personal, _, Some(project)) => { "only you, in " (project) },
                    (Space::Personal, _, None) => "only you, in every project",
                }
                @if found.version.is_proposal { ", once it is approved" }
            }
            @if let Some(kind) = entry.kind { dt { "Kind" } dd { (kind) } }
            @if !entry.paths().is_empty() { dt { "Paths" } dd { (entry.paths().join(", ")) } }
            @if let Some(stops) = entry.describe_stops() { dt { "Stops" } dd { (stops) } }
            @if let Some(agent) = &entry.agent { dt { "Subagent" } dd { (agent) } }
            dt { "Name" } dd { code { (entry.name) } }
            dt { "Created" } dd { (moment(entry.created)) " by " (entry.author) }
            dt { "Last write" } dd { (change.actor) }
            dt { "Receipt" } dd { a.key href=(visit.url(format_args!("/receipts/{}", change.receipt))) { (change.receipt) } }
        }
        @if let Some(path) = document.path.as_ref().filter(|_| visit.viewer.is_local()) {
            details.source { summary { "Its file" } pre { (path) } }
        }
    }
}

fn provenance(source: &Provenance) -> Markup {
    html! {
        h2 { "Where it came from" }
        dl #provenance {
            dt { "File" } dd { code { (source.file) } @if let Some((part, of)) = source.part { ", part " (part) " of " (of) } }
            @if !source.headings.is_empty() { dt { "Under" } dd { (source.headings.join(" › ")) } }
            dt { "Imported" } dd { (moment(source.imported)) }
            @if let Some(import) = source.import_ref { dt { "Ref" } dd { code { (import) } } }
        }
        @if let Some(line) = &source.index_line { details.source { summary { "Its line in MEMORY.md" } pre { (line) } } }
        @if let Some(frontmatter) = &source.frontmatter { details.source { summary { "Original frontmatter" } pre { (frontmatter) } } }
    }
}
