//! Brings `CLAUDE.md` files and rules into the wiki, a section an entry. The files stay as they are.

mod gather;
mod history;
mod plan;
mod sections;

use mnemo_entry::Surface;
use mnemo_host::Host;
use mnemo_index::Lookup;

use self::gather::{Gathered, Site};
use super::known::Known;
use super::{Event, ImportReport, Options, Reach, Source, apply};
use crate::{Error, Memory};

/// Instruction files below the top, which an agent loads only when it works in their folder.
const NESTED: [&str; 3] = ["*/**/CLAUDE.md", "*/**/AGENTS.md", "*/**/GEMINI.md"];
const MOST_NAMED: usize = 5;

/// Which instruction files to import beside the project's own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instructions {
    /// `CLAUDE.local.md`.
    pub local: bool,
    /// The user's `CLAUDE.md` and rules.
    pub user: bool,
    /// The machine's managed policy.
    pub managed: bool,
    /// The files that `@path` imports name. A dry run shows those in any case.
    pub expand_imports: bool,
}

impl Memory {
    /// Imports the instruction files of the host's checkout under one receipt code. The entries are unreviewed.
    /// A later run supersedes the sections that changed, and retires those that are gone.
    pub fn import_instructions(
        &self,
        host: &Host,
        machine: &str,
        which: Instructions,
        options: &Options,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<ImportReport, Error> {
        // A file is no part of the branch that happens to be checked out.
        let default = self.on_default_branch()?;
        let memory = default.as_ref().unwrap_or(self);
        let project = memory.project().ok_or(Error::NoProject)?;
        let (rules, site) = (options.rules()?, &Site::of(host));
        let (files, names) = gather::gather(site, which, options.dry_run, &rules);
        let top = site.checkout.worktree_top().as_str();
        let mut whole = ImportReport::new(project.clone(), top, options.dry_run);
        let unmatched = rules.unmatched(files.iter().map(|file| file.name.as_str()));
        whole
            .warnings
            .extend(unmatched.iter().map(ToString::to_string));
        if options.dry_run && !which.expand_imports && files.iter().any(Gathered::is_expanded) {
            whole
                .warnings
                .push("this plan shows the @path imports, which a real run leaves out unless --expand-imports is given".to_owned());
        }

        whole
            .warnings
            .extend(left_in_subfolders(memory, host, site, &files)?);

        let (desk, own): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| file.on_desk);
        let place = format!("instructions of {}", site.checkout.root());
        let mut groups = vec![(own, place.as_str(), Reach::ByType)];
        if which.user || which.managed {
            groups.push((desk, "instructions of the user", Reach::Desk));
        }
        for (files, place, reach) in groups {
            let source = Source::sorted(place, Vec::new()).on_machine(machine);
            let known = Known::load(memory, &source.reaching(reach))?;
            let mut report = ImportReport::new(project.clone(), top, options.dry_run);
            report.last = whole.last;
            let mut planner =
                plan::Planner::new(memory, host, &known, &rules, &mut report.warnings);
            for file in &files {
                planner.take(file)?;
            }
            let (plan, retired) = planner.finish(&names, &unmatched)?;
            whole.absorb(apply::apply(
                memory, &known, plan, &retired, report, events,
            )?);
        }
        Ok(whole)
    }
}

/// Names the subfolders' files that no import has taken. They may be another project's, so none is taken unasked.
fn left_in_subfolders(
    memory: &Memory,
    host: &Host,
    site: &Site,
    files: &[Gathered],
) -> Result<Option<String>, Error> {
    let top = site.checkout.worktree_top();
    let mut left = mnemo_host::git::tracked_matching(host, top, &NESTED).unwrap_or_default();
    let mut filter = memory.filter();
    filter.lookup = Some(Lookup::ImportedFrom(Surface::Instructions));
    let imported = memory.list(&filter)?;
    left.retain(|name| {
        files.iter().all(|file| file.name != *name)
            && imported
                .iter()
                .all(|row| row.source_file.as_ref() != Some(name))
    });
    let more = left.split_off(left.len().min(MOST_NAMED)).len();
    left.extend((more > 0).then(|| format!("and {more} more")));
    Ok((!left.is_empty()).then(|| {
        let names = mnemo_screen::redact(&left.join(", ")).into_owned();
        format!("instruction files of subfolders are not imported: {names}; to import one, run this command in its folder")
    }))
}
