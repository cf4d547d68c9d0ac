//! Tells which part of a digest a note was made from.

use std::collections::HashSet;

use mnemo_entry::EntryId;
use mnemo_index::terms;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;

/// Where a note seems to come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// It has most of the words of an item from the chat logs.
    Chats,
    /// It cites one of the commits, or most of its words are those of one.
    Commits,
    /// Neither.
    Unclear,
}

/// What is kept of a digest while an agent writes notes from it: hashes of its words, and no text.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Origins {
    chats: Vec<HashSet<u16>>,
    commits: Vec<(String, HashSet<u16>)>,
}

impl Origins {
    /// Those of the digest's items.
    pub fn of(digest: &Digest) -> Self {
        let mut origins = Self::default();
        for item in &digest.items {
            match item.commit() {
                Some(hash) => (origins.commits).push((hash.to_owned(), hashes(&terms(&item.text)))),
                None => origins.chats.push(hashes(&item.subject.terms)),
            }
        }
        origins
    }

    /// Whether any item came from the chat logs.
    pub fn has_chats(&self) -> bool {
        !self.chats.is_empty()
    }

    /// A note that draws on both comes from the chats.
    pub fn origin(&self, note: &str) -> Origin {
        let words = hashes(&terms(note));
        let shared = |item: &HashSet<u16>| item.intersection(&words).count();
        let is_from = |(hash, item): &(String, HashSet<u16>)| {
            note.contains(hash) || (shared(item) >= 3 && 3 * shared(item) >= 2 * words.len())
        };
        if self.chats.iter().any(|it| 2 * shared(it) > it.len()) {
            Origin::Chats
        } else if self.commits.iter().any(is_from) {
            Origin::Commits
        } else {
            Origin::Unclear
        }
    }
}

/// They are short, so that many words share each.
fn hashes<'a>(terms: impl IntoIterator<Item = &'a String>) -> HashSet<u16> {
    let hash = |term: &String| {
        let [first, second, ..] = EntryId::derived(&[term.as_bytes()]).to_bytes();
        u16::from_le_bytes([first, second])
    };
    terms.into_iter().map(hash).collect()
}
