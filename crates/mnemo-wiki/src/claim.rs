//! Why an entry is live. A removal cancels only the claims that it saw.

use mnemo_entry::{Entry, EntryId, State};
use serde::{Deserialize, Serialize};

use crate::{Action, Receipt, Version};

/// One write's reliance on an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Claim {
    /// The write.
    pub by: Receipt,
    /// What it relied on the entry for.
    pub ground: Ground,
    /// For [`Ground::Successor`], the entry that was retired.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of: Option<EntryId>,
}

/// The sorts of [`Claim`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ground {
    /// It wrote the words.
    Text,
    /// It stands for a file, which may be archived by now. Each importer has a claim of their own.
    Import,
    /// A copy elsewhere was given up for it.
    Move,
    /// It chose these words in a conflict.
    Pick,
    /// Another entry was retired for it. This claim brings that one back, and does not keep this one.
    Successor,
    /// A ground that a later version of mnemo recorded.
    #[serde(other)]
    Other,
}

impl Claim {
    /// The claim of the write `by`.
    pub fn new(by: Receipt, ground: Ground) -> Self {
        Self {
            by,
            ground,
            of: None,
        }
    }

    /// The claim of the write `by`, which retired the entry `of` for this one.
    pub fn successor(by: Receipt, of: EntryId) -> Self {
        Self {
            by,
            ground: Ground::Successor,
            of: Some(of),
        }
    }

    /// The claims that stand after the writes of one entry's history, in order.
    pub fn standing(history: &[Version]) -> Vec<Self> {
        let (mut claims, mut before) = (Vec::<Self>::new(), None);
        for Version { change, entry, .. } in history {
            if change.seen.is_some() {
                claims.clone_from(&change.claims);
            } else if entry.is_live() {
                claims.retain(|claim| !change.undoes.is_some_and(|undone| undone.covers(claim.by)));
                let own = ground_of(change.action, before, entry);
                let own = own.map(|ground| Self::new(change.receipt, ground));
                for new in change.claims.iter().copied().chain(own) {
                    claims.retain(|old| !new.replaces(old));
                    claims.push(new);
                }
            } else {
                // Whatever was retired for this entry now relies on its successor.
                claims.retain(|claim| {
                    claim.ground == Ground::Successor && entry.state == State::Superseded
                });
            }
            before = Some(entry);
        }
        claims.sort();
        claims
    }

    fn replaces(&self, old: &Self) -> bool {
        (self.ground, self.of) == (old.ground, old.of)
            && (self.ground != Ground::Import || self.by == old.by)
    }
}

/// A change of metadata alone, such as a pin, claims nothing.
fn ground_of(action: Action, before: Option<&Entry>, after: &Entry) -> Option<Ground> {
    match action {
        Action::Import => Some(Ground::Import),
        Action::Move => Some(Ground::Move),
        Action::Merge => Some(Ground::Pick),
        _ if before.is_some_and(|before| before.is_live() && before.same_words(after)) => None,
        _ => Some(Ground::Text),
    }
}
