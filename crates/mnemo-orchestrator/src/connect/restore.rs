//! Writes today's entries back as Claude Code's memory files, so that leaving costs no note.

use std::collections::HashSet;
use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{Entry, Surface, note, text};
use mnemo_host::fs::{create_private_dir, read_limited, write_atomic};
use serde::Serialize;

use super::folder::Folder;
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
}

impl Restored {
    /// The step, in words.
    pub fn step(&self) -> Step {
        let detail = report_line!(
            "wrote {} topic files to {} and listed them in MEMORY.md; {} were there already, and no file was overwritten",
            self.written.len(),
            self.folder,
            self.present.len()
        );
        Step::new(
            StepName::Restore,
            if self.written.is_empty() {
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
    let folder = folder.path;
    let mut filter = memory.filter();
    // Instruction files were never moved, so they need no way back.
    filter.without_instructions = true;
    let entries: Vec<Entry> = memory
        .export(&filter)?
        .map(|found| Ok(found?.version.entry))
        .collect::<Result<_, Error>>()?;
    let mut restored = Restored {
        folder: folder.clone(),
        written: Vec::new(),
        present: Vec::new(),
    };
    if entries.is_empty() {
        return Ok(restored);
    }
    create_private_dir(&folder).map_err(Error::io(&folder))?;
    let (mut prose, mut lines) = (Vec::new(), Vec::new());
    let mut taken = HashSet::new();
    for entry in &entries {
        if entry
            .provenance
            .as_ref()
            .is_some_and(|source| source.surface == Surface::Index)
        {
            prose.push(entry.text());
            continue;
        }
        let (file, is_new) = write_topic(&folder, entry, &mut taken)?;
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
    Ok(restored)
}

/// Gives the file's name, and whether it is new.
fn write_topic(
    folder: &Utf8Path,
    entry: &Entry,
    taken: &mut HashSet<String>,
) -> Result<(String, bool), Error> {
    let content = note::render(
        &entry.name,
        entry.description.as_deref(),
        entry.entry_type,
        Some(entry.updated),
        entry.text(),
    );
    // A teammate chose the source's name, so it is used only if it is a plain one that says the right type.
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

fn says_the_same(path: &Utf8Path, file: &str, entry: &Entry) -> bool {
    let text = read_limited(path, MOST_FILE_BYTES)
        .ok()
        .and_then(|bytes| text::decode(&bytes).ok());
    text.map(|text| note::Note::parse(file, &text))
        .is_some_and(|note| {
            note.body.trim_end() == entry.text() && note.description == entry.description
        })
}
