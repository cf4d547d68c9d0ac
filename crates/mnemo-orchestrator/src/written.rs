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
    /// Whether the entry stays as it is: someone else brought what was undone too, or a repeated write only retired others.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stays: bool,
    /// Whether it is a proposal, which the team gets once another person has approved it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub proposed: bool,
    /// Whether it turned a proposal down, or withdrew one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rejected: bool,
    /// Why the write went to the personal space, and not to the team.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept_personal: Option<mnemo_screen::Matter>,
}

/// What a command wrote.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Effect {
    /// One entry was added or edited.
    Wrote(Box<Written>),
    /// The same user's last write of an entry said just this, so that write is given again.
    /// Whoever was cut off before the receipt can safely repeat themselves.
    Repeated(Box<Written>),
    /// An entry says this already, so nothing was stored. The receipt undoes nothing.
    AlreadyStored(Box<Written>),
    /// An edit would leave the entry with this key as it is.
    Unchanged(String),
    /// A command on any number of entries.
    Several(Report),
}

impl Effect {
    /// The code that undoes it, if there is anything to undo.
    pub fn receipt(&self) -> Option<Receipt> {
        match self {
            Self::Wrote(written) | Self::Repeated(written) => Some(written.receipt),
            Self::Several(report) => report.receipt,
            Self::AlreadyStored(_) | Self::Unchanged(_) => None,
        }
    }

    /// The writes that this receipt stands for.
    pub fn written(&self) -> &[Written] {
        match self {
            Self::Wrote(written) | Self::Repeated(written) => std::slice::from_ref(written),
            Self::Several(report) => &report.written,
            Self::AlreadyStored(_) | Self::Unchanged(_) => &[],
        }
    }

    /// The writes that did not land.
    pub fn held_back(&self) -> &[HeldBack] {
        match self {
            Self::Several(report) => &report.held_back,
            _ => &[],
        }
    }
}

impl From<Report> for Effect {
    fn from(report: Report) -> Self {
        Self::Several(report)
    }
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
