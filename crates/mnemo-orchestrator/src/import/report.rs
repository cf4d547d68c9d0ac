//! What an import did, file by file.

use camino::Utf8PathBuf;
use mnemo_entry::{EntryId, EntryType, Form, Key, Kind, ParseError, ProjectKey, Space, words};
use mnemo_wiki::Receipt;
use serde::Serialize;

use crate::Written;

words! {
    /// How an entry of an import ended.
    #[non_exhaustive]
    Status, "an import status", {
        /// It is in the wiki now.
        Imported = "imported",
        /// An earlier run imported it.
        AlreadyImported = "already_imported",
        /// A real run would import it.
        Planned = "planned",
        /// There is nothing in it to import.
        Skipped = "skipped",
        /// It holds a secret, or the wiki will not take it.
        Refused = "refused",
        /// It could not be read or stored; the next run tries again.
        Failed = "failed",
        /// Its section or instruction file is gone, so it leaves the wiki, or in a real run would.
        Retired = "retired",
    }
}

words! {
    /// The long stretches of an import.
    #[non_exhaustive]
    Stage, "an import stage", {
        /// Files are read and parsed.
        Reading = "reading",
        /// Entries are stored.
        Writing = "writing",
    }
}

/// What an import tells its caller while it runs.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// `done` of `total` files have passed this stage.
    #[non_exhaustive]
    Progress {
        /// The stage.
        stage: Stage,
        /// Files so far.
        done: usize,
        /// Files in all.
        total: usize,
    },
    /// A write is durable.
    Written(&'a Written),
    /// Who would read what. It comes before a first push, and after a dry run.
    Summary(&'a super::Summary),
}

/// One file, or one part of a long file.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Imported {
    /// The file's name.
    pub file: String,
    /// The subagent whose folder it is in.
    pub agent: Option<String>,
    /// How it ended.
    pub status: Status,
    /// What it is, or would be, in the wiki.
    pub form: Option<Form>,
    /// Who reads it.
    pub space: Option<Space>,
    /// Its key, once it has one.
    pub key: Option<Key>,
    /// Its id.
    pub id: Option<EntryId>,
    /// Its title. A refused file's is not shown.
    pub title: Option<String>,
    /// Its type.
    #[serde(rename = "type")]
    pub entry_type: Option<EntryType>,
    /// Its kind.
    pub kind: Option<Kind>,
    /// Why it has that kind, if this run chose it.
    pub kind_reason: Option<String>,
    /// The headings that a section of an instruction file stands under, its own last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub headings: Vec<String>,
    /// The instruction file whose `@path` led to the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported_by: Option<String>,
    /// Whether an import or a link led out of the project to the file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub outside: bool,
    /// The code that undoes it, if this run wrote it.
    pub receipt: Option<Receipt>,
    /// Why it ended so, where that is not plain.
    pub reason: Option<String>,
    /// The earlier entries of the same file whose place it takes.
    pub supersedes: Vec<Key>,
    /// The key that it had in the other space, if it was rerouted.
    pub moved_from: Option<Key>,
    /// The private matters in a file that is meant for the team. Home paths and diaries are listed in a dry run, or if they kept it personal.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<mnemo_screen::Matter>,
    /// In a dry run: whether it stays personal only for lack of a type, and reads like team knowledge.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub looks_shareable: bool,
    /// Whether it stays personal only because the user is [joining](super::Options::joining) a team.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub awaits_sharing: bool,
}

impl Imported {
    pub(super) fn new(file: &str, status: Status, reason: Option<String>) -> Self {
        Self {
            file: mnemo_screen::redact(file).into_owned(),
            agent: None,
            status,
            form: None,
            space: None,
            key: None,
            id: None,
            title: None,
            entry_type: None,
            kind: None,
            kind_reason: None,
            headings: Vec::new(),
            imported_by: None,
            outside: false,
            receipt: None,
            reason,
            supersedes: Vec::new(),
            moved_from: None,
            flags: Vec::new(),
            looks_shareable: false,
            awaits_sharing: false,
        }
    }
}

/// How many entries ended each way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Counts {
    /// Imported by this run.
    pub imported: usize,
    /// Imported before.
    pub already_imported: usize,
    /// Planned by a dry run.
    pub planned: usize,
    /// Skipped.
    pub skipped: usize,
    /// Refused.
    pub refused: usize,
    /// Failed.
    pub failed: usize,
    /// Retired.
    pub retired: usize,
    /// Of the first three, those that the team can read.
    pub team: usize,
    /// Of the first three, those that are personal.
    pub personal: usize,
}

/// The result of an import.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ImportReport {
    /// The project.
    pub project: ProjectKey,
    /// The folder that was read.
    pub folder: String,
    /// Whether this is only a plan.
    pub dry_run: bool,
    /// Every file, by name.
    pub entries: Vec<Imported>,
    /// The totals.
    pub counts: Counts,
    /// The code that undoes the whole import, if it wrote anything.
    pub receipt: Option<Receipt>,
    /// What the user should know, though it stopped nothing.
    pub warnings: Vec<String>,
    /// The folder's archive, if it was archived afterwards.
    pub archived_to: Option<Utf8PathBuf>,
    /// The last receipt given out, from which the command's next import goes on.
    #[serde(skip)]
    pub(crate) last: Option<Receipt>,
}

impl ImportReport {
    /// The report of an import that has read nothing.
    pub fn new(project: ProjectKey, folder: &str, dry_run: bool) -> Self {
        let (entries, counts, warnings) = Default::default();
        Self {
            project,
            folder: folder.to_owned(),
            dry_run,
            entries,
            counts,
            receipt: None,
            warnings,
            archived_to: None,
            last: None,
        }
    }

    /// Whether every entry landed, was there already or was skipped.
    pub fn is_complete(&self) -> bool {
        self.counts.refused + self.counts.failed == 0
    }

    /// The names of the files that have an entry with this status, each once.
    pub fn files(&self, status: Status) -> Vec<&str> {
        let with = self.entries.iter().filter(|entry| entry.status == status);
        let mut files: Vec<&str> = with.map(|entry| entry.file.as_str()).collect();
        files.dedup();
        files
    }

    /// Adds what a later pass over the same files did.
    pub fn absorb(&mut self, later: Self) {
        let told: std::collections::HashSet<_> = self
            .entries
            .iter()
            .map(|entry| (entry.agent.clone(), entry.file.clone(), entry.id))
            .collect();
        self.entries.extend(
            later.entries.into_iter().filter(|entry| {
                !told.contains(&(entry.agent.clone(), entry.file.clone(), entry.id))
            }),
        );
        self.warnings.extend(later.warnings);
        self.warnings.sort();
        self.warnings.dedup();
        (self.receipt, self.last) = (self.receipt.or(later.receipt), later.last);
        self.count();
    }

    /// Counts the entries again, after their statuses were changed.
    pub fn count(&mut self) {
        let mut counts = Counts::default();
        for entry in &self.entries {
            *match entry.status {
                Status::Imported => &mut counts.imported,
                Status::AlreadyImported => &mut counts.already_imported,
                Status::Planned => &mut counts.planned,
                Status::Skipped => &mut counts.skipped,
                Status::Refused => &mut counts.refused,
                Status::Failed => &mut counts.failed,
                Status::Retired => &mut counts.retired,
            } += 1;
            match entry.space.filter(|_| entry.status <= Status::Planned) {
                Some(Space::Project) => counts.team += 1,
                Some(Space::Personal) => counts.personal += 1,
                None => {}
            }
        }
        self.counts = counts;
    }
}
