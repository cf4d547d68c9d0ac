//! The files of the work tree.
//!
//! Their list tells an anchor such as `index.ts` from one that means a single file. It has a line
//! for each: a slash, then the [comparable](comparable_path) path.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use camino::Utf8Path;
use memchr::memmem;
use mnemo_host::fs::{read_limited, resolve};
use mnemo_host::{Checkout, Host};

use crate::anchors::comparable_path;
use crate::git::Git;
use crate::layout::Layout;
use crate::touched::TouchedFile;

/// How long the list of paths is used.
const LIST_LIFETIME: Duration = Duration::from_secs(600);
/// A hook cannot wait longer, so the list of a very large checkout is incomplete.
const WALK_TIME: Duration = Duration::from_millis(300);
const LIST_BYTES: u64 = 64 << 20;
/// A larger file is known by its path alone.
const SOURCE_BYTES: u64 = 256 << 10;
/// Where Claude Code puts the worktrees of its subagents.
const WORKTREES: &str = ".claude/worktrees";

/// How many of the checkout's paths each [pattern](crate::Rivals::pattern) matches.
pub type PathCounts = BTreeMap<String, usize>;

/// `None` if `path` is outside the checkout.
pub(crate) fn read_touched(checkout: &Checkout, path: &Utf8Path) -> Option<TouchedFile> {
    let relative = relative_path(checkout, path)?;
    let content = read_limited(path, SOURCE_BYTES).unwrap_or_default();
    Some(TouchedFile::new(
        checkout.root().file_name().unwrap_or_default(),
        &relative,
        &String::from_utf8_lossy(&content),
        path.metadata().and_then(|file| file.modified()).ok(),
    ))
}

/// `path` relative to the top of the checkout or of one of its worktrees, with `/`.
pub(crate) fn relative_path(checkout: &Checkout, path: &Utf8Path) -> Option<String> {
    let path = resolve(path).unwrap_or_else(|_| path.to_owned());
    let below = |top: &Utf8Path| path.strip_prefix(top).ok();
    let inside = (below(checkout.worktree_top()).or_else(|| below(checkout.root())))
        .or_else(|| checkout.other_worktrees().iter().find_map(|top| below(top)))?;
    let parts: Vec<&str> = match inside.strip_prefix(WORKTREES) {
        Ok(rest) => rest.iter().skip(1).collect(),
        Err(_) => inside.iter().collect(),
    };
    (!parts.contains(&"..")).then(|| parts.join("/"))
}

/// The list in `cache`, unless it is old or a `touched` file has been created since.
pub(crate) fn cached_list(cache: &Utf8Path, touched: &[TouchedFile]) -> Option<Vec<u8>> {
    let made = cache.metadata().and_then(|file| file.modified()).ok()?;
    made.elapsed().ok().filter(|age| *age < LIST_LIFETIME)?;
    let list = read_limited(cache, LIST_BYTES).ok()?;
    let is_older = |file: &TouchedFile| file.modified < Some(made);
    let is_listed =
        |file: &TouchedFile| memmem::find(&list, line(file.path()).as_bytes()).is_some();
    (touched.iter().all(is_older) || touched.iter().all(is_listed)).then_some(list)
}

/// The files on the disk, and those that a sparse checkout leaves out: an anchor may mean one of them.
pub(crate) fn list(host: &Host, checkout: &Checkout) -> Vec<u8> {
    let (top, deadline) = (checkout.worktree_top(), Instant::now() + WALK_TIME);
    let files = walk(top).take_while(|_| Instant::now() < deadline);
    let mut list: String = files.map(|file| line(&file)).collect();
    let git = Git {
        host,
        top,
        deadline,
    };
    if Layout::of(checkout).is_some_and(|layout| layout.is_sparse())
        && let Some(index) = git.run(&["ls-files", "-zt"])
    {
        let entries = index.text.split('\0');
        let left_out = entries.filter_map(|entry| entry.strip_prefix("S "));
        list.extend(left_out.take_while(|_| Instant::now() < deadline).map(line));
    }
    list.into_bytes()
}

/// The list as it is seen from `folder`.
pub(crate) fn below(list: Vec<u8>, folder: &str) -> Vec<u8> {
    if folder.is_empty() {
        return list;
    }
    let start = format!("/{}", comparable_path(folder));
    let lines = list.split_inclusive(|byte| *byte == b'\n');
    let rests = lines.filter_map(|line| line.strip_prefix(start.as_bytes()));
    rests
        .filter(|rest| rest.starts_with(b"/"))
        .flatten()
        .copied()
        .collect()
}

pub(crate) fn count(list: &[u8], patterns: Vec<String>) -> PathCounts {
    let mut counts = PathCounts::new();
    for pattern in patterns {
        counts
            .entry(pattern)
            .or_insert_with_key(|pattern| memmem::find_iter(list, pattern).count());
    }
    counts
}

fn line(path: &str) -> String {
    format!("/{}\n", comparable_path(path))
}

/// The files below `top` that git does not ignore, with `/`.
pub(crate) fn walk(top: &Utf8Path) -> impl Iterator<Item = String> {
    let mut walk = ignore::WalkBuilder::new(top);
    walk.hidden(false)
        .git_global(false)
        .require_git(false)
        .parents(false);
    walk.filter_entry(|found| found.file_name() != ".git" && !found.path().ends_with(WORKTREES));
    let files = walk
        .build()
        .flatten()
        .filter(|found| found.file_type().is_some_and(|kind| !kind.is_dir()));
    files.filter_map(move |file| {
        Some(
            file.path()
                .strip_prefix(top)
                .ok()?
                .to_str()?
                .replace('\\', "/"),
        )
    })
}
