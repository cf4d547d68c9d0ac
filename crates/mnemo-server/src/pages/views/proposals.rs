//! What an entry's own pages say of the proposals for it.

use maud::{Markup, html};
use mnemo_entry::Proposal;
use mnemo_orchestrator::Memory;
use mnemo_wiki::Version;

use crate::pages::Problem;
use crate::pages::visit::Visit;

/// A message for each proposal that waits for `head`, and for the viewer's own if it was rejected.
pub(super) fn notices(visit: &Visit<'_>, memory: &Memory, head: &Version) -> Markup {
    let parts = || [memory].into_iter().chain(memory.shared());
    html! {
        @for proposal in &head.proposals {
            @let is_own = parts().any(|part| proposal.by.is(part.actor()));
            @if is_own || proposal.rejected.is_none() {
                .message.warn { p {
                    @match (&proposal.rejected, is_own, proposal.entry.is_live()) {
                        (Some(rejection), ..) => { (rejection.by) " rejected your proposal: " q { (rejection.reason) } },
                        (_, true, true) => "This is your proposal, which waits for another person's approval.",
                        (_, true, false) => "You proposed to remove this entry. The team keeps it until another person approves that.",
                        (_, false, false) => { (proposal.by) " has proposed to remove this entry." },
                        _ if head.entry.is_live() => { (proposal.by) " has proposed a change to this entry." },
                        _ => { (proposal.by) " has proposed this entry. The team does not have it yet." },
                    }
                    " " a href=(visit.url("/review")) { "Open the review" }
                } }
            }
        }
    }
}

/// A server lists and searches only what is approved, so this says where the viewer's own proposals are.
pub(super) fn unlisted(visit: &Visit<'_>, memory: &Memory) -> Result<Markup, Problem> {
    if visit.viewer.is_local() || visit.project.is_none() {
        return Ok(html! {});
    }
    let is_waiting = |it: &Proposal| it.rejected.is_none() && it.by.is(memory.actor());
    let waits = (memory.proposals()?.iter()).any(|it| is_waiting(&it.proposal));
    Ok(html! {
        @if waits { .message { p { "What you have proposed shows here once it is approved. " a href=(visit.url("/review")) { "Open the review" } } } }
    })
}
