//! The evidence that fits into one prompt.

use std::fmt;

use serde::Serialize;

use crate::item::{Item, ItemKind};
use crate::logs::Skipped;

/// The room for items, in UTF-16 units. The rest of 12,000 is for the counts, and for a prompt's instructions.
const ROOM: usize = 10_400;
/// What indentation adds to an item as JSON, which is its longest form.
const INDENTATION: usize = 52;
/// A revert that gives no reason teaches little.
const MOST_BARE_REVERTS: usize = 2;
const HEADINGS: [(ItemKind, &str); 4] = [
    (ItemKind::Correction, "The user's corrections"),
    (ItemKind::Command, "Commands that worked in another form"),
    (ItemKind::Revert, "Reverts"),
    (ItemKind::Trap, "Traps that commits explain"),
];

/// What past chats and commits have to teach. `Display` gives the items, under a heading for each kind.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Digest {
    /// By kind, and the most repeated first.
    pub items: Vec<Item>,
    /// How much was read.
    pub read: Read,
    /// What was found and is not among the items.
    pub left_out: LeftOut,
    /// What could not be read of the logs.
    pub skipped: Skipped,
    /// What else is missing, such as the older history of a shallow clone.
    pub gaps: Vec<String>,
}

/// How much a [`Digest`] was made from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Read {
    /// The checkout's chats that have a log.
    pub chats: usize,
    /// Commits, other than merges.
    pub commits: usize,
}

/// How many items a [`Digest`] leaves out, by reason.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LeftOut {
    /// The wiki or an instruction file says it already.
    pub known: usize,
    /// It holds a secret or a private matter.
    pub private: usize,
    /// Better ones took the room.
    pub no_room: usize,
}

impl Digest {
    /// Keeps the best items that fit. The kinds take turns, so that none crowds out another.
    pub(crate) fn fit(&mut self) {
        let mut items = std::mem::take(&mut self.items);
        let total = items.len();
        let rank = |it: &Item| std::cmp::Reverse((it.times, it.weight, it.date.clone()));
        items.sort_by_cached_key(|it| (it.kind, rank(it)));
        let mut turns = Vec::new();
        for of_kind in items.chunk_by(|one, other| one.kind == other.kind) {
            let is_bare = |it: &&Item| it.kind == ItemKind::Revert && it.weight == 0;
            let most = of_kind.iter().take_while(|it| !is_bare(it)).count() + MOST_BARE_REVERTS;
            let mut used = 0;
            for item in of_kind.iter().take(most) {
                turns.push((used, item));
                used += size(item);
            }
        }
        turns.sort_by_key(|(used, _)| *used);
        let mut used = 0;
        let fitting = turns.into_iter().map(|(_, item)| item).take_while(|item| {
            used += size(item);
            used <= ROOM
        });
        self.items = fitting.cloned().collect();
        self.items.sort_by_key(|item| item.kind);
        self.left_out.no_room = total - self.items.len();
    }

    /// What was read, left out and skipped, in a few sentences.
    pub fn summary(&self) -> String {
        let counted = |lead: &str, counts: &[(usize, &str)]| {
            let counts = counts.iter().filter(|(count, _)| *count > 0);
            let counts = Vec::from_iter(counts.map(|(count, what)| format!("{count} {what}")));
            (!counts.is_empty()).then(|| format!("{lead}: {}.", counts.join(", ")))
        };
        let (Read { chats, commits }, left, skipped) = (self.read, self.left_out, self.skipped);
        let left_out = [
            (left.known, "known already"),
            (left.private, "with a secret or a private matter"),
            (left.no_room, "for lack of room"),
        ];
        let records = [
            (skipped.damaged, "damaged"),
            (skipped.unknown, "unknown"),
            (skipped.too_large, "too large"),
        ];
        let plural = |count| if count == 1 { "" } else { "s" };
        let (of_chats, of_commits) = (plural(chats), plural(commits));
        let mut sentences = vec![format!(
            "Read {chats} chat{of_chats} and {commits} commit{of_commits}."
        )];
        sentences.extend(counted("Left out", &left_out));
        sentences.extend(counted("Records skipped", &records));
        let files = [(skipped.unreadable_files, "unreadable")];
        sentences.extend(counted("Logs skipped", &files));
        sentences.extend(self.gaps.iter().cloned());
        sentences.join(" ")
    }
}

fn size(item: &Item) -> usize {
    let json = serde_json::to_string(item).unwrap_or_default();
    json.encode_utf16().count() + INDENTATION
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        for (kind, heading) in HEADINGS {
            let mut items = self.items.iter().filter(|it| it.kind == kind).peekable();
            lines.extend(items.peek().map(|_| format!("## {heading}")));
            lines.extend(items.map(|item| {
                let times = (item.times > 1).then(|| format!(", {} times", item.times));
                let (source, date, times) = (&item.source, &item.date, times.unwrap_or_default());
                format!("- [{source}, {date}{times}] {}", item.text)
            }));
        }
        f.write_str(&lines.join("\n"))
    }
}
