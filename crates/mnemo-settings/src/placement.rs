use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::fs::{check_writable, link_target, resolve};
use mnemo_host::{Checkout, Host, Platform};
use serde::Serialize;

use crate::json::Node;
use crate::schema::{CLAUDE_LIMIT, check_key};
use crate::{Error, Flaw, JsonFile, Origin, SETTINGS_LIMIT, Scope};

/// The local settings file to write: the highest-ranking one that Claude Code reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    path: Utf8PathBuf,
    reason: PlacementReason,
}

/// Why the local file is at the root, or else in the launch folder. Displays as a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase", tag = "kind")]
#[non_exhaustive]
pub enum PlacementReason {
    /// The rule: the file is at the root of the main checkout.
    Root,
    /// There is no repository.
    OutsideGit,
    /// On Windows, Claude Code does not look at the root.
    Windows,
    /// The repository's root is the home folder.
    RootIsHome,
    /// The launch folder is in a worktree of a repository that has no main checkout.
    NoMainCheckout,
    /// The root, its `.git` or its `.claude` belongs to another user.
    ForeignOwner {
        /// The first of them that does.
        path: Utf8PathBuf,
    },
}

impl fmt::Display for PlacementReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => {
                return f.write_str(
                    "Claude Code reads the local file at the root of the main checkout, \
                     from every subfolder and worktree",
                );
            }
            Self::OutsideGit => f.write_str("outside a git repository"),
            Self::Windows => f.write_str("on Windows"),
            Self::RootIsHome => f.write_str("the repository's root is your home folder, so"),
            Self::NoMainCheckout => f.write_str("this worktree has no main checkout, so"),
            Self::ForeignOwner { path } => write!(f, "{path} belongs to another user, so"),
        }?;
        f.write_str(" Claude Code reads only the local file of the folder it is started in")
    }
}

impl Placement {
    /// Decides where the local file goes. No settings file is read.
    pub fn of(host: &Host, checkout: &Checkout) -> Self {
        let reason = reason(host, checkout);
        let dir = match reason {
            PlacementReason::Root => checkout.root(),
            _ => checkout.launch_dir(),
        };
        Self {
            path: local_file_in(dir),
            reason,
        }
    }

    /// The file, which need not exist.
    pub fn path(&self) -> &Utf8Path {
        &self.path
    }

    /// The file as the origin of a value.
    pub fn origin(&self) -> Origin {
        Origin {
            scope: Scope::Local,
            path: self.path.clone(),
        }
    }

    /// Why it is there.
    pub fn reason(&self) -> &PlacementReason {
        &self.reason
    }

    /// Whether it counts in the whole repository, not only for chats started in the launch folder.
    pub fn is_at_root(&self) -> bool {
        self.reason == PlacementReason::Root
    }

    /// Checks that a setting written to the file would land and count. Nothing is written.
    ///
    /// The file must be a UTF-8 JSON object that Claude Code does not void, and its folder must
    /// take a new file. A missing or blank file passes: it holds nothing to lose.
    pub fn check(&self) -> Result<(), Error> {
        self.open().map(drop)
    }

    /// Makes the same [`check`](Self::check), and gives the file to patch.
    pub fn open(&self) -> Result<JsonFile, Error> {
        let file = JsonFile::load(&self.path, SETTINGS_LIMIT)?;
        let void = |flaw| Error::Void {
            path: self.path.clone(),
            flaw,
        };
        if file.text().len() as u64 > CLAUDE_LIMIT {
            return Err(void(Flaw::TooLargeForClaude {
                limit: CLAUDE_LIMIT,
            }));
        }
        for (name, value) in Node::root(file.text()).members() {
            check_key(&name, value).map_err(void)?;
        }

        let target = link_target(&self.path).map_err(|cause| Error::Write {
            path: self.path.clone(),
            cause,
        })?;
        let folder = target.parent().unwrap_or(&target);
        check_writable(folder).map_err(|cause| Error::FolderNotWritable {
            folder: folder.to_string_lossy().into_owned().into(),
            cause,
        })?;
        Ok(file.with_limit(CLAUDE_LIMIT))
    }
}

fn reason(host: &Host, checkout: &Checkout) -> PlacementReason {
    let root = checkout.root();
    if !checkout.in_git() {
        PlacementReason::OutsideGit
    } else if host.platform() == Platform::Windows {
        PlacementReason::Windows
    } else if is_home(host, root) {
        PlacementReason::RootIsHome
    } else if root != checkout.worktree_top() && !root.join(".git").exists() {
        PlacementReason::NoMainCheckout
    } else {
        [root.to_owned(), root.join(".git"), root.join(".claude")]
            .into_iter()
            .find(|path| !host.owns(path))
            .map_or(PlacementReason::Root, |path| {
                PlacementReason::ForeignOwner { path }
            })
    }
}

fn is_home(host: &Host, resolved: &Utf8Path) -> bool {
    resolved == host.home() || resolve(host.home()).is_ok_and(|home| home == resolved)
}

pub(crate) fn local_file_in(dir: &Utf8Path) -> Utf8PathBuf {
    dir.join(".claude").join("settings.local.json")
}
