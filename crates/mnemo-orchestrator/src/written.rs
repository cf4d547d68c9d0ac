//! What a write answers.

use mnemo_entry::{Area, EntryId, Form, Key, Space, State};
use mnemo_wiki::{Action, Receipt, Revision};
use serde::Serialize;

use crate::Layer;

/// One write that landed.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Written {
    /// The code that undoes it.
    pub receipt: Receipt,
    /// What it did.
    pub action: Action,
    /// The entry.
    pub id: EntryId,
    /// Its key.
    pub key: Option<Key>,
    /// Its name; empty if it left the wiki.
    pub name: String,
    /// Its title; the last one if it left the wiki.
    pub title: String,
    /// Its form.
    pub form: Form,
    /// Its space.
    pub space: Space,
    /// Its layer.
    pub layer: Layer,
    /// Its area.
    pub area: Option<Area>,
    /// Whether it is live now.
    pub state: State,
    /// Its new revision.
    pub revision: Revision,
    /// Its file, or the one it had. Left out of an import's and other long reports.
    pub path: Option<String>,
    /// Whether a `<private>` passage was taken out first.
    pub removed_private: bool,
    /// Whether that passage was never closed, and so ran to the end of the text.
    pub unclosed_private: bool,
}

/// A write that did not land, while the others of its command did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct HeldBack {
    /// The entry.
    pub id: EntryId,
    /// Its key, if it has one yet.
    pub key: Option<Key>,
    /// Why.
    pub reason: String,
}

/// What a command on several entries did.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Report {
    /// The code that undoes all of it, if anything was written.
    pub receipt: Option<Receipt>,
    /// The writes that landed.
    pub written: Vec<Written>,
    /// Those that did not.
    pub held_back: Vec<HeldBack>,
}
