//! What the team is owed, word by word. Every write of text brings words that no other has.

use std::collections::{HashMap, HashSet};

use camino::Utf8PathBuf;
use mnemo_entry::purge::MARK;
use mnemo_entry::{Entry, EntryId, Space, State};
use mnemo_wiki::{Receipt, Version, WikiClient, WikiError, follow};
use serde_json::json;

use super::CLONES;
use crate::Clone;

pub type Words = HashSet<String>;
/// For each clone, the step up to which its writes have surely arrived.
type Knowledge = [usize; CLONES];

pub fn words<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Words {
    words_in(entries.into_iter().flat_map(|entry| entry.text().lines()))
}

/// A line counts as its first word, so a purge of a code name in it takes nothing that is owed.
pub fn words_in(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Words {
    let first = |line: &str| line.split_whitespace().next().map(str::to_owned);
    let all = lines.into_iter().filter_map(|line| first(line.as_ref()));
    all.filter(|word| !word.starts_with(MARK)).collect()
}

#[derive(Default)]
pub struct Account {
    pub seed: u64,
    /// Each word that was ever acknowledged, and whether no one who saw it has removed it.
    owed: HashMap<String, bool>,
    /// The words that have only ever been in a personal space.
    private: Words,
    /// Each removal of a word from the project, with what its remover knew.
    removals: Vec<(String, Knowledge)>,
    /// The clones and steps that wrote each word, and each entry's id, on purpose.
    pub written: HashMap<String, Vec<(usize, usize)>>,
    /// Words that may come back because another entry relies on theirs.
    pub relied_on: Words,
    /// Retired entries whose last successor was removed by someone who knew of the retirement.
    pub given_up: HashSet<EntryId>,
    /// Each receipt, with the words that undoing it may remove.
    pub receipts: Vec<(Receipt, Words)>,
    /// Each clone's memory files, and the page that its editor has open.
    pub files: [HashMap<usize, Vec<String>>; CLONES],
    /// The words that each clone's copy of a file has ever had.
    pub own_words: HashMap<(usize, usize), Words>,
    pub buffers: [Option<(Utf8PathBuf, String)>; CLONES],
    /// The words of saved pages. One that is held back is not owed, but may be taken in later.
    pub saved: Words,
    /// The words whose private matter a person has shared by name.
    pub shared_by_name: Words,
    known: [Knowledge; CLONES],
    on_remote: Knowledge,
}

impl Account {
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            ..Self::default()
        }
    }

    pub fn synced(&mut self, at: usize, step: usize) {
        self.on_remote[at] = step;
        self.known[at] = self.on_remote;
    }

    /// Books what a command made of a clone's `[project, personal]` words. It `dropped` some from an entry on purpose.
    pub fn book(
        &mut self,
        (at, step): (usize, usize),
        before: &[Words; 2],
        after: &[Words; 2],
        dropped: Words,
    ) {
        self.known[at][at] = step;
        for word in after.iter().flatten() {
            if !self.owed.contains_key(word) {
                self.owed.insert(word.clone(), true);
                self.private.insert(word.clone());
            }
        }
        self.private.retain(|word| !after[0].contains(word));
        self.owed
            .extend(dropped.into_iter().map(|word| (word, false)));
        let removed = before[0].difference(&after[0]);
        self.removals
            .extend(removed.map(|word| (word.clone(), self.known[at])));
    }

    /// Checks the rule, after the last sync.
    pub fn settle(&self, clones: &[Clone], remote: &dyn WikiClient) {
        let (seed, entries) = (self.seed, clones[0].entries());
        for clone in clones {
            let own = clone.entries();
            let mut all = own.iter().chain(&entries);
            if let Some(odd) = all.find(|it| !own.contains(it) || !entries.contains(it)) {
                let other = entries.iter().find(|it| it.id == odd.id);
                let story = story(clones, remote, &odd.id.to_string());
                panic!(
                    "seed {seed}: the wikis differ\n{}\n{}\n{story}",
                    json!(odd),
                    json!(other)
                );
            }
        }
        let shared = words(&entries);
        let personal: Vec<Entry> = clones
            .iter()
            .flat_map(|clone| clone.entries_in(Space::Personal))
            .collect();
        let personal = words(&personal);
        let owed = || {
            self.owed
                .iter()
                .filter(|(_, owed)| **owed)
                .map(|(word, _)| word)
        };
        let lost: Vec<_> = owed()
            .filter(|word| !shared.contains(*word) && !personal.contains(*word))
            .collect();
        let story = |word: &str| story(clones, remote, word);
        assert!(
            lost.is_empty(),
            "seed {seed}: lost {lost:?}\n{}",
            story(lost[0])
        );
        assert!(owed().count() > 100, "seed {seed}: too little work");
        let strange: Vec<_> = shared
            .iter()
            .filter(|word| !self.owed.contains_key(*word) && !self.saved.contains(*word))
            .collect();
        assert!(strange.is_empty(), "seed {seed}: nobody wrote {strange:?}");

        for (word, known) in &self.removals {
            // A write that keeps its entry from being removed keeps what was merged into it too.
            let holders = entries
                .iter()
                .filter(|entry| words([*entry]).contains(word));
            let names = holders
                .map(|entry| entry.id.to_string())
                .chain([word.clone()]);
            let mut writes = names.filter_map(|name| self.written.get(&name)).flatten();
            assert!(
                !shared.contains(word)
                    || self.relied_on.contains(word)
                    || writes.any(|(at, step)| *step > known[*at]),
                "seed {seed}: {word} came back by itself after a removal that knew {known:?}\n{}",
                story(word)
            );
        }
        for section in &entries {
            let has_page = section
                .parent
                .is_none_or(|page| entries.iter().any(|entry| entry.id == page));
            assert!(
                has_page,
                "seed {seed}: a section has no page\n{}",
                story(&section.id.to_string())
            );
        }
        let mut joiner = Clone::new("joiner");
        assert_eq!(
            joiner.sync(remote).pushed,
            0,
            "seed {seed}: a joiner found work"
        );
        assert_eq!(joiner.entries(), entries, "seed {seed}: a joiner differs");
        for (retired, end) in joiner.retirements() {
            assert!(
                end == State::Live || self.given_up.contains(&retired),
                "seed {seed}: {retired} was retired for an entry that is {end}\n{}",
                story(&retired.to_string())
            );
        }
        let sent = follow::<WikiError>(remote, None, |page| {
            let sent = words(page.versions.iter().map(|version| &version.entry));
            assert!(
                sent.is_disjoint(&self.private),
                "seed {seed}: a personal word left"
            );
            Ok(())
        });
        sent.unwrap();
    }
}

/// Every wiki's writes of the entries that have had this word or id, and of their successors and pages.
pub fn story(clones: &[Clone], remote: &dyn WikiClient, word: &str) -> String {
    let wikis = clones.iter().map(|clone| &*clone.wiki).chain([remote]);
    let journals: Vec<Vec<Version>> = wikis.map(crate::versions).collect();
    let entries = || journals.iter().flatten().map(|version| &version.entry);
    let is_about = |entry: &&Entry| words([*entry]).contains(word) || entry.id.to_string() == word;
    let mut ids: HashSet<EntryId> = entries().filter(is_about).map(|entry| entry.id).collect();
    for _ in 0..2 {
        let successors: Vec<_> = entries()
            .filter(|entry| ids.contains(&entry.id))
            .filter_map(|entry| entry.successor.or(entry.parent))
            .collect();
        ids.extend(successors);
    }
    let mut story = String::new();
    for (at, journal) in journals.iter().enumerate() {
        for Version { entry, change, .. } in journal
            .iter()
            .filter(|version| ids.contains(&version.entry.id))
        {
            let short =
                |receipts: &mut dyn Iterator<Item = String>| receipts.collect::<Vec<_>>().join(",");
            let seen = change
                .seen
                .as_ref()
                .map(|seen| short(&mut seen.iter().map(|id| format!("{:.4}", id.code))));
            let claims = short(
                &mut change
                    .claims
                    .iter()
                    .map(|claim| format!("{:?} {:.4}", claim.ground, claim.by.code)),
            );
            story += &format!(
                "wiki {at}: {:.4} {} by {} {:.4} {} seen {seen:?} claims [{claims}] {:?}\n",
                entry.id,
                change.action,
                change.actor.name,
                change.receipt.code,
                entry.state,
                entry.text()
            );
        }
    }
    story
}
