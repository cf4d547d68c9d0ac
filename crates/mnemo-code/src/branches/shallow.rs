//! What a write rests on in a shallow clone of one feature branch, which cannot tell its own lines from the default branch's.
//!
//! It takes the lines that state what the write brings in. If the default branch has those too, the next clone
//! that has that branch counts the version as merged.

use std::collections::BTreeSet;
use std::rc::Rc;

use mnemo_entry::FileEvidence;

use super::WriteText;
use super::changes::{ChangedFile, Changes};
use super::citing::Citations;
use super::marking;
use super::repository::{Answer, Repository, Version};
use super::words::{Class, NoteWords, spelled_names};

const MOST_SEARCHES: usize = 6;
const MOST_FILES: usize = 20;

pub(super) fn stating_lines(
    repository: &Repository<'_>,
    write: &WriteText<'_>,
) -> Answer<Vec<FileEvidence>> {
    let mut note = NoteWords::of(write);
    let known = std::mem::take(&mut note.before);
    note.paths.clear();
    // Only a name is cited without a look at the earlier code.
    for (word, class) in &mut note.after {
        if known.contains_key(word) {
            *class = Class::Plain;
        } else if *class == Class::Proper {
            *class = Class::Name;
        }
    }
    let changes = Changes {
        base: None,
        commit: None,
        files: files_naming(repository, write)?,
    };
    let citations = Citations::find(repository, &changes, &note, true)?;
    Ok(marking::cited(&changes, &citations))
}

/// The files that have one of the new text's names, each as if it were added.
fn files_naming(repository: &Repository<'_>, write: &WriteText<'_>) -> Answer<Vec<ChangedFile>> {
    let mut names = Vec::from_iter(spelled_names(write.after));
    names.sort_by_key(|name| write.before.contains(name));
    let mut paths = BTreeSet::new();
    for name in names.into_iter().take(MOST_SEARCHES) {
        let listed = repository.grep(&["-l", "-z"], name, None)?.stdout;
        let listed = String::from_utf8_lossy(&listed);
        let found = listed.split_terminator('\0').take(MOST_FILES);
        paths.extend(found.map(str::to_owned));
    }
    let mut files = Vec::new();
    for path in paths {
        let content = repository.read(&Version::OnDisk(path.clone()))?;
        files.extend(content.map(|new| ChangedFile {
            path,
            old: Rc::default(),
            new,
            previous: None,
            age: None,
        }));
    }
    Ok(files)
}
