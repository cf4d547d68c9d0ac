//! One sync: rounds of read, decide, push and pull, until nothing is left that can be done.

mod mend;
mod plan;
mod purges;
mod transfer;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use mnemo_entry::{Author, EntryId, Key, Timestamp};
use mnemo_host::Random;
use mnemo_wiki::{
    Action, Change, Code, Cursor, Notice, Receipt, Revision, Version, WikiClient, WikiError, follow,
};
use serde::Serialize;

use self::plan::Plan;
use crate::ledger::Pair;
use crate::{FollowedPurge, Held, Hold, Ledger};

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
    /// The remote's purges that changed the local wiki.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub purges: Vec<FollowedPurge>,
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
    sync_with(local, remote, ledger, actor, now, &Random::default())
}

/// Like [`sync`], with the receipts of its own writes from `random`.
pub fn sync_with(
    local: &dyn WikiClient,
    remote: &dyn WikiClient,
    ledger: &mut Ledger,
    actor: &Author,
    now: Timestamp,
    random: &Random,
) -> Result<SyncReport, WikiError> {
    level([local, remote], ledger, actor, now, random, true)
}

/// Like [`sync`], but nothing is pushed: what is waiting stays in the outbox.
pub fn pull(
    local: &dyn WikiClient,
    remote: &dyn WikiClient,
    ledger: &mut Ledger,
    actor: &Author,
    now: Timestamp,
) -> Result<SyncReport, WikiError> {
    level(
        [local, remote],
        ledger,
        actor,
        now,
        &Random::default(),
        false,
    )
}

fn level(
    [local, remote]: [&dyn WikiClient; 2],
    ledger: &mut Ledger,
    actor: &Author,
    now: Timestamp,
    random: &Random,
    pushing: bool,
) -> Result<SyncReport, WikiError> {
    ledger.purges.clear();
    let mut run = Run {
        local,
        remote,
        pushing,
        is_for_team: true,
        ledger,
        actor,
        now,
        random,
        code: Code::from_bytes(bytes(random)?),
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
    report.purges.clone_from(&ledger.purges);
    done.map(|()| report)
}

struct Run<'a> {
    local: &'a dyn WikiClient,
    remote: &'a dyn WikiClient,
    pushing: bool,
    /// Whether the wikis are a project's, and not a personal space.
    is_for_team: bool,
    ledger: &'a mut Ledger,
    actor: &'a Author,
    now: Timestamp,
    random: &'a Random,
    code: Code,
    items: u32,
    held: BTreeMap<EntryId, Held>,
    /// What was level when this sync found a history rewritten.
    before_rewrite: BTreeMap<EntryId, Pair>,
    report: SyncReport,
}

/// What is kept of each entry's revisions in a wiki's changes.
struct ChangedEntries<T> {
    of: HashMap<EntryId, Vec<T>>,
    cursor: Cursor,
    reset: bool,
}

impl Run<'_> {
    fn rounds(&mut self) -> Result<(), WikiError> {
        let (ours, theirs) = (self.local.info()?, self.remote.info()?);
        if ours.project != theirs.project {
            return Err(WikiError::Invalid {
                place: theirs.location,
                reason: "it is another space than the local wiki".to_owned(),
            });
        }
        self.is_for_team = ours.project.is_some();
        self.report.notices = self.local.refresh()?;
        self.report.notices.extend(self.remote.refresh()?);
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
        let mut theirs =
            changed_entries(self.remote, level.remote_cursor.as_ref(), |version| version)?;
        self.follow_purges(&theirs)?;
        let level = &self.ledger.level;
        let ours = changed_entries(self.local, level.local_cursor.as_ref(), |version| {
            version.revision
        })?;
        let open = self.entries_to_compare(&ours, &theirs);
        let Plan {
            mut outgoing,
            mut incoming,
            loose,
        } = self.plan_entries(&open, &ours, &mut theirs)?;
        self.hold_what_needs_private(&mut outgoing);
        self.hold_mass_removal(&mut outgoing);
        outgoing.sort_by_key(|out| out.write.entry.key.clone());
        let (sending, mut again) = (outgoing.len(), BTreeSet::new());
        let mut unsent = self.push(outgoing, &mut incoming, &mut again, failure);
        let wrote = !incoming.is_empty() || !again.is_empty() || unsent.len() < sending;
        unsent.extend(self.held_at_the_gate(&incoming)?);
        self.pull(incoming, unsent, &mut again)?;
        let wrote = self.mend(loose)? || wrote;
        let wrote = self.purge_restored_texts()? || wrote;
        if !again.is_empty() && failure.is_none() {
            self.remote.refresh()?;
        }

        self.ledger.level_changed |= !open.is_empty();
        self.record_round(ours.cursor, theirs.cursor, &again);
        Ok(wrote)
    }

    /// The entries that either side has changed, and those that earlier rounds left open.
    fn entries_to_compare(
        &mut self,
        ours: &ChangedEntries<Revision>,
        theirs: &ChangedEntries<Version>,
    ) -> BTreeSet<EntryId> {
        let mut open: BTreeSet<EntryId> = self.ledger.level.open.iter().copied().collect();
        if theirs.reset || ours.reset {
            tracing::debug!("a history was rewritten, so every entry is compared");
            open.extend(self.ledger.level.pairs.keys());
            self.before_rewrite.append(&mut self.ledger.level.pairs);
        }
        let pairs = &self.ledger.level.pairs;
        let is_ours_level = |id: &EntryId| pairs.get(id).map(|pair| &pair.0) == ours.of[id].last();
        open.extend(ours.of.keys().filter(|id| !is_ours_level(id)));
        let is_theirs_level = |id: &EntryId| {
            pairs.get(id).map(|pair| pair.1) == theirs.of[id].last().map(|head| head.revision)
        };
        open.extend(theirs.of.keys().filter(|id| !is_theirs_level(id)));
        open
    }

    /// Reads both histories of each `open` entry, and decides what to write.
    fn plan_entries(
        &mut self,
        open: &BTreeSet<EntryId>,
        ours: &ChangedEntries<Revision>,
        theirs: &mut ChangedEntries<Version>,
    ) -> Result<Plan, WikiError> {
        let rewritten = theirs.reset || ours.reset;
        let unread: HashSet<EntryId> = self.ledger.level.open.iter().copied().collect();

        let mut plan = Plan::default();
        for &id in open {
            let pair = self.ledger.level.pairs.get(&id).copied();
            let was_met = pair.is_some() || unread.contains(&id);
            let local = if was_met || rewritten || ours.of.contains_key(&id) {
                self.local_history(id)?
            } else {
                Vec::new()
            };
            let is_unchanged =
                pair.is_some_and(|pair| local.last().is_some_and(|head| head.revision == pair.0));
            // The changes spare a call for the history where they tell all that matters.
            let remote = match theirs.of.remove(&id) {
                Some(news) if news[0].parents.is_empty() => news,
                Some(news)
                    if is_unchanged
                        && !unread.contains(&id)
                        && news.iter().all(|new| new.change.seen.is_some()) =>
                {
                    news
                }
                None if theirs.reset || !(was_met || ours.reset) => Vec::new(),
                _ => self.remote.history(id)?,
            };
            let refused = self.held.remove(&id).filter(|held| {
                matches!(held.hold, Hold::Refused | Hold::Failed) && !ours.of.contains_key(&id)
            });
            self.plan(&local, remote, refused, &mut plan);
        }
        Ok(plan)
    }

    /// Notes in the ledger how far both sides were read, and which entries need another look.
    fn record_round(&mut self, local: Cursor, remote: Cursor, again: &BTreeSet<EntryId>) {
        let level = &mut self.ledger.level;
        let cursors = (Some(local), Some(remote));
        self.ledger.level_changed |=
            (&level.local_cursor, &level.remote_cursor) != (&cursors.0, &cursors.1);
        (level.local_cursor, level.remote_cursor) = cursors;
        level.open = again.iter().chain(self.held.keys()).copied().collect();
        self.ledger.outbox.cursor.clone_from(&level.local_cursor);
        let raced = again.iter().map(|&id| Held {
            id,
            key: None,
            since: self.now,
            hold: Hold::Failed,
            reason: "others kept changing it during the sync".to_owned(),
        });
        self.ledger.outbox.held = self.held.values().cloned().chain(raced).collect();
    }

    fn local_history(&self, id: EntryId) -> Result<Vec<Version>, WikiError> {
        match self.local.get(id)? {
            Some(head) if !head.parents.is_empty() => self.local.history(id),
            head => Ok(Vec::from_iter(head)),
        }
    }

    fn random<const N: usize>(&self) -> Result<[u8; N], WikiError> {
        bytes(self.random)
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

fn changed_entries<T>(
    wiki: &dyn WikiClient,
    cursor: Option<&Cursor>,
    keep: impl Fn(Version) -> T,
) -> Result<ChangedEntries<T>, WikiError> {
    let (mut of, mut reset) = (HashMap::<_, Vec<T>>::new(), false);
    let cursor = follow::<WikiError>(wiki, cursor, |page| {
        if page.reset {
            (of, reset) = (HashMap::new(), true);
        }
        for version in page.versions {
            // Most entries have one revision, and a list would make room for four.
            let revisions = of
                .entry(version.entry.id)
                .or_insert_with(|| Vec::with_capacity(1));
            revisions.push(keep(version));
        }
        Ok(())
    })?;
    Ok(ChangedEntries { of, cursor, reset })
}

fn bytes<const N: usize>(random: &Random) -> Result<[u8; N], WikiError> {
    random
        .bytes()
        .map_err(WikiError::io("the system's random source"))
}
