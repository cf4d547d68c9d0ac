//! What this machine's chats were told, why an entry did not come, and the mutes. A server has none of these.

use camino::Utf8Path;
use maud::{Markup, html};
use mnemo_agent::told::{self, EntryName, Explanation, ToldChat, ToldNote};
use mnemo_entry::EntryId;
use mnemo_local::Session;

use crate::pages::layout::Place;
use crate::pages::parts::{counted, heading, moment, nothing, sentence};
use crate::pages::response::redirect;
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response};

pub(crate) fn page(visit: &Visit<'_>) -> Result<Response, Problem> {
    let session = visit.site.machine(visit.project_key())?;
    let chats = told::chats(session.local(), session.memory(), None)?;
    let content = html! {
        (heading(&html! { "Told" }, "What the recent chats of this checkout were told, and why. This log stays on this machine."))
        (rules(visit, &session)?)
        (mutes(visit, &session, None)?)
        @if chats.is_empty() { (no_chats()) }
        @for chat in &chats {
            section.card {
                (chat_heading(chat))
                @for told in &chat.moments {
                    h3 { (sentence(&told.words())) }
                    p.count { (moment(told.at)) " · " (cost(told.tokens)) }
                    @if !told.briefed.is_empty() {
                        details.source {
                            summary { (counted(told.briefed.len(), "entry", "entries")) }
                            ul { @for entry in &told.briefed { li { (link(visit, entry)) } } }
                        }
                    }
                    @for note in &told.notes { (told_note(visit, note)) }
                }
            }
        }
    };
    Ok(visit.page(Place::Told, "Told", &content))
}

pub(crate) fn why(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let session = visit.site.machine(visit.project_key())?;
    let why = told::why(session.local(), session.memory(), name, None)?;
    let id = why.entry.id;
    let content = html! {
        (heading(&link(visit, &why.entry), "Why the recent chats of this checkout were told it, or were not."))
        @for limit in &why.limits { .message { p { (sentence(limit)) } } }
        @if let Some(rule) = &why.rule { p { "It " (rule.words()) "." } }
        (visit.form(&visit.entry_url(id, "/mute"), &html! {
            label for="file" { "Mute it for this file, or leave the field empty to mute it altogether" }
            input #file name="file" placeholder="src/main.rs";
            .actions { button { "Mute" } a.button href=(visit.entry_url(id, "")) { "Cancel" } }
        }))
        (mutes(visit, &session, Some(id))?)
        @if why.chats.is_empty() { (no_chats()) }
        @for chat in &why.chats {
            section.card {
                (chat_heading(chat))
                @if chat.moments.is_empty() { p { (sentence(Explanation::NO_CANDIDATE)) } }
                @for told in &chat.moments {
                    p.count { (moment(told.at)) " · " (told.words()) }
                    @for note in &told.notes { p { (sentence(&note.why)) } }
                }
            }
        }
    };
    Ok(visit.page(Place::Told, &why.entry.title, &content))
}

pub(crate) fn mute(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let (session, file) = (
        visit.site.machine(visit.project_key())?,
        visit.field("file"),
    );
    let file = file.as_deref().map(Utf8Path::new);
    let done = if visit.field("off").is_some() {
        session.unmute(name, file)?;
        "Unmuted."
    } else {
        session.mute(name, file)?;
        "Muted on this machine. A search still finds it."
    };
    let message = html! { .message.good role="status" { p { strong { (done) } } } };
    visit.session.set_message(message);
    Ok(redirect(&visit.url("/told")))
}

fn rules(visit: &Visit<'_>, session: &Session) -> Result<Markup, Problem> {
    let rules = told::rules(session.local(), session.memory())?;
    Ok(html! {
        @if !rules.is_empty() {
            h2.topic { "Rules that stopped a command" }
            ul.card.rows #rules {
                @for rule in &rules {
                    li {
                        .row-title { (link(visit, &rule.entry)) }
                        p.summary { (sentence(&rule.words())) }
                    }
                }
            }
        }
    })
}

/// The mutes, or only those of one entry, each with the way to end it.
fn mutes(visit: &Visit<'_>, session: &Session, only: Option<EntryId>) -> Result<Markup, Problem> {
    let mut muted = told::muted(session.local(), session.memory())?;
    muted.retain(|mute| only.is_none_or(|id| id == mute.entry.id));
    Ok(html! {
        @if !muted.is_empty() {
            h2.topic { "Muted" }
            ul.card.rows #muted {
                @for mute in &muted {
                    li {
                        .row-title { (link(visit, &mute.entry)) }
                        p.summary { (sentence(&mute.words())) }
                        (button(visit, &mute.entry, mute.file.as_deref(), &html! { button name="off" value="yes" { "Unmute" } }))
                    }
                }
            }
        }
    })
}

fn told_note(visit: &Visit<'_>, note: &ToldNote) -> Markup {
    html! {
        p { (link(visit, &note.entry)) " " small { (cost(note.tokens)) } }
        p.summary { (sentence(&note.why)) }
        @if !note.passages.is_empty() {
            details.source { summary { "The passages" } pre { (note.passages.join("\n…\n")) } }
        }
        @if note.entry.live {
            .actions {
                @if let Some(file) = &note.file { (button(visit, &note.entry, Some(file), &html! { button { "Mute for this file" } })) }
                (button(visit, &note.entry, None, &html! { button { "Mute altogether" } }))
            }
        }
    }
}

fn button(visit: &Visit<'_>, entry: &EntryName, file: Option<&str>, button: &Markup) -> Markup {
    let content = html! { input type="hidden" name="file" value=[file]; (button) };
    visit.form(&visit.entry_url(entry.id, "/mute"), &content)
}

fn chat_heading(chat: &ToldChat) -> Markup {
    html! {
        .section-head {
            h2 { "Chat " span.key { (chat.chat) } }
            @if let Some(agent) = &chat.agent { span.badge { (agent) } }
        }
        p { "Last active " (moment(chat.last)) ", " (cost(chat.tokens)) " in all." }
    }
}

fn link(visit: &Visit<'_>, entry: &EntryName) -> Markup {
    visit.entry_link(entry.id, entry.key.as_ref(), &entry.title)
}

fn no_chats() -> Markup {
    nothing(
        "No chats",
        "no chat of this checkout was told anything lately",
    )
}

fn cost(tokens: usize) -> String {
    format!("about {}", counted(tokens, "token", "tokens"))
}
