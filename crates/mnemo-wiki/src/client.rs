//! What every back end implements.

use mnemo_entry::{Entry, EntryId, ProjectKey, Space};
use serde::{Deserialize, Serialize};

use crate::{Batch, Outcome, Purge, PurgeReport, Version, WikiError};

/// One space of a wiki: a project's, or one user's personal space.
///
/// The trait is synchronous and object-safe. Every method may be called from several threads.
pub trait WikiClient: Send + Sync {
    /// Says which space this is.
    fn info(&self) -> Result<WikiInfo, WikiError>;

    /// Gives one page of the revisions written after `cursor`, oldest first, tombstones included.
    /// Without a cursor it starts at the first one.
    ///
    /// A cursor that the wiki does not know (it was restored, rewritten or replaced) is no error:
    /// the page then starts at the first revision and has [`Changes::reset`] set.
    fn changes(&self, cursor: Option<&Cursor>) -> Result<Changes, WikiError>;

    /// Gives an entry's current revision, which may be a tombstone, or `None` for an unknown id.
    fn get(&self, id: EntryId) -> Result<Option<Version>, WikiError>;

    /// Gives all of an entry's revisions, oldest first; none for an unknown id.
    fn history(&self, id: EntryId) -> Result<Vec<Version>, WikiError>;

    /// Stores a batch by the rules of [`stage`](crate::stage), and answers write by write, in order.
    /// What it reports as applied is durable.
    ///
    /// Sending a batch again, as after a lost answer, stores nothing twice, and reports the writes
    /// that landed the first time as applied. On an error, some writes may have landed.
    fn apply(&self, batch: &Batch) -> Result<Vec<Outcome>, WikiError>;

    /// Looks for changes that were made behind this handle's back, such as hand-edited files or
    /// pushed commits, so that [`changes`](Self::changes) has them. Returns what it had to leave out.
    fn refresh(&self) -> Result<Vec<Notice>, WikiError> {
        Ok(Vec::new())
    }

    /// Takes texts out of every revision by the rules of [`Purge::rewrite`], and out of whatever else
    /// the wiki keeps. Earlier cursors are void afterwards. If it is cut short, call it again.
    fn purge(&self, _purge: &Purge) -> Result<PurgeReport, WikiError> {
        Err(WikiError::Invalid {
            place: self.info()?.location,
            reason: "its back end cannot purge; take the text out with that wiki's own tools"
                .to_owned(),
        })
    }

    /// Where a person finds this live entry, as a path or URL, if anywhere.
    fn locate(&self, _entry: &Entry) -> Option<String> {
        None
    }
}

/// Which space a [`WikiClient`] holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WikiInfo {
    /// The project, or `None` for a personal space.
    pub project: Option<ProjectKey>,
    /// Where the wiki is, for messages: a folder or a URL without credentials.
    pub location: String,
}

impl WikiInfo {
    /// The wiki of `project` (a personal space without one) at `location`.
    pub fn new(project: Option<ProjectKey>, location: impl Into<String>) -> Self {
        Self {
            project,
            location: location.into(),
        }
    }

    /// Project or personal.
    pub fn space(&self) -> Space {
        if self.project.is_some() {
            Space::Project
        } else {
            Space::Personal
        }
    }
}

/// A place in a wiki's changes. Only the wiki that gave it knows what it means.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Cursor(String);

impl Cursor {
    /// A cursor with this text.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// The text, to store or send.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// One page of [`WikiClient::changes`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Changes {
    /// The revisions, oldest first.
    pub versions: Vec<Version>,
    /// Where the next page starts. It stays the same while nothing is written.
    pub cursor: Cursor,
    /// Whether another page follows now.
    pub more: bool,
    /// Whether the reader must forget what it had from this wiki before taking this page.
    pub reset: bool,
}

impl Changes {
    /// A page that ends at `cursor`.
    pub fn new(versions: Vec<Version>, cursor: Cursor, more: bool) -> Self {
        Self {
            versions,
            cursor,
            more,
            reset: false,
        }
    }

    /// Sets [`reset`](Self::reset).
    #[must_use]
    pub fn with_reset(self, reset: bool) -> Self {
        Self { reset, ..self }
    }
}

/// Something in a wiki that was left out, and that a person should look at.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Notice {
    /// The file or page.
    pub place: String,
    /// The cause and the fix. It never quotes a secret.
    pub message: String,
}

impl Notice {
    /// A notice about `place`.
    pub fn new(place: impl Into<String>, message: impl Into<String>) -> Self {
        let place = mnemo_screen::redact(&place.into()).into_owned();
        Self {
            place,
            message: message.into(),
        }
    }
}

impl std::fmt::Display for Notice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.place, self.message)
    }
}

/// Hands every page of changes after `cursor` to `each`, and returns the last cursor.
pub fn follow<E: From<WikiError>>(
    wiki: &dyn WikiClient,
    cursor: Option<&Cursor>,
    mut each: impl FnMut(Changes) -> Result<(), E>,
) -> Result<Cursor, E> {
    let mut cursor = cursor.cloned();
    loop {
        let page = wiki.changes(cursor.as_ref())?;
        let (next, more) = (page.cursor.clone(), page.more);
        // A back end that promises more without moving would keep us here for ever.
        let stuck = cursor.as_ref() == Some(&next);
        each(page)?;
        if !more || stuck {
            return Ok(next);
        }
        cursor = Some(next);
    }
}
