//! Why a page cannot be shown, or a change was not made.

use maud::{Markup, Render, html};
use mnemo_orchestrator::{Error, ErrorKind, Fix, Share};

use crate::pages::parts::sentence;

/// What went wrong, for the viewer. An account is not shown the cause of a status 500; it is logged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    status: u16,
    message: String,
    hint: Option<String>,
    /// Whether the gate held a private matter back, which the viewer may share all the same.
    pub(crate) is_private: bool,
}

impl Problem {
    /// A problem with this HTTP status.
    pub fn new(status: u16, message: impl ToString) -> Self {
        Self {
            status,
            message: message.to_string(),
            hint: None,
            is_private: false,
        }
    }

    /// Adds what the viewer can do about it.
    #[must_use]
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }

    /// The HTTP status.
    pub fn status(&self) -> u16 {
        self.status
    }

    /// What the viewer can do about it.
    pub fn hint(&self) -> Option<String> {
        self.hint.clone()
    }

    pub(crate) fn no_page() -> Self {
        Self::new(404, "there is no such page, or you may not see it")
    }

    /// Without what a fault tells of the server's files.
    pub(crate) fn for_strangers(self) -> Self {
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
            _ => "Nothing was changed",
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
                Fix::Resolve => "first compare the versions, and keep one".to_owned(),
                other => other.worded(&Default::default()),
            })
        });
        Self {
            status,
            message: error.to_string(),
            hint,
            is_private: matches!(error.fix(), Some(Fix::Share(_))),
        }
    }
}
