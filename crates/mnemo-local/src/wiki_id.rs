//! [`WikiId`]: which of a user's wikis is meant.

use mnemo_entry::{ProjectKey, Space};

/// One of the wikis on this machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WikiId<'a> {
    /// The wiki of this project. A shared wiki is one too.
    Project(&'a ProjectKey),
    /// The personal space of the active profile.
    Desk,
}

impl<'a> WikiId<'a> {
    /// The wiki of `project`, or the desk without one.
    pub fn of(project: Option<&'a ProjectKey>) -> Self {
        project.map_or(Self::Desk, Self::Project)
    }

    /// Its project, unless it is the desk.
    pub fn project(self) -> Option<&'a ProjectKey> {
        match self {
            Self::Project(project) => Some(project),
            Self::Desk => None,
        }
    }

    /// The space that its entries are in.
    pub fn space(self) -> Space {
        match self {
            Self::Project(_) => Space::Project,
            Self::Desk => Space::Personal,
        }
    }
}
