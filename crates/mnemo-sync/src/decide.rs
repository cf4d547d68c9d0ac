//! What to do about one entry, given where each side has it.

use mnemo_entry::{Entry, EntryId, State, portable_name};
use mnemo_wiki::{Version, WikiClient, WikiError};

use crate::ledger::Pair;
use crate::merge::merge;

pub(crate) enum Decision {
    /// Neither side needs a write.
    Level,
    /// The local state goes to the remote.
    Push,
    /// The remote's state comes here.
    Pull,
    /// Only the remote's key and name come here.
    Rename,
    /// This goes to both.
    Merge(Box<Entry>),
    /// The remote's version stands, and the local one lives on as this sibling.
    Fork(Box<Entry>),
}

pub(crate) struct Sides<'a> {
    pub(crate) local: &'a dyn WikiClient,
    pub(crate) remote: &'a dyn WikiClient,
}

impl Sides<'_> {
    /// `pair` is `None` for an entry that was never level, and when either history was rewritten.
    /// `was_level` says that the remote had `ours` before its history was rewritten.
    pub(crate) fn decide(
        &self,
        ours: Option<&Version>,
        theirs: Option<&Version>,
        pair: Option<Pair>,
        was_level: bool,
    ) -> Result<Decision, WikiError> {
        let (ours, theirs) = match (ours, theirs) {
            (Some(ours), Some(theirs)) => (ours, theirs),
            (Some(ours), None) if ours.entry.is_live() => return Ok(Decision::Push),
            (None, Some(_)) => return Ok(Decision::Pull),
            _ => return Ok(Decision::Level),
        };
        let (mine, other) = (&ours.entry, &theirs.entry);
        let changed =
            pair.map(|Pair(local, remote)| (local != ours.revision, remote != theirs.revision));
        if mine.same_content(other) {
            let named_alike = mine.name == other.name || mine.name == portable_name(&other.name);
            return Ok(match changed {
                _ if !mine.is_live() || (named_alike && mine.key == other.key) => Decision::Level,
                Some((true, false))
                    if ours.change.action == mnemo_wiki::Action::HandEdit && !mine.external =>
                {
                    Decision::Push
                }
                _ => Decision::Rename,
            });
        }
        match changed {
            Some((false, _)) => return Ok(Decision::Pull),
            Some((true, false)) if !other.external => return Ok(Decision::Push),
            _ => {}
        }
        let history = self.local.history(mine.id)?;
        let base = self.base(&history, pair)?;
        let unchanged = |entry: &Entry| base.is_some_and(|base| base.same_content(entry));
        // A purge leaves a later state without its past, and a rollback an earlier one. Only time
        // tells them apart, and only what a rollback took may be pushed again.
        let purged = was_level
            && match base {
                None => other.updated.max(theirs.change.at) >= mine.updated,
                Some(_) => unchanged(other) && other.updated > mine.updated,
            };
        Ok(match (mine.is_live(), other.is_live()) {
            _ if purged => Decision::Pull,
            _ if unchanged(mine) => Decision::Pull,
            _ if unchanged(other) && !other.external => Decision::Push,
            (false, _) => Decision::Pull,
            // Importing a file again is no edit, so what a teammate deleted stays deleted.
            (true, false)
                if base.is_none()
                    && is_bare_import(mine)
                    && matches!(other.state, State::Deleted | State::Superseded) =>
            {
                Decision::Pull
            }
            (true, false) => Decision::Push,
            (true, true) => {
                // Two machines that imported one file started from the same text.
                let import = history.iter().map(|version| &version.entry).find(|first| {
                    first.import_ref().is_some() && first.import_ref() == other.import_ref()
                });
                let base = base.filter(|base| base.is_live()).or(import);
                match merge(base, mine, other).filter(|_| !other.external) {
                    Some(merged) if merged.same_content(other) => Decision::Pull,
                    Some(merged) => Decision::Merge(Box::new(merged)),
                    None => Decision::Fork(Box::new(sibling(ours))),
                }
            }
        })
    }

    /// The newest state that both histories have. The ledger's is not always that: a sync may have
    /// been killed between its push and its record of it.
    fn base<'h>(
        &self,
        history: &'h [Version],
        pair: Option<Pair>,
    ) -> Result<Option<&'h Entry>, WikiError> {
        let Some(last) = history.last() else {
            return Ok(None);
        };
        let theirs = self.remote.history(last.entry.id)?;
        let level = pair.and_then(|Pair(local, _)| {
            history
                .iter()
                .rposition(|version| version.revision == local)
        });
        let newer = &history[level.map_or(0, |at| at + 1)..];
        let find = |same: &dyn Fn(&Version, &Version) -> bool| {
            theirs
                .iter()
                .rev()
                .find_map(|theirs| newer.iter().find(|ours| same(ours, theirs)))
        };
        let by_receipt = find(&|ours, theirs| {
            {
                // A server puts its own idea of the author on a write, so only the words are compared.
                let [one, other] = [ours, theirs].map(|version| {
                    (
                        version.change.receipt,
                        &version.entry.title,
                        &version.entry.body,
                    )
                });
                one == other
            }
        });
        let found = by_receipt
            .or(level.map(|at| &history[at]))
            .or_else(|| find(&|ours, theirs| ours.entry.same_content(&theirs.entry)));
        Ok(found.map(|version| &version.entry))
    }
}

fn is_bare_import(entry: &Entry) -> bool {
    entry.import_ref().is_some() && entry.created == entry.updated
}

/// The local version as an entry of its own. Its id follows from the revision, so a repeated sync makes it once.
fn sibling(ours: &Version) -> Entry {
    let mut entry = ours.entry.clone();
    entry.conflict_of = Some(entry.conflict_of.unwrap_or(entry.id));
    entry.id = EntryId::derived(&[b"conflict", &entry.id.to_bytes(), &ours.revision.to_bytes()]);
    (entry.key, entry.external, entry.author) = (None, false, ours.change.actor.clone());
    entry.name += "-conflict";
    entry
}
