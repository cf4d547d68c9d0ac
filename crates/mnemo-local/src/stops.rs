//! How often each rule stopped a command on this machine, and how often the agent then went on. It never syncs.

use std::collections::BTreeMap;

use mnemo_entry::{EntryId, Finding, ProjectKey, Timestamp};
use mnemo_index::Row;
use mnemo_orchestrator::{Reason, TidyItem};
use serde::{Deserialize, Serialize};

use crate::{Error, Local, Record, Session};

/// A rule is nearly always passed once it has stopped this many contexts, and this share of them went on, in percent.
const FEWEST_STOPS: u64 = 5;
const PASSED_PERCENT: u64 = 80;

/// What one rule has done. A context counts once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StopCount {
    /// How often it stopped a command.
    pub stopped: u32,
    /// How often the agent then ran such a command all the same.
    pub passed: u32,
}

#[derive(Default, Serialize, Deserialize)]
struct Counts {
    total: StopCount,
    /// When the rule had last changed, and what it has done since.
    updated: Timestamp,
    since: StopCount,
}

impl Local {
    /// Counts that this rule stopped a command, or that the agent `went_on` after that.
    pub fn count_stop(&self, rule: &Row, went_on: bool) {
        let record = self.stops_record(self.connected());
        let counted = record.update(|all: &mut BTreeMap<EntryId, Counts>| {
            let counts = all.entry(rule.id).or_default();
            if counts.updated != rule.updated {
                (counts.updated, counts.since) = (rule.updated, StopCount::default());
            }
            for count in [&mut counts.total, &mut counts.since] {
                let number = if went_on {
                    &mut count.passed
                } else {
                    &mut count.stopped
                };
                *number = number.saturating_add(1);
            }
        });
        if let Err(error) = counted {
            tracing::debug!("cannot count in {}: {error}", record.path());
        }
    }

    /// What each rule has done in the chats of `project`.
    pub fn stop_counts(&self, project: Option<&ProjectKey>) -> BTreeMap<EntryId, StopCount> {
        let counts = self.counts_of_stops(project).into_iter();
        counts.map(|(id, counts)| (id, counts.total)).collect()
    }

    fn counts_of_stops(&self, project: Option<&ProjectKey>) -> BTreeMap<EntryId, Counts> {
        self.stops_record(project).load().unwrap_or_default()
    }

    fn stops_record(&self, project: Option<&ProjectKey>) -> Record {
        let machine = self.data().store().machine();
        machine.record_for("stops", &self.cache_name(project))
    }
}

impl Session {
    /// The rules among `rows` that agents nearly always pass as they now stand, and that nobody has chosen to keep.
    pub(crate) fn passed_rules(&self, rows: &[Row]) -> Result<Vec<TidyItem>, Error> {
        let (memory, mut items) = (self.memory(), Vec::new());
        let all = self.local().counts_of_stops(memory.project());
        for row in rows.iter().filter(|row| !row.stops.is_empty()) {
            let Some(counts) = all.get(&row.id).filter(|it| it.updated == row.updated) else {
                continue;
            };
            let (stopped, passed) = (
                u64::from(counts.since.stopped),
                u64::from(counts.since.passed),
            );
            if stopped < FEWEST_STOPS || 100 * passed < PASSED_PERCENT * stopped {
                continue;
            }
            let found = memory.get(row.space, row.id)?;
            if found.is_some_and(|found| !memory.has_verdict(&found, Finding::Unwanted)) {
                let evidence = format!(
                    "it stopped a command {stopped} times on this machine, and the agent went on {passed} times; narrow its commands; a person can also set them to none"
                );
                items.push(TidyItem::new(Reason::Passed, row.clone(), &evidence));
            }
        }
        Ok(items)
    }
}
