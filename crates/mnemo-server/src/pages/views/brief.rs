//! The brief, word for word.

use maud::html;
use mnemo_agent::Audience;
use mnemo_index::Row;
use mnemo_orchestrator::Memory;

use crate::pages::layout::Place;
use crate::pages::paging::Paging;
use crate::pages::parts::{heading, number, sentence};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response};

pub(crate) fn page(visit: &Visit<'_>) -> Result<Response, Problem> {
    visit.project.as_ref().ok_or_else(Problem::no_page)?;
    let agent = visit.field("agent");
    let audience = agent.clone().map_or(Audience::Chat, Audience::Subagent);
    let memory = visit.memory()?;
    let (brief, paging) = (
        visit.site.brief(&memory, &audience)?,
        Paging::of(visit, 100),
    );
    let rows = memory.list_without_refresh(&memory.filter())?;
    let left_out: Vec<_> = rows
        .iter()
        .filter_map(|row| Some((row, brief.why_not(&memory, row)?)))
        .collect();
    let content = html! {
        (heading(&html! { "Brief" }, "What your agent is told when a chat starts. Pin an entry to put it first."))
        .card.budget {
            div {
                label for="budget" { "Budget" }
                p { strong { (number(brief.units)) } " of " (number(brief.budget)) " characters" }
                meter #budget max=(brief.budget) value=(brief.units) {}
            }
            div { span { "Entries shown" } p { strong { (number(brief.shown)) } } }
            div { span { "Left to search" } p { strong { (number(brief.left_out)) } } }
        }
        form.inline {
            label for="agent" { "For the subagent" }
            input #agent name="agent" value=[agent] placeholder="name";
            button { "Show" }
        }
        @for (position, part) in (1..).zip(brief.parts()) {
            section.card {
                @if brief.parts().len() > 1 { h2 { "Part " (position) " of " (brief.parts().len()) } }
                pre.brief { (part) }
            }
        }
        @if !left_out.is_empty() {
            h2 { "Left out" }
            ul.card.rows #left-out {
                @for (row, reason) in left_out.iter().skip(paging.start()).take(paging.size) {
                    li { .row-title { (visit.entry_link(row.id, row.key.as_ref(), &row.title)) } p.summary { (sentence(reason)) } }
                }
            }
            (paging.links(visit, left_out.len()))
        }
    };
    Ok(visit.page(Place::Brief, "Brief", &content))
}

/// Why a chat that starts here is not briefed with this entry, unless it is.
pub(super) fn why_not(
    visit: &Visit<'_>,
    memory: &Memory,
    row: &Row,
) -> Result<Option<String>, Problem> {
    match row.project.as_ref().filter(|_| memory.project().is_none()) {
        Some(project) => Ok(Some(format!("only chats in {project} get it"))),
        None => Ok(visit
            .site
            .brief(memory, &Audience::Chat)?
            .why_not(memory, row)),
    }
}
