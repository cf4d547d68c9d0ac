//! Marks what a search found: its words, and the passage that matched best.

use std::ops::Range;

use maud::{Markup, html};

/// What to mark in a text. The default marks nothing.
#[derive(Default)]
pub(crate) struct Marks {
    terms: Vec<String>,
    /// The bytes of the passage. Without one, the words are marked in the whole text.
    pub(crate) passage: Option<Range<usize>>,
}

impl Marks {
    /// Marks the words that match `query`.
    pub(crate) fn of(query: &str) -> Self {
        Self {
            terms: mnemo_index::terms(query),
            passage: None,
        }
    }

    /// Whether anything is marked at this byte of the text.
    pub(crate) fn reach(&self, byte: usize) -> bool {
        match &self.passage {
            Some(passage) => passage.contains(&byte),
            None => !self.terms.is_empty(),
        }
    }

    /// Plain text, with the matching words marked.
    pub(crate) fn words(&self, text: &str) -> Markup {
        let is_apart = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let matches =
            |word| (mnemo_index::terms(word).iter()).any(|term| self.terms.contains(term));
        html! {
            @for piece in text.split_inclusive(is_apart) {
                @let word = piece.trim_end_matches(is_apart);
                @if !self.terms.is_empty() && matches(word) { mark { (word) } (piece[word.len()..]) } @else { (piece) }
            }
        }
    }
}
