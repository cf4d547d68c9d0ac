use camino::{Utf8Path, Utf8PathBuf};

use crate::Host;
use crate::fs::{read_limited, resolve};

/// Git's pointer files hold one path.
const POINTER_LIMIT: u64 = 64 * 1024;

/// The checkout around a host's working folder, found without running git.
///
/// Any `.git` file or folder marks a checkout, even one that git would reject. `GIT_DIR` and its
/// kin are ignored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkout {
    launch_dir: Utf8PathBuf,
    top: Option<Utf8PathBuf>,
    root: Utf8PathBuf,
    repository: Option<Repository>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Repository {
    git_dir: Utf8PathBuf,
    common_dir: Utf8PathBuf,
}

impl Checkout {
    /// Looks upwards from the host's working folder. What cannot be read counts as absent.
    pub fn locate(host: &Host) -> Self {
        let launch_dir = resolve(host.cwd()).unwrap_or_else(|_| host.cwd().to_owned());
        let marked = launch_dir
            .ancestors()
            .filter(|dir| dir.has_root())
            .find_map(|dir| {
                let entry = dir.join(".git").metadata().ok()?;
                (entry.is_dir() || entry.is_file()).then(|| (dir.to_owned(), entry.is_dir()))
            });
        let Some((top, is_folder)) = marked else {
            return Self {
                root: launch_dir.clone(),
                launch_dir,
                top: None,
                repository: None,
            };
        };
        let repository = Repository::open(&top, is_folder);
        let root = match &repository {
            Some(repository) if repository.links_back_to(&top) => repository.main_root(),
            _ => &top,
        }
        .to_owned();
        Self {
            launch_dir,
            top: Some(top),
            root,
            repository,
        }
    }

    /// The working folder, with symlinks resolved.
    pub fn launch_dir(&self) -> &Utf8Path {
        &self.launch_dir
    }

    /// The top of the current worktree: the nearest folder with a `.git` entry, else the launch
    /// folder.
    pub fn worktree_top(&self) -> &Utf8Path {
        self.top.as_deref().unwrap_or(&self.launch_dir)
    }

    /// The folder that stands for the whole repository, the same from each of its worktrees.
    ///
    /// For a linked worktree that is the main checkout, or the common folder when that is not
    /// named `.git`. A worktree that its repository does not point back at is its own root.
    /// Outside git it is the launch folder.
    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// Whether a `.git` entry was found, usable or not.
    pub fn in_git(&self) -> bool {
        self.top.is_some()
    }

    /// This worktree's git folder. `None` outside git, or when `.git` is not a repository.
    pub fn git_dir(&self) -> Option<&Utf8Path> {
        Some(&self.repository.as_ref()?.git_dir)
    }

    /// The git folder that all worktrees share. `None` when [`git_dir`](Self::git_dir) is.
    pub fn git_common_dir(&self) -> Option<&Utf8Path> {
        Some(&self.repository.as_ref()?.common_dir)
    }

    /// The tops of the repository's other worktrees that still exist, sorted. Read on each call.
    pub fn other_worktrees(&self) -> Vec<Utf8PathBuf> {
        let Some(repository) = &self.repository else {
            return Vec::new();
        };
        let listed = repository.common_dir.join("worktrees").read_dir_utf8();
        let mut tops: Vec<_> = (listed.into_iter().flatten().flatten())
            .filter_map(|entry| follow(entry.path(), "gitdir", ""))
            .chain([repository.common_dir.clone()])
            .filter(|marker| marker.file_name() == Some(".git"))
            .filter_map(|marker| marker.parent().map(Utf8Path::to_owned))
            .filter(|top| top != self.worktree_top())
            .collect();
        tops.sort();
        tops.dedup();
        tops
    }
}

impl Repository {
    fn open(top: &Utf8Path, marker_is_folder: bool) -> Option<Self> {
        let (git_dir, common_dir) = if marker_is_folder {
            (top.join(".git"), None)
        } else {
            let git_dir = follow(top, ".git", "gitdir:")?;
            let common_dir = follow(&git_dir, "commondir", "");
            (git_dir, common_dir)
        };
        git_dir.join("HEAD").symlink_metadata().ok()?;
        Some(Self {
            common_dir: common_dir.unwrap_or_else(|| git_dir.clone()),
            git_dir,
        })
    }

    /// Anyone can write a `.git` file, so it makes a worktree only if the repository agrees.
    fn links_back_to(&self, top: &Utf8Path) -> bool {
        self.git_dir.parent() == Some(&self.common_dir.join("worktrees"))
            && follow(&self.git_dir, "gitdir", "") == Some(top.join(".git"))
    }

    fn main_root(&self) -> &Utf8Path {
        match self.common_dir.parent() {
            Some(parent) if self.common_dir.file_name() == Some(".git") => parent,
            _ => &self.common_dir,
        }
    }
}

/// The existing path that `dir/file` names after `prefix`.
fn follow(dir: &Utf8Path, file: &str, prefix: &str) -> Option<Utf8PathBuf> {
    let bytes = read_limited(dir.join(file), POINTER_LIMIT).ok()?;
    let target = str::from_utf8(&bytes)
        .ok()?
        .trim()
        .strip_prefix(prefix)?
        .trim();
    if target.is_empty() {
        return None;
    }
    resolve(dir.join(target)).ok()
}
