//! What a revision means beside the one before it: who wrote its words, and whether it is news.

use mnemo_entry::{Author, EntryType, Ref, Space};
use mnemo_wiki::{Action, Version};

use crate::log::News;

/// What a row keeps in order to tell.
pub(crate) struct Credit {
    pub(crate) editor: Author,
    /// The hash of its last live words.
    pub(crate) words: Option<Ref>,
    /// For a working agreement or a rule about commands, the hash of those and of whom it reaches.
    pub(crate) rule: Option<Ref>,
    pub(crate) is_proposal: bool,
    pub(crate) is_live: bool,
}

impl Credit {
    pub(crate) fn of(version: &Version, space: Space, before: Option<&Self>) -> Self {
        let entry = &version.entry;
        let words = entry.is_live().then(|| entry.words_hash());
        let earlier = before
            .and_then(|before| Some((before.words? == words.or(before.words)?, &before.editor)));
        let commands = entry.commands();
        let is_rule = space == Space::Project
            && (entry.entry_type == Some(EntryType::Feedback) || !commands.is_empty());
        let reach = || {
            format!(
                "{:?} {:?} {:?} {commands:?}",
                entry.area,
                entry.agent,
                entry.paths()
            )
        };
        Self {
            editor: earlier
                .filter(|_| words.is_none())
                .map_or_else(|| version.editor(earlier), |(_, editor)| editor)
                .clone(),
            words: words.or(before.and_then(|before| before.words)),
            rule: words
                .filter(|_| is_rule)
                .map(|words| Ref::derived(&[&words.to_bytes(), reach().as_bytes()])),
            is_proposal: version.is_proposal,
            is_live: entry.is_live(),
        }
    }

    pub(crate) fn news<'a>(
        &'a self,
        version: &'a Version,
        before: Option<&Self>,
    ) -> Option<(News, &'a Author)> {
        let change = &version.change;
        let by = match before {
            Some(before) if before.is_proposal && !self.is_proposal => {
                return (!self.is_answer_to(before, version))
                    .then_some((News::Dropped, &change.actor));
            }
            _ if self.is_proposal => version.changed_by.as_ref().unwrap_or(&change.actor),
            _ if !version.entry.is_live() => change.editor.as_ref().unwrap_or(&change.actor),
            Some(before) if before.words == self.words && change.action != Action::Merge => {
                &change.actor
            }
            _ => &self.editor,
        };
        match (before.and_then(|before| before.rule), self.rule) {
            (None, Some(_)) => Some((News::Added, by)),
            (Some(_), None) => Some((News::Removed, by)),
            (old, new) => (old != new).then_some((News::Changed, by)),
        }
    }

    /// Whether `version` rejects or approves the reader's proposal, which `before` was.
    fn is_answer_to(&self, before: &Self, version: &Version) -> bool {
        let has_words = self.words == before.words || version.change.action == Action::Review;
        version.is_rejected || (self.is_live == before.is_live && (has_words || !self.is_live))
    }
}
