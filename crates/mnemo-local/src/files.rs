//! The checkout's files, by which an anchor such as `index.ts` is told from one that means a single file.

use std::cell::OnceCell;
use std::time::{Duration, Instant, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::fs::{read_limited, resolve};
use mnemo_index::{TouchedFile, comparable_path};

use crate::Local;

/// How long the list of paths is used.
const KEPT: Duration = Duration::from_secs(600);
/// A hook walks no longer. Of a larger checkout, it knows a part.
const WALK: Duration = Duration::from_millis(300);
const LIST_BYTES: u64 = 64 << 20;
/// A larger file is known by its path alone.
const SOURCE_BYTES: u64 = 256 << 10;
/// Where Claude Code puts the worktrees of its subagents.
const WORKTREES: &str = ".claude/worktrees";

/// Files of the checkout that an agent has read or changed.
#[derive(Debug)]
pub struct Touched<'a> {
    local: &'a Local,
    files: Vec<TouchedFile>,
    /// When the newest of them was saved.
    saved: Option<SystemTime>,
    /// Their lines in the list.
    lines: Vec<String>,
    list: OnceCell<Vec<u8>>,
}

impl Local {
    /// Those of these absolute paths that lead into the checkout.
    pub fn touched(&self, paths: &[Utf8PathBuf]) -> Touched<'_> {
        let mut touched = Touched {
            local: self,
            files: Vec::new(),
            saved: None,
            lines: Vec::new(),
            list: OnceCell::new(),
        };
        let top = self.checkout.root().file_name().unwrap_or_default();
        for path in paths {
            let Some(inside) = self.inside(path) else {
                continue;
            };
            let content = read_limited(path, SOURCE_BYTES).unwrap_or_default();
            touched.files.push(TouchedFile::new(
                top,
                &inside,
                &String::from_utf8_lossy(&content),
            ));
            touched.saved = touched
                .saved
                .max(path.metadata().and_then(|file| file.modified()).ok());
            touched.lines.push(line(&inside));
        }
        touched
    }

    /// The way to `path` from the top of the checkout or of one of its worktrees, with `/`.
    fn inside(&self, path: &Utf8Path) -> Option<String> {
        let path = resolve(path).unwrap_or_else(|_| path.to_owned());
        let below = |top: &Utf8Path| path.strip_prefix(top).ok();
        let inside = (below(self.checkout.worktree_top()).or_else(|| below(self.checkout.root())))
            .or_else(|| {
                self.checkout
                    .other_worktrees()
                    .iter()
                    .find_map(|top| below(top))
            })?;
        let parts: Vec<&str> = match inside.strip_prefix(WORKTREES) {
            Ok(rest) => rest.iter().skip(1).collect(),
            Err(_) => inside.iter().collect(),
        };
        (!parts.contains(&"..")).then(|| parts.join("/"))
    }
}

impl Touched<'_> {
    /// The files.
    pub fn files(&self) -> &[TouchedFile] {
        &self.files
    }

    /// In how many of the checkout's paths `text` stands, as [`Cue::Files`](mnemo_index::Cue::Files) asks.
    pub fn paths_with(&self, text: &str) -> usize {
        memchr::memmem::find_iter(self.list.get_or_init(|| self.list()), text).count()
    }

    fn list(&self) -> Vec<u8> {
        let top = self.local.checkout.worktree_top();
        let records = self.local.data().store().checkout(&self.local.checkout);
        let record = records.record("files");
        let file = record.path();
        let made = file.metadata().and_then(|file| file.modified()).ok();
        let is_recent = made.is_some_and(|made| made.elapsed().is_ok_and(|age| age < KEPT));
        let has_all = |list: &[u8]| {
            self.lines
                .iter()
                .all(|line| memchr::memmem::find(list, line.as_bytes()).is_some())
        };
        if is_recent
            && let Ok(list) = read_limited(file, LIST_BYTES)
            && (self.saved < made || has_all(&list))
        {
            return list;
        }
        let start = Instant::now();
        let list: String = walk(top)
            .take_while(|_| start.elapsed() < WALK)
            .map(|file| line(&file))
            .collect();
        if let Err(error) = record.save_bytes(list.as_bytes()) {
            tracing::debug!("cannot keep {file}: {error}");
        }
        list.into_bytes()
    }
}

fn line(inside: &str) -> String {
    format!("/{}\n", comparable_path(inside))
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
