//! Why a whole command did nothing, or stopped.

use camino::Utf8PathBuf;
use mnemo_entry::{Author, State};
use mnemo_index::IndexError;
use mnemo_screen::Refusal;
use mnemo_wiki::{Receipt, Revision, WikiError};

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
    #[error("{entry} is no longer in the wiki: it was {state}")]
    #[non_exhaustive]
    Gone {
        /// Its key.
        entry: String,
        /// Why it left.
        state: State,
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
    /// The request makes no sense as it is.
    #[error("{problem}")]
    Invalid {
        /// What is wrong.
        problem: String,
        /// What to do.
        fix: String,
    },
    /// A rule or the wiki does not allow it.
    #[error("{problem}")]
    Refused {
        /// What is not allowed.
        problem: String,
        /// What to do.
        fix: String,
    },
}

impl Error {
    pub(crate) fn invalid(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Invalid {
            problem: problem.into(),
            fix: fix.into(),
        }
    }

    pub(crate) fn refused(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Refused {
            problem: problem.into(),
            fix: fix.into(),
        }
    }

    pub(crate) fn io(path: impl Into<Utf8PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io {
            path: path.into(),
            source,
        }
    }

    /// What the user can do about it.
    pub fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Wiki(error) => return error.hint(),
            Self::Index(error) => return error.hint(),
            Self::Settings(error) => return error.hint(),
            Self::Screen(refusal) => return refusal.hint(),
            Self::Io { .. } => {
                "check the path, its permissions and the free space, then run the command again"
                    .into()
            }
            Self::NoProject => {
                "run `mnemo-cli connect --project KEY` in the checkout, or pass --project KEY"
                    .into()
            }
            Self::NotFound(_) => "`mnemo-cli knowledge search WORDS` finds an entry's key".into(),
            Self::Ambiguous { .. } => "name it by its key".into(),
            Self::Gone { entry, .. } | Self::Changed { entry, .. } => {
                format!(
                    "`mnemo-cli knowledge history {entry}` shows each change and the receipt that undoes it"
                )
            }
            Self::UnknownReceipt(_) => "`mnemo-cli knowledge receipts` lists them".into(),
            Self::AlreadyUndone(_) => {
                "to bring the write back, undo the receipt of the undo".into()
            }
            Self::Invalid { fix, .. } | Self::Refused { fix, .. } => fix.clone(),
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
