//! The brief, word for word.

use maud::html;
use mnemo_agent::Audience;

use crate::layout::Place;
use crate::parts::{heading, number};
use crate::visit::Visit;
use crate::{Problem, Response};

pub(crate) fn page(visit: &Visit<'_>) -> Result<Response, Problem> {
    visit.project.as_ref().ok_or_else(Problem::no_page)?;
    let agent = visit.field("agent");
    let audience = agent.clone().map_or(Audience::Chat, Audience::Subagent);
    let brief = visit.site.brief(&*visit.memory()?, &audience)?;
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
    };
    Ok(visit.page(Place::Brief, "Brief", &content))
}
