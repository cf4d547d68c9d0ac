//! Applies `--personal`, `--share` and `--exclude` to what earlier runs imported, before anything is pushed.

use std::collections::HashSet;

use mnemo_entry::Space;
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::{Context, Imported, Options, Source, Status};

use super::Run;

impl Run<'_, '_> {
    /// Gives whether every entry is where the globs want it.
    pub(super) fn reroute(&mut self) -> Result<bool, Error> {
        let (typed, is_first_push) = (&self.request.import, self.request.is_first_push);
        if !typed.has_globs() {
            return Ok(true);
        }
        let mut options = typed.clone();
        if is_first_push {
            // Nobody else has an excluded file's entry yet, so it can still be kept back.
            options.personal.append(&mut options.exclude);
        }
        let mut sources = Vec::new();
        for archive in self.archives() {
            sources.push((self.source(&archive)?, options.clone()));
        }
        let mut present = self.present_sources();
        present.retain(|source| !source.is_empty());
        let imports_nothing_else = present.is_empty();
        for (at, source) in present.into_iter().enumerate().filter(|_| is_first_push) {
            let mut options = options.clone();
            options.share.clear();
            // Each folder is pushed once it is imported, so only the first one's own import is in time.
            if at == 0 {
                options.personal.clone_from(&typed.exclude);
            }
            sources.extend(options.has_globs().then_some((source, options)));
        }

        let (mut moves, mut pushed) = (Vec::new(), Vec::new());
        for (source, options) in sources {
            let plan = self.plan(&source, &options)?;
            let stays_shared = |it: &&Imported| {
                is_first_push
                    && it.status == Status::AlreadyImported
                    && it.space == Some(Space::Project)
            };
            pushed.extend(plan.iter().filter(stays_shared).map(|it| it.file.clone()));
            moves.push((only_moving(source, &options, &plan)?, options));
        }
        let unmatched = typed.unmatched(&self.all_names(), &pushed)?;
        for (source, options) in moves.iter().filter(|(source, _)| !source.is_empty()) {
            let import = self.import_source(source, options)?;
            self.summarise(import, false);
        }
        if imports_nothing_else && self.report.import.is_none() {
            self.report.warnings.extend(unmatched);
        }
        Ok((self.report.import.iter()).all(|import| import.is_complete()))
    }

    fn plan(&self, source: &Source, options: &Options) -> Result<Vec<Imported>, Error> {
        let (mut options, names) = (options.clone(), self.all_names());
        options.dry_run = true;
        let context = Context {
            beside: &names,
            ..Context::default()
        };
        let plan = (self.memory).import_within(&context, source, &options, &mut |_| {})?;
        Ok(plan.entries)
    }
}

/// The files whose entries a glob takes to other readers. To import the rest could bring back what was undone or left out.
fn only_moving(source: Source, options: &Options, plan: &[Imported]) -> Result<Source, Error> {
    let named = HashSet::<&str>::from_iter(options.wishes(&source)?.into_iter().map(|it| it.0));
    let moving = plan.iter().filter(|it| it.moved_from.is_some());
    let files = moving.map(|it| it.file.as_str());
    let files = HashSet::from_iter(files.filter(|it| named.contains(it)));
    Ok(source.only(&files))
}
