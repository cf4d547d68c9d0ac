//! One sync: rounds of read, decide, push and pull, until nothing is left that can be done.

mod rings;
mod transfer;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use mnemo_entry::{Author, EntryId, Key, State, Timestamp};
use mnemo_wiki::{
    Action, Change, Code, Cursor, Notice, Receipt, Revision, Version, WikiClient, WikiError, Write,
    follow,
};
use serde::Serialize;

use self::transfer::{Incoming, Outgoing};
use crate::decide::{Decision, Sides};
use crate::ledger::Pair;
use crate::{Held, Hold, Ledger};

/// Each lost race with another writer takes one more round.
const MOST_ROUNDS: usize = 8;

/// What a sync did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SyncReport {
    /// Entries that the remote took.
    pub pushed: usize,
    /// Entries that changed here.
    pub pulled: usize,
    /// Entries in which two edits were merged.
    pub merged: usize,
    /// Entries that now have a second version, until someone picks.
    pub conflicts: Vec<Key>,
    /// Entries that gave way to a teammate's: the old key and the new.
    pub rekeyed: Vec<(Key, Key)>,
    /// Entries that are not level.
    pub held: Vec<Held>,
    /// Pages on either side that were left out.
    pub notices: Vec<Notice>,
}

/// Fetches, merges and pushes. `actor` is who merges are put down to.
///
/// A remote that refuses the push still gives what it has. Save the ledger afterwards, also on an error.
pub fn sync(
    local: &dyn WikiClient,
    remote: &dyn WikiClient,
    ledger: &mut Ledger,
    actor: &Author,
    now: Timestamp,
) -> Result<SyncReport, WikiError> {
    level(Sides { local, remote }, ledger, actor, now, true)
}

/// Like [`sync`], but nothing is pushed: what is waiting stays in the outbox.
pub fn pull(
    local: &dyn WikiClient,
    remote: &dyn WikiClient,
    ledger: &mut Ledger,
    actor: &Author,
    now: Timestamp,
) -> Result<SyncReport, WikiError> {
    level(Sides { local, remote }, ledger, actor, now, false)
}

fn level(
    sides: Sides<'_>,
    ledger: &mut Ledger,
    actor: &Author,
    now: Timestamp,
    pushing: bool,
) -> Result<SyncReport, WikiError> {
    let mut run = Run {
        sides,
        pushing,
        ledger,
        actor,
        now,
        code: Code::from_bytes(random()?),
        items: 0,
        held: BTreeMap::new(),
        before_rewrite: BTreeMap::new(),
        report: SyncReport::default(),
    };
    let done = run.rounds();
    let Run {
        ledger, mut report, ..
    } = run;
    match &done {
        Ok(()) => ledger.succeeded(now),
        Err(error) => ledger.failed(error, now),
    }
    report.held.clone_from(&ledger.outbox.held);
    done.map(|()| report)
}

struct Run<'a> {
    sides: Sides<'a>,
    pushing: bool,
    ledger: &'a mut Ledger,
    actor: &'a Author,
    now: Timestamp,
    code: Code,
    items: u32,
    held: BTreeMap<EntryId, Held>,
    /// What was level when this sync found a history rewritten.
    before_rewrite: BTreeMap<EntryId, Pair>,
    report: SyncReport,
}

/// The last revision of each entry in a wiki's changes.
struct News<T> {
    heads: HashMap<EntryId, T>,
    cursor: Cursor,
    reset: bool,
}

impl Run<'_> {
    fn rounds(&mut self) -> Result<(), WikiError> {
        let (ours, theirs) = (self.sides.local.info()?, self.sides.remote.info()?);
        if ours.project != theirs.project {
            return Err(WikiError::Invalid {
                place: theirs.location,
                reason: "it is another space than the local wiki".to_owned(),
            });
        }
        self.report.notices = self.sides.local.refresh()?;
        self.report.notices.extend(self.sides.remote.refresh()?);
        let mut failure = None;
        for _ in 0..MOST_ROUNDS {
            if !self.round(&mut failure)? {
                break;
            }
        }
        failure.map_or(Ok(()), Err)
    }

    /// Gives whether it wrote anything, so that another round must look again. After a `failure` nothing more is pushed.
    fn round(&mut self, failure: &mut Option<WikiError>) -> Result<bool, WikiError> {
        let level = &self.ledger.level;
        let mut theirs = news(self.sides.remote, level.remote_cursor.as_ref(), |version| {
            version
        })?;
        let ours = news(self.sides.local, level.local_cursor.as_ref(), |version| {
            version.revision
        })?;
        let mut open: BTreeSet<EntryId> = level.open.iter().copied().collect();
        let rewritten = theirs.reset || ours.reset;
        if rewritten {
            tracing::debug!("a history was rewritten, so every entry is compared");
            open.extend(self.ledger.level.pairs.keys());
            self.before_rewrite.append(&mut self.ledger.level.pairs);
        }
        let pairs = &self.ledger.level.pairs;
        open.extend(
            ours.heads
                .iter()
                .filter(|(id, revision)| pairs.get(id).is_none_or(|pair| pair.0 != **revision))
                .map(|(id, _)| *id),
        );
        open.extend(
            theirs
                .heads
                .iter()
                .filter(|(id, version)| pairs.get(id).is_none_or(|pair| pair.1 != version.revision))
                .map(|(id, _)| *id),
        );
        let unread: HashSet<EntryId> = self.ledger.level.open.iter().copied().collect();

        let (mut outgoing, mut incoming, mut again) = (Vec::new(), Vec::new(), BTreeSet::new());
        let mut superseded = BTreeSet::new();
        for &id in &open {
            let pair = self.ledger.level.pairs.get(&id).copied();
            let remote = match theirs.heads.remove(&id) {
                None if !theirs.reset && (pair.is_some() || ours.reset || unread.contains(&id)) => {
                    self.sides.remote.get(id)?
                }
                news => news,
            };
            let local = if ours.heads.contains_key(&id)
                || rewritten
                || pair.is_some()
                || unread.contains(&id)
            {
                self.sides.local.get(id)?
            } else {
                None
            };
            let is_superseded = |version: &Version| version.entry.state == State::Superseded;
            superseded.extend(local.iter().chain(&remote).any(is_superseded).then_some(id));
            let refused = self
                .held
                .remove(&id)
                .filter(|held| held.hold != Hold::Incoming && !ours.heads.contains_key(&id));
            self.plan(local, remote, pair, refused, &mut outgoing, &mut incoming)?;
        }
        outgoing.sort_by_key(|out: &Outgoing| out.write.entry.key.clone());
        let pushed = self.report.pushed;
        let unsent = self.push(outgoing, &mut incoming, &mut again, failure);
        let wrote = !incoming.is_empty() || !again.is_empty() || self.report.pushed > pushed;
        self.pull(incoming, unsent, &mut again)?;
        let wrote = self.break_rings(superseded)? || wrote;
        if !again.is_empty() && failure.is_none() {
            self.sides.remote.refresh()?;
        }

        let level = &mut self.ledger.level;
        let cursors = (Some(ours.cursor), Some(theirs.cursor));
        self.ledger.level_changed |= !open.is_empty()
            || (&level.local_cursor, &level.remote_cursor) != (&cursors.0, &cursors.1);
        (level.local_cursor, level.remote_cursor) = cursors;
        level.open = again.iter().chain(self.held.keys()).copied().collect();
        self.ledger.outbox.cursor.clone_from(&level.local_cursor);
        let raced = again.iter().map(|&id| Held {
            id,
            key: None,
            since: self.now,
            hold: Hold::Failed,
            reason: "others kept changing it meanwhile".to_owned(),
        });
        self.ledger.outbox.held = self.held.values().cloned().chain(raced).collect();
        Ok(wrote)
    }

    /// `refused` is why the remote turned this same state down earlier in this sync.
    fn plan(
        &mut self,
        ours: Option<Version>,
        theirs: Option<Version>,
        pair: Option<Pair>,
        refused: Option<Held>,
        outgoing: &mut Vec<Outgoing>,
        incoming: &mut Vec<Incoming>,
    ) -> Result<(), WikiError> {
        let expected = ours.as_ref().map(|ours| ours.revision);
        // People edit the remote's pages, so its text is screened before it is compared or merged.
        let (theirs, pull) = match theirs {
            None => (None, None),
            Some(mut theirs) => {
                match Write::new(theirs.entry.clone(), expected, theirs.change.clone()).screen() {
                    Ok(write) => {
                        if write.removed_private() {
                            theirs.entry = write.entry.clone();
                            theirs.entry.normalise();
                        }
                        let remote = Some(theirs.revision);
                        (Some(theirs), Some(Incoming { write, remote }))
                    }
                    Err(refusal) => {
                        self.hold(
                            &theirs,
                            Hold::Incoming,
                            format!("its page on the remote is held back: {refusal}"),
                        );
                        return Ok(());
                    }
                }
            }
        };
        let was_level = ours.as_ref().is_some_and(|ours| {
            let before = self.before_rewrite.get(&ours.entry.id);
            before.is_some_and(|before| before.0 == ours.revision)
        });
        let decision = (self.sides).decide(ours.as_ref(), theirs.as_ref(), pair, was_level)?;
        let mut push = None;
        match (decision, &ours, &theirs) {
            (Decision::Push, Some(ours), _) => {
                push = Some((ours.entry.clone(), ours.change.clone()))
            }
            (Decision::Merge(merged), ..) => push = Some((*merged, self.change(Action::Merge))),
            (Decision::Pull, ..) => incoming.extend(pull),
            (Decision::Rename, Some(ours), Some(theirs)) => {
                incoming.extend(self.rename(ours, theirs))
            }
            (Decision::Fork(sibling), Some(ours), Some(theirs)) => {
                match Write::new(*sibling, None, self.change(Action::Merge)).screen() {
                    Ok(write) => {
                        self.report.conflicts.extend(theirs.entry.key.clone());
                        incoming.extend(pull.into_iter().chain([Incoming {
                            write,
                            remote: None,
                        }]));
                    }
                    Err(refusal) => self.hold(ours, Hold::Refused, refusal.to_string()),
                }
            }
            (_, Some(ours), Some(theirs)) => {
                self.pair(ours.entry.id, ours.revision, theirs.revision)
            }
            _ => {}
        }
        let (Some((mut entry, change)), Some(ours)) = (push, ours) else {
            return Ok(());
        };
        // The key that everybody else knows stays, whatever this side had to call it meanwhile.
        entry.key = theirs
            .as_ref()
            .and_then(|theirs| theirs.entry.key.clone())
            .or(entry.key);
        entry.external = false;
        // A title that was changed before anyone else saw it must not leave as the page's name.
        if !ours.parents.is_empty() && !theirs.as_ref().is_some_and(|theirs| theirs.entry.is_live())
        {
            let history = self.sides.local.history(entry.id)?;
            if history
                .iter()
                .any(|old| old.entry.is_live() && old.entry.title != entry.title)
            {
                entry.name_after_title();
            }
        }
        // An undo brings back an old date, which after a purge would pass for a rollback.
        if change.action == Action::Undo && theirs.is_some() {
            entry.updated = entry.updated.max(change.at);
        }
        match (
            Write::new(entry, theirs.map(|theirs| theirs.revision), change).screen(),
            refused,
        ) {
            (Ok(_), Some(held)) => _ = self.held.insert(held.id, held),
            (Ok(write), None) => outgoing.push(Outgoing { write, ours }),
            (Err(refusal), _) => self.hold(&ours, Hold::Refused, refusal.to_string()),
        }
        Ok(())
    }

    fn pair(&mut self, id: EntryId, local: Revision, remote: Revision) {
        self.ledger.level.pairs.insert(id, Pair(local, remote));
    }

    fn hold(&mut self, version: &Version, hold: Hold, reason: String) {
        let (id, key) = (version.entry.id, version.entry.key.clone());
        self.held.insert(
            id,
            Held {
                id,
                key,
                since: version.change.at,
                hold,
                reason,
            },
        );
    }

    fn change(&mut self, action: Action) -> Change {
        self.items += 1;
        Change::new(
            Receipt::item(self.code, self.items),
            action,
            self.actor.clone(),
            self.now,
        )
    }
}

fn news<T>(
    wiki: &dyn WikiClient,
    cursor: Option<&Cursor>,
    keep: impl Fn(Version) -> T,
) -> Result<News<T>, WikiError> {
    let (mut heads, mut reset) = (HashMap::new(), false);
    let cursor = follow::<WikiError>(wiki, cursor, |page| {
        if page.reset {
            (heads, reset) = (HashMap::new(), true);
        }
        heads.extend(
            page.versions
                .into_iter()
                .map(|version| (version.entry.id, keep(version))),
        );
        Ok(())
    })?;
    Ok(News {
        heads,
        cursor,
        reset,
    })
}

fn random<const N: usize>() -> Result<[u8; N], WikiError> {
    mnemo_host::random_bytes().map_err(WikiError::io("the system's random source"))
}
