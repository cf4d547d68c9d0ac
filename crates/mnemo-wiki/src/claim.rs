//! Why an entry is live. A removal cancels only the claims that it saw.

use mnemo_entry::{Entry, State};

use crate::{Action, Claim, Ground, Version};

impl Claim {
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
        _ if before
            .is_some_and(|before| before.is_live() && before.same_words_everywhere(after)) =>
        {
            None
        }
        _ => Some(Ground::Text),
    }
}
