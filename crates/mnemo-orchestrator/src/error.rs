//! Why a whole command did nothing, or stopped.

use camino::Utf8PathBuf;
use mnemo_entry::{Author, State};
use mnemo_index::IndexError;
use mnemo_screen::Refusal;
use mnemo_wiki::{Receipt, Revision, WikiError};

use crate::Fix;

/// What sort of [`Error`] it is: all that an exit code or an HTTP status depends on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request makes no sense as it is.
    Invalid,
    /// It needs a project, and there is none.
    NoProject,
    /// No entry or write has that name.
    NotFound,
    /// The name fits several entries.
    Ambiguous,
    /// The entry has left the wiki.
    Gone,
    /// What it builds on has changed.
    Outdated,
    /// The text holds a secret or a stray marker.
    Screened,
    /// A rule does not allow it.
    Refused,
    /// The wiki does not let this user in.
    Denied,
    /// Storage or the network failed. Another request would not get round it.
    Failed,
}

/// A command that could not be carried out. No message quotes a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A wiki could not be used.
    #[error(transparent)]
    Wiki(#[from] WikiError),
    /// The index could not be used.
    #[error(transparent)]
    Index(IndexError),
    /// A settings file could not be checked or patched.
    #[error(transparent)]
    Settings(#[from] mnemo_settings::Error),
    /// A file or folder could not be used.
    #[error("cannot use {path}: {source}")]
    Io {
        /// Which.
        path: Utf8PathBuf,
        /// The system's reason.
        source: std::io::Error,
    },
    /// The text holds a secret or a stray `</private>`. Nothing was stored.
    #[error("refused: {0}")]
    Screen(#[from] Refusal),
    /// The command needs a project, and there is none.
    #[error("this checkout has no project")]
    NoProject,
    /// No entry has this key or name.
    #[error("no entry has the key or name \"{0}\"")]
    NotFound(String),
    /// Several entries fit.
    #[error("\"{selector}\" fits several entries: {}", .keys.join(", "))]
    #[non_exhaustive]
    Ambiguous {
        /// What was asked for.
        selector: String,
        /// Their keys.
        keys: Vec<String>,
    },
    /// The entry has left the wiki.
    #[error("{entry} is no longer in the wiki: it was {state}{}", .successor.as_ref().map(|it| format!(", and {it} took its place")).unwrap_or_default())]
    #[non_exhaustive]
    Gone {
        /// Its key.
        entry: String,
        /// Why it left.
        state: State,
        /// The key of the entry that took its place.
        successor: Option<String>,
    },
    /// Someone changed the entry since the revision that the command builds on.
    #[error("{entry} has changed since: revision {} by {author} is newer", .revision.short())]
    #[non_exhaustive]
    Changed {
        /// Its key.
        entry: String,
        /// The newer revision.
        revision: Revision,
        /// Who wrote that.
        author: Author,
    },
    /// No write has this receipt.
    #[error("no write has the receipt {0}")]
    UnknownReceipt(Receipt),
    /// There is nothing left to take back.
    #[error("receipt {0} is undone already")]
    AlreadyUndone(Receipt),
    /// The request makes no sense, a rule does not allow it, or what it builds on is outdated.
    #[error("{problem}")]
    Unmet {
        /// What sort of error it is.
        kind: ErrorKind,
        /// What is wrong.
        problem: String,
        /// What to do.
        fix: Fix,
    },
}

impl Error {
    pub(crate) fn unmet(problem: impl Into<String>, fix: Fix) -> Self {
        Self::Unmet {
            kind: ErrorKind::Refused,
            problem: problem.into(),
            fix,
        }
    }

    /// A request that makes no sense, and what to do instead.
    pub fn invalid(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Unmet {
            kind: ErrorKind::Invalid,
            problem: problem.into(),
            fix: Fix::Advice(fix.into()),
        }
    }

    /// What a rule does not allow, and what to do instead.
    pub fn refused(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Unmet {
            kind: ErrorKind::Refused,
            problem: problem.into(),
            fix: Fix::Advice(fix.into()),
        }
    }

    /// Names `path` in an error of the file system.
    pub fn io(path: impl Into<Utf8PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io {
            path: path.into(),
            source,
        }
    }

    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Wiki(WikiError::Denied { .. }) => ErrorKind::Denied,
            Self::Wiki(_) | Self::Index(_) | Self::Settings(_) | Self::Io { .. } => {
                ErrorKind::Failed
            }
            Self::Screen(_) => ErrorKind::Screened,
            Self::NoProject => ErrorKind::NoProject,
            Self::NotFound(_) | Self::UnknownReceipt(_) => ErrorKind::NotFound,
            Self::Ambiguous { .. } => ErrorKind::Ambiguous,
            Self::Gone { .. } => ErrorKind::Gone,
            Self::Changed { .. } | Self::AlreadyUndone(_) => ErrorKind::Outdated,
            Self::Unmet { kind, .. } => *kind,
        }
    }

    /// What the user can do about it.
    pub fn fix(&self) -> Option<Fix> {
        Some(match self {
            Self::Wiki(error) => Fix::Advice(error.advice()?),
            Self::Index(error) => Fix::Advice(error.advice()?),
            Self::Settings(error) => Fix::Advice(error.advice()?),
            Self::Screen(refusal) => Fix::Advice(refusal.advice()?),
            Self::Io { .. } => Fix::Advice(
                "check the path, its permissions and the free space, then run the command again"
                    .into(),
            ),
            Self::NoProject => Fix::NameProject,
            Self::NotFound(_) => Fix::Search,
            Self::Ambiguous { .. } => Fix::UseKey,
            Self::Gone { entry, .. } => Fix::SeeHistory(entry.clone()),
            Self::Changed { entry, .. } => Fix::ReadAgain(entry.clone()),
            Self::UnknownReceipt(_) => Fix::ListReceipts,
            Self::AlreadyUndone(_) => Fix::UndoTheUndo,
            Self::Unmet { fix, .. } => fix.clone(),
        })
    }
}

impl From<IndexError> for Error {
    fn from(error: IndexError) -> Self {
        match error {
            IndexError::Wiki(error) => Self::Wiki(error),
            other => Self::Index(other),
        }
    }
}

impl From<mnemo_adapters::Error> for Error {
    fn from(error: mnemo_adapters::Error) -> Self {
        Self::refused(error.problem, error.fix)
    }
}
