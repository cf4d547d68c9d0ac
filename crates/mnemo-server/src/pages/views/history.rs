//! An entry's revisions, each as a diff. It is also the page of an entry that has left the wiki.

use maud::html;

use crate::pages::layout::Place;
use crate::pages::paging::Paging;
use crate::pages::parts::{moment, verb};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response, diff};

pub(crate) fn page(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let memory = visit.memory()?;
    let (space, versions) = memory.history(name)?;
    let now = &versions.last().ok_or_else(Problem::no_page)?.entry;
    let last_live = versions
        .iter()
        .rev()
        .find(|version| version.entry.is_live());
    let title = last_live.map_or("An entry that is gone", |version| &version.entry.title);
    let paging = Paging::of(visit, 20);
    let shown = versions
        .iter()
        .enumerate()
        .rev()
        .skip(paging.start())
        .take(paging.size);
    let content = html! {
        .heading { p.crumbs { (visit.entry_link(now.id, now.key.as_ref(), title)) } h1 { "History" } }
        @if !now.is_live() {
            .message.warn { p {
                "This entry is no longer in the wiki: it was " (now.state) ". "
                @if let Some(next) = now.successor { a href=(visit.entry_url(next, "")) { "Read the one that took its place" } }
            } }
        }
        @for (position, version) in shown {
            @let change = &version.change;
            @let before = versions.iter().take(position).rev().find(|earlier| earlier.entry.is_live());
            section.card.revision {
                .section-head {
                    h2 { (verb(change.action, version.entry.state)) " by " (change.actor) }
                    @if position + 1 == versions.len() && visit.may_edit(space) && !now.external { (visit.undo_of_row(&memory, change.receipt)) }
                }
                .meta {
                    (moment(change.at))
                    span { "revision " span.key { (version.revision.short()) } }
                    span { "receipt " a.key href=(visit.url(format_args!("/receipts/{}", change.receipt))) { (change.receipt) } }
                }
                @if version.entry.is_live() {
                    (diff::changes(&before.map(|before| before.entry.as_lines()).unwrap_or_default(), &version.entry.as_lines()))
                }
            }
        }
        (paging.links(visit, versions.len()))
    };
    Ok(visit.page(Place::Elsewhere, &format!("History of {title}"), &content))
}
