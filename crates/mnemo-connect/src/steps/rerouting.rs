//! Applies `--personal`, `--share` and `--exclude` to what earlier runs imported, before anything is pushed.

use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::{ImportReport, Source, Upcoming};

use super::Run;
use crate::kept::Kept;

impl Run<'_, '_> {
    /// Gives whether every entry is where the globs want it. `imports` is whether the run goes on to import its folders.
    pub(super) fn reroute(&mut self, imports: bool) -> Result<bool, Error> {
        let options = &self.request.import;
        if !options.has_globs() || !self.folder.own {
            return Ok(true);
        }
        if imports && !self.request.is_first_push && self.has_files() {
            return Ok(true);
        }
        let mut sources = self.present_sources();
        sources.retain(|source| imports && !source.is_empty());
        let run = Upcoming {
            sources: &sources,
            names: &self.all_names(),
            origins: &Source::origins(&self.site.machine, &self.folder.entry),
            is_first_push: self.request.is_first_push,
        };
        let mut kept_back = self.memory.keep_back(options, &run)?;
        // Otherwise the import gives the same warnings.
        kept_back.warnings.retain(|_| sources.is_empty());
        self.add(kept_back);
        for archive in self.archives() {
            let source = self.source(&archive)?;
            if !options.share.is_empty() {
                let shared = self.import_source(&source, options, true)?;
                self.add(shared);
            } else if !options.dry_run {
                let wishes = options.wishes(&source)?;
                Kept::load(self.site, source.place())?.note(&source, wishes)?;
            }
        }
        Ok(self.report.import.iter().all(ImportReport::is_complete))
    }

    fn add(&mut self, mut import: ImportReport) {
        (import.warnings).retain(|it| !self.report.warnings.contains(it));
        self.report.warnings.append(&mut import.warnings);
        if !import.entries.is_empty() {
            self.summarise(import, false);
        }
    }
}
