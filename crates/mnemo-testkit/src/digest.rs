use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::path::PathBuf;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};

/// Every folder, link and file of a tree. A file that was written again with the same bytes
/// counts as changed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Digest(BTreeMap<Utf8PathBuf, Node>);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Node {
    Folder(Permissions),
    Link(PathBuf),
    /// A file that cannot be read has no hash.
    File(Permissions, SystemTime, Option<blake3::Hash>),
}

impl Digest {
    /// The state of everything below `folder`. Links are not followed.
    pub fn of(folder: &Utf8Path) -> Self {
        let nodes = walk(folder).into_iter().map(|path| {
            let facts = path.symlink_metadata().unwrap();
            let node = if facts.is_symlink() {
                Node::Link(path.read_link().unwrap())
            } else if facts.is_dir() {
                Node::Folder(facts.permissions())
            } else {
                let bytes = facts.is_file().then(|| fs::read(&path).ok()).flatten();
                let hash = bytes.map(|bytes| blake3::hash(&bytes));
                Node::File(facts.permissions(), facts.modified().unwrap(), hash)
            };
            (path.strip_prefix(folder).unwrap().to_owned(), node)
        });
        Self(nodes.collect())
    }

    /// The relative paths that were made, changed or removed.
    pub fn changed_since(&self, before: &Self) -> Vec<Utf8PathBuf> {
        let paths: BTreeSet<_> = self.0.keys().chain(before.0.keys()).collect();
        paths
            .into_iter()
            .filter(|path| self.0.get(*path) != before.0.get(*path))
            .cloned()
            .collect()
    }
}

pub(crate) fn walk(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let entries = folder
        .read_dir_utf8()
        .unwrap_or_else(|error| panic!("cannot list {folder}: {error}"));
    let mut paths = Vec::new();
    for entry in entries.map(Result::unwrap) {
        if entry.file_type().unwrap().is_dir() {
            paths.extend(walk(entry.path()));
        }
        paths.push(entry.into_path());
    }
    paths.sort();
    paths
}
