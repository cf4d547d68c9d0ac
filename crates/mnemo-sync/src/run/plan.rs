//! Turns the decision about one entry into screened writes for each side.

use std::collections::HashMap;

use mnemo_entry::{Entry, State};
use mnemo_wiki::{Action, Change, Code, Version, Write, name_matters};

use super::Run;
use super::mend::Loose;
use super::transfer::{Incoming, Outgoing};
use crate::decide::{Decision, Meeting, Side};
use crate::{Held, Hold};

/// Fewer pages than this are removed without asking, unless they are half of the wiki.
const MASS_REMOVAL: usize = 10;
const LEAST_MASS_REMOVAL: usize = 3;

/// The writes of one round.
#[derive(Default)]
pub(super) struct Plan {
    pub(super) outgoing: Vec<Outgoing>,
    pub(super) incoming: Vec<Incoming>,
    pub(super) loose: Loose,
}

impl Run<'_> {
    /// `refused` is why the remote turned this same state down earlier in this sync.
    pub(super) fn plan(
        &mut self,
        ours: &[Version],
        mut theirs: Vec<Version>,
        refused: Option<Held>,
        plan: &mut Plan,
    ) {
        let Some(id) = ours.last().or(theirs.last()).map(|head| head.entry.id) else {
            return;
        };
        // People edit the remote's pages, so its text is screened before it is compared or merged.
        if let Some(head) = theirs.last_mut() {
            match mnemo_screen::screen(head.entry.clone()) {
                Ok(entry) if entry.removed_private() => {
                    head.entry = Entry::clone(&entry);
                    head.entry.normalise();
                }
                Ok(_) => {}
                Err(refusal) => {
                    let reason = format!("its file on the remote is held back: {refusal}");
                    return self.hold(head, Hold::Incoming, reason);
                }
            }
        }
        let level = self.ledger.level.pairs.get(&id).copied();
        let meeting = Meeting::new(ours, &theirs, level, self.before_rewrite.get(&id).copied());
        let decision = meeting.decide();
        note_loose_ends(&meeting, &decision, &mut plan.loose);
        let (ours, theirs) = (meeting.ours.as_ref(), meeting.theirs.as_ref());
        let (entry, merge, ours) = match (decision, ours, theirs) {
            (Decision::Push, Some(ours), _) => (for_the_team(ours, theirs), None, ours),
            (Decision::Claim, Some(ours), Some(theirs)) => (theirs.head.entry.clone(), None, ours),
            (Decision::Merge(merged), Some(ours), _) => {
                (*merged, Some(self.change(Action::Merge)), ours)
            }
            (Decision::Pull, _, Some(theirs)) => {
                return plan.incoming.extend(self.take(&meeting, theirs));
            }
            (Decision::Rename, Some(ours), Some(theirs)) => {
                return plan.incoming.extend(self.rename(ours.head, theirs.head));
            }
            (Decision::Fork, Some(ours), Some(theirs)) => {
                return self.fork(&meeting, ours, theirs, plan);
            }
            (_, Some(ours), Some(theirs)) => {
                return self.pair(id, ours.head.revision, theirs.head.revision);
            }
            _ => return,
        };
        self.plan_push(&meeting, ours, (entry, merge), refused, plan);
    }

    /// Plans to send `entry`, which is the result of a `merge` if there is one, unless something holds it back.
    fn plan_push(
        &mut self,
        meeting: &Meeting<'_>,
        ours: &Side<'_>,
        (entry, merge): (Entry, Option<Change>),
        refused: Option<Held>,
        plan: &mut Plan,
    ) {
        let theirs = meeting.theirs.as_ref();
        let is_merge = merge.is_some();
        let change = meeting.outgoing(ours, &entry, merge);
        let there = theirs.map(|theirs| theirs.head);
        let their_editor = theirs
            .filter(|_| is_merge)
            .and_then(|it| Version::last_editor(it.history))
            .cloned();
        let is_claim = there.is_some_and(|there| {
            there.entry.same_content(&entry) && there.entry.name == entry.name
        });
        match (write(entry, there, change).screen(), refused) {
            (Ok(_), Some(held)) => _ = self.held.insert(held.id, held),
            (Ok(write), None) if self.holds_private(&write, ours.head) => {
                // The teammate's half of a merge must arrive, although ours cannot leave.
                let mut here = write.into_inner();
                (here.expected, here.change.editor) = (Some(ours.head.revision), their_editor);
                let here = here.screen().ok().filter(|_| is_merge);
                plan.incoming.extend(here.map(|write| Incoming {
                    write,
                    remote: None,
                    is_news: true,
                }));
            }
            (Ok(write), None) => plan.outgoing.push(Outgoing {
                write,
                ours: ours.head.clone(),
                is_claim,
                their_editor,
                met_another: meeting.is_concurrent(),
            }),
            (Err(refusal), _) => self.hold(ours.head, Hold::Refused, refusal.to_string()),
        }
    }

    /// Takes a push through the gate, and gives whether it stays here. A hand edit, and an entry that
    /// an earlier release stored, have met no gate before.
    fn holds_private(&mut self, write: &Write, ours: &Version) -> bool {
        if !self.is_for_team {
            return false;
        }
        match write.private_matters(self.remote) {
            Ok(matters) if matters.is_empty() => return false,
            Ok(matters) => self.hold(
                ours,
                Hold::Private,
                format!("it holds {}", name_matters(&matters)),
            ),
            Err(error) => self.hold(ours, Hold::Failed, error.to_string()),
        }
        true
    }

    /// The team keeps an entry for as long as its successor stays here, and gets no section without its page.
    pub(super) fn hold_what_needs_private(&mut self, outgoing: &mut Vec<Outgoing>) {
        outgoing.retain(|out| {
            let entry = &out.write.entry;
            let needed = entry.successor.or(entry.parent);
            let held = needed.and_then(|id| self.held.get(&id));
            let Some(held) = held.filter(|held| held.hold == Hold::Private) else {
                return true;
            };
            if entry.is_live() && self.ledger.level.pairs.contains_key(&held.id) {
                return true;
            }
            let key = held
                .key
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default();
            self.hold(
                &out.ours,
                Hold::Waiting,
                format!("it goes together with {key}, which is held back"),
            );
            false
        });
    }

    /// The write that stores the remote's state here.
    fn take(&mut self, meeting: &Meeting<'_>, theirs: &Side<'_>) -> Option<Incoming> {
        let ours = meeting.ours.as_ref().map(|ours| ours.head);
        let write = Write::new(
            theirs.head.entry.clone(),
            ours.map(|ours| ours.revision),
            meeting.incoming(theirs),
        );
        match write.screen() {
            Ok(write) => {
                let is_news = ours.is_none_or(|ours| !ours.entry.same_content(&write.entry));
                if let Some(ours) = ours.filter(|_| !is_news) {
                    self.note_new_key(&ours.entry, &write.entry);
                }
                Some(Incoming {
                    write,
                    remote: Some(theirs.head.revision),
                    is_news,
                })
            }
            Err(refusal) => {
                self.hold(
                    theirs.head,
                    Hold::Incoming,
                    format!("its file on the remote is held back: {refusal}"),
                );
                None
            }
        }
    }

    fn fork<'a>(
        &mut self,
        meeting: &Meeting<'a>,
        ours: &Side<'a>,
        theirs: &Side<'a>,
        plan: &mut Plan,
    ) {
        let (mine, other) = meeting.forked(ours, theirs);
        let mut sibling = mine.as_sibling(&ours.head.revision.to_bytes());
        sibling.author = ours.change.actor.clone();
        let write = match Write::new(sibling, None, self.change(Action::Merge)).screen() {
            Ok(write) => write,
            Err(refusal) => return self.hold(ours.head, Hold::Refused, refusal.to_string()),
        };
        if let Some(pull) = self.take(meeting, theirs) {
            self.report.conflicts.extend(theirs.head.entry.key.clone());
            plan.loose
                .claims
                .push((pull.write.entry.id, meeting.claims_beyond_text()));
            if other != theirs.head.entry {
                plan.loose.forked.push((pull.write.entry.clone(), other));
            }
            plan.incoming.extend([
                pull,
                Incoming {
                    write,
                    remote: None,
                    is_news: false,
                },
            ]);
        }
    }

    /// Keeps back what looks like `rm *` in the wiki's folder, until it is confirmed or undone.
    pub(super) fn hold_mass_removal(&mut self, outgoing: &mut Vec<Outgoing>) {
        let by_hand = |out: &Outgoing| {
            let Version { entry, change, .. } = &out.ours;
            !entry.is_live() && change.action == Action::HandEdit && change.seen.is_none()
        };
        let count = outgoing.iter().filter(|out| by_hand(out)).count();
        let is_mass = count >= MASS_REMOVAL
            || (count >= LEAST_MASS_REMOVAL && 2 * count >= self.ledger.entries());
        let was_held = self.ledger.outbox.held.iter().any(|held| {
            held.hold == Hold::Removal && outgoing.iter().any(|out| out.ours.entry.id == held.id)
        });
        if self.ledger.removals_confirmed || !(is_mass || was_held) {
            return;
        }
        let removals: Vec<Outgoing> = outgoing.extract_if(.., |out| by_hand(out)).collect();
        let mut counts: HashMap<Code, usize> = HashMap::new();
        removals
            .iter()
            .for_each(|out| *counts.entry(out.ours.change.receipt.code).or_default() += 1);
        for Outgoing { ours, .. } in removals {
            let code = ours.change.receipt.code;
            let pages = if counts.len() == 1 {
                count.to_string()
            } else {
                format!("{} of {count}", counts[&code])
            };
            let reason = format!(
                "{pages} entries that were removed from the wiki's folder by hand have the receipt {code}"
            );
            self.hold(&ours, Hold::Removal, reason);
        }
    }
}

fn note_loose_ends(meeting: &Meeting<'_>, decision: &Decision, loose: &mut Loose) {
    let heads = || {
        meeting
            .ours
            .iter()
            .chain(&meeting.theirs)
            .map(|side| side.head)
    };
    let is_loose = |head: &&Version| {
        let Version { entry, change, .. } = head;
        entry.parent.is_some()
            || entry.successor.is_some()
            || (!entry.is_live() && (meeting.is_concurrent() || !change.claims.is_empty()))
    };
    if let Some(head) = heads().find(is_loose) {
        loose
            .entries
            .insert(head.entry.id, meeting.retirements_in_doubt());
    }
    let loser = match decision {
        Decision::Push => &meeting.theirs,
        _ => &meeting.ours,
    };
    if let Some(Entry {
        id,
        state: State::Superseded,
        successor: Some(successor),
        ..
    }) = loser.as_ref().map(|side| &side.head.entry)
        && meeting.is_concurrent()
    {
        loose.overtaken.push((*id, *successor));
    }
}

/// The local entry as it may leave.
fn for_the_team(ours: &Side<'_>, theirs: Option<&Side<'_>>) -> Entry {
    let mut entry = ours.head.entry.clone();
    let is_retitled = |old: &Version| old.entry.is_live() && old.entry.title != entry.title;
    // A title that was changed before anyone else saw it must not leave as the page's name.
    if !theirs.is_some_and(|theirs| theirs.head.entry.is_live())
        && ours.history.iter().any(is_retitled)
    {
        entry.name_after_title();
    }
    entry
}

fn write(mut entry: Entry, there: Option<&Version>, change: Change) -> Write {
    // The key that everybody else knows stays, whatever this side had to call it meanwhile.
    entry.key = there
        .and_then(|there| there.entry.key.clone())
        .or(entry.key);
    entry.external = false;
    // A teammate whose mnemo does not read `seen` tells a purge from a rollback by this date.
    // The undo of a pin or a verdict takes no words back, so it makes the entry no newer.
    if change.action == Action::Undo
        && there.is_some_and(|there| !there.entry.tells_the_same(&entry))
    {
        entry.updated = entry.updated.max(change.at);
    }
    Write::new(entry, there.map(|there| there.revision), change)
}
