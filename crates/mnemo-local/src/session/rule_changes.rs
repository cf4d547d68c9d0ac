//! What agents have done to the rules that stop their commands, kept until a hook can tell the user.

use mnemo_entry::State;
use mnemo_entry::text::one_line;
use mnemo_index::{Lookup, Row};
use mnemo_orchestrator::{Memory, Outcome, Written};
use mnemo_wiki::Receipt;
use serde::{Deserialize, Serialize};

use crate::{Local, Record};

/// Where no hook runs, nobody takes them.
const MOST_KEPT: usize = 50;

/// One rule that an agent has changed or removed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RuleChange {
    /// What the agent did, to follow "an agent".
    pub what: String,
    /// The receipt that undoes it.
    pub receipt: Receipt,
}

/// The rules as they are before an agent's command. For a person's there are none.
pub(crate) struct RulesBefore(Vec<Row>);

impl RulesBefore {
    pub(crate) fn of(memory: &Memory) -> Self {
        let is_agent = memory.setup().for_agent;
        let mut rules = Vec::from_iter(
            is_agent
                .then(|| rows(memory, Lookup::Rules))
                .into_iter()
                .flatten(),
        );
        rules.retain(|rule| !rule.stops.is_empty());
        Self(rules)
    }

    /// Records what the command's `outcome` has done to them.
    pub(crate) fn record_changes(&self, local: &Local, memory: &Memory, outcome: &Outcome) {
        let change = |before: &Row| {
            let written = outcome.written.iter().find(|it| it.id == before.id)?;
            let now = rows(memory, Lookup::Ids(vec![before.id])).pop();
            Some(RuleChange {
                what: describe(before, now.as_ref(), written)?,
                receipt: written.receipt,
            })
        };
        let changes = Vec::from_iter(self.0.iter().filter_map(change));
        if changes.is_empty() {
            return;
        }
        // The chat may have started in another checkout than the rule's.
        let home = local.came_from.as_ref().map(|it| local.seen_from(it));
        let record = home.as_ref().unwrap_or(local).rule_changes();
        let recorded = record.update(|all: &mut Vec<RuleChange>| {
            all.extend(changes);
            all.drain(..all.len().saturating_sub(MOST_KEPT));
        });
        if let Err(error) = recorded {
            tracing::warn!("cannot write {}: {error}", record.path());
        }
    }
}

fn rows(memory: &Memory, lookup: Lookup) -> Vec<Row> {
    let mut filter = memory.filter();
    filter.lookup = Some(lookup);
    memory.list_without_refresh(&filter).unwrap_or_default()
}

/// `None` for a write that leaves the rule as it was, such as a pin.
fn describe(before: &Row, now: Option<&Row>, written: &Written) -> Option<String> {
    let listed = |row: &Row| one_line(&format!("`{}`", row.stops.join("`, `")), 120);
    let key = before.key.as_ref().map(ToString::to_string);
    let title = one_line(&before.title, 60);
    let rule = format!("the rule {} \"{title}\"", key.unwrap_or_default());
    let stopped = listed(before);
    Some(match now {
        None => {
            let verb = match written.state {
                State::Moved => "moved",
                State::Superseded => "replaced",
                _ => "removed",
            };
            format!("{verb} {rule}, which stopped {stopped}")
        }
        Some(now) if now.stops.is_empty() => {
            format!("changed {rule}, which no longer stops {stopped}")
        }
        Some(now) if now.stops != before.stops => {
            format!(
                "changed {rule} to stop {} in place of {stopped}",
                listed(now)
            )
        }
        Some(now) if now.area != before.area => format!("moved {rule}, which stops {stopped}"),
        Some(now) if now.updated != before.updated => {
            format!("reworded {rule}, which stops {stopped}")
        }
        Some(_) => return None,
    })
}

impl Local {
    /// What the agents that work here have done to rules since the last call, the earliest first.
    pub fn take_rule_changes(&self) -> Vec<RuleChange> {
        let record = self.rule_changes();
        let waiting = record.load::<Vec<RuleChange>>().unwrap_or_default();
        match waiting.is_empty() {
            true => waiting,
            false => record.update(std::mem::take).unwrap_or_default(),
        }
    }

    fn rule_changes(&self) -> Record {
        let records = self.data().store().checkout(self.checkout());
        records.record(&format!("rule-changes-{}.json", self.cache_name(None)))
    }
}
