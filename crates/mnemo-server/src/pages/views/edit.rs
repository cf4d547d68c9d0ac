//! Opens and saves the editor. Whatever goes wrong with a save, the typed text comes back.

use maud::{Markup, html};
use mnemo_entry::text::one_line;
use mnemo_entry::{Entry, EntryType, Space};
use mnemo_orchestrator::{Command, Found, Layer, Memory, NewEntry, Selector, Written};

use super::duplicates;
use super::editor::editor;
use crate::pages::draft::{Draft, Save};
use crate::pages::parts::with_query;
use crate::pages::response::{redirect, with_status};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response, Secret, diff, request};

const SHORT_CHARS: usize = 160;

fn new_id() -> Result<String, Problem> {
    Ok(Secret::new()?.reveal().chars().take(16).collect())
}

/// Going back in a browser may load the page again, so its address must say which form it is and what that edits.
fn own_address(visit: &Visit<'_>, revision: Option<&str>) -> Result<Option<Response>, Problem> {
    let accepted = request::header(visit.request, "accept").unwrap_or_default();
    if !accepted.contains("text/html") || visit.field("form").is_some() {
        return Ok(None);
    }
    let own = [
        ("revision", revision.map(str::to_owned)),
        ("form", Some(new_id()?)),
    ];
    let kept = ["duplicate", "seen", "scope", "type"].map(|name| (name, visit.field(name)));
    let address = with_query(visit.request.uri().path(), own.into_iter().chain(kept));
    Ok(Some(redirect(&address)))
}

fn entry_at(memory: &Memory, found: &Found, revision: &str) -> Result<Entry, Problem> {
    if found.version.revision.to_string() == revision {
        return Ok(found.entry().clone());
    }
    let mut history = memory.history(found.entry().id)?.1.into_iter();
    let version = history.rfind(|it| it.entry.is_live() && it.revision.to_string() == revision);
    Ok(version.ok_or_else(Problem::no_page)?.entry)
}

pub(crate) fn page(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let memory = visit.memory()?;
    let found = memory.find(name)?;
    visit.require_edit(found.space)?;
    let current = found.version.revision.to_string();
    let revision = visit.field("revision").unwrap_or_else(|| current.clone());
    if let Some(redirect) = own_address(visit, Some(&revision))? {
        return Ok(redirect);
    }
    let base = entry_at(&memory, &found, &revision)?;
    let changed = html! {
        .message.warn role="status" { p { "This entry has changed since you opened it. Saving merges both changes, or shows where they clash." } }
    };
    let form = visit.field("form").unwrap_or_default();
    let earlier = visit.session.saves().last_of_form(&form);
    if let Some(earlier) = earlier.filter(|it| it.entry == found.entry().id) {
        let preface = html! { @if earlier.revision != Some(current) { (changed) } };
        return Ok(editor(visit, Some(&found), &earlier.draft, &preface, false));
    }
    let mut draft = Draft {
        revision,
        duplicate: visit.field("duplicate").zip(visit.field("seen")),
        form,
        copy: new_id()?,
        ..Draft::of(&base)
    };
    let Some((id, _)) = &draft.duplicate else {
        let preface = html! { @if !base.same_content(found.entry()) { (changed) } };
        return Ok(editor(visit, Some(&found), &draft, &preface, false));
    };
    let duplicate = memory.find(id)?;
    draft.show(&base.joined_with(duplicate.entry()));
    let preface = duplicates::preface(&found, &duplicate, None);
    let crosses = found.space != duplicate.space;
    Ok(editor(visit, Some(&found), &draft, &preface, crosses))
}

pub(crate) fn save(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let draft = Draft::typed(visit.request)?;
    let earlier = visit.session.saves().before(&draft);
    save_edit(visit, name, draft, earlier.as_ref())
}

/// `earlier` is the same form's last save.
fn save_edit(
    visit: &Visit<'_>,
    name: &str,
    mut draft: Draft,
    earlier: Option<&Save>,
) -> Result<Response, Problem> {
    if earlier.is_some() {
        // The first save has retired it.
        draft.duplicate = None;
    }
    match store(visit, name, &draft, earlier) {
        Ok(saved) => Ok(saved),
        Err(problem) => refused(visit, name, draft, earlier, &visit.shown(problem)),
    }
}

fn store(
    visit: &Visit<'_>,
    name: &str,
    draft: &Draft,
    earlier: Option<&Save>,
) -> Result<Response, Problem> {
    let found = visit.memory()?.find(name)?;
    let (id, current) = (found.entry().id, found.version.revision.to_string());
    let base = earlier.map_or(&draft.revision, |earlier| &earlier.base);
    let mut edit = draft.as_edit();
    edit.share = visit.field("share").is_some();
    let (command, done, hint) = if let Some((duplicate, seen)) = &draft.duplicate {
        let kept = Selector::from(id).at_revision(base);
        (
            Command::Merge(kept, Selector::from(duplicate).at_revision(seen), edit),
            "Merged.",
            "check your text against what the entries say now, then save again",
        )
    } else {
        (edit.revision, edit.merge) = (Some(base.clone()), true);
        edit.earlier = earlier.map(|earlier| Box::new(earlier.draft.as_edit()));
        (
            Command::Edit(id.into(), edit),
            "Saved.",
            "the form has your text with their other changes; settle the lines that clash, then save again",
        )
    };
    let outcome = visit
        .run(command)
        .map_err(|problem| match problem.status() {
            409 => problem.with_hint(hint),
            _ => problem,
        })?;
    let is_merged = earlier.map_or(Some(base), |it| it.revision.as_ref()) != Some(&current);
    let written = outcome.written.iter().find(|written| written.id == id);
    let revision = written.map_or(current, |written| written.revision.to_string());
    visit.session.saves().add(Save {
        draft: draft.clone(),
        entry: id,
        receipt: outcome.receipt,
        base: base.clone(),
        revision: (!is_merged).then_some(revision),
    });
    let remarks = html! {
        @if written.is_some() && draft.revision.is_empty() { p { "This changed the entry that the form had added. For another one, choose New entry." } }
        @if written.is_some() && is_merged { p { "It was merged with the changes made since you opened the form." } }
    };
    Ok(visit.report_with(done, &outcome, &remarks, &visit.entry_url(id, "")))
}

/// The form again, with the problem. After a clash it builds on what the entries say now.
fn refused(
    visit: &Visit<'_>,
    name: &str,
    mut draft: Draft,
    earlier: Option<&Save>,
    problem: &Problem,
) -> Result<Response, Problem> {
    draft.refused_for(problem);
    // Read again, since the entry may have changed during the save.
    let memory = visit.memory().ok();
    let find = |name: &str| memory.as_ref()?.find(name).ok();
    let (found, is_outdated) = (find(name), problem.status() == 409);
    let newer = (found.as_ref())
        .filter(|found| is_outdated && found.version.revision.to_string() != draft.revision);
    if let Some((memory, newer)) = memory.as_ref().zip(newer) {
        let revision = earlier.map_or(&draft.revision, |earlier| &earlier.base);
        if let Ok(mut base) = entry_at(memory, newer, revision) {
            if let Some(earlier) = earlier {
                base = earlier.draft.over(&base);
            }
            draft.show(&draft.over(&base).with_changes_of(&base, newer.entry()));
        }
        // The page before this one lacks their changes, so this is a form of its own.
        (draft.form, draft.copy) = (String::new(), new_id()?);
        draft.revision = newer.version.revision.to_string();
    }
    let duplicate = draft.duplicate.as_ref().and_then(|(id, _)| find(id));
    if let Some(((_, seen), duplicate)) = draft.duplicate.as_mut().zip(duplicate.as_ref()) {
        *seen = duplicate.version.revision.to_string();
    }
    let pair = found.as_ref().zip(duplicate.as_ref());
    let preface = html! {
        (problem)
        @if let Some(newer) = newer {
            section.card { h2 { "What saving again would change" } (diff::entries(Some(newer.entry()), &draft.over(newer.entry()))) }
        }
        @if let Some((kept, duplicate)) = pair { (duplicates::preface(kept, duplicate, Some(&draft.over(kept.entry())))) }
    };
    let offers_sharing =
        problem.is_private || pair.is_some_and(|(kept, duplicate)| kept.space != duplicate.space);
    let page = editor(visit, found.as_ref(), &draft, &preface, offers_sharing);
    Ok(with_status(page, problem.status()))
}

/// The entry that a form for a new one has made, if it is still there.
fn added_by(visit: &Visit<'_>, earlier: Option<&Save>) -> Option<Found> {
    visit.memory().ok()?.find(earlier?.entry).ok()
}

pub(crate) fn blank(visit: &Visit<'_>) -> Result<Response, Problem> {
    let scope = visit.field("scope");
    let is_personal = visit.project.is_none() || scope.as_deref() == Some("desk");
    visit.require_edit(if is_personal {
        Space::Personal
    } else {
        Space::Project
    })?;
    if let Some(redirect) = own_address(visit, None)? {
        return Ok(redirect);
    }
    let form = visit.field("form").unwrap_or_default();
    let earlier = visit.session.saves().last_of_form(&form);
    let preface = html! {
        @if let Some(added) = added_by(visit, earlier.as_ref()) {
            .message role="status" { p {
                "You saved this as " (added.label()) ", and saving again changes that entry. "
                a href=(with_query(&visit.url("/new"), [("scope", scope.clone())])) { "Start another entry" }
            } }
        }
    };
    let entry_type = visit.field("type").and_then(|word| EntryType::parse(&word));
    let draft = match earlier {
        Some(earlier) => earlier.draft,
        None => Draft {
            entry_type: entry_type.or(Some(EntryType::Project)),
            scope,
            form,
            copy: new_id()?,
            ..Draft::default()
        },
    };
    Ok(editor(visit, None, &draft, &preface, false))
}

pub(crate) fn create(visit: &Visit<'_>) -> Result<Response, Problem> {
    let mut draft = Draft::typed(visit.request)?;
    let mut new = NewEntry::new(&draft.title, &draft.body);
    (new.description, new.entry_type) = (visit.field("description"), draft.entry_type);
    new.commands.extend(draft.commands.clone());
    new.allowed_lines = draft.allowed_lines();
    new.scope = draft.scope.as_deref().and_then(Layer::parse);
    new.shared = visit.shared_in("scope");
    let earlier = visit.session.saves().before(&draft);
    let command = match earlier.as_ref().zip(added_by(visit, earlier.as_ref())) {
        None => Command::Add(new),
        Some((earlier, added)) if visit.memory()?.is_for_readers_of(&new, &added) => {
            return save_edit(visit, &earlier.entry.to_string(), draft, Some(earlier));
        }
        Some((earlier, _)) => {
            let revision = earlier.revision.clone().unwrap_or_default();
            Command::Refile(Selector::from(earlier.entry).at_revision(revision), new)
        }
    };
    add(visit, command, &draft).or_else(|problem| {
        let problem = match problem.status() {
            409 => problem.with_hint(
                "to keep that change, save with the earlier readers, then move the entry from its page",
            ),
            _ => visit.shown(problem),
        };
        draft.refused_for(&problem);
        let page = editor(visit, None, &draft, &html! { (problem) }, false);
        Ok(with_status(page, problem.status()))
    })
}

fn add(visit: &Visit<'_>, command: Command, draft: &Draft) -> Result<Response, Problem> {
    let done = match command {
        Command::Refile(..) => "Saved for its new readers, in place of the first entry.",
        _ => "Added.",
    };
    let outcome = visit.run(command)?;
    let written = outcome.written.iter().find(|it| it.state.is_live());
    if let Some(written) = written {
        visit.session.saves().add(Save {
            draft: draft.clone(),
            entry: written.id,
            receipt: outcome.receipt,
            base: written.revision.to_string(),
            revision: Some(written.revision.to_string()),
        });
    }
    let next = written.map_or_else(|| visit.url(""), |written| visit.entry_url(written.id, ""));
    let remarks = html! {
        @if let Some(written) = written { (closest(visit, written)) }
    };
    Ok(visit.report_with(done, &outcome, &remarks, &next))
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
            p { "It is much like what follows. Compare them, and merge them if they say the same." }
            @for (row, found) in &closest {
                p { (visit.entry_link(row.id, row.key.as_ref(), &row.title)) ": " (one_line(found.entry().text(), SHORT_CHARS)) }
            }
        }
    }
}
