//! The writes that stand or fall with one that is undone.

use mnemo_entry::{Entry, Form, Space, State};
use mnemo_index::{LogFilter, Logged};
use mnemo_wiki::{Action, Receipt};

use super::Reversal;
use crate::{Error, Fix, Found, Memory, Share};

/// The writes that `receipt` covers, the oldest first.
pub(super) fn writes_of(memory: &Memory, receipt: Receipt) -> Result<Vec<Logged>, Error> {
    let mut filter = LogFilter::default();
    (filter.receipt, filter.without_events) = (Some(receipt), true);
    let mut logged = memory.log(&filter)?;
    logged.reverse();
    logged.sort_by_key(|write| write.change.receipt);
    Ok(logged)
}

/// The receipts that must be undone with `receipt`, whose writes are `logged`.
pub(super) fn companions(
    memory: &Memory,
    receipt: Receipt,
    logged: &[Logged],
) -> Result<Vec<Receipt>, Error> {
    let mut receipts = Vec::new();
    // A page and its sections leave under one code, an item each.
    let is_part =
        |entry: &Entry| entry.is_live() && (entry.form == Form::Page || entry.parent.is_some());
    let mut parts = Vec::new();
    for write in logged.iter().filter(|_| receipt.item.is_some()) {
        let history = memory.wiki(write.space)?.history(write.id)?;
        parts.extend(
            history
                .into_iter()
                .map(|version| version.entry)
                .rfind(is_part),
        );
    }
    if !parts.is_empty() {
        let is_tied = |entry: &Entry| {
            parts
                .iter()
                .any(|part| entry.parent == Some(part.id) || part.parent == Some(entry.id))
        };
        for write in writes_of(memory, receipt.code.into())? {
            let is_one_step = matches!(
                write.change.action,
                Action::Delete | Action::Move | Action::Undo | Action::HandEdit
            );
            if is_one_step
                && memory
                    .wiki(write.space)?
                    .history(write.id)?
                    .iter()
                    .any(|version| is_tied(&version.entry))
            {
                receipts.push(write.change.receipt);
            }
        }
    }
    Ok(receipts)
}

/// The retirements in favour of an entry that these reversals take out, as if it had never been.
pub(super) fn lapsing(
    memory: &Memory,
    reversals: &[Reversal],
) -> Result<Vec<(Receipt, Logged)>, Error> {
    let leaving: std::collections::HashMap<_, _> = (reversals.iter())
        .filter(|reversal| {
            reversal.before.state == State::Undone || reversal.before.state == State::Moved
        })
        .map(|reversal| (reversal.before.id, reversal.of))
        .collect();
    let mut lapsing = Vec::new();
    let mut filter = memory.filter();
    filter.tombstones = true;
    let rows = if leaving.is_empty() {
        Vec::new()
    } else {
        memory.rows(&filter)?
    };
    for row in rows.iter().filter(|row| row.state == State::Superseded) {
        if let Some(of) = row.successor.and_then(|successor| leaving.get(&successor))
            && reversals
                .iter()
                .all(|reversal| reversal.before.id != row.id)
        {
            let mut last = LogFilter::default();
            (last.entry, last.limit) = (Some(row.id), Some(1));
            lapsing.extend(memory.log(&last)?.pop().map(|write| (*of, write)));
        }
    }
    Ok(lapsing)
}

/// Refuses an undo that would leave a section without its page.
pub(super) fn check_pages(memory: &Memory, reversals: &[Reversal]) -> Result<(), Error> {
    let after = |id| {
        reversals
            .iter()
            .find(|reversal| reversal.before.id == id)
            .map(|reversal| &reversal.before)
    };
    for Reversal {
        current, before, ..
    } in reversals
    {
        if !before.is_live() && current.entry().form != Form::Section {
            let sections = memory.sections(current.space, Some(before.id))?;
            if sections
                .iter()
                .any(|section| after(section.entry().id).is_none_or(Entry::is_live))
            {
                return Err(Error::refused(
                    format!("{} has gained sections since", current.label()),
                    "delete the page, which takes its sections along",
                ));
            }
        }
        if let Some(page) = before
            .parent
            .filter(|page| !after(*page).is_some_and(Entry::is_live))
            && let Some(page) = memory
                .get(current.space, page)?
                .filter(|page| !page.entry().is_live())
        {
            return Err(Error::unmet(
                format!(
                    "{} is a section of {}, which has left the wiki; bring that page back first",
                    current.label(),
                    page.label()
                ),
                Fix::SeeHistory(page.label()),
            ));
        }
    }
    Ok(())
}

/// Refuses to undo half of a move, and an agent's undo of a person's move out of the team's wiki.
pub(super) fn check_moves(
    memory: &Memory,
    logged: &[Logged],
    reversals: &[Reversal],
    paired: &[Receipt],
) -> Result<(), Error> {
    for Reversal {
        of,
        current,
        before,
        ..
    } in reversals
    {
        let halves = || logged.iter().filter(|write| write.change.receipt == *of);
        let crosses = before.is_live() != current.entry().is_live();
        let Some(write) = halves()
            .find(|write| write.id == before.id)
            .filter(|_| crosses)
        else {
            continue;
        };
        if !paired.contains(of)
            && halves().all(|half| half.space == write.space)
            && (before.state == State::Moved || is_move(memory, write)?)
        {
            return Err(half_of_a_move(write, current, before));
        }
        let was_made_personal = write.space == Space::Project && write.state == State::Moved;
        if memory.setup.for_agent && was_made_personal && write.change.via.is_none() {
            return Err(Error::unmet(
                format!(
                    "{} made {} personal, so only a person can share it again",
                    write.change.actor,
                    current.label()
                ),
                Fix::Share(Share::Undo(of.to_string())),
            ));
        }
    }
    Ok(())
}

/// The other half is in a teammate's personal space, or in a project that is not open here.
fn half_of_a_move(write: &Logged, current: &Found, before: &Entry) -> Error {
    let (actor, label) = (&write.change.actor, current.label());
    if let Some(key) = &current.shared {
        return Error::refused(
            format!(
                "{actor} moved {label} between the shared wiki {key} and a wiki that is not open here"
            ),
            "ask them to undo it where they moved it",
        );
    }
    if write.space == Space::Personal {
        return Error::refused(
            format!(
                "that write moved {label} between your personal space and a project that is not open here"
            ),
            "undo it in that project",
        );
    }
    Error::refused(
        format!(
            "{actor} moved {label} between the project and their personal space, which only they can undo"
        ),
        if before.is_live() {
            "ask them to share it again"
        } else {
            "ask them, or delete the entry"
        },
    )
}

/// Whether it is a move, or the undo of one.
fn is_move(memory: &Memory, write: &Logged) -> Result<bool, Error> {
    let undone = write
        .change
        .undoes
        .map(|undone| writes_of(memory, undone))
        .transpose()?;
    let is_move = |other: &Logged| {
        other.id == write.id && (other.change.action == Action::Move || other.state == State::Moved)
    };
    Ok(undone.iter().flatten().chain([write]).any(is_move))
}
