//! An entry's versions for branches, and the choice of where a text holds.

use maud::{Markup, html};
use mnemo_entry::{BranchMarks, BranchVersion};
use mnemo_orchestrator::{BranchChoice, Command, Found, Memory};

use crate::pages::visit::Visit;
use crate::pages::{Problem, Response, diff};

pub(super) fn badges(marks: &BranchMarks) -> Markup {
    let is_doubtful = marks.only_on.is_some() || marks.clashes;
    html! { @for label in marks.labels() { span.badge.warn[is_doubtful] { (label) } } }
}

/// Each version that waits for a merge, with what it changes.
pub(super) fn versions(visit: &Visit<'_>, found: &Found) -> Markup {
    html! {
        @for BranchVersion { branch, change, .. } in &found.branch_versions {
            section.card {
                h2 { "On the branch " (branch.name()) }
                p {
                    (change.by) @if !change.entry.is_live() { " removed it" } @else if change.base.is_none() { " wrote it" } @else { " changed it" }
                    " there. That holds in the checkouts that have the branch's changes, and for everyone once they are merged."
                }
                @if change.entry.is_live() && change.base.is_some() {
                    (diff::entries(change.base.as_ref(), &change.entry))
                }
                @if visit.may_change(found) { .actions { (visit.entry_form(found, "/branch", &choices(branch.name()))) } }
            }
        }
    }
}

/// The fields and buttons of a form that keeps or drops the version of the branch `name`.
pub(super) fn choices(name: &str) -> Markup {
    html! {
        input type="hidden" name="branch" value=(name);
        button name="choice" value="keep" { "Hold everywhere" }
        " " button name="choice" value="drop" { "Drop this version" }
    }
}

/// It shows only in a checkout whose branch the entry could rest on.
pub(super) fn bind_button(visit: &Visit<'_>, memory: &Memory, found: &Found) -> Markup {
    let rests_here = found.branches.versions.iter().any(|it| it.holds_here);
    let is_of_a_project =
        found.space == mnemo_entry::Space::Project || found.entry().project.is_some();
    html! {
        @if is_of_a_project && !rests_here && memory.has_branch_changes() {
            (visit.entry_form(found, "/branch", &html! { button name="choice" value="bind" { "Hold only on my branch" } }))
        }
    }
}

pub(crate) fn choose(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let branch = visit.field("branch");
    let (choice, done) = match visit.field("choice").as_deref() {
        Some("keep") => (BranchChoice::Keep(branch), "It holds everywhere."),
        Some("drop") => (BranchChoice::Drop(branch), "Dropped that version."),
        Some("bind") => (
            BranchChoice::Bind,
            "It holds only on your branch, until that is merged.",
        ),
        _ => {
            return Err(Problem::new(
                400,
                "the form does not say where the entry holds",
            ));
        }
    };
    let entry = visit.as_seen(name);
    let outcome = visit.run(Command::Branch(entry, choice))?;
    let live = outcome.written.iter().find(|it| it.state.is_live());
    let next = live.map_or_else(|| visit.url(""), |it| visit.entry_url(it.id, ""));
    Ok(visit.report(done, &outcome, &next))
}
