//! Which statements a change to the code makes false.
//!
//! [`Edits::removals`] finds what each file has lost, [`Removal::stated_in`] finds that in a text,
//! and [`Edits::confirm`] rules out what the checkout still has elsewhere.

mod diff;
mod elsewhere;
mod loss;
mod removal;
mod statements;
mod swaps;
mod words;

use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::fs::{read_limited, resolve_existing};
use mnemo_host::{Checkout, Fate, FileChange, Host};

pub use self::diff::RangeError;
use self::diff::Repository;
pub use self::loss::{Loss, LossKind, Statement};
pub use self::removal::Removal;
use crate::files::relative_path;
use crate::git::Git;

/// A larger file is generated, and counts by its path alone.
const FILE_BYTES: u64 = 1 << 20;
/// Prose or a table of records that stops saying something changes no fact about the code.
const NO_CODE: [&str; 4] = ["md", "csv", "tsv", "jsonl"];
/// How many files of one tool's change are looked at.
const MOST_FILES: usize = 32;

/// Questions about changes that were made to one checkout.
pub struct Edits<'a> {
    host: &'a Host,
    checkout: &'a Checkout,
    deadline: Instant,
}

impl<'a> Edits<'a> {
    /// Git gets this much time for all the questions.
    pub fn new(host: &'a Host, checkout: &'a Checkout, within: Duration) -> Self {
        Self {
            host,
            checkout,
            deadline: Instant::now() + within,
        }
    }

    /// The merge base of `revision` and `HEAD`, and how the work tree's tracked files differ from it.
    pub fn since(&self, revision: &str) -> Result<(String, Vec<FileChange>), RangeError> {
        let repository = self.repository(self.checkout.worktree_top());
        let base = repository.merge_base(revision)?;
        let changes = repository.diff(&base, &[])?;
        Ok((base, changes))
    }

    /// What each change took away. Paths are absolute. A change outside the checkout, or one that the disk
    /// does not bear out, gives nothing.
    pub fn removals(&self, changes: &[FileChange]) -> Vec<Removal> {
        let mut removals = Vec::new();
        for change in changes.iter().take(MOST_FILES) {
            let Some((top, path)) = self.locate(&change.path) else {
                continue;
            };
            let repository = self.repository(&top);
            let is_gone = change.path.symlink_metadata().is_err();
            let lacks_text = change.hunks.is_empty() && change.fate == Fate::Deleted;
            let known = match lacks_text || change.fate == Fate::Unknown {
                true => repository.diff("HEAD", &[&path]).unwrap_or_default(),
                false => Vec::new(),
            };
            removals.extend(
                known
                    .iter()
                    .take(MOST_FILES)
                    .filter_map(|it| self.removal(it)),
            );
            let is_news = match change.fate {
                Fate::Edited => true,
                Fate::Unknown => false,
                // Build output comes and goes, and the notes about it stay true.
                _ => is_gone && known.is_empty() && !repository.ignores(&path),
            };
            if is_news {
                removals.extend(self.removal(change));
            }
        }
        removals.truncate(MOST_FILES);
        removals
    }

    /// The same for changes that [git has reported](Self::since).
    pub fn removals_in_range(&self, changes: &[FileChange]) -> Vec<Removal> {
        changes.iter().filter_map(|it| self.removal(it)).collect()
    }

    /// Keeps the statements whose loss is real: the code has not just moved, and no namesake is left.
    pub fn confirm(&self, statements: &mut [&mut Vec<Statement>]) {
        let all = statements.iter().flat_map(|it| it.iter());
        let tops = std::collections::BTreeSet::from_iter(all.map(|it| it.top.clone()));
        for top in tops {
            elsewhere::confirm(&self.repository(&top), statements);
        }
    }

    fn removal(&self, change: &FileChange) -> Option<Removal> {
        let (top, path) = self.locate(&change.path)?;
        let moved_to = match &change.fate {
            Fate::Moved(target) => self.locate(target).map(|(_, path)| path),
            _ => None,
        };
        let is_gone = change.fate != Fate::Edited;
        let mut removal = Removal::new(top.clone(), path.clone());
        if is_gone {
            removal.lose_path(moved_to.clone());
        }
        let is_code = Utf8Path::new(&path)
            .extension()
            .is_none_or(|it| !NO_CODE.contains(&it));
        if is_code && change.hunks.iter().any(|hunk| !hunk.removed.is_empty()) {
            let now = match moved_to {
                None if is_gone => Some(String::new()),
                place => self.read(&top, &place.unwrap_or(path)),
            };
            if let Some(now) = now {
                removal.lose_text(&change.hunks, &now);
            }
        }
        (!removal.is_empty()).then_some(removal)
    }

    /// A sparse checkout has the file only in git's index.
    fn read(&self, top: &Utf8Path, path: &str) -> Option<String> {
        let bytes = match read_limited(top.join(path), FILE_BYTES) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                self.repository(top).staged(path)?
            }
            read => read.ok()?,
        };
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The top of the worktree that `path` is in, and the path from there.
    fn locate(&self, path: &Utf8Path) -> Option<(Utf8PathBuf, String)> {
        let path = resolve_existing(path);
        let relative = relative_path(self.checkout, &path).filter(|it| !it.is_empty())?;
        let top = path.ancestors().nth(relative.split('/').count())?;
        Some((top.to_owned(), relative))
    }

    fn repository<'b>(&'b self, top: &'b Utf8Path) -> Repository<'b> {
        let git = Git {
            host: self.host,
            top,
            deadline: self.deadline,
        };
        Repository { git }
    }
}
