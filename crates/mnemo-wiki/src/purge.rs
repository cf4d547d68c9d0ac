//! The one exception to an append-only history: a text that must not stay in it.
//!
//! [`Purge::rewrite`] is the rule, which every back end shares, as [`stage`](crate::stage) is for a write.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use mnemo_entry::purge::{MARK, PurgedText};
use mnemo_entry::{Author, Entry, EntryId, Form, Key, State, Timestamp};
use mnemo_screen::Screenable;
use serde::{Deserialize, Serialize};

use crate::{Action, Change, Code, PurgeRecord, Revision, Version};

/// A request to take texts out of every revision of a wiki.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Purge {
    /// What goes.
    pub texts: Vec<PurgedText>,
    /// Who asks, and when.
    pub change: Change,
    /// Whether only to report.
    pub dry_run: bool,
    /// For a copy of another wiki. Its revisions change in place, and nothing is added for a sync to push.
    pub replica: Option<Replica>,
}

/// How a copy follows a purge of the wiki that it syncs with.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Replica {
    /// The entries that the purge changed there.
    pub named: BTreeSet<EntryId>,
    /// Their purged revisions, for those whose text could not be told by comparing.
    pub revisions: Vec<Version>,
    /// Entries to leave as they are.
    pub spared: BTreeSet<EntryId>,
    /// Entries with unpushed work, to set aside before they change.
    pub unpushed: BTreeSet<EntryId>,
}

/// What a purge changed, or would change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct PurgeReport {
    /// How many revisions had the text.
    pub revisions: usize,
    /// Their entries.
    pub entries: Vec<PurgedEntry>,
    /// Other files of the wiki that had it.
    pub files: Vec<String>,
    /// The files in which unpushed work is kept as it was, with the text.
    pub set_aside: Vec<String>,
    /// Places that may still have the text, and what to do about each.
    pub remaining: Vec<String>,
}

/// One entry of a [`PurgeReport`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PurgedEntry {
    /// The entry.
    pub id: EntryId,
    /// Its key.
    pub key: Option<Key>,
    /// How many of its revisions had the text.
    pub revisions: usize,
    /// Whether the current one did.
    pub current: bool,
}

impl PurgeReport {
    /// Whether the text was nowhere.
    pub fn is_empty(&self) -> bool {
        self.revisions == 0 && self.files.is_empty()
    }
}

/// A history after a purge.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Rewritten {
    /// One for each earlier revision, in the same order.
    pub versions: Vec<Version>,
    /// What follows them: a write of each live entry that changed, so that every client pulls it, and last the record.
    pub added: Vec<Version>,
    /// What changed.
    pub report: PurgeReport,
}

impl Purge {
    /// A purge of `texts` by `actor`, with the receipt `code`.
    pub fn new(texts: Vec<PurgedText>, code: Code, actor: Author, at: Timestamp) -> Self {
        let mut purge = Self {
            texts,
            change: Change::new(code.into(), Action::Purge, actor, at),
            dry_run: false,
            replica: None,
        };
        let mut actor = purge.change.actor.clone();
        purge.out_of_author(&mut actor);
        purge.change.actor = actor;
        purge
    }

    /// Whether `text` has one of the texts.
    pub fn is_in(&self, text: &str) -> bool {
        self.texts.iter().any(|purged| purged.is_in(text))
    }

    /// A file's text without them.
    pub fn out_of(&self, text: &str) -> String {
        let without = |text: String, purged: &PurgedText| purged.out_of_markdown(&text);
        self.texts.iter().fold(text.to_owned(), without)
    }

    /// A file's name without them.
    pub fn out_of_name(&self, name: &str) -> String {
        let without = |name: String, purged: &PurgedText| purged.out_of_name(&name, false);
        self.texts.iter().fold(name.to_owned(), without)
    }

    /// Takes them out of a person's name and address, and gives whether one was there.
    pub fn out_of_author(&self, author: &mut Author) -> bool {
        let before = author.clone();
        author.visit_text(&mut |_, text| *text = self.out_of(text));
        *author != before
    }

    /// `history`, which is all of a wiki's revisions in order, without the texts.
    pub fn rewrite(&self, history: &[Version]) -> Rewritten {
        let mut versions = history.to_vec();
        let had = Vec::from_iter(versions.iter_mut().map(|version| self.scrub(version)));
        let (mut record, mut entries) = (PurgeRecord::new(), BTreeMap::new());
        for (Version { entry, change, .. }, had) in versions.iter().zip(&had) {
            if *had {
                record.entry(entry.id).or_default().push(change.receipt);
            }
            if let Some(writes) = record.get(&entry.id) {
                let purged = PurgedEntry {
                    id: entry.id,
                    key: entry.key.clone(),
                    revisions: writes.len(),
                    current: *had,
                };
                entries.insert(entry.id, purged);
            }
        }
        let mut report = PurgeReport {
            revisions: record.values().map(Vec::len).sum(),
            entries: entries.into_values().collect(),
            ..PurgeReport::default()
        };
        report.entries.sort_by_key(|entry| entry.key.clone());

        let is_named = |id| (self.replica.as_ref()).is_some_and(|it| it.named.contains(&id));
        for Version { entry, .. } in &mut versions {
            if record.contains_key(&entry.id) || is_named(entry.id) {
                entry.mark_purged();
            }
        }
        keep_names_apart(history, &mut versions);
        rehash(history, &mut versions);
        let added = match self.replica {
            None if !record.is_empty() => self.additions(&versions, record),
            _ => Vec::new(),
        };
        Rewritten {
            versions,
            added,
            report,
        }
    }

    /// Gives whether the revision had a text.
    fn scrub(&self, version: &mut Version) -> bool {
        let Version { entry, change, .. } = version;
        if (self.replica.as_ref()).is_some_and(|replica| replica.spared.contains(&entry.id)) {
            return false;
        }
        let mut had = entry.purge(&self.texts);
        for author in [&mut change.actor].into_iter().chain(&mut change.editor) {
            had |= self.out_of_author(author);
        }
        let marks = |entry: &Entry| serde_json::json!(entry).to_string().matches(MARK).count();
        let mut theirs = self.replica.iter().flat_map(|replica| &replica.revisions);
        let same = theirs.find(|it| (it.entry.id, it.change.receipt) == (entry.id, change.receipt));
        if let Some(same) = same.filter(|same| !had && marks(&same.entry) > marks(entry)) {
            let aliases = (entry.key.take(), std::mem::take(&mut entry.name));
            *entry = same.entry.clone();
            (entry.key, entry.name) = aliases;
            had = true;
        }
        had
    }

    fn additions(&self, versions: &[Version], record: PurgeRecord) -> Vec<Version> {
        let changed = versions
            .iter()
            .filter(|it| record.contains_key(&it.entry.id));
        let heads: BTreeMap<EntryId, &Version> = changed.map(|it| (it.entry.id, it)).collect();
        let live = (heads.into_values()).filter(|it| it.entry.is_live() && !it.entry.external);
        let edit =
            |it: &Version| Version::new(it.entry.clone(), Some(it.revision), self.change.clone());
        live.map(edit).chain([self.event(record)]).collect()
    }

    /// The event that holds a record. A client that knows nothing of purges stores it as a tombstone.
    pub fn event(&self, record: PurgeRecord) -> Version {
        let mut change = self.change.clone();
        change.purged = record;
        let id = EntryId::derived(&[b"purge", &change.receipt.code.to_bytes()]);
        let mut event = Entry::new(id, Form::Source, change.actor.clone(), change.at);
        event.state = State::Event;
        Version::new(event, None, change)
    }
}

/// Two names may have become the same. An entry's new name is one that no other entry has ever had.
fn keep_names_apart(history: &[Version], versions: &mut [Version]) {
    let mut owners: HashMap<String, EntryId> = (history.iter())
        .map(|old| (old.entry.name.to_lowercase(), old.entry.id))
        .collect();
    for (old, Version { entry, .. }) in history.iter().zip(versions) {
        if entry.name != old.entry.name {
            let (wish, mut number) = (entry.name.clone(), 1);
            while *owners.entry(entry.name.to_lowercase()).or_insert(entry.id) != entry.id {
                number += 1;
                entry.name = format!("{wish}-{number}");
            }
        }
    }
}

/// A revision's id is a hash of its text and its parent's id, so a guess could be checked against every later one.
fn rehash(history: &[Version], versions: &mut [Version]) {
    let (mut renamed, mut changed) = (HashMap::new(), HashSet::new());
    for (old, new) in history.iter().zip(versions) {
        if old.entry != new.entry {
            changed.insert(new.entry.id);
        }
        if changed.contains(&new.entry.id) {
            for parent in &mut new.parents {
                *parent = renamed.get(parent).copied().unwrap_or(*parent);
            }
            new.revision = Revision::of(&new.entry, &new.parents);
            renamed.insert(old.revision, new.revision);
        }
    }
}
