//! Running a command for a viewer, and the message that it leaves.

use maud::{Markup, html};
use mnemo_entry::{Space, State};
use mnemo_orchestrator::{Command, Memory, Outcome, Remark, Selector};
use mnemo_wiki::{Action, Change, Receipt, Revision, Version};

use super::parts::{counted, sentence};
use super::problem::Problem;
use super::response::{Response, redirect};
use super::visit::Visit;

const MOST_HELD_NAMED: usize = 10;

impl Visit<'_> {
    /// Carries a command out, if the viewer may change every space that it writes to.
    pub(super) fn run(&self, command: Command) -> Result<Outcome, Problem> {
        let memory = self.memory()?;
        for space in memory.spaces(&command)? {
            self.require_edit(space)?;
        }
        self.site.run(&memory, command)
    }

    /// The entry with this name, as the form showed it.
    pub(super) fn as_seen(&self, name: &str) -> Selector {
        Selector::from(name).at_revision(self.field("revision").unwrap_or_default())
    }

    /// Ends a write: the page at `next` says what was done, and offers to undo it.
    pub(super) fn report(&self, done: &str, outcome: &Outcome, next: &str) -> Response {
        self.report_with(done, outcome, &html! {}, next)
    }

    /// The same, with `more` below the remarks.
    pub(super) fn report_with(
        &self,
        done: &str,
        outcome: &Outcome,
        more: &Markup,
        next: &str,
    ) -> Response {
        let Some(receipt) = outcome.receipt else {
            self.session
                .set_message(html! { .message role="status" { p { strong { "Nothing changed." } } (remarks(outcome)) (more) } });
            return redirect(next);
        };
        let may_be_final = |action| matches!(action, Action::Review | Action::Withdraw);
        let can_undo = !outcome.written.iter().any(|it| may_be_final(it.action))
            || self
                .memory()
                .is_ok_and(|memory| would_undo(&memory, receipt));
        self.session.set_message(html! {
            .message.good.done role="status" {
                div {
                    p { strong { (proposed(outcome).unwrap_or(done)) } " Receipt " a.key href=(self.url(format_args!("/receipts/{receipt}"))) { (receipt) } }
                    (remarks(outcome))
                    (more)
                }
                @if can_undo { (self.undo_button(receipt, "Undo")) }
            }
        });
        redirect(next)
    }

    /// The Undo of one row. It says so if that gives the team a text.
    pub(super) fn undo_of_row(&self, memory: &Memory, receipt: Receipt) -> Markup {
        let shares = memory
            .shared_by_undo(receipt)
            .is_ok_and(|entries| !entries.is_empty());
        self.undo_button(
            receipt,
            if shares {
                "Undo and share with the team…"
            } else {
                "Undo"
            },
        )
    }

    pub(super) fn undo_button(&self, receipt: Receipt, label: &str) -> Markup {
        self.form(
            &self.url(format_args!("/receipts/{receipt}/undo")),
            &html! { button aria-label={ (label) " " (receipt) } { (label) } },
        )
    }
}

/// Whether review lets the viewer undo a write that left its entry in `state`.
/// Only its writer takes back a proposal or an answer, and only while it is the entry's [last write](is_last_write).
pub(super) fn review_allows_undo(
    memory: &Memory,
    change: &Change,
    state: State,
    is_proposal: bool,
    is_last: impl FnOnce() -> bool,
) -> bool {
    if !is_proposal && !change.action.is_answer() {
        return true;
    }
    let may_be_final = change.action == Action::Withdraw || state == State::Moved;
    change.actor.is(memory.actor())
        && is_last()
        && (!may_be_final || would_undo(memory, change.receipt))
}

/// Whether nothing but pins and verdicts came after this revision. Those do not block an undo.
pub(super) fn is_last_write(history: &[Version], revision: Revision) -> bool {
    let mut since = history
        .iter()
        .rev()
        .take_while(|it| it.revision != revision);
    since.all(|it| matches!(it.change.action, Action::Pin | Action::Keep))
}

/// Plans the undo, which is too slow for every row of a list.
fn would_undo(memory: &Memory, receipt: Receipt) -> bool {
    memory.shared_by_undo(receipt).is_ok()
}

/// What to say in place of "done", if the write only made a proposal.
fn proposed(outcome: &Outcome) -> Option<&'static str> {
    let written = || outcome.written.iter();
    let first = written().find(|it| it.proposed)?;
    let is_copied = written().any(|it| it.space == Space::Personal && it.state.is_live());
    Some(match first.state {
        _ if first.action == Action::Undo => "Undo proposed.",
        State::Live => "Proposed to the team.",
        State::Moved if is_copied => "Copied to your personal space, and its removal proposed.",
        _ => "Removal proposed.",
    })
}

fn remarks(outcome: &Outcome) -> Markup {
    let held_back = &outcome.held_back;
    // Whoever merges entries or settles a conflict has no text to purge.
    let removes = outcome.written.iter().any(|it| {
        it.action == Action::Undo || !matches!(it.state, State::Live | State::Superseded)
    });
    html! {
        @if !held_back.is_empty() { p { strong { (counted(held_back.len(), "entry was", "entries were")) " held back." } } }
        @for held in held_back.iter().take(MOST_HELD_NAMED) {
            p { @if let Some(key) = &held.key { (key) ": " } (sentence(&held.reason)) }
        }
        @if outcome.written.iter().any(|it| it.removed_private && !it.unclosed_private) {
            p { "The private passages were left out." }
        }
        @for remark in outcome.remarks.iter().filter(|it| removes || !matches!(it, Remark::History(_))) {
            p { @match remark {
                Remark::PassedOver(other) => { "That name also fits " @if let Some(key) = &other.key { (key) } ", which did not change." },
                Remark::Proposed => "It is a proposal: nothing changes for the team until another person approves it.",
                Remark::OnBranch(name) => { "It holds where the changes of the branch " (name) " are, and for everyone once they are merged." },
                Remark::KeptPersonal(_, matter) => { "It holds " (matter) ", so only you read it. If the team may read that, choose Share with the team." },
                other => (sentence(&other.worded(&Default::default()))),
            } }
        }
    }
}
