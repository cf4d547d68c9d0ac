//! The gate to the team: the one rule for text that may enter a project's wiki.
//!
//! It runs where a command writes, where a sync pushes, and on the server.

use mnemo_entry::{Entry, ScanCache, State};
use mnemo_screen::Matter;

use crate::{Version, WikiClient, WikiError, Write};

impl Write {
    /// The private matters and marks that this write would newly bring into `team`, and that no person has allowed.
    ///
    /// What the team reads already is not new: in the entry itself, in the entry that it is another
    /// version of, and in those whose place it takes.
    pub fn private_matters(&self, team: &dyn WikiClient) -> Result<Vec<Matter>, WikiError> {
        self.private_matters_cached(team, None)
    }

    /// [`private_matters`](Self::private_matters), for a writer who has scanned the same text before.
    pub fn private_matters_cached(
        &self,
        team: &dyn WikiClient,
        cache: Option<&ScanCache>,
    ) -> Result<Vec<Matter>, WikiError> {
        self.entry.private_matters_cached(cache, || {
            let replaced = self.change.claims.iter().filter_map(|claim| claim.of);
            let related = replaced
                .chain(self.entry.conflict_of)
                .chain([self.entry.id]);
            let mut known = Vec::new();
            for id in related {
                known.extend(Version::last_shared(&team.history(id)?).cloned());
            }
            Ok(known)
        })
    }
}

impl Version {
    /// The last live state in this history of a team's entry, unless its owner has made it personal since.
    pub fn last_shared(history: &[Self]) -> Option<&Entry> {
        let mut entries = history.iter().rev().map(|version| &version.entry);
        entries
            .find(|entry| entry.is_live() || entry.state == State::Moved)
            .filter(|entry| entry.is_live())
    }
}

/// Private matters as words for a message, such as "a person's pay and contact details".
pub fn name_matters(matters: &[Matter]) -> String {
    let names: Vec<String> = matters.iter().map(ToString::to_string).collect();
    names.join(" and ")
}
