//! Writes today's entries back as Claude Code's memory files, so that leaving costs no note.

mod former;
mod home;
mod index;
mod listing;
mod originals;
mod topic;

use std::collections::{BTreeMap, HashMap, HashSet};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{Entry, Space};
use mnemo_host::fs::read_limited;
use mnemo_index::Instructions;
use mnemo_orchestrator::import::{MOST_FILE_BYTES, PERSONAL_LIST, Source};
use mnemo_orchestrator::{Error, Memory};
use serde::Serialize;

use self::home::Home;
use self::listing::{Listing, Placed, is_prose};
use self::originals::{Fate, Originals};
use self::topic::{is_personal, needs_mark, rejoin, write_topic};
use crate::archives::{note_restored, unrestored};
use crate::exposure::Exposure;
use crate::folder::Folder;
use crate::kept::{Kept, list_personal};
use crate::{Site, Step, StepName, StepStatus};

/// What [`restore`] wrote.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Restored {
    /// The memory folder.
    pub folder: Utf8PathBuf,
    /// The new topic files.
    pub written: Vec<String>,
    /// The topic files that were there already, with the same text.
    pub present: Vec<String>,
    /// How many personal entries were not written, because the folder is in a git repository.
    pub left_personal: usize,
    /// The folder that has those.
    pub personal_dir: Option<Utf8PathBuf>,
    /// The archives whose files were not copied, for the same reason.
    pub left_archives: Vec<Utf8PathBuf>,
    /// The folders that git was told to ignore, by a `.gitignore` in each.
    pub ignored: Vec<Utf8PathBuf>,
    /// For each open conflict, the files that hold its versions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<Vec<String>>,
    #[serde(skip)]
    exposure: Exposure,
}

impl Restored {
    /// The step, in words.
    pub fn step(&self) -> Step {
        let (folder, new, there) = (&self.folder, self.written.len(), self.present.len());
        let mut detail = report_line!(
            "memory files in {folder}: {new} written and {there} there already; nothing was overwritten, and the private passages of edited entries are only in the archive"
        );
        if folder.join(PERSONAL_LIST).exists() {
            detail += &report_line!(
                "; its hidden file {PERSONAL_LIST} names the personal ones, so keep it if you ever copy the folder"
            );
        }
        for files in &self.conflicts {
            let files = files.join(" and ");
            detail += &report_line!(
                "; {files} are versions of one entry that nobody has picked between, so delete the wrong one and its line in MEMORY.md"
            );
        }
        for folder in &self.ignored {
            detail += &report_line!("; a .gitignore in {folder} keeps its memory files out of git");
        }
        let why = match self.exposure {
            Exposure::Tracked => report_line!("git tracks that folder"),
            Exposure::Unknown => report_line!("git cannot tell whether it tracks that folder"),
            _ => report_line!("that folder is in a git repository"),
        };
        if self.left_personal > 0 {
            let left = self.left_personal;
            detail +=
                &report_line!("; {why}, so personal entries ({left}) stay in your personal space");
            detail.extend(self.personal_dir.iter().map(|desk| format!(", {desk}")));
        }
        for archive in &self.left_archives {
            detail += &report_line!("; the original files stay in {archive}, since {why}");
        }
        Step::new(
            StepName::Restore,
            if new == 0 {
                StepStatus::Unchanged
            } else {
                StepStatus::Done
            },
            detail,
        )
    }
}

/// Writes every entry that shows in this project into the checkout's memory folder.
///
/// A file whose entries have not changed comes back from the archive byte for byte, and so does one that was
/// skipped. A file that exists is never overwritten: the entry takes another name. Nothing personal
/// is put where `git add -A` would stage it.
pub fn restore(memory: &Memory, site: &Site) -> Result<Restored, Error> {
    let folder = Folder::of(site, None);
    folder.admit(site)?;
    let entries = entries_to_restore(memory)?;
    let live = entries.iter().map(|entry| (entry.id, entry)).collect();
    let mut folders = former::folders(site, &folder.entry, &entries);
    folders.push(folder.entry.clone());
    let mut archives = Vec::from_iter(folders.iter().flat_map(|it| unrestored(site, it)));
    archives.sort_by(|one, other| one.file_name().cmp(&other.file_name()));
    let mut originals = Originals::find(memory, site, &folder, archives, &live)?;
    originals.relink(&folder.path)?;
    let mut own = Home::at(site, &folder.path, &originals.archives)?;
    let mut restored = Restored {
        folder: folder.path.clone(),
        written: Vec::new(),
        present: Vec::new(),
        left_personal: 0,
        personal_dir: site.personal_dir.clone(),
        left_archives: Vec::new(),
        ignored: Vec::new(),
        conflicts: Vec::new(),
        exposure: own.exposure,
    };
    if !own.can_hide() && !originals.archives.is_empty() {
        // An archive has personal files, private passages and refused secrets. The wiki's entries have none.
        restored.left_archives = originals.archives;
        originals = Originals::find(memory, site, &folder, Vec::new(), &live)?;
    }
    let mut subagents = subagent_homes(site)?;
    restored.left_personal = assign(entries, &mut own, &mut subagents, &originals);
    let mut kept = Kept::load(site, &folder.entry)?;
    let placed = write_home(&own, &originals, &mut restored)?;
    remember_personal(&own.path, &placed, &mut kept)?;
    for home in subagents.iter().filter(|home| !home.entries.is_empty()) {
        write_home(home, &Originals::default(), &mut restored)?;
    }
    // A later restore can still bring back what this one had to leave.
    if restored.left_archives.is_empty() {
        folders.iter().try_for_each(|it| note_restored(site, it))?;
    }
    Ok(restored)
}

fn entries_to_restore(memory: &Memory) -> Result<Vec<Entry>, Error> {
    let mut filter = memory.filter();
    // Instruction files were never moved, so they need no way back.
    filter.instructions = Instructions::Excluded;
    // A later import of the folder would give a shared wiki's text to this project's readers.
    filter.shared = Some(false);
    let entries = memory
        .export(&filter)?
        .map(|found| Ok(found?.version.entry))
        .collect::<Result<_, Error>>()?;
    for notice in memory.notices() {
        tracing::warn!("{notice}");
    }
    Ok(entries)
}

/// Gives each entry to the first folder that takes it, and counts those that none takes.
fn assign(
    entries: Vec<Entry>,
    own: &mut Home,
    subagents: &mut [Home],
    originals: &Originals,
) -> usize {
    let mut left = 0;
    for entry in rejoin(entries) {
        if subagents.iter().any(|home| is_unchanged_in(home, &entry)) {
            continue;
        }
        let mut homes = subagents.iter_mut().chain([&mut *own]);
        match homes.find(|home| home.takes(&entry, originals)) {
            Some(home) => home.entries.push(entry),
            None => left += 1,
        }
    }
    left
}

/// Records which of the restored files are personal, so that the next import does not share them.
fn remember_personal(
    folder: &Utf8Path,
    placed: &[Placed<'_>],
    kept: &mut Kept,
) -> Result<(), Error> {
    let space = |entry| {
        if is_personal(entry) {
            Space::Personal
        } else {
            Space::Project
        }
    };
    kept.note_names(
        placed
            .iter()
            .map(|one| (one.file.as_str(), space(one.entry))),
    )?;
    if folder.is_dir() {
        mark_personal(&Source::of_folder(folder)?.with_subfolders()?, placed, kept)?;
    }
    Ok(())
}

fn subagent_homes(site: &Site) -> Result<Vec<Home>, Error> {
    let mut homes = Vec::new();
    for memory in mnemo_discovery::agent_memories(&site.checkout, &site.settings) {
        let home = Home::at(site, &memory.path, &[])?;
        homes.push(Home {
            of_agent: Some(memory),
            ..home
        });
    }
    Ok(homes)
}

/// A subagent's folder was left in place, and so still has the files of entries that were not edited.
fn is_unchanged_in(home: &Home, entry: &Entry) -> bool {
    let agent = home.of_agent.as_ref().map(|memory| &memory.agent);
    agent == entry.agent.as_ref()
        && entry.created == entry.updated
        && entry
            .source_file()
            .is_some_and(|file| home.path.join(file).exists())
}

/// The `.gitignore` comes first, so that an interrupted run never leaves a personal note where git would stage it.
fn write_home<'a>(
    home: &'a Home,
    originals: &'a Originals,
    restored: &mut Restored,
) -> Result<Vec<Placed<'a>>, Error> {
    if home.hide(&originals.archives)? {
        restored.ignored.push(home.path.clone());
    }
    let placed = write_topics(&home.path, &home.entries, originals, restored)?;
    let listing = Listing {
        folder: &home.path,
        entries: &home.entries,
        placed: &placed,
        originals,
    };
    listing.write_indexes()?;
    restored.conflicts.extend(conflicts(&placed));
    Ok(placed)
}

/// The files of each conflict. A mark inside them would come back as the entry's text at the next import.
fn conflicts(placed: &[Placed<'_>]) -> impl Iterator<Item = Vec<String>> {
    let mut versions: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for Placed { entry, file, .. } in placed {
        let first = entry.conflict_of.unwrap_or(entry.id);
        versions.entry(first).or_default().push(file.clone());
    }
    versions.into_values().filter_map(|mut files| {
        files.sort();
        (files.len() > 1).then_some(files)
    })
}

fn write_topics<'a>(
    folder: &Utf8Path,
    entries: &'a [Entry],
    originals: &'a Originals,
    restored: &mut Restored,
) -> Result<Vec<Placed<'a>>, Error> {
    let copied: HashSet<String> = originals.copy_to(folder)?.into_iter().collect();
    let sources = originals.files.iter().flat_map(|(name, file)| {
        file.entries
            .iter()
            .map(move |id| (*id, (name.as_str(), file)))
    });
    let sources: HashMap<_, _> = sources.collect();
    let (mut placed, mut taken) = (Vec::new(), HashSet::new());
    for entry in entries.iter().filter(|entry| !is_prose(entry)) {
        let source = sources.get(&entry.id).copied();
        let read = |path: &Utf8Path| read_limited(path, MOST_FILE_BYTES).ok();
        let intact = source.filter(|(name, file)| {
            file.fate == Fate::Unchanged
                && (copied.contains(*name) || read(&folder.join(name)) == read(&file.path))
        });
        let (file, is_new) = match intact {
            Some((name, _)) => (name.to_owned(), copied.contains(name)),
            None => write_topic(folder, entry, source.map(|(name, _)| name), &mut taken)?,
        };
        taken.insert(file.clone());
        if is_new {
            &mut restored.written
        } else {
            &mut restored.present
        }
        .push(file.clone());
        placed.push(Placed {
            entry,
            file,
            was: source.map(|(name, file)| (name, file.fate)),
        });
    }
    // Claude Code loads the first 200 lines only, so of the new ones those are the pinned and the newest.
    placed.sort_by_key(|one| {
        (
            !one.entry.pinned,
            std::cmp::Reverse(one.entry.updated),
            one.file.clone(),
        )
    });
    Ok(placed)
}

/// A file that came back as it was has no mark in it, so the folder's list names it.
fn mark_personal(source: &Source, placed: &[Placed<'_>], kept: &Kept) -> Result<(), Error> {
    let unmarked = placed.iter().filter(|one| needs_mark(one.entry));
    let left_out = source
        .names()
        .filter(|name| kept.has(name) && placed.iter().all(|one| one.file != *name));
    let files: Vec<String> = unmarked
        .map(|one| one.file.clone())
        .chain(left_out)
        .collect();
    list_personal(source, &files, |file| {
        placed
            .iter()
            .any(|one| one.file == file && !is_personal(one.entry))
    })
}
