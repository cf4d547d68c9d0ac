//! Why an agent's file cannot be used.

use camino::Utf8PathBuf;

/// A file of an agent's that mnemo cannot read or change. The file is unchanged.
#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub struct Error {
    /// What is wrong, and where.
    pub problem: String,
    /// What to do.
    pub fix: String,
}

impl Error {
    pub(crate) fn new(
        path: impl Into<Utf8PathBuf>,
        problem: impl std::fmt::Display,
        fix: &str,
    ) -> Self {
        Self {
            problem: format!("{}: {problem}", path.into()),
            fix: fix.to_owned(),
        }
    }

    /// Like `io`, in the words that are used for Claude Code's files.
    pub(crate) fn unusable(path: &camino::Utf8Path) -> impl FnOnce(std::io::Error) -> Self {
        move |error| Self {
            problem: format!("cannot use {path}: {error}"),
            fix: "check the path, its permissions and the free space, then run the command again"
                .to_owned(),
        }
    }

    pub(crate) fn io(path: impl Into<Utf8PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |error| {
            Self::new(
                path,
                error,
                "check its permissions and the free space, then run the command again",
            )
        }
    }
}

impl From<mnemo_settings::Error> for Error {
    fn from(error: mnemo_settings::Error) -> Self {
        Self {
            problem: error.to_string(),
            fix: error
                .advice()
                .unwrap_or_else(|| "fix that, then run the command again".to_owned()),
        }
    }
}
