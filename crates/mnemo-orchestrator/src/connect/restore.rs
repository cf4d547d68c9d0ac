//! Writes today's entries back as Claude Code's memory files, so that leaving costs no note.

use std::collections::{BTreeMap, HashSet};
use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_discovery::AgentMemory;
use mnemo_entry::{Entry, Key, Ref, Space, Surface, note, text};
use mnemo_host::fs::{create_private_dir, read_limited, write_atomic};
use mnemo_settings::Scope;
use serde::Serialize;

use super::archive::note_restored;
use super::folder::Folder;
use super::kept::Kept;
use super::{Site, Step, StepName, StepStatus};
use crate::import::MOST_FILE_BYTES;
use crate::{Error, Memory};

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
    /// How many personal entries were not written, because git tracks the folder.
    pub left_personal: usize,
}

impl Restored {
    /// The step, in words.
    pub fn step(&self) -> Step {
        let (folder, new, there) = (&self.folder, self.written.len(), self.present.len());
        let mut detail = report_line!(
            "topic files in {folder}: {new} written and {there} there already; nothing was overwritten, and private passages and skipped files are only in the archive"
        );
        if self.left_personal > 0 {
            detail += &report_line!(
                "; git tracks that folder, so the personal entries ({}) stay in your personal space",
                self.left_personal
            );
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
/// A file that exists is never overwritten: the entry takes another name. An existing `MEMORY.md`
/// keeps its text and gains the lines that it lacks.
pub fn restore(memory: &Memory, site: &Site) -> Result<Restored, Error> {
    let folder = Folder::of(site, None);
    folder.admit(site)?;
    let mut kept = Kept::load(site, &folder.entry)?;
    note_restored(site, &folder.entry)?;
    let folder = folder.path;
    let mut filter = memory.filter();
    // Instruction files were never moved, so they need no way back.
    filter.without_instructions = true;
    let mut left_personal = 0;
    if mnemo_host::git::tracks(&site.host, &folder) {
        filter.space = Some(Space::Personal);
        left_personal = memory.list(&filter)?.len();
        filter.space = Some(Space::Project);
    }
    let entries: Vec<Entry> = memory
        .export(&filter)?
        .map(|found| Ok(found?.version.entry))
        .collect::<Result<_, Error>>()?;
    let entries = rejoin(entries);
    memory
        .notices()
        .iter()
        .for_each(|notice| tracing::warn!("{notice}"));
    let mut restored = Restored {
        folder: folder.clone(),
        written: Vec::new(),
        present: Vec::new(),
        left_personal,
    };
    let agents = mnemo_discovery::agent_memories(&site.checkout, &site.settings);
    let mut folders: BTreeMap<&Utf8Path, Vec<Entry>> = BTreeMap::new();
    for entry in entries {
        // A subagent's folder was left in place. A personal note goes only to one that git does not carry.
        let mut own = agents
            .iter()
            .filter(|memory| Some(&memory.agent) == entry.agent.as_ref());
        let is_there = |memory: &&AgentMemory| {
            entry
                .source_file()
                .is_some_and(|file| memory.path.join(file).exists())
        };
        if entry.created == entry.updated && own.clone().any(|memory| is_there(&memory)) {
            continue;
        }
        let home = own.find(|memory| !is_personal(&entry) || memory.scope != Scope::Shared);
        folders
            .entry(home.map_or(&folder, |memory| &memory.path))
            .or_default()
            .push(entry);
    }
    for (home, entries) in folders {
        let readers = write_folder(home, &entries, &mut restored)?;
        if home == folder {
            // A personal file may have a team's type, and a later import must not go by that.
            kept.note(readers.iter().map(|(file, space)| (file.as_str(), *space)))?;
        }
    }
    Ok(restored)
}

fn is_personal(entry: &Entry) -> bool {
    (entry.key.as_ref()).is_some_and(|key| key.prefix() == Key::PERSONAL)
}

/// Gives each topic file, with its entry's space.
fn write_folder(
    folder: &Utf8Path,
    entries: &[Entry],
    restored: &mut Restored,
) -> Result<Vec<(String, Space)>, Error> {
    create_private_dir(folder).map_err(Error::io(folder))?;
    let (mut prose, mut lines, mut readers) = (Vec::new(), Vec::new(), Vec::new());
    let mut taken = HashSet::new();
    for entry in entries {
        if entry
            .provenance
            .as_ref()
            .is_some_and(|source| source.surface == Surface::Index)
        {
            prose.push(entry.text());
            continue;
        }
        let (file, is_new) = write_topic(folder, entry, &mut taken)?;
        let space = if is_personal(entry) {
            Space::Personal
        } else {
            Space::Project
        };
        readers.push((file.clone(), space));
        let link = file
            .replace(' ', "%20")
            .replace('(', "%28")
            .replace(')', "%29");
        let line = format!(
            "- [{}]({link}) — {}",
            entry.title,
            text::one_line(entry.summary(), 150)
        );
        lines.push((!entry.pinned, std::cmp::Reverse(entry.updated), link, line));
        if is_new {
            &mut restored.written
        } else {
            &mut restored.present
        }
        .push(file);
    }
    // Claude Code loads the first 200 lines only, so those are the pinned and the newest.
    lines.sort();
    let path = folder.join("MEMORY.md");
    let mut index = match read_limited(&path, MOST_FILE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.map_err(Error::io(&path))?,
    };
    let old = String::from_utf8_lossy(&index).into_owned();
    let listed: HashSet<&str> = old
        .split("](")
        .skip(1)
        .filter_map(|rest| rest.split(')').next())
        .collect();
    let missing = lines
        .iter()
        .filter(|(.., link, _)| !listed.contains(link.as_str()))
        .map(|(.., line)| line.as_str());
    let added: Vec<&str> = prose
        .into_iter()
        .filter(|text| !old.contains(text))
        .chain(missing)
        .collect();
    if !added.is_empty() {
        let gap = if index.is_empty() || index.ends_with(b"\n") {
            ""
        } else {
            "\n"
        };
        index.extend(format!("{gap}{}\n", added.join("\n")).bytes());
        write_atomic(&path, index).map_err(Error::io(&path))?;
    }
    Ok(readers)
}

/// Makes one entry again of the parts of a split file, which follow each other by key.
fn rejoin(entries: Vec<Entry>) -> Vec<Entry> {
    let place = |entry: &Entry| {
        entry
            .provenance
            .as_ref()
            .and_then(|source| Some((source.origin.clone(), source.file.clone(), source.part?.0)))
    };
    let follows = |one: &Entry, next: &Entry| {
        place(one).is_some_and(|(origin, file, part)| place(next) == Some((origin, file, part + 1)))
    };
    let join = |parts: &[Entry]| {
        let mut whole = parts[0].clone();
        let all = whole
            .provenance
            .as_mut()
            .filter(|source| source.part == Some((1, parts.len() as u32)));
        let Some(source) = all else {
            return parts.to_vec();
        };
        source.part = None;
        whole.title = whole
            .title
            .replace(&format!(" (part 1 of {})", parts.len()), "");
        whole.set_text(&parts.iter().map(Entry::text).collect::<Vec<_>>().join("\n"));
        vec![whole]
    };
    entries.chunk_by(follows).flat_map(join).collect()
}

/// Gives the file's name, and whether it is new.
fn write_topic(
    folder: &Utf8Path,
    entry: &Entry,
    taken: &mut HashSet<String>,
) -> Result<(String, bool), Error> {
    let (stem, content) = as_imported(entry).unwrap_or_else(|| as_written_today(entry));
    let mut number = 0;
    loop {
        number += 1;
        let file = if number == 1 {
            format!("{stem}.md")
        } else {
            format!("{stem}-{number}.md")
        };
        if !taken.insert(file.clone()) {
            continue;
        }
        let path = folder.join(&file);
        match OpenOptions::new().write(true).create_new(true).open(&path) {
            Ok(mut new) => {
                return new
                    .write_all(content.as_bytes())
                    .map(|()| (file, true))
                    .map_err(Error::io(path));
            }
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                return Err(Error::io(path)(error));
            }
            Err(_) if says_the_same(&path, &file, entry) => return Ok((file, false)),
            Err(_) => drop(taken.remove(&file)),
        }
    }
}

/// The stem and text of the file that an entry came from, if it has not been edited since. That
/// file has the same ref, so connecting again imports nothing.
fn as_imported(entry: &Entry) -> Option<(String, String)> {
    let source = entry.provenance.as_ref()?;
    // A teammate may have chosen the name.
    let plain = |stem: &&str| {
        !stem.starts_with('.')
            && stem
                .chars()
                .all(|letter| letter.is_alphanumeric() || " -_.".contains(letter))
    };
    let stem = source
        .file
        .strip_suffix(".md")
        .filter(plain)
        .filter(|_| !note::is_index(&source.file))?;
    let fence = source
        .frontmatter
        .as_ref()
        .map(|block| format!("---\n{block}\n---\n\n"))
        .unwrap_or_default();
    let content = format!("{fence}{}\n", entry.text());
    let note = note::Note::parse(&source.file, &content);
    let unedited = Some(Ref::of(&source.file, 1, &note.stable_content())) == source.import_ref
        && (note.entry_type, &note.description) == (entry.entry_type, &entry.description);
    unedited.then(|| (stem.to_owned(), content))
}

fn as_written_today(entry: &Entry) -> (String, String) {
    let content = note::render(
        &entry.name,
        entry.description.as_deref(),
        entry.entry_type,
        Some(entry.updated),
        entry.text(),
    );
    let fits = |stem: &&str| {
        let file = format!("{stem}.md");
        mnemo_entry::portable_name(stem) == *stem
            && !note::is_index(&file)
            && note::Note::parse(&file, &content).entry_type == entry.entry_type
    };
    let whole = entry
        .provenance
        .as_ref()
        .filter(|source| source.part.is_none());
    let stems = whole
        .and_then(|source| note::markdown_stem(&source.file))
        .into_iter()
        .chain([entry.name.as_str()]);
    let stem = stems.into_iter().find(fits).map_or_else(
        || format!("note-{}", mnemo_entry::portable_name(&entry.name)),
        str::to_owned,
    );
    (stem, content)
}

fn says_the_same(path: &Utf8Path, file: &str, entry: &Entry) -> bool {
    let text = read_limited(path, MOST_FILE_BYTES)
        .ok()
        .and_then(|bytes| text::decode(&bytes).ok());
    text.map(|text| note::Note::parse(file, &text))
        .is_some_and(|note| {
            note.body.trim_end() == entry.text() && note.description == entry.description
        })
}
