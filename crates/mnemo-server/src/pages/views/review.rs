//! What others did to the working agreements, and the proposals that wait.

use maud::{Markup, html};
use mnemo_entry::Space;
use mnemo_orchestrator::{Command, Memory, Proposed, Selector};

use crate::pages::layout::Place;
use crate::pages::parts::{heading, moment, nothing};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response, diff};

const MOST_SHOWN: usize = 50;

pub(crate) fn news(visit: &Visit<'_>) -> Result<Response, Problem> {
    visit.project.as_ref().ok_or_else(Problem::no_page)?;
    let memory = visit.memory()?;
    memory.refresh()?;
    let news = memory.news(MOST_SHOWN)?;
    let content = html! {
        (heading(&html! { "News" }, "What others have done to the working agreements, the latest first."))
        @if news.is_empty() { (nothing("No news", "nobody else has changed a working agreement")) }
        @for item in &news {
            @let [before, after] = memory.sides_of(item)?;
            section.card.revision {
                .section-head {
                    h2 { (visit.entry_link(item.id, item.key.as_ref(), &item.title)) }
                    @if visit.may_edit(Space::Project) && memory.stands(item)? {
                        (visit.form(&visit.entry_url(item.id, "/take-back"), &html! {
                            input type="hidden" name="revision" value=(item.revision);
                            button { "Undo" }
                        }))
                    }
                }
                .meta { span { @if item.drops_proposal() { "your proposal was " } (item.what) " by " (item.by) " · " (moment(item.at)) } }
                (diff::changes(&before.as_lines(), &after.as_lines()))
            }
        }
    };
    Ok(visit.page(Place::News, "News", &content))
}

pub(crate) fn page(visit: &Visit<'_>) -> Result<Response, Problem> {
    visit.project.as_ref().ok_or_else(Problem::no_page)?;
    let memory = visit.memory()?;
    let (imported, proposals) = (memory.unreviewed()?, memory.proposals()?);
    let content = html! {
        (heading(&html! { "Review" }, "A proposal reaches only its author's chats until another person approves it."))
        @if proposals.is_empty() && imported.is_empty() { (nothing("Nothing waits", "set `review` in `.mnemo.json` to make changes proposals")) }
        @for proposed in proposals.iter().take(MOST_SHOWN) { (proposal(visit, &memory, proposed, &proposals)) }
        @if !imported.is_empty() {
            h2 { "Imported instructions and changes from outside" }
            ul.card.rows {
                @for row in imported.iter().take(MOST_SHOWN) {
                    li.receipt {
                        .row-title { (visit.entry_link(row.id, row.key.as_ref(), &row.title)) }
                        @if visit.may_edit(row.space) {
                            (visit.form(&visit.entry_url(row.id, "/review"), &html! { input type="hidden" name="revision" value=(row.revision); button name="verdict" value="accept" { "Accept" } }))
                        }
                    }
                }
            }
        }
    };
    Ok(visit.page(Place::Review, "Review", &content))
}

fn proposal(visit: &Visit<'_>, memory: &Memory, proposed: &Proposed, all: &[Proposed]) -> Markup {
    let parts = proposed.answered_with(all, true);
    let shown = Vec::from_iter(parts.iter().map(|part| part.shown().to_string())).join(" ");
    let (proposal, entry) = (&proposed.proposal, proposed.entry());
    let form = |content: Markup| {
        let fields = html! {
            input type="hidden" name="revision" value=(proposed.revision);
            input type="hidden" name="by" value=(String::from(proposal.by.clone()));
            input type="hidden" name="shown" value=(shown);
            .actions { (content) }
        };
        visit.form(&visit.entry_url(entry.id, "/review"), &fields)
    };
    html! {
        section.card.revision {
            h2 { (entry.title) " " span.key { (proposed.label()) } }
            .meta { span { "would be " (proposed.what()) " · " (proposal.by) " · " (moment(proposal.at)) } }
            @if let Some(rejection) = &proposal.rejected { .message.warn { p { "Rejected by " (rejection.by) ": " (rejection.reason) } } }
            @if proposed.clashes { .message.warn { p { "It clashes with a later change, so its author must edit it again." } } }
            @if parts.len() > 1 { p { "One proposal with" @for part in &parts[1..] { " " span.key { (part.label()) } } } }
            (diff::changes(&proposed.approved.as_lines(), &proposal.entry.as_lines()))
            @if proposal.by.is(memory.part(proposed.shared.as_ref()).actor()) {
                (form(html! { button name="verdict" value="reject" { "Withdraw" } }))
            } @else if visit.may_edit(Space::Project) {
                @if !proposed.clashes { (form(html! { button.primary { "Approve" } })) }
                (form(html! {
                    input name="reason" aria-label="Why not" placeholder="Why not, for its author" required;
                    button name="verdict" value="reject" { "Reject" }
                }))
            }
        }
    }
}

pub(crate) fn answer(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let shown = visit.field("shown").unwrap_or_default();
    let named = Selector::from(name)
        .at_revision(visit.field("revision").unwrap_or_default())
        .as_shown(shown.split(' ').filter_map(|it| it.parse().ok()).collect())
        .proposed_by(visit.field("by"));
    let (command, done) = match visit.field("verdict").as_deref() {
        Some("reject") => (
            Command::Reject(vec![named], visit.field("reason").unwrap_or_default()),
            "Turned down.",
        ),
        Some("accept") => (
            Command::Review(vec![named.without_proposals()]),
            "Approved.",
        ),
        _ => (Command::Review(vec![named]), "Approved."),
    };
    Ok(visit.report(done, &visit.run(command)?, &visit.url("/review")))
}

pub(crate) fn take_back(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let named = Selector::from(name).at_revision(visit.field("revision").unwrap_or_default());
    Ok(visit.report(
        "It is as it was.",
        &visit.run(Command::TakeBack(named))?,
        &visit.url("/news"),
    ))
}
