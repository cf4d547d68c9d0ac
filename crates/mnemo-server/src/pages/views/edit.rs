//! The editor. Whatever goes wrong with a save, the typed text comes back.

use maud::{Markup, html};
use mnemo_entry::text::one_line;
use mnemo_entry::{Entry, EntryType, Space};
use mnemo_orchestrator::{Command, Edit, Found, Layer, NewEntry, Written};
use mnemo_wiki::Version;

use super::entry_parts::{place, subhead};
use crate::pages::layout::Place;
use crate::pages::response::{redirect, with_status};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response, diff, request, writing};

const SHORT_CHARS: usize = 160;

/// What the form holds.
#[derive(Default)]
struct Draft {
    title: String,
    description: String,
    entry_type: Option<EntryType>,
    body: String,
    /// One pattern a line. A form without the field leaves them as they are.
    commands: Option<String>,
    revision: String,
    /// Whether the last save was held back for a private matter.
    offers_sharing: bool,
}

impl Draft {
    fn of(
        Version {
            entry, revision, ..
        }: &Version,
    ) -> Self {
        Self {
            title: entry.title.clone(),
            description: entry.description.clone().unwrap_or_default(),
            entry_type: entry.entry_type,
            body: entry.text().to_owned(),
            commands: Some(entry.commands().join("\n")),
            revision: revision.to_string(),
            offers_sharing: false,
        }
    }

    fn typed(visit: &Visit<'_>) -> Result<Self, Problem> {
        let text = |name: &str| {
            let value = request::field(visit.request, name)
                .ok_or_else(|| Problem::new(400, format!("the form has no field `{name}`")))?;
            Ok::<_, Problem>(value.replace("\r\n", "\n"))
        };
        Ok(Self {
            title: text("title")?,
            description: text("description")?,
            entry_type: visit.field("type").and_then(|word| EntryType::parse(&word)),
            body: text("body")?,
            commands: text("commands").ok(),
            revision: text("revision")?,
            offers_sharing: false,
        })
    }

    /// Adds the changes of `newer` that do not clash with what was typed, so that the next save keeps them.
    fn merge_newer(&mut self, newer: &Entry, history: &[Version]) {
        let is_base = |version: &&Version| version.revision.to_string() == self.revision;
        if let Some(base) = history.iter().rfind(is_base) {
            let merged = self.over(&base.entry).with_changes_of(&base.entry, newer);
            self.commands = Some(merged.commands().join("\n"));
            self.description = merged.description.unwrap_or_default();
            (self.title, self.entry_type, self.body) =
                (merged.title, merged.entry_type, merged.body);
        }
    }

    fn over(&self, current: &Entry) -> Entry {
        let mut entry = current.clone();
        (entry.title, entry.description) = (self.title.clone(), Some(self.description.clone()));
        (entry.entry_type, entry.body) =
            (self.entry_type.or(current.entry_type), self.body.clone());
        entry.keeping_reach(|entry| entry.provenance = None);
        if let Some(commands) = &self.commands {
            entry.set_commands(std::slice::from_ref(commands));
        }
        entry.normalise();
        entry
    }
}

pub(crate) fn page(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let found = visit.memory()?.find(name)?;
    visit.require_edit(found.space)?;
    let Some(revision) = visit.field("revision") else {
        // Going back in a browser puts the typed text into a fresh copy of the page, so the address must say what was edited.
        let is_browser = request::header(visit.request, "accept")
            .is_some_and(|types| types.contains("text/html"));
        return Ok(if is_browser {
            redirect(&visit.entry_url(
                found.entry().id,
                &format!("/edit?revision={}", found.version.revision),
            ))
        } else {
            editor(visit, Some(&found), &Draft::of(&found.version), &html! {})
        });
    };
    let (_, history) = visit.memory()?.history(found.entry().id)?;
    let base = history
        .iter()
        .find(|version| version.entry.is_live() && version.revision.to_string() == revision);
    let base = base.ok_or_else(Problem::no_page)?;
    let preface = html! {
        @if !base.entry.same_content(found.entry()) {
            .message.warn role="status" { p { (found.version.change.actor) " has changed this entry since you opened it. Saving merges both changes, or shows where they clash." } }
        }
    };
    Ok(editor(visit, Some(&found), &Draft::of(base), &preface))
}

pub(crate) fn save(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let mut draft = Draft::typed(visit)?;
    let memory = visit.memory();
    let found = memory.clone().and_then(|memory| Ok(memory.find(name)?));
    let problem = match found.and_then(|found| store(visit, &found, &draft)) {
        Ok(saved) => return Ok(saved),
        Err(problem) => visit.shown(problem),
    };
    // Read again, since the entry may have changed during the save.
    let memory = memory.ok();
    let found = memory.as_ref().and_then(|memory| memory.find(name).ok());
    let newer = found.as_ref().filter(|found| {
        problem.status() == 409 && found.version.revision.to_string() != draft.revision
    });
    if let Some((memory, newer)) = memory.as_ref().zip(newer) {
        let history = memory.history(newer.entry().id);
        draft.merge_newer(
            newer.entry(),
            &history.map(|(_, all)| all).unwrap_or_default(),
        );
    }
    let preface = html! {
        (problem)
        @if let Some(newer) = newer {
            section.card { h2 { "What saving again would change" } (diff::changes(&newer.entry().as_lines(), &draft.over(newer.entry()).as_lines())) }
        }
    };
    draft.offers_sharing = problem.is_private;
    if let Some(newer) = newer {
        draft.revision = newer.version.revision.to_string();
    }
    Ok(with_status(
        editor(visit, found.as_ref(), &draft, &preface),
        problem.status(),
    ))
}

fn store(visit: &Visit<'_>, found: &Found, draft: &Draft) -> Result<Response, Problem> {
    let mut edit = Edit::default();
    (edit.title, edit.description) = (Some(draft.title.clone()), Some(draft.description.clone()));
    (edit.body, edit.revision) = (Some(draft.body.clone()), Some(draft.revision.clone()));
    (edit.entry_type, edit.merge) = (draft.entry_type, true);
    // A pattern that a hand edit left invalid must not keep the text from being saved.
    let is_changed = |typed: &&String| **typed != found.entry().commands().join("\n");
    edit.commands = draft
        .commands
        .as_ref()
        .filter(is_changed)
        .map(|typed| vec![typed.clone()]);
    edit.share = visit.field("share").is_some();
    let url = visit.entry_url(found.entry().id, "");
    let outcome = visit
        .run(Command::Edit(found.entry().id.into(), edit))
        .map_err(|problem| match problem.status() {
            409 => problem
                .with_hint("the form has your text with their other changes; settle the lines that clash, then save again"),
            _ => problem,
        })?;
    let written = outcome.written.first();
    let remarks = html! {
        @if written.is_some() && found.version.revision.to_string() != draft.revision {
            p { "It was merged with what " (found.version.change.actor) " had saved meanwhile." }
        }
        (writing::remarks(&outcome))
    };
    Ok(visit.finish_write("Saved.", outcome.receipt, &remarks, &url))
}

pub(crate) fn blank(visit: &Visit<'_>) -> Result<Response, Problem> {
    visit.require_edit(if visit.project.is_some() {
        Space::Project
    } else {
        Space::Personal
    })?;
    let entry_type = visit
        .field("type")
        .and_then(|word| EntryType::parse(&word))
        .or(Some(EntryType::Project));
    Ok(editor(
        visit,
        None,
        &Draft {
            entry_type,
            ..Draft::default()
        },
        &html! {},
    ))
}

pub(crate) fn create(visit: &Visit<'_>) -> Result<Response, Problem> {
    let draft = Draft::typed(visit)?;
    let mut new = NewEntry::new(&draft.title, &draft.body);
    (new.description, new.entry_type) = (visit.field("description"), draft.entry_type);
    new.commands.extend(draft.commands.clone());
    new.scope = visit.field("scope").and_then(|scope| Layer::parse(&scope));
    new.shared = visit.shared_in("scope");
    Ok(match visit.run(Command::Add(new)) {
        Ok(outcome) => {
            let written = outcome.written.first();
            let next =
                written.map_or_else(|| visit.url(""), |written| visit.entry_url(written.id, ""));
            let remarks = html! {
                (writing::remarks(&outcome))
                @if let Some(written) = written { (closest(visit, written)) }
            };
            visit.finish_write("Added.", outcome.receipt, &remarks, &next)
        }
        Err(problem) => {
            let problem = visit.shown(problem);
            with_status(
                editor(visit, None, &draft, &html! { (problem) }),
                problem.status(),
            )
        }
    })
}

/// The write has landed, so a failure here must not read as a refusal of it.
fn closest(visit: &Visit<'_>, written: &Written) -> Markup {
    let closest = visit
        .memory()
        .and_then(|memory| Ok(memory.closest(written.space, written.id)?))
        .inspect_err(|problem| tracing::debug!("cannot look for the closest entries: {problem:?}"))
        .unwrap_or_default();
    html! {
        @if !closest.is_empty() {
            p { "It is much like what follows. Compare them, and merge them if they state one fact." }
            @for (row, found) in &closest {
                p { (visit.entry_link(row.id, row.key.as_ref(), &row.title)) ": " (one_line(found.entry().text(), SHORT_CHARS)) }
            }
        }
    }
}

fn editor(visit: &Visit<'_>, found: Option<&Found>, draft: &Draft, preface: &Markup) -> Response {
    let is_team = found.is_some_and(|found| found.space == Space::Project);
    let is_new = visit.request.uri().path().ends_with("/new");
    let title = if is_new { "New entry" } else { "Edit" };
    let offered = EntryType::ALL
        .iter()
        .filter(|offered| !is_team || **offered != EntryType::User);
    let fields = html! {
        input type="hidden" name="revision" value=(draft.revision);
        .card.fields {
            label for="title" { "Title" }
            input #title name="title" value=(draft.title) required;
            label for="description" { "Description" }
            // A parser drops the first line end in a textarea.
            textarea #description name="description" rows="2" aria-describedby="description-help" { "\n" (draft.description) }
            p.help #description-help { "This is the line that agents get in the brief, after the title, so put the fact itself here. Without one they get the first line of the text." }
            label for="type" { "Type" }
            select #type name="type" {
                @if draft.entry_type.is_none() { option value="" { "none" } }
                @for entry_type in offered { option selected[draft.entry_type == Some(*entry_type)] { (entry_type) } }
            }
            @if is_new && visit.project.is_some() {
                p.help { code { "feedback" } " makes it a working agreement, and " code { "user" } " is always personal." }
                label for="scope" { "Who reads it" }
                select #scope name="scope" {
                    option value="project" { "The team" }
                    @for key in visit.shared_wikis() {
                        option value={ "shared:" (key) } selected[visit.shared_in("scope").as_ref() == Some(&key)] { "All who share the wiki " (key) }
                    }
                    @if visit.may_edit(Space::Personal) { option value="desk" selected[visit.field("scope").as_deref() == Some("desk")] { "Only you" } }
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
                "One pattern a line, such as " code { "npm install *" } ". A chat's first matching command is turned down with this text. "
                "Without any, an agreement stops what it forbids in backticks; " code { "none" } " switches that off."
            }
        }
        .actions {
            button.primary { "Save" }
            @if draft.offers_sharing { button.danger name="share" value="yes" { "Save and share with the team" } }
            @if let Some(found) = found { a.button href=(visit.entry_url(found.entry().id, "")) { "Cancel" } }
        }
    };
    let content = html! {
        @match found { Some(found) => (subhead(visit, found, "Edit")), None => h1 { (title) } }
        (preface)
        (visit.form(&found.map_or_else(|| if is_new { visit.url("/new") } else { "edit".to_owned() }, |found| visit.entry_url(found.entry().id, "/edit")), &fields))
    };
    visit.page(found.map_or(Place::Elsewhere, place), title, &content)
}
