//! Entries shown as the sections of one page.

use maud::{Markup, html};
use mnemo_orchestrator::{Found, Memory};

use super::entry::{meta, prose};
use crate::Problem;
use crate::visit::Visit;

pub(super) fn sections(
    visit: &Visit<'_>,
    memory: &Memory,
    sections: &[Found],
) -> Result<Markup, Problem> {
    Ok(html! {
        @for found in sections {
            @let entry = found.entry();
            section.card {
                .section-head {
                    h2 { (visit.entry_link(entry.id, entry.key.as_ref(), &entry.title)) }
                    @if visit.may_change(found) {
                        a.button.quiet href=(visit.entry_url(entry.id, "/edit")) aria-label={ "Edit " (entry.title) } { "Edit" }
                    }
                }
                @if memory.row(found.space, entry.id)?.conflicted {
                    .message.warn { p { "This is one side of a conflict. " a href=(visit.entry_url(entry.id, "/resolve")) { "Compare the versions" } } }
                }
                (prose(visit, entry, &memory.links_of(found)?, 2))
                (meta(found))
            }
        }
    })
}
