//! What an import owes to entries that it finds: their edits, and its own claim on them.

use std::collections::HashMap;

use mnemo_entry::{Entry, EntryId, Space, State};
use mnemo_index::{LogFilter, Row};
use mnemo_wiki::{Action, Version};

use super::known::Known;
use super::plan::{Plan, Step};
use crate::transaction::Transaction;
use crate::{Error, Memory};

/// The team's entries that stand for files of this folder, and that this user has no claim on yet.
pub(super) fn unclaimed<'a>(
    memory: &Memory,
    known: &Known,
    plan: &Plan<'a>,
) -> Result<Vec<&'a Row>, Error> {
    let steps = plan.iter().flatten().flat_map(|file| &file.steps);
    let kept = steps.filter_map(|step| match step {
        Step::Keep(row) if row.space == Space::Project && row.state.is_live() => Some(*row),
        _ => None,
    });
    let is_others = |row: &&Row| {
        row.import_ref.is_some() && !known.is_ours(row) && !row.author.is(memory.actor())
    };
    let mut rows: Vec<&Row> = kept.filter(is_others).collect();
    if !rows.is_empty() {
        let mut filter = LogFilter::default();
        filter.actor = Some(memory.actor().name.clone());
        let own = memory.log(&filter)?.into_iter().rev().filter(|write| {
            write.change.actor.is(memory.actor())
                && matches!(write.change.action, Action::Import | Action::Undo)
        });
        let last: HashMap<EntryId, Action> =
            own.map(|write| (write.id, write.change.action)).collect();
        rows.retain(|row| last.get(&row.id) != Some(&Action::Import));
    }
    Ok(rows)
}

/// Whether retiring this entry could lose words that its file never had.
pub(super) fn is_edited(memory: &Memory, row: &Row) -> Result<bool, Error> {
    let history = memory.wiki(row.space)?.history(row.id)?;
    Ok(match Version::as_imported(&history).zip(history.last()) {
        _ if row.conflict_of.is_some() => true,
        Some((imported, now)) => !imported.same_words(&now.entry),
        None => row.updated != row.created,
    })
}

/// `base` is what the file said before, if that is not what was imported.
/// Retires `old` once `new` has its edits. Gives `false` if they clash, and so both stay as a conflict.
pub(super) fn carry_edits(
    memory: &Memory,
    transaction: &mut Transaction<'_>,
    (old, base): (&Row, Option<&Entry>),
    new: EntryId,
) -> Result<bool, Error> {
    let history = memory.wiki(old.space)?.history(old.id)?;
    let found = memory
        .get(old.space, old.id)?
        .zip(memory.get(old.space, new)?);
    let Some((old, new)) =
        found.filter(|(old, new)| old.entry().is_live() && new.entry().is_live())
    else {
        return Ok(false);
    };
    let receipt = transaction.next_item();
    let merged = new
        .entry()
        .with_edits(base.or(Version::as_imported(&history)), old.entry());
    let is_merged = merged.is_some();
    let (entry, over) = match merged {
        Some(merged) => (merged, &new),
        None => {
            let mut entry = old.entry().clone();
            entry.conflict_of = Some(new.entry().id);
            (entry, &old)
        }
    };
    if entry != *over.entry() {
        transaction.put_as(
            Action::Merge,
            receipt,
            over.space,
            entry,
            Some(over.version.revision),
        )?;
    }
    if is_merged {
        transaction.remove(receipt, &old, State::Superseded, Some(new.entry().id), true)?;
    }
    Ok(is_merged)
}
