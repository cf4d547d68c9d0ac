//! Whether `git add -A` would stage what mnemo writes into a folder, and how to prevent that.

use std::io::{self, ErrorKind};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::fs::{link_target, read_limited, resolve_existing, write_atomic};
use mnemo_host::{Checkout, Host, git};
use mnemo_orchestrator::Error;

pub(crate) const IGNORE_FILE: &str = ".gitignore";
const IGNORE_ALL: &str = "# mnemo: this folder holds personal notes.\n*\n";

/// How git treats a path, from the safest case to the least safe.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exposure {
    /// It is in no repository, or git ignores it.
    Hidden,
    /// Git would stage it, and tracks nothing in it, so an ignore rule hides all of it.
    Untracked,
    /// It is in a repository, and git gives no answer.
    Unknown,
    /// Git tracks it or a file in it. No ignore rule hides a change to that.
    Tracked,
}

impl Exposure {
    /// For the place that `path` leads to, in whichever repository holds that. It need not exist.
    pub(crate) fn of(host: &Host, path: &Utf8Path) -> Self {
        let Some(real) = target_of(path) else {
            return Self::Unknown;
        };
        let Some(repository) = repository_around(host, &real) else {
            return Self::Hidden;
        };
        let top = repository.worktree_top();
        match git::tracks(host, &real) {
            Ok(false) => {}
            Ok(true) => return Self::Tracked,
            Err(_) => return Self::Unknown,
        }
        // `*` in the ignore file at the top matches the top itself, although later lines may let files through.
        match git::ignores(host, top, &real) {
            Ok(true) if real != top => Self::Hidden,
            Ok(_) => Self::Untracked,
            Err(_) => Self::Unknown,
        }
    }
}

/// Where a write to `path` lands, also through a link whose target is missing.
pub(crate) fn target_of(path: &Utf8Path) -> Option<Utf8PathBuf> {
    let target = Utf8PathBuf::try_from(link_target(path).ok()?).ok()?;
    Some(resolve_existing(&target))
}

/// The work tree that holds `path`, whose links are resolved. It is found without git.
pub(crate) fn repository_around(host: &Host, path: &Utf8Path) -> Option<Checkout> {
    let folder = path.ancestors().find(|folder| folder.is_dir())?;
    Some(Checkout::locate(&host.clone().with_cwd(folder))).filter(Checkout::in_git)
}

/// Makes git ignore all in `folder`, by a last rule in the folder's own ignore file. Unlike a line in
/// `info/exclude`, no rule of the repository's can overrule that.
pub(crate) fn ignore_all_in(folder: &Utf8Path) -> Result<(), Error> {
    let path = folder.join(IGNORE_FILE);
    let write = || {
        if path.is_symlink() {
            return Err(io::Error::other(
                "git does not read it, since it is a link; remove it, so that mnemo can keep personal entries out of git",
            ));
        }
        let mut text = match read_limited(&path, 16 << 20) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read?,
        };
        if text.ends_with(IGNORE_ALL.as_bytes()) {
            return Ok(());
        }
        if text.last().is_some_and(|last| *last != b'\n') {
            text.push(b'\n');
        }
        text.extend(IGNORE_ALL.bytes());
        write_atomic(&path, text)
    };
    write().map_err(Error::io(&path))
}
