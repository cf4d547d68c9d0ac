//! The brief, word for word.

use maud::html;
use mnemo_agent::{Audience, Brief, Extent};
use mnemo_entry::Entry;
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
    let brief = visit.site.brief(memory, &Audience::Chat)?;
    Ok(reason(&brief, memory, row))
}

/// What a chat that starts here gets of this entry, in a sentence.
pub(super) fn reach(
    visit: &Visit<'_>,
    memory: &Memory,
    row: &Row,
    entry: &Entry,
) -> Result<String, Problem> {
    let brief = visit.site.brief(memory, &Audience::Chat)?;
    if let Some(reason) = reason(&brief, memory, row) {
        return Ok(format!(
            "It is not in the brief: {reason}. A search still finds it."
        ));
    }
    let has = match brief.extent(entry) {
        Extent::Whole => "The brief has its whole text.",
        Extent::Cut => {
            "The brief has it cut short. The rest comes when a chat needs it or reads it."
        }
        Extent::Title => {
            "The brief has only its title. The text comes when a chat needs it or reads it."
        }
        Extent::Absent => "It is not in the brief.",
    };
    Ok(if row.proposed {
        format!("Only your own chats get it, until another person approves it. {has}")
    } else {
        has.to_owned()
    })
}

fn reason(brief: &Brief, memory: &Memory, row: &Row) -> Option<String> {
    if let Some(branch) = &row.branches.only_on {
        return Some(format!(
            "it holds only where the changes of the branch {branch} are"
        ));
    }
    match row.project.as_ref().filter(|_| memory.project().is_none()) {
        Some(project) => Some(format!("only chats in {project} get it")),
        None => brief.why_not(memory, row),
    }
}
