//! Delete, move, pin, resolve and undo, and the message that each leaves.

use maud::{Markup, html};
use mnemo_entry::{Entry, EntryType, Ref, Space};

use mnemo_orchestrator::{Command, Destination, Found, Linked, Memory, Outcome, Remark, Selector};
use mnemo_wiki::{Receipt, name_matters};

use super::entry::{place, prose, subhead};
use crate::pages::layout::Place;
use crate::pages::parts::{counted, sentence};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response};

const MOST_HELD_NAMED: usize = 10;

impl Visit<'_> {
    /// Carries a command out, if the viewer may change every space that it writes to.
    pub(super) fn run(&self, command: Command) -> Result<Outcome, Problem> {
        let memory = self.memory()?;
        for space in memory.spaces(&command)? {
            self.require_edit(space)?;
        }
        self.site.run(&memory, command)
    }

    /// The entry with this name, as the form showed it.
    fn as_seen(&self, name: &str) -> Selector {
        Selector::from(name)
            .at_revision(self.field("revision").unwrap_or_default())
            .with_sections(self.field("sections").unwrap_or_default())
    }

    /// Ends a write: the page at `next` says what was done, and offers to undo it.
    pub(super) fn wrote(
        &self,
        done: &str,
        receipt: Option<Receipt>,
        remarks: &Markup,
        next: &str,
    ) -> Response {
        let Some(receipt) = receipt else {
            self.session
                .tell(html! { .message role="status" { p { strong { "Nothing was changed." } } (remarks) } });
            return Response::redirect(next);
        };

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

    pub(super) fn reported(&self, done: &str, outcome: &Outcome, next: &str) -> Response {
        self.wrote(done, outcome.effect.receipt(), &remarks(outcome), next)
    }

    /// The Undo of one row. It says so if that gives the team a text.
    pub(super) fn undo_of_row(&self, memory: &Memory, receipt: Receipt) -> Markup {
        let shares = memory
            .shared_by_undo(receipt)
            .is_ok_and(|entries| !entries.is_empty());
        self.undo_button(
            receipt,
            if shares {
                "Undo and share with the team…"
            } else {
                "Undo"
            },
        )
    }

    pub(super) fn undo_button(&self, receipt: Receipt, label: &str) -> Markup {
        self.form(
            &self.url(format_args!("/receipts/{receipt}/undo")),
            &html! { button aria-label={ (label) " " (receipt) } { (label) } },
        )
    }
}

pub(super) fn remarks(outcome: &Outcome) -> Markup {
    let held_back = outcome.effect.held_back();
    html! {
        @if !held_back.is_empty() { p { strong { (counted(held_back.len(), "entry was", "entries were")) " held back." } } }
        @for held in held_back.iter().take(MOST_HELD_NAMED) {
            p { @if let Some(key) = &held.key { (key) ": " } (sentence(&held.reason)) }
        }
        @for other in &outcome.passed_over {
            p { "That name also fits " @if let Some(key) = &other.key { (key) } ", which is as it was." }
        }
        @if let Some(note) = &outcome.history_note { p { (sentence(note)) } }
        @if outcome.effect.written().iter().any(|it| it.removed_private && !it.unclosed_private) {
            p { "The private passages were left out." }
        }
        @for remark in &outcome.remarks {
            p { @match remark {
                Remark::Proposed => "It is a proposal: the team gets it once another person has approved it.",
                Remark::KeptPersonal(_, matter) => { "It holds " (matter) ", so only you read it. If the team may read that, choose Share with the team." },
                other => (sentence(&other.worded(&Default::default()))),
            } }
        }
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
                html! { "It leaves the team's search and briefs, and goes to your personal space. The project's history keeps what was shared before."
                    @if !visit.viewer.is_local() {
                        " " strong { "It also leaves your own machine, and your chats there" } ", unless you have connected that with "
                        code { "--personal-wiki" } " and this server's URL. To keep it there, run " code { "mnemo-cli knowledge move KEY --to personal" } " on that machine instead."
                    }
                },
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
    let memory = visit.memory()?;
    let document = memory.read(name)?;
    let found = &document.found;
    visit.require_edit(found.space)?;
    let (title, warning, button) = ask(found)?;
    let content = html! {
        (subhead(visit, found, title))
        .message.warn { p { (warning) } }
        @for shown in [found].into_iter().chain(&document.sections) {
            (card(visit, shown.entry(), &memory.links_of(shown)?))
        }
        (visit.entry_form(found, action, &html! { input type="hidden" name="sections" value=(Found::stamp(&document.sections)); .actions { (button) a.button href=(visit.entry_url(found.entry().id, "")) { "Cancel" } } }))
    };
    Ok(visit.page(place(found), title, &content))
}

/// All that a reader of the entry would see, and the private matters in it.
fn card(visit: &Visit<'_>, entry: &Entry, links: &[Linked]) -> Markup {
    let matters = entry.unallowed_matters();
    html! {
        section.card {
            h2 { (entry.title) }
            @if !matters.is_empty() { p { strong { "It holds " (name_matters(&matters)) "." } } }
            @for (label, text) in beside_the_text(entry) { p { (label) ": " (text) } }
            (prose(visit, entry, links, 2))
        }
    }
}

/// The words of an entry that are in neither its title nor its body.
fn beside_the_text(entry: &Entry) -> impl Iterator<Item = (&'static str, String)> {
    let fields = [
        ("Description", entry.description.clone().unwrap_or_default()),
        ("Paths", entry.paths().join(", ")),
        ("Subagent", entry.agent.clone().unwrap_or_default()),
    ];
    fields.into_iter().filter(|(_, text)| !text.is_empty())
}

pub(crate) fn delete(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let found = visit.memory()?.find(name)?;
    let outcome = visit.run(Command::Delete(vec![visit.as_seen(name)]))?;
    let list = if found.space == Space::Personal {
        "/personal"
    } else {
        ""
    };
    Ok(visit.reported(
        &format!("Deleted {}.", found.label()),
        &outcome,
        &visit.url(list),
    ))
}

pub(crate) fn relocate(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let (to, done) = match visit.field("to").and_then(|space| Space::parse(&space)) {
        Some(Space::Project) if visit.viewer.is_local() => (
            Destination::Project,
            "Shared. The team gets it once a sync has pushed it.",
        ),
        Some(Space::Project) => (Destination::Project, "Shared. The team reads it now."),
        Some(Space::Personal) => (Destination::Personal, "Moved to your personal space."),
        None => {
            return Err(Problem::new(
                400,
                "the form does not say where to move the entry",
            ));
        }
    };
    change(
        visit,
        name,
        Command::Move(vec![visit.as_seen(name)], to),
        done,
    )
}

pub(crate) fn pin(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let pinned = visit.field("pinned").as_deref() != Some("no");
    let memory = visit.memory()?;
    let found = memory.find(name)?;
    let outcome = visit.run(Command::Pin(vec![visit.as_seen(name)], pinned))?;
    let done =
        match super::brief::why_not(visit, &memory, &memory.row(found.space, found.entry().id)?)? {
            _ if !pinned => "Unpinned.".to_owned(),
            None => "Pinned: briefs lead with it.".to_owned(),
            Some(reason) => format!("Pinned, but it is not in this brief: {reason}."),
        };
    Ok(visit.reported(&done, &outcome, &visit.entry_url(found.entry().id, "")))
}

pub(crate) fn resolve(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let mut picked = Selector::from(name).at_revision(visit.field("revision").unwrap_or_default());
    if let Some(others) = visit.field("others") {
        picked = picked.with_other_versions(others);
    }
    change(visit, name, Command::Resolve(picked), "Resolved.")
}

/// Runs a command on the entry with this name, and goes on to where that entry is then.
fn change(
    visit: &Visit<'_>,
    name: &str,
    command: Command,
    done: &str,
) -> Result<Response, Problem> {
    let before = visit.memory()?.find(name)?.entry().id;
    let outcome = visit.run(command)?;
    let after = outcome
        .effect
        .written()
        .iter()
        .find(|written| written.state.is_live());
    Ok(visit.reported(
        done,
        &outcome,
        &visit.entry_url(after.map_or(before, |written| written.id), ""),
    ))
}

pub(crate) fn undo(visit: &Visit<'_>, receipt: Receipt) -> Result<Response, Problem> {
    let shared = visit.memory()?.shared_by_undo(receipt)?;
    // The form names what it showed, so that a text which has changed since is shown again.
    let hashes: Vec<_> = shared
        .iter()
        .map(|entry| entry.words_hash().to_bytes())
        .collect();
    let shown = Ref::derived(&[hashes.as_flattened()]).to_string();
    let command = match visit.field("share") {
        _ if shared.is_empty() => Command::Undo(receipt),
        Some(seen) if seen == shown => Command::UndoAndShare(receipt),
        _ => return confirm_sharing_undo(visit, receipt, &shared, &shown),
    };
    let outcome = visit.run(command)?;
    let mut restored = outcome
        .effect
        .written()
        .iter()
        .filter(|written| written.state.is_live());
    let next = match (restored.next(), restored.next()) {
        (Some(only), None) => visit.entry_url(only.id, ""),
        _ => visit.url("/receipts"),
    };
    Ok(visit.reported("Undone.", &outcome, &next))
}

fn confirm_sharing_undo(
    visit: &Visit<'_>,
    receipt: Receipt,
    entries: &[Entry],
    shown: &str,
) -> Result<Response, Problem> {
    visit.require_edit(Space::Project)?;
    let content = html! {
        h1 { "Share with the team?" }
        .message.warn { p { strong { "The team will read it" } ". This undo puts the text below into the project's wiki." } }
        @for entry in entries { (card(visit, entry, &[])) }
        (visit.form(&visit.url(format_args!("/receipts/{receipt}/undo")), &html! {
            input type="hidden" name="share" value=(shown);
            .actions { button.primary { "Undo and share with the team" } a.button href=(visit.url("/receipts")) { "Cancel" } }
        }))
    };
    Ok(visit.page(Place::Receipts, "Share with the team?", &content))
}
