//! Why a request was turned down or failed, and how HTTP says so.

use std::time::Duration;

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use mnemo_host::Wording;
use mnemo_orchestrator::{Error as MemoryError, ErrorKind, Fix};
use mnemo_wiki::WikiError;
use mnemo_wiki_http::wire::{NOT_A_MEMBER, Problem};

/// A request that was not carried out.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No token, or one that is unknown or revoked, or whose account was removed.
    #[error("the token is missing, unknown or revoked")]
    Unauthenticated,
    /// A wrong token from an address that has sent too many.
    #[error("the token is unknown or revoked, and too many logins from this address have failed")]
    TooManyLogins {
        /// When the count starts again.
        retry_after: Duration,
    },
    /// The account may not do this.
    #[error("{0}")]
    Forbidden(String),
    /// The account is no member of the personal space that it would use.
    #[error("{0}")]
    NotAMember(String),
    /// It does not exist, or the account may not know of it.
    #[error("{0}")]
    NotFound(String),
    /// A personal space was named where a project's wiki belongs.
    #[error("a personal space is never a project's wiki")]
    PersonalSpaceNotWiki,
    /// The request makes no sense as it is.
    #[error("{0}")]
    Invalid(String),
    /// The request does not fit what is stored.
    #[error("{0}")]
    Conflict(String),
    /// The body is too long.
    #[error("the body is over the limit of 32 MiB")]
    TooLarge,
    /// The body stopped, or came too slowly.
    #[error("the body did not arrive in time")]
    TooSlow,
    /// Too much is in flight.
    #[error("the server is busy; try again")]
    Busy,
    /// A later version of mnemo wrote the accounts database. Nothing was changed.
    #[error("{path} has format {found}, which is newer than this mnemo reads")]
    NewerFormat {
        /// The database.
        path: String,
        /// Its version.
        found: i64,
    },
    /// A file, a folder or an address could not be used.
    #[error("cannot use {place}: {source}")]
    Io {
        /// Which.
        place: String,
        /// The system's reason.
        source: std::io::Error,
    },
    /// The accounts database could not be used.
    #[error("cannot use the accounts database: {0}")]
    Database(Box<dyn std::error::Error + Send + Sync>),
    /// A command on the entries failed.
    #[error(transparent)]
    Memory(Box<MemoryError>),
}

impl Error {
    pub(crate) fn io(place: impl std::fmt::Display) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io {
            place: place.to_string(),
            source,
        }
    }

    pub(crate) fn invalid(problem: impl ToString) -> Self {
        Self::Invalid(problem.to_string())
    }

    pub(crate) fn forbidden(problem: &str) -> Self {
        Self::Forbidden(problem.to_owned())
    }

    /// What the user can do about it.
    pub fn fix(&self) -> Option<Fix> {
        let advice = match self {
            Self::Memory(error) => return error.fix(),
            Self::Unauthenticated | Self::TooManyLogins { .. } => "ask an admin for a token",
            Self::PersonalSpaceNotWiki => "name a project by its key, such as ACME",
            Self::TooLarge => "send it in several requests",
            Self::NewerFormat { .. } => "upgrade mnemo; nothing was changed",
            Self::Io { source, .. } if source.kind() == std::io::ErrorKind::AddrInUse => {
                "stop what listens there, or choose another port"
            }
            Self::Io { .. } => "check that it exists, its permissions and the free space",
            Self::Database(_) => {
                "check the data folder's permissions and free space, or restore it from a backup"
            }
            _ => return None,
        };
        Some(Fix::Advice(advice.to_owned()))
    }

    /// The HTTP status and the stable code.
    fn status_and_code(&self) -> (u16, &'static str) {
        const INTERNAL: (u16, &str) = (500, "errors.server.failed");
        match self {
            Self::Unauthenticated => (401, "errors.auth.unauthenticated"),
            Self::TooManyLogins { .. } => (429, "errors.auth.too_many_logins"),
            Self::Forbidden(_) => (403, "errors.auth.forbidden"),
            Self::NotAMember(_) => (403, NOT_A_MEMBER),
            Self::NotFound(_) => (404, "errors.request.not_found"),
            Self::PersonalSpaceNotWiki => (409, "errors.docs.personal_space_not_wiki"),
            Self::Invalid(_) => (400, "errors.request.invalid"),
            Self::Conflict(_) => (409, "errors.request.conflict"),
            Self::TooLarge => (413, "errors.request.too_large"),
            Self::TooSlow => (408, "errors.request.too_slow"),
            Self::Busy => (503, "errors.server.busy"),
            Self::NewerFormat { .. } | Self::Io { .. } | Self::Database(_) => INTERNAL,
            Self::Memory(error) => match error.kind() {
                ErrorKind::Screened => (422, "errors.knowledge.screened"),
                ErrorKind::Refused => (422, "errors.knowledge.refused"),
                ErrorKind::NoProject | ErrorKind::Invalid | ErrorKind::Ambiguous => {
                    (400, "errors.request.invalid")
                }
                ErrorKind::NotFound | ErrorKind::Gone => (404, "errors.request.not_found"),
                ErrorKind::Outdated => (409, "errors.request.conflict"),
                _ => INTERNAL,
            },
        }
    }

    pub(crate) fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.status_and_code().0).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    /// What a client is told. A failure's cause names the server's files, so it goes to the log instead.
    pub(crate) fn public_message(&self) -> String {
        if self.status() == StatusCode::INTERNAL_SERVER_ERROR {
            tracing::warn!("{self}");
            return "the server failed; its log has the cause".to_owned();
        }
        let message = match self {
            Self::Memory(error) if matches!(**error, MemoryError::NoProject) => {
                "no such entry is in the personal space, and the request names no `project`"
                    .to_owned()
            }
            Self::Memory(error) if matches!(**error, MemoryError::Screen(_)) => {
                let fix = error.fix().map(|fix| fix.worded(&Wording::default()));
                format!("{error}; {}", fix.unwrap_or_default())
            }
            _ => self.to_string(),
        };
        mnemo_entry::text::one_line(&mnemo_screen::redact(&message), 600)
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let problem = Problem::new(self.status_and_code().1, self.public_message());
        let mut response = (self.status(), Json(problem)).into_response();
        response.headers_mut().extend(match self {
            Self::Unauthenticated => {
                Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")))
            }
            Self::TooManyLogins { retry_after } => {
                Some((header::RETRY_AFTER, retry_after.as_secs().max(1).into()))
            }
            Self::Busy => Some((header::RETRY_AFTER, 1.into())),
            _ => None,
        });
        response
    }
}

impl From<MemoryError> for Error {
    fn from(error: MemoryError) -> Self {
        Self::Memory(Box::new(error))
    }
}

impl From<WikiError> for Error {
    fn from(error: WikiError) -> Self {
        MemoryError::from(error).into()
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(Box::new(error))
    }
}
