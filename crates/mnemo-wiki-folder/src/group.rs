//! Batches that several threads send at once are committed together, with one flush.

use std::collections::{HashMap, HashSet};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use mnemo_wiki::{Batch, Outcome, WikiError};

use crate::catalog::By;
use crate::store::Store;

/// The outcomes of each batch that a group stored, by its ticket.
type Answers = Vec<(u64, Vec<Outcome>)>;

#[derive(Default)]
pub(crate) struct Queue {
    state: Mutex<State>,
    turn: Condvar,
}

#[derive(Default)]
struct State {
    tickets: u64,
    waiting: Vec<(u64, Batch)>,
    /// `None` for a batch that its sender must store alone.
    answers: HashMap<u64, Option<Vec<Outcome>>>,
    has_leader: bool,
}

/// The leader's turn. Dropping it wakes the group's other senders, also after an error or a panic.
struct Turn<'a> {
    queue: &'a Queue,
    answers: HashMap<u64, Option<Vec<Outcome>>>,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.queue.state();
        state.answers.extend(self.answers.drain());
        state.has_leader = false;
        self.queue.turn.notify_all();
    }
}

impl Queue {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for another thread to store `batch`, or stores it `together` with all that wait.
    /// A batch that has no company, or that its group left out, is stored `alone`.
    pub(crate) fn apply(
        &self,
        batch: &Batch,
        alone: impl FnOnce() -> Result<Vec<Outcome>, WikiError>,
        together: impl FnOnce(&[(u64, Batch)]) -> Result<Answers, WikiError>,
    ) -> Result<Vec<Outcome>, WikiError> {
        let mut state = self.state();
        state.tickets += 1;
        let ticket = state.tickets;
        state.waiting.push((ticket, batch.clone()));
        let is_pending =
            |state: &mut State| state.has_leader && !state.answers.contains_key(&ticket);
        state = self
            .turn
            .wait_while(state, is_pending)
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = state.answers.remove(&ticket) {
            drop(state);
            return answer.map_or_else(alone, Ok);
        }
        state.has_leader = true;
        let group = std::mem::take(&mut state.waiting);
        drop(state);
        let others = group.iter().filter(|(other, _)| *other != ticket);
        let mut turn = Turn {
            queue: self,
            answers: others.map(|(other, _)| (*other, None)).collect(),
        };
        if group.len() == 1 {
            return alone();
        }
        // After a failure each tries alone, and gets its own error. What has landed is not stored twice.
        let stored = together(&group).unwrap_or_default();
        turn.answers.extend(
            stored
                .into_iter()
                .map(|(ticket, outcomes)| (ticket, Some(outcomes))),
        );
        let own = turn.answers.remove(&ticket).flatten();
        drop(turn);
        own.map_or_else(alone, Ok)
    }
}

impl Store<'_> {
    /// Leaves out a batch that was sent before, or that has an entry in common with an earlier one.
    pub(crate) fn apply_together(&mut self, group: &[(u64, Batch)]) -> Result<Answers, WikiError> {
        self.fetch(group.iter().map(|(_, batch)| By::Batch(batch.id)))?;
        let mut sent: HashSet<_> = self
            .catalog
            .rows()
            .iter()
            .map(|row| row.batch)
            .filter(|id| group.iter().any(|(_, batch)| batch.id == *id))
            .collect();
        let (mut owners, mut members, mut writes) = (HashMap::new(), Vec::new(), Vec::new());
        for (ticket, batch) in group {
            if sent.insert(batch.id)
                && !batch
                    .writes
                    .iter()
                    .any(|write| owners.contains_key(&write.entry.id))
            {
                owners.extend(batch.writes.iter().map(|write| (write.entry.id, batch.id)));
                writes.extend(batch.writes.iter().cloned());
                members.push((*ticket, batch));
            }
        }
        let Some((_, first)) = members.first() else {
            return Ok(Vec::new());
        };
        let mut outcomes = self
            .apply(&Batch::new(first.id, writes), &|id| {
                owners.get(&id).copied().unwrap_or(first.id)
            })?
            .into_iter();
        Ok(members
            .iter()
            .map(|(ticket, batch)| {
                (
                    *ticket,
                    outcomes.by_ref().take(batch.writes.len()).collect(),
                )
            })
            .collect())
    }
}
