//! Why the index could not answer.

use camino::Utf8PathBuf;
use mnemo_wiki::WikiError;
use rusqlite::ErrorCode;

/// Why a call to an [`Index`](crate::Index) failed. No wiki is ever changed by one.
#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    /// A wiki did not give its changes.
    #[error(transparent)]
    Wiki(#[from] WikiError),
    /// The index file or its folder could not be made or opened.
    #[error("cannot use the search index at {path}: {source}")]
    Io {
        /// The file or folder.
        path: Utf8PathBuf,
        /// The system's reason.
        source: std::io::Error,
    },
    /// Another process held the index for longer than the caller would wait.
    #[error("the search index is busy: another mnemo process is writing it")]
    Busy,
    /// The file does not hold what was written to it.
    #[error("the search index is damaged: {reason}")]
    Damaged {
        /// What SQLite found.
        reason: String,
    },
    /// SQLite could not read or write, as on a full or read-only disk.
    #[error("cannot use the search index: {reason}")]
    Storage {
        /// SQLite's reason.
        reason: String,
    },
    /// An index made by [`Index::without_search`](crate::Index::without_search) was searched.
    #[error("this index was made without search")]
    NoSearch,
}

impl IndexError {
    /// Whether [`Index::reset`](crate::Index::reset) and a new update are the cure.
    pub fn is_damaged(&self) -> bool {
        matches!(self, Self::Damaged { .. })
    }

    /// What the user can do about it.
    pub fn advice(&self) -> Option<String> {
        let hint = match self {
            Self::Wiki(error) => return error.advice(),
            Self::Io { .. } | Self::Storage { .. } => {
                "check the permissions and the free space of mnemo's data folder, then run the command again"
            }
            Self::Busy => "wait for the other command to end, then run this one again",
            Self::Damaged { .. } => {
                "delete the index file; it is only a copy, and is rebuilt from the wiki"
            }
            Self::NoSearch => return None,
        };
        Some(hint.to_owned())
    }

    /// Not a `From`, which would make rusqlite's version part of this crate's API.
    pub(crate) fn from_sqlite(error: rusqlite::Error) -> Self {
        let reason = error.to_string();
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Busy,
            // The statements are fixed, so a missing table, a broken constraint or a value of the
            // wrong type can only come from the file.
            None
            | Some(
                ErrorCode::DatabaseCorrupt
                | ErrorCode::NotADatabase
                | ErrorCode::ConstraintViolation
                | ErrorCode::TypeMismatch
                | ErrorCode::Unknown,
            ) => Self::Damaged { reason },
            Some(_) => Self::Storage { reason },
        }
    }
}
