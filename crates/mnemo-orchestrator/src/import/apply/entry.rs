//! Makes the entry for one part of a planned file, and ties its links.

use std::collections::HashSet;

use mnemo_entry::links::{self, Targets};
use mnemo_entry::{Entry, EntryId, EntryType, Form, Space, Surface, note};

use super::Run;
use crate::Error;
use crate::import::Reach;
use crate::import::draft::MOST_REPEATED_BYTES;
use crate::import::known::Known;
use crate::import::plan::{FilePlan, Plan, Step};

pub(super) fn targets_in(known: &Known, plan: &Plan<'_>) -> Targets<(Space, EntryId)> {
    let (mut targets, mut seen) = (Targets::default(), HashSet::new());
    let first = |file: &FilePlan<'_>| match (file.steps.first()?, file.draft.parts.first()?) {
        (Step::Keep(row), _) => Some((row.space, row.id)),
        (_, (import, _)) => Some((file.space, known.id(file.space, *import))),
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
        let (draft, now) = (&file.draft, self.memory.now());
        let (import, range) = draft.parts[part].clone();
        let form = Form::of(file.space, draft.entry_type);
        let mut entry = Entry::new(
            self.known.id(file.space, import),
            form,
            self.memory.actor().clone(),
            draft.dated.unwrap_or(now),
        );
        let mut source = draft.source.clone();
        (source.import_ref, source.origin, source.imported) =
            (Some(import), self.known.origin.clone(), now);
        (entry.title, entry.name) = (draft.title.clone(), draft.name.clone());
        if let (number, count @ 2..) = (part + 1, draft.parts.len()) {
            source.part = Some((number as u32, count as u32));
            entry.title += &format!(" (part {number} of {count})");
        }
        if part > 0 {
            source.loaded = false;
            entry.name += &format!("-part-{}", part + 1);
            (
                source.frontmatter,
                source.index_line,
                source.index_title,
                source.index_summary,
            ) = (None, None, None, None);
        }
        entry.description = draft
            .description
            .as_ref()
            .filter(|text| part == 0 || text.len() <= MOST_REPEATED_BYTES)
            .cloned();
        entry.entry_type = draft.entry_type;
        entry.waivers = draft.secrets.clone().unwrap_or_default();
        entry.agent.clone_from(&self.known.agent);
        if file.space == Space::Personal
            && draft.entry_type != Some(EntryType::User)
            && self.known.reach != Reach::Desk
        {
            entry.project = Some(self.known.project.clone());
        }
        if let Some(earlier) = file.superseded.iter().find(|row| row.space == file.space) {
            (entry.pinned, entry.area) = (earlier.pinned, earlier.area.clone());
        }
        entry.unreviewed = source.surface == Surface::Instructions;
        entry.provenance = Some(source);
        entry.set_text(
            &draft.body.whole().ok_or_else(|| {
                Error::refused(
                    "it changed during the import; import it again",
                    "import it again",
                )
            })?[range],
        );
        for link in links::find(&entry.body) {
            let target = self
                .targets
                .iter()
                .find_map(|targets| targets.resolve(&link.target));
            if let Some((_, id)) = target
                .filter(|(space, _)| *space == Space::Project || file.space == Space::Personal)
            {
                entry.links.insert(link.target, id);
            }
        }
        Ok(entry)
    }
}
