//! An entry at one revision.

use mnemo_entry::Author;
use mnemo_entry::{Entry, ParseError, Proposal, hex_id};
use serde::{Deserialize, Serialize};

use crate::{Action, Change};

hex_id! {
    /// Names one state of an entry in one wiki. It is a hash of content and parents, and has no order.
    Revision, 16, "", "a revision"
}

impl Revision {
    /// The revision of `entry` when it follows `parents`.
    pub fn of(entry: &Entry, parents: &[Revision]) -> Self {
        let content = serde_json::to_vec(entry).unwrap_or_default();
        let parents: Vec<u8> = parents
            .iter()
            .flat_map(|parent| parent.to_bytes())
            .collect();
        Self::derived(&[&content, &parents])
    }

    /// The first eight digits, for messages.
    pub fn short(self) -> String {
        format!("{self:.8}")
    }
}

/// An entry as one write left it. Reads return plain text: screen it again before writing it anywhere.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Version {
    /// This revision.
    pub revision: Revision,
    /// The revision that it replaced; none for the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parents: Vec<Revision>,
    /// The write.
    pub change: Change,
    /// The entry, or its tombstone.
    pub entry: Entry,
    /// In an [`AsSeenBy`](crate::AsSeenBy): everyone's proposals, each with the entry as its author reads it.
    #[serde(skip)]
    pub proposals: Vec<Proposal>,
    /// In the same: whether `entry` is the reader's own proposal, and not what the team has approved.
    #[serde(skip)]
    pub is_proposal: bool,
    /// For the reader's own proposal: whose doing it is if this revision makes it read differently.
    #[serde(skip)]
    pub changed_by: Option<Author>,
}

impl Version {
    /// An imported entry as its file had it, if `history` goes back that far.
    pub fn as_imported(history: &[Self]) -> Option<&Entry> {
        let is_bare = |Self { entry, change, .. }: &&Self| {
            matches!(change.action, Action::Import | Action::Move)
                && entry.import_ref().is_some()
                && entry.created == entry.updated
        };
        Some(&history.iter().find(is_bare)?.entry)
    }

    /// In an [`AsSeenBy`](crate::AsSeenBy): the proposal that this write made or changed.
    pub fn proposed(&self) -> Option<&Proposal> {
        let mut waiting = self.proposals.iter().filter(|it| it.rejected.is_none());
        waiting.find(|it| it.at == self.change.at && it.by.is(&self.change.actor))
    }

    /// Who last changed the words of this live revision. `before` says whether the live one before it
    /// had the same words, and who had written those.
    pub fn editor<'a>(&'a self, before: Option<(bool, &'a Author)>) -> &'a Author {
        let change = &self.change;
        let is_synced_edit = change.seen.as_ref().is_some_and(|seen| !seen.is_empty())
            && matches!(
                change.action,
                Action::Edit | Action::HandEdit | Action::Merge
            );
        change.editor.as_ref().unwrap_or(match before {
            Some((true, editor)) => editor,
            None if !is_synced_edit => &self.entry.author,
            _ => &change.actor,
        })
    }

    /// Who last changed the words in this history of one entry, if it was ever live.
    pub fn last_editor<'a>(history: impl IntoIterator<Item = &'a Self>) -> Option<&'a Author> {
        let live = history
            .into_iter()
            .filter(|version| version.entry.is_live());
        let last = live.fold(None, |before: Option<(&Entry, &Author)>, version| {
            let before = before.map(|(entry, editor)| (entry.same_words(&version.entry), editor));
            Some((&version.entry, version.editor(before)))
        });
        last.map(|(_, editor)| editor)
    }

    /// `entry` as the revision after `parent`.
    pub fn new(entry: Entry, parent: Option<Revision>, change: Change) -> Self {
        let parents = Vec::from_iter(parent);
        Self {
            revision: Revision::of(&entry, &parents),
            parents,
            change,
            entry,
            proposals: Vec::new(),
            is_proposal: false,
            changed_by: None,
        }
    }
}
