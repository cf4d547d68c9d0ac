//! What a checkout has changed since it left the default branch.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;

use super::content::Content;
use super::repository::{Answer, FileChange, PROSE, Repository, Version, is_inside};

/// Of a larger change, the most recent files are read.
const MOST_FILES: usize = 400;
/// What connecting an agent leaves in a checkout is no work on the code.
const AGENT_FILES: [&str; 3] = [".claude/", ".mnemo", ".mcp.json"];

pub(super) struct ChangedFile {
    pub(super) path: String,
    pub(super) old: Rc<Content>,
    pub(super) new: Rc<Content>,
    /// The file before the last commit that changed it. What is beyond that is no part of a branch below this one.
    pub(super) previous: Option<Rc<Content>>,
    /// How many of the branch's commits came after that one. None if no commit has changed it.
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
    let last: HashMap<&str, (usize, &Version)> = (log.iter().rev())
        .map(|change| (change.path.as_str(), (change.age, &change.old)))
        .collect();
    let last = |change: &FileChange| last.get(change.path.as_str()).copied();
    changed.retain(|it| is_inside(&it.path) && !AGENT_FILES.iter().any(|a| it.path.starts_with(a)));
    changed.sort_by_cached_key(|change| {
        let file = repository.checkout.worktree_top().join(&change.path);
        let modified = file.metadata().and_then(|file| file.modified()).ok();
        (Reverse(modified), last(change).map(|(age, _)| age))
    });
    changed.truncate(MOST_FILES);
    let previous = changed.iter().filter_map(|change| Some(last(change)?.1));
    let versions = changed.iter().flat_map(|it| [&it.old, &it.new]);
    repository.preload(versions.chain(previous))?;
    let mut files = Vec::new();
    for change in &changed {
        let (Some(old), Some(new)) = (repository.read(&change.old)?, repository.read(&change.new)?)
        else {
            continue;
        };
        // Git also lists a file that was only touched. A binary one may stand for a pointer in git.
        let is_same = new.lines_beyond(&old).is_empty() && old.lines_beyond(&new).is_empty();
        if old.exists() && new.exists() && (is_same || new.is_binary) {
            continue;
        }
        let (age, previous) = last(change).unzip();
        files.push(ChangedFile {
            path: change.path.clone(),
            old,
            new,
            previous: previous.map_or(Ok(None), |it| repository.read(it))?,
            age,
        });
    }
    files.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(files)
}
