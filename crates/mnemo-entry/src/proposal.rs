//! Changes that wait for another person's approval.
//!
//! An entry's own fields hold its last approved state, so a reader who knows nothing of review reads
//! that. Each proposal is a field that format 1 passes on unread, one a person, so that two merge.
//! A proposal is a change against its base, and is applied to whatever is approved when it is read.

mod merge;

use serde::{Deserialize, Serialize};

use crate::{Author, Branched, Entry, Form, Ref, State, Surface, Timestamp};

const PREFIX: &str = "proposal-";
/// Every order of this many approvals is tried, to tell which ones a write carries.
const MOST_ORDERED: usize = 5;

/// What one person wants an entry to be.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Proposal {
    /// Who.
    pub by: Author,
    /// When they last changed it.
    pub at: Timestamp,
    /// The state that they want: a tombstone for a removal.
    pub entry: Entry,
    /// The approved state that they changed. A new entry has none, and an older mnemo stores none.
    #[serde(skip)]
    pub base: Option<Entry>,
    /// Who turned it down, and why.
    pub rejected: Option<Rejection>,
}

/// The answer no.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rejection {
    /// Who gave it.
    pub by: Author,
    /// Why.
    pub reason: String,
}

/// A stored entry, taken apart.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ReviewState {
    /// What holds: a tombstone if nothing has been approved.
    pub approved: Entry,
    /// At most one for each person.
    pub proposals: Vec<Proposal>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    pub(crate) by: Author,
    at: Timestamp,
    /// Whether no state is approved.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    new: bool,
    /// Without one, it is the entry itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) entry: Option<Entry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    base: Option<Entry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rejected: Option<Rejection>,
}

impl Stored {
    /// Every entry that it holds: the proposed one and its base.
    pub(crate) fn entries_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.entry.iter_mut().chain(&mut self.base)
    }
}

impl Proposal {
    /// A proposal that nobody has answered.
    pub fn new(by: Author, at: Timestamp, entry: Entry) -> Self {
        Self {
            by,
            at,
            entry,
            base: None,
            rejected: None,
        }
    }

    /// `approved` with this change. `None` if it has changed the same words in another way, or is gone.
    pub fn applied_to(&self, approved: &Entry) -> Option<Entry> {
        match self.base.as_ref().filter(|_| self.entry.is_live()) {
            None => Some(self.entry.clone()),
            Some(base) if base == approved => Some(self.entry.clone()),
            Some(_) if !approved.is_live() => None,
            Some(base) => Entry::merged(Some(base), approved, &self.entry),
        }
    }

    /// The entry as its author reads it: `approved` with this change, and with their words where the two clash.
    pub fn shown_on(&self, approved: &Entry) -> Entry {
        match (self.applied_to(approved), &self.base) {
            (Some(applied), _) => applied,
            (None, Some(base)) if approved.is_live() => self.entry.with_changes_of(base, approved),
            (None, _) => self.entry.clone(),
        }
    }

    /// Whether `approved` has this change already.
    pub(crate) fn is_part_of(&self, approved: &Entry) -> bool {
        (self.applied_to(approved)).is_some_and(|applied| applied.tells_the_same(approved))
    }
}

impl Rejection {
    /// A rejection with this reason.
    pub fn new(by: Author, reason: impl Into<String>) -> Self {
        Self {
            by,
            reason: reason.into(),
        }
    }
}

impl Entry {
    /// Whether it is stored with a proposal, waiting or rejected.
    pub fn has_proposals(&self) -> bool {
        self.extra.keys().any(|field| field.starts_with(PREFIX))
    }

    /// Whether it is unreviewed because a change went around review, and not as imported policy text.
    pub fn skipped_review(&self) -> bool {
        let source = self.provenance.as_ref();
        self.unreviewed && source.is_none_or(|source| source.surface != Surface::Instructions)
    }

    /// Whether both would tell the same chats the same. Only such a difference needs approval.
    pub fn tells_the_same(&self, other: &Self) -> bool {
        if self.is_branched() || other.is_branched() {
            return Branched::of(self.clone()).tells_the_same(&Branched::of(other.clone()));
        }
        let reach = |entry: &Self| {
            (
                entry.entry_type,
                entry.area.clone(),
                entry.agent.clone(),
                entry.parent,
                entry.paths(),
                entry.commands(),
            )
        };
        self.is_live() == other.is_live()
            && (!self.is_live() || (self.same_words(other) && reach(self) == reach(other)))
    }

    /// Calls `change` with each entry that its proposals and its versions for branches hold.
    pub(crate) fn change_nested(&mut self, mut change: impl FnMut(&mut Self)) {
        for mut proposal in self.take_proposals() {
            proposal.entries_mut().for_each(&mut change);
            self.put_proposal(&proposal);
        }
        for (id, mut version) in self.take_branch_versions() {
            version.entries_mut().for_each(&mut change);
            self.put_branch_version(&id, &version);
        }
    }

    pub(crate) fn take_proposals(&mut self) -> Vec<Stored> {
        let mut taken = Vec::new();
        self.extra.retain(|field, value| {
            let stored = field
                .starts_with(PREFIX)
                .then(|| Stored::deserialize(&*value).ok())
                .flatten();
            stored.map(|stored| taken.push(stored)).is_none()
        });
        taken
    }

    pub(crate) fn put_proposal(&mut self, stored: &Stored) {
        let person = if stored.by.email.is_empty() {
            &stored.by.name
        } else {
            &stored.by.email
        };
        let hash = Ref::derived(&[person.to_lowercase().as_bytes()]).to_string();
        self.extra.insert(
            format!("{PREFIX}{}", &hash[3..15]),
            serde_json::json!(stored),
        );
    }
}

impl ReviewState {
    /// Takes a stored entry apart.
    pub fn of(mut stored: Entry) -> Self {
        let fields = stored.take_proposals();
        let is_new = fields.iter().any(|field| field.new);
        let proposals = fields.into_iter().map(|field| {
            let mut entry = field.entry.unwrap_or_else(|| Entry {
                unreviewed: stored
                    .provenance
                    .as_ref()
                    .is_some_and(|source| source.surface == Surface::Instructions),
                ..stored.clone()
            });
            let mut base = field.base.filter(|_| !is_new);
            for entry in base.iter_mut().chain([&mut entry]) {
                (entry.id, entry.key, entry.author) =
                    (stored.id, stored.key.clone(), stored.author.clone());
                if entry.is_live() {
                    (entry.name, entry.pinned) = (stored.name.clone(), stored.pinned);
                }
            }
            Proposal {
                by: field.by,
                at: field.at,
                entry,
                base,
                rejected: field.rejected,
            }
        });
        Self {
            proposals: proposals.collect(),
            approved: if is_new {
                stored.tombstone(State::Undone, stored.created)
            } else {
                stored
            },
        }
    }

    /// The proposal of this person's that waits.
    pub fn waiting_of(&self, person: &Author) -> Option<&Proposal> {
        self.proposals
            .iter()
            .find(|proposal| proposal.rejected.is_none() && proposal.by.is(person))
    }

    /// The proposal of this person's, waiting or rejected.
    pub fn of_person(&self, person: &Author) -> Option<&Proposal> {
        self.proposals.iter().find(|it| it.by.is(person))
    }

    /// Takes this person's proposal out.
    pub fn take_proposal(&mut self, person: &Author) -> Option<Proposal> {
        let at = self.proposals.iter().position(|it| it.by.is(person))?;
        Some(self.proposals.remove(at))
    }

    /// Applies the proposal of this person's that waits, and gives whether it could.
    /// A removal ends the other proposals too.
    pub fn approve(&mut self, person: &Author) -> bool {
        let waiting = self.waiting_of(person);
        let Some(mut applied) = waiting.and_then(|it| it.applied_to(&self.approved)) else {
            return false;
        };
        // The diff of a proposal does not show what came from outside before it.
        applied.unreviewed = applied.is_live() && self.approved.skipped_review();
        self.proposals
            .retain(|it| applied.is_live() && !it.by.is(person));
        self.approved = applied;
        true
    }

    /// Approves those proposals that `outcome` lacks and whose changes it has in its approved state, and gives them.
    pub fn approve_as_in(
        &mut self,
        outcome: &Self,
        may_judge: &dyn Fn(&Author) -> bool,
    ) -> Vec<Proposal> {
        let mut gone = self.proposals.clone();
        gone.retain(|it| {
            it.rejected.is_none() && outcome.of_person(&it.by).is_none() && may_judge(&it.by)
        });
        let mut taken = Vec::new();
        // Any order that ends in a removal gives one, so that says nothing about the edits.
        if gone.len() <= MOST_ORDERED && outcome.approved.is_live() {
            taken = self
                .order_that_gives(&outcome.approved, &gone)
                .unwrap_or_default();
        }
        // Without such an order, the approver has changed the entry too.
        taken.extend(
            gone.into_iter()
                .filter(|it| it.is_part_of(&outcome.approved)),
        );
        taken.retain(|it| self.approve(&it.by));
        taken
    }

    /// The approvals, from among `open`, that lead exactly to `approved`.
    fn order_that_gives(&self, approved: &Entry, open: &[Proposal]) -> Option<Vec<Proposal>> {
        if self.approved.tells_the_same(approved) {
            return Some(Vec::new());
        }
        open.iter().find_map(|first| {
            let mut next = self.clone();
            let rest = next
                .approve(&first.by)
                .then(|| next.order_that_gives(approved, open))??;
            Some([first.clone()].into_iter().chain(rest).collect())
        })
    }

    /// The entry to store.
    pub fn into_entry(self) -> Entry {
        let Self {
            approved,
            mut proposals,
        } = self;
        let new = !approved.is_live();
        proposals.retain(|proposal| !new || proposal.entry.is_live());
        proposals.sort_by_key(|proposal| (proposal.rejected.is_some(), proposal.at));
        let mut stored = match proposals.first().filter(|_| new) {
            None => approved,
            Some(Proposal {
                entry,
                rejected: None,
                ..
            }) => Entry {
                unreviewed: true,
                ..entry.clone()
            },
            // Its page stays until its author has read why, and tells nobody what to do.
            Some(Proposal { entry, .. }) => Entry {
                key: entry.key.clone(),
                name: entry.name.clone(),
                title: "A rejected proposal".to_owned(),
                unreviewed: true,
                ..Entry::new(entry.id, Form::Source, entry.author.clone(), entry.created)
            },
        };
        for (
            at,
            Proposal {
                by,
                at: time,
                entry,
                base,
                rejected,
            },
        ) in proposals.into_iter().enumerate()
        {
            let base = base.filter(|_| !new && entry.is_live());
            for waiver in base.iter().chain([&entry]).flat_map(|it| &it.waivers) {
                if !stored.waivers.contains(waiver) {
                    stored.waivers.push(waiver.clone());
                }
            }
            let entry = (!new || at > 0 || rejected.is_some()).then_some(entry);
            stored.put_proposal(&Stored {
                by,
                at: time,
                new,
                entry,
                base,
                rejected,
            });
        }
        stored
    }
}
