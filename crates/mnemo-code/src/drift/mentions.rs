//! The files that mention each name, as a disposable cache. With it, a check reads only what changed since the last.
//!
//! It holds no line of code, and only says which files to read.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use camino::Utf8Path;
use mnemo_host::fs::read_limited;
use serde::{Deserialize, Serialize};

use super::claims::Claim;
use super::listing::Listing;
use super::scan::{Finder, is_code, read_files};
use super::syntax::values_in;
use crate::git::Git;

const MOST_BYTES: u64 = 64 << 20;
/// Names stay after their notes have gone, so the cache starts afresh at this size.
const MOST_SUBJECTS: usize = 50_000;
/// One file bears a name out. The others spare a full pass when that one changes.
const FILES_OF_A_NAME: usize = 8;
/// Any of the files that give a name a value may have the right one.
const FILES_OF_A_VALUE: usize = 1000;
const VALUE_MARK: char = '=';

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Mentions {
    head: String,
    /// The files that differed from `head`.
    changed: BTreeSet<String>,
    /// How many files could not be read. A fetch makes them fewer, and changes no path.
    unfetched: usize,
    /// By [`subject`].
    subjects: BTreeMap<String, Files>,
}

#[derive(Default, Serialize, Deserialize)]
struct Files {
    some: BTreeSet<String>,
    has_more: bool,
}

/// `NAME` stands for the files that have the name, and `NAME=` for those that give it a value.
fn subject(claim: &Claim) -> String {
    match claim {
        Claim::Value(name, _) => format!("{name}{VALUE_MARK}"),
        _ => claim.name().to_owned(),
    }
}

/// The files of a checkout, as a pass reads them.
pub(super) struct Source<'a> {
    pub(super) git: Git<'a>,
    pub(super) head: &'a str,
    pub(super) listing: &'a Listing,
    /// The stored files that a partial clone has not fetched.
    pub(super) unfetched: &'a BTreeSet<String>,
}

impl Source<'_> {
    /// The stored files that are `wanted` and can be read, and their blobs.
    pub(super) fn stored(&self, wanted: impl Fn(&str) -> bool) -> (Vec<&str>, Vec<&str>) {
        let stored = self.listing.stored.iter();
        stored
            .filter(|(path, _)| wanted(path) && !self.unfetched.contains(path))
            .map(|(path, blob)| (path.as_str(), blob.as_str()))
            .unzip()
    }
}

impl Mentions {
    /// Empty if the file is missing or damaged.
    pub(super) fn load(file: &Utf8Path) -> Self {
        let bytes = read_limited(file, MOST_BYTES).unwrap_or_default();
        let loaded = serde_json::from_slice::<Self>(&bytes).ok();
        let usable = loaded.filter(|cache| cache.subjects.len() < MOST_SUBJECTS);
        usable.unwrap_or_default()
    }

    pub(super) fn files_of(&self, claim: &Claim) -> impl Iterator<Item = &str> {
        let files = self.subjects.get(&subject(claim)).into_iter();
        files.flat_map(|files| files.some.iter().map(String::as_str))
    }

    /// Brings the cache up to date. If it cannot answer for one of the `open` claims, that takes a full pass,
    /// which serves `all` claims too. `None` if time runs out.
    pub(super) fn refresh(
        &mut self,
        source: &Source<'_>,
        open: &[&Claim],
        all: &[&Claim],
    ) -> Option<()> {
        let is_known = |cache: &Self| {
            open.iter()
                .all(|claim| cache.subjects.contains_key(&subject(claim)))
        };
        if !(is_known(self) && self.catch_up(source)? && is_known(self)) {
            let known = std::mem::take(&mut self.subjects).into_keys();
            let subjects = known.chain(all.iter().copied().map(subject));
            self.subjects = subjects.map(|one| (one, Files::default())).collect();
            self.read(source, is_code)?;
        }
        source.head.clone_into(&mut self.head);
        self.changed.clone_from(&source.listing.changed);
        self.unfetched = source.unfetched.len();
        Some(())
    }

    /// Reads the files that changed since the last pass. False if git cannot tell which they are.
    fn catch_up(&mut self, source: &Source<'_>) -> Option<bool> {
        let committed = source.git.diff(&self.head, source.head)?;
        if !committed.is_whole || source.unfetched.len() != self.unfetched {
            return Some(false);
        }
        let earlier = std::mem::take(&mut self.changed);
        let uncommitted = earlier.iter().chain(&source.listing.changed);
        let changed: HashSet<&str> = (committed.changes().map(|(path, _)| path))
            .chain(uncommitted.map(String::as_str))
            .collect();
        for files in self.subjects.values_mut() {
            files.some.retain(|file| !changed.contains(file.as_str()));
        }
        self.read(source, |path| changed.contains(path) && is_code(path))?;
        self.subjects
            .retain(|_, files| !(files.has_more && files.some.is_empty()));
        Some(true)
    }

    fn read(&mut self, source: &Source<'_>, wanted: impl Fn(&str) -> bool) -> Option<()> {
        let subjects: Vec<String> = self.subjects.keys().cloned().collect();
        let names = subjects.iter().map(|one| one.trim_end_matches(VALUE_MARK));
        let finder = Finder::new(names);
        let with_values: HashSet<&str> = (subjects.iter())
            .filter_map(|one| one.strip_suffix(VALUE_MARK))
            .collect();
        let look = |content: &[u8]| {
            let mut seen = BTreeMap::new();
            finder.each_line(content, |name, line| {
                *seen.entry(name).or_default() |=
                    with_values.contains(name) && values_in(line, name).next().is_some();
            });
            (!seen.is_empty()).then_some(seen)
        };
        let on_disk = source.listing.on_disk.iter().map(String::as_str);
        let on_disk: Vec<&str> = on_disk.filter(|path| wanted(path)).collect();
        let mut found = read_files(source.git.top, &on_disk, source.git.deadline, look)?;
        let (paths, blobs) = source.stored(&wanted);
        source.git.read_blobs(&blobs, |at, content| {
            found.extend(look(content).map(|seen| (paths[at], seen)));
        })?;
        for (file, seen) in found {
            for (name, has_value) in seen {
                self.add(name, file, FILES_OF_A_NAME);
                if has_value {
                    self.add(&format!("{name}{VALUE_MARK}"), file, FILES_OF_A_VALUE);
                }
            }
        }
        Some(())
    }

    fn add(&mut self, subject: &str, file: &str, most: usize) {
        match self.subjects.get_mut(subject) {
            Some(files) if files.some.len() < most => _ = files.some.insert(file.to_owned()),
            Some(files) => files.has_more = true,
            None => {}
        }
    }
}
