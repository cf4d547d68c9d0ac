//! Brings a memory folder into the wiki: read, plan, then apply.
//!
//! ```
//! use mnemo_entry::Author;
//! use mnemo_orchestrator::Memory;
//! use mnemo_orchestrator::import::{Options, Source, Status};
//!
//! let memory = Memory::in_memory("ACME".parse()?, Author::new("Tester", ""))?;
//! let source = Source::of_files("upload", [("project_window.md", "We ship on Tuesdays.")])?;
//! let report = memory.import(&source, &Options::default(), &mut |_| {})?;
//! assert_eq!(report.entries[0].status, Status::Imported);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod apply;
mod body;
mod carry;
mod draft;
mod earlier;
mod file_plan;
mod gate;
mod imports;
mod instructions;
mod keep_back;
mod keep_out;
mod known;
mod left_behind;
mod likeness;
mod options;
mod plan;
mod removed;
mod report;
mod route;
mod source;
mod summary;

pub use imports::{ImportState, PathImport, path_imports};
pub use instructions::Instructions;
pub use keep_back::Upcoming;
pub use left_behind::LeftBehind;
pub use options::{AllowedSecret, Options};
pub use report::{Counts, Event, ImportReport, Imported, Stage, Status};
pub use source::{MOST_FILES, Source};
pub use source::{PERSONAL_LIST, Reach};
pub use summary::Summary;

pub use crate::content::MOST_FILE_BYTES;

use crate::{Error, Memory};

/// What a command knows beyond the one folder that it imports.
#[derive(Default)]
pub struct Context<'a> {
    /// Its imports so far, whose receipt code this one shares.
    pub earlier: Option<&'a ImportReport>,
    /// The [names](Source::names) in its other folders, which a glob may be meant for.
    pub beside: &'a [String],
    /// Whether an earlier run was told to keep the file of this name personal.
    pub is_kept: Option<&'a dyn Fn(&str) -> bool>,
    /// The [lines](Source::lines_of) of such files, in any folder.
    pub kept_lines: Option<&'a std::collections::HashSet<mnemo_entry::EntryId>>,
    /// The folder's archives, if it may have started again from nothing.
    pub archives: &'a [camino::Utf8PathBuf],
    /// Whether the folder is an archive, of which only what `--share` asks for is wanted.
    pub only_shares: bool,
}

impl Memory {
    /// Imports every file of `source`. One bad file never stops the others, and a second run
    /// imports only what is missing. `events` hears of progress and of each receipt.
    pub fn import(
        &self,
        source: &Source,
        options: &Options,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<ImportReport, Error> {
        self.import_within(&Context::default(), source, options, events)
    }

    /// Like [`import`](Self::import), as one of a command's several imports.
    pub fn import_within(
        &self,
        &Context {
            earlier,
            beside,
            is_kept,
            kept_lines,
            archives,
            only_shares,
        }: &Context<'_>,
        source: &Source,
        options: &Options,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<ImportReport, Error> {
        // A file is no part of the branch that happens to be checked out.
        let default = self.on_default_branch()?;
        let memory = default.as_ref().unwrap_or(self);
        let project = memory.project().ok_or(Error::NoProject)?;
        let rules = options.rules()?.within(source);
        let mut report = ImportReport::new(project.clone(), source.label(), options.dry_run);
        report.last = earlier.and_then(|earlier| earlier.last);
        let mut unmatched = Vec::new();
        if options.has_globs() && !source.is_empty() {
            let names: Vec<String> = source.names().collect();
            unmatched = rules.unmatched(names.iter().chain(beside).map(String::as_str));
        }
        if earlier.is_none() {
            report
                .warnings
                .extend(unmatched.iter().map(ToString::to_string));
        }
        let files = draft::read_all(source, &rules, &mut report.warnings, events);
        let mut known = known::Known::load(memory, source)?;
        let names = source.files.iter().map(|file| &file.name);
        known.kept = names
            .filter(|name| {
                source.personal.contains(*name) || is_kept.is_some_and(|is_kept| is_kept(name))
            })
            .cloned()
            .collect();
        let is_listed = |name: &&String| {
            source.personal.contains(*name) && !is_kept.is_some_and(|is_kept| is_kept(name))
        };
        known.marked = known.kept.iter().filter(is_listed).cloned().collect();
        known.archives = archives.to_vec();
        known.kept_lines = likeness::kept_lines(memory, &known, &files, kept_lines)?;
        known.kept_lines.extend(
            source
                .personal
                .iter()
                .filter_map(|line| line.parse::<mnemo_entry::EntryId>().ok()),
        );
        let mut plan = plan::plan(
            memory,
            &known,
            &rules,
            files,
            &unmatched,
            &mut report.warnings,
        )?;
        if only_shares {
            plan::keep_only_shared(&mut plan, &rules);
        }
        apply::apply(memory, &known, plan, &[], report, events)
    }
}
