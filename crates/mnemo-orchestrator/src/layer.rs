//! The three layers of the memory.

use mnemo_entry::{Area, ParseError, Space, words};

words! {
    /// Which chats see an entry.
    #[non_exhaustive]
    Layer, "a scope: desk, project or area", {
        /// The personal space: this user's chats.
        Desk = "desk",
        /// The project's wiki: every chat in the project.
        Project = "project",
        /// A part of the project's wiki: the chats in that area.
        Area = "area",
    }
}

impl Layer {
    /// The layer of an entry in `space` that has this area.
    pub fn of(space: Space, area: Option<&Area>) -> Self {
        match (space, area) {
            (Space::Personal, _) => Self::Desk,
            (Space::Project, None) => Self::Project,
            (Space::Project, Some(_)) => Self::Area,
        }
    }

    /// The space that holds the layer.
    pub fn space(self) -> Space {
        if self == Self::Desk {
            Space::Personal
        } else {
            Space::Project
        }
    }
}

/// Where an entry moves to.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Destination {
    /// The project's wiki, outside any area.
    Project,
    /// An area of the project's wiki.
    Area(Area),
    /// The personal space, showing in this project only.
    Personal,
    /// The personal space, showing in every project.
    Desk,
}

impl Destination {
    /// The space that it is in.
    pub fn space(&self) -> Space {
        match self {
            Self::Project | Self::Area(_) => Space::Project,
            Self::Personal | Self::Desk => Space::Personal,
        }
    }
}
