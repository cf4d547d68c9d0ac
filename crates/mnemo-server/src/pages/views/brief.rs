//! What the brief cuts or leaves out, and then the brief, word for word.

use maud::{Markup, html};
use mnemo_agent::{Audience, Brief, Extent};
use mnemo_entry::{Entry, EntryType};
use mnemo_index::Row;
use mnemo_orchestrator::Memory;

use crate::pages::layout::Place;
use crate::pages::paging::Paging;
use crate::pages::parts::{Icon, badges, heading, number, sentence, with_query};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response};

const PAGE_SIZE: usize = 20;

/// How an entry falls short in the brief, the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    LeftOut,
    OnlyTitle,
    Cut,
    /// It is meant for other chats, so a pin would not help.
    NotForThisChat,
}

pub(crate) fn page(visit: &Visit<'_>) -> Result<Response, Problem> {
    visit.project.as_ref().ok_or_else(Problem::no_page)?;
    let agent = visit.field("agent");
    let audience = agent.clone().map_or(Audience::Chat, Audience::Subagent);
    let memory = visit.memory()?;
    let brief = visit.site.brief(&memory, &audience)?;
    let (gaps, paging) = (gaps(&brief, &memory)?, Paging::of(visit, PAGE_SIZE));
    let content = html! {
        (heading(&html! { "Brief" }, "What your agent is told when a chat starts. A pinned entry comes first, with its text. A search finds every entry."))
        @if gaps.is_empty() { .message.good { p { "Nothing is cut or left out." } } } @else {
            .section-head.above { h2 { "Cut or left out: " (number(gaps.len())) } a href="#brief" { "Go to the brief" } }
            ul.card.rows #left-out {
                @for (gap, row) in gaps.iter().skip(paging.start()).take(paging.size) {
                    (gap_row(visit, *gap, row, brief.why_not(&memory, row)))
                }
            }
            (paging.links(visit, gaps.len()))
        }
        .section-head.above #brief { h2 { "The brief" } }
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
    };
    Ok(visit.page(Place::Brief, "Brief", &content))
}

/// The entries that the brief does not have whole. Agreements lead, since a chat should follow those unasked.
fn gaps(brief: &Brief, memory: &Memory) -> Result<Vec<(Gap, Row)>, Problem> {
    let (mut gaps, mut filter) = (Vec::new(), memory.filter());
    filter.one_version = true;
    for row in memory.list_without_refresh(&filter)? {
        let gap = if brief.why_not(memory, &row).is_some() {
            (brief.why_never(memory, &row)).map_or(Gap::LeftOut, |_| Gap::NotForThisChat)
        } else {
            let found = memory.get(row.space, row.id)?;
            match found.map(|found| brief.extent(found.entry())) {
                Some(Extent::Title) => Gap::OnlyTitle,
                Some(Extent::Cut) => Gap::Cut,
                _ => continue,
            }
        };
        gaps.push((gap, row));
    }
    gaps.sort_by_key(|(gap, row)| {
        let is_agreement = row.entry_type == Some(EntryType::Feedback);
        (*gap == Gap::NotForThisChat, !is_agreement, *gap)
    });
    Ok(gaps)
}

fn gap_row(visit: &Visit<'_>, gap: Gap, row: &Row, why_not: Option<String>) -> Markup {
    let may_pin = gap != Gap::NotForThisChat && visit.may_edit(row.space);
    html! {
        li.receipt {
            div {
                .row-title { (visit.entry_link(row.id, row.key.as_ref(), &row.title)) }
                .meta {
                    @match gap {
                        Gap::LeftOut => span.badge.warn { "left out" },
                        Gap::OnlyTitle => span.badge.warn { "title only" },
                        Gap::Cut => span.badge.warn { "cut short" },
                        Gap::NotForThisChat => span.badge { "left out" },
                    }
                    (badges(row.space, row.shared.as_ref(), row.area.as_ref(), row.entry_type))
                    @if let Some(reason) = why_not { span { (sentence(&reason)) } }
                }
            }
            @if row.pinned { span.badge { (Icon::Pin) "pinned" } } @else if may_pin {
                (visit.row_form(row, "/pin", &html! {
                    @for name in ["agent", "page"] { input type="hidden" name=(name) value=[visit.field(name)]; }
                    button name="from" value="brief" aria-label={ "Pin " (row.title) } { "Pin" }
                }))
            }
        }
    }
}

/// The page of the brief that a Pin form came from, if it did.
pub(super) fn way_back(visit: &Visit<'_>) -> Option<String> {
    let fields = ["agent", "page"].map(|name| (name, visit.field(name)));
    (visit.field("from")? == "brief").then(|| with_query(&visit.url("/brief"), fields))
}

/// Why a chat that starts here is not briefed with this entry, unless it is.
pub(super) fn why_not(
    visit: &Visit<'_>,
    memory: &Memory,
    row: &Row,
) -> Result<Option<String>, Problem> {
    if row.proposed && !visit.viewer.is_local() {
        return Ok(Some(
            "this server's brief has only what is approved".to_owned(),
        ));
    }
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
    if row.proposed && !visit.viewer.is_local() {
        return Ok(
            "Only your own chats get it, after their next sync, until another person approves it."
                .to_owned(),
        );
    }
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
