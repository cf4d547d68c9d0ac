//! What the team is owed, word by word. Every write of text brings words that no other has.

use std::collections::{HashMap, HashSet};

use camino::Utf8PathBuf;
use mnemo_entry::{Entry, EntryId, Space, State};
use mnemo_wiki::{Receipt, WikiClient, WikiError, follow};

use super::CLONES;
use crate::Clone;

pub type Words = HashSet<String>;
/// For each clone, the step up to which its writes have surely arrived.
type Knowledge = [usize; CLONES];

pub fn words<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Words {
    let all = entries
        .into_iter()
        .flat_map(|entry| entry.text().split_whitespace());
    all.map(str::to_owned).collect()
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
    /// The clones and steps that wrote each word's entry on purpose.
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

    /// Books what a command made of a clone's `[project, personal]` words.
    pub fn book(&mut self, (at, step): (usize, usize), before: &[Words; 2], after: &[Words; 2]) {
        self.known[at][at] = step;
        for word in after.iter().flatten() {
            if !self.owed.contains_key(word) {
                self.owed.insert(word.clone(), true);
                self.private.insert(word.clone());
            }
        }
        self.private.retain(|word| !after[0].contains(word));
        for word in before.iter().flatten() {
            if after.iter().all(|words| !words.contains(word)) {
                self.owed.insert(word.clone(), false);
            }
        }
        let removed = before[0].difference(&after[0]);
        self.removals
            .extend(removed.map(|word| (word.clone(), self.known[at])));
    }

    /// Checks the rule, after the last sync.
    pub fn settle(&self, clones: &[Clone], remote: &dyn WikiClient) {
        let (seed, entries) = (self.seed, clones[0].entries());
        for clone in clones {
            assert_eq!(clone.entries(), entries, "seed {seed}: the wikis differ");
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
        assert!(lost.is_empty(), "seed {seed}: lost {lost:?}");
        assert!(owed().count() > 100, "seed {seed}: too little work");
        let strange: Vec<_> = shared
            .iter()
            .filter(|word| !self.owed.contains_key(*word))
            .collect();
        assert!(strange.is_empty(), "seed {seed}: nobody wrote {strange:?}");

        for (word, known) in &self.removals {
            let mut writes = self.written.get(word).into_iter().flatten();
            assert!(
                !shared.contains(word)
                    || self.relied_on.contains(word)
                    || writes.any(|(at, step)| *step > known[*at]),
                "seed {seed}: {word} came back by itself"
            );
        }
        for section in &entries {
            let has_page = section
                .parent
                .is_none_or(|page| entries.iter().any(|entry| entry.id == page));
            assert!(has_page, "seed {seed}: {:?} has no page", section.key);
        }
        for (retired, end) in clones[0].retirements() {
            assert!(
                end == State::Live || self.given_up.contains(&retired),
                "seed {seed}: {retired} was retired for an entry that is {end}"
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
