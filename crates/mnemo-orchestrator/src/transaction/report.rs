//! How a write that has landed is reported.

use mnemo_entry::{Area, Entry, EntryId, Space};
use mnemo_screen::Screened;
use mnemo_wiki::{Outcome as WriteResult, Version, WikiClient, Write};

use crate::{Error, Layer, Memory, Written};

/// How a report names an entry, and where it says that the entry is.
pub(super) struct Place {
    title: String,
    area: Option<Area>,
    path: Option<String>,
}

impl Place {
    pub(super) fn of(entry: &Entry, path: Option<String>) -> Self {
        Self {
            title: entry.title.clone(),
            area: entry.area.clone(),
            path,
        }
    }
}

/// Where `stored` is. Its path is looked up only if a `wiki` is given.
pub(super) fn place_of(stored: &Entry, sent: &Write, wiki: Option<&dyn WikiClient>) -> Place {
    if stored.is_live() {
        return Place::of(stored, wiki.and_then(|wiki| wiki.locate(stored)));
    }
    // A stored tombstone has no title.
    Place {
        title: sent.entry.title.clone(),
        ..Place::of(stored, None)
    }
}

pub(super) fn written(
    space: Space,
    version: Version,
    sent: Option<&Screened<Write>>,
    Place { title, area, path }: Place,
) -> Written {
    // A pin or an answer takes effect at once, even beside the writer's own proposal.
    let proposed = version.is_proposal && version.proposed().is_some();
    Written {
        receipt: version.change.receipt,
        action: version.change.action,
        id: version.entry.id,
        key: version.entry.key,
        name: version.entry.name,
        title,
        form: version.entry.form,
        space,
        layer: Layer::of(space, area.as_ref()),
        shared: None,
        area,
        state: version.entry.state,
        revision: version.revision,
        path,
        removed_private: sent.is_some_and(Screened::removed_private),
        unclosed_private: sent.is_some_and(Screened::unclosed),
        stays: false,
        proposed,
        rejected: false,
        branch: None,
        kept_personal: None,
    }
}

impl Written {
    /// Reports the one state that the write was for, and not the entry's page.
    pub(super) fn show(&mut self, state: &Entry) {
        self.state = state.state;
        if !state.title.is_empty() {
            self.title = mnemo_entry::text::one_line(&state.title, usize::MAX);
        }
    }
}

impl Memory {
    /// The write is durable already, so a failure here only leaves the work to the next reader.
    pub(crate) fn index_soon(&self) {
        self.expect_changes();
        if let Err(error) = self.level() {
            tracing::debug!("the index is behind: {error}");
        }
    }

    /// Why a write did not land.
    pub(crate) fn explain(&self, space: Space, id: EntryId, outcome: WriteResult) -> Error {
        match outcome {
            WriteResult::Refused(reason) => Error::refused(
                format!("the wiki refused it: {reason}"),
                "change what it names and try again",
            ),
            WriteResult::Failed(reason) => Error::refused(
                format!("the wiki could not store it: {reason}"),
                "try again",
            ),
            _ => match self.get(space, id) {
                Ok(Some(found)) => found.changed(),
                Ok(None) => Error::NotFound(id.to_string()),
                Err(error) => error,
            },
        }
    }
}
