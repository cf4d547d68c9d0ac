//! Working agreements, as one page.

use maud::html;
use mnemo_entry::{Form, Space};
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
    filter.one_version = true;
    filter.offset = paging.start();
    filter.limit = Some(paging.size + 1);
    let rows = memory.list(&filter)?;
    let shown = rows
        .iter()
        .take(paging.size)
        .filter_map(|row| memory.get(row.space, row.id).transpose());
    let mut shown = shown.collect::<Result<Vec<_>, _>>()?;
    // A server lists what is approved, so the viewer's own proposals are put in here.
    if !visit.viewer.is_local() && paging.start() == 0 {
        for proposed in memory.proposals()? {
            let entry = proposed.entry();
            let is_new = !proposed.approved.is_live()
                && entry.form == Form::Section
                && entry.parent.is_none();
            if is_new && proposed.proposal.by.is(memory.actor()) {
                shown.extend(memory.get(Space::Project, entry.id)?);
            }
        }
    }
    shown.retain(|found| found.entry().is_live());
    let content = html! {
        (heading(&html! { (WORKING_AGREEMENTS) }, "How the team wants its agents to work. Each agreement is edited and undone on its own."))
        @if visit.may_edit(Space::Project) { .actions { a.button.primary href=(visit.url("/new?type=feedback")) { "New agreement" } } }
        @if shown.is_empty() { (nothing("No agreements yet", "a correction that an agent files as `feedback` becomes an agreement here")) }
        (sections(visit, &memory, shown)?)
        (paging.links(visit, paging.start() + rows.len()))
    };
    Ok(visit.page(Place::Agreements, WORKING_AGREEMENTS, &content))
}
