//! Which entry each page of a commit is.

use std::collections::{HashMap, HashSet};

use mnemo_entry::EntryId;

use super::files::{CommitFiles, Found};
use crate::catalog::Catalog;
use crate::history::Commit;

type Rule<'a> = &'a dyn Fn(&Found) -> Option<EntryId>;

fn of_path(path: &str) -> EntryId {
    EntryId::derived(&[b"wiki page", path.as_bytes()])
}

/// The id of each of `reading.pages`. Each rule is tried on all pages before the next one, so that
/// a page that stayed where it was keeps its id before any copy of it can claim that.
pub(super) fn of_pages(catalog: &Catalog, commit: &Commit, reading: &CommitFiles) -> Vec<EntryId> {
    let has_no_page = |id: &EntryId| {
        reading.vacated.contains_key(id)
            || catalog.heads.get(id).is_none_or(|head| head.file.is_none())
    };
    let by_blob: HashMap<&str, EntryId> = (reading.vacated.iter())
        .map(|(id, blob)| (blob.as_str(), *id))
        .collect();
    let rules: [Rule<'_>; 6] = [
        // It stayed.
        &|page| {
            page.owner
                .filter(|owner| page.stated.is_none_or(|id| id == *owner))
        },
        // It was renamed, or came back.
        &|page| {
            page.stated
                .filter(|id| catalog.heads.contains_key(id) && has_no_page(id))
        },
        // Its id was mistyped, unless its entry left and a new one took the name.
        &|page| {
            page.owner
                .filter(|owner| !reading.tombstones.contains_key(owner))
        },
        // It was renamed, and has no id of its own to show.
        &|page| by_blob.get(page.blob.as_str()).copied(),
        // It is new.
        &|page| page.stated.filter(has_no_page),
        // It is a copy, or a person wrote it.
        &|page| Some(of_path(&page.path)).filter(has_no_page),
    ];
    let mut ids = vec![None; reading.pages.len()];
    let mut claimed = HashSet::new();
    for rule in rules {
        for (id, page) in ids.iter_mut().zip(&reading.pages) {
            if id.is_none() {
                *id = rule(page).filter(|id| claimed.insert(*id));
            }
        }
    }
    let fresh = |page: &Found| EntryId::derived(&[page.path.as_bytes(), commit.id.as_bytes()]);
    let pages = ids.into_iter().zip(&reading.pages);
    pages
        .map(|(id, page)| id.unwrap_or_else(|| fresh(page)))
        .collect()
}
