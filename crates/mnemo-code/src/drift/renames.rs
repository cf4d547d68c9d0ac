//! Which commits had the files that are gone, and where those went. Each answer is `None` if time runs out.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use mnemo_host::fs::read_limited;

use super::judge::Judge;
use super::old_code::log_of;
use crate::git::{Printed, Raw};

const MOST_RENAMES: usize = 5;
/// Keeps a command line within the limit of Windows.
const PATHS_IN_A_CALL: usize = 100;

pub(super) struct Renames<'a> {
    judge: &'a Judge<'a>,
    /// All the paths that a batch may ask about, so that one call to git serves many.
    paths: Vec<&'a str>,
    /// The commit that last removed each of them.
    removals: OnceCell<Option<HashMap<String, String>>>,
}

impl<'a> Renames<'a> {
    pub(super) fn new(judge: &'a Judge<'a>, paths: BTreeSet<&'a str>) -> Self {
        Self {
            judge,
            paths: paths.into_iter().collect(),
            removals: OnceCell::new(),
        }
    }

    /// Whether `commit` has this file.
    pub(super) fn had(&self, commit: &str, path: &str) -> Option<bool> {
        let (mut batches, alone) = (self.paths.chunks(PATHS_IN_A_CALL), [path]);
        let paths = batches.find(|paths| paths.contains(&path));
        let args = ["ls-tree", "-z", "--name-only", "--end-of-options", commit];
        let args = [&args[..], paths.unwrap_or(&alone)].concat();
        let listed = self.judge.history.ask(&args)?;
        Some(listed.text.split('\0').any(|file| file == path))
    }

    /// Where a file that is gone is now, if it was renamed to a path that `exists`.
    pub(super) fn renamed(
        &self,
        path: &str,
        exists: impl Fn(&str) -> Option<bool>,
    ) -> Option<Option<String>> {
        let mut path = path.to_owned();
        for _ in 0..MOST_RENAMES {
            let is_committed = !self.had(self.judge.head, &path)?;
            let renames = match is_committed {
                false => self.renames_in(&["diff-index"], self.judge.head)?,
                true => match self.removal(&path)? {
                    Some(commit) => {
                        self.renames_in(&["diff-tree", "-r", "--no-commit-id"], &commit)?
                    }
                    None => break,
                },
            };
            let fields: Vec<&str> = renames.text.split('\0').collect();
            match fields.chunks_exact(3).find(|rename| rename[1] == path) {
                Some(rename) if exists(rename[2])? => return Some(Some(rename[2].to_owned())),
                Some(rename) => rename[2].clone_into(&mut path),
                None if is_committed => break,
                None => return self.untracked_copy(&path),
            }
        }
        Some(None)
    }

    /// The renames that a diff finds, each as `STATUS\0OLD\0NEW\0`.
    fn renames_in(&self, diff: &[&str], commit: &str) -> Option<Rc<Printed>> {
        let ask = |likeness| {
            let options = [likeness, "-z", "--name-status", "--diff-filter=R"];
            let args = [diff, &options, &[commit, "--"]].concat();
            self.judge.history.ask(&args)
        };
        // Without the blobs, a partial clone can still tell a rename that changed nothing.
        match ask("-M")? {
            similar if similar.is_whole => Some(similar),
            _ => ask("-M100%"),
        }
    }

    fn removal(&self, path: &str) -> Option<Option<String>> {
        if !self.paths.contains(&path) {
            return Some(self.read_removals(&[path])?.remove(path));
        }
        let all = || self.read_removals(&self.paths);
        Some(self.removals.get_or_init(all).as_ref()?.get(path).cloned())
    }

    fn read_removals(&self, paths: &[&str]) -> Option<HashMap<String, String>> {
        let mut choice = vec!["--diff-filter=D", self.judge.head];
        choice.extend((paths.len() == 1).then_some("-1"));
        let log = log_of(self.judge.git, &choice, &paths.iter().copied().collect())?;
        let (mut removals, mut commit) = (HashMap::new(), "");
        for item in log.raw() {
            match item {
                Raw::Commit(id) => commit = id,
                Raw::Change(path, _) => {
                    let removal = removals.entry(path.to_owned());
                    removal.or_insert_with(|| commit.to_owned());
                }
            }
        }
        Some(removals)
    }

    /// An untracked file with the content that `path` has in `HEAD`. Git does not follow a plain `mv`.
    fn untracked_copy(&self, path: &str) -> Option<Option<String>> {
        let (git, blob) = (self.judge.git, format!("{}:{path}", self.judge.head));
        let content = git.run(&["cat-file", "blob", &blob])?.text;
        let is_copy = |file: &&String| {
            !content.is_empty()
                && read_limited(git.top.join(file), content.len() as u64)
                    .is_ok_and(|bytes| bytes == content.as_bytes())
        };
        let untracked = &self.judge.listing()?.untracked;
        Some(untracked.iter().find(is_copy).cloned())
    }
}
