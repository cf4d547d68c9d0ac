//! What a writer should know beside the result of a command.

use mnemo_entry::Key;
use mnemo_host::{Task, Wording};
use mnemo_index::Row;
use mnemo_screen::Matter;

/// One remark on a command that was carried out. Match on it to offer your own button or tool;
/// [`worded`](Self::worded) gives a sentence for the rest.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Remark {
    /// A name in the command fits this entry too. It meant a nearer one, and left this one alone.
    PassedOver(Box<Row>),
    /// Where a remote still keeps the text that was taken out. Only a session knows of remotes.
    History(String),
    /// The entry with this key was meant for the team, and is personal because it holds this.
    KeptPersonal(Key, Matter),
    /// The write waits for another person's approval.
    Proposed,
    /// The write rests on the changes of the branch with this name.
    OnBranch(String),
    /// The text opens a `<private>` passage and does not close it, so the rest of it is not stored.
    UnclosedPrivate,
    /// Something that reads the same in every front end.
    Other(String),
}

impl Remark {
    /// The remark as a sentence, with a front end's words for each task in it.
    pub fn worded(&self, wording: &Wording) -> String {
        match self {
            Self::PassedOver(row) => format!(
                "that name also fits {}, which is unchanged",
                (row.key.as_ref()).map_or_else(|| row.id.to_string(), Key::to_string),
            ),
            Self::KeptPersonal(key, matter) => format!(
                "it holds {matter}, so it is personal; a person can share it with {}",
                wording.of(Task::Share(Some(&key.to_string())))
            ),
            Self::Proposed => format!(
                "it is a proposal: your own chats get it now, and the team's once another person has approved it with {}",
                wording.of(Task::Review)
            ),
            Self::OnBranch(name) => format!(
                "this rests on the branch {name}: it holds where that branch's changes are, and for everyone once they are merged; \
                 if it is true without them, edit the entry with holds set to everywhere"
            ),
            Self::UnclosedPrivate => {
                "a <private> is never closed, so everything after it was left out".to_owned()
            }
            Self::History(text) | Self::Other(text) => text.clone(),
        }
    }
}
