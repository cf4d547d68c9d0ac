//! Entries shown as the sections of one page.

use std::collections::{HashMap, HashSet};

use maud::{Markup, html};
use mnemo_entry::links::{self, Targets};
use mnemo_entry::{Entry, EntryId, Space, note};
use mnemo_orchestrator::{Found, Memory};

use super::entry::{meta, prose};
use crate::Problem;
use crate::visit::Visit;

/// Renders `sections`, which are all in `space`.
pub(super) fn sections(
    visit: &Visit<'_>,
    memory: &Memory,
    space: Space,
    sections: &[Found],
) -> Result<Markup, Problem> {
    let has_links = sections
        .iter()
        .any(|found| !links::find(&found.entry().body).is_empty());
    let linkable = if has_links {
        Linkable::from_space(memory, space)?
    } else {
        Linkable::default()
    };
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
                (prose(visit, entry, linkable.resolve(entry), 2))
                (meta(found))
            }
        }
    })
}

/// What a space's entries may link to. `Memory::read` would list the whole wiki again for each section.
#[derive(Default)]
struct Linkable {
    live: HashSet<EntryId>,
    names: Targets<EntryId>,
}

impl Linkable {
    fn from_space(memory: &Memory, space: Space) -> Result<Self, Problem> {
        let mut filter = memory.filter();
        // A team entry never links to a personal one.
        filter.space = (space == Space::Project).then_some(space);
        let rows = memory.list_again(&filter)?;
        let mut names = Targets::default();
        rows.iter().for_each(|row| names.insert(&row.name, row.id));
        for row in &rows {
            let key = row.key.as_ref().map(ToString::to_string);
            let stem = row.source_file.as_deref().and_then(note::markdown_stem);
            key.as_deref()
                .into_iter()
                .chain(stem)
                .for_each(|alias| names.insert(alias, row.id));
        }
        Ok(Self {
            live: rows.iter().map(|row| row.id).collect(),
            names,
        })
    }

    fn resolve(&self, entry: &Entry) -> HashMap<String, EntryId> {
        let resolved = links::find(&entry.body).into_iter().filter_map(|link| {
            let known = entry
                .links
                .get(&link.target)
                .filter(|id| self.live.contains(id));
            let id = known
                .copied()
                .or_else(|| self.names.resolve(&link.target))?;
            Some((link.target, id))
        });
        resolved.collect()
    }
}
