//! A person's word on where a text holds.

use std::collections::BTreeSet;

use mnemo_entry::{BranchVersion, Branched, Entry, EntryId, Evidence, Holds, Space, State, Target};
use mnemo_index::{Lookup, Rests};
use mnemo_wiki::{Action, Version};

use super::BranchQuestion;
use crate::transaction::Transaction;
use crate::{Error, Found, Memory, Outcome, OutcomeKind, Selector};

/// What to do about an entry and branches.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum BranchChoice {
    /// Its version holds everywhere from now on. Name the branch if it has several.
    Keep(Option<String>),
    /// Its version goes. Name the branch if it has several.
    Drop(Option<String>),
    /// It rests on this checkout's branch: the actor's last edit of it, or else all of it.
    Bind,
}

impl From<Holds> for BranchChoice {
    fn from(holds: Holds) -> Self {
        match holds {
            Holds::Everywhere => Self::Keep(None),
            Holds::Branch => Self::Bind,
        }
    }
}

pub(crate) fn choose(
    memory: &Memory,
    selector: &Selector,
    choice: &BranchChoice,
) -> Result<Outcome, Error> {
    // A branch may have removed the entry in this very checkout.
    let found = memory.find_any(selector)?;
    selector.check_revision(&found)?;
    let mut transaction = Transaction::new(memory, Action::Branch)?;
    let (BranchChoice::Keep(name) | BranchChoice::Drop(name)) = choice else {
        return bind(memory, transaction, &memory.find_to_change(selector)?);
    };
    let is_kept = matches!(choice, BranchChoice::Keep(_));
    let Some(version) = named_version(memory, &found, name.as_deref())? else {
        return match is_kept && found.entry().is_live() {
            true => keep_merged(memory, transaction, &found),
            false => Err(Error::invalid(
                format!("{} has no version for a branch", found.label()),
                "edit or delete the entry itself",
            )),
        };
    };
    for (space, version) in with_companions(memory, found.space, version)? {
        let (stored, mut all) = memory.branched(space, version.change.entry.id)?;
        let mut sibling = None;
        if is_kept {
            sibling = all.promote(&version.branch.id, None);
            all.forget_merged(|_| true);
        } else {
            all.take(&version.branch.id);
        }
        transaction.put_states(&stored, all, sibling, None)?;
    }
    transaction.commit()
}

/// Lets what a merge brought hold in the checkouts that are behind too.
fn keep_merged(
    memory: &Memory,
    mut transaction: Transaction<'_>,
    found: &Found,
) -> Result<Outcome, Error> {
    let (stored, mut all) = memory.branched(found.space, found.entry().id)?;
    if all.versions.is_empty() {
        return Ok(Outcome::new(OutcomeKind::Unchanged(found.label())));
    }
    all.forget_merged(|_| true);
    transaction.put_states(&stored, all, None, None)?;
    transaction.commit()
}

/// The version of the branch `name`. Without a name: the only one, else the one that this checkout has.
fn named_version(
    memory: &Memory,
    found: &Found,
    name: Option<&str>,
) -> Result<Option<BranchVersion>, Error> {
    let all = &found.branch_versions;
    let is_meant = |it: &&BranchVersion| match name {
        Some(name) => it.branch.name() == name,
        None => all.len() == 1 || memory.has_changes(&it.branch),
    };
    let meant = Vec::from_iter(all.iter().filter(is_meant));
    match meant[..] {
        _ if all.is_empty() => Ok(None),
        [first, ..] if meant.len() == 1 || name.is_some() => Ok(Some(first.clone())),
        _ => {
            let names = Vec::from_iter(all.iter().map(|it| it.branch.name())).join(", ");
            Err(Error::invalid(
                format!("{} has versions for these branches: {names}", found.label()),
                "name one of them",
            ))
        }
    }
}

/// `first`, and those of its branch that stand or fall with it: both halves of a supersede, and a page and its sections.
fn with_companions(
    memory: &Memory,
    space: Space,
    first: BranchVersion,
) -> Result<Vec<(Space, BranchVersion)>, Error> {
    let (mut others, mut met) = (Vec::new(), BTreeSet::from([first.change.entry.id]));
    for row in memory.branch_rows()?.iter() {
        if row.branch.is_pending()
            && row.branch.name() == first.branch.name()
            && met.insert(row.entry)
        {
            let version = memory
                .branched(row.space, row.entry)?
                .1
                .take(&row.branch.id);
            others.extend(version.map(|version| (row.space, version)));
        }
    }
    let needs = |one: &BranchVersion, other: &BranchVersion| {
        let (entry, id) = (&one.change.entry, Some(other.change.entry.id));
        let page = one.change.base.as_ref().unwrap_or(entry).parent;
        let is_whole = other.change.base.is_none() || !other.change.entry.is_live();
        is_whole && (entry.successor == id || page == id)
    };
    let (mut tied, mut at) = (vec![(space, first)], 0);
    while let Some((_, one)) = tied.get(at).cloned() {
        tied.extend(others.extract_if(.., |(_, other)| needs(&one, other) || needs(other, &one)));
        at += 1;
    }
    Ok(tied)
}

fn bind(
    memory: &Memory,
    mut transaction: Transaction<'_>,
    found: &Found,
) -> Result<Outcome, Error> {
    let (space, entry) = (found.space, found.entry());
    let (stored, mut all) = memory.branched(space, entry.id)?;
    let history = memory.wiki(space)?.history(entry.id)?;
    let earlier = before_last_edit(&history).filter(|_| found.editor.is(memory.actor()));
    let question = BranchQuestion::new(&earlier, Some(entry));
    let stated = Some(Holds::Branch);
    let Target::Branch(evidence) =
        memory.target((space, entry), &question, Rests::Always, stated)?
    else {
        return Ok(Outcome::new(OutcomeKind::Unchanged(found.label())));
    };
    let is_read = |it: &&BranchVersion| {
        memory.has_changes(&it.branch)
            || found.branches.only_on.as_deref() == Some(it.branch.name())
    };
    // Its branch may have got another name or other commits.
    if let Some(read) = found.branch_versions.iter().rfind(is_read) {
        if read.branch.name() == evidence.branch && memory.has_changes(&read.branch) {
            return Ok(Outcome::new(OutcomeKind::Unchanged(found.label())));
        }
        for (space, version) in with_companions(memory, space, read.clone())? {
            let (stored, mut all) = memory.branched(space, version.change.entry.id)?;
            all.set_evidence(&version.branch.id, (*evidence).clone());
            transaction.put_states(&stored, all, None, Some(&evidence.branch))?;
        }
        return transaction.commit();
    }
    if earlier.is_none() {
        bind_dependants(memory, &mut transaction, found, &evidence)?;
    }
    all.bind(
        earlier,
        (*evidence).clone(),
        memory.actor().clone(),
        memory.now(),
    );
    transaction.put_states(&stored, all, None, Some(&evidence.branch))?;
    transaction.commit()
}

/// The default branch loses `found`, so it loses its sections too, and gets back what it had superseded.
fn bind_dependants(
    memory: &Memory,
    transaction: &mut Transaction<'_>,
    found: &Found,
    evidence: &Evidence,
) -> Result<(), Error> {
    let (space, id) = (found.space, found.entry().id);
    let sections = memory.sections(space, Some(id))?.into_iter();
    let mut dependants: Vec<(EntryId, Option<Entry>)> =
        sections.map(|it| (it.entry().id, None)).collect();
    let mut filter = memory.filter();
    (filter.space, filter.tombstones) = (Some(space), true);
    filter.lookup = Some(Lookup::ReplacedBy(id));
    let replaced = memory.rows(&filter)?.into_iter();
    for row in replaced.filter(|row| row.state == State::Superseded) {
        let history = memory.wiki(space)?.history(row.id)?;
        let states = history.into_iter().map(|it| Branched::of(it.entry).default);
        let last = states.rev().find(Entry::is_live);
        dependants.extend(last.map(|last| (row.id, Some(last))));
    }
    for (id, earlier) in dependants {
        let (stored, mut all) = memory.branched(space, id)?;
        all.bind(
            earlier,
            evidence.clone(),
            memory.actor().clone(),
            memory.now(),
        );
        transaction.put_states(&stored, all, None, Some(&evidence.branch))?;
    }
    Ok(())
}

/// The default state before its words last changed, if there was one.
fn before_last_edit(history: &[Version]) -> Option<Entry> {
    let newest_first = history.iter().rev();
    let mut states = newest_first.map(|it| Branched::of(it.entry.clone()).default);
    let now = states.next()?;
    let earlier = states.find(|it| !it.is_live() || !it.same_words(&now));
    earlier.filter(Entry::is_live)
}
