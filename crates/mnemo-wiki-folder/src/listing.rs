//! The `MEMORY.md` of each folder: a line for every page, among whatever a person wrote there.

use std::collections::BTreeMap;
use std::io::ErrorKind::{QuotaExceeded, StorageFull};
use std::io::{self, Write};
use std::ops::Range;

use camino::Utf8Path;
use foldhash::HashMap;
use mnemo_entry::{Entry, text};
use mnemo_host::fs::{read_limited, write_atomic};
use mnemo_wiki::WikiError;

use crate::pages::{open_options, split};

/// The file name of a folder's index.
pub const LISTING: &str = "MEMORY.md";

/// Whose `MEMORY.md` a wiki's folder has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Listing {
    /// mnemo's: its lines follow every write, delete and hand edit.
    #[default]
    KeptTrue,
    /// The user's: a new page gets a line, and no line is changed or removed.
    AppendOnly,
}

/// Brings the listings up to date with these pages: `None` for one that is gone.
///
/// Only a full disk is an error, since that passes and a replay can then add the lines.
pub(crate) fn update(
    root: &Utf8Path,
    listing: Listing,
    private: bool,
    pages: &[(&str, Option<&Entry>)],
) -> Result<(), WikiError> {
    let mut folders: BTreeMap<&str, BTreeMap<&str, Option<&Entry>>> = BTreeMap::new();
    for &(file, entry) in pages {
        let (folder, name) = split(file);
        let wanted = folders.entry(folder).or_default().entry(name).or_default();
        *wanted = entry.or(*wanted);
    }
    for (folder, pages) in folders {
        let path = root.join(folder).join(LISTING);
        match update_one(&path, listing, private, &pages) {
            Err(error) if matches!(error.kind(), StorageFull | QuotaExceeded) => {
                return Err(WikiError::io(path)(error));
            }
            // The listing is a convenience, and a fault that may last must not block every write.
            Err(error) => tracing::warn!("cannot update {path}: {error}"),
            Ok(()) => {}
        }
    }
    Ok(())
}

fn update_one(
    path: &Utf8Path,
    listing: Listing,
    private: bool,
    pages: &BTreeMap<&str, Option<&Entry>>,
) -> io::Result<()> {
    let old = match read_limited(path, 256 << 20) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    let old = String::from_utf8(old).map_err(|_| io::Error::other("it is not UTF-8"))?;
    let mut pending: HashMap<String, Option<String>> = pages
        .iter()
        .map(|(name, entry)| (target(name), entry.map(|entry| line(name, entry))))
        .collect();
    let edits = changed_lines(&old, listing, &mut pending);
    let mut added: String = pages
        .keys()
        .filter_map(|name| pending.remove(&target(name))?)
        .collect();
    if !added.is_empty() && !old.is_empty() && !old.ends_with('\n') {
        added.insert(0, '\n');
    }
    if !edits.is_empty() {
        let (mut new, mut done) = (String::with_capacity(old.len()), 0);
        for (range, line) in edits {
            new.extend([&old[done..range.start], &line]);
            done = range.end;
        }
        write_atomic(path, new + &old[done..] + &added)
    } else if added.is_empty() {
        Ok(())
    } else {
        let mut file = open_options(private).append(true).create(true).open(path)?;
        let len = file.metadata()?.len();
        // Half a line would stay for good, and half a character make the file unreadable.
        file.write_all(added.as_bytes()).inspect_err(|_| {
            let _ = file.set_len(len);
        })
    }
}

/// The lines of `old` to replace, and their new text. A page that has a line is taken out of `pending`.
fn changed_lines(
    old: &str,
    listing: Listing,
    pending: &mut HashMap<String, Option<String>>,
) -> Vec<(Range<usize>, String)> {
    let mut edits = Vec::new();
    // Most writes are of one new page, which no line names yet.
    let is_named =
        |target: &String| memchr::memmem::find(old.as_bytes(), target.as_bytes()).is_some();
    let searched = if pending.len() > 1 || pending.keys().any(is_named) {
        old
    } else {
        ""
    };
    for at in memchr::memmem::find_iter(searched.as_bytes(), "](") {
        let rest = &old[at + 2..];
        let Some(len) = memchr::memchr(b')', &rest.as_bytes()[..rest.len().min(800)]) else {
            continue;
        };
        let link = &rest[..len];
        let Some(wanted) = pending.get(link.trim_start_matches("./")) else {
            continue;
        };
        let start = old[..at].rfind('\n').map_or(0, |end| end + 1);
        let label = old[start..at].strip_prefix("- [");
        if listing == Listing::KeptTrue {
            // Only a line in our own form is ours to change, or counts as the page's line.
            if label.map(target).as_deref() != Some(link) {
                continue;
            }
            let end = old[at..].find('\n').map_or(old.len(), |len| at + len + 1);
            let new = wanted.clone().unwrap_or_default();
            if new != old[start..end] {
                edits.push((start..end, new));
            }
        }
        pending.remove(link.trim_start_matches("./"));
    }
    edits
}

pub(crate) fn says_the_same(one: &Entry, other: &Entry) -> bool {
    line("", one) == line("", other)
}

fn target(name: &str) -> String {
    name.replace(' ', "%20")
        .replace('(', "%28")
        .replace(')', "%29")
}

fn line(name: &str, entry: &Entry) -> String {
    let about = text::one_line(entry.description.as_deref().unwrap_or(&entry.title), 200);
    format!("- [{name}]({}) — {about}\n", target(name))
}
