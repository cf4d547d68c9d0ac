//! Takes a file through the gate before anything is written, so that a dry run and the real run agree.

use mnemo_entry::{Entry, Space, Surface};
use mnemo_host::Task;
use mnemo_index::Row;
use mnemo_screen::Matter;
use mnemo_wiki::Version;

use super::draft::Draft;
use super::known::Known;
use super::options::Rules;
use super::route::Route;
use crate::{Error, Memory};

/// What reading a file for private matters gave.
#[derive(Default)]
pub(super) struct Flags {
    pub(super) matters: Vec<Matter>,
    pub(super) looks_shareable: bool,
    /// Whether it has matters that the team may get: a person has named the file, or the team has them already.
    pub(super) is_allowed: bool,
    /// Whether the team would get it, had the user named the wiki that they join.
    pub(super) awaits_sharing: bool,
}

pub(super) struct Gate<'a> {
    pub(super) memory: &'a Memory,
    pub(super) known: &'a Known,
    pub(super) rules: &'a Rules<'a>,
}

impl Gate<'_> {
    /// Makes `route` personal if the team may not get the file. `restored` is the entry that the file was written from.
    pub(super) fn check(
        &self,
        draft: &Draft,
        restored: Option<&Row>,
        route: &mut Route,
    ) -> Result<Flags, Error> {
        let options = self.rules.options;
        if route.space == Space::Personal {
            return Ok(Flags {
                looks_shareable: options.dry_run && !route.is_asked && looks_shareable(draft),
                ..Flags::default()
            });
        }
        let is_shared = |(import, _): &(_, _)| {
            let row = self.known.by_ref(Space::Project, *import);
            row.is_some_and(|row| row.state.is_live())
        };
        if draft.parts.iter().all(is_shared) {
            return Ok(Flags::default());
        }
        let (found, new) = self.private_matters(draft, restored)?;
        let mut flags = Flags {
            matters: found.clone(),
            ..Flags::default()
        };
        if options.dry_run || options.personal_flagged {
            flags.matters.extend(all_matters(draft));
            flags.matters.sort();
            flags.matters.dedup();
        }
        let file = &draft.source.file;
        let is_named = self.rules.shares_by_name(file) && !self.memory.setup.for_agent;
        if (!new.is_empty() && !is_named)
            || (options.personal_flagged && !route.is_asked && !flags.matters.is_empty())
        {
            let share = self.memory.setup.wording.of(Task::Share(Some("KEY")));
            *route = Route::held(&format!(
                "kept personal until a person shares it by name, with --share FILE or {share}"
            ));
        } else {
            flags.is_allowed = !found.is_empty();
        }
        Ok(flags)
    }

    /// The matters in the file's entries, and those of them that are new to the team.
    fn private_matters(
        &self,
        draft: &Draft,
        restored: Option<&Row>,
    ) -> Result<(Vec<Matter>, Vec<Matter>), Error> {
        let (mut found, mut new) = (Vec::new(), Vec::new());
        for (part, (import, _)) in draft.parts.iter().enumerate() {
            let personal = self.known.by_ref(Space::Personal, *import);
            let stored = match personal.filter(|row| row.state.is_live()) {
                Some(row) => self.memory.get(row.space, row.id)?,
                None => None,
            };
            let mut entry = match stored {
                Some(stored) => stored.version.entry,
                // A file that has changed meanwhile is refused when its turn comes to be written.
                None => match draft.entry(part, self.memory) {
                    Ok(entry) => entry,
                    Err(_) => continue,
                },
            };
            let unshared = || Ok::<_, Error>(Vec::new());
            let matters = entry.private_matters_cached(Some(&self.known.scans), unshared)?;
            if !matters.is_empty() {
                found.extend(matters);
                new.extend(self.new_to_team(&mut entry, &draft.source.file, restored)?);
            }
        }
        found.sort();
        found.dedup();
        Ok((found, new))
    }

    /// An earlier release recorded no allowance, so only the remote can tell what the team has had of its entries.
    fn new_to_team(
        &self,
        entry: &mut Entry,
        file: &str,
        restored: Option<&Row>,
    ) -> Result<Vec<Matter>, Error> {
        let earlier = self.known.by_file(file).chain(restored);
        let earlier: Vec<&Row> = earlier
            .filter(|row| row.space == Space::Project && row.state.is_live())
            .collect();
        for row in &earlier {
            if let Some(found) = self.memory.get(row.space, row.id)? {
                entry.allow_matters_of(found.entry());
            }
        }
        entry.private_matters_cached(Some(&self.known.scans), || {
            let pushed = earlier.iter().filter_map(|row| {
                let history = self.memory.upstream_history(row.space, row.id).ok()?;
                Version::last_shared(&history).cloned()
            });
            Ok(pushed.collect())
        })
    }
}

fn all_matters(draft: &Draft) -> Vec<Matter> {
    let description = draft.description.as_deref().unwrap_or_default();
    mnemo_screen::find_matters(
        &draft.title,
        &format!("{description}\n\n{}", draft.body.text()),
    )
}

/// Whether a file is personal only for lack of a type, and reads like team knowledge.
fn looks_shareable(draft: &Draft) -> bool {
    let is_technical = || {
        let text = draft.body.text();
        let paths = text
            .split_whitespace()
            .filter(|word| word.contains('/') && word.contains('.'));
        text.matches('`').count() >= 4 || paths.count() >= 2
    };
    draft.entry_type.is_none()
        && !draft.is_personal
        && draft.source.surface == Surface::Memory
        && is_technical()
        && all_matters(draft).is_empty()
}
