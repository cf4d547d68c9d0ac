//! Entries that say the same thing.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use mnemo_entry::{Entry, EntryId, Space};
use mnemo_index::Gist;

use crate::similarity::{Limits, Overlap, Pool};
use crate::{Found, Memory};

/// The share of their words that two entries must have in common.
const ALIKE: f64 = 0.55;
/// The same, for two whose titles say the same. If that is which tool to use, the titles are enough.
const ALIKE_NAMESAKES: f64 = 0.35;

const LIMITS: Limits = Limits {
    features: 32,
    per_feature: 32,
    candidates: 8,
};

/// Entries that say nearly the same.
#[derive(Debug, Clone)]
pub struct Duplicates<'a> {
    /// The one to keep: a team entry before a personal one, then a pinned one, then the newest.
    pub keep: &'a Found,
    /// Those that it can supersede. Each is like `keep` itself, and shows nowhere that `keep` does not.
    pub others: Vec<&'a Found>,
}

impl Memory {
    /// The [`duplicates`] among `entries`, without those that a verdict says are none.
    pub fn open_duplicates<'a>(&self, entries: &'a [Found]) -> Vec<Duplicates<'a>> {
        let mut groups = duplicates(entries);
        for Duplicates { keep, others } in &mut groups {
            others.retain(|other| !self.has_verdict_on_pair(keep, other));
        }
        groups.retain(|group| !group.others.is_empty());
        groups
    }
}

/// Groups the near-duplicates among `entries`. Parts of one file, and entries in a conflict, are none.
pub fn duplicates(entries: &[Found]) -> Vec<Duplicates<'_>> {
    let pages: HashSet<EntryId> = entries
        .iter()
        .filter_map(|found| found.entry().parent)
        .collect();
    let must_stay = |entry: &Entry| entry.external || pages.contains(&entry.id);
    let entries = best_to_keep_first(entries, must_stay);
    let words = numbered_words(&entries);

    let mut pool = Pool::new(LIMITS);
    let mut groups: Vec<(Duplicates, &BTreeSet<usize>, Gist)> = Vec::new();
    let mut files_in_group = HashSet::new();
    for (found, own) in entries.into_iter().zip(&words) {
        let (entry, gist) = (found.entry(), Gist::of(found.entry()));
        let file = entry
            .provenance
            .as_ref()
            .map(|source| (&source.origin, &source.file));
        let fits = |group: &usize| {
            let (Duplicates { keep, .. }, theirs, their_gist) = &groups[*group];
            !must_stay(entry)
                && stands_in_for(keep, found)
                && file.is_none_or(|file| !files_in_group.contains(&(*group, file)))
                && (has_text_of(keep.entry(), entry)
                    || are_alike(their_gist, &gist, Overlap::between(own, theirs)))
        };
        let joined = pool.candidates(own).into_iter().find(fits);
        files_in_group.extend(file.map(|file| (joined.unwrap_or(groups.len()), file)));
        if let Some(group) = joined {
            groups[group].0.others.push(found);
        } else {
            pool.add(groups.len(), own);
            let (keep, others) = (found, Vec::new());
            groups.push((Duplicates { keep, others }, own, gist));
        }
    }
    let groups = groups.into_iter().map(|(group, ..)| group);
    groups.filter(|group| !group.others.is_empty()).collect()
}

/// The entries that are in no conflict. The first of a group is the one to keep.
fn best_to_keep_first(entries: &[Found], must_stay: impl Fn(&Entry) -> bool) -> Vec<&Found> {
    let in_conflict: HashSet<EntryId> = entries
        .iter()
        .filter_map(|found| found.entry().conflict_of)
        .collect();
    let mut entries: Vec<&Found> = entries.iter().collect();
    entries.retain(|found| {
        found.entry().conflict_of.is_none() && !in_conflict.contains(&found.entry().id)
    });
    entries.sort_by_cached_key(|found| {
        let entry = found.entry();
        let reach = (
            found.space != Space::Project,
            entry.area.is_some(),
            entry.project.is_some(),
        );
        (
            reach,
            !must_stay(entry),
            entry.unreviewed,
            !entry.pinned,
            Reverse(entry.updated),
            entry.key.clone(),
        )
    });
    entries
}

/// Each entry's words as numbers, which are quicker to compare.
fn numbered_words(entries: &[&Found]) -> Vec<BTreeSet<usize>> {
    let mut numbers = HashMap::new();
    let mut number = |word| {
        let next = numbers.len();
        *numbers.entry(word).or_insert(next)
    };
    let numbered = entries.iter().map(|found| {
        let entry = found.entry();
        let words = mnemo_index::terms(&format!("{}\n{}", entry.title, entry.text()));
        words.into_iter().map(&mut number).collect()
    });
    numbered.collect()
}

/// Whether every chat that sees `other` sees `keep` too.
fn stands_in_for(keep: &Found, other: &Found) -> bool {
    let everywhere =
        |found: &Found| found.space == Space::Personal && found.entry().project.is_none();
    let (kept, entry) = (keep.entry(), other.entry());
    keep.shared == other.shared
        && kept.agent == entry.agent
        && (kept.area.is_none() || kept.area == entry.area)
        && (everywhere(keep) || !everywhere(other))
}

fn has_text_of(one: &Entry, other: &Entry) -> bool {
    one.text() == other.text() && !one.text().is_empty()
}

fn are_alike(one: &Gist, other: &Gist, words: Overlap) -> bool {
    let needed = match one.has_title_of(other) {
        true if one.picks_a_tool() => 0.0,
        true => ALIKE_NAMESAKES,
        false => ALIKE,
    };
    // Of two that clash, the one that was changed last need not be the true one.
    words.of_both() >= needed && !one.is_sibling_of(other) && one.clash(other).is_none()
}
