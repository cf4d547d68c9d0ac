//! A pick in a conflict decides the lines that clash, and keeps the other versions' edits elsewhere.
//!
//! When a sync or a save makes a conflict, each version gets the other's edits that do not clash.
//! What is left for the pick are the edits made since, and those of a conflict that an import made.

use mnemo_entry::{Entry, Timestamp};
use mnemo_wiki::Version;

use crate::{Error, Found, Memory};

/// The picked version, with the edits that only the `others` have and that do not clash with it.
pub(crate) fn with_later_edits(
    memory: &Memory,
    picked: &Found,
    others: &[Found],
) -> Result<Entry, Error> {
    let history = |found: &Found| {
        let mut history = memory.wiki(found.space)?.history(found.entry().id)?;
        for version in &mut history {
            version.entry = memory.seen(version.entry.clone());
        }
        Ok::<_, Error>(history)
    };
    let (mut entry, own) = (picked.entry().clone(), history(picked)?);
    for other in others.iter().filter(|_| !picked.entry().external) {
        let theirs = history(other)?;
        let is_sibling = other.entry().conflict_of.is_some();
        let base = match if is_sibling { &theirs } else { &own }.as_slice() {
            // It was an entry of its own until its file was imported again.
            sibling @ [first, ..] if first.entry.conflict_of.is_none() => {
                Version::as_imported(sibling)
            }
            [first, ..] if is_sibling => Some(&first.entry),
            [first, ..] => state_at(&theirs, first.change.at),
            [] => None,
        };
        if let Some(base) = base.filter(|base| base.is_live()) {
            entry = entry.with_changes_of(base, other.entry());
        }
    }
    Ok(entry)
}

/// An entry without its writes after `moment`. It stops at a write that was not made on the revision
/// before it, so a wrong clock cannot lead to a state that the entry's later writers never saw.
fn state_at(history: &[Version], moment: Timestamp) -> Option<&Entry> {
    let mut earlier = history;
    while let [.., before, last] = earlier
        && last.change.at > moment
        && (last.change.seen.as_ref()).is_none_or(|seen| seen.contains(&before.change.receipt))
    {
        earlier = &earlier[..earlier.len() - 1];
    }
    earlier.last().map(|version| &version.entry)
}
