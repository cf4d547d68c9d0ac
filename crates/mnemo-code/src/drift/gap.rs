//! Why a check could not judge a claim.

use serde::{Deserialize, Serialize};

/// Something that a checkout lacks, so that a claim could be neither confirmed nor flagged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Gap {
    /// The folder is in no git repository.
    NoRepository,
    /// Git is missing, or refuses the repository.
    GitFailed,
    /// The clone was made without checking any file out.
    NotCheckedOut,
    /// The history is cut off.
    Shallow,
    /// A partial clone has not fetched the files or folders that would tell.
    NotFetched,
    /// A submodule that may hold it is not checked out.
    SubmoduleMissing,
    /// It lies in a submodule or a nested repository, whose history is not read.
    OtherRepository,
    /// Git now ignores its file, which a build may write.
    Ignored,
    /// Its file is a Git LFS pointer, binary, too large or unreadable.
    Unreadable,
    /// The note is about commits that this checkout does not have yet.
    Behind,
}

impl Gap {
    /// What is missing, as a clause.
    pub fn cause(self) -> &'static str {
        match self {
            Self::NoRepository => "this folder is in no git repository",
            Self::GitFailed => "git cannot be run, or cannot read this repository",
            Self::NotCheckedOut => "no file is checked out",
            Self::Shallow => "this clone is shallow",
            Self::NotFetched => "this partial clone has not fetched the files that the check needs",
            Self::SubmoduleMissing => "a submodule is not checked out",
            Self::OtherRepository => "the history of submodules is not read",
            Self::Ignored => "git ignores the file, which a build may write",
            Self::Unreadable => "the file is a Git LFS pointer, binary, too large or unreadable",
            Self::Behind => "this checkout is behind the code that they describe",
        }
    }

    /// What the user can do to have it checked.
    pub fn fix(self) -> &'static str {
        match self {
            Self::NoRepository => "the check needs git's history; run it in a clone",
            Self::GitFailed => "`git status` says what is wrong",
            Self::NotCheckedOut => "run `git checkout`",
            Self::Shallow => "`git fetch --unshallow` brings the history",
            Self::NotFetched => "mnemo never fetches; run the check in a full clone",
            Self::SubmoduleMissing => "run `git submodule update --init`",
            Self::OtherRepository | Self::Unreadable => "compare them with the code yourself",
            Self::Ignored => "build the project, and run this again",
            Self::Behind => "pull, or switch to the newer branch",
        }
    }
}
