//! The one write path: every change is screened here, gets its receipt, and goes to its wiki.

mod report;

use std::cell::OnceCell;
use std::collections::HashSet;

use mnemo_entry::{
    Author, Branched, Entry, EntryId, Key, ScanCache, Space, State, Target, Timestamp,
};

use mnemo_screen::Screened;
use mnemo_wiki::{
    Action, Batch, BatchId, Change, Claim, Code, Outcome as WriteResult, Receipt, Revision,
    WikiClient, Write,
};

use self::report::{Place, place_of, written};
use crate::branch::Sight;
use crate::purged::PurgedRevisions;
use crate::{Error, Fix, Found, HeldBack, Memory, Outcome, OutcomeKind, Written};

/// A write that is screened and waiting.
struct Pending {
    space: Space,
    /// The write as its author sees it.
    write: Screened<Write>,
    /// What is sent instead, if the entry has other states too.
    stored: Option<Screened<Write>>,
    /// The branch that it rests on.
    branch: Option<String>,
    /// For a tombstone: where the entry was.
    was: Option<Place>,
    /// Whether it leaves the entry as it is, and only makes or withdraws a claim.
    is_claim: bool,
}

impl Pending {
    fn new(space: Space, write: Screened<Write>) -> Self {
        Self {
            space,
            write,
            stored: None,
            branch: None,
            was: None,
            is_claim: false,
        }
    }
}

/// What became of a write.
pub(crate) enum Landing {
    Written(Box<Written>),
    Missed {
        id: EntryId,
        key: Option<Key>,
        space: Space,
        receipt: Receipt,
        outcome: WriteResult,
    },
}

/// Beyond this many writes, a report leaves out their paths.
const MOST_LOCATED: usize = 20;

/// The writes of one command, which share a receipt code.
pub(crate) struct Transaction<'a> {
    memory: &'a Memory,
    code: Code,
    at: Timestamp,
    pub(crate) action: Action,
    pub(crate) undoes: Option<Receipt>,
    /// Which of an entry's states the next writes are for. Without one, they are stored as they are.
    pub(crate) target: Option<Target>,
    /// Whose words the next writes bring, if not the actor's.
    pub(crate) editor: Option<Author>,
    items: u32,
    /// The receipt of every write, where it is part of something larger.
    pub(crate) given: Option<Receipt>,
    first: Vec<Pending>,
    last: Vec<Pending>,
    held_back: Vec<HeldBack>,
    purged: OnceCell<PurgedRevisions>,
    /// The texts that an import has scanned for private matters while it planned.
    pub(crate) scans: Option<&'a ScanCache>,
}

impl<'a> Transaction<'a> {
    pub(crate) fn new(memory: &'a Memory, action: Action) -> Result<Self, Error> {
        Ok(Self {
            memory,
            code: Code::from_bytes(memory.random()?),
            at: memory.now(),
            action,
            undoes: None,
            target: (memory.setup.sight != Sight::Stored).then_some(Target::AsRead),
            editor: None,
            items: 0,
            given: memory.setup.receipt,
            first: Vec::new(),
            last: Vec::new(),
            held_back: Vec::new(),
            purged: OnceCell::new(),
            scans: None,
        })
    }

    /// Goes on with the code of an earlier transaction of the same command, after its `last` item.
    pub(crate) fn continuing(mut self, last: Option<Receipt>) -> Self {
        if let Some(last) = last {
            (self.code, self.items) = (last.code, last.item.unwrap_or_default());
        }
        self
    }

    pub(crate) fn last_item(&self) -> Receipt {
        Receipt::item(self.code, self.items)
    }

    /// The receipt of the whole command.
    pub(crate) fn receipt(&self) -> Receipt {
        self.given.unwrap_or(self.code.into())
    }

    /// The receipt for one of a command's `count` items. A single item needs no number.
    pub(crate) fn receipt_among(&mut self, count: usize) -> Receipt {
        if count == 1 {
            self.receipt()
        } else {
            self.next_item()
        }
    }

    /// A receipt for the next item, for all the revisions that make it up.
    pub(crate) fn next_item(&mut self) -> Receipt {
        self.items += 1;
        self.given.unwrap_or(Receipt::item(self.code, self.items))
    }

    pub(crate) fn put(
        &mut self,
        receipt: Receipt,
        space: Space,
        entry: Entry,
        expected: Option<Revision>,
    ) -> Result<(), Error> {
        self.put_as(self.action, receipt, space, entry, expected)
    }

    pub(crate) fn put_as(
        &mut self,
        action: Action,
        receipt: Receipt,
        space: Space,
        entry: Entry,
        expected: Option<Revision>,
    ) -> Result<(), Error> {
        let write = Write::new(entry, expected, self.change(receipt, action));
        let pending = self.prepare(space, write)?;
        self.first.push(pending);
        Ok(())
    }

    /// Puts `all` states of an entry in place of those `stored`, with the siblings that this has made.
    pub(crate) fn put_states(
        &mut self,
        stored: &Found,
        all: Branched,
        siblings: impl IntoIterator<Item = Entry>,
        branch: Option<&str>,
    ) -> Result<(), Error> {
        let (space, change) = (stored.space, self.change(self.receipt(), self.action));
        let admit = |write| self.admit(space, write);
        let mut writes = Vec::new();
        for sibling in siblings {
            // A teammate may have made it already.
            if self.memory.wiki(space)?.get(sibling.id)?.is_none() {
                let change = self.change(change.receipt, Action::Merge);
                writes.push(Pending::new(
                    space,
                    admit(Write::new(sibling, None, change))?,
                ));
            }
        }
        let mut shown = all
            .state_in(&|it| !it.is_pending() || Some(it.name()) == branch)
            .entry;
        if !shown.is_live() {
            shown.title.clone_from(&stored.entry().title);
        }
        let write = |entry| Write::new(entry, Some(stored.version.revision), change.clone());
        writes.push(Pending {
            stored: Some(admit(write(all.into_entry()))?),
            branch: branch.map(str::to_owned),
            ..Pending::new(space, write(shown).screen()?)
        });
        self.first.extend(writes);
        Ok(())
    }

    /// Records that this command relies on `found`, and changes it to `entry`. The write carries `claims`
    /// and the claim that its action implies. If nothing in the entry changes, the outcome leaves it out.
    pub(crate) fn claim(
        &mut self,
        receipt: Receipt,
        found: &Found,
        entry: Entry,
        claims: Vec<Claim>,
    ) -> Result<(), Error> {
        if !entry.external {
            let mut change = self.change(receipt, self.action);
            change.claims = claims;
            let is_claim = entry == *found.entry();
            let write = Write::new(entry, Some(found.version.revision), change);
            let pending = self.prepare(found.space, write)?;
            self.first.push(Pending {
                is_claim,
                ..pending
            });
        }
        Ok(())
    }

    /// Takes an entry out. With `last`, that waits until the other writes of its receipt have
    /// landed, so that a crash in a move leaves two copies and never none.
    pub(crate) fn remove(
        &mut self,
        receipt: Receipt,
        found: &Found,
        state: State,
        successor: Option<EntryId>,
        last: bool,
    ) -> Result<(), Error> {
        let entry = &found.version.entry;
        let mut tombstone = entry.tombstone(state, self.at);
        tombstone.successor = successor;
        let action = match (self.action, state) {
            (Action::Import, State::Superseded) => Action::Supersede,
            (Action::Import, State::Moved) => Action::Move,
            (action, _) => action,
        };
        let write = Write::new(
            tombstone,
            Some(found.version.revision),
            self.change(receipt, action),
        );
        let path = (self.first.len() + self.last.len() < MOST_LOCATED)
            .then(|| self.memory.locate(found))
            .flatten();
        let pending = Pending {
            was: Some(Place::of(entry, path)),
            ..self.prepare(found.space, write)?
        };
        if last {
            &mut self.last
        } else {
            &mut self.first
        }
        .push(pending);
        Ok(())
    }

    /// Screens a write of one state, and adds the entry's other states.
    fn prepare(&self, space: Space, write: Write) -> Result<Pending, Error> {
        let write = write.screen()?;
        let form = self
            .target
            .as_ref()
            .map(|target| self.memory.stored_form(space, &write, target));
        let Some((entry, branch)) = form.transpose()?.flatten() else {
            self.check_for_team(space, &write)?;
            return Ok(Pending::new(space, write));
        };
        let stored = Write::new(entry, write.expected, write.change.clone());
        Ok(Pending {
            stored: Some(self.admit(space, stored)?),
            branch,
            ..Pending::new(space, write)
        })
    }

    fn admit(&self, space: Space, write: Write) -> Result<Screened<Write>, Error> {
        let write = write.screen()?;
        self.check_for_team(space, &write)?;
        Ok(write)
    }

    /// Takes a write through the gate, if it is for the team.
    fn check_for_team(&self, space: Space, write: &Write) -> Result<(), Error> {
        if space == Space::Project && write.entry.is_live() {
            let matters = write.private_matters_cached(self.memory.stored_wiki()?, self.scans)?;
            if !matters.is_empty() {
                return Err(self.memory.private_refusal(write, &matters));
            }
            // An import has had its marks put back, and a merge is made of what the wiki has.
            if write.change.begins()
                && !matches!(write.change.action, Action::Import | Action::Merge)
            {
                self.purged()?.check_new(&write.entry)?;
            }
        }
        Ok(())
    }

    pub(crate) fn purged(&self) -> Result<&PurgedRevisions, Error> {
        if let Some(purged) = self.purged.get() {
            return Ok(purged);
        }
        let purged = match self.action {
            Action::Import => PurgedRevisions::fetch(self.memory)?,
            _ => PurgedRevisions::load(self.memory)?,
        };
        Ok(self.purged.get_or_init(|| purged))
    }

    /// Notes a write that was turned down, so that the others can go on.
    pub(crate) fn hold_back(&mut self, entry: &Entry, error: impl Into<Error>) {
        let error = error.into();
        let reason = match &error {
            Error::Screen(refusal) => refusal.to_string(),
            Error::Unmet {
                fix: fix @ Fix::Share(_),
                ..
            } => format!("{error}; {}", fix.worded(&self.memory.setup.wording)),
            _ => error.to_string(),
        };
        self.held_back.push(HeldBack {
            id: entry.id,
            key: entry.key.clone(),
            reason,
        });
    }

    pub(crate) fn has_held_back(&self) -> bool {
        !self.held_back.is_empty()
    }

    fn change(&self, receipt: Receipt, action: Action) -> Change {
        let mut change = Change::new(receipt, action, self.memory.actor().clone(), self.at);
        (change.undoes, change.editor) = (self.undoes, self.editor.clone());
        change.via.clone_from(&self.memory.setup.agent);
        change
    }

    /// Sends what is waiting, a batch a space.
    pub(crate) fn send(&mut self) -> Result<Vec<Landing>, Error> {
        let first = std::mem::take(&mut self.first);
        let locate = first.len() <= MOST_LOCATED && self.action != Action::Import;
        let mut has_written = false;
        let mut landings = self.apply(first, locate, &mut has_written)?;
        let missed: HashSet<Receipt> = landings
            .iter()
            .filter_map(|landing| match landing {
                Landing::Missed { receipt, .. } => Some(*receipt),
                Landing::Written(_) => None,
            })
            .collect();
        let mut last = std::mem::take(&mut self.last);
        last.retain(|pending| !missed.contains(&pending.write.change.receipt));
        landings.extend(self.apply(last, false, &mut has_written)?);
        Ok(landings)
    }

    /// An error means that nothing is stored. Once the command `has_written`, a failing wiki only fails its own writes.
    fn apply(
        &self,
        pending: Vec<Pending>,
        locate: bool,
        has_written: &mut bool,
    ) -> Result<Vec<Landing>, Error> {
        let mut landings = Vec::with_capacity(pending.len());
        let (project, personal): (Vec<_>, Vec<_>) = pending
            .into_iter()
            .partition(|write| write.space == Space::Project);
        for (space, pending) in [(Space::Project, project), (Space::Personal, personal)] {
            if pending.is_empty() {
                continue;
            }
            let wiki = self.memory.wiki(space)?;
            let (writes, notes): (Vec<_>, Vec<_>) = (pending.into_iter())
                .map(|it| match it.stored {
                    Some(stored) => (stored, (Some(it.write), it.branch, it.was, it.is_claim)),
                    None => (it.write, (None, it.branch, it.was, it.is_claim)),
                })
                .unzip();
            let batch = Batch::new(BatchId::from_bytes(self.memory.random()?), writes);
            tracing::debug!(
                "writing {} revisions to the {space} space",
                batch.writes.len()
            );
            let results = apply_batch(wiki, &batch, has_written)?;
            for ((write, note), result) in batch.writes.iter().zip(notes).zip(results) {
                let (seen, branch, was, is_claim) = note;
                landings.push(match result {
                    WriteResult::Applied(_) if is_claim && self.undoes.is_none() => continue,
                    WriteResult::Applied(version) => {
                        let place = was.unwrap_or_else(|| {
                            place_of(&version.entry, write, locate.then_some(wiki))
                        });
                        let sent = seen.as_ref().unwrap_or(write);
                        let mut written = written(space, *version, Some(sent), place);
                        (written.stays, written.branch) = (is_claim, branch);
                        if let Some(seen) = seen {
                            written.show(&seen.entry);
                        }
                        Landing::Written(Box::new(written))
                    }
                    outcome => Landing::Missed {
                        id: write.entry.id,
                        key: write.entry.key.clone(),
                        space,
                        receipt: write.change.receipt,
                        outcome,
                    },
                });
            }
        }
        Ok(landings)
    }

    /// The first entry that was put, as the screen left it.
    pub(crate) fn first_entry(&self) -> Option<&Entry> {
        self.first.first().map(|pending| &pending.write.entry)
    }

    /// The answer for a write that is not sent, because `old` says the same.
    pub(crate) fn instead_of_first(&self, old: &Found) -> Written {
        let place = Place::of(old.entry(), self.memory.locate(old));
        written(
            old.space,
            old.version.clone(),
            self.first.first().map(|pending| &pending.write),
            place,
        )
    }

    /// Like [`commit`](Self::commit) for a single write, whose miss is an error.
    pub(crate) fn commit_one(mut self) -> Result<Written, Error> {
        let landing = self.send()?.pop();
        // On a server, the next reader takes in several writes at once.
        if !self.memory.setup.shares_index {
            self.memory.index_soon();
        }
        match landing {
            Some(Landing::Written(written)) => Ok(*written),
            Some(Landing::Missed {
                id, space, outcome, ..
            }) => Err(self.memory.explain(space, id, outcome)),
            None => Err(Error::refused("there was nothing to write", "try again")),
        }
    }

    pub(crate) fn commit(mut self) -> Result<Outcome, Error> {
        let mut written = Vec::new();
        for landing in self.send()? {
            match landing {
                Landing::Written(done) => written.push(*done),
                Landing::Missed {
                    id,
                    key,
                    space,
                    outcome,
                    ..
                } => {
                    let reason = self.memory.explain(space, id, outcome).to_string();
                    self.held_back.push(HeldBack { id, key, reason });
                }
            }
        }
        self.memory.index_soon();
        let receipt = (!written.is_empty()).then(|| self.receipt());
        Ok(Outcome {
            receipt,
            written,
            held_back: self.held_back,
            ..Outcome::new(OutcomeKind::Several)
        })
    }
}

/// Gives one result for each write.
fn apply_batch(
    wiki: &dyn WikiClient,
    batch: &Batch,
    has_written: &mut bool,
) -> Result<Vec<WriteResult>, Error> {
    let (mut results, reason) = match wiki.apply(batch) {
        Err(error) if *has_written => (Vec::new(), error.to_string()),
        results => (results?, "the wiki gave no answer".to_owned()),
    };
    *has_written |= results.iter().any(|result| result.applied().is_some());
    results.resize(batch.writes.len(), WriteResult::Failed(reason));
    Ok(results)
}
