//! Removes the records that nobody will ask for again.

use std::fs;
use std::time::Duration;

use camino::Utf8Path;

use super::record::Records;
use crate::folders::children;

/// No agent says that a chat has ended for good, and one may be resumed after weeks.
const KEPT: Duration = Duration::from_secs(60 * 86_400);

/// Removes each file or folder in `folder` in which nothing has changed for a long time.
pub(super) fn idle(folder: &Utf8Path) {
    for path in children(folder).iter().filter(|path| is_idle(path)) {
        remove(path);
    }
}

/// Leaves in each folder within `folder` only the `most` newest files of the last `days`.
pub(super) fn logs(folder: &Utf8Path, days: u32, most: usize) {
    let kept = Duration::from_secs(86_400) * days;
    for logs in children(folder) {
        let files = Records::at(logs.clone()).newest_first();
        for (place, (changed, file)) in files.iter().enumerate() {
            if place >= most || changed.elapsed().is_ok_and(|age| age > kept) {
                remove(file);
            }
        }
        if files.is_empty() {
            let _ = fs::remove_dir(&logs);
        }
    }
}

pub(super) fn removed_worktrees(folder: &Utf8Path) {
    for path in children(folder) {
        let is_removed = match Records::at(path.clone()).stored_worktree() {
            Some(worktree) if worktree.top.exists() => false,
            Some(worktree) if worktree.main.exists() => true,
            // A whole repository that is out of sight may be on an unmounted disk, or in another container.
            _ => is_idle(&path),
        };
        if is_removed {
            remove(&path);
        }
    }
}

pub(super) fn is_idle(path: &Utf8Path) -> bool {
    let Ok(found) = path.symlink_metadata() else {
        return false;
    };
    let age = found.modified().ok().and_then(|time| time.elapsed().ok());
    age.is_some_and(|age| age > KEPT)
        && (!found.is_dir() || children(path).iter().all(|child| is_idle(child)))
}

pub(super) fn remove(path: &Utf8Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}
