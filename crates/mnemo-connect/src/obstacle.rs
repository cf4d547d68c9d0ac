//! What keeps a chat from the wiki or its tools.

use mnemo_settings::{Origin, Scope};
use serde::Serialize;

/// Why chats here get less than the wiki and its tools.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Obstacle {
    /// What sort it is.
    pub cause: Cause,
    /// What a chat does without.
    pub lack: Lack,
    /// The file or URL that it is about.
    pub place: String,
    /// What is wrong.
    pub problem: String,
    /// What ends it.
    pub fix: String,
}

/// The sorts of [`Obstacle`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    /// A setting turns the hooks or the tools away. mnemo cannot change that.
    Setting,
    /// The local settings file also counts for people or checkouts that have no mnemo.
    SharedFile,
    /// They are not registered.
    Missing,
    /// Their binary is not there.
    Moved,
    /// A file that decides this cannot be read.
    Damaged,
    /// The wiki is not on this machine, or not joined to the team's.
    NoWiki,
    /// The data folder that the memory folder was imported into is gone, and the archive is left.
    Lost,
}

/// What an [`Obstacle`] keeps from a chat.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Lack {
    /// The brief, or some of its entries.
    Brief,
    /// Writing with the tools.
    Tools,
}

impl Obstacle {
    /// An obstacle with these fields.
    pub fn new(
        cause: Cause,
        lack: Lack,
        place: impl Into<String>,
        problem: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            cause,
            lack,
            place: place.into(),
            problem: problem.into(),
            fix: fix.into(),
        }
    }

    pub(crate) fn of_setting(origin: &Origin, lack: Lack, problem: String) -> Self {
        Self::new(
            Cause::Setting,
            lack,
            origin.path.as_str(),
            problem,
            how_to_remove_setting(origin.scope),
        )
    }
}

impl std::fmt::Display for Obstacle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({}); {}", self.problem, self.place, self.fix)
    }
}

/// How to be rid of a setting in a file of this scope.
pub fn how_to_remove_setting(scope: Scope) -> &'static str {
    match scope {
        Scope::Managed => "ask whoever manages this machine to take it out",
        _ => "take it out of that file",
    }
}
