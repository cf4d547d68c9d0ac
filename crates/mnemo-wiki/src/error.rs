//! Why a whole call to a wiki failed.

/// A call that did not get through. What happens to one write of a batch is an
/// [`Outcome`](crate::Outcome) instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WikiError {
    /// Reading or writing storage failed.
    #[error("cannot use {place}: {source}")]
    Io {
        /// The file or folder.
        place: String,
        /// The system's reason.
        source: std::io::Error,
    },
    /// Another process held the wiki for too long.
    #[error("{place} is busy: another mnemo process holds its lock")]
    Busy {
        /// The wiki.
        place: String,
    },
    /// A later version of mnemo wrote this. Nothing was changed.
    #[error("{place} has format {found}, which is newer than this mnemo reads")]
    NewerFormat {
        /// The wiki or file.
        place: String,
        /// Its version.
        found: u64,
    },
    /// The wiki could not be reached.
    #[error("cannot reach {place}: {reason}")]
    Unreachable {
        /// The wiki.
        place: String,
        /// The transport's reason.
        reason: String,
    },
    /// The wiki turned the call down: no login, no access, or read-only.
    #[error("{place} refused: {reason}")]
    Denied {
        /// The wiki.
        place: String,
        /// Its reason.
        reason: String,
    },
    /// What the wiki holds or answered is not what it should be.
    #[error("{place} cannot be used: {reason}")]
    Invalid {
        /// The wiki or file.
        place: String,
        /// What is wrong.
        reason: String,
    },
}

impl WikiError {
    /// For `map_err`: an I/O error at `place`.
    pub fn io(place: impl std::fmt::Display) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io {
            place: place.to_string(),
            source,
        }
    }

    /// What the user can do about it.
    pub fn advice(&self) -> Option<String> {
        let hint = match self {
            Self::Io { .. } => {
                "check the permissions and the free space there, then run the command again"
            }
            Self::Busy { .. } => "wait for the other command to end, then run this one again",
            Self::NewerFormat { .. } => "upgrade mnemo; nothing was changed",
            Self::Unreachable { .. } => {
                "check the address and the network; the next run sends what is left"
            }
            Self::Denied { .. } => "check your login and your access to that wiki",
            Self::Invalid { .. } => return None,
        };
        Some(hint.to_owned())
    }
}
