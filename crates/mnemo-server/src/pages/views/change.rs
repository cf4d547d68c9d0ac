//! Delete, move, pin and undo.

use maud::{Markup, html};
use mnemo_entry::{Entry, EntryType, Ref, Space};
use mnemo_orchestrator::{Command, Destination, Found, Linked, Selector};
use mnemo_wiki::{Receipt, name_matters};

use super::entry_parts::{place, prose, subhead};
use crate::pages::layout::Place;
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response};

pub(crate) fn confirm_delete(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let whom = |found: &Found| {
        if found.shared.is_some() {
            "every project that shares its wiki"
        } else if found.space == Space::Project {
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
        let others = visit.shared_wikis().into_iter();
        let others = Vec::from_iter(others.filter(|key| found.shared.as_ref() != Some(key)));
        let (title, warning, button) = match found.space {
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
            Space::Project if found.shared.is_some() => (
                "Take this entry out of the shared wiki?",
                html! { "It leaves the search and briefs of every other project. That wiki's history keeps it." },
                html! { button name="to" value="project" { "Move to this project" } button name="to" value="personal" { "Make personal" } },
            ),
            Space::Project => (
                "Make this entry personal?",
                html! { "It leaves the team's search and briefs, and goes to your personal space. The project's history keeps what was shared before."
                    @if !visit.viewer.is_local() {
                        " " strong { "It also leaves your own machine, and your chats there" } ", unless you have connected that with "
                        code { "--personal-wiki" } " and this server's URL. To keep it there, run " code { "mnemo-cli move KEY --to personal" } " on that machine instead."
                    }
                },
                html! { button.primary name="to" value="personal" { "Make personal" } },
            ),
        };
        Ok((
            title,
            html! { (warning) @if !others.is_empty() { " " strong { "A shared wiki has other readers" } ": in one, they all get the text below." } },
            html! { (button) @for key in &others { button name="to" value={ "shared:" (key) } { "Move to the shared wiki " (key) } } },
        ))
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
    let is_for_team = found.space == Space::Project || action == "/move";
    let is_only_proposed =
        found.version.is_proposal && found.version.proposals.iter().all(|it| it.base.is_none());
    let waits = is_for_team
        && !is_only_proposed
        && memory
            .part(found.shared.as_ref())
            .needs_approval(found.entry())?;
    let content = html! {
        (subhead(visit, found, title))
        .message.warn {
            p { (warning) }
            @if waits { p { strong { "This needs approval" } ": nothing changes for the team until another person gives it." } }
        }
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
    let description = entry.description.clone();
    let description = description.filter(|it| !entry.body.starts_with(it));
    let fields = [
        ("Description", description.unwrap_or_default()),
        ("Paths", entry.paths().join(", ")),
        ("Commands", entry.commands().join(", ")),
        ("Subagent", entry.agent.clone().unwrap_or_default()),
    ];
    fields.into_iter().filter(|(_, text)| !text.is_empty())
}

/// The entry and its sections, as the form showed them.
pub(super) fn with_sections(visit: &Visit<'_>, name: &str) -> Selector {
    let sections = visit.field("sections").unwrap_or_default();
    visit.as_seen(name).with_sections(sections)
}

pub(crate) fn delete(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let found = visit.memory()?.find(name)?;
    let outcome = visit.run(Command::Delete(vec![with_sections(visit, name)]))?;
    let list = if found.space == Space::Personal {
        "/personal"
    } else {
        ""
    };
    Ok(visit.report(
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
            let unsaid = || Problem::new(400, "the form does not say where to move the entry");
            let key = visit.shared_in("to").ok_or_else(unsaid)?;
            (
                Destination::Shared(Some(key)),
                "Moved. The shared wiki's readers get it once a sync has pushed it.",
            )
        }
    };
    change(
        visit,
        name,
        Command::Move(vec![with_sections(visit, name)], to),
        done,
    )
}

pub(crate) fn pin(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let pinned = visit.field("pinned").as_deref() != Some("no");
    let memory = visit.memory()?;
    let found = memory.find(name)?;
    let outcome = visit.run(Command::Pin(vec![with_sections(visit, name)], pinned))?;
    let done =
        match super::brief::why_not(visit, &memory, &memory.row(found.space, found.entry().id)?)? {
            _ if !pinned => "Unpinned.".to_owned(),
            None => "Pinned: briefs lead with it.".to_owned(),
            Some(reason) => format!("Pinned, but it is not in this brief: {reason}."),
        };
    let next = super::brief::way_back(visit);
    let next = next.unwrap_or_else(|| visit.entry_url(found.entry().id, ""));
    Ok(visit.report(&done, &outcome, &next))
}

/// Runs a command on the entry with this name, and goes on to where that entry is then.
pub(super) fn change(
    visit: &Visit<'_>,
    name: &str,
    command: Command,
    done: &str,
) -> Result<Response, Problem> {
    let before = visit.memory()?.find(name)?.entry().id;
    let outcome = visit.run(command)?;
    let after = outcome
        .written
        .iter()
        .find(|written| written.state.is_live());
    Ok(visit.report(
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
    visit.session.saves().forget(receipt);
    let mut restored = outcome
        .written
        .iter()
        .filter(|written| written.state.is_live());
    let next = match (restored.next(), restored.next()) {
        (Some(only), None) => visit.entry_url(only.id, ""),
        _ => visit.url("/receipts"),
    };
    Ok(visit.report("Undone.", &outcome, &next))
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
