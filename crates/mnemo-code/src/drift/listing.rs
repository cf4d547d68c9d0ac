//! Which files a checkout has, on the disk or not, and which of them differ from `HEAD`.

use std::collections::BTreeSet;
use std::thread;

use camino::Utf8Path;
use mnemo_host::Checkout;

use crate::git::{Git, Printed, SUBMODULE_MODE};
use crate::layout::Layout;

#[derive(Default)]
pub(super) struct Listing {
    /// False if git failed. The rest then says nothing.
    pub(super) is_whole: bool,
    /// The files to read from the disk.
    pub(super) on_disk: Vec<String>,
    /// The files to read from git, sorted, each with its blob: those that are marked skip-worktree, as all outside a
    /// sparse checkout are; each side of a conflict; and what a rebase has yet to replay.
    pub(super) stored: Vec<(String, String)>,
    /// The files that may differ from `HEAD`.
    pub(super) changed: BTreeSet<String>,
    /// How the tracked files differ from `HEAD`.
    pub(super) uncommitted: Printed,
    pub(super) untracked: Vec<String>,
    /// The submodules and nested repositories that are checked out.
    pub(super) nested: Vec<String>,
    pub(super) missing_submodules: Vec<String>,
}

impl Listing {
    /// `None` if time runs out.
    pub(super) fn read(
        git: Git<'_>,
        checkout: &Checkout,
        layout: &Layout<'_>,
        head: &str,
    ) -> Option<Self> {
        let diff = ["diff-index", "-z", "--no-renames", "--ignore-submodules"];
        let diff = || git.run(&[&diff[..], &[head, "--"]].concat());
        let (files, uncommitted) = thread::scope(|scope| {
            let beside = thread::Builder::new().spawn_scoped(scope, diff);
            let files = git.run(&["ls-files", "-zvsco", "--exclude-standard"]);
            let uncommitted = beside.map_or_else(|_| diff(), |beside| beside.join().ok()?);
            files.zip(uncommitted)
        })?;
        let changed = uncommitted.changes().map(|(path, _)| path.to_owned());
        let mut listing = Self {
            is_whole: files.is_whole && uncommitted.is_whole,
            changed: changed.collect(),
            uncommitted,
            ..Self::default()
        };
        for line in files.text.split_terminator('\0') {
            git.has_time().then_some(())?;
            listing.add(git.top, line);
        }
        listing.add_nested_files(git, checkout)?;
        if let Some(start) = layout.rebased_from() {
            for (path, [_, blob]) in git.diff(head, &start)?.changes() {
                listing.changed.insert(path.to_owned());
                let pending = blob.map(|blob| (path.to_owned(), blob.to_owned()));
                listing.stored.extend(pending);
            }
        }
        listing.stored.sort();
        Some(listing)
    }

    /// Takes in `? PATH`, or `TAG MODE BLOB STAGE\tPATH`.
    fn add(&mut self, top: &Utf8Path, line: &str) -> Option<()> {
        if let Some(path) = line.strip_prefix("? ") {
            match path.strip_suffix('/') {
                Some(repository) => self.nested.push(repository.to_owned()),
                None => {
                    self.untracked.push(path.to_owned());
                    self.add_changed(path.to_owned());
                }
            }
            return Some(());
        }
        let (entry, path) = line.split_once('\t')?;
        if entry.starts_with("H 100") {
            self.on_disk.push(path.to_owned());
            return Some(());
        }
        let (mode, blob) = entry.get(2..)?.split_once(' ')?;
        if mode == SUBMODULE_MODE && top.join(path).join(".git").exists() {
            self.nested.push(path.to_owned());
        } else if mode == SUBMODULE_MODE {
            self.missing_submodules.push(path.to_owned());
        } else if !entry.starts_with('H') {
            let blob = blob.split_once(' ')?.0;
            self.stored.push((path.to_owned(), blob.to_owned()));
            // Git does not report an edit of such a file.
            if top.join(path).exists() {
                self.add_changed(path.to_owned());
            }
        }
        Some(())
    }

    fn add_changed(&mut self, path: String) {
        self.changed.insert(path.clone());
        self.on_disk.push(path);
    }

    fn add_nested_files(&mut self, git: Git<'_>, checkout: &Checkout) -> Option<()> {
        // A worktree inside this one has another branch's code.
        let worktrees = checkout.other_worktrees();
        self.nested
            .retain(|folder| !worktrees.contains(&git.top.join(folder)));
        for folder in self.nested.clone() {
            for file in crate::files::walk(&git.top.join(&folder)) {
                git.has_time().then_some(())?;
                self.add_changed(format!("{folder}/{file}"));
            }
        }
        Some(())
    }

    pub(super) fn stores(&self, path: &str) -> bool {
        let found = (self.stored).binary_search_by(|(stored, _)| stored.as_str().cmp(path));
        found.is_ok()
    }
}

/// Whether `path` is one of these folders, or lies in one.
pub(super) fn is_below(folders: &[String], path: &str) -> bool {
    let path = Utf8Path::new(path);
    folders.iter().any(|folder| path.starts_with(folder))
}
