//! Running a command for a viewer, and the message that it leaves.

use maud::{Markup, html};
use mnemo_orchestrator::{Command, Memory, Outcome, Remark, Selector};
use mnemo_wiki::Receipt;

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
        Selector::from(name)
            .at_revision(self.field("revision").unwrap_or_default())
            .with_sections(self.field("sections").unwrap_or_default())
    }

    /// Ends a write: the page at `next` says what was done, and offers to undo it.
    pub(super) fn finish_write(
        &self,
        done: &str,
        receipt: Option<Receipt>,
        remarks: &Markup,
        next: &str,
    ) -> Response {
        let Some(receipt) = receipt else {
            self.session
                .set_message(html! { .message role="status" { p { strong { "Nothing was changed." } } (remarks) } });
            return redirect(next);
        };

        self.session.set_message(html! {
            .message.good.done role="status" {
                div {
                    p { strong { (done) } " Receipt " a.key href=(self.url(format_args!("/receipts/{receipt}"))) { (receipt) } }
                    (remarks)
                }
                (self.undo_button(receipt, "Undo"))
            }
        });
        redirect(next)
    }

    pub(super) fn report(&self, done: &str, outcome: &Outcome, next: &str) -> Response {
        self.finish_write(done, outcome.receipt, &remarks(outcome), next)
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

pub(super) fn remarks(outcome: &Outcome) -> Markup {
    let held_back = &outcome.held_back;
    html! {
        @if !held_back.is_empty() { p { strong { (counted(held_back.len(), "entry was", "entries were")) " held back." } } }
        @for held in held_back.iter().take(MOST_HELD_NAMED) {
            p { @if let Some(key) = &held.key { (key) ": " } (sentence(&held.reason)) }
        }
        @if outcome.written.iter().any(|it| it.removed_private && !it.unclosed_private) {
            p { "The private passages were left out." }
        }
        @for remark in &outcome.remarks {
            p { @match remark {
                Remark::PassedOver(other) => { "That name also fits " @if let Some(key) = &other.key { (key) } ", which is as it was." },
                Remark::Proposed => "It is a proposal: the team gets it once another person has approved it.",
                Remark::OnBranch(name) => { "It holds where the changes of the branch " (name) " are, and for everyone once they are merged." },
                Remark::KeptPersonal(_, matter) => { "It holds " (matter) ", so only you read it. If the team may read that, choose Share with the team." },
                other => (sentence(&other.worded(&Default::default()))),
            } }
        }
    }
}
