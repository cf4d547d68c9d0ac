//! The editor's form.

use maud::{Markup, html};
use mnemo_entry::{EntryType, Space};
use mnemo_orchestrator::Found;

use super::entry_parts::{place, subhead};
use crate::pages::Response;
use crate::pages::draft::{Draft, Secrets};
use crate::pages::layout::Place;
use crate::pages::visit::Visit;

/// The form for `found`, or for a new entry. It `offers_sharing` of a text that the team gets only on request.
pub(super) fn editor(
    visit: &Visit<'_>,
    found: Option<&Found>,
    draft: &Draft,
    preface: &Markup,
    offers_sharing: bool,
) -> Response {
    let is_new = draft.revision.is_empty() && visit.request.uri().path().ends_with("/new");
    let found = found.filter(|_| !is_new);
    let entry_url = |rest| found.map(|found| visit.entry_url(found.entry().id, rest));
    let (title, cancel) = match (&draft.duplicate, draft.scope.as_deref()) {
        (Some(_), _) => ("Merge into one entry", visit.url("/tidy")),
        (_, Some("desk")) if is_new => ("New entry", visit.url("/personal")),
        _ if is_new => ("New entry", visit.url("")),
        _ => ("Edit", entry_url("").unwrap_or_else(|| visit.url(""))),
    };
    let form = html! {
        input type="hidden" name="revision" value=(draft.revision);
        input type="hidden" name="form" value=(draft.form);
        input type="hidden" name="copy" value=(draft.copy);
        @if let Some((id, revision)) = &draft.duplicate {
            input type="hidden" name="duplicate" value=(id);
            input type="hidden" name="seen" value=(revision);
        }
        @if draft.secrets != Secrets::NotAsked { (no_secret_box(draft)) }
        (fields(visit, found, draft, is_new))
        .actions {
            button.primary { "Save" }
            @if offers_sharing { button.danger name="share" value="yes" { "Save and share with the team" } }
            a.button href=(cancel) { "Cancel" }
        }
    };
    let action = entry_url("/edit").unwrap_or_else(|| visit.request.uri().path().to_owned());
    let content = html! {
        @match found { Some(found) => (subhead(visit, found, title)), None => h1 { (title) } }
        (preface)
        (visit.form(&action, &form))
    };
    visit.page(found.map_or(Place::Elsewhere, place), title, &content)
}

fn no_secret_box(draft: &Draft) -> Markup {
    let suspect = draft.suspect_lines();
    let lines = (1..).zip(draft.body.lines());
    html! {
        .message.warn {
            @for (number, line) in lines.filter(|(number, _)| suspect.contains(number)) {
                p { "Line " (number) ": " code { (line) } }
            }
            p { label {
                input type="checkbox" name="allow" value=(draft.body_stamp()) checked[draft.secrets == Secrets::Allowed];
                " This is no secret. Save the text as it is, for all who read this entry."
            } }
        }
    }
}

fn fields(visit: &Visit<'_>, found: Option<&Found>, draft: &Draft, is_new: bool) -> Markup {
    let is_team = found.is_some_and(|found| found.space == Space::Project);
    let offered = EntryType::ALL
        .iter()
        .filter(|offered| !is_team || **offered != EntryType::User);
    let scope = |value: &str, label: &str| html! { option value=(value) selected[draft.scope.as_deref() == Some(value)] { (label) } };
    html! {
        .card.fields {
            label for="title" { "Title" }
            input #title name="title" value=(draft.title) required;
            label for="description" { "Description" }
            // A parser drops the first line end in a textarea.
            textarea #description name="description" rows="2" aria-describedby="description-help" { "\n" (draft.description) }
            p.help #description-help { "This is the line that agents get in the brief, after the title, so state the point here. Without one they get the first line of the text." }
            label for="type" { "Type" }
            select #type name="type" {
                @if draft.entry_type.is_none() { option value="" { "none" } }
                @for entry_type in offered { option selected[draft.entry_type == Some(*entry_type)] { (entry_type) } }
            }
            @if is_new && visit.project.is_some() {
                p.help { code { "feedback" } " makes it a working agreement, and " code { "user" } " is always personal." }
                label for="scope" { "Who reads it" }
                select #scope name="scope" {
                    (scope("project", "The team"))
                    @for key in visit.shared_wikis() { (scope(&format!("shared:{key}"), &format!("All who share the wiki {key}"))) }
                    @if visit.may_edit(Space::Personal) { (scope("desk", "Only you, in every project")) }
                }
            }
            label for="body" { "Text" }
            textarea #body name="body" rows="16" aria-describedby="body-help" { "\n" (draft.body) }
            p.help #body-help {
                "Markdown. " code { "[[name]]" } " links to an entry; " code { "<private>…</private>" } " is taken out before saving."
                @if let Some(key) = found.and_then(|it| it.shared.as_ref()) { " All who share the wiki " (key) " read this entry." }
                @else if is_team { " The team reads this entry." }
            }
            label for="commands" { "Commands" }
            textarea #commands name="commands" rows="2" aria-describedby="commands-help" { "\n" (draft.commands.as_deref().unwrap_or_default()) }
            p.help #commands-help {
                "One pattern a line, such as " code { "npm install *" } ". The first matching command in a chat is stopped, and the agent gets this text. "
                "Without any, an agreement stops what it forbids in backticks; " code { "none" } " switches that off."
            }
        }
    }
}
