//! The merge of two edits of an entry that has versions: the default state and each version on its own.

use std::collections::BTreeSet;

use super::change::{merged_id, new_id};
use super::{BranchVersion, Branched};
use crate::merge::merge_states;
use crate::{Entry, State};

impl Branched {
    /// [`Entry::merged`] for stored entries. `None` if their default states clash.
    pub(crate) fn merged(base: Option<&Entry>, ours: &Entry, theirs: &Entry) -> Option<Entry> {
        let unborn = || ours.tombstone(State::Undone, ours.created);
        let base = base.cloned().unwrap_or_else(unborn);
        let [base, ours, theirs] = [base, ours.clone(), theirs.clone()].map(Self::of);
        let default = merge_states(&base.default, &ours.default, &theirs.default)?;
        Some(Self::joined(default, [&base, &ours, &theirs]))
    }

    /// [`Entry::with_changes_of`] for stored entries.
    pub(crate) fn mixed(ours: &Entry, base: &Entry, theirs: &Entry) -> Entry {
        let sides = [base, ours, theirs].map(|it| Self::of(it.clone()));
        let [base, ours, theirs] = sides.each_ref().map(|it| &it.default);
        let default = if [base, ours, theirs].into_iter().all(Entry::is_live) {
            ours.with_changes_of(base, theirs)
        } else {
            merge_states(base, ours, theirs).unwrap_or_else(|| ours.clone())
        };
        Self::joined(default, sides.each_ref())
    }

    /// `default`, with what two sides made of the versions of their base.
    fn joined(default: Entry, sides @ [_, ours, theirs]: [&Self; 3]) -> Entry {
        let all = || ours.versions.iter().chain(&theirs.versions);
        let ids = BTreeSet::from_iter(all().map(|it| &it.branch.id));
        let mut joined = Self {
            default,
            versions: Vec::new(),
        };
        for id in &ids {
            let find = |side: &Self| {
                side.versions
                    .iter()
                    .find(|it| it.branch.id == **id)
                    .cloned()
            };
            match sides.map(find) {
                [was, Some(mine), Some(other)] => {
                    joined.versions.extend(both_kept(was.as_ref(), mine, other));
                }
                [None, mine, other] => joined.versions.extend(mine.or(other)),
                // A merge or a drop is about the earlier words, so new words outlast it.
                [Some(was), mine, other] => {
                    let revised = mine.or(other).filter(|it| !it.tells_the_same(&was));
                    let is_merged = ids.contains(&merged_id(id));
                    let kept = revised.map(|it| if is_merged { on_top_of(&was, it) } else { it });
                    joined.versions.extend(kept);
                }
            }
        }
        joined.sort();
        joined.into_entry()
    }
}

/// One version with both sides' edits. If they clash there are two, and a checkout that has the branch says so.
fn both_kept(
    was: Option<&BranchVersion>,
    mine: BranchVersion,
    other: BranchVersion,
) -> Vec<BranchVersion> {
    if was == Some(&other) {
        return vec![mine];
    }
    let Some(was) = was.filter(|was| **was != mine) else {
        return vec![other];
    };
    let [base, ours, theirs] = [was, &mine, &other].map(|it| &it.change.entry);
    match merge_states(base, ours, theirs) {
        Some(entry) => {
            let is_only_mine = other.tells_the_same(was) && other.branch == was.branch;
            let mut both = if is_only_mine { mine } else { other };
            both.change.entry = entry;
            vec![both]
        }
        None => {
            let mut mine = on_top_of(was, mine);
            mine.order = other.order.saturating_add(1);
            vec![other, mine]
        }
    }
}

/// `revised` as a version of its own, with only what it changed in `was`.
fn on_top_of(was: &BranchVersion, mut revised: BranchVersion) -> BranchVersion {
    let words = revised.change.entry.words_hash();
    revised.branch.id = new_id(&format!("{} {words}", was.branch.id));
    revised.change.base = Some(was.change.entry.clone()).filter(Entry::is_live);
    revised
}
