//! Agents → Live: what the completion check last reported in each checkout.

use maud::html;
use mnemo_entry::text::one_line;

use crate::pages::layout::Place;
use crate::pages::parts::{Paging, counted, moment, nothing};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response};

pub(crate) fn page(visit: &Visit<'_>) -> Result<Response, Problem> {
    let (mut chats, mut met) = (visit.site.live()?, std::collections::HashSet::new());
    chats.retain(|chat| {
        met.insert((
            chat.account.clone(),
            chat.project.clone(),
            place(chat).to_owned(),
        ))
    });
    let paging = Paging::of(visit, 100);
    let content = html! {
        .heading {
            p.crumbs { "Agents" }
            h1 { "Live" }
            p.lead { "What the last chat in each checkout reported. “local” marks knowledge that was written on that machine and is not in the wiki; it clears once that is imported, or auto memory goes off." }
        }
        @if chats.is_empty() { (nothing("No reports yet", "a chat shows here after its first turn in a checkout that is connected to this server")) } @else {
            ul.card.rows #chats {
                @for chat in chats.iter().skip(paging.start()).take(paging.size) {
                    li.receipt {
                        div {
                            .row-title { strong { (chat.account) } " in " (chat.project) " " span.key { "checkout " (place(chat).chars().take(8).collect::<String>()) } }
                            .meta {
                                span { "chat " (one_line(&chat.session, 40)) }
                                span { "auto memory " @if chat.auto_memory { "on" } @else { "off" } }
                                @if chat.pending_files > 0 { span { (counted(chat.pending_files, "file", "files")) " not in the wiki" } }
                                (moment(chat.seen))
                            }
                        }
                        @if chat.pending_files > 0 { span.badge.warn.local { "local" } }
                    }
                }
            }
        }
        (paging.links(visit, chats.len()))
    };
    Ok(visit.page(Place::Live, "Live", &content))
}

/// A client that names no checkout has only its chats to be told apart by.
fn place(chat: &crate::pages::LiveChat) -> &str {
    if chat.checkout.is_empty() {
        &chat.session
    } else {
        &chat.checkout
    }
}
