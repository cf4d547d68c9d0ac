//! What a revision means beside the one before it: who wrote its words, and whether it is news.

use mnemo_entry::{Author, Entry, EntryType, Ref};
use mnemo_wiki::{Action, Version};
use serde::{Deserialize, Serialize};

use crate::news::{Item, News};

/// What a row keeps, to compare the next revision with.
pub(crate) struct Credit {
    pub(crate) editor: Author,
    /// The hash of its last live words.
    pub(crate) words: Option<Ref>,
    /// While it is live, the hash of its words and of which chats they reach.
    pub(crate) meaning: Option<Ref>,
    /// Whether it is a working agreement or a rule about commands.
    pub(crate) is_agreement: bool,
    pub(crate) is_proposal: bool,
    pub(crate) waiting: Vec<Waiting>,
}

/// A proposal that nobody has answered.
#[derive(Serialize, Deserialize)]
pub(crate) struct Waiting {
    by: Author,
    /// What the entry would mean once it is approved. A removal has none.
    meaning: Option<Ref>,
}

impl Credit {
    pub(crate) fn of(version: &Version, before: Option<&Self>) -> Self {
        let entry = &version.entry;
        let words = entry.is_live().then(|| entry.words_hash());
        let earlier = before
            .and_then(|before| Some((before.words? == words.or(before.words)?, &before.editor)));
        let waiting = version.proposals.iter().filter(|it| it.rejected.is_none());
        let waiting = waiting.map(|it| Waiting {
            by: it.by.clone(),
            meaning: meaning(&it.entry),
        });
        Self {
            editor: earlier
                .filter(|_| words.is_none())
                .map_or_else(|| version.editor(earlier), |(_, editor)| editor)
                .clone(),
            words: words.or(before.and_then(|before| before.words)),
            meaning: meaning(entry),
            is_agreement: entry.is_live()
                && (entry.entry_type == Some(EntryType::Feedback) || !entry.commands().is_empty()),
            is_proposal: version.is_proposal,
            waiting: waiting.collect(),
        }
    }

    /// What `version` tells the authors of the proposals that it ends, and then everybody else.
    pub(crate) fn news(&self, version: &Version, before: Option<&Self>) -> Vec<Item> {
        let waiting = before.iter().flat_map(|before| &before.waiting);
        let answers = waiting.filter_map(|waiting| waiting.answer_in(version));
        answers.chain(self.change(version, before)).collect()
    }

    fn change(&self, version: &Version, before: Option<&Self>) -> Option<Item> {
        let change = &version.change;
        let by = match before {
            Some(before) if before.is_proposal && !self.is_proposal => return None,
            _ if self.is_proposal => version.changed_by.as_ref().unwrap_or(&change.actor),
            _ if self.meaning.is_none() => change.editor.as_ref().unwrap_or(&change.actor),
            Some(before) if before.words == self.words && change.action != Action::Merge => {
                &change.actor
            }
            _ => &self.editor,
        };
        let was_agreement = before.is_some_and(|before| before.is_agreement);
        let what = match (before.and_then(|before| before.meaning), self.meaning) {
            _ if self.is_agreement && !was_agreement => News::Added,
            _ if was_agreement && !self.is_agreement => News::Removed,
            (None, Some(_)) => News::Added,
            (Some(_), None) => News::Removed,
            (old, new) => (old != new).then_some(News::Changed)?,
        };
        Some(Item {
            what,
            by: by.clone(),
            to: None,
        })
    }
}

impl Waiting {
    /// What its author is told, if `version` ends it. A rejected proposal stays, and tells its own reason.
    fn answer_in(&self, version: &Version) -> Option<Item> {
        let change = &version.change;
        let is_own_write = change.seen.is_none() && change.actor.is(&self.by);
        if is_own_write || version.proposals.iter().any(|it| it.by.is(&self.by)) {
            return None;
        }
        let now = meaning(&version.entry);
        let (what, by) = match change.action {
            Action::Review if now.is_some() == self.meaning.is_some() => {
                (News::Approved, change.actor.clone())
            }
            // A sync brings several writes as the last one, whose writer need not be the one who approved.
            _ if now == self.meaning => (News::Approved, Author::new("a teammate", "")),
            _ => (News::Dropped, change.actor.clone()),
        };
        let to = Some(self.by.clone());
        Some(Item { what, by, to })
    }
}

fn meaning(entry: &Entry) -> Option<Ref> {
    entry.is_live().then(|| {
        let reach = (&entry.area, &entry.agent, entry.paths(), entry.commands());
        let (words, reach) = (entry.words_hash().to_bytes(), format!("{reach:?}"));
        Ref::derived(&[&words, reach.as_bytes()])
    })
}
