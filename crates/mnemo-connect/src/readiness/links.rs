//! Finds another checkout that reads the same local settings file through a link.

use std::collections::VecDeque;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::Checkout;

use crate::Site;
use crate::exposure::target_of;

const LOCAL_FILE: &str = ".claude/settings.local.json";
/// The most folders that one search looks at.
const MOST_FOLDERS: usize = 10_000;
/// These hold no checkouts, or macOS asks the user before it lists them.
const NOT_SEARCHED: [&str; 6] = [
    "node_modules",
    "target",
    "Library",
    "Desktop",
    "Documents",
    "Downloads",
];

impl Site {
    /// Who else has the local settings file, which is really at `real`.
    pub(super) fn other_reader_of(&self, real: &Utf8Path) -> Option<String> {
        let reads_it = |other: &Utf8PathBuf| {
            let theirs = other.join(LOCAL_FILE);
            other.join(".claude").is_dir() && target_of(&theirs).is_some_and(|it| it == real)
        };
        let is_other = |other: &Utf8PathBuf| {
            let host = self.host.clone().with_cwd(other);
            Checkout::locate(&host).root() != self.checkout.root()
        };
        let nearby = || {
            let folders = self.folders_to_search(real).into_iter();
            let mut folders = folders.flat_map(|(top, depth)| folders_below(top, depth));
            // The folder that holds the file need not be a checkout.
            folders.find(|it| it.join(".git").exists() && reads_it(it) && is_other(it))
        };
        let other = self.other_checkouts(reads_it).pop().or_else(nearby);
        other
            .map(String::from)
            .or_else(|| has_hard_links(real).then(|| "another folder".to_owned()))
    }

    /// A link does not show from its target, so the neighbours are always searched. A link from here widens the search.
    fn folders_to_search(&self, real: &Utf8Path) -> Vec<(Utf8PathBuf, usize)> {
        let root = self.checkout.root();
        let parent = root.parent().unwrap_or(root).to_owned();
        if real.starts_with(root) {
            return vec![(parent, 1)];
        }
        let common = root.ancestors().find(|above| real.starts_with(above));
        let wider = common.into_iter().chain([self.host.home()]);
        let wider = wider.filter(|top| top.parent().is_some());
        let mut folders = Vec::from_iter(real.ancestors().nth(2).map(|top| (top.to_owned(), 0)));
        folders.push((parent, 2));
        folders.extend(wider.map(|top| (top.to_owned(), 5)));
        folders
    }
}

/// `top` and the folders down to `depth` below it, the nearest first.
fn folders_below(top: Utf8PathBuf, depth: usize) -> impl Iterator<Item = Utf8PathBuf> {
    let mut open = VecDeque::from([(top, depth)]);
    let next = move || {
        let (folder, depth) = open.pop_front()?;
        let listed = (depth > 0).then(|| folder.read_dir_utf8().ok()).flatten();
        let below = listed.into_iter().flatten().flatten().filter(|entry| {
            let name = entry.file_name();
            entry.file_type().is_ok_and(|kind| kind.is_dir())
                && !name.starts_with('.')
                && !NOT_SEARCHED.contains(&name)
        });
        open.extend(below.map(|entry| (entry.into_path(), depth - 1)));
        Some(folder)
    };
    std::iter::from_fn(next).take(MOST_FOLDERS)
}

#[cfg(unix)]
fn has_hard_links(file: &Utf8Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.nlink() > 1)
}

#[cfg(not(unix))]
fn has_hard_links(_: &Utf8Path) -> bool {
    false
}
