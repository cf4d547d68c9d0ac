//! Brings `CLAUDE.md` files and rules into the wiki, a section an entry. The files stay as they are.

mod gather;
mod plan;
mod sections;

use mnemo_host::Host;

use self::gather::Site;
use super::known::Known;
use super::{Event, ImportReport, Options, Reach, Source, apply};
use crate::{Error, Memory};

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
        if options.dry_run
            && !which.expand_imports
            && files.iter().any(gather::Gathered::is_expanded)
        {
            whole
                .warnings
                .push("this plan shows the @path imports, which a real run leaves out unless --expand-imports is given".to_owned());
        }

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
            let mut planner = plan::Planner::new(memory, &known, &rules, &mut report.warnings);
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
