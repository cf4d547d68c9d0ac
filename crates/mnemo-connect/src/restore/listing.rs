//! Writes each `MEMORY.md` back, with the changes since the import.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{Entry, Surface, note, text};
use mnemo_host::fs::{create_private_dir, read_limited, write_atomic};
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::MOST_FILE_BYTES;

use super::index::{self, INDEX, Index};
use super::originals::{Fate, Originals, copy_file};

/// An entry, and the topic file that has it now.
pub(super) struct Placed<'a> {
    pub(super) entry: &'a Entry,
    pub(super) file: String,
    /// The file that it was imported from, and its fate.
    pub(super) was: Option<(&'a str, Fate)>,
}

/// Whether the entry came from the text of an index, and not from a topic file.
pub(super) fn is_prose(entry: &Entry) -> bool {
    entry
        .provenance
        .as_ref()
        .is_some_and(|source| source.surface == Surface::Index)
}

/// A restored folder, whose topic files have been written.
pub(super) struct Listing<'a> {
    pub(super) folder: &'a Utf8Path,
    pub(super) entries: &'a [Entry],
    pub(super) placed: &'a [Placed<'a>],
    pub(super) originals: &'a Originals,
}

impl Listing<'_> {
    /// Brings back each index. New entries go to the end of the top one.
    pub(super) fn write_indexes(&self) -> Result<(), Error> {
        let names = self.originals.files.keys().map(String::as_str);
        let names = BTreeSet::from_iter(names.filter(|name| note::is_index(name)).chain([INDEX]));
        names
            .into_iter()
            .try_for_each(|name| self.write_index(name))
    }

    fn write_index(&self, name: &str) -> Result<(), Error> {
        let path = self.folder.join(name);
        let copies = self.copies_of(name);
        let texts: Vec<String> = copies
            .iter()
            .map(|copy| read_lossy(copy))
            .collect::<Result<_, _>>()?;
        let exists =
            |name: &str| self.originals.files.contains_key(name) || self.folder.join(name).exists();
        let mut index = Index::of(&texts, &exists);
        self.update_lines(&mut index);
        if let Some(own) = self.originals.files.get(name)
            && own.fate != Fate::Unchanged
            && texts.len() == 1
        {
            let parts = self.prose().filter(|entry| own.entries.contains(&entry.id));
            index.rewrite(&Vec::from_iter(parts.map(Entry::text)).join("\n"));
        }
        if name == INDEX {
            self.append_new(&mut index, copies.is_empty());
        }
        let says_the_same = |text: &String| text.lines().eq(index.text().lines());
        match copies.first() {
            _ if path.is_file() && texts.last().is_some_and(says_the_same) => Ok(()),
            Some(copy) if says_the_same(&texts[0]) && !path.exists() => {
                copy_file(copy.as_std_path(), path.as_std_path())
            }
            None if index.text().is_empty() => Ok(()),
            _ => create_private_dir(self.folder).and_then(|()| write_atomic(&path, index.text())),
        }
        .map_err(Error::io(&path))
    }

    /// The index of this name in each archive, and then in the folder itself.
    fn copies_of(&self, name: &str) -> Vec<Utf8PathBuf> {
        let path = self.folder.join(name);
        let is_restored = self.originals.were_restored && path.exists();
        let archives = self.originals.archives.iter().filter(|_| !is_restored);
        let places = archives.map(|archive| archive.join(name)).chain([path]);
        places.filter(|place| place.is_file()).collect()
    }

    /// Drops the lines of removed files, and rewrites those of edited or renamed ones.
    fn update_lines(&self, index: &mut Index) {
        for (name, file) in &self.originals.files {
            if file.fate == Fate::Removed && !self.folder.join(name).exists() {
                index.relist(name, None);
            }
        }
        for one in self.placed {
            if let Some((was, fate)) = one.was
                && (fate == Fate::Edited || was != one.file)
            {
                index.relist(was, Some((&one.file, one.entry)));
            }
        }
    }

    fn append_new(&self, index: &mut Index, is_new_index: bool) {
        let is_unchanged = |entry: &Entry| {
            let mut files = self.originals.files.values();
            files.any(|file| file.fate == Fate::Unchanged && file.entries.contains(&entry.id))
        };
        let changed = self.prose().filter(|entry| !is_unchanged(entry));
        index.append(changed.flat_map(|entry| entry.text().lines()));
        // Without an index Claude Code lists every file itself, so a new one must too.
        let lists_all = is_new_index && self.placed.iter().any(|one| one.was.is_none());
        let unlisted = self.placed.iter().filter(|one| {
            (lists_all || one.was.is_none_or(|(was, _)| was != one.file)) && !index.lists(&one.file)
        });
        let lines = Vec::from_iter(unlisted.map(|one| index::line(&one.file, one.entry, 150)));
        index.append(lines.iter().map(String::as_str));
    }

    fn prose(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| is_prose(entry))
    }
}

fn read_lossy(path: &Utf8Path) -> Result<String, Error> {
    let bytes = read_limited(path, MOST_FILE_BYTES).map_err(Error::io(path))?;
    Ok(text::decode(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned()))
}
