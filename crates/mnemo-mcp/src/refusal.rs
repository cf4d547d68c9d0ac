//! Why a tool did nothing, and what an agent can do about it.

use mnemo_entry::text;
use mnemo_orchestrator::Error;

const MOST_CHARS: usize = 1000;

/// A call that was turned down or failed. Its text never holds a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Refusal {
    cause: String,
    fix: String,
}

impl Refusal {
    pub(crate) fn new(cause: impl ToString, fix: impl ToString) -> Self {
        Self {
            cause: harmless(&cause.to_string(), MOST_CHARS),
            fix: harmless(&fix.to_string(), MOST_CHARS),
        }
    }

    /// A fault in the set-up or the store, which no other call would get round.
    fn for_the_user(cause: impl ToString, hint: Option<String>) -> Self {
        let hint = hint.unwrap_or_else(|| "run `mnemo-cli doctor`".to_owned());
        Self::new(cause, format!("try once more, then tell the user: {hint}"))
    }

    /// What the agent can do about it, in terms of the tools.
    pub fn hint(&self) -> Option<String> {
        Some(self.fix.clone())
    }

    pub(crate) fn with_fix(&self) -> String {
        format!("Not done: {}.\nFix: {}.", self.cause, self.fix)
    }
}

/// Something that the caller sent, fit to be shown back.
pub(crate) fn quoted(sent: &str) -> String {
    format!("\"{}\"", harmless(sent, 120))
}

/// Redaction comes first, since a secret that is cut short may no longer look like one.
fn harmless(text: &str, most: usize) -> String {
    text::one_line(&mnemo_screen::redact(text), most)
}

/// How a checkout gets a project.
pub(crate) const CONNECT: &str = "the user can connect it with `mnemo-cli connect --project KEY`";

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let fix = match &error {
            Error::NoProject => {
                let cause = "this checkout is not connected to a project, so it has only the desk";
                return Self::new(cause, format!("use scope desk; {CONNECT}"));
            }
            Error::NotFound(_) => "find its key with memory_search".to_owned(),
            Error::Ambiguous { .. } => "call again with one of these keys".to_owned(),
            Error::Gone { .. } => "memory_search finds what is current; memory_undo with the receipt of a delete brings an entry back".to_owned(),
            Error::Changed { entry, .. } => format!("read {entry} again with memory_read, then change what it says now with memory_edit"),
            Error::UnknownReceipt(_) => "copy the receipt from the result of the write, or use memory_edit or memory_delete".to_owned(),
            Error::AlreadyUndone(_) => "to bring the write back, call memory_undo with the receipt of the undo".to_owned(),
            Error::Screen(refusal) => return Self::new(refusal, error.hint().unwrap_or_default()),
            Error::Invalid { .. } | Error::Refused { .. } => match error.hint() {
                Some(fix) if !fix.contains("mnemo-cli") => fix,
                hint => return Self::for_the_user(error, hint),
            },
            _ => return Self::for_the_user(&error, error.hint()),
        };
        Self::new(error, fix)
    }
}

impl From<mnemo_local::Error> for Refusal {
    fn from(error: mnemo_local::Error) -> Self {
        match error {
            mnemo_local::Error::Command(error) => error.into(),
            error => Self::for_the_user(&error, error.hint()),
        }
    }
}
