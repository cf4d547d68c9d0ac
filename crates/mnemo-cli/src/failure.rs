//! How a command ends: its exit code, and for an error what happened and what to do.

use mnemo_orchestrator::{Error, ErrorKind, Fix};

/// The exit codes of the contract.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Done = 0,
    /// Something was refused or failed.
    Refused = 1,
    /// Wrong usage, or no project.
    Usage = 2,
    /// `tidy --since` found entries that the changes outdate.
    Outdated = 3,
}

impl Exit {
    pub(crate) fn unless_refused(succeeded: bool) -> Self {
        if succeeded { Self::Done } else { Self::Refused }
    }
}

pub(crate) type Outcome = Result<Exit, Failure>;

#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) message: String,
    pub(crate) fix: Option<Fix>,
    pub(crate) exit: Exit,
}

impl Failure {
    pub(crate) fn usage(message: impl ToString, hint: &str) -> Self {
        Self {
            message: message.to_string(),
            fix: Some(Fix::Advice(hint.to_owned())),
            exit: Exit::Usage,
        }
    }

    pub(crate) fn refused(message: impl ToString, hint: Option<String>) -> Self {
        Self {
            message: message.to_string(),
            fix: hint.map(Fix::Advice),
            exit: Exit::Refused,
        }
    }

    pub(crate) fn usage_if(self, is_usage: bool) -> Self {
        let exit = if is_usage { Exit::Usage } else { self.exit };
        Self { exit, ..self }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        mnemo_local::Error::from(error).into()
    }
}

impl From<mnemo_local::Error> for Failure {
    fn from(error: mnemo_local::Error) -> Self {
        let failure = Self {
            message: error.to_string(),
            fix: error.fix(),
            exit: Exit::Refused,
        };
        failure.usage_if(matches!(
            error.kind(),
            ErrorKind::NoProject | ErrorKind::Invalid
        ))
    }
}

impl From<mnemo_host::HostError> for Failure {
    fn from(error: mnemo_host::HostError) -> Self {
        Self::refused(&error, error.advice())
    }
}
