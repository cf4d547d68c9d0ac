//! What a person should know before a team reads their notes, in a screenful.

use std::collections::BTreeMap;

use mnemo_entry::{Space, Surface};
use mnemo_screen::Matter;

use super::draft::Draft;
use super::options::Rules;
use super::{ImportReport, Status};
use crate::{Found, Memory};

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

    /// Adds an entry that a push would publish, and gives whether it does. With `keep`, a flagged one stays.
    pub fn add_entry(&mut self, found: &Found, keep: bool) -> bool {
        let matters = found.entry().matters();
        let is_shared = !keep || matters.is_empty();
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

/// What reading a file for private matters gave.
#[derive(Default)]
pub(super) struct Flags {
    pub(super) matters: Vec<Matter>,
    pub(super) looks_shareable: bool,
}

impl Flags {
    /// Reads the file if anything depends on that, and keeps it personal if the user or the rule for agents says so.
    pub(super) fn apply(
        memory: &Memory,
        rules: &Rules<'_>,
        draft: &Draft,
        asked: Option<Space>,
        route: &mut (Space, Option<&'static str>),
    ) -> Self {
        let options = rules.options;
        let description = draft.description.as_deref().unwrap_or_default();
        let matters = || {
            mnemo_screen::find_matters(
                &draft.title,
                &format!("{description}\n\n{}", draft.body.text()),
            )
        };
        if route.0 == Space::Personal {
            let is_open = draft.entry_type.is_none()
                && !draft.is_personal
                && asked.is_none()
                && draft.source.surface == Surface::Memory;
            let is_technical = || {
                let text = draft.body.text();
                text.matches('`').count() >= 4
                    || text
                        .split_whitespace()
                        .filter(|word| word.contains('/') && word.contains('.'))
                        .count()
                        >= 2
            };
            return Self {
                looks_shareable: options.dry_run
                    && is_open
                    && is_technical()
                    && matters().is_empty(),
                matters: Vec::new(),
            };
        }
        if !(options.dry_run || options.personal_flagged || memory.for_agent) {
            return Self::default();
        }
        let matters = matters();
        let is_kept = |matter: &Matter| {
            (options.personal_flagged && asked.is_none())
                || (memory.for_agent && matter.is_about_a_person())
        };
        if matters.iter().any(is_kept) {
            *route = (Space::Personal, Some("kept personal; --share changes that"));
        }
        Self {
            matters,
            looks_shareable: false,
        }
    }
}
