//! The state on which a write was made.

use mnemo_entry::{Entry, State};
use mnemo_wiki::{Action, Receipt, Version};

use crate::{Error, Found, Memory};

/// What the entry was before `write`, which `history` has. A sync carries only the last of several
/// writes, so the revision before it in this wiki may be an older one.
pub(super) fn state_before(
    memory: &Memory,
    current: &Found,
    history: &[Version],
    write: Receipt,
) -> Result<Entry, Error> {
    let unborn = || current.entry().tombstone(State::Undone, memory.now());
    let upstream = || memory.upstream_history(current.space, current.entry().id);
    let Some((earlier, version)) = split(history, write) else {
        return Err(lacking(current, "is no longer in the journal"));
    };
    let before = match version.change.seen.as_deref() {
        Some([on, ..]) => match last_of(earlier, *on) {
            Some(before) => Some(before),
            None => {
                let theirs = upstream()?;
                // A removal hid the writes that went with it, so what comes back is what the team last had.
                // That would not do for a merge, whose other half drops the words that it took from here.
                let shared = || {
                    let histories = [
                        split(&theirs, write).map_or(&[][..], |(earlier, _)| earlier),
                        earlier,
                    ];
                    let live = histories
                        .into_iter()
                        .find_map(|earlier| earlier.iter().rfind(|old| old.entry.is_live()));
                    live.filter(|_| {
                        !version.entry.is_live() && version.change.action != Action::Merge
                    })
                    .map(|old| old.entry.clone())
                };
                last_of(&theirs, *on).or_else(shared)
            }
        },
        Some([]) => version.change.begins().then(unborn),
        // Format 1's first release stored a pulled write like one of this machine's.
        None => {
            let is_own = version.change.actor.is(memory.actor())
                && (!earlier.is_empty() || version.change.begins());
            let theirs = if is_own { Vec::new() } else { upstream()? };
            match split(&theirs, write)
                .map_or(earlier, |(earlier, _)| earlier)
                .last()
            {
                Some(before) if is_own && !version.parents.contains(&before.revision) => {
                    return Err(lacking(current, "is no longer in the journal"));
                }
                Some(before) => Some(before.entry.clone()),
                None => (version.parents.is_empty() && version.change.begins()).then(unborn),
            }
        }
    };
    before.ok_or_else(|| {
        lacking(
            current,
            "is not on this machine, and never reached the team's wiki",
        )
    })
}

/// The first revision of `write`, and those before it.
pub(super) fn split(history: &[Version], write: Receipt) -> Option<(&[Version], &Version)> {
    let at = history
        .iter()
        .position(|version| version.change.receipt == write)?;
    Some((&history[..at], &history[at]))
}

fn last_of(history: &[Version], write: Receipt) -> Option<Entry> {
    let version = history
        .iter()
        .rfind(|version| version.change.receipt == write)?;
    Some(version.entry.clone())
}

fn lacking(current: &Found, why: &str) -> Error {
    Error::refused(
        format!("what {} said before that write {why}", current.label()),
        "edit the entry, or have the write undone on the machine that made it",
    )
}
