//! Why a page cannot be shown, or a change was not made.

use maud::{Markup, Render, html};
use mnemo_host::Wording;
use mnemo_orchestrator::{Error, ErrorKind, Fix, Share};
use mnemo_screen::Refusal;

use super::parts::sentence;

/// What went wrong, for the viewer. An account is not shown the cause of a status 500; it is logged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Problem {
    status: u16,
    message: String,
    hint: Option<String>,
    /// Whether the write was refused for a private matter, which the viewer may choose to share anyway.
    pub(crate) is_private: bool,
    /// Whether the entry's text seems to hold a secret, which the viewer may say is none.
    pub(crate) is_secret: bool,
}

impl Problem {
    /// A problem with this HTTP status.
    pub(crate) fn new(status: u16, message: impl ToString) -> Self {
        Self {
            status,
            message: message.to_string(),
            hint: None,
            is_private: false,
            is_secret: false,
        }
    }

    /// Adds what the viewer can do about it.
    #[must_use]
    pub(crate) fn with_hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }

    /// The HTTP status.
    pub(crate) fn status(&self) -> u16 {
        self.status
    }

    fn with_fix(self, fix: Option<Fix>) -> Self {
        let hint = fix.map(|fix| fix.worded(&Wording::default()));
        Self { hint, ..self }
    }

    pub(crate) fn no_page() -> Self {
        Self::new(404, "there is no such page, or you may not see it")
    }

    /// Logs the cause of a fault and leaves it out, since it may name the server's files.
    pub(crate) fn without_internals(self) -> Self {
        if self.status < 500 {
            return self;
        }
        tracing::error!("a page failed: {self}");
        Self::new(self.status, "the server could not do that")
            .with_hint("try again; the server's log has the cause")
    }

    pub(crate) fn title(&self) -> &'static str {
        match self.status {
            401 | 403 => "Not allowed",
            404 => "Not found",
            500.. => "Something went wrong",
            _ => "Nothing changed",
        }
    }
}

impl Render for Problem {
    fn render(&self) -> Markup {
        html! {
            .message.bad role="alert" {
                p { strong { (sentence(&self.message)) } }
                @if let Some(hint) = &self.hint { p { (sentence(hint)) } }
            }
        }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::NotFound | ErrorKind::NoProject => 404,
            ErrorKind::Gone | ErrorKind::Outdated | ErrorKind::Ambiguous => 409,
            ErrorKind::Screened | ErrorKind::Invalid | ErrorKind::Refused => 422,
            ErrorKind::Denied => 403,
            _ => 500,
        };
        let hint = error.fix().and_then(|fix| {
            Some(match fix {
                _ if error.kind() == ErrorKind::Screened => {
                    "take it out, or wrap it in `<private>…</private>`, which is never stored"
                        .to_owned()
                }
                Fix::Search | Fix::NameProject => "search for it".to_owned(),
                Fix::ListReceipts => return None,
                Fix::SeeHistory(_) | Fix::ReadAgain(_) => {
                    "the entry's history shows each change, and the receipt that undoes it"
                        .to_owned()
                }
                Fix::MakePersonal(_) => "first choose Make personal on its page".to_owned(),
                Fix::ChangeType(_) => {
                    "if it is about the project, edit it and choose another type first".to_owned()
                }
                Fix::Share(Share::Edit(_)) => {
                    "take that out, or choose Save and share with the team".to_owned()
                }
                Fix::ListConflicts => {
                    "its conflict is resolved; to choose again, undo that in its history".to_owned()
                }
                Fix::Resolve => "first resolve its conflict".to_owned(),
                other => other.worded(&Default::default()),
            })
        });
        Self {
            status,
            message: error.to_string(),
            hint,
            is_private: matches!(error.fix(), Some(Fix::Share(_))),
            is_secret: matches!(error, Error::Screen(Refusal::Secret { field: "body", .. })),
        }
    }
}

impl From<mnemo_local::Error> for Problem {
    fn from(error: mnemo_local::Error) -> Self {
        match error {
            mnemo_local::Error::Command(error) => error.into(),
            other => Self::new(500, &other).with_fix(other.fix()),
        }
    }
}

impl From<crate::Error> for Problem {
    fn from(error: crate::Error) -> Self {
        let status = error.status().as_u16();
        Self::new(status, error.public_message()).with_fix(error.fix().filter(|_| status < 500))
    }
}
