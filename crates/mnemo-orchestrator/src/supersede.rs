//! One entry takes the place of others, such as the best of several duplicates.

use std::collections::HashSet;

use mnemo_entry::{CommandPattern, Entry, EntryId, Space, State, Target};
use mnemo_host::Task;
use mnemo_index::Lookup;
use mnemo_wiki::Receipt;
use mnemo_wiki::{Action, Claim, Ground};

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
    let unchanged = keep.entry().clone();
    retire(memory, (&keep, unchanged), others, (given, target))
}

/// Retires `others` in favour of `keep`, and changes that to `kept`.
pub(crate) fn retire(
    memory: &Memory,
    (keep, mut kept): (&Found, Entry),
    others: &[Selector],
    (given, target): (Option<Receipt>, Option<Target>),
) -> Result<Outcome, Error> {
    let mut transaction = Transaction::new(memory, Action::Supersede)?;
    transaction.given = given.or(transaction.given);
    let receipt = transaction.receipt();
    let (mut retired, mut names) = (HashSet::new(), Vec::new());
    let (mut claims, mut stopped) = (Vec::new(), Vec::new());
    for selector in others {
        let other = memory.find_to_change(selector)?;
        if keep.entry().id == other.entry().id {
            return Err(Error::invalid(
                format!("{} cannot supersede itself", keep.label()),
                "name the entry to keep first, then the others",
            ));
        }
        may_supersede(memory, (keep.space, Some(keep.label())), &other)?;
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
            kept.links.extend(entry.links);
        } else if entry != *found.entry() {
            transaction.put(receipt, found.space, entry, Some(found.version.revision))?;
        }
    }
    let lost = lost_stops(memory, (&kept, keep.label()), stopped);
    if !kept.states_the_same(keep.entry()) {
        transaction.action = Action::Edit;
    }
    if !claims.is_empty() {
        transaction.claim(receipt, keep, kept, claims)?;
    }
    let mut outcome = transaction.commit()?;
    outcome.remarks.extend(lost);
    Ok(outcome)
}

/// Names the commands that the retired entries `stopped` and `keep` does not. It may well allow them, so it does not get them unasked.
fn lost_stops(
    memory: &Memory,
    (keep, label): (&Entry, String),
    stopped: Vec<CommandPattern>,
) -> Option<Remark> {
    let mut all = keep.stops();
    let own = all.len();
    for pattern in stopped {
        if !all.contains(&pattern) {
            all.push(pattern);
        }
    }
    let lost = Some(&all[own..]).filter(|lost| !lost.is_empty())?;
    let patterns = Vec::from_iter(all.iter().map(ToString::to_string));
    Some(Remark::Other(format!(
        "the replaced entries stopped {}, and {label} does not; if it should, use {}",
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

/// `kept` is the key of the entry that is to stay, unless that is not stored yet.
pub(crate) fn may_supersede(
    memory: &Memory,
    (space, kept): (Space, Option<String>),
    other: &Found,
) -> Result<(), Error> {
    let label = other.label();
    if space == Space::Personal && other.space == Space::Project {
        let problem = format!(
            "{} is personal, so the team would lose {label} and get nothing for it",
            kept.as_deref().unwrap_or("the new entry")
        );
        let fix = match kept {
            Some(personal) => Fix::KeepOrShare {
                team: label,
                personal,
            },
            None => Fix::Advice(format!(
                "file it for the team, with scope project and a type other than user; or do not supersede {label}"
            )),
        };
        Err(Error::unmet(problem, fix))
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
