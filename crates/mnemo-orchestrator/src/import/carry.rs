//! What an import owes to entries that it finds: their edits, and its own claim on them.

use std::collections::HashMap;

use mnemo_entry::{Entry, EntryId, Space, State};
use mnemo_index::{LogFilter, Row};
use mnemo_wiki::{Action, Version};

use super::file_plan::{Plan, Step};
use super::known::Known;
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

/// Retires `old` once one of the `parts` of its file's new text has its edits, and gives that one's place.
/// If they clash, both stay. `base` is what the file said before, if that is not what was imported.
pub(super) fn carry_edits(
    memory: &Memory,
    transaction: &mut Transaction<'_>,
    (old, base): (&Row, Option<&Entry>),
    parts: &[EntryId],
) -> Result<Option<usize>, Error> {
    let history = memory.wiki(old.space)?.history(old.id)?;
    let live = |id| {
        Ok::<_, Error>(
            memory
                .get(old.space, id)?
                .filter(|found| found.entry().is_live()),
        )
    };
    let Some(old) = live(old.id)? else {
        return Ok(None);
    };
    let (receipt, base) = (
        transaction.next_item(),
        base.or(Version::as_imported(&history)),
    );
    for (at, id) in parts.iter().enumerate() {
        let Some(new) = live(*id)? else { continue };
        // An edit that the team has not been given must not reach it under the new text's name.
        let passes =
            |merged: &Entry| new.space == Space::Personal || merged.unallowed_matters().is_empty();
        if let Some(merged) = new.entry().with_edits(base, old.entry()).filter(passes) {
            if merged != *new.entry() {
                transaction.put_as(
                    Action::Merge,
                    receipt,
                    new.space,
                    merged,
                    Some(new.version.revision),
                )?;
            }
            transaction.remove(receipt, &old, State::Superseded, Some(*id), true)?;
            return Ok(Some(at));
        }
    }
    // Picking one of two parts would drop the lines that only the other has.
    if let ([new], false) = (
        parts,
        old.entry().is_part() || old.entry().conflict_of == parts.first().copied(),
    ) {
        let mut entry = old.entry().clone();
        entry.conflict_of = Some(*new);
        transaction.put_as(
            Action::Merge,
            receipt,
            old.space,
            entry,
            Some(old.version.revision),
        )?;
    }
    Ok(None)
}
