//! Batches that several threads send at once are committed together, with one flush.

use std::collections::{HashMap, HashSet};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use mnemo_wiki::{Batch, Outcome, WikiError};

use crate::FolderWiki;
use crate::catalog::By;
use crate::store::{Reach, Store};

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
    is_led: bool,
}

/// Answers a group's members however their leader's turn ends.
struct Turn<'a> {
    queue: &'a Queue,
    answers: HashMap<u64, Option<Vec<Outcome>>>,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.queue.state();
        state.answers.extend(self.answers.drain());
        state.is_led = false;
        self.queue.turn.notify_all();
    }
}

impl Queue {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl FolderWiki {
    pub(crate) fn apply_in_turn(&self, batch: &Batch) -> Result<Vec<Outcome>, WikiError> {
        let alone = || {
            self.storing(batch.writes.len(), |store| {
                store.apply(batch, &|_| batch.id)
            })
        };
        if Reach::of(batch.writes.len()) == Reach::Whole {
            return alone();
        }
        let mut state = self.queue.state();
        state.tickets += 1;
        let ticket = state.tickets;
        state.waiting.push((ticket, batch.clone()));
        let is_pending = |state: &mut State| state.is_led && !state.answers.contains_key(&ticket);
        state = self
            .queue
            .turn
            .wait_while(state, is_pending)
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = state.answers.remove(&ticket) {
            drop(state);
            return answer.map_or_else(alone, Ok);
        }
        state.is_led = true;
        let group = std::mem::take(&mut state.waiting);
        drop(state);
        let others = group.iter().filter(|(other, _)| *other != ticket);
        let mut turn = Turn {
            queue: &self.queue,
            answers: others.map(|(other, _)| (*other, None)).collect(),
        };
        if group.len() == 1 {
            return alone();
        }
        // After a failure each tries alone, and gets its own error. What has landed is not stored twice.
        let stored = self
            .storing(0, |store| store.apply_together(&group))
            .unwrap_or_default();
        turn.answers.extend(
            stored
                .into_iter()
                .map(|(ticket, outcomes)| (ticket, Some(outcomes))),
        );
        let own = turn.answers.remove(&ticket).flatten();
        drop(turn);
        own.map_or_else(alone, Ok)
    }

    fn storing<T>(
        &self,
        writes: usize,
        write: impl FnOnce(&mut Store<'_>) -> Result<T, WikiError>,
    ) -> Result<T, WikiError> {
        self.writing(Reach::of(writes), |store| {
            // Pages without a journal must have their keys counted before new ones are given out.
            if store.catalog.is_empty() {
                store.adopt_hand_edits()?;
            }
            write(store)
        })
    }
}

impl Store<'_> {
    /// Leaves out a batch that was sent before, or that has an entry in common with an earlier one.
    fn apply_together(
        &mut self,
        group: &[(u64, Batch)],
    ) -> Result<Vec<(u64, Vec<Outcome>)>, WikiError> {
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
