//! What a checkout has changed since it left the default branch.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::SystemTime;

use camino::Utf8Path;

use super::content::Content;
use super::repository::{Answer, FileChange, PROSE, Repository, is_inside};

/// Of a larger change, the most recent files are read.
const MOST_FILES: usize = 400;
/// What connecting an agent leaves in a checkout is no work on the code.
const AGENT_FILES: [&str; 3] = [".claude/", ".mnemo", ".mcp.json"];

pub(super) struct ChangedFile {
    pub(super) path: String,
    pub(super) old: Rc<Content>,
    pub(super) new: Rc<Content>,
    /// The file before its last change. What is beyond that is no part of a branch below this one.
    pub(super) previous: Option<Rc<Content>>,
    /// 0 for an edit since the last commit, 1 if that commit changed it, and so on. None for an
    /// untracked file, and for an edit that has stayed out of a commit.
    pub(super) age: Option<usize>,
}

impl ChangedFile {
    /// False for prose and for lock files.
    pub(super) fn is_code(&self) -> bool {
        let locks = [".lock", "-lock.json", "-lock.yaml", ".sum"];
        !(PROSE.iter().chain(&locks)).any(|ending| self.path.ends_with(ending))
    }
}

pub(super) struct Changes {
    pub(super) base: Option<String>,
    /// `HEAD`, if it is beyond the base.
    pub(super) commit: Option<String>,
    pub(super) files: Vec<ChangedFile>,
}

impl Changes {
    /// Compares the work tree with the last commit that it shares with `default`, or else with `HEAD`.
    pub(super) fn read(repository: &Repository<'_>, default: Option<&str>) -> Answer<Self> {
        let head = repository.head();
        let base = match (head, default) {
            (Some(head), Some(default)) if head != default => {
                let shared = repository.text(&["merge-base", head, default])?;
                // A shallow clone may lack the commit at which the two parted.
                Some(shared.lines().next().unwrap_or(default).to_owned())
            }
            _ => head.map(str::to_owned),
        };
        let commit = head.filter(|head| base.as_deref() != Some(head));
        let log = match commit {
            Some(commit) => repository.log(base.as_deref(), commit, None)?,
            None => Vec::new(),
        };
        let changed = repository.diff(base.as_deref(), None, false)?;
        Ok(Self {
            files: read_files(repository, changed, &log)?,
            commit: commit.map(str::to_owned),
            base,
        })
    }
}

fn read_files(
    repository: &Repository<'_>,
    mut changed: Vec<FileChange>,
    log: &[FileChange],
) -> Answer<Vec<ChangedFile>> {
    let last: HashMap<&str, &FileChange> = (log.iter().rev())
        .map(|change| (change.path.as_str(), change))
        .collect();
    let last = |change: &FileChange| last.get(change.path.as_str()).copied();
    let top = repository.checkout.worktree_top();
    let head_moved =
        (repository.checkout.git_dir()).and_then(|dir| modified(&dir.join("logs/HEAD")));
    changed.retain(|it| is_inside(&it.path) && !AGENT_FILES.iter().any(|a| it.path.starts_with(a)));
    changed.sort_by_cached_key(|it| {
        (
            Reverse(modified(&top.join(&it.path))),
            last(it).map(|it| it.age),
        )
    });
    changed.truncate(MOST_FILES);
    let all = changed.iter().chain(changed.iter().filter_map(last));
    repository.preload(all.flat_map(|it| [&it.old, &it.new]))?;
    let mut files = Vec::new();
    for change in &changed {
        let (Some(old), Some(new)) = (repository.read(&change.old)?, repository.read(&change.new)?)
        else {
            continue;
        };
        // Git also lists a file that was only touched. A binary one may stand for a pointer in git.
        if old.exists() && new.exists() && (has_same_lines(&old, &new) || new.is_binary) {
            continue;
        }
        let committed = repository.read(last(change).map_or(&change.old, |it| &it.new))?;
        let is_fresh = head_moved.is_some() && modified(&top.join(&change.path)) > head_moved;
        let edited = committed.filter(|it| is_fresh && it.exists() && !has_same_lines(it, &new));
        let (age, previous) = match (edited, last(change)) {
            (Some(committed), _) => (Some(0), Some(committed)),
            (None, Some(commit)) => (Some(commit.age), repository.read(&commit.old)?),
            (None, None) => (None, None),
        };
        files.push(ChangedFile {
            path: change.path.clone(),
            old,
            new,
            previous,
            age,
        });
    }
    files.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(files)
}

fn modified(file: &Utf8Path) -> Option<SystemTime> {
    file.metadata().and_then(|file| file.modified()).ok()
}

fn has_same_lines(one: &Content, other: &Content) -> bool {
    one.lines_beyond(other).is_empty() && other.lines_beyond(one).is_empty()
}
