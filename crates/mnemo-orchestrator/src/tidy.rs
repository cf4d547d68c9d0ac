//! The entries that need a look, as far as the wiki alone can tell.

use std::collections::{BTreeSet, HashMap};

use mnemo_entry::{Entry, EntryId, Finding, ParseError, Space, Timestamp, words};
use mnemo_index::Row;
use mnemo_screen::Matter;

use crate::{Error, Found, Memory};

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
        /// It has a version for a branch that may never be merged.
        Unmerged = "unmerged",
        /// The team reads it, and it is about a person.
        Private = "private",
        /// Another entry says nearly the same.
        Duplicate = "duplicate",
        /// It seems to forbid a command that it does not stop.
        Unenforced = "unenforced",
        /// It is the log of work that has ended.
        Diary = "finished diary",
        /// It stops commands, and agents nearly always go on.
        Passed = "often passed",
        /// No chat has had it.
        Unused = "never used",
    }
}

/// One entry that needs a look.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct TidyItem {
    /// Why.
    pub reason: Reason,
    /// The entry.
    pub entry: Row,
    /// What speaks for that.
    pub evidence: String,
    /// The entry that it clashes with or repeats, which could take its place.
    pub other: Option<Row>,
    /// The branch whose version needs the look.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

impl TidyItem {
    /// An item that concerns no other entry.
    pub fn new(reason: Reason, entry: Row, evidence: &str) -> Self {
        Self {
            reason,
            entry,
            evidence: evidence.to_owned(),
            other: None,
            branch: None,
        }
    }

    /// The most pressing first, and each entry for its first reason only. The versions in a conflict are one entry.
    pub fn ranked(mut items: Vec<Self>) -> Vec<Self> {
        let mut met = BTreeSet::new();
        items.sort_by_key(|item| (item.reason, item.entry.conflict_of.is_some()));
        items.retain(|item| met.insert(item.entry.conflict_of.unwrap_or(item.entry.id)));
        items
    }
}

impl Memory {
    /// What clashes, is private, repeats itself or is a finished diary, and has no verdict. A session adds what only a machine knows.
    pub fn tidy_items(&self) -> Result<Vec<TidyItem>, Error> {
        let mut entries = self
            .export(&self.filter())?
            .collect::<Result<Vec<Found>, _>>()?;
        entries.sort_by_key(|found| found.entry().updated);
        let rows: HashMap<EntryId, Row> = self
            .list_without_refresh(&self.filter())?
            .into_iter()
            .map(|row| (row.id, row))
            .collect();
        let mut items = Vec::new();
        let mut add = |reason, found: &Found, evidence: &str, other: Option<&Found>| {
            let row = |found: &Found| rows.get(&found.entry().id).cloned();
            items.extend(row(found).map(|entry| TidyItem {
                other: other.and_then(row),
                ..TidyItem::new(reason, entry, evidence)
            }));
        };
        for found in &entries {
            let is_conflicted = rows
                .get(&found.entry().id)
                .is_some_and(|row| row.conflicted);
            if let Some((reason, evidence)) = own_reason(self, found, is_conflicted) {
                add(reason, found, &evidence, None);
            }
        }
        let listed = entries
            .iter()
            .filter_map(|found| Some((found, rows.get(&found.entry().id)?)));
        let (listed, their_rows): (Vec<&Found>, Vec<&Row>) = listed.unzip();
        for (older, rivals) in listed.into_iter().zip(self.newer_rivals(&their_rows)?) {
            if let Some(newer) = rivals.first() {
                let evidence = format!("{}; the other is newer", newer.clash);
                add(Reason::Clashing, older, &evidence, Some(&newer.found));
            }
        }
        for group in self.open_duplicates(&entries) {
            group.others.iter().for_each(|other| {
                add(
                    Reason::Duplicate,
                    other,
                    "the other says nearly the same",
                    Some(group.keep),
                )
            });
        }
        Ok(TidyItem::ranked(items))
    }
}

/// The most pressing reason that concerns no other entry, with its evidence.
fn own_reason(memory: &Memory, found: &Found, is_conflicted: bool) -> Option<(Reason, String)> {
    if is_conflicted {
        let evidence = "two edits of it could not be merged, and a person must pick one";
        return Some((Reason::Clashing, evidence.to_owned()));
    }
    let matters = found.entry().matters();
    if let Some(matter) = private_among(found, &matters)
        && !memory.has_verdict(found, Finding::Private)
    {
        return Some((
            Reason::Private,
            format!("the team reads it, and it is about {matter}"),
        ));
    }
    if let Some(evidence) = memory.unenforced(found)
        && !memory.has_verdict(found, Finding::Ban)
    {
        return Some((Reason::Unenforced, evidence));
    }
    let evidence = finished(
        found.entry(),
        matters.contains(&Matter::Diary),
        memory.now(),
    )?;
    (!memory.has_verdict(found, Finding::Unwanted)).then_some((Reason::Diary, evidence))
}

/// Which of an entry's `matters` is about a person, if the team reads it.
pub(crate) fn private_among(found: &Found, matters: &[Matter]) -> Option<Matter> {
    let matter = matters.iter().find(|matter| matter.is_about_a_person());
    matter.copied().filter(|_| found.space == Space::Project)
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
    // Outside a diary, only a word in capitals is a status: "merged" may be the verb of any sentence.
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
