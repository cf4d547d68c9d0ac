//! One piece of evidence, and the checks that it has to pass.

use mnemo_entry::text::one_line;
use mnemo_screen::{find_matters, find_secrets, remove_private};
use serde::Serialize;

use crate::correction::Subject;

/// What sort of evidence an [`Item`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ItemKind {
    /// The user corrected the agent.
    Correction,
    /// A command failed, and then worked in another form.
    Command,
    /// A commit was taken back.
    Revert,
    /// A commit's message explains a trap.
    Trap,
}

impl ItemKind {
    /// Whether it comes from chat logs, and so is the user's own.
    pub fn is_from_chats(self) -> bool {
        matches!(self, Self::Correction | Self::Command)
    }
}

/// One piece of evidence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Item {
    /// What sort it is.
    pub kind: ItemKind,
    /// Such as `commit 1a2b3c4` or `codex chat 9c7b23f0`. Of several, the newest.
    pub source: String,
    /// That source's day, such as `2026-01-31`.
    pub date: String,
    /// How often it came up.
    pub times: usize,
    /// One line, which has passed the secret and privacy checks. Anyone may have written it.
    pub text: String,
    /// The greater comes first among items that came up equally often.
    #[serde(skip)]
    pub(crate) weight: i32,
    #[serde(skip)]
    pub(crate) subject: Subject,
}

impl Item {
    /// The start of the hash of the commit that it comes from.
    pub(crate) fn commit(&self) -> Option<&str> {
        self.source.strip_prefix("commit ")?.get(..7)
    }
}

/// `text` without its private passages, or nothing if it is unclear where they begin.
pub(crate) fn public(text: &str) -> String {
    remove_private(text).map_or_else(|_| String::new(), |it| it.into_text().into_owned())
}

/// `text` on one line of at most `most_chars`, unless it holds a secret or a private matter.
pub(crate) fn screened(text: &str, most_chars: usize) -> Option<String> {
    let is_clean = |text: &str| find_secrets(text).is_empty() && find_matters("", text).is_empty();
    let line = one_line(text, most_chars);
    // A secret that is cut short may no longer look like one, and joined lines may form one.
    let around = &text[..text.floor_char_boundary(8 * most_chars)];
    (is_clean(around) && (around == line || is_clean(&line))).then_some(line)
}
