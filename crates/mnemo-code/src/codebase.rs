//! The handle through which callers ask about one checkout.

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use camino::Utf8PathBuf;
use mnemo_entry::Timestamp;
use mnemo_host::{Checkout, Host};

use crate::caches::{self, Caches};
use crate::drift::{self, LastCheck, Note};
use crate::files::{self, PathCounts};
use crate::git::Git;
use crate::layout::Layout;
use crate::past_paths::PastPaths;
use crate::touched::TouchedFile;

/// The cache of every path that the history of `HEAD` has had.
const PAST_PATHS: &str = "past-paths";
/// The cache of the paths in the work tree.
const FILE_LIST: &str = "files";

/// One checkout and its history. It reads `HEAD` once, so make a new one for each batch of questions.
pub struct Codebase<'a> {
    host: &'a Host,
    checkout: &'a Checkout,
    caches: Box<dyn Caches + 'a>,
    head: OnceCell<Option<String>>,
}

impl<'a> Codebase<'a> {
    /// Reads nothing yet.
    pub fn new(host: &'a Host, checkout: &'a Checkout, caches: impl Caches + 'a) -> Self {
        Self {
            host,
            checkout,
            caches: Box::new(caches),
            head: OnceCell::new(),
        }
    }

    /// The commit that is checked out. There is none outside git, or before the first commit.
    pub fn head(&self) -> Option<&str> {
        let read = || crate::head::read(self.host, self.checkout);
        self.head.get_or_init(read).as_deref()
    }

    /// Whether `last` still holds for a note that changed at `updated`, so that it needs no new [`check`](Self::check).
    pub fn is_current(&self, last: &LastCheck, updated: Timestamp) -> bool {
        let top = self.checkout.worktree_top();
        self.head()
            .is_some_and(|head| last.is_current(updated, head, top))
    }

    /// Checks the claims of all `notes` in one pass over the checkout, and updates their [`LastCheck`]s.
    ///
    /// Gives for each note whether its check finished `within` the time. With no time at all, it
    /// asks git nothing about the history.
    pub fn check(&self, notes: &mut [Note<'_>], within: Duration) -> Vec<bool> {
        let Some(head) = self.head() else {
            for note in notes.iter_mut() {
                drift::check_without_history(self.checkout, note);
            }
            return vec![true; notes.len()];
        };
        let deadline = Instant::now() + within;
        let time_left = || deadline.saturating_duration_since(Instant::now());
        let cached = OnceCell::new();
        let past_paths = || cached.get_or_init(|| self.past_paths(head, time_left()));
        let git = Git {
            host: self.host,
            top: self.checkout.worktree_top(),
            deadline,
        };
        drift::check(git, self.checkout, head, &*self.caches, &past_paths, notes)
    }

    /// Brings the cache of past paths up to `HEAD`, as far as git gets `within` this time.
    pub fn refresh_past_paths(&self, within: Duration) {
        if let Some(head) = self.head()
            && !PastPaths::file_covers(&self.caches.path(PAST_PATHS), head, self.depth())
        {
            self.past_paths(head, within);
        }
    }

    /// Reads those of these absolute paths that lead into the checkout or one of its worktrees.
    pub fn touched(&self, paths: &[Utf8PathBuf]) -> Vec<TouchedFile> {
        let read = |path: &Utf8PathBuf| files::read_touched(self.checkout, path);
        paths.iter().filter_map(read).collect()
    }

    /// Counts the paths that each of the [patterns](crate::Rivals::pattern) matches. The cached
    /// list of paths is made again if it is old, or lacks one of the `touched` files.
    pub fn count_paths(&self, patterns: Vec<String>, touched: &[TouchedFile]) -> PathCounts {
        self.count_paths_in("", patterns, touched)
    }

    /// Like [`count_paths`](Self::count_paths), as if `folder` were the top of the checkout.
    pub fn count_paths_in(
        &self,
        folder: &str,
        patterns: Vec<String>,
        touched: &[TouchedFile],
    ) -> PathCounts {
        if patterns.is_empty() {
            return PathCounts::default();
        }
        let list = files::cached_list(&self.caches.path(FILE_LIST), touched).unwrap_or_else(|| {
            let list = files::list(self.host, self.checkout);
            caches::save(&*self.caches, FILE_LIST, &list);
            list
        });
        files::count(&files::below(list, folder), patterns)
    }

    /// Changes when a shallow clone gets more history.
    fn depth(&self) -> u64 {
        let file = Layout::of(self.checkout).map(|layout| layout.shallow_file());
        let stamp = |file: Utf8PathBuf| drift::stamp(self.checkout.worktree_top(), file.as_str());
        file.filter(|file| file.exists()).map_or(0, stamp)
    }

    fn past_paths(&self, head: &str, within: Duration) -> PastPaths {
        let mut past = PastPaths::load(&self.caches.path(PAST_PATHS), self.depth());
        if !within.is_zero() && past.extend(self.host, head, within) {
            caches::save(&*self.caches, PAST_PATHS, &past.to_bytes());
        }
        past
    }
}
