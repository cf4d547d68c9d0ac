//! Tells a file that a checkout leaves out from one that is gone.

use std::time::Instant;

use camino::Utf8Path;
use mnemo_host::git::TIME_LIMIT;
use mnemo_host::{Checkout, Host};

use crate::git::{Git, SUBMODULE_MODE};
use crate::layout::Layout;

/// Whether a file that is not on the disk may still be the project's: it is outside a sparse checkout, or in a
/// submodule that is not checked out. `path` is absolute. If git cannot tell, it may.
pub fn is_left_out(host: &Host, checkout: &Checkout, path: &Utf8Path) -> bool {
    let top = checkout.worktree_top();
    let (Some(layout), Ok(path)) = (Layout::of(checkout), path.strip_prefix(top)) else {
        return false;
    };
    if layout.is_all_on_disk() || !layout.has_index() {
        return false;
    }
    let has_nothing = |place: &&Utf8Path| {
        let files = top.join(place).read_dir();
        files.map_or(true, |mut files| files.next().is_none())
    };
    let start = path.ancestors().take_while(has_nothing).last();
    let start = Vec::from_iter(start.unwrap_or(path)).join("/");
    let deadline = Instant::now() + TIME_LIMIT;
    let git = Git {
        host,
        top,
        deadline,
    };
    let Some(index) = git.run(&["ls-files", "-zts", "--", &start]) else {
        return true;
    };
    let mut entries = index
        .text
        .split('\0')
        .filter_map(|entry| entry.split_once('\t'));
    !index.is_whole
        || entries.any(|(entry, file)| match entry.split(' ').nth(1) {
            Some(SUBMODULE_MODE) => path.starts_with(file) && !top.join(file).join(".git").exists(),
            _ => entry.starts_with('S') && path == file,
        })
}
