//! Which sentences of which entries a context holds already.
//!
//! Sentences are remembered, not passages, because an edit moves the cuts between the passages that follow it.

use std::collections::BTreeSet;

use mnemo_entry::{EntryId, Timestamp};
use mnemo_index::{Row, Topic};
use mnemo_local::Dated;
use serde::{Deserialize, Serialize};

/// What is left of [`Context::recent_units`] after a prompt, in percent.
const KEPT_AT_PROMPT: usize = 90;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Context {
    pub(super) entries: Vec<Known>,
    pub(super) topic: Topic,
    /// How much it was told beside its brief.
    pub(super) units: usize,
    /// The same, fading with each prompt.
    pub(super) recent_units: usize,
    /// The wikis' state when `entries` were last compared with them.
    pub(super) checked: String,
    /// The entries that it knows to be removed. On another branch they may hold again.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) removed: BTreeSet<EntryId>,
    /// The other projects, and their areas, whose agreements it was told.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) visited: BTreeSet<String>,
}

/// An entry of which the context has some text.
#[derive(Serialize, Deserialize)]
pub(super) struct Known {
    pub(super) id: EntryId,
    pub(super) updated: Timestamp,
    /// The hashes of all its sentences, in order; `None` if the brief had it whole.
    pub(super) sentences: Option<Vec<u32>>,
    /// Those that were told.
    pub(super) told: BTreeSet<u32>,
    /// The entries that it was told say otherwise.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) disputed_by: Vec<EntryId>,
}

impl Known {
    pub(super) fn has(&self, passage: &str) -> bool {
        self.sentences.is_none() || sentences(passage).all(|(_, hash)| self.told.contains(&hash))
    }
}

impl Context {
    /// Starts again with a brief that has these entries whole. The topic outlasts a compaction.
    pub(super) fn begin<'a>(&mut self, whole: impl Iterator<Item = &'a Dated>) {
        *self = Self {
            topic: std::mem::take(&mut self.topic),
            ..Self::default()
        };
        self.learn_whole(whole);
    }

    pub(super) fn learn_whole<'a>(&mut self, whole: impl Iterator<Item = &'a Dated>) {
        for entry in whole {
            self.forget(entry.id);
            self.entries.push(Known {
                id: entry.id,
                updated: entry.updated,
                sentences: None,
                told: BTreeSet::new(),
                disputed_by: Vec::new(),
            });
        }
    }

    pub(super) fn next_prompt(&mut self, topic: Topic) {
        self.topic.follow(topic);
        self.recent_units = self.recent_units.saturating_mul(KEPT_AT_PROMPT) / 100;
    }

    pub(super) fn known(&self, id: EntryId) -> Option<&Known> {
        self.entries.iter().find(|known| known.id == id)
    }

    /// Records that it has these `passages` of the entry, whose whole text is now `text`.
    pub(super) fn learn<'a>(
        &mut self,
        row: &Row,
        text: &str,
        passages: impl IntoIterator<Item = &'a str>,
    ) {
        let all = Vec::from_iter(sentences(text).map(|(_, hash)| hash));
        let earlier = self.known(row.id).into_iter().flat_map(|known| &known.told);
        let mut told = BTreeSet::from_iter(earlier.copied().filter(|hash| all.contains(hash)));
        told.extend(
            passages
                .into_iter()
                .flat_map(sentences)
                .map(|(_, hash)| hash),
        );
        self.forget(row.id);
        self.entries.push(Known {
            id: row.id,
            updated: row.updated,
            sentences: Some(all),
            told,
            disputed_by: Vec::new(),
        });
        self.learn_disputes(row);
    }

    /// Records that it was told the marks of this row.
    pub(super) fn learn_disputes(&mut self, row: &Row) {
        if let Some(known) = self.entries.iter_mut().find(|known| known.id == row.id) {
            known.disputed_by = row.disputes.iter().map(|it| it.id).collect();
        }
    }

    /// Whether the context has this entry, and has heard nothing of one that disputes it.
    pub(super) fn lacks_dispute_of(&self, row: &Row) -> bool {
        self.known(row.id).is_some_and(|known| {
            let mut others = row.disputes.iter().map(|it| it.id);
            others.any(|id| !known.disputed_by.contains(&id) && self.known(id).is_none())
        })
    }

    /// Records that it has a line for the entry, of another text than the present one.
    pub(super) fn learn_outdated_line(&mut self, row: &Row) {
        let mut outdated = Dated::from(row);
        outdated.updated = Timestamp::from_millis(row.updated.millis() - 1);
        self.learn_whole([&outdated].into_iter());
    }

    pub(super) fn learn_removal(&mut self, id: EntryId) {
        self.forget(id);
        self.removed.insert(id);
    }

    fn forget(&mut self, id: EntryId) {
        self.entries.retain(|known| known.id != id);
    }
}

/// A byte within each sentence or line of `text`, and its hash.
pub(super) fn sentences(text: &str) -> impl Iterator<Item = (usize, u32)> {
    let mut end = 0;
    let ends = ['\n', '.', '!', '?', '。', '！', '？'];
    text.split_inclusive(ends).filter_map(move |sentence| {
        end += sentence.len();
        // A closing quote or bracket may have gone to the passage before.
        let is_closing =
            |letter: char| letter.is_whitespace() || "\"')]}”’»」』）".contains(letter);
        let words = sentence.trim_start_matches(is_closing);
        let mix = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        let hash = words.trim_end().bytes().fold(0x811c_9dc5, mix);
        words
            .contains(char::is_alphanumeric)
            .then_some((end - words.len(), hash))
    })
}
