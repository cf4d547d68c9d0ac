//! Keeping an entry: a verdict on each finding that stands against it.

use mnemo_entry::{Entry, EntryId, Finding, Flags, Space};
use mnemo_index::Row;
use mnemo_wiki::Action;

use crate::tidy::private_among;
use crate::transaction::Transaction;
use crate::{Error, Found, Memory, Outcome, Remark, Selector, duplicates};

impl Memory {
    /// Whether a verdict that counts for this user answers the finding.
    pub fn has_verdict(&self, found: &Found, finding: Finding<'_>) -> bool {
        found.entry().has_verdict(finding, self.actor())
    }

    pub(crate) fn has_verdict_on_pair(&self, one: &Found, other: &Found) -> bool {
        self.has_verdict(one, Finding::Pair(other.entry()))
            || self.has_verdict(other, Finding::Pair(one.entry()))
    }
}

/// The entries that one command gives verdicts to.
struct Verdicts<'a> {
    memory: &'a Memory,
    /// Each as it was found, and with its new verdicts.
    entries: Vec<(Found, Entry)>,
}

impl Verdicts<'_> {
    fn add(&mut self, found: &Found, finding: Finding<'_>) {
        let (actor, is_agent) = (self.memory.actor(), self.memory.setup.for_agent);
        let known = self
            .entries
            .iter()
            .position(|(_, it)| it.id == found.entry().id);
        let place = known.unwrap_or_else(|| {
            self.entries.push((found.clone(), found.entry().clone()));
            self.entries.len() - 1
        });
        let entry = &mut self.entries[place].1;
        if !is_agent {
            // What their agent has answered is hidden from a person, who now says the same.
            entry.widen_verdicts_of(actor);
        }
        // An agent's word must not silence a warning for the whole team.
        entry.add_verdict(finding, is_agent.then_some(actor));
    }

    /// A team entry must hold no trace of a personal one, so that one takes the verdict.
    fn add_pair(&mut self, kept: &Found, other: &Found) {
        match (kept.space, other.space) {
            (Space::Project, Space::Personal) => self.add(other, Finding::Pair(kept.entry())),
            _ => self.add(kept, Finding::Pair(other.entry())),
        }
    }

    fn commit(mut self) -> Result<Outcome, Error> {
        let mut transaction = Transaction::new(self.memory, Action::Keep)?;
        self.entries.retain(|(found, entry)| entry != found.entry());
        let count = self.entries.len();
        for (found, entry) in self.entries {
            let receipt = transaction.receipt_among(count);
            let revision = Some(found.version.revision);
            if let Err(refusal) = transaction.put(receipt, found.space, entry, revision) {
                transaction.hold_back(found.entry(), refusal);
            }
        }
        transaction.commit()
    }
}

/// Leaves the entries' words and dates alone.
pub(crate) fn keep(memory: &Memory, entries: &[(Selector, Flags)]) -> Result<Outcome, Error> {
    let all: Vec<Found> = memory.export(&memory.filter())?.collect::<Result<_, _>>()?;
    let groups = duplicates(&all);
    let twins = groups
        .iter()
        .flat_map(|group| group.others.iter().map(|other| (group.keep, *other)));
    let twins = Vec::from_iter(twins.flat_map(|(one, other)| [(one, other), (other, one)]));
    let (mut verdicts, mut remarks) = (
        Verdicts {
            memory,
            entries: Vec::new(),
        },
        Vec::new(),
    );
    for (selector, flags) in entries {
        let found = memory.find_to_change(selector)?;
        let row = memory.row(found.space, found.entry().id)?;
        verdicts.add(&found, Finding::Unwanted);
        if memory.unenforced(&found).is_some() {
            verdicts.add(&found, Finding::Ban);
        }
        for finding in flags.findings() {
            verdicts.add(&found, finding);
        }
        // That the newer of two rivals is true says nothing for the older one.
        for rival in memory.newer_rivals(&[&row])?.iter().flatten() {
            verdicts.add_pair(&found, &rival.found);
        }
        for (_, twin) in twins.iter().filter(|(one, _)| one.entry().id == row.id) {
            if !is_rival(memory, &row, twin.entry().id)? {
                verdicts.add_pair(&found, twin);
            }
        }
        match private_among(&found, &found.entry().matters()) {
            Some(_) if memory.has_verdict(&found, Finding::Private) => {}
            Some(matter) if memory.setup.for_agent => remarks.push(Remark::Other(format!(
                "{} is about {matter}, and only a person can decide that the team keeps it",
                found.label()
            ))),
            Some(_) => verdicts.add(&found, Finding::Private),
            None => {}
        }
        if found.branches.only_on.is_some() {
            remarks.push(Remark::Other(format!(
                "{} still holds only on its branch; edit it with holds set to everywhere to change that",
                found.label()
            )));
        }
        if row.conflicted {
            remarks.push(Remark::Other(format!(
                "{} stays in conflict until a person picks one version",
                found.label()
            )));
        }
    }
    let mut outcome = verdicts.commit()?;
    outcome.remarks.extend(remarks);
    Ok(outcome)
}

/// Two entries that differ in one word or number are twins too, and keeping the newer must not settle that.
fn is_rival(memory: &Memory, row: &Row, id: EntryId) -> Result<bool, Error> {
    let rivals = memory.rivals(&[row], |_, other| other.id == id)?;
    Ok(rivals.iter().any(|rivals| !rivals.is_empty()))
}
