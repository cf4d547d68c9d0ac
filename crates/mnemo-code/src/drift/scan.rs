//! Finds any of many names in source files, in one pass.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Instant;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use camino::Utf8Path;
use mnemo_host::fs::read_limited;

use super::syntax::{code_of, identifiers};
use crate::git::MOST_FILE_BYTES;

/// Files with these endings are not searched: prose and logs still name things that the code has lost.
const NO_CODE: [&str; 11] = [
    ".md",
    ".mdx",
    ".txt",
    ".rst",
    ".adoc",
    ".log",
    ".jsonl",
    ".csv",
    ".lock",
    "-lock.json",
    ".patch",
];
const LFS_POINTER: &[u8] = b"version https://git-lfs";
/// A DFA is the quickest to search with, but too slow to build for more names than this.
const MOST_NAMES_IN_A_DFA: usize = 2000;
/// How many files a thread takes at a time.
const FILES_AT_A_TIME: usize = 128;
const MOST_THREADS: usize = 8;

pub(crate) fn is_code(path: &str) -> bool {
    !NO_CODE.iter().any(|end| path.ends_with(end)) && !path.starts_with(".claude/")
}

/// Whether a file is on the disk, but what it says cannot be seen.
pub(super) fn is_unreadable(file: &Utf8Path) -> bool {
    let is_opaque = |bytes: Vec<u8>| bytes.starts_with(LFS_POINTER) || bytes.contains(&0);
    file.is_file() && read_limited(file, MOST_FILE_BYTES).map_or(true, is_opaque)
}

pub(super) struct Finder<'a> {
    names: HashSet<&'a str>,
    /// Skips to the next line that may have a name. Without it, every line is read.
    searcher: Option<AhoCorasick>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(names: impl IntoIterator<Item = &'a str>) -> Self {
        let names: HashSet<&str> = names.into_iter().filter(|name| !name.is_empty()).collect();
        let searcher = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .kind((names.len() <= MOST_NAMES_IN_A_DFA).then_some(AhoCorasickKind::DFA))
            .build(&names)
            .ok();
        Self { names, searcher }
    }

    /// Calls `each` with every name that the code of a file has, and with its line.
    pub(super) fn each_line(&self, content: &[u8], mut each: impl FnMut(&'a str, &str)) {
        let mut from = 0;
        while let Some(at) = self.next_match(content, from) {
            if from == 0 && memchr::memchr(0, content).is_some() {
                return;
            }
            let start = memchr::memrchr(b'\n', &content[..at]).map_or(0, |end| end + 1);
            let end = memchr::memchr(b'\n', &content[at..]).map_or(content.len(), |end| at + end);
            let line = String::from_utf8_lossy(&content[start..end]);
            let line = code_of(line.trim_end_matches('\r'));
            for name in identifiers(line).filter_map(|word| self.names.get(word)) {
                each(name, line);
            }
            from = end + 1;
        }
    }

    fn next_match(&self, content: &[u8], from: usize) -> Option<usize> {
        let rest = content.get(from..)?;
        match &self.searcher {
            Some(searcher) => Some(from + searcher.find(rest)?.start()),
            None => Some(from),
        }
    }
}

/// What `look` finds in each of these files, which several threads read. `None` if time runs out.
pub(super) fn read_files<'f, T: Send>(
    top: &Utf8Path,
    files: &[&'f str],
    deadline: Instant,
    look: impl Fn(&[u8]) -> Option<T> + Sync,
) -> Option<Vec<(&'f str, T)>> {
    let (batches, next) = (
        Vec::from_iter(files.chunks(FILES_AT_A_TIME)),
        AtomicUsize::new(0),
    );
    let work = || {
        let mut found = Vec::new();
        while let Some(batch) = batches.get(next.fetch_add(1, Ordering::Relaxed)) {
            for file in *batch {
                if Instant::now() >= deadline {
                    return None;
                }
                let content = read_limited(top.join(file), MOST_FILE_BYTES).unwrap_or_default();
                found.extend(look(&content).map(|seen| (*file, seen)));
            }
        }
        Some(found)
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        let others: Vec<_> = (1..cores.min(MOST_THREADS).min(batches.len()))
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok())
            .collect();
        let mut found = work()?;
        for other in others {
            found.extend(other.join().ok()??);
        }
        found.sort_by_key(|(file, _)| *file);
        Some(found)
    })
}
