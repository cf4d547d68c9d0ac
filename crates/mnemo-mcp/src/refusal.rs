//! Why a tool did nothing, and what an agent can do about it.

use mnemo_entry::text;
use mnemo_host::{Task, Wording};
use mnemo_orchestrator::{Error, ErrorKind, Fix};

const MOST_CHARS: usize = 1000;

/// A call that was turned down or failed. Its text never holds a secret.
#[derive(Debug)]
pub(crate) struct Refusal {
    cause: String,
    fix: String,
    /// What only the user can do. It follows `fix`, once it is known what their program is called.
    for_user: Option<Fix>,
}

impl Refusal {
    pub(crate) fn new(cause: impl ToString, fix: impl ToString) -> Self {
        Self {
            cause: redacted_line(&cause.to_string(), MOST_CHARS),
            fix: redacted_line(&fix.to_string(), MOST_CHARS),
            for_user: None,
        }
    }

    /// Ends the fix with something that only the user can do.
    pub(crate) fn then_user(self, fix: Fix) -> Self {
        Self {
            for_user: Some(fix),
            ..self
        }
    }

    /// Puts the user's part of the fix into words.
    pub(crate) fn worded(self, wording: &Wording) -> Self {
        let users_part = match &self.for_user {
            None => return self,
            Some(Fix::NameProject) => how_to_connect(wording),
            Some(fix) => fix.worded(wording),
        };
        Self::new(self.cause, format!("{} {users_part}", self.fix))
    }

    pub(crate) fn with_fix(&self) -> String {
        format!("Not done: {}.\nFix: {}.", self.cause, self.fix)
    }
}

/// Something that the caller sent, fit to be shown back.
pub(crate) fn quoted(sent: &str) -> String {
    format!("\"{}\"", redacted_line(sent, 120))
}

/// Redaction comes first, since a secret that is cut short may no longer look like one.
fn redacted_line(text: &str, most: usize) -> String {
    text::one_line(&mnemo_screen::redact(text), most)
}

pub(crate) fn how_to_connect(wording: &Wording) -> String {
    format!(
        "the user can connect it with {}",
        wording.of(Task::ConnectTo(None))
    )
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        mnemo_local::Error::from(error).into()
    }
}

impl From<mnemo_local::Error> for Refusal {
    fn from(error: mnemo_local::Error) -> Self {
        let is_fault = matches!(error.kind(), ErrorKind::Failed | ErrorKind::Denied);
        let fix = match error.fix().unwrap_or(Fix::Checkup) {
            fix @ Fix::NameProject => {
                let cause = "this checkout is not connected to a project, so it has only personal entries";
                return Self::new(cause, "use scope desk;").then_user(fix);
            }
            Fix::EnterArea => {
                return Self::new(
                    "this chat is in no area",
                    "use scope project, or leave scope out",
                );
            }
            Fix::Search => "find its key with memory_search".to_owned(),
            Fix::UseKey => "call again with one of these keys".to_owned(),
            Fix::SeeHistory(_) => "memory_search finds what is current; memory_undo with the receipt of a delete brings an entry back".to_owned(),
            Fix::ReadAgain(entry) => format!("read {entry} again with memory_read, then change what it says now with memory_edit"),
            Fix::ListReceipts => "copy the receipt from the result of the write, or use memory_edit or memory_delete".to_owned(),
            Fix::UndoTheUndo => "to bring the write back, call memory_undo with the receipt of the undo".to_owned(),
            Fix::NameSection => "name one agreement by its key, which memory_read shows; memory_write with type feedback adds one".to_owned(),
            fix @ Fix::Share(_) => return Self::new(error, "").then_user(fix),
            Fix::Advice(advice) if !is_fault => advice,
            fix => return Self::new(error, "try once more, then tell the user:").then_user(fix),
        };
        match error {
            mnemo_local::Error::Command(Error::Screen(refusal)) => Self::new(refusal, fix),
            error => Self::new(error, fix),
        }
    }
}
