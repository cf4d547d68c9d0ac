//! Who wrote a revision, why, and the code that undoes it.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use mnemo_entry::{Author, EntryId, ParseError, Timestamp, hex_id, serde_as_text, words};
use serde::{Deserialize, Serialize};

hex_id! {
    /// A server's proof of who made a write. Only that server can read it.
    Seal, 32, "", "a seal"
}

hex_id! {
    /// The random code that all writes of one command share, in both spaces.
    Code, 6, "", "a receipt code"
}

/// What `knowledge undo` takes: `3fa9c41b07de-2` for one write, `3fa9c41b07de` for all of a command's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Receipt {
    /// The command.
    pub code: Code,
    /// Which of its writes, from 1. Revisions that stand or fall together share a number.
    pub item: Option<u32>,
}

impl Receipt {
    /// The receipt of one write among several.
    pub fn item(code: Code, item: u32) -> Self {
        Self {
            code,
            item: Some(item),
        }
    }

    /// Whether undoing this receipt undoes the write that has `other`.
    pub fn covers(self, other: Self) -> bool {
        self.code == other.code && (self.item.is_none() || self.item == other.item)
    }
}

impl From<Code> for Receipt {
    fn from(code: Code) -> Self {
        Self { code, item: None }
    }
}

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.item {
            Some(item) => f.pad(&format!("{}-{item}", self.code)),
            None => self.code.fmt(f),
        }
    }
}

impl FromStr for Receipt {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let invalid = || ParseError::new(text, "a receipt code");
        let (code, item) = match text.trim().split_once('-') {
            Some((code, item)) => (code, Some(item.parse().map_err(|_| invalid())?)),
            None => (text.trim(), None),
        };
        Ok(Self {
            code: code.parse().map_err(|_| invalid())?,
            item,
        })
    }
}

serde_as_text!(Receipt);

words! {
    /// What a write did, as the audit log names it.
    #[non_exhaustive]
    Action, "an audit action", {
        /// A file became an entry.
        Import = "knowledge.import",
        /// A new entry.
        Add = "knowledge.add",
        /// A change through mnemo.
        Edit = "knowledge.edit",
        /// A change that someone made to the page itself.
        HandEdit = "knowledge.hand_edit",
        /// The entry was deleted.
        Delete = "knowledge.delete",
        /// The entry changed space or area.
        Move = "knowledge.move",
        /// The entry was pinned or unpinned.
        Pin = "knowledge.pin",
        /// Someone gave a verdict that the entry stays as it is.
        Keep = "knowledge.keep",
        /// A newer entry took this one's place.
        Supersede = "knowledge.supersede",
        /// An earlier write was taken back.
        Undo = "knowledge.undo",
        /// Two edits were merged, or kept side by side.
        Merge = "knowledge.merge",
        /// The entry took another key or name, because a teammate's had it first.
        Rename = "knowledge.rename",
        /// Policy text was accepted as fact, or a proposal was approved. An older mnemo records every answer so.
        Review = "knowledge.review",
        /// A proposal was turned down.
        Reject = "knowledge.reject",
        /// A proposal was taken back by its author.
        Withdraw = "knowledge.withdraw",
        /// A version for a branch was merged, kept or dropped, or a text was made one.
        Branch = "knowledge.branch",
        /// Auto memory went off while a local write was pending.
        LocalOff = "knowledge.local_off",
        /// A text was taken out of every revision.
        Purge = "knowledge.purge",
        /// A new page.
        PageCreate = "page.create",
        /// A new section of a page.
        AppendSection = "page.append_section",
        /// An action that a later version of mnemo recorded.
        Other = "other",
    }
}

impl Action {
    /// Whether it approves, rejects or withdraws a proposal.
    pub fn is_answer(self) -> bool {
        matches!(self, Self::Review | Self::Reject | Self::Withdraw)
    }
}

/// The record of one write.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// The code that undoes it.
    pub receipt: Receipt,
    /// What it did.
    #[serde(deserialize_with = "known_or_other")]
    pub action: Action,
    /// Who wrote.
    pub actor: Author,
    /// When.
    pub at: Timestamp,
    /// For an undo, the write that it took back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undoes: Option<Receipt>,
    /// For a write that a sync carried: the writes of the entry that it replaces, the one that it
    /// was made on first. Without it, the write was made on the revision before it in this wiki.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<Vec<Receipt>>,
    /// With `seen`, all claims that stand after it. Without, those that it adds beside its action's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    /// What lets a server that has lost the write take it back under its writer's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seal: Option<Seal>,
    /// The coding agent through which the actor wrote, such as `codex`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    /// Who last changed the entry's words, where the revisions in this wiki would not tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub editor: Option<Author>,
    /// For the event that records a purge, the writes that had the text.
    #[serde(default, skip_serializing_if = "PurgeRecord::is_empty")]
    pub purged: PurgeRecord,
}

impl Change {
    /// A write that undoes none.
    pub fn new(receipt: Receipt, action: Action, actor: Author, at: Timestamp) -> Self {
        Self {
            receipt,
            action,
            actor,
            at,
            undoes: None,
            seen: None,
            claims: Vec::new(),
            seal: None,
            via: None,
            editor: None,
            purged: PurgeRecord::new(),
        }
    }

    /// The actor, and their agent if one wrote.
    pub fn writer(&self) -> String {
        let via = self
            .via
            .as_ref()
            .map(|agent| format!(" via {}", mnemo_entry::text::one_line(agent, 40)));
        format!("{}{}", self.actor, via.unwrap_or_default())
    }

    /// Whether this can be an entry's first write.
    pub fn begins(&self) -> bool {
        use Action::{Add, AppendSection, HandEdit, Import, Merge, Move, PageCreate};
        self.seen.as_ref().is_none_or(Vec::is_empty)
            && matches!(
                self.action,
                Add | AppendSection | HandEdit | Import | Merge | Move | PageCreate
            )
    }
}

fn known_or_other<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Action, D::Error> {
    Ok(Action::parse(&String::deserialize(deserializer)?).unwrap_or(Action::Other))
}

/// What a wiki keeps of a purge: for each entry, the writes that had the text. It names them by
/// their receipts, which are random, since a [`Revision`](crate::Revision) is a hash of content.
pub type PurgeRecord = BTreeMap<EntryId, Vec<Receipt>>;

/// One write's reliance on an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Claim {
    /// The write.
    pub by: Receipt,
    /// What it relied on the entry for.
    pub ground: Ground,
    /// For [`Ground::Successor`], the entry that was retired.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of: Option<EntryId>,
}

/// The sorts of [`Claim`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ground {
    /// It wrote the words.
    Text,
    /// It stands for a file, which may be archived by now. Each importer has a claim of their own.
    Import,
    /// A copy elsewhere was given up for it.
    Move,
    /// It chose these words in a conflict.
    Pick,
    /// Another entry was retired for it. This claim brings that one back, and does not keep this one.
    Successor,
    /// A ground that a later version of mnemo recorded.
    #[serde(other)]
    Other,
}

impl Claim {
    /// The claim of the write `by`.
    pub fn new(by: Receipt, ground: Ground) -> Self {
        Self {
            by,
            ground,
            of: None,
        }
    }

    /// The claim of the write `by`, which retired the entry `of` for this one.
    pub fn successor(by: Receipt, of: EntryId) -> Self {
        Self {
            by,
            ground: Ground::Successor,
            of: Some(of),
        }
    }
}
