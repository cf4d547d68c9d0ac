//! How two entries that say nearly the same differ, and the way to merge them.

use maud::{Markup, html};
use mnemo_entry::Entry;
use mnemo_orchestrator::Found;
use mnemo_wiki::name_matters;

use crate::pages::diff;
use crate::pages::visit::Visit;

pub(super) fn difference(kept: &Found, duplicate: &Found) -> Markup {
    let sides = [duplicate, kept].map(|found| format!("only in {}", found.label()));
    labelled(sides, duplicate.entry(), kept.entry())
}

fn labelled([removed, added]: [String; 2], old: &Entry, new: &Entry) -> Markup {
    html! {
        p.legend { del { "− " (removed) } ins { "+ " (added) } }
        (diff::entries(Some(old), new))
    }
}

/// Opens the editor on both entries as they are now.
pub(super) fn merge_button(visit: &Visit<'_>, kept: &Found, duplicate: &Found) -> Markup {
    let query = format!(
        "/edit?revision={}&duplicate={}&seen={}",
        kept.version.revision,
        duplicate.entry().id,
        duplicate.version.revision
    );
    html! {
        @if visit.may_change(kept) && visit.may_change(duplicate) && kept.may_take_text_of(duplicate) {
            a.button.primary href=(visit.entry_url(kept.entry().id, &query)) { "Merge into one" }
        }
    }
}

/// What stands above the editor. `typed` is the form's text, once a save has failed.
pub(super) fn preface(kept: &Found, duplicate: &Found, typed: Option<&Entry>) -> Markup {
    let (label, matters) = (duplicate.label(), duplicate.entry().unallowed_matters());
    html! {
        @if kept.space != duplicate.space {
            .message.warn { p {
                strong { (label) " is personal, and the team reads " (kept.label()) "." }
                @if !matters.is_empty() { " It holds " (name_matters(&matters)) "." }
                " Take out what the team should not read, then choose Save and share with the team."
            } }
        }
        section.card {
            h2 { "Saving retires " (label) }
            p { "The form starts with the lines of both entries. Take out what it says twice. Links to " (label) " will lead here, and one Undo restores both." }
            @match typed {
                Some(typed) => (labelled([format!("only in {label}"), "only in your text".to_owned()], duplicate.entry(), typed)),
                None => (difference(kept, duplicate)),
            }
        }
    }
}
