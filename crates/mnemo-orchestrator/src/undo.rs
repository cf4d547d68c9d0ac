//! Takes a write back, as one more recorded write.

use std::collections::{HashMap, HashSet};

use mnemo_entry::{Entry, EntryId, Space, State};
use mnemo_index::{LogFilter, Logged};
use mnemo_wiki::{Action, Receipt};

use crate::transaction::Transaction;
use crate::{Error, Found, Memory, Report};

/// One entry to put back as it was.
struct Reversal {
    of: Receipt,
    current: Found,
    before: Entry,
}

pub(crate) fn undo(memory: &Memory, receipt: Receipt, skip_changed: bool) -> Result<Report, Error> {
    let mut filter = LogFilter::default();
    (filter.receipt, filter.without_events) = (Some(receipt), true);
    let mut logged = memory.log(&filter)?;
    if logged.is_empty() {
        return Err(if memory.project().is_some() {
            Error::UnknownReceipt(receipt)
        } else {
            Error::NoProject
        });
    }
    logged.reverse();
    logged.sort_by_key(|write| write.change.receipt);
    // Of several revisions with one receipt, the first knows what came before.
    let mut seen = HashSet::new();
    logged.retain(|write| seen.insert((write.space, write.id)));

    let mut transaction = Transaction::new(memory, Action::Undo)?;
    transaction.undoes = Some(receipt);
    let (mut reversals, mut changed) = (Vec::new(), HashSet::new());
    for write in &logged {
        let Some(current) = memory.get(write.space, write.id)? else {
            continue;
        };
        if current.entry().external {
            memory.find_to_change(&current.entry().id.into())?;
        }
        match reversal(memory, write, current)? {
            Ok(reversal) => reversals.extend(reversal),
            Err(current) if skip_changed => {
                changed.insert(write.change.receipt);
                transaction.hold_back(current.entry(), current.changed());
            }
            Err(current) => return Err(current.changed()),
        }
    }
    reversals.retain(|reversal| !changed.contains(&reversal.of));
    if reversals.is_empty() && changed.is_empty() {
        return Err(Error::AlreadyUndone(receipt));
    }
    reverse(transaction, reversals)
}

/// What undoing `write` takes: nothing if it is undone already. The inner error is an entry that has changed.
fn reversal(
    memory: &Memory,
    write: &Logged,
    current: Found,
) -> Result<Result<Option<Reversal>, Box<Found>>, Error> {
    let is_current = current.version.revision == write.revision;
    let history = if is_current && write.parent.is_none() {
        Vec::new()
    } else {
        memory.wiki(write.space)?.history(write.id)?
    };
    let at = |revision| {
        history
            .iter()
            .find(|version| Some(version.revision) == revision)
            .map(|version| &version.entry)
    };
    let before = match at(write.parent) {
        Some(before) => before.clone(),
        None if write.parent.is_none() => current.entry().tombstone(State::Undone, memory.now()),
        None => {
            let problem = format!(
                "the earlier text of {} is no longer in the journal",
                current.label()
            );
            return Err(Error::refused(
                problem,
                "edit the entry, or restore the wiki from a backup",
            ));
        }
    };
    let alike = |one: &Entry, other: &Entry| {
        one.same_content(other) || (!one.is_live() && !other.is_live())
    };
    // A sync records a write again as the remote has it, perhaps under the server's name for its author.
    let mut left = history
        .iter()
        .filter(|version| version.change.receipt == write.change.receipt);
    let untouched = is_current || left.any(|after| alike(&after.entry, current.entry()));
    Ok(
        if alike(&before, current.entry()) && (before.name == current.entry().name || !untouched) {
            Ok(None)
        } else if untouched {
            Ok(Some(Reversal {
                of: write.change.receipt,
                current,
                before,
            }))
        } else {
            Err(Box::new(current))
        },
    )
}

fn reverse(
    mut transaction: Transaction<'_>,
    mut reversals: Vec<Reversal>,
) -> Result<Report, Error> {
    let single = reversals.windows(2).all(|pair| pair[0].of == pair[1].of);
    let mut receipts: HashMap<Receipt, Receipt> = HashMap::new();
    let mut restored: HashSet<(Receipt, Space)> = HashSet::new();
    let mut held: HashSet<Receipt> = HashSet::new();
    // What comes back is screened first, since its counterpart must stay if it cannot.
    reversals.sort_by_key(|reversal| !reversal.before.is_live());
    for Reversal {
        of,
        current,
        mut before,
    } in reversals
    {
        let receipt = *receipts.entry(of).or_insert_with(|| {
            if single {
                transaction.receipt()
            } else {
                transaction.next_item()
            }
        });
        if before.is_live() {
            before.key.clone_from(&current.entry().key);
            restored.insert((of, current.space));
            if let Err(refusal) = transaction.put(
                receipt,
                current.space,
                before,
                Some(current.version.revision),
            ) {
                held.insert(of);
                transaction.hold_back(current.entry(), refusal);
            }
        } else if !held.contains(&of) {
            let crosses = Space::ALL
                .iter()
                .any(|space| *space != current.space && restored.contains(&(of, *space)));
            let successor: Option<EntryId> = before.successor;
            transaction.remove(receipt, &current, before.state, successor, crosses)?;
        }
    }
    transaction.commit()
}
