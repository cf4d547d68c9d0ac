//! Which writes of an entry saw which. Within one entry, a write's id is its receipt.

use std::collections::{BTreeSet, HashMap, VecDeque};

use mnemo_wiki::{Action, Receipt, Version};

pub(crate) type Ids = BTreeSet<Receipt>;

/// The writes of a history. Taking another key or name in a sync is none.
pub(crate) fn writes(history: &[Version]) -> impl DoubleEndedIterator<Item = &Version> {
    let is_alias = |at: usize, version: &Version| {
        version.change.action == Action::Rename
            && at > 0
            && history[at - 1].entry.same_content(&version.entry)
    };
    let all = history.iter().enumerate();
    all.filter(move |(at, version)| !is_alias(*at, version))
        .map(|(_, version)| version)
}

/// For each write, those that it replaced, the nearest first.
#[derive(Default)]
pub(crate) struct Lineage(HashMap<Receipt, Vec<Receipt>>);

impl Lineage {
    /// A write that does not say what it saw was made in that wiki, on the one before it.
    pub(crate) fn add(&mut self, history: &[Version]) {
        let mut before = None;
        for Version { change, .. } in writes(history) {
            let seen = change.seen.as_deref().unwrap_or(before.as_slice());
            seen.iter()
                .for_each(|seen| self.link(change.receipt, *seen));
            before = Some(change.receipt);
        }
    }

    pub(crate) fn link(&mut self, write: Receipt, seen: Receipt) {
        if write != seen {
            self.0.entry(write).or_default().push(seen);
        }
    }

    /// `write` and all that it saw.
    pub(crate) fn known_to(&self, write: Receipt) -> Ids {
        self.behind(write, &Ids::new())
            .into_iter()
            .chain([write])
            .collect()
    }

    /// What `write` saw, the nearest first, as far as a wiki that knows `known` must be told of it.
    pub(crate) fn behind(&self, write: Receipt, known: &Ids) -> Vec<Receipt> {
        let (mut found, mut met, mut next) =
            (Vec::new(), Ids::from([write]), VecDeque::from([write]));
        while let Some(write) = next.pop_front() {
            for &seen in self.0.get(&write).into_iter().flatten() {
                if met.insert(seen) {
                    found.push(seen);
                    next.extend((!known.contains(&seen)).then_some(seen));
                }
            }
        }
        found
    }
}
