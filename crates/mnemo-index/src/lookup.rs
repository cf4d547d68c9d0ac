//! Picks entries by name, or by what they are tied to.

use mnemo_entry::links::alias;
use mnemo_entry::{Author, EntryId, Key, Surface};
use rusqlite::types::Value;

use crate::sql::{Conditions, author_values, is_author, json, text};

/// The entries that a [`Filter`](crate::Filter) starts from. An empty list picks none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Lookup {
    /// These entries.
    Ids(Vec<EntryId>),
    /// The entry with this key.
    Key(Key),
    /// The entries with exactly this title.
    Titled(String),
    /// The entries whose name, key, source file or title is, or once was, much like this.
    /// They are candidates: the caller decides which one is meant.
    Called(String),
    /// The sections of this page, or without one the entries that have no parent.
    ChildrenOf(Option<EntryId>),
    /// The entries with a resolved link to this one.
    LinkingTo(EntryId),
    /// The entries with a link whose target is written much like one of these names.
    LinkingToNames(Vec<String>),
    /// The tombstones whose place this entry took.
    ReplacedBy(EntryId),
    /// The entries that have a proposal. One that nobody has approved yet is a tombstone.
    UnderReview,
    /// Those that are marked as unreviewed, without the reader's own proposals.
    Unreviewed,
    /// The entries that were imported from this surface.
    ImportedFrom(Surface),
    /// This author's entries that `MEMORY.md` showed to every chat before their import.
    LoadedBy(Author),
    /// The entries that stop a command, on this branch or another.
    Rules,
    /// This subagent's own memory.
    OfSubagent(String),
}

const HAS_ALIAS: &str = "n IN (SELECT entry FROM aliases WHERE alias = ?)";

impl Lookup {
    pub(crate) fn add_to(&self, all: &mut Conditions) {
        let blob = |id: &EntryId| [Value::Blob(id.to_bytes().to_vec())];
        match self {
            Self::Ids(ids) => all.and("id IN (SELECT unhex(value) FROM json_each(?))", [json(ids)]),
            Self::Key(key) => all.and("number = ? AND key = ?", [key.number().into(), text(key)]),
            Self::Titled(title) => {
                // Titles have no SQL index, but aliases do.
                all.and(HAS_ALIAS, [alias(title).into()]);
                all.and("title = ?", [text(title)]);
            }
            Self::Called(name) => all.and(HAS_ALIAS, [alias(name).into()]),
            Self::ChildrenOf(None) => all.and("parent IS NULL", []),
            Self::ChildrenOf(Some(page)) => all.and("parent = ?", blob(page)),
            Self::LinkingTo(id) => {
                all.and("n IN (SELECT source FROM links WHERE target = ?)", blob(id))
            }
            Self::LinkingToNames(names) => {
                let aliases: Vec<String> = names.iter().map(|name| alias(name)).collect();
                let sql = "n IN (SELECT source FROM links WHERE target IN (SELECT value FROM json_each(?)))";
                all.and(sql, [json(&aliases)]);
            }
            Self::ReplacedBy(id) => all.and("successor = ?", blob(id)),
            Self::UnderReview => all.and("under_review", []),
            Self::Unreviewed => all.and("unreviewed AND NOT proposed", []),
            Self::ImportedFrom(surface) => all.and("surface = ?", [text(surface)]),
            Self::LoadedBy(author) => {
                all.and("loaded IS NOT NULL", []);
                all.and(&is_author("author"), author_values(author));
            }
            Self::Rules => all.and("id IN (SELECT id FROM stops)", []),
            Self::OfSubagent(name) => all.and("agent = ?", [text(name)]),
        }
    }
}
