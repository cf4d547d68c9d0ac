//! Entries shown as the sections of one page.

use maud::{Markup, html};
use mnemo_orchestrator::{Found, Memory};

use super::entry_parts::{meta, prose};
use crate::pages::Problem;
use crate::pages::visit::Visit;

pub(super) fn sections(
    visit: &Visit<'_>,
    memory: &Memory,
    sections: &[Found],
) -> Result<Markup, Problem> {
    let mut rows = sections
        .iter()
        .map(|found| memory.row(found.space, found.entry().id))
        .collect::<Result<Vec<_>, _>>()?;
    visit.site.flag(memory, &mut rows, false);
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
                @if row.conflicted {
                    .message.warn { p { "This is one side of a conflict. " a href=(visit.entry_url(entry.id, "/resolve")) { "Compare the versions" } } }
                }
                (prose(visit, entry, &memory.links_of(found)?, 2))
                (meta(found))
            }
        }
    })
}
