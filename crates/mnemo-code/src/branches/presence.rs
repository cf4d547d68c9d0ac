//! Whether a work tree or a commit has the changes that some evidence describes.
//!
//! The content decides where it can. The history since the branch's base tells a later edit, which
//! keeps a change, from a revert or from another branch's edit of the same line, which do not.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use camino::Utf8Path;
use mnemo_entry::{Basis, Evidence, FileEvidence};
use serde::{Deserialize, Serialize};

use super::content::{Content, Line};
use super::repository::{Answer, FileChange, Repository, Version, is_inside};

/// How many new files are compared with one that is missing.
const MOST_CANDIDATES: usize = 200;
/// So many ids fit on a command line on every system.
const COMMITS_A_CALL: usize = 200;

/// Whether some changes are there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    /// They are, or they were and have been edited further.
    Yes,
    /// They never came, or were taken back.
    No,
    /// Time ran out, git failed, or this clone lacks the history that would tell.
    Unknown,
}

impl From<bool> for Presence {
    fn from(is_there: bool) -> Self {
        if is_there { Self::Yes } else { Self::No }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    WorkTree,
    Commit(&'a str),
}

/// Lists of changes, by the base that they start from.
type ByBase<'a> = RefCell<HashMap<Option<&'a str>, Rc<Vec<FileChange>>>>;

/// One batch of questions about one place. It asks git only for what the content leaves open, and once.
pub(super) struct Inspection<'a> {
    repository: &'a Repository<'a>,
    place: Place<'a>,
    all: &'a [&'a Evidence],
    versions: OnceCell<Answer<HashMap<&'a str, Version>>>,
    committed: OnceCell<Answer<HashMap<String, String>>>,
    known_commits: OnceCell<Answer<Vec<&'a str>>>,
    logs: ByBase<'a>,
    diffs: ByBase<'a>,
}

fn once<T>(cell: &OnceCell<Answer<T>>, ask: impl FnOnce() -> Answer<T>) -> Answer<&T> {
    cell.get_or_init(ask).as_ref().map_err(Clone::clone)
}

fn paths_of<'a>(all: impl Iterator<Item = &'a &'a Evidence>) -> Vec<&'a str> {
    let paths = all.flat_map(|it| &it.files).map(|file| file.path.as_str());
    Vec::from_iter(BTreeSet::from_iter(paths.filter(|path| is_inside(path))))
}

impl<'a> Inspection<'a> {
    pub(super) fn new(
        repository: &'a Repository<'a>,
        place: Place<'a>,
        all: &'a [&'a Evidence],
    ) -> Self {
        Self {
            repository,
            place,
            all,
            versions: OnceCell::new(),
            committed: OnceCell::new(),
            known_commits: OnceCell::new(),
            logs: RefCell::default(),
            diffs: RefCell::default(),
        }
    }

    pub(super) fn answers(&self) -> Vec<Presence> {
        let answer = |evidence: &&'a Evidence| self.answer(evidence).unwrap_or(Presence::Unknown);
        self.all.iter().map(answer).collect()
    }

    /// Whether all the marked lines are still as they were marked.
    pub(super) fn is_intact(&self, evidence: &Evidence) -> bool {
        evidence.files.iter().all(|file| {
            let now = self.read(&file.path).ok().flatten().unwrap_or_default();
            count_added(file, &now) == file.cited.len() + file.added.len()
                && now.count_marked(&file.removed) == 0
        })
    }

    fn answer(&self, evidence: &'a Evidence) -> Answer<Presence> {
        let total = evidence.files.len();
        if total == 0 {
            return self.has_commit(evidence);
        }
        let needed = match evidence.basis {
            Basis::Branch => total / 2 + 1,
            Basis::Cited | Basis::Early => total,
        };
        let mut found = Vec::new();
        for file in &evidence.files {
            let now = self.read(&file.path)?;
            let mut verdict = now.map_or(Some(Presence::Unknown), |now| by_content(file, &now));
            let is_uncited = evidence.basis == Basis::Branch;
            if verdict == Some(Presence::Yes) && is_uncited && self.is_older(evidence, file)? {
                verdict = Some(Presence::No);
            }
            found.push(verdict);
        }
        let count = |found: &[_], wanted| found.iter().filter(|it| **it == Some(wanted)).count();
        for (at, file) in evidence.files.iter().enumerate() {
            let is_open = count(&found, Presence::Yes) < needed
                && total - count(&found, Presence::No) >= needed;
            if is_open && found[at].is_none() {
                found[at] = Some(self.by_history(evidence.base.as_deref(), file)?);
            }
        }
        Ok(if count(&found, Presence::Yes) >= needed {
            Presence::Yes
        } else if total - count(&found, Presence::No) < needed {
            Presence::No
        } else {
            Presence::Unknown
        })
    }

    /// Whether the file had the lines from before the branch's base, as when the branch restores an old value.
    fn is_older(&self, evidence: &'a Evidence, file: &FileEvidence) -> Answer<bool> {
        let Some(base) = evidence.base.as_deref() else {
            return Ok(false);
        };
        if !self.knows(base)? || self.log(Some(base))?.iter().any(|it| it.path == file.path) {
            return Ok(false);
        }
        let committed = self.repository.read(&self.committed(&file.path)?)?;
        Ok(committed.is_some_and(|content| shows(file, &content)))
    }

    /// For changes that have no lines, such as those of an image.
    fn has_commit(&self, evidence: &Evidence) -> Answer<Presence> {
        let (Some(commit), Some(tip)) = (evidence.commit.as_deref(), self.tip()) else {
            return Ok(Presence::No);
        };
        let is_ancestor = ["merge-base", "--is-ancestor", commit, tip];
        Ok((self.knows(commit)? && self.repository.succeeds(&is_ancestor)?).into())
    }

    fn by_history(&self, base: Option<&'a str>, file: &FileEvidence) -> Answer<Presence> {
        if let Some(base) = base
            && !self.knows(base)?
        {
            return Ok(not_in_history(self.repository));
        }
        let mut now = self.read(&file.path)?.unwrap_or_default();
        let mut candidates = Vec::new();
        if !now.exists() {
            let diff = self.diff(base)?;
            if let Some(renamed) = diff.iter().find(|it| it.from.as_ref() == Some(&file.path)) {
                let Some(renamed) = self.repository.read(&renamed.new)? else {
                    return Ok(Presence::Unknown);
                };
                now = renamed;
                if let Some(found) = by_content(file, &now) {
                    return Ok(found);
                }
            } else {
                candidates = self.new_files_like(&diff, &file.path)?;
            }
        }
        if candidates.iter().any(|it| is_moved_to(file, it)) {
            return Ok(Presence::Yes);
        }
        let steps = self.steps(base, &file.path)?;
        let versions = steps.iter().flat_map(|(old, new)| [old, new]);
        self.repository.preload(versions)?;
        let mut otherwise = Presence::No;
        for (old, new) in &steps {
            let (Some(old), Some(new)) = (self.repository.read(old)?, self.repository.read(new)?)
            else {
                otherwise = Presence::Unknown;
                continue;
            };
            if !adds_lines(file) {
                if is_undone(file, &old) && !is_undone(file, &new) {
                    return Ok((!is_reworded(file, &old, &new)).into());
                }
            } else if shows(file, &old) && !shows(file, &new) {
                let is_moved = candidates.iter().any(|it| it.resembles(&old));
                let is_kept = !is_undone(file, &new) && survives(file, &old, &now);
                return Ok((is_moved || is_kept).into());
            }
        }
        Ok(otherwise)
    }

    /// The file before and after each change since `base`, the newest first.
    fn steps(&self, base: Option<&'a str>, path: &str) -> Answer<Vec<(Version, Version)>> {
        let log = self.log(base)?;
        let uncommitted = (self.committed(path)?, self.version(path)?);
        let commits = log.iter().filter(|change| change.path == path);
        let commits = commits.map(|change| (change.old.clone(), change.new.clone()));
        Ok([uncommitted].into_iter().chain(commits).collect())
    }

    fn log(&self, base: Option<&'a str>) -> Answer<Rc<Vec<FileChange>>> {
        cached(&self.logs, base, || {
            let paths = paths_of(self.all.iter().filter(|it| it.base.as_deref() == base));
            let log = |tip| self.repository.log(base, tip, Some(&paths));
            self.tip().map_or(Ok(Vec::new()), log)
        })
    }

    /// What has changed here since this history parted from that of `base`.
    fn diff(&self, base: Option<&'a str>) -> Answer<Rc<Vec<FileChange>>> {
        let commit = match self.place {
            Place::WorkTree => None,
            Place::Commit(commit) => Some(commit),
        };
        cached(&self.diffs, base, || {
            let shared = match base.zip(self.tip()) {
                Some((base, tip)) => self.repository.text(&["merge-base", base, tip])?,
                None => String::new(),
            };
            self.repository
                .diff(shared.lines().next().or(base), commit, true)
        })
    }

    /// The added files that may be `path` under another name, those of the same name first.
    fn new_files_like(&self, diff: &[FileChange], path: &str) -> Answer<Vec<Rc<Content>>> {
        let path = Utf8Path::new(path);
        let mut added = Vec::from_iter(diff.iter().filter(|it| it.old == Version::Absent));
        added.sort_by_key(|it| {
            let other = Utf8Path::new(&it.path);
            let is_alike = (
                other.file_stem() == path.file_stem(),
                other.extension() == path.extension(),
                other.parent() == path.parent(),
            );
            std::cmp::Reverse(is_alike)
        });
        added.truncate(MOST_CANDIDATES);
        self.repository.preload(added.iter().map(|it| &it.new))?;
        let read = added.iter().map(|it| self.repository.read(&it.new));
        read.filter_map(Result::transpose).collect()
    }

    fn tip(&self) -> Option<&'a str> {
        match self.place {
            Place::WorkTree => self.repository.head(),
            Place::Commit(commit) => Some(commit),
        }
    }

    fn knows(&self, commit: &str) -> Answer<bool> {
        let ids = self.all.iter().flat_map(|it| [&it.base, &it.commit]);
        let ids = ids.filter_map(Option::as_deref);
        let known = once(&self.known_commits, || self.repository.known_commits(ids))?;
        Ok(known.contains(&commit))
    }

    fn committed(&self, path: &str) -> Answer<Version> {
        let ids = once(&self.committed, || match self.tip() {
            Some(tip) => self.repository.ids_in(tip, &paths_of(self.all.iter())),
            None => Ok(HashMap::new()),
        })?;
        Ok(ids
            .get(path)
            .cloned()
            .map_or(Version::Absent, Version::Blob))
    }

    fn version(&self, path: &str) -> Answer<Version> {
        let versions = once(&self.versions, || self.find_versions())?;
        Ok(versions.get(path).cloned().unwrap_or(Version::Absent))
    }

    fn find_versions(&self) -> Answer<HashMap<&'a str, Version>> {
        let mut paths = paths_of(self.all.iter());
        let mut versions = HashMap::new();
        if let Place::WorkTree = self.place {
            let top = self.repository.checkout.worktree_top();
            for path in paths.extract_if(.., |path| top.join(path).is_file()) {
                versions.insert(path, Version::OnDisk(path.to_owned()));
            }
            let left_out = self.repository.left_out(&paths)?;
            paths.retain(|path| left_out.contains(*path));
        }
        for path in paths {
            versions.insert(path, self.committed(path)?);
        }
        self.repository.preload(versions.values())?;
        Ok(versions)
    }

    fn read(&self, path: &str) -> Answer<Option<Rc<Content>>> {
        self.repository.read(&self.version(path)?)
    }
}

/// Whether each commit is in the history of `HEAD`.
pub(super) fn ancestry(repository: &Repository<'_>, commits: &[&str]) -> Answer<Vec<Presence>> {
    let Some(head) = repository.head() else {
        return Ok(vec![Presence::No; commits.len()]);
    };
    let known = repository.known_commits(commits.iter().copied())?;
    let mut beyond = String::new();
    for some in known.chunks(COMMITS_A_CALL) {
        beyond += &repository.text(&[&["rev-list"], some, &["--not", head, "--"]].concat())?;
    }
    let answer = |commit: &&str| {
        if known.contains(commit) && !beyond.lines().any(|id| id.starts_with(commit)) {
            Presence::Yes
        } else {
            not_in_history(repository)
        }
    };
    Ok(commits.iter().map(answer).collect())
}

/// What it means that the history lacks a commit.
fn not_in_history(repository: &Repository<'_>) -> Presence {
    if repository.is_shallow() {
        Presence::Unknown
    } else {
        Presence::No
    }
}

fn cached<'a>(
    lists: &ByBase<'a>,
    base: Option<&'a str>,
    ask: impl FnOnce() -> Answer<Vec<FileChange>>,
) -> Answer<Rc<Vec<FileChange>>> {
    if let Some(list) = lists.borrow().get(&base) {
        return Ok(list.clone());
    }
    let list = Rc::new(ask()?);
    lists.borrow_mut().insert(base, list.clone());
    Ok(list)
}

/// `None` if only the history can tell. That lines are missing proves nothing: an older checkout never had them.
fn by_content(file: &FileEvidence, now: &Content) -> Option<Presence> {
    if shows(file, now) {
        Some(Presence::Yes)
    } else {
        is_undone(file, now).then_some(Presence::No)
    }
}

fn adds_lines(file: &FileEvidence) -> bool {
    !file.cited.is_empty() || !file.added.is_empty()
}

fn count_added(file: &FileEvidence, content: &Content) -> usize {
    content.count_marked(&file.cited) + content.count_marked(&file.added)
}

/// Whether it has every cited line, or else most of the added ones, and lacks most of the removed ones.
fn shows(file: &FileEvidence, content: &Content) -> bool {
    let has_added = if file.cited.is_empty() {
        content.count_marked(&file.added) * 2 > file.added.len()
    } else {
        file.cited.iter().all(|mark| content.has_like(mark))
    };
    has_added && !is_undone(file, content)
}

/// Whether it has half of the removed lines.
fn is_undone(file: &FileEvidence, content: &Content) -> bool {
    let back = content.count_marked(&file.removed);
    back > 0 && back * 2 >= file.removed.len()
}

/// Under another name, one line is too little to know a file by, unless it is all of the file.
fn is_moved_to(file: &FileEvidence, content: &Content) -> bool {
    let (found, marked) = (
        count_added(file, content),
        file.cited.len() + file.added.len(),
    );
    let is_enough = (found > 1 && found * 4 > marked * 3) || found == content.lines.len();
    is_enough && !content.lines.is_empty() && shows(file, content)
}

/// Whether the lines that `old` had as marked have an heir in `new`: a line like them that `old` lacks.
fn has_heir(is_marked: impl Fn(&Line) -> bool, old: &Content, new: &Content) -> bool {
    let marked = Vec::from_iter(old.lines.iter().filter(|line| is_marked(line)));
    let mut newer = new.lines.iter().filter(|line| !old.has_line(line));
    newer.any(|line| marked.iter().any(|it| it.resembles(line)))
}

/// Whether lines that the branch removed were only edited here.
fn is_reworded(file: &FileEvidence, old: &Content, new: &Content) -> bool {
    let is_removed = |line: &Line| file.removed.iter().any(|mark| line.is_marked_by(mark));
    has_heir(is_removed, old, new)
}

/// Whether a change that `old` showed has been built on, and not taken back.
fn survives(file: &FileEvidence, old: &Content, now: &Content) -> bool {
    let is_added =
        |line: &Line| (file.cited.iter().chain(&file.added)).any(|it| line.is_marked_by(it));
    if file.new {
        return now.exists();
    }
    // A revert would have brought removed lines back, and would not have deleted the file.
    !file.removed.is_empty()
        || !now.exists()
        || count_added(file, now) > 0
        || has_heir(is_added, old, now)
}
