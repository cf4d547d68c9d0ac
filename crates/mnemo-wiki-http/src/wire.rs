//! The JSON that the client and the server exchange, beside the trait's own types.
//!
//! `{wiki}` is a project's key, or [`PERSONAL`]. Every route takes `Authorization: Bearer TOKEN`.
//!
//! | Route | Body | Answer |
//! |---|---|---|
//! | `GET /me` | | [`Me`] |
//! | `PUT /wikis/{wiki}` | | `WikiInfo`; makes a project that does not exist |
//! | `GET /wikis/{wiki}` | | `WikiInfo` |
//! | `GET /wikis/{wiki}/changes?cursor=` | | `Changes` |
//! | `GET /wikis/{wiki}/entries/{id}` | | `Version` or `null` |
//! | `GET /wikis/{wiki}/entries/{id}/history` | | `[Version]` |
//! | `POST /wikis/{wiki}/batches` | [`SentBatch`] | `[Outcome]` |
//! | `POST /wikis/{wiki}/review` | `{"review": WORD}` | The same, with what it reviews now |
//! | `POST /wikis/{wiki}/purge`, `…/purge/preview` | `{"text": TEXT}` | `PurgeReport` |
//! | `POST /agents/session/report` | [`StopReport`] | any JSON |

use mnemo_entry::{Author, ProjectKey, Timestamp};
use mnemo_wiki::{BatchId, Write};
use serde::{Deserialize, Serialize};

/// Stands for the caller's personal space in a route. No project can have this key.
pub const PERSONAL: &str = "me";
/// The largest body that either side takes, in bytes.
pub const MOST_BODY_BYTES: u64 = 32 << 20;
/// The code with which a personal space turns down an account that is not its member.
pub const NOT_A_MEMBER: &str = "errors.docs.personal_space_not_member";

/// A batch as it arrives. Nothing in it counts as screened.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SentBatch {
    /// Sending the same id again stores nothing twice.
    pub id: BatchId,
    /// The writes.
    pub writes: Vec<Write>,
}

/// The body of every answer that is not a success.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// A stable code, such as `errors.docs.personal_space_not_wiki`.
    pub error: String,
    /// The cause, for a person.
    pub message: String,
}

impl Problem {
    /// A problem with this code.
    pub fn new(error: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            error: error.into(),
            message: message.into(),
        }
    }
}

/// Whose token it is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Me {
    /// The account's name.
    pub name: String,
    /// Its role.
    pub role: String,
    /// The author that the server puts on its writes.
    pub author: Author,
}

impl Me {
    /// The account `name`.
    pub fn new(name: impl Into<String>, role: impl Into<String>, author: Author) -> Self {
        Self {
            name: name.into(),
            role: role.into(),
            author,
        }
    }
}

/// Whether Claude Code's auto memory is on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AutoMemory {
    /// It is on.
    On,
    /// It is off.
    Off,
}

/// What a Stop hook's completion check found. It names no file and no path.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StopReport {
    /// The project.
    pub project: ProjectKey,
    /// The chat.
    #[serde(default)]
    pub session: String,
    /// An opaque id of the memory folder. A later report with the same id replaces what an earlier one said was pending.
    #[serde(default)]
    pub checkout: String,
    /// Auto memory, as Claude Code reads it.
    pub auto_memory: AutoMemory,
    /// How many memory files are not in the wiki.
    #[serde(default)]
    pub pending_files: usize,
    /// When the check ran. A report may arrive much later.
    #[serde(default)]
    pub at: Option<Timestamp>,
}

impl StopReport {
    /// A report with nothing pending.
    pub fn new(project: ProjectKey, auto_memory: AutoMemory) -> Self {
        Self {
            project,
            session: String::new(),
            checkout: String::new(),
            auto_memory,
            pending_files: 0,
            at: None,
        }
    }
}
