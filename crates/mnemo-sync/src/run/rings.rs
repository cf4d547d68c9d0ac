//! Two people who clean up the same duplicates can each keep the one that the other retires.

use std::collections::BTreeSet;

use mnemo_entry::{EntryId, State};
use mnemo_wiki::{Action, Batch, BatchId, Notice, Version, WikiError, Write};

use super::{Run, random};

const LONGEST_RING: usize = 100;

impl Run<'_> {
    /// Brings one entry back of each ring of successors that `ids` are in. Gives whether there was one.
    pub(super) fn break_rings(&mut self, ids: BTreeSet<EntryId>) -> Result<bool, WikiError> {
        let mut wrote = false;
        for id in ids {
            // Every machine picks the same one.
            let Some(gone) = self.ring(id)?.into_iter().min_by_key(|gone| gone.entry.id) else {
                continue;
            };
            let mut history = self.sides.remote.history(gone.entry.id)?;
            history.extend(self.sides.local.history(gone.entry.id)?);
            let live = history
                .into_iter()
                .filter(|version| version.entry.is_live());
            let Some(Version { mut entry, .. }) = live.max_by_key(|version| version.entry.updated)
            else {
                continue;
            };
            (entry.key, entry.updated) = (gone.entry.key, self.now);
            let place = entry
                .key
                .as_ref()
                .map_or_else(|| entry.name.clone(), ToString::to_string);
            let Ok(write) =
                Write::new(entry, Some(gone.revision), self.change(Action::Merge)).screen()
            else {
                continue;
            };
            self.sides
                .local
                .apply(&Batch::new(BatchId::from_bytes(random()?), vec![write]))?;
            let cause =
                "it is back, since the entry that superseded it was itself superseded by this one";
            self.report.notices.push(Notice::new(place, cause));
            wrote = true;
        }
        Ok(wrote)
    }

    /// The tombstones on the way from `start` back to itself; none if its successors end elsewhere.
    fn ring(&self, start: EntryId) -> Result<Vec<Version>, WikiError> {
        let (mut ring, mut id) = (Vec::new(), start);
        for _ in 0..LONGEST_RING {
            let gone =
                (self.sides.local.get(id)?).filter(|gone| gone.entry.state == State::Superseded);
            let Some(next) = gone.as_ref().and_then(|gone| gone.entry.successor) else {
                break;
            };
            ring.extend(gone);
            if next == start {
                return Ok(ring);
            }
            id = next;
        }
        Ok(Vec::new())
    }
}
