//! The proposals that wait, and the answers to them.

use maud::{Markup, html};
use mnemo_entry::Space;
use mnemo_index::{NewsFilter, Row};
use mnemo_orchestrator::{Command, Memory, Proposed};
use mnemo_wiki::Action;

use crate::pages::layout::Place;
use crate::pages::paging::Paging;
use crate::pages::parts::{counted, heading, moment, nothing, sentence, with_query};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response, diff};

const PAGE_SIZE: usize = 25;
const MOST_APPROVALS: usize = 5;

pub(crate) fn page(visit: &Visit<'_>) -> Result<Response, Problem> {
    visit.project.as_ref().ok_or_else(Problem::no_page)?;
    let (memory, paging) = (visit.memory()?, Paging::of(visit, PAGE_SIZE));
    let (unreviewed, all) = (memory.unreviewed()?, memory.proposals()?);
    let proposals = Proposed::grouped(&all);
    let total = proposals.len() + unreviewed.len();
    let rows = unreviewed
        .iter()
        .take(paging.end().saturating_sub(proposals.len()));
    let rows = Vec::from_iter(rows.skip(paging.start().saturating_sub(proposals.len())));
    let content = html! {
        (heading(&html! { "Review" }, "A proposal reaches only its author's chats until another person approves it."))
        (approvals(visit, &memory)?)
        @if total == 0 { (nothing("Nothing waits", "when review is on, changes to the team's entries wait here")) }
        @else { p.count { (counted(total, "item", "items")) ", oldest first" } }
        @for parts in proposals.iter().skip(paging.start()).take(paging.size) { (proposal(visit, &memory, parts, &all)) }
        @if !rows.is_empty() {
            h2.topic { "Imported instructions and changes from outside" }
            ul.card.rows { @for row in rows { (unreviewed_row(visit, &memory, row)) } }
        }
        (paging.links(visit, total))
    };
    Ok(visit.page(Place::Review, "Review", &content))
}

/// An approved proposal leaves this page, so until its author has read the news, this says where it went.
fn approvals(visit: &Visit<'_>, memory: &Memory) -> Result<Markup, Problem> {
    let mut filter = NewsFilter::default();
    (filter.only_new, filter.only_agreements) = (true, true);
    let mut items = memory
        .news_feed(&filter, &visit.site.news_marks(memory)?)?
        .items;
    items.retain(|item| item.approves_proposal());
    Ok(html! {
        @if !items.is_empty() {
            .message.good {
                @for item in items.iter().take(MOST_APPROVALS) {
                    p { "Your proposal " (visit.entry_link(item.id, None, &item.title)) " was approved by " (item.by) "." }
                }
                @if items.len() > MOST_APPROVALS { p { a href=(visit.url("/news")) { "The news has the others" } } }
            }
        }
    })
}

fn unreviewed_row(visit: &Visit<'_>, memory: &Memory, row: &Row) -> Markup {
    let refusal = memory.check_acceptance(row).err();
    html! {
        li.receipt {
            div {
                .row-title { (visit.entry_link(row.id, row.key.as_ref(), &row.title)) }
                @if let Some(refusal) = &refusal { p.summary { (sentence(&refusal.to_string())) } }
            }
            @if refusal.is_none() && visit.may_edit(row.space) {
                (visit.row_form(row, "/review", &html! { button name="verdict" value="accept" { "Accept" } }))
            }
        }
    }
}

/// One card for `parts`, which one answer decides.
fn proposal(visit: &Visit<'_>, memory: &Memory, parts: &[&Proposed], all: &[Proposed]) -> Markup {
    let first = parts[0];
    let is_own = (first.proposal.by).is(memory.part(first.shared.as_ref()).actor());
    let mut needed = first.answered_with(all, true);
    needed.retain(|it| !parts.contains(it));
    html! {
        section.card.revision {
            @for proposed in parts { (part(visit, proposed, is_own)) }
            @if !needed.is_empty() { p.help.answers { "Approving it also approves" @for part in needed { " " span.key { (part.label()) } } "." } }
            @if visit.may_edit(Space::Project) { (answers(visit, memory, first, all, is_own)) }
        }
    }
}

fn part(visit: &Visit<'_>, proposed: &Proposed, is_own: bool) -> Markup {
    let (proposal, entry) = (&proposed.proposal, proposed.entry());
    let is_own_text = is_own && proposal.rejected.is_none() && proposal.entry.is_live();
    html! {
        .section-head {
            h2 {
                @if is_own_text || proposed.approved.is_live() { (visit.entry_link(entry.id, entry.key.as_ref(), &entry.title)) }
                @else { (entry.title) " " span.key { (proposed.label()) } }
            }
            @if is_own_text && visit.may_edit(Space::Project) { a.button href=(visit.entry_url(entry.id, "/edit")) { "Edit" } }
        }
        .meta { span { "would be " (proposed.what()) " · " @if is_own { "your proposal" } @else { (proposal.by) } " · " (moment(proposal.at)) } }
        @if let Some(rejection) = &proposal.rejected { .message.warn { p { "Rejected by " (rejection.by) ": " (rejection.reason) } } }
        @else if proposed.clashes { .message.warn { p { "It clashes with a later change, so " @if is_own { "you" } @else { "its author" } " must edit it again." } } }
        (diff::entries(Some(&proposed.approved), &proposal.entry))
    }
}

/// The answers that this viewer can give, and why approval is not among them.
fn answers(
    visit: &Visit<'_>,
    memory: &Memory,
    proposed: &Proposed,
    all: &[Proposed],
    is_own: bool,
) -> Markup {
    let parts = proposed.answered_with(all, true);
    let shown = Vec::from_iter(parts.iter().map(|part| part.shown().to_string())).join(" ");
    let form = |content: Markup| {
        let fields = html! {
            input type="hidden" name="by" value=(String::from(proposed.proposal.by.clone()));
            input type="hidden" name="shown" value=(shown);
            (content)
        };
        visit.revision_form(proposed.approved.id, proposed.revision, "/review", &fields)
    };
    if !is_own && (memory.setup().for_agent || !visit.site.may_judge(&proposed.proposal.by)) {
        return html! { p.help.answers { "Another person must answer it: an agent answers no proposal, and nobody answers their own agent's." } };
    }
    let refusal = memory.check_approval(proposed, all).err();
    let is_explained = is_own || proposed.clashes;
    html! {
        @if let Some(refusal) = refusal.as_ref().filter(|_| !is_explained) { p.help.answers { "You cannot approve it: " (refusal) "." } }
        .actions.answers {
            @if refusal.is_none() { (form(html! { button.primary { "Approve" } })) }
            @if is_own { (form(html! { button name="verdict" value="reject" { "Withdraw" } })) } @else {
                details.rejecting {
                    summary.button { "Reject…" }
                    (form(html! {
                        input name="reason" aria-label="Why not" placeholder="Why not, for its author" required;
                        button name="verdict" value="reject" { "Reject" }
                        a.button href=(with_query(&visit.url("/review"), [("page", visit.field("page"))])) { "Cancel" }
                    }))
                }
            }
        }
    }
}

pub(crate) fn answer(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let shown = visit.field("shown").unwrap_or_default();
    let named = visit
        .as_seen(name)
        .as_shown(shown.split(' ').filter_map(|it| it.parse().ok()).collect())
        .proposed_by(visit.field("by"));
    let verdict = visit.field("verdict");
    let outcome = visit.run(match verdict.as_deref() {
        Some("reject") => Command::Reject(vec![named], visit.field("reason").unwrap_or_default()),
        Some("accept") => Command::Review(vec![named.without_proposals()]),
        _ => Command::Review(vec![named]),
    })?;
    let has = |action| outcome.written.iter().any(|it| it.action == action);
    let done = match verdict.as_deref() {
        Some("reject") if has(Action::Reject) => "Rejected. Its author is told why.",
        Some("reject") if has(Action::Edit) => "Withdrawn. The entry is personal again.",
        Some("reject") => "Withdrawn.",
        Some("accept") => "Accepted.",
        _ => "Approved.",
    };
    Ok(visit.report(done, &outcome, &visit.url("/review")))
}
