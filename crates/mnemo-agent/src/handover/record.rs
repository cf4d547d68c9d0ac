//! [`Handover`].

use mnemo_entry::Timestamp;
use serde::{Deserialize, Serialize};

use super::failure::Failure;

/// Where one chat stopped. No text in it has a secret or a private passage.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Handover {
    /// What picks it among several.
    pub id: String,
    /// The agent, such as `claude`.
    pub agent: String,
    /// When the chat stopped.
    pub at: Timestamp,
    /// The branch. There is none outside git.
    pub branch: Option<String>,
    /// The task, as the user put it. Empty if no prompt named one.
    pub task: String,
    /// The agent's last message. Empty if the agent did not give it.
    pub last_message: String,
    /// The files that were edited, from the top of the checkout, the latest last. Another repository's have their whole path.
    pub files: Vec<String>,
    /// The last command that failed and has not passed since.
    pub failure: Option<Failure>,
}
