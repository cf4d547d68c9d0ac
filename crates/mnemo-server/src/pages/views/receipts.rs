//! Every write, newest first, with the way back.

use std::collections::{HashMap, HashSet};

use maud::{Markup, html};
use mnemo_entry::{EntryId, Space, State};
use mnemo_index::{LogFilter, Logged};
use mnemo_wiki::{Action, Receipt};

use crate::pages::layout::Place;
use crate::pages::paging::Paging;
use crate::pages::parts::{Icon, counted, heading, moment, nothing, verb};
use crate::pages::visit::Visit;
use crate::pages::writing::{is_last_write, review_allows_undo};
use crate::pages::{Problem, Response};

/// All receipts, or the writes that one covers.
pub(crate) fn page(visit: &Visit<'_>, only: Option<Receipt>) -> Result<Response, Problem> {
    let memory = visit.memory()?;
    let paging = Paging::of(visit, 50);
    let mut filter = LogFilter::default();
    filter.receipt = only;
    filter.limit = only.is_none().then_some(paging.end() + 1);
    let log = memory.log(&filter)?;
    if only.is_some() && log.is_empty() {
        return Err(Problem::no_page());
    }
    let undone = undone(&log);
    let moved = log.iter().filter(|write| write.state == State::Moved);
    let moves: HashSet<Receipt> = moved.map(|write| write.change.receipt).collect();
    let title = only.map_or_else(
        || "Receipts".to_owned(),
        |receipt| format!("Receipt {receipt}"),
    );
    let may_undo = |write: &Logged| {
        let is_last =
            || (memory.history(write.id)).is_ok_and(|(_, all)| is_last_write(&all, write.revision));
        write.state != State::Event
            && visit.may_edit(write.space)
            && review_allows_undo(&memory, &write.change, write.state, write.proposed, is_last)
    };
    let content = html! {
        (heading(&html! { (title) }, "Every write has a receipt. Undo is one more write, and is refused if a later write changed the same thing."))
        @if let Some(receipt) = only.filter(|_| log.len() > 1 && log.iter().all(may_undo)) {
            .actions { a.button href=(visit.url(format_args!("/receipts/{receipt}/undo"))) { "Undo all " (counted(log.len(), "write", "writes")) "…" } }
        }
        @if log.len() <= paging.start() { (nothing("No writes", "each import, new entry and correction shows here")) } @else {
            ul.card.rows {
                @for (write, is_undone) in log.iter().zip(undone).skip(paging.start()).take(paging.size) {
                    @let change = &write.change;
                    li.receipt {
                        (description(visit, write))
                        @if is_undone { span.badge { "undone" } } @else if may_undo(write) {
                            @if moves.contains(&change.receipt) { (visit.undo_of_row(&memory, change.receipt)) } @else { (visit.undo_button(change.receipt, "Undo")) }
                        }
                    }
                }
            }
        }
        (paging.links(visit, log.len()))
    };
    Ok(visit.page(Place::Receipts, &title, &content))
}

fn description(visit: &Visit<'_>, write: &Logged) -> Markup {
    let change = &write.change;
    html! {
        div {
            .row-title {
                @match (write.state, change.action) {
                    (State::Event, Action::LocalOff) => { "Auto memory went off " span.key { (change.action) } },
                    (State::Event, action) => span.key { (action) },
                    (state, action) => { span.verb { @if write.proposed { "Proposal for" } @else { (verb(action, state)) } } " " (visit.entry_link(write.id, write.key.as_ref(), &write.title)) },
                }
            }
            .meta {
                @if write.space == Space::Personal { span.badge.personal { (Icon::Lock) "personal" } }
                span { (change.actor) " · " (moment(change.at)) }
                a.key href=(visit.url(format_args!("/receipts/{}", change.receipt.code))) { (change.receipt) }
            }
        }
    }
}

pub(crate) fn confirm_undo(visit: &Visit<'_>, receipt: Receipt) -> Result<Response, Problem> {
    let mut filter = LogFilter::default();
    filter.receipt = Some(receipt);
    let log = visit.memory()?.log(&filter)?;
    log.iter()
        .try_for_each(|write| visit.require_edit(write.space))?;
    let (made, all) = (
        log.iter().filter(|write| write.parent.is_none()).count(),
        counted(log.len(), "write", "writes"),
    );
    let content = html! {
        h1 { "Undo all " (all) "?" }
        .message.warn { p {
            "This removes " (counted(made, "entry", "entries")) ", and puts " (counted(log.len() - made, "other", "others")) " back as before"
            @if log.iter().any(|write| write.space == Space::Project) { ", for the whole team" } ". The undo has a receipt of its own."
        } }
        .actions { (visit.undo_button(receipt, &format!("Undo all {all}"))) a.button href=(visit.url(format_args!("/receipts/{receipt}"))) { "Cancel" } }
    };
    log.first()
        .map(|_| visit.page(Place::Receipts, "Undo all", &content))
        .ok_or_else(Problem::no_page)
}

/// For each write of a log that is newest first: whether an undo that still stands took it back.
fn undone(log: &[Logged]) -> Vec<bool> {
    let mut undos: HashMap<EntryId, Vec<Receipt>> = HashMap::new();
    log.iter()
        .map(|write| {
            let standing = undos.entry(write.id).or_default();
            let is_undone = standing
                .iter()
                .any(|undo| undo.covers(write.change.receipt));
            standing.extend(write.change.undoes.filter(|_| !is_undone));
            is_undone
        })
        .collect()
}
