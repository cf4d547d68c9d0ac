//! Working agreements, as one page.

use maud::html;
use mnemo_orchestrator::{AreaScope, WORKING_AGREEMENTS};

use super::sections::sections;
use crate::pages::layout::Place;
use crate::pages::paging::Paging;
use crate::pages::parts::{heading, nothing};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response};

pub(crate) fn page(visit: &Visit<'_>) -> Result<Response, Problem> {
    visit.project.as_ref().ok_or_else(Problem::no_page)?;
    let memory = visit.memory()?;
    let paging = Paging::of(visit, 50);
    let mut filter = memory.agreements_filter(AreaScope::All);
    filter.offset = paging.start();
    filter.limit = Some(paging.size + 1);
    let rows = memory.list(&filter)?;
    let shown = rows
        .iter()
        .take(paging.size)
        .filter_map(|row| memory.get(row.space, row.id).transpose());
    let shown = shown.collect::<Result<Vec<_>, _>>()?;
    let content = html! {
        (heading(&html! { (WORKING_AGREEMENTS) }, "How the team wants its agents to work. Each section is edited and undone on its own."))
        @if visit.may_edit(mnemo_entry::Space::Project) { .actions { a.button.primary href=(visit.url("/new?type=feedback")) { "New agreement" } } }
        @if rows.is_empty() { (nothing("No agreements yet", "a correction that an agent files as `feedback` becomes a section here")) }
        (sections(visit, &memory, &shown)?)
        (paging.links(visit, paging.start() + rows.len()))
    };
    Ok(visit.page(Place::Agreements, WORKING_AGREEMENTS, &content))
}
