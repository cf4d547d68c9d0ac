//! What becomes of one entry: a pure function of the writes that each side has. No clock takes part.

use mnemo_entry::Author;
use mnemo_entry::{Entry, EntryId, ReviewState, State};
use mnemo_wiki::{Action, Change, Claim, Ground, Receipt, Review, Revision, Version};

use crate::ledger::Pair;
use crate::lineage::{Ids, Lineage, writes};

pub(crate) enum Decision {
    /// Neither side needs a write.
    Level,
    /// The local state goes to the remote.
    Push,
    /// The remote's state comes here.
    Pull,
    /// Only the remote's key and name come here.
    Rename,
    /// Only the local claims go to the remote.
    Claim,
    /// This goes to both.
    Merge(Box<Entry>),
    /// The remote's version stands, and the local one lives on as its sibling.
    Fork,
}

/// One side's writes of an entry.
pub(crate) struct Side<'a> {
    pub(crate) history: &'a [Version],
    pub(crate) head: &'a Version,
    /// Its last write.
    pub(crate) change: &'a Change,
    known: Ids,
    claims: Vec<Claim>,
}

/// An entry on both sides. It may be missing on either.
pub(crate) struct Meeting<'a> {
    pub(crate) ours: Option<Side<'a>>,
    pub(crate) theirs: Option<Side<'a>>,
    lineage: Lineage,
}

impl<'a> Meeting<'a> {
    /// `level` is where the last sync left the entry, and `rewritten` the same before a history was rewritten.
    pub(crate) fn new(
        ours: &'a [Version],
        theirs: &'a [Version],
        level: Option<Pair>,
        rewritten: Option<Pair>,
    ) -> Self {
        let mut lineage = Lineage::default();
        lineage.add(ours);
        lineage.add(theirs);
        let last = |history: &[Version]| Some(writes(history).next_back()?.change.receipt);
        let at = |history: &[Version], revision: Revision| {
            last(
                &history[..=history
                    .iter()
                    .rposition(|version| version.revision == revision)?],
            )
        };
        if let Some(Pair(local, remote)) = level
            && let Some(here) = at(ours, local)
        {
            // They said the same, whatever their ids.
            match at(theirs, remote) {
                Some(there) => [(here, there), (there, here)]
                    .into_iter()
                    .for_each(|(one, other)| lineage.link(one, other)),
                None => last(theirs)
                    .into_iter()
                    .for_each(|there| lineage.link(there, here)),
            }
        }
        // A purge leaves a later state without its past. A rollback leaves writes that we know.
        if let Some((here, first)) = rewritten
            .and_then(|Pair(local, _)| at(ours, local))
            .zip(theirs.first())
            && (first.change.action == Action::HandEdit || !first.change.begins())
            && last(theirs)
                .is_some_and(|there| lineage.known_to(there).is_disjoint(&lineage.known_to(here)))
        {
            lineage.link(first.change.receipt, here);
        }
        let side = |history: &'a [Version]| {
            let change = &writes(history).next_back()?.change;
            Some(Side {
                history,
                head: history.last()?,
                change,
                known: lineage.known_to(change.receipt),
                claims: Claim::standing(history),
            })
        };
        Self {
            ours: side(ours),
            theirs: side(theirs),
            lineage,
        }
    }

    pub(crate) fn decide(&self) -> Decision {
        let (ours, theirs) = match (&self.ours, &self.theirs) {
            (Some(ours), Some(theirs)) => (ours, theirs),
            (Some(ours), None) if ours.head.entry.is_live() => return Decision::Push,
            (Some(ours), None) if ours.head.entry.id == Review::setting_id() => {
                return Decision::Push;
            }
            (None, Some(_)) => return Decision::Pull,
            _ => return Decision::Level,
        };
        let (mine, other) = (&ours.head.entry, &theirs.head.entry);
        if mine.same_content(other) {
            return self.decide_alike(ours, theirs);
        }
        match (mine.is_live(), other.is_live()) {
            _ if theirs.saw(ours) => Decision::Pull,
            // A purge gives a person's commits new receipts, and what was only pulled is no edit of ours.
            (true, _) if other.external && ours.change.seen.is_none() => Decision::Fork,
            _ if other.external => Decision::Pull,
            _ if ours.saw(theirs) => Decision::Push,
            // A retirement can lapse, and the other removals cannot.
            (false, false)
                if other.state == State::Superseded && mine.state != State::Superseded =>
            {
                Decision::Push
            }
            (false, false) => Decision::Pull,
            _ => (self.decide_under_review(ours, theirs))
                .unwrap_or_else(|| self.decide_unlike(ours, theirs)),
        }
    }

    /// Each side has a write that the other did not see, and at least one is live.
    fn decide_unlike(&self, ours: &Side<'a>, theirs: &Side<'a>) -> Decision {
        let (mine, other) = (&ours.head.entry, &theirs.head.entry);
        match (mine.is_live(), other.is_live()) {
            (false, _) if self.outlives(theirs, ours) => Decision::Pull,
            (false, _) => Decision::Push,
            (true, false) if self.outlives(ours, theirs) && !is_late_import(ours, theirs) => {
                Decision::Push
            }
            (true, false) => Decision::Pull,
            (true, true) => match Entry::merged(self.base_for_merge(ours, theirs), mine, other) {
                None => Decision::Fork,
                Some(merged) if merged.same_content(other) && self.adds_claims() => Decision::Claim,
                Some(merged) if merged.same_content(other) => Decision::Pull,
                Some(merged) if merged.same_content(mine) => Decision::Push,
                Some(merged) => Decision::Merge(Box::new(merged)),
            },
        }
    }

    /// Merges the approved state and each person's proposal on their own, if the entry has proposals.
    fn decide_under_review(&self, ours: &Side<'_>, theirs: &Side<'_>) -> Option<Decision> {
        let (base, mine, other) = (self.base()?, &ours.head.entry, &theirs.head.entry);
        if ![base, mine, other].into_iter().any(Entry::has_proposals) {
            return None;
        }
        let (here, there) = (
            Version::review_state(ours.history)?,
            Version::review_state(theirs.history)?,
        );
        let mut base = ReviewState::of(base.clone());
        for proposal in base.proposals.iter_mut().filter(|it| it.base.is_none()) {
            proposal.base = Some(base.approved.clone()).filter(Entry::is_live);
        }
        let merged = ReviewState::merged(&base, here, &there).map(ReviewState::into_entry);
        Some(match merged {
            None => Decision::Fork,
            Some(merged) if !merged.is_live() && !other.is_live() => Decision::Pull,
            Some(merged) if !merged.is_live() && !mine.is_live() => Decision::Push,
            Some(merged) if merged.same_content(other) => Decision::Pull,
            Some(merged) if merged.same_content(mine) => Decision::Push,
            Some(merged) => Decision::Merge(Box::new(merged)),
        })
    }

    /// Both sides say the same, so only claims and aliases can differ.
    fn decide_alike(&self, ours: &Side<'_>, theirs: &Side<'_>) -> Decision {
        let (mine, other) = (&ours.head.entry, &theirs.head.entry);
        let named_alike =
            mine.name == other.name || mine.name == mnemo_entry::portable_name(&other.name);
        let is_ahead = ours.saw(theirs) && !theirs.saw(ours) && !other.external;
        if !mine.is_live() {
            Decision::Level
        } else if !named_alike && is_ahead && ours.head.change.action == Action::HandEdit {
            Decision::Push
        } else if self.is_concurrent()
            && self.claims().is_empty()
            && !ours.claims.is_empty()
            && !theirs.claims.is_empty()
        {
            // Each of its importers has undone their import, and counted on the other's.
            Decision::Merge(Box::new(mine.tombstone(State::Undone, mine.updated)))
        } else if !theirs.saw(ours) && !other.external && self.adds_claims() {
            Decision::Claim
        } else if !ours.saw(theirs) && theirs.change.action != Action::HandEdit {
            Decision::Pull
        } else if named_alike && (&mine.key, mine.updated) == (&other.key, other.updated) {
            Decision::Level
        } else {
            Decision::Rename
        }
    }

    /// Whether `live` has a claim that the removal did not see.
    fn outlives(&self, live: &Side<'_>, removed: &Side<'_>) -> bool {
        let is_as_seen = self
            .base()
            .is_some_and(|base| base.is_live() && base.same_words_everywhere(&live.head.entry));
        live.unseen_by(removed).any(|claim| match claim.ground {
            Ground::Successor => false,
            Ground::Text => !is_as_seen,
            _ => true,
        })
    }

    /// The last state that both sides saw.
    fn base(&self) -> Option<&'a Entry> {
        let (ours, theirs) = (self.ours.as_ref()?, self.theirs.as_ref()?);
        let is_common = |version: &&Version| {
            [ours, theirs]
                .iter()
                .all(|side| side.known.contains(&version.change.receipt))
        };
        let common = [theirs, ours].map(|side| writes(side.history).rfind(is_common));
        let latest = common
            .into_iter()
            .flatten()
            .max_by_key(|version| self.lineage.known_to(version.change.receipt).len());
        // Without a write in common, as on a remote that was made from a copy of the pages.
        let is_ours_too = |theirs: &&Version| {
            ours.history
                .iter()
                .any(|ours| ours.entry.same_content(&theirs.entry))
        };
        Some(
            &latest
                .or_else(|| theirs.history.iter().rfind(is_ours_too))?
                .entry,
        )
    }

    fn base_for_merge(&self, ours: &Side<'a>, theirs: &Side<'a>) -> Option<&'a Entry> {
        let pick = |side: &Side<'a>, other: &Side<'a>| {
            let claim = side
                .unseen_by(other)
                .find(|claim| claim.ground == Ground::Pick)?;
            let mut live = side
                .history
                .iter()
                .filter(|version| version.entry.is_live());
            Some(
                &live
                    .find(|version| version.change.receipt == claim.by)
                    .unwrap_or(side.head)
                    .entry,
            )
        };
        // Keeping one's own version changes no word, and must not pass for agreement with the other pick.
        if let Some((mine, other)) = pick(ours, theirs).zip(pick(theirs, ours)) {
            return mine.same_words(other).then_some(mine);
        }
        // Two machines that imported one file started from the same text.
        let import = Version::as_imported(ours.history)
            .filter(|first| first.import_ref() == theirs.head.entry.import_ref());
        self.base().filter(|base| base.is_live()).or(import)
    }

    /// For a fork: the local and the remote version, each with the other's edits that do not clash.
    pub(crate) fn forked(&self, ours: &Side<'a>, theirs: &Side<'a>) -> (Entry, Entry) {
        let (mine, other) = (&ours.head.entry, &theirs.head.entry);
        // A proposal must not reach the approved text this way.
        let can_mix = other.is_live() && !mine.has_proposals() && !other.has_proposals();
        match self.base_for_merge(ours, theirs).filter(|_| can_mix) {
            Some(base) if !other.external => (
                mine.with_changes_of(base, other),
                other.with_changes_of(base, mine),
            ),
            _ => (mine.clone(), other.clone()),
        }
    }

    /// The claims of both sides, without those that one of them saw and dropped.
    fn claims(&self) -> Vec<Claim> {
        let sides = [(&self.ours, &self.theirs), (&self.theirs, &self.ours)];
        let mut claims = Vec::new();
        for (side, other) in sides {
            let stands = |claim: &&Claim| {
                other.as_ref().is_none_or(|other| {
                    other.claims.contains(claim) || !other.known.contains(&claim.by)
                })
            };
            claims.extend(side.iter().flat_map(|side| &side.claims).filter(stands));
        }
        claims.sort();
        claims.dedup();
        claims
    }

    /// Whether the remote lacks a claim, or has one that was withdrawn. Words that it has need none.
    fn adds_claims(&self) -> bool {
        let counts = |claim: &Claim| claim.ground != Ground::Text;
        let theirs = self
            .theirs
            .iter()
            .flat_map(|theirs| theirs.claims.iter().copied());
        !self
            .claims()
            .into_iter()
            .filter(counts)
            .eq(theirs.filter(counts))
    }

    /// The local claims that outlast a fork, and must be made anew on the remote's version.
    pub(crate) fn claims_beyond_text(&self) -> Vec<Claim> {
        let unseen = self
            .ours
            .iter()
            .zip(&self.theirs)
            .flat_map(|(ours, theirs)| ours.unseen_by(theirs));
        unseen
            .filter(|claim| matches!(claim.ground, Ground::Import | Ground::Successor))
            .collect()
    }

    /// The entries that one side retired for this one, while the other side changed it.
    pub(crate) fn retirements_in_doubt(&self) -> Vec<EntryId> {
        let sides = self
            .ours
            .iter()
            .zip(&self.theirs)
            .filter(|_| self.is_concurrent());
        let unseen =
            sides.flat_map(|(ours, theirs)| ours.unseen_by(theirs).chain(theirs.unseen_by(ours)));
        unseen.filter_map(|claim| claim.of).collect()
    }

    /// Whether each side has a write that the other did not see.
    pub(crate) fn is_concurrent(&self) -> bool {
        (self.ours.iter().zip(&self.theirs))
            .any(|(ours, theirs)| !ours.saw(theirs) && !theirs.saw(ours))
    }

    /// The record with which `entry` goes to the remote: of the last local write, or of a `merge`.
    pub(crate) fn outgoing(&self, ours: &Side<'_>, entry: &Entry, merge: Option<Change>) -> Change {
        let there = self.theirs.as_ref().map(|theirs| theirs.change.receipt);
        let known = self.theirs.as_ref().map(|theirs| theirs.known.clone());
        let behind = self
            .lineage
            .behind(ours.change.receipt, &known.unwrap_or_default());
        let seen: Vec<Receipt> = match merge {
            Some(_) => there
                .into_iter()
                .chain([ours.change.receipt])
                .chain(behind)
                .collect(),
            // It adds a claim to the remote's state, so undoing it must not go back to ours.
            None if self
                .theirs
                .as_ref()
                .is_some_and(|theirs| theirs.head.entry == *entry) =>
            {
                there
                    .into_iter()
                    .chain(behind.into_iter().filter(|seen| Some(*seen) != there))
                    .collect()
            }
            None => {
                let unnamed = there.filter(|there| !behind.contains(there));
                behind.into_iter().chain(unnamed).collect()
            }
        };
        let mut change = merge.unwrap_or_else(|| credited(ours.change, ours.head, ours.history));
        // The last seal also vouches for who made the entry.
        change.seal = ours
            .history
            .iter()
            .rev()
            .find_map(|version| version.change.seal);
        (change.seen, change.claims) = (Some(seen), self.claims());
        change
            .claims
            .retain(|claim| entry.is_live() || claim.ground == Ground::Successor);
        change
    }

    /// The record with which the remote's state is stored here.
    pub(crate) fn incoming(&self, theirs: &Side<'_>) -> Change {
        let known = self.ours.as_ref().map(|ours| ours.known.clone());
        // The remote's history may start where the last sync left off.
        let is_rest = theirs
            .history
            .first()
            .is_some_and(|first| !first.parents.is_empty());
        let before = self
            .ours
            .iter()
            .filter(|_| is_rest)
            .flat_map(|ours| ours.history);
        let mut change = credited(theirs.change, theirs.head, before.chain(theirs.history));
        change.seen = Some(
            self.lineage
                .behind(change.receipt, &known.unwrap_or_default()),
        );
        change.claims = theirs.claims.clone();
        if !theirs.head.entry.is_live() {
            change.claims = self.claims();
            change
                .claims
                .retain(|claim| claim.ground == Ground::Successor);
        }
        change
    }
}

impl Side<'_> {
    fn saw(&self, other: &Self) -> bool {
        self.known.contains(&other.change.receipt)
    }

    fn unseen_by<'s>(&'s self, other: &'s Self) -> impl Iterator<Item = Claim> + 's {
        self.claims
            .iter()
            .copied()
            .filter(|claim| !other.known.contains(&claim.by))
    }
}

/// Only a last write travels. If that is a pin, it must still say who wrote the words.
fn credited<'a>(
    change: &Change,
    head: &Version,
    history: impl IntoIterator<Item = &'a Version>,
) -> Change {
    let mut change = change.clone();
    if head.entry.is_live() {
        let is_plain = |editor: &Author| editor.is(&change.actor) && editor.is(&head.entry.author);
        change.editor = Version::last_editor(history)
            .filter(|editor| !is_plain(editor))
            .cloned();
    }
    change
}

/// An offline import must not revive an entry that the team had deleted or replaced.
fn is_late_import(ours: &Side<'_>, theirs: &Side<'_>) -> bool {
    matches!(theirs.head.entry.state, State::Deleted | State::Superseded)
        && ours.known.is_disjoint(&theirs.known)
        && ours
            .claims
            .iter()
            .all(|claim| matches!(claim.ground, Ground::Import | Ground::Successor))
}
