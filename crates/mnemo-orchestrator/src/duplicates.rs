//! Entries that say the same thing.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use mnemo_entry::{Entry, EntryId, Space, text};
use mnemo_index::Row;

use crate::{Error, Found, Memory};

/// The share of their words that two entries must have in common.
const ALIKE: f64 = 0.55;
/// The same, for two with one title.
const ALIKE_NAMESAKES: f64 = 0.35;

// An entry is looked up by this many of its rarest words, meets this many groups for each, and is
// compared with the best few. These bounds keep the work linear.
const MOST_WORDS: usize = 32;
const MOST_MET: usize = 32;
const MOST_COMPARED: usize = 8;

/// Entries that say nearly the same.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Duplicates<'a> {
    /// The one to keep: a team entry before a personal one, then a pinned one, then the newest.
    pub keep: &'a Found,
    /// Those that it can supersede. Each is like `keep` itself, and shows nowhere that `keep` does not.
    pub others: Vec<&'a Found>,
}

/// Groups the near-duplicates among `entries`. Parts of one file, and entries in a conflict, are none.
pub fn duplicates(entries: &[Found]) -> Vec<Duplicates<'_>> {
    let in_conflict: HashSet<EntryId> = entries
        .iter()
        .filter_map(|found| found.entry().conflict_of)
        .collect();
    let pages: HashSet<EntryId> = entries
        .iter()
        .filter_map(|found| found.entry().parent)
        .collect();
    let must_stay = |entry: &Entry| entry.external || pages.contains(&entry.id);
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

    let (words, vocabulary) = numbered_words(&entries);
    let mut groups: Vec<(Duplicates, &[usize])> = Vec::new();
    let mut groups_with_word = vec![Vec::new(); vocabulary];
    let mut files_in_group = HashSet::new();
    for (found, own) in entries.iter().zip(&words) {
        let entry = found.entry();
        let file = entry
            .provenance
            .as_ref()
            .map(|source| (&source.origin, &source.file));
        let fits = |at: &usize| {
            let (Duplicates { keep, .. }, theirs) = &groups[*at];
            let shared = own
                .iter()
                .filter(|word| theirs.binary_search(word).is_ok())
                .count();
            stands_in_for(keep, found)
                && file.is_none_or(|file| !files_in_group.contains(&(*at, file)))
                && share_enough(keep.entry(), entry, shared, own.len() + theirs.len())
        };
        let joined = likeliest(own, &groups_with_word)
            .filter(|_| !must_stay(entry))
            .find(fits);
        files_in_group.extend(file.map(|file| (joined.unwrap_or(groups.len()), file)));
        if let Some(at) = joined {
            groups[at].0.others.push(found);
        } else {
            own.iter()
                .for_each(|word| groups_with_word[*word].push(groups.len()));
            groups.push((
                Duplicates {
                    keep: found,
                    others: Vec::new(),
                },
                own,
            ));
        }
    }
    groups
        .into_iter()
        .map(|(group, _)| group)
        .filter(|group| !group.others.is_empty())
        .collect()
}

/// Each entry's words as sorted numbers, and how many different words there are.
fn numbered_words(entries: &[&Found]) -> (Vec<Vec<usize>>, usize) {
    let mut numbers = HashMap::new();
    let numbered = entries.iter().map(|found| {
        let number = |word| {
            let next = numbers.len();
            *numbers.entry(word).or_insert(next)
        };
        let mut words: Vec<usize> = terms(found.entry()).into_iter().map(number).collect();
        words.sort_unstable();
        words.dedup();
        words
    });
    (numbered.collect(), numbers.len())
}

/// The groups that share most of these words' rarest.
fn likeliest(
    words: &[usize],
    groups_with_word: &[Vec<usize>],
) -> impl Iterator<Item = usize> + use<> {
    let mut lists: Vec<&Vec<usize>> = words
        .iter()
        .map(|word| &groups_with_word[*word])
        .filter(|list| !list.is_empty())
        .collect();
    lists.sort_by_key(|list| list.len());
    let mut scores: HashMap<usize, usize> = HashMap::new();
    for list in lists.into_iter().take(MOST_WORDS) {
        for group in list.iter().rev().take(MOST_MET) {
            *scores.entry(*group).or_default() += 1 + MOST_MET / list.len();
        }
    }
    let mut best: Vec<_> = scores
        .into_iter()
        .map(|(group, score)| (Reverse(score), group))
        .collect();
    best.sort_unstable();
    best.into_iter().take(MOST_COMPARED).map(|(_, group)| group)
}

/// Whether every chat that sees `other` sees `keep` too.
fn stands_in_for(keep: &Found, other: &Found) -> bool {
    let everywhere =
        |found: &Found| found.space == Space::Personal && found.entry().project.is_none();
    let (kept, entry) = (keep.entry(), other.entry());
    kept.agent == entry.agent
        && (kept.area.is_none() || kept.area == entry.area)
        && (everywhere(keep) || !everywhere(other))
}

impl Memory {
    /// The other entries that say nearly what this one does, without those of another subagent.
    pub fn near_duplicates(&self, space: Space, id: EntryId) -> Result<Vec<Row>, Error> {
        self.level()?;
        let Some(found) = self.get(space, id)? else {
            return Ok(Vec::new());
        };
        let entry = found.entry();
        let mut filter = self.filter();
        filter.limit = Some(6);
        let query = format!("{} {}", entry.title, text::one_line(entry.text(), 400));
        let mut alike = Vec::new();
        for hit in self.query(|index| index.search(&query, &filter))? {
            let other = self.get(hit.row.space, hit.row.id)?.filter(|_| {
                hit.row.id != id && (hit.row.agent.is_none() || hit.row.agent == entry.agent)
            });
            if other.is_some_and(|other| are_alike(entry, other.entry())) {
                alike.push(hit.row);
            }
        }
        Ok(alike)
    }
}

fn are_alike(one: &Entry, other: &Entry) -> bool {
    let [ours, theirs] = [one, other].map(|entry| HashSet::<String>::from_iter(terms(entry)));
    share_enough(
        one,
        other,
        ours.intersection(&theirs).count(),
        ours.len() + theirs.len(),
    )
}

/// `total` counts the `shared` words twice.
fn share_enough(one: &Entry, other: &Entry, shared: usize, total: usize) -> bool {
    let needed = if one.title.eq_ignore_ascii_case(&other.title) {
        ALIKE_NAMESAKES
    } else {
        ALIKE
    };
    (one.text() == other.text() && !one.text().is_empty())
        || shared as f64 >= needed * (total - shared).max(1) as f64
}

fn terms(entry: &Entry) -> Vec<String> {
    mnemo_index::terms(&format!("{}\n{}", entry.title, entry.text()))
}
