//! Sends a round's writes to each side, and records what became of them.

use std::collections::{BTreeSet, HashSet};

use mnemo_entry::{Author, Entry, EntryId, Key};
use mnemo_screen::Screened;
use mnemo_wiki::{Action, Batch, BatchId, Outcome, Review, Revision, Version, WikiError, Write};

use super::Run;
use crate::{Held, Hold};

const PUSH_ENTRIES: usize = 2500;
const PUSH_BYTES: usize = 12 << 20;
/// About what an entry takes beside its body.
const FIELD_BYTES: usize = 1200;

/// A write for the local wiki, and the remote revision that it makes the entry level with.
pub(super) struct Incoming {
    pub(super) write: Screened<Write>,
    pub(super) remote: Option<Revision>,
    /// Whether it brings someone else's change to the entry.
    pub(super) is_news: bool,
}

/// A write for the remote, and the local revision that it was made from.
pub(super) struct Outgoing {
    pub(super) write: Screened<Write>,
    pub(super) ours: Version,
    /// Whether the remote has this state already, and lacks only a claim on it.
    pub(super) is_claim: bool,
    /// Whether it settles writes that did not see each other, which the local history must then tell too.
    pub(super) met_another: bool,
    /// For a merge: who wrote the remote's half, which is what is new here.
    pub(super) their_editor: Option<Author>,
}

impl Run<'_> {
    /// Gives the local versions that the remote does not have.
    pub(super) fn push(
        &mut self,
        outgoing: Vec<Outgoing>,
        incoming: &mut Vec<Incoming>,
        again: &mut BTreeSet<EntryId>,
        failure: &mut Option<WikiError>,
    ) -> Vec<Version> {
        let mut unsent = Vec::new();
        let mut outgoing = outgoing.into_iter().peekable();
        while outgoing.peek().is_some() {
            let mut bytes = 0;
            let mut fits = |out: &Outgoing| {
                let first = bytes == 0;
                bytes += out.write.entry.body.len() + FIELD_BYTES;
                first || bytes <= PUSH_BYTES
            };
            let sources: Vec<Outgoing> = std::iter::from_fn(|| outgoing.next_if(&mut fits))
                .take(PUSH_ENTRIES)
                .collect();
            let writes = sources.iter().map(|out| out.write.clone()).collect();
            let outcomes = match failure {
                None if !self.pushing => Vec::new(),
                Some(_) => Vec::new(),
                None => self.send(writes).unwrap_or_else(|error| {
                    *failure = Some(error);
                    Vec::new()
                }),
            };
            let reason = failure
                .as_ref()
                .map_or("it has not been sent yet".to_owned(), ToString::to_string);
            for (out, outcome) in sources.into_iter().zip(
                outcomes
                    .into_iter()
                    .chain(std::iter::repeat(Outcome::Failed(reason))),
            ) {
                if let Outcome::Applied(theirs) = outcome {
                    incoming.extend(self.pushed(out, &theirs));
                    continue;
                }
                let ours = out.ours;
                match outcome {
                    Outcome::Refused(reason) => self.hold(&ours, Hold::Refused, reason),
                    Outcome::Failed(reason) => self.hold(&ours, Hold::Failed, reason),
                    _ => _ = again.insert(ours.entry.id),
                }
                unsent.push(ours);
            }
        }
        unsent
    }

    fn send(&self, writes: Vec<Screened<Write>>) -> Result<Vec<Outcome>, WikiError> {
        let batch = Batch::new(BatchId::from_bytes(self.random()?), writes);
        self.remote.apply(&batch)
    }

    /// Records a push, and gives the local write that it calls for: the merge, or the remote's aliases and date.
    fn pushed(&mut self, out: Outgoing, theirs: &Version) -> Option<Incoming> {
        let ours = &out.ours;
        self.report.pushed += usize::from(!out.is_claim && ours.entry.id != Review::setting_id());
        if out.met_another || !ours.entry.same_content(&theirs.entry) {
            self.report.merged += usize::from(theirs.change.receipt.code == self.code);
            self.note_new_key(&ours.entry, &theirs.entry);
            // A remote may not keep what the write saw.
            let mut change = theirs.change.clone();
            change.seen.clone_from(&out.write.change.seen);
            change.claims.clone_from(&out.write.change.claims);
            if !ours.entry.tells_the_same(&out.write.entry) {
                change.editor = out.their_editor.or(change.editor);
            }
            let write = Write::new(theirs.entry.clone(), Some(ours.revision), change);
            return Some(Incoming {
                write: write.screen().ok()?,
                remote: Some(theirs.revision),
                is_news: false,
            });
        }
        self.pair(ours.entry.id, ours.revision, theirs.revision);
        let (mine, other) = (&ours.entry, &theirs.entry);
        let differs = mine.is_live()
            && (&mine.key, &mine.name, mine.updated) != (&other.key, &other.name, other.updated);
        differs.then(|| self.rename(ours, theirs)).flatten()
    }

    pub(super) fn rename(&mut self, ours: &Version, theirs: &Version) -> Option<Incoming> {
        let write = Write::new(
            theirs.entry.clone(),
            Some(ours.revision),
            self.change(Action::Rename),
        )
        .screen()
        .ok()?;
        self.note_new_key(&ours.entry, &theirs.entry);
        Some(Incoming {
            write,
            remote: Some(theirs.revision),
            is_news: false,
        })
    }

    pub(super) fn note_new_key(&mut self, before: &Entry, after: &Entry) {
        let keys = before.key.clone().zip(after.key.clone());
        self.report
            .rekeyed
            .extend(keys.filter(|(old, new)| old != new));
    }

    /// The entries that the gate keeps here. Like any that was not sent, they yield a key or name that a teammate's has.
    pub(super) fn held_at_the_gate(
        &self,
        incoming: &[Incoming],
    ) -> Result<Vec<Version>, WikiError> {
        let held = self.held.values().filter(|held| {
            matches!(held.hold, Hold::Private | Hold::Waiting)
                && !incoming.is_empty()
                && !incoming.iter().any(|it| it.write.entry.id == held.id)
        });
        held.filter_map(|held| self.local.get(held.id).transpose())
            .collect()
    }

    /// Adds a write for each `unsent` entry whose key or name an incoming one has.
    fn rename_unsent(&mut self, unsent: Vec<Version>, incoming: &mut Vec<Incoming>) {
        let live = || {
            incoming
                .iter()
                .map(|write| &write.write.entry)
                .filter(|entry| entry.is_live())
        };
        let keys: HashSet<Key> = live().filter_map(|entry| entry.key.clone()).collect();
        let names: HashSet<String> = live().map(|entry| entry.name.to_lowercase()).collect();
        let in_the_way = |entry: &Entry| {
            entry.key.as_ref().is_some_and(|key| keys.contains(key))
                || names.contains(&entry.name.to_lowercase())
        };
        // These come last in the batch, so they are the ones that get the next number or a suffix.
        for ours in unsent
            .into_iter()
            .filter(|ours| ours.entry.is_live() && in_the_way(&ours.entry))
        {
            let write =
                Write::new(ours.entry, Some(ours.revision), self.change(Action::Rename)).screen();
            incoming.extend(write.ok().map(|write| Incoming {
                write,
                remote: None,
                is_news: false,
            }));
        }
    }

    /// Applies everything in one batch, so that aliases which change hands are free.
    pub(super) fn pull(
        &mut self,
        mut incoming: Vec<Incoming>,
        unsent: Vec<Version>,
        again: &mut BTreeSet<EntryId>,
    ) -> Result<(), WikiError> {
        incoming.sort_by_key(|write| (write.remote.is_none(), write.write.entry.key.clone()));
        self.rename_unsent(unsent, &mut incoming);
        if incoming.is_empty() {
            return Ok(());
        }
        let (writes, remotes): (Vec<_>, Vec<_>) = incoming
            .into_iter()
            .map(|write| (write.write, (write.remote, write.is_news)))
            .unzip();
        let batch = Batch::new(BatchId::from_bytes(self.random()?), writes);
        for ((write, (remote, is_news)), outcome) in batch
            .writes
            .iter()
            .zip(remotes)
            .zip(self.local.apply(&batch)?)
        {
            let id = write.entry.id;
            match (outcome, remote) {
                (Outcome::Applied(ours), Some(remote)) => {
                    self.report.pulled += usize::from(is_news && id != Review::setting_id());
                    self.pair(id, ours.revision, remote);
                    // An entry that was written during this sync has taken the key. The next round renames that entry.
                    again.extend(
                        (ours.entry.is_live()
                            && write.entry.key.is_some()
                            && ours.entry.key != write.entry.key
                            && self.held.is_empty())
                        .then_some(id),
                    );
                }
                (Outcome::Applied(ours), None) => {
                    self.note_new_key(&write.entry, &ours.entry);
                    self.held
                        .entry(id)
                        .and_modify(|held| held.key = ours.entry.key);
                }
                (Outcome::Refused(reason) | Outcome::Failed(reason), _) => {
                    self.held.insert(
                        id,
                        Held {
                            id,
                            key: write.entry.key.clone(),
                            since: write.change.at,
                            hold: Hold::Incoming,
                            reason,
                        },
                    );
                }
                _ => _ = again.insert(id),
            }
        }
        Ok(())
    }
}
