//! The entries that need a look, as far as the wiki alone can tell.

use std::collections::{BTreeSet, HashMap};

use mnemo_entry::{Entry, EntryId, ParseError, Space, Timestamp, words};
use mnemo_index::Row;
use mnemo_screen::Matter;

use crate::clash::Gist;
use crate::{Error, Found, Memory, duplicates};

/// An entry is compared with this many earlier ones for each of its words. That keeps the work linear.
const MOST_MET: usize = 24;
const QUIET_MILLIS: i64 = 14 * 86_400_000;
const DONE: [&str; 7] = [
    "done",
    "complete",
    "completed",
    "finished",
    "shipped",
    "merged",
    "closed",
];

words! {
    /// Why an entry needs a look, the most pressing first.
    #[non_exhaustive]
    Reason, "a reason", {
        /// The code has moved on from it.
        Stale = "stale",
        /// Another entry seems to say otherwise.
        Clashing = "clashing",
        /// The team reads it, and it is about a person.
        Private = "private",
        /// Another entry says nearly the same.
        Duplicate = "duplicate",
        /// It is the log of work that has ended.
        Diary = "finished diary",
        /// No chat has had it.
        Unused = "never used",
    }
}

/// One entry that needs a look.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Chore {
    /// Why.
    pub reason: Reason,
    /// The entry.
    pub entry: Row,
    /// What speaks for that.
    pub evidence: String,
    /// The entry that it clashes with or repeats, which could take its place.
    pub other: Option<Row>,
}

impl Chore {
    /// A chore that concerns no other entry.
    pub fn new(reason: Reason, entry: Row, evidence: &str) -> Self {
        Self {
            reason,
            entry,
            evidence: evidence.to_owned(),
            other: None,
        }
    }

    /// The most pressing first, and each entry for its first reason only.
    pub fn ranked(mut chores: Vec<Self>) -> Vec<Self> {
        let mut met = BTreeSet::new();
        chores.sort_by_key(|chore| chore.reason);
        chores.retain(|chore| met.insert(chore.entry.id));
        chores
    }
}

impl Memory {
    /// What clashes, is private, repeats itself or is a finished diary. A session adds what only a machine knows.
    pub fn chores(&self) -> Result<Vec<Chore>, Error> {
        let mut entries = self
            .export(&self.filter())?
            .collect::<Result<Vec<Found>, _>>()?;
        entries.sort_by_key(|found| found.entry().updated);
        let rows: HashMap<EntryId, Row> = self
            .list_again(&self.filter())?
            .into_iter()
            .map(|row| (row.id, row))
            .collect();
        let mut chores = Vec::new();
        let mut add = |reason, found: &Found, evidence: &str, other: Option<&Found>| {
            let row = |found: &Found| rows.get(&found.entry().id).cloned();
            chores.extend(row(found).map(|entry| Chore {
                other: other.and_then(row),
                ..Chore::new(reason, entry, evidence)
            }));
        };
        for found in &entries {
            let (entry, matters) = (found.entry(), found.entry().matters());
            if rows.get(&entry.id).is_some_and(|row| row.conflicted) {
                add(
                    Reason::Clashing,
                    found,
                    "two edits of it could not be merged, and a person must pick one",
                    None,
                );
            }
            if let Some(matter) = matters
                .iter()
                .find(|matter| matter.is_about_a_person() && found.space == Space::Project)
            {
                add(
                    Reason::Private,
                    found,
                    &format!("the team reads it, and it is about {matter}"),
                    None,
                );
            }
            if let Some(evidence) = finished(entry, matters.contains(&Matter::Diary), self.now()) {
                add(Reason::Diary, found, &evidence, None);
            }
        }
        for (older, newer, evidence) in clashes(&entries) {
            add(
                Reason::Clashing,
                older,
                &format!("{evidence}; the other is newer"),
                Some(newer),
            );
        }
        for group in duplicates(&entries) {
            group.others.iter().for_each(|other| {
                add(
                    Reason::Duplicate,
                    other,
                    "the other says nearly the same",
                    Some(group.keep),
                )
            });
        }
        Ok(Chore::ranked(chores))
    }
}

/// `entries` are in the order of their dates.
fn clashes(entries: &[Found]) -> Vec<(&Found, &Found, String)> {
    let gists: Vec<Gist> = entries
        .iter()
        .map(|found| Gist::of(found.entry()))
        .collect();
    let (mut with_word, mut found) = (HashMap::<String, Vec<usize>>::new(), Vec::new());
    for (at, gist) in gists.iter().enumerate() {
        let mut met: BTreeSet<usize> = BTreeSet::new();
        for word in gist
            .title
            .iter()
            .cloned()
            .chain(gist.rivals.iter().map(|(group, _)| group.to_string()))
        {
            let earlier = with_word.entry(word).or_default();
            met.extend(
                earlier
                    .iter()
                    .rev()
                    .take(MOST_MET)
                    .filter(|earlier| **earlier != at),
            );
            earlier.push(at);
        }
        for earlier in met {
            let (older, newer): (&Found, &Found) = (&entries[earlier], &entries[at]);
            let (old, new) = (older.entry(), newer.entry());
            let meet = old.agent == new.agent
                && (old.area == new.area || old.area.is_none() || new.area.is_none())
                && !old.is_part();
            found.extend(
                gists[earlier]
                    .clash(gist)
                    .filter(|_| meet)
                    .map(|evidence| (older, newer, evidence)),
            );
        }
    }
    found
}

/// Why it is the log of work that has ended.
fn finished(entry: &Entry, is_diary: bool, now: Timestamp) -> Option<String> {
    let head = format!("{} {}", entry.title, entry.summary());
    let dates = entry
        .text()
        .split(|letter: char| !letter.is_ascii_digit() && letter != '-')
        .filter(|word| word.len() == 10);
    let last = dates
        .filter_map(|date| date.parse::<Timestamp>().ok())
        .filter(|date| *date <= now)
        .max();
    let mut words = head.split(|letter: char| !letter.is_alphabetic());
    // In capitals it is a status, and else it may be any sentence's verb.
    let done = words.find(|word| {
        DONE.contains(&word.to_lowercase().as_str())
            && (is_diary || !word.contains(char::is_lowercase))
    });
    let last = last.unwrap_or(entry.updated);
    match done {
        _ if entry.pinned || entry.entry_type == Some(mnemo_entry::EntryType::Feedback) => None,
        Some(word) => Some(format!("it is a log of work, and says \"{word}\"")),
        None => (is_diary && now.millis() - last.millis() > QUIET_MILLIS)
            .then(|| format!("it is a diary that ends on {}", last.date())),
    }
}
