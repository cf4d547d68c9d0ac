//! What a person should know before a team reads their notes, in a screenful.

use std::collections::BTreeMap;

use mnemo_entry::Space;
use mnemo_screen::Matter;

use super::{ImportReport, Status};
use crate::Found;

/// How many notes go where, and which deserve a look.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Summary {
    /// The entries that the team gets.
    pub team: usize,
    /// Those that stay personal.
    pub personal: usize,
    /// The files and keys among the first that hold a private matter.
    pub flagged: BTreeMap<Matter, Vec<String>>,
    /// Those among the second that stay personal for one.
    pub kept: BTreeMap<Matter, Vec<String>>,
    /// The files that stay personal for lack of a type, and read like team knowledge.
    pub shareable: Vec<String>,
}

impl Summary {
    /// Adds what a dry run plans.
    pub fn add_plan(&mut self, plan: &ImportReport) {
        for entry in plan
            .entries
            .iter()
            .filter(|entry| entry.status == Status::Planned)
        {
            self.add(
                &entry.file,
                &entry.flags,
                entry.space == Some(Space::Project),
            );
            if entry.looks_shareable && self.shareable.last() != Some(&entry.file) {
                self.shareable.push(entry.file.clone());
            }
        }
    }

    /// Adds an entry that waits for a push, and gives whether it passes the gate. With `keep`, no flagged one does.
    pub fn add_entry(&mut self, found: &Found, keep: bool) -> bool {
        let (mut matters, private) = (found.entry().matters(), found.entry().unallowed_matters());
        let is_shared = private.is_empty() && (!keep || matters.is_empty());
        matters.extend(private);
        self.add(&found.label(), &matters, is_shared);
        is_shared
    }

    fn add(&mut self, name: &str, matters: &[Matter], is_shared: bool) {
        let (count, lists) = if is_shared {
            (&mut self.team, &mut self.flagged)
        } else {
            (&mut self.personal, &mut self.kept)
        };
        *count += 1;
        for matter in matters {
            let names = lists.entry(*matter).or_default();
            if names.last().is_none_or(|last| last != name) {
                names.push(name.to_owned());
            }
        }
    }
}
