//! Makes the entry for one part of a planned file, and ties its links.

use std::collections::HashSet;

use mnemo_entry::links::{self, Targets};
use mnemo_entry::{Entry, EntryId, EntryType, Form, Space, Surface, note};

use super::Run;
use crate::Error;
use crate::import::Reach;

use crate::import::file_plan::{FilePlan, Plan, Step};
use crate::import::known::Known;

pub(super) fn targets_in(known: &Known, plan: &Plan<'_>) -> Targets<(Space, EntryId)> {
    let (mut targets, mut seen) = (Targets::default(), HashSet::new());
    let first = |file: &FilePlan<'_>| match (file.steps.first()?, file.draft.parts.first()?) {
        (Step::Keep(row), _) => Some((row.space, row.id)),
        (_, (import, _)) => Some((file.route.space, known.id(file.route.space, *import))),
    };
    let names = plan
        .iter()
        .flatten()
        .map(|file| (file.draft.link_name.as_deref(), file));
    let stems = plan
        .iter()
        .flatten()
        .map(|file| (note::markdown_stem(&file.draft.source.file), file));
    // A link to an instruction file leads to its first section.
    let opens = |(_, file): &(_, &FilePlan<'_>)| {
        file.draft.source.surface != Surface::Instructions
            || seen.insert(file.draft.source.file.clone())
    };
    for (name, file) in stems.filter(opens).chain(names) {
        if let (Some(name), Some(target)) = (name, first(file)) {
            targets.insert(name, target);
        }
    }
    targets
}

impl Run<'_> {
    pub(super) fn entry(&self, file: &FilePlan<'_>, part: usize) -> Result<Entry, Error> {
        let draft = &file.draft;
        let mut entry = draft.entry(part, self.memory)?;
        if let Some(removed) = &file.removed {
            removed.leave_out_of(&mut entry);
        }
        entry.id = self.known.id(file.route.space, draft.parts[part].0);
        entry.form = Form::of(file.route.space, draft.entry_type);
        entry.agent.clone_from(&self.known.agent);
        if let Some(source) = &mut entry.provenance {
            source.origin.clone_from(&self.known.origin);
        }
        if file.flags.is_allowed {
            entry.allow_matters();
        }
        if file.route.space == Space::Personal
            && draft.entry_type != Some(EntryType::User)
            && self.known.reach != Reach::Desk
        {
            entry.project = Some(self.known.project.clone());
        }
        if let Some(earlier) = file
            .superseded
            .iter()
            .find(|row| row.space == file.route.space)
        {
            (entry.pinned, entry.area) = (earlier.pinned, earlier.area.clone());
        }
        for link in links::find(&entry.body) {
            let target = self
                .targets
                .iter()
                .find_map(|targets| targets.resolve(&link.target));
            if let Some((_, id)) = target.filter(|(space, _)| {
                *space == Space::Project || file.route.space == Space::Personal
            }) {
                entry.links.insert(link.target, id);
            }
        }
        Ok(entry)
    }
}
