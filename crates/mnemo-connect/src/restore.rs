//! Writes today's entries back as Claude Code's memory files, so that leaving costs no note.

mod former;
mod home;
mod index;
mod originals;
mod topic;

use std::collections::{BTreeSet, HashMap, HashSet};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{Entry, Space, Surface, note, text};
use mnemo_host::fs::{create_private_dir, read_limited, write_atomic};
use serde::Serialize;

use self::home::Home;
use self::index::Index;
use self::originals::{Fate, Originals, copy_file};
use self::topic::{is_personal, needs_mark, rejoin, write_topic};
use crate::archive::{note_restored, unrestored};
use crate::exposure::Exposure;
use crate::folder::Folder;
use crate::kept::{Kept, list_personal};
use crate::{Site, Step, StepName, StepStatus};
use mnemo_orchestrator::import::{MOST_FILE_BYTES, PERSONAL_LIST, Source};
use mnemo_orchestrator::{Error, Memory};

const INDEX: &str = "MEMORY.md";

/// What [`restore`] wrote.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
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
    #[serde(skip)]
    exposure: Exposure,
}

impl Restored {
    /// The step, in words.
    pub fn step(&self) -> Step {
        let (folder, new, there) = (&self.folder, self.written.len(), self.present.len());
        let mut detail = report_line!(
            "topic files in {folder}: {new} written and {there} there already; nothing was overwritten, and the private passages of edited entries are only in the archive"
        );
        if folder.join(PERSONAL_LIST).exists() {
            detail += &report_line!(
                "; copy {PERSONAL_LIST} along with them, since it keeps some of them from the team"
            );
        }
        for folder in &self.ignored {
            detail += &report_line!("; a .gitignore in {folder} keeps its notes out of git");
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
    let mut filter = memory.filter();
    // Instruction files were never moved, so they need no way back.
    filter.without_instructions = true;
    let entries: Vec<Entry> = memory
        .export(&filter)?
        .map(|found| Ok(found?.version.entry))
        .collect::<Result<_, Error>>()?;
    memory
        .notices()
        .iter()
        .for_each(|notice| tracing::warn!("{notice}"));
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
        exposure: own.exposure,
    };
    if !own.can_hide() && !originals.archives.is_empty() {
        // An archive has personal files, private passages and refused secrets. The wiki's entries have none.
        restored.left_archives = originals.archives;
        originals = Originals::find(memory, site, &folder, Vec::new(), &live)?;
    }
    let mut subagents = subagent_homes(site)?;
    for entry in rejoin(entries) {
        if subagents.iter().any(|home| is_unchanged_in(home, &entry)) {
            continue;
        }
        let mut homes = subagents.iter_mut().chain([&mut own]);
        match homes.find(|home| home.takes(&entry, &originals)) {
            Some(home) => home.entries.push(entry),
            None => restored.left_personal += 1,
        }
    }
    let mut kept = Kept::load(site, &folder.entry)?;
    let placed = write_home(&own, &originals, &mut restored)?;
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
    if own.path.is_dir() {
        mark_personal(
            &Source::of_folder(&own.path)?.with_subfolders()?,
            &placed,
            &kept,
        )?;
    }
    for home in subagents.iter().filter(|home| !home.entries.is_empty()) {
        write_home(home, &Originals::default(), &mut restored)?;
    }
    // A later restore can still bring back what this one had to leave.
    if restored.left_archives.is_empty() {
        folders.iter().try_for_each(|it| note_restored(site, it))?;
    }
    Ok(restored)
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

/// Git is told first, so that a kill never leaves a personal note in its sight.
fn write_home<'a>(
    home: &'a Home,
    originals: &'a Originals,
    restored: &mut Restored,
) -> Result<Vec<Placed<'a>>, Error> {
    if home.hide(&originals.archives)? {
        restored.ignored.push(home.path.clone());
    }
    let placed = write_topics(&home.path, &home.entries, originals, restored)?;
    write_indexes(&home.path, &home.entries, &placed, originals)?;
    Ok(placed)
}

/// An entry, and the topic file that has it now.
struct Placed<'a> {
    entry: &'a Entry,
    file: String,
    /// The file that it was imported from, and its fate.
    was: Option<(&'a str, Fate)>,
}

fn is_prose(entry: &Entry) -> bool {
    entry
        .provenance
        .as_ref()
        .is_some_and(|source| source.surface == Surface::Index)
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

/// Brings back each index with the changes since the import. New entries go to the end of `MEMORY.md`.
fn write_indexes(
    folder: &Utf8Path,
    entries: &[Entry],
    placed: &[Placed<'_>],
    originals: &Originals,
) -> Result<(), Error> {
    let exists = |name: &str| originals.files.contains_key(name) || folder.join(name).exists();
    let names = originals
        .files
        .keys()
        .map(String::as_str)
        .filter(|name| note::is_index(name));
    for name in names.chain([INDEX]).collect::<BTreeSet<_>>() {
        let path = folder.join(name);
        let archives = originals
            .archives
            .iter()
            .filter(|_| !(originals.were_restored && path.exists()));
        let places = archives
            .map(|archive| archive.join(name))
            .chain([path.clone()]);
        let copies: Vec<Utf8PathBuf> = places.filter(|place| place.is_file()).collect();
        let mut texts = Vec::new();
        for copy in &copies {
            let bytes = read_limited(copy, MOST_FILE_BYTES).map_err(Error::io(copy))?;
            texts.push(
                text::decode(&bytes)
                    .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned()),
            );
        }
        let mut index = Index::of(&texts, &exists);
        let gone = originals
            .files
            .iter()
            .filter(|(name, file)| file.fate == Fate::Removed && !folder.join(name).exists());
        gone.for_each(|(name, _)| index.relist(name, None));
        for one in placed {
            if let Some((was, _)) = one
                .was
                .filter(|(was, fate)| *fate == Fate::Edited || *was != one.file)
            {
                index.relist(was, Some((&one.file, one.entry)));
            }
        }
        let prose = || entries.iter().filter(|entry| is_prose(entry));
        if let Some(own) = originals
            .files
            .get(name)
            .filter(|own| own.fate != Fate::Unchanged && texts.len() == 1)
        {
            let parts: Vec<&str> = prose()
                .filter(|entry| own.entries.contains(&entry.id))
                .map(Entry::text)
                .collect();
            index.rewrite(&parts.join("\n"));
        }
        if name == INDEX {
            let is_settled = |entry: &&Entry| {
                originals
                    .files
                    .values()
                    .any(|file| file.fate == Fate::Unchanged && file.entries.contains(&entry.id))
            };
            index.append(
                prose()
                    .filter(|entry| !is_settled(entry))
                    .flat_map(|entry| entry.text().lines()),
            );
            // Without an index Claude Code lists every file itself, so a new one must too.
            let lists_all = copies.is_empty() && placed.iter().any(|one| one.was.is_none());
            let unlisted = placed.iter().filter(|one| {
                (lists_all || one.was.is_none_or(|(was, _)| was != one.file))
                    && !index.lists(&one.file)
            });
            let lines: Vec<String> = unlisted
                .map(|one| index::line(&one.file, one.entry, 150))
                .collect();
            index.append(lines.iter().map(String::as_str));
        }
        let is_current = path.is_file()
            && texts
                .last()
                .is_some_and(|text| text.lines().eq(index.text().lines()));
        match copies.first() {
            _ if is_current => Ok(()),
            Some(copy) if texts[0].lines().eq(index.text().lines()) && !path.exists() => {
                copy_file(copy.as_std_path(), path.as_std_path())
            }
            None if index.text().is_empty() => Ok(()),
            _ => create_private_dir(folder).and_then(|()| write_atomic(&path, index.text())),
        }
        .map_err(Error::io(&path))?;
    }
    Ok(())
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
