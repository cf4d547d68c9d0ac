//! One entry takes the place of others: the pick in a conflict, or the best of several duplicates.

use std::collections::HashSet;

use mnemo_entry::{CommandPattern, Entry, EntryId, Space, State, Target};
use mnemo_host::Task;
use mnemo_index::{Lookup, Order, Row};
use mnemo_wiki::Receipt;
use mnemo_wiki::{Action, Claim, Ground};

use crate::conflict::with_later_edits;
use crate::linking::link_names;
use crate::transaction::Transaction;
use crate::{Error, Fix, Found, Memory, Outcome, Remark, Selector};

/// For a `keep` that the same command has stored, `given` is its receipt and `target` where it holds.
pub(crate) fn supersede(
    memory: &Memory,
    keep: Selector,
    others: &[Selector],
    (given, target): (Option<Receipt>, Option<Target>),
) -> Result<Outcome, Error> {
    let keep = memory.find(keep)?;
    let mut transaction = Transaction::new(memory, Action::Supersede)?;
    transaction.given = given.or(transaction.given);
    let receipt = transaction.receipt();
    let (mut retired, mut names) = (HashSet::new(), Vec::new());
    let (mut kept, mut claims) = (keep.entry().clone(), Vec::new());
    let mut stopped = Vec::new();
    for selector in others {
        let other = memory.find_to_change(selector)?;
        if keep.entry().id == other.entry().id {
            return Err(Error::invalid(
                format!("{} cannot supersede itself", keep.label()),
                "name the entry to keep first, then the others",
            ));
        }
        may_supersede(memory, (keep.space, keep.label()), &other)?;
        if retired.insert(other.entry().id) {
            names.extend(link_names(other.entry()));
            stopped.extend(other.entry().stops());
            // The team must not learn the id of a personal entry, so that one cannot come back.
            claims.push(if other.space == keep.space {
                Claim::successor(receipt, other.entry().id)
            } else {
                Claim::new(receipt, Ground::Move)
            });
            // No checkout may lose an entry for one that it does not get.
            transaction.target = Some(match (keep.sole_branch(), &target) {
                (Some(branch), _) => Target::Branch(Box::new(branch.evidence.clone())),
                (None, Some(target)) => target.clone(),
                (None, None) => memory.target_of_change(&other, Some(keep.entry()), None)?,
            });
            transaction.remove(
                receipt,
                &other,
                State::Superseded,
                Some(keep.entry().id),
                true,
            )?;
        }
    }
    for (found, entry) in with_links_tied(memory, &retired, names)? {
        if entry.id == kept.id {
            kept = entry;
        } else if entry != *found.entry() {
            transaction.put(receipt, found.space, entry, Some(found.version.revision))?;
        }
    }
    if !claims.is_empty() {
        transaction.claim(receipt, &keep, kept, claims)?;
    }
    let mut outcome = transaction.commit()?;
    outcome.remarks.extend(lost_stops(memory, &keep, stopped));
    Ok(outcome)
}

/// Names the commands that the retired entries `stopped` and `keep` does not. It may well allow them, so it does not get them unasked.
fn lost_stops(memory: &Memory, keep: &Found, stopped: Vec<CommandPattern>) -> Option<Remark> {
    let mut all = keep.entry().stops();
    let own = all.len();
    for pattern in stopped {
        if !all.contains(&pattern) {
            all.push(pattern);
        }
    }
    let lost = Some(&all[own..]).filter(|lost| !lost.is_empty())?;
    let patterns = Vec::from_iter(all.iter().map(ToString::to_string));
    let label = keep.label();
    Some(Remark::Other(format!(
        "what was retired stopped {}, and {label} does not; if it should, use {}",
        CommandPattern::list(lost),
        (memory.setup.wording).of(Task::StateCommands(&label, &patterns))
    )))
}

/// The entries that link to one of `names`, each with its links to the `retired` tied to their ids.
/// A tombstone has no name, so a link that finds its entry by name alone would otherwise break.
fn with_links_tied(
    memory: &Memory,
    retired: &HashSet<EntryId>,
    names: Vec<String>,
) -> Result<Vec<(Found, Entry)>, Error> {
    if retired.is_empty() {
        return Ok(Vec::new());
    }
    let mut filter = memory.filter();
    filter.lookup = Some(Lookup::LinkingToNames(names));
    let mut linking = Vec::new();
    for row in memory.list(&filter)? {
        let found = memory.get(row.space, row.id)?;
        let Some(found) = found.filter(|it| !it.entry().external && !retired.contains(&row.id))
        else {
            continue;
        };
        let mut entry = found.entry().clone();
        for (target, id) in memory.tie_links(found.space, found.entry())? {
            let tied = entry.links.get(&target).copied();
            if retired.contains(&id) && memory.follow(tied)?.is_none() {
                entry.links.insert(target, id);
            }
        }
        linking.push((found, entry));
    }
    Ok(linking)
}

pub(crate) fn may_supersede(
    memory: &Memory,
    (space, kept): (Space, String),
    other: &Found,
) -> Result<(), Error> {
    let label = other.label();
    if space == Space::Personal && other.space == Space::Project {
        Err(Error::unmet(
            format!("{kept} is personal, so the team would lose {label} and get nothing for it"),
            Fix::KeepOrShare {
                team: label,
                personal: kept,
            },
        ))
    } else if memory.has_sections(other)? {
        Err(Error::refused(
            format!("{label} is a page with sections"),
            "keep that page instead, or supersede its sections first",
        ))
    } else if !memory.other_versions(other)?.is_empty() {
        Err(Error::unmet(
            format!("{label} has another version"),
            Fix::Resolve,
        ))
    } else {
        Ok(())
    }
}

pub(crate) fn resolve(memory: &Memory, selector: Selector) -> Result<Outcome, Error> {
    let picked = memory.find(selector.clone())?;
    let first = picked.entry().conflict_of.unwrap_or(picked.entry().id);
    let others = memory.other_versions(&picked)?;
    if others.is_empty() {
        return Err(Error::unmet(
            format!("{} has no other version", picked.label()),
            Fix::ListConflicts,
        ));
    }
    selector.check_companions(
        &picked,
        &others,
        "another version has changed since it was shown",
    )?;
    let mut transaction = Transaction::new(memory, Action::Merge)?;
    let receipt = transaction.receipt();
    // Where the first version is gone, or a person's page, the picked one stands on its own.
    let original = memory.get(picked.space, first)?.filter(|found| {
        found.entry().is_live()
            && (!found.entry().external || found.entry().id == picked.entry().id)
    });
    let kept = original.unwrap_or_else(|| picked.clone());
    let (mut entry, place) = (with_later_edits(memory, &picked, &others)?, kept.entry());
    if entry.conflict_of.take().is_some() {
        entry.id = place.id;
        entry.key.clone_from(&place.key);
        entry.name.clone_from(&place.name);
        entry.author.clone_from(&place.author);
        entry.updated = memory.now();
    }
    let siblings = others.iter().chain([&picked]);
    let mut claims = Vec::new();
    for sibling in
        siblings.filter(|found| found.entry().conflict_of.is_some() && found.entry().id != place.id)
    {
        claims.push(Claim::successor(receipt, sibling.entry().id));
        transaction.remove(receipt, sibling, State::Superseded, Some(place.id), true)?;
        for section in memory.sections(sibling.space, Some(sibling.entry().id))? {
            let mut moved = section.entry().clone();
            moved.parent = Some(place.id);
            transaction.put_as(
                Action::Edit,
                receipt,
                section.space,
                moved,
                Some(section.version.revision),
            )?;
        }
    }
    transaction.claim(receipt, &kept, entry, claims)?;
    transaction.commit()
}

impl Memory {
    /// The other live versions of an entry, while it has a conflict, in the order of their keys.
    pub fn other_versions(&self, found: &Found) -> Result<Vec<Found>, Error> {
        let rows = self.rows_of_other_versions(found)?.into_iter();
        rows.filter_map(|row| self.get(row.space, row.id).transpose())
            .collect()
    }

    pub(crate) fn rows_of_other_versions(&self, found: &Found) -> Result<Vec<Row>, Error> {
        let entry = found.entry();
        let mut filter = self.filter();
        (filter.space, filter.conflicts_only, filter.order) = (Some(found.space), true, Order::Key);
        let first = entry.conflict_of.unwrap_or(entry.id);
        // Only an entry in a conflict is worth a look at all others.
        let mut own = filter.clone();
        (own.lookup, own.tombstones) = (Some(Lookup::Ids(vec![entry.id])), true);
        if self.rows(&own)?.is_empty() {
            return Ok(Vec::new());
        }
        let mut rows = self.rows(&filter)?;
        rows.retain(|row| row.id != entry.id && row.conflict_of.unwrap_or(row.id) == first);
        Ok(rows)
    }
}
