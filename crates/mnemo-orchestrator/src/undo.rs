//! Takes a write back, as one more recorded write.

mod before;
mod reach;

use std::collections::{HashMap, HashSet};

use mnemo_entry::{Entry, EntryId, Space, State};
use mnemo_index::Logged;
use mnemo_wiki::{Action, Claim, Ground, Receipt, Version};

use crate::branch::Sight;
use crate::shared::or_left_out;
use crate::transaction::Transaction;
use crate::{Command, Error, Found, Memory, Outcome, OutcomeKind};

/// One entry to put back as it was.
struct Reversal {
    of: Receipt,
    current: Found,
    before: Entry,
    step: Step,
    /// For an entry that leaves: whether it was pinned or unpinned since the write.
    later_pin: Option<bool>,
}

#[derive(Clone, Copy)]
enum Step {
    Restore,
    /// The entry stays as it is, and only the write's claim on it goes.
    Withdraw,
    /// The write withdrew a claim, which is made again.
    Reclaim,
}

/// How far an undo goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Undo {
    /// All of the writes, or none.
    Whole,
    /// Those whose entries have not changed since.
    Unchanged,
    /// All of them, with the private matters that come back to the team.
    AndShare,
}

impl Memory {
    /// The entries that an undo of `receipt` would take from the personal space to the team, and
    /// those that would bring a private matter back to it. A person should read these first.
    pub fn shared_by_undo(&self, receipt: Receipt) -> Result<Vec<Entry>, Error> {
        let mut shared = Vec::new();
        let (parts, paired) = parts_of(self, receipt)?;
        for part in &parts {
            shared.extend(part.shared_by_undo_here(receipt, &paired)?);
        }
        Ok(shared)
    }

    fn shared_by_undo_here(
        &self,
        receipt: Receipt,
        paired: &[Receipt],
    ) -> Result<Vec<Entry>, Error> {
        let mut shared = Vec::new();
        // The undo of a rejection only makes a proposal wait again, and has no plan.
        let writes = reach::writes_of(self, receipt)?;
        if writes.iter().any(|it| it.change.action == Action::Reject) {
            return Ok(shared);
        }
        for reversal in plan(self, receipt, false, paired)?.1 {
            if reversal.current.space != Space::Project || !reversal.before.is_live() {
                continue;
            }
            let history = self.stored_wiki()?.history(reversal.before.id)?;
            let team_has =
                || Ok::<_, Error>(Vec::from_iter(Version::last_shared(&history).cloned()));
            // While a move is only proposed, the team still has the entry.
            let now = &reversal.current.version;
            if (now.entry.state == State::Moved && !now.is_proposal)
                || !reversal.before.private_matters(team_has)?.is_empty()
            {
                shared.push(reversal.before);
            }
        }
        Ok(shared)
    }
}

pub(crate) fn undo(memory: &Memory, receipt: Receipt, how: Undo) -> Result<Outcome, Error> {
    if let Some(outcome) = crate::review::undo_rejection(memory, receipt)? {
        return Ok(outcome);
    }
    let (transaction, mut reversals) = plan(memory, receipt, how == Undo::Unchanged, &[])?;
    carry_pins(reversals.iter_mut());
    allow_matters(memory, &mut reversals, how);
    reverse(transaction, reversals)
}

/// Undoes a receipt in a memory with shared wikis. A move or a tidying may have written to several of its parts.
pub(crate) fn in_parts(memory: &Memory, receipt: Receipt, how: Undo) -> Result<Outcome, Error> {
    let (parts, paired) = parts_of(memory, receipt)?;
    if let [only] = &parts[..] {
        return only.run_here(match how {
            Undo::Whole => Command::Undo(receipt),
            Undo::Unchanged => Command::UndoUnchanged(receipt),
            Undo::AndShare => Command::UndoAndShare(receipt),
        });
    }
    let mut plans = Vec::new();
    for part in &parts {
        match plan(part, receipt, how == Undo::Unchanged, &paired) {
            Err(Error::AlreadyUndone(_)) => {}
            planned => plans.push((part, planned?)),
        }
    }
    let Some(given) = plans.first().map(|(_, (first, _))| first.receipt()) else {
        return Err(Error::AlreadyUndone(receipt));
    };
    carry_pins(plans.iter_mut().flat_map(|(_, (_, reversals))| reversals));
    let has_skipped = plans.iter().any(|(_, (it, _))| it.has_held_back());
    // All that comes back goes first, so that a failure leaves two copies and never none.
    let (mut outcome, mut removals) = (Outcome::new(OutcomeKind::Several), Vec::new());
    for (part, (mut transaction, mut reversals)) in plans {
        reversals.retain(|it| !has_skipped || !paired.contains(&it.of));
        allow_matters(part, &mut reversals, how);
        let (back, gone): (_, Vec<_>) = reversals.into_iter().partition(|it| it.before.is_live());
        transaction.given = Some(given);
        outcome.add(part.mark_shared(reverse(transaction, back)?));
        removals.push((part, gone));
    }
    for (part, mut gone) in removals {
        gone.retain(|it| outcome.held_back.is_empty() || !paired.contains(&it.of));
        let mut transaction = Transaction::new(part, Action::Undo)?;
        (transaction.given, transaction.undoes) = (Some(given), Some(receipt));
        outcome.add(part.mark_shared(reverse(transaction, gone)?));
    }
    Ok(outcome)
}

/// The parts of a memory that have writes of `receipt`, or else its own. Also the receipts with writes in two of them.
fn parts_of(memory: &Memory, receipt: Receipt) -> Result<(Vec<Memory>, Vec<Receipt>), Error> {
    let (mut parts, mut met, mut paired) = (Vec::new(), HashSet::new(), Vec::new());
    if !memory.shared().is_empty() {
        for whole in [memory].into_iter().chain(memory.shared()) {
            let part = whole.seeing(Sight::Stored)?;
            let writes = match reach::writes_of(&part, receipt) {
                writes if part.shared_key().is_some() => or_left_out(writes),
                writes => writes?,
            };
            let receipts = HashSet::<_>::from_iter(writes.iter().map(|it| it.change.receipt));
            paired.extend(receipts.into_iter().filter(|it| !met.insert(*it)));
            parts.extend((!writes.is_empty()).then_some(part));
        }
    }
    if parts.is_empty() {
        parts.push(memory.seeing(Sight::Stored)?);
    }
    Ok((parts, paired))
}

/// Decides which private matters may come back to the team.
fn allow_matters(memory: &Memory, reversals: &mut [Reversal], how: Undo) {
    let for_team =
        |it: &&mut Reversal| it.current.space == Space::Project && matches!(it.step, Step::Restore);
    for Reversal {
        current, before, ..
    } in reversals.iter_mut().filter(for_team)
    {
        // To make a note personal takes back the word that it may be shared, as far as an agent is concerned.
        if memory.setup.for_agent && current.entry().state == State::Moved {
            before.revoke_matters();
        }
        if how == Undo::AndShare {
            memory.share_by_name(before);
        }
    }
}

/// What the undo has to put back. Nothing is written yet. The `paired` receipts have their other half in another part.
fn plan<'a>(
    memory: &'a Memory,
    receipt: Receipt,
    skip_changed: bool,
    paired: &[Receipt],
) -> Result<(Transaction<'a>, Vec<Reversal>), Error> {
    let mut logged = reach::writes_of(memory, receipt)?;
    if logged.is_empty() {
        return Err(if memory.project().is_some() {
            Error::UnknownReceipt(receipt)
        } else {
            Error::NoProject
        });
    }
    if logged
        .iter()
        .any(|write| write.change.action == Action::Purge)
    {
        return Err(Error::refused(
            "a purge cannot be undone, since nothing keeps the text",
            "edit the entry to say what it should",
        ));
    }
    let mut transaction = Transaction::new(memory, Action::Undo)?;
    transaction.undoes = Some(receipt);
    let mut undoing = Undoing {
        memory,
        receipt,
        skip_changed,
        transaction,
        met: HashSet::new(),
        changed: HashSet::new(),
    };
    let mut reversals = undoing.reversals(&logged)?;
    for companion in reach::companions(memory, receipt, &logged)? {
        let writes = reach::writes_of(memory, companion)?;
        reversals.extend(undoing.reversals(&writes)?);
        logged.extend(writes);
    }
    reversals.retain(|reversal| !undoing.changed.contains(&reversal.of));
    if reversals.is_empty() && undoing.changed.is_empty() {
        return Err(Error::AlreadyUndone(receipt));
    }
    reach::check_moves(memory, &logged, &reversals, paired)?;
    for (of, retirement) in reach::lapsing(memory, &reversals)? {
        let back = undoing.reversals(&[retirement])?.into_iter();
        reversals.extend(back.map(|reversal| Reversal { of, ..reversal }));
    }
    reach::check_pages(memory, &reversals)?;
    Ok((undoing.transaction, reversals))
}

struct Undoing<'a> {
    memory: &'a Memory,
    receipt: Receipt,
    skip_changed: bool,
    transaction: Transaction<'a>,
    met: HashSet<(Space, EntryId)>,
    /// The receipts that are held back.
    changed: HashSet<Receipt>,
}

impl Undoing<'_> {
    fn reversals(&mut self, writes: &[Logged]) -> Result<Vec<Reversal>, Error> {
        let mut reversals = Vec::new();
        for write in writes {
            // Of an entry's several revisions under one code, the first knows what came before.
            let current = self.memory.get(write.space, write.id)?;
            let Some(current) = current.filter(|_| self.met.insert((write.space, write.id))) else {
                continue;
            };
            if current.entry().external {
                self.memory.find_to_change(&current.entry().id.into())?;
            }
            let (entry, of) = (current.entry().clone(), write.change.receipt);
            match self.reversal(write, current) {
                Ok(reversal) => reversals.extend(reversal),
                Err(error @ (Error::Changed { .. } | Error::Unmet { .. })) if self.skip_changed => {
                    self.changed.insert(of);
                    self.transaction.hold_back(&entry, error);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(reversals)
    }

    /// What undoing `write` takes: nothing if it is undone already.
    fn reversal(&self, write: &Logged, current: Found) -> Result<Option<Reversal>, Error> {
        let (memory, of) = (self.memory, write.change.receipt);
        let history = if current.version.parents.is_empty() {
            vec![current.version.clone()]
        } else {
            memory.wiki(write.space)?.history(write.id)?
        };
        let is_undone = |receipt: Receipt| receipt == of || self.receipt.covers(receipt);
        let (own, others): (Vec<Claim>, Vec<Claim>) = Claim::standing(&history)
            .into_iter()
            .partition(|claim| is_undone(claim.by));
        let is_holding = |claim: &&Claim| matches!(claim.ground, Ground::Import | Ground::Move);
        let holds = own.iter().find(is_holding).map(|claim| claim.ground);
        let mut before = before::state_before(memory, &current, &history, of)?;
        let undone = || {
            history
                .iter()
                .filter(|version| is_undone(version.change.receipt))
        };
        let as_made = |version: &Version| {
            before::split(&history, version.change.receipt).map(|(_, first)| &first.entry)
        };
        let alike = |one: &Entry, other: &Entry| {
            one.same_content(other) || (!one.is_live() && !other.is_live())
        };
        let changed_nothing = undone()
            .filter_map(as_made)
            .all(|after| alike(after, &before) && after.name == before.name);

        let is_held_by_others = !before.is_live() && others.iter().any(|claim| is_holding(&claim));
        if changed_nothing && holds == Some(Ground::Import) && others.is_empty() {
            // Everyone else who imported the file has taken that back.
            before = current.entry().tombstone(State::Undone, memory.now());
        } else if changed_nothing || is_held_by_others {
            let before = current.entry().clone();
            let is_taken_back = history
                .iter()
                .any(|later| later.change.undoes.is_some_and(|undone| undone.covers(of)));
            let step = match holds {
                Some(_) => Some(Step::Withdraw),
                None => (write.change.undoes.is_some() && before.is_live() && !is_taken_back)
                    .then_some(Step::Reclaim),
            };
            return Ok(step.map(|step| Reversal {
                of,
                current,
                before,
                step,
                later_pin: None,
            }));
        }
        // A sync records a write again as the remote has it: under the server's name for its author, or on someone else's words.
        let is_as_made = |version: &&Version| {
            as_made(version).is_some_and(|first| first.same_words(&version.entry))
        };
        let now = current.entry();
        let (mut untouched, mut later_pin) = (false, None);
        for after in undone().filter(is_as_made).rev() {
            let made = as_made(after).unwrap_or(&after.entry);
            if [&before, made, now].into_iter().all(Entry::is_live) {
                if let Some(without) = now.without_write(&before, made) {
                    (before, untouched) = (without, true);
                }
            } else if alike(&after.entry, now) || after.entry.same_but_for_marks(now) {
                untouched = true;
                later_pin = Some(now.pinned).filter(|pinned| *pinned != made.pinned);
            }
            if untouched {
                break;
            }
        }
        // The merge of the branch that the write rested on is no later change either.
        let mut actions = history.iter().map(|version| version.change.action);
        if !untouched
            && actions.rfind(|it| !matches!(it, Action::Pin | Action::Keep)) == Some(Action::Branch)
            && undone().any(|after| now.is_promotion_of(&after.entry))
        {
            (untouched, before.pinned) = (true, now.pinned && before.is_live());
        }
        if alike(&before, now) && (before.name == now.name || !untouched) {
            Ok(None)
        } else if untouched {
            Ok(Some(Reversal {
                of,
                current,
                before,
                step: Step::Restore,
                later_pin,
            }))
        } else {
            Err(current.changed())
        }
    }
}

/// Where one entry leaves and another comes back in its place, as after a move, a later pin goes along.
fn carry_pins<'a>(reversals: impl Iterator<Item = &'a mut Reversal>) {
    let (back, gone): (Vec<_>, Vec<_>) = reversals.partition(|it| it.before.is_live());
    let pins =
        HashMap::<_, _>::from_iter(gone.iter().filter_map(|it| Some((it.of, it.later_pin?))));
    for reversal in back.into_iter().filter(|it| !it.current.entry().is_live()) {
        if let Some(pinned) = pins.get(&reversal.of) {
            reversal.before.pinned = *pinned;
        }
    }
}

fn reverse(
    mut transaction: Transaction<'_>,
    mut reversals: Vec<Reversal>,
) -> Result<Outcome, Error> {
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
        step,
        ..
    } in reversals
    {
        let receipt = *receipts.entry(of).or_insert_with(|| {
            if single {
                transaction.receipt()
            } else {
                transaction.next_item()
            }
        });
        if let Step::Withdraw | Step::Reclaim = step {
            let again = matches!(step, Step::Reclaim).then(|| Claim::new(receipt, Ground::Import));
            transaction.claim(receipt, &current, before, Vec::from_iter(again))?;
        } else if before.is_live() {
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
