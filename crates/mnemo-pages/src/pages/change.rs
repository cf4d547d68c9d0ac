//! Delete, move, pin, resolve and undo, and the message that each leaves.

use std::collections::HashMap;

use maud::{Markup, html};
use mnemo_entry::{EntryType, Space};
use mnemo_index::LogFilter;
use mnemo_orchestrator::{Destination, Found, Memory, Report};
use mnemo_wiki::Receipt;

use super::entry::{place, prose, subhead};
use crate::parts::{counted, sentence};
use crate::visit::Visit;
use crate::{Problem, Response};

const MOST_HELD_NAMED: usize = 10;

impl Visit<'_> {
    /// Ends a write: the page at `next` says what was done, and offers to undo it.
    pub(super) fn wrote(
        &self,
        done: &str,
        receipt: Option<Receipt>,
        remarks: &Markup,
        next: &str,
    ) -> Response {
        let Some(receipt) = receipt else {
            self.session.tell(html! { .message role="status" { p { strong { "Nothing was changed." } } (remarks) } });
            return Response::redirect(next);
        };
        self.site.after_write(self.project_key());
        self.session.tell(html! {
            .message.good.done role="status" {
                div {
                    p { strong { (done) } " Receipt " a.key href=(self.url(format_args!("/receipts/{receipt}"))) { (receipt) } }
                    (remarks)
                }
                (self.undo_button(receipt, "Undo"))
            }
        });
        Response::redirect(next)
    }

    fn reported(&self, done: &str, report: &Report, next: &str) -> Response {
        let remarks = html! {
            @if !report.held_back.is_empty() { p { strong { (counted(report.held_back.len(), "entry was", "entries were")) " held back." } } }
            @for held in report.held_back.iter().take(MOST_HELD_NAMED) {
                p { @if let Some(key) = &held.key { (key) ": " } (sentence(&held.reason)) }
            }
            @if let Some(note) = self.site.history_note(self.project_key(), report) { p { (sentence(&note)) } }
        };
        self.wrote(done, report.receipt, &remarks, next)
    }

    pub(super) fn undo_button(&self, receipt: Receipt, label: &str) -> Markup {
        self.form(
            &self.url(format_args!("/receipts/{receipt}/undo")),
            &html! { button aria-label={ (label) " " (receipt) } { (label) } },
        )
    }
}

pub(crate) fn confirm_delete(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let whom = |found: &Found| {
        if found.space == Space::Project {
            "the whole team"
        } else {
            "you"
        }
    };
    confirm(visit, name, "/delete", |found| {
        let warning = html! { "It leaves search and briefs for " (whom(found)) ". Its history keeps the text, and the receipt brings it back." };
        Ok((
            "Delete this entry?",
            warning,
            html! { button.danger.primary { "Delete" } },
        ))
    })
}

pub(crate) fn confirm_move(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    confirm(visit, name, "/move", |found| {
        Space::ALL
            .iter()
            .try_for_each(|space| visit.require_edit(*space))?;
        Ok(match found.space {
            Space::Personal if found.entry().entry_type == Some(EntryType::User) => {
                return Err(Problem::new(422, "an entry of type `user` is never shared")
                    .with_hint(
                        "if it is about the project, edit it and choose another type first",
                    ));
            }
            Space::Personal => (
                "Share with the team?",
                html! { strong { "The team will read it" } ", and so will everyone else who can read this project's wiki. Only the text below goes there; its history stays with you." },
                html! { button.primary name="to" value="project" { "Share with the team" } },
            ),
            Space::Project => (
                "Make this entry personal?",
                html! { "It leaves the team's search and briefs, and goes to your personal space. The project's history keeps what was shared before." },
                html! { button.primary name="to" value="personal" { "Make personal" } },
            ),
        })
    })
}

/// Shows all that a change will act on, with the title, warning and button that `ask` gives.
fn confirm(
    visit: &Visit<'_>,
    name: &str,
    action: &str,
    ask: impl FnOnce(&Found) -> Result<(&'static str, Markup, Markup), Problem>,
) -> Result<Response, Problem> {
    let document = visit.memory()?.read(name)?;
    let found = &document.found;
    visit.require_edit(found.space)?;
    let (title, warning, button) = ask(found)?;
    let content = html! {
        (subhead(visit, found, title))
        .message.warn { p { (warning) } }
        @for shown in [found].into_iter().chain(&document.sections) {
            section.card { h2 { (shown.entry().title) } (prose(visit, shown.entry(), HashMap::new(), 2)) }
        }
        (visit.entry_form(found, action, &html! { input type="hidden" name="sections" value=(revisions(&document.sections)); .actions { (button) a.button href=(visit.entry_url(found.entry().id, "")) { "Cancel" } } }))
    };
    Ok(visit.page(place(found), title, &content))
}

/// The entry, if the viewer may change it and has seen its current revision.
fn as_seen(visit: &Visit<'_>, memory: &Memory, name: &str) -> Result<Found, Problem> {
    let found = memory.find(name)?;
    visit.require_edit(found.space)?;
    let version = &found.version;
    if visit.field("revision") != Some(version.revision.to_string()) {
        return Err(found.changed().into());
    }
    Ok(found)
}

/// The same for a change that takes the entry's sections along.
fn as_seen_whole(visit: &Visit<'_>, memory: &Memory, name: &str) -> Result<Found, Problem> {
    let found = as_seen(visit, memory, name)?;
    let sections = memory.read(found.entry().id)?.sections;
    if visit.field("sections").unwrap_or_default() != revisions(&sections) {
        let problem = Problem::new(409, "the page's sections have changed since it was shown");
        return Err(problem.with_hint("open it again, and read them"));
    }
    Ok(found)
}

fn revisions(sections: &[Found]) -> String {
    sections
        .iter()
        .map(|section| section.version.revision.short())
        .collect()
}

pub(crate) fn delete(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let memory = visit.memory()?;
    let found = as_seen_whole(visit, &memory, name)?;
    let report = memory.delete([found.entry().id])?;
    let list = if found.space == Space::Personal {
        "/personal"
    } else {
        ""
    };
    Ok(visit.reported(
        &format!("Deleted {}.", found.label()),
        &report,
        &visit.url(list),
    ))
}

pub(crate) fn relocate(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let memory = visit.memory()?;
    let found = as_seen_whole(visit, &memory, name)?;
    let (to, done) = match visit.field("to").and_then(|space| Space::parse(&space)) {
        Some(Space::Project) => (Destination::Project, "Shared. The team reads it now."),
        Some(Space::Personal) => (Destination::Personal, "Moved to your personal space."),
        None => {
            return Err(Problem::new(
                400,
                "the form does not say where to move the entry",
            ));
        }
    };
    visit.require_edit(to.space())?;
    let report = memory.move_to([found.entry().id], &to)?;
    let arrived = report
        .written
        .iter()
        .find(|written| written.state.is_live());
    Ok(visit.reported(
        done,
        &report,
        &visit.entry_url(arrived.map_or(found.entry().id, |written| written.id), ""),
    ))
}

pub(crate) fn pin(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let memory = visit.memory()?;
    let id = as_seen(visit, &memory, name)?.entry().id;
    let pinned = visit.field("pinned").as_deref() != Some("no");
    let report = memory.pin([id], pinned)?;
    Ok(visit.reported(
        if pinned {
            "Pinned: briefs lead with it."
        } else {
            "Unpinned."
        },
        &report,
        &visit.entry_url(id, ""),
    ))
}

pub(crate) fn resolve(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let memory = visit.memory()?;
    let id = as_seen(visit, &memory, name)?.entry().id;
    let report = memory.resolve(id)?;
    let kept = report
        .written
        .iter()
        .find(|written| written.state.is_live());
    Ok(visit.reported(
        "Resolved.",
        &report,
        &visit.entry_url(kept.map_or(id, |written| written.id), ""),
    ))
}

pub(crate) fn undo(visit: &Visit<'_>, receipt: Receipt) -> Result<Response, Problem> {
    let memory = visit.memory()?;
    let mut filter = LogFilter::default();
    filter.receipt = Some(receipt);
    memory
        .log(&filter)?
        .iter()
        .try_for_each(|write| visit.require_edit(write.space))?;
    let report = memory.undo(receipt)?;
    let mut restored = report
        .written
        .iter()
        .filter(|written| written.state.is_live());
    let next = match (restored.next(), restored.next()) {
        (Some(only), None) => visit.entry_url(only.id, ""),
        _ => visit.url("/receipts"),
    };
    Ok(visit.reported("Undone.", &report, &next))
}
