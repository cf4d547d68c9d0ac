//! What to do about an error, as a value that each front end words for itself.

use mnemo_host::{Task, Wording};

/// What ends an [`Error`](crate::Error). Match on it to offer your own tool, button or command;
/// [`worded`](Self::worded) gives a sentence for the rest.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fix {
    /// Connect the checkout, or name a project.
    NameProject,
    /// Search for the entry's key.
    Search,
    /// Name the entry by its key.
    UseKey,
    /// See in its history why the entry with this key left.
    SeeHistory(String),
    /// Read the entry with this key again, and build on what it says now.
    ReadAgain(String),
    /// Look the receipt up.
    ListReceipts,
    /// Undo the undo.
    UndoTheUndo,
    /// Work in an area, or choose another layer.
    EnterArea,
    /// Add a section to Working agreements instead.
    AddAgreement,
    /// Name one section of Working agreements.
    NameSection,
    /// File it as a personal entry of its own.
    AddPersonal,
    /// First move the entry with this key to the personal space.
    MakePersonal(String),
    /// First give the entry with this key a type that may be shared.
    ChangeType(String),
    /// Keep the team's entry, or first share the personal one.
    #[non_exhaustive]
    KeepOrShare {
        /// The key of the team's entry.
        team: String,
        /// The key of the personal one.
        personal: String,
    },
    /// First end the entry's conflict.
    Resolve,
    /// Look for the entries that have a conflict.
    ListConflicts,
    /// Run the checkup, which finds the cause.
    Checkup,
    /// Leave the private text out, or have a person share it.
    Share(Share),
    /// Something to do that is the same in every front end.
    Advice(String),
}

/// How a person shares a text that holds a private matter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Share {
    /// By the same edit of the entry with this key, with [`Edit::share`](crate::Edit::share).
    Edit(String),
    /// By [`Command::UndoAndShare`](crate::Command::UndoAndShare) of this receipt.
    Undo(String),
    /// By the same move, without an agent.
    Move,
}

impl Fix {
    /// The fix as a sentence, with a front end's words for each task in it.
    pub fn worded(&self, wording: &Wording) -> String {
        let words = |task| wording.of(task);
        match self {
            Self::NameProject => format!(
                "run {} in the checkout, or pass --project KEY",
                words(Task::ConnectTo(None))
            ),
            Self::Search => format!("{} finds an entry's key", words(Task::Search)),
            Self::UseKey => "name it by its key".to_owned(),
            Self::SeeHistory(key) | Self::ReadAgain(key) => {
                format!(
                    "{} shows each change and the receipt that undoes it",
                    words(Task::History(key))
                )
            }
            Self::ListReceipts => format!("{} lists them", words(Task::ListReceipts)),
            Self::UndoTheUndo => "to bring the write back, undo the receipt of the undo".to_owned(),
            Self::EnterArea => {
                "set MNEMO_AREA, or work in a folder that .mnemo.json gives to an area".to_owned()
            }
            Self::AddAgreement => format!("add to it with {}", words(Task::AddAgreement)),
            Self::NameSection => "name one agreement by its key".to_owned(),
            Self::AddPersonal => {
                format!("file it with {}, which keeps it personal", words(Task::Add))
            }
            Self::MakePersonal(key) => format!("first run {}", words(Task::MakePersonal(key))),
            Self::ChangeType(key) => format!(
                "if it is about the project, run {} first",
                words(Task::MakeProjectFact(key))
            ),
            Self::KeepOrShare { team, personal } => {
                format!(
                    "keep {team} instead, or first run {}",
                    words(Task::Share(Some(personal)))
                )
            }
            Self::Resolve => format!("first pick one with {}", words(Task::Resolve)),
            Self::ListConflicts => format!(
                "{} lists the entries with a conflict",
                words(Task::ListConflicts)
            ),
            Self::Share(Share::Edit(key)) => format!(
                "leave that out, and file it as a personal entry of its own (scope desk); a person can share it anyway, with {}",
                words(Task::ShareEdit(key))
            ),
            Self::Share(Share::Undo(receipt)) => format!(
                "a person can share it with {}",
                words(Task::ShareUndo(receipt))
            ),
            Self::Share(Share::Move) => {
                "a person can run this in a terminal of their own".to_owned()
            }
            Self::Checkup => format!("run {}", words(Task::Checkup)),
            Self::Advice(advice) => advice.clone(),
        }
    }
}
