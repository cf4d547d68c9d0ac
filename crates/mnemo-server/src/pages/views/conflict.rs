//! The versions of an entry, side by side.

use maud::html;
use mnemo_orchestrator::Found;

use super::entry_parts::subhead;
use crate::pages::layout::Place;
use crate::pages::parts::{moment, nothing};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response, diff};

pub(crate) fn page(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let memory = visit.memory()?;
    let document = memory.read(name)?;
    let mut versions = memory.other_versions(&document.found)?;
    versions.push(document.found.clone());
    versions.sort_by_key(|found| (found.entry().conflict_of.is_some(), found.entry().updated));
    let texts: Vec<String> = versions
        .iter()
        .map(|found| found.entry().as_lines())
        .collect();
    let content = html! {
        (subhead(visit, &document.found, "Resolve the conflict"))
        @if let [first, second, ..] = texts.as_slice() {
            p.lead { "Keep one version. It decides the lines that clash, and edits to other lines stay. To combine the clashing lines, edit one version first." }
            .versions {
                @for (position, (found, text)) in versions.iter().zip(&texts).enumerate() {
                    section.card {
                        h2 { (found.editor) " " span.key { (found.label()) } }
                        .meta { (moment(found.entry().updated)) }
                        (diff::beside(text, if position == 0 { second } else { first }))
                        @if visit.may_edit(found.space) {
                            (visit.entry_form(found, "/resolve", &html! {
                                input type="hidden" name="others" value=(stamp_of_others(found, &versions));
                                .actions {
                                    button.primary { "Keep this version" }
                                    @if visit.may_change(found) { a.button href=(visit.entry_url(found.entry().id, "/edit")) { "Edit" } }
                                }
                            }))
                        }
                    }
                }
            }
        } @else {
            (nothing("No conflict", "this entry has one version"))
        }
    };
    Ok(visit.page(Place::Conflicts, "Resolve the conflict", &content))
}

fn stamp_of_others(kept: &Found, versions: &[Found]) -> String {
    let mut others: Vec<Found> = versions
        .iter()
        .filter(|other| *other != kept)
        .cloned()
        .collect();
    others.sort_by_key(|other| other.entry().key.clone());
    Found::stamp(&others)
}
