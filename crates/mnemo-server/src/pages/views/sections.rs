//! Entries shown as the sections of one page.

use maud::{Markup, html};
use mnemo_orchestrator::{Found, Memory};

use super::entry_parts::{conflict_notice, meta, prose};
use crate::pages::Problem;
use crate::pages::visit::Visit;

pub(super) fn sections(
    visit: &Visit<'_>,
    memory: &Memory,
    mut sections: Vec<Found>,
) -> Result<Markup, Problem> {
    // A conflict is one item, for which its original stands.
    let ids = Vec::from_iter(sections.iter().map(|found| found.entry().id));
    sections.retain(|found| (found.entry().conflict_of).is_none_or(|id| !ids.contains(&id)));
    let mut rows = sections
        .iter()
        .map(|found| memory.row(found.space, found.entry().id))
        .collect::<Result<Vec<_>, _>>()?;
    visit.site.flag(memory, &mut rows, false);
    for (found, row) in sections.iter_mut().zip(&rows) {
        if row.conflicted {
            found.editor = memory.read(row.id)?.found.editor;
        }
    }
    Ok(html! {
        @for (found, row) in sections.iter().zip(&rows) {
            @let entry = found.entry();
            section.card {
                .section-head {
                    h2 { (visit.entry_link(entry.id, entry.key.as_ref(), &entry.title)) }
                    @if visit.may_change(found) {
                        a.button.quiet href=(visit.entry_url(entry.id, "/edit")) aria-label={ "Edit " (entry.title) } { "Edit" }
                    }
                }
                (super::tidy::drift(visit, row))
                @if row.conflicted { (conflict_notice(visit, entry.id)) }
                (prose(visit, entry, &memory.links_of(found)?, 2))
                (meta(found))
            }
        }
    })
}
