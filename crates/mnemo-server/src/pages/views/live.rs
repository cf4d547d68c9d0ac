//! Agents → Live: what the completion check last reported in each checkout.

use maud::html;
use mnemo_entry::text::one_line;
use mnemo_wiki_http::wire::AutoMemory;

use crate::live::Chat;
use crate::pages::layout::Place;
use crate::pages::paging::Paging;
use crate::pages::parts::{counted, moment, nothing};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response};

pub(crate) fn page(visit: &Visit<'_>) -> Result<Response, Problem> {
    let (mut chats, mut seen) = (visit.site.live()?, std::collections::HashSet::new());
    chats.retain(|chat| {
        seen.insert((
            chat.account.clone(),
            chat.project.clone(),
            checkout_id(chat).to_owned(),
        ))
    });
    let paging = Paging::of(visit, 100);
    let content = html! {
        .heading {
            p.crumbs { "Agents" }
            h1 { "Live" }
            p.lead { "What the last chat in each checkout reported. “local” marks memory files on that machine that are not in the wiki; it clears once they are imported, or auto memory goes off." }
        }
        @if chats.is_empty() { (nothing("No reports yet", "a chat shows here after its first turn in a checkout that is connected to this server")) } @else {
            ul.card.rows #chats {
                @for chat in chats.iter().skip(paging.start()).take(paging.size) {
                    li.receipt {
                        div {
                            .row-title { strong { (chat.account) } " in " (chat.project) " " span.key { "checkout " (checkout_id(chat).chars().take(8).collect::<String>()) } }
                            .meta {
                                span { "chat " (one_line(&chat.session, 40)) }
                                span { "auto memory " @if chat.auto_memory == AutoMemory::On { "on" } @else { "off" } }
                                @if chat.pending_files > 0 { span { (counted(chat.pending_files as usize, "file", "files")) " not in the wiki" } }
                                (moment(chat.last_report))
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

/// For a client that names no checkout, each chat counts as one.
fn checkout_id(chat: &Chat) -> &str {
    if chat.checkout.is_empty() {
        &chat.session
    } else {
        &chat.checkout
    }
}
