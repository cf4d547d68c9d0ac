//! Changes that wait for another person's approval.
//!
//! An entry's own fields hold its last approved state, so a reader who knows nothing of review reads
//! that. Each proposal is a field that format 1 passes on unread, one a person, so that two merge.

use serde::{Deserialize, Serialize};

use crate::{Author, Entry, Form, Ref, State, Surface, Timestamp};

const PREFIX: &str = "proposal-";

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
pub struct Standing {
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
    pub(crate) rejected: Option<Rejection>,
}

impl Proposal {
    /// A proposal that nobody has answered.
    pub fn new(by: Author, at: Timestamp, entry: Entry) -> Self {
        Self {
            by,
            at,
            entry,
            rejected: None,
        }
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

    /// Whether both would tell the same chats the same. Only such a difference needs approval.
    pub fn tells_the_same(&self, other: &Self) -> bool {
        let reach = |entry: &Self| {
            (
                entry.entry_type,
                entry.area.clone(),
                entry.agent.clone(),
                entry.parent,
                entry.paths(),
            )
        };
        self.is_live() == other.is_live()
            && (!self.is_live() || (self.same_words(other) && reach(self) == reach(other)))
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

impl Standing {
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
            (entry.id, entry.key, entry.author) =
                (stored.id, stored.key.clone(), stored.author.clone());
            if entry.is_live() {
                (entry.name, entry.pinned) = (stored.name.clone(), stored.pinned);
            }
            Proposal {
                by: field.by,
                at: field.at,
                entry,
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
                rejected,
            },
        ) in proposals.into_iter().enumerate()
        {
            let waivers = entry
                .waivers
                .iter()
                .filter(|waiver| !stored.waivers.contains(waiver));
            stored.waivers.extend(Vec::from_iter(waivers.cloned()));
            let entry = (!new || at > 0 || rejected.is_some()).then_some(entry);
            stored.put_proposal(&Stored {
                by,
                at: time,
                new,
                entry,
                rejected,
            });
        }
        stored
    }
}
