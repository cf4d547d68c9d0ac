//! An entry's revisions, each as a diff. It is also the page of an entry that has left the wiki.

use maud::{Markup, html};
use mnemo_entry::{Entry, State};
use mnemo_orchestrator::Command;
use mnemo_wiki::{Action, Version};

use crate::pages::layout::Place;
use crate::pages::paging::Paging;
use crate::pages::parts::{moment, verb};
use crate::pages::visit::Visit;
use crate::pages::writing::{is_last_write, review_allows_undo};
use crate::pages::{Problem, Response, diff};

pub(crate) fn page(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let memory = visit.memory()?;
    let (space, versions) = memory.history(name)?;
    let head = versions.last().ok_or_else(Problem::no_page)?;
    let now = &head.entry;
    let may_change = visit.may_edit(space) && !now.external;
    let last_live = versions
        .iter()
        .rev()
        .find(|version| version.entry.is_live());
    let proposed = versions.iter().rev().find_map(|version| version.proposed());
    let titled = last_live
        .map(|it| &it.entry)
        .or(proposed.map(|it| &it.entry));
    let title = titled.map_or("An entry that is gone", |entry| &entry.title);
    let paging = Paging::of(visit, 20);
    let shown = versions
        .iter()
        .enumerate()
        .rev()
        .skip(paging.start())
        .take(paging.size);
    let content = html! {
        .heading {
            p.crumbs { (visit.entry_link(now.id, now.key.as_ref(), title)) }
            h1 { "History" }
            @if may_change { p.lead { "Undo takes one write back. Restore makes the entry read as it did after that write." } }
        }
        (super::proposals::notices(visit, &memory, head))
        @if !now.is_live() && head.proposals.is_empty() {
            .message.warn { p {
                "This entry is no longer in the wiki: it was " (now.state) ". "
                @if let Some(next) = now.successor { a href=(visit.entry_url(next, "")) { "Read the one that took its place" } }
            } }
        }
        @for (position, version) in shown {
            @let (change, proposal, is_last) = (&version.change, version.proposed(), is_last_write(&versions, version.revision));
            section.card.revision {
                .section-head {
                    @let is_back = change.action == Action::Edit && position > 0 && !versions[position - 1].entry.is_live();
                    h2 { @if let Some(proposal) = proposal { @if proposal.entry.is_live() { "Proposed" } @else { "Removal proposed" } } @else if is_back { "Restored" } @else { (verb(change.action, version.entry.state)) } " by " (change.actor) }
                    @if may_change { .actions {
                        @if can_restore(&version.entry, now) {
                            (visit.revision_form(now.id, head.revision, "/restore", &html! {
                                button name="to" value=(version.revision) aria-label={ "Restore revision " (version.revision.short()) } { "Restore" }
                            }))
                        }
                        @if is_last && review_allows_undo(&memory, change, version.entry.state, proposal.is_some(), || true) { (visit.undo_of_row(&memory, change.receipt)) }
                    } }
                }
                .meta {
                    (moment(change.at))
                    span { "revision " span.key { (version.revision.short()) } }
                    span { "receipt " a.key href=(visit.url(format_args!("/receipts/{}", change.receipt))) { (change.receipt) } }
                }
                @if let Some(proposal) = proposal {
                    @if proposal.entry.is_live() { (diff::entries(proposal.base.as_ref(), &proposal.entry)) }
                } @else if version.entry.is_live() {
                    (difference(&versions[..position], version))
                }
            }
        }
        (paging.links(visit, versions.len()))
    };
    Ok(visit.page(Place::Elsewhere, &format!("History of {title}"), &content))
}

/// What a write changed in the text that it was made on. A teammate's edit that clashed with the reader's
/// was not made on the revision before it.
fn difference(earlier: &[Version], Version { change, entry, .. }: &Version) -> Markup {
    let live = || earlier.iter().rev().filter(|it| it.entry.is_live());
    let seen = (change.seen.as_ref()).filter(|_| change.action != Action::Merge);
    let base = seen.and_then(|seen| live().find(|it| seen.contains(&it.change.receipt)));
    let last = live().next();
    let older = base.filter(|base| last.is_some_and(|last| !last.entry.same_words(&base.entry)));
    html! {
        @if let Some(base) = older { p.help { "It was made on revision " span.key { (base.revision.short()) } ", without the writes since." } }
        (diff::entries(older.or(last).map(|it| &it.entry), entry))
    }
}

fn can_restore(old: &Entry, now: &Entry) -> bool {
    let is_current = old.tells_the_same(now) && old.kind == now.kind;
    old.is_live() && !is_current && now.state != State::Moved
}

pub(crate) fn restore(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let entry = visit.as_seen(name);
    let outcome = visit.run(Command::Restore(
        entry,
        visit.field("to").unwrap_or_default(),
    ))?;
    let (_, versions) = visit.memory()?.history(name)?;
    let id = versions.last().ok_or_else(Problem::no_page)?.entry.id;
    Ok(visit.report("Restored.", &outcome, &visit.entry_url(id, "")))
}
