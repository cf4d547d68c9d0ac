//! Why this user's set-up cannot be used.

use camino::Utf8PathBuf;
use mnemo_orchestrator::{ErrorKind, Fix};

/// A fault in mnemo's own files, or in a command that uses them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file of mnemo's cannot be read, understood or written. It is unchanged.
    #[error("{path}: {problem}")]
    File {
        /// The file.
        path: Utf8PathBuf,
        /// What is wrong.
        problem: String,
        /// What to do.
        fix: String,
    },
    /// An environment variable has a value that cannot be used.
    #[error("{name}: {problem}")]
    Variable {
        /// The variable.
        name: &'static str,
        /// What is wrong.
        problem: String,
    },
    /// The command itself failed.
    #[error(transparent)]
    Command(#[from] mnemo_orchestrator::Error),
}

impl Error {
    pub(crate) fn file(path: impl Into<Utf8PathBuf>, problem: impl ToString, fix: &str) -> Self {
        Self::File {
            path: path.into(),
            problem: problem.to_string(),
            fix: fix.to_owned(),
        }
    }

    pub(crate) fn io(path: impl Into<Utf8PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |error| {
            Self::file(
                path,
                error,
                "check its permissions and the free space, then run the command again",
            )
        }
    }

    /// For a file that cannot be written.
    pub fn unwritable(path: impl Into<Utf8PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |source| {
            let path = path.into();
            mnemo_orchestrator::Error::Io { path, source }.into()
        }
    }

    /// This error as a command's refusal, which says `problem` and keeps the fix.
    pub(crate) fn as_refusal(&self, problem: String) -> mnemo_orchestrator::Error {
        let fix = self
            .fix()
            .map(|fix| fix.worded(&mnemo_host::Wording::default()));
        mnemo_orchestrator::Error::refused(problem, fix.unwrap_or_default())
    }

    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Command(error) => error.kind(),
            _ => ErrorKind::Failed,
        }
    }

    /// What the user can do about it.
    pub fn fix(&self) -> Option<Fix> {
        match self {
            Self::Command(error) => error.fix(),
            Self::File { fix, .. } => Some(Fix::Advice(fix.clone())),
            Self::Variable { name, .. } => Some(Fix::Advice(format!("correct or unset {name}"))),
        }
    }
}

impl From<mnemo_settings::Error> for Error {
    fn from(error: mnemo_settings::Error) -> Self {
        Self::Command(error.into())
    }
}

impl From<mnemo_adapters::Error> for Error {
    fn from(error: mnemo_adapters::Error) -> Self {
        Self::Command(error.into())
    }
}
