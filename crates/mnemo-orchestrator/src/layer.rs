//! The layers of the memory.

use mnemo_entry::{Area, ParseError, ProjectKey, Space, words};
use mnemo_index::{Areas, Filter, Row};

words! {
    /// Which chats see an entry.
    #[non_exhaustive]
    Layer, "a scope: desk, project, area or shared", {
        /// The personal space: this user's chats.
        Desk = "desk",
        /// The project's wiki: every chat in the project.
        Project = "project",
        /// A part of the project's wiki: the chats in that area.
        Area = "area",
        /// A shared wiki: the chats in every project that names it.
        Shared = "shared",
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

    /// What a sentence calls it. `desk` is only the value of a flag or a field.
    pub fn name(self) -> &'static str {
        match self {
            Self::Desk => "personal",
            other => other.as_str(),
        }
    }

    /// The layer of a listed entry.
    pub fn of_row(row: &Row) -> Self {
        match row.shared {
            Some(_) => Self::Shared,
            None => Self::of(row.space, row.area.as_ref()),
        }
    }

    /// Lets only the entries of this layer through `filter`.
    pub fn narrow(self, filter: &mut Filter) {
        (filter.space, filter.shared) = (Some(self.space()), Some(self == Self::Shared));
        match (self, &filter.areas) {
            (Self::Project, Areas::All) => filter.areas = Areas::Visible(None),
            (Self::Area, Areas::All) => filter.areas = Areas::Others(None),
            _ => {}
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
    /// The shared wiki with this key, or the only one.
    Shared(Option<ProjectKey>),
    /// The personal space, showing in this project only.
    Personal,
    /// The personal space, showing in every project.
    Desk,
}

impl Destination {
    /// The space that it is in.
    pub fn space(&self) -> Space {
        match self {
            Self::Project | Self::Area(_) | Self::Shared(_) => Space::Project,
            Self::Personal | Self::Desk => Space::Personal,
        }
    }
}
