//! Links from one note to another, and what they point at.

mod mention;
pub(crate) mod scan;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

pub use self::mention::{Mention, mentions};
use crate::note::{markdown_stem, type_prefix};

/// A link to another note.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    /// The bytes of the whole link, brackets included.
    pub range: Range<usize>,
    /// What it points at, as written, without alias or anchor.
    pub target: String,
    /// The text that it shows, if it has its own.
    pub label: Option<String>,
    /// How it is written.
    pub style: Style,
}

/// How a link is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// `[[target]]` or `[[target|label]]`.
    Wiki,
    /// `[label](target.md)`.
    Markdown,
}

/// The links of `body` in order. Code, comments, images, URLs and paths to other folders hold none.
pub fn find(body: &str) -> Vec<Link> {
    let mut links = scan::links(body);
    links.retain(Link::stays_in_folder);
    links
}

/// Like [`find`] for one line of a list, which is no code however far it is indented.
pub fn find_in_line(line: &str) -> Vec<Link> {
    let mut links = scan::in_line(line);
    links.retain(Link::stays_in_folder);
    links
}

/// What all the spellings of a name that [`Targets`] can match have in common. An index keeps its
/// entries under this, so that a link is resolved without listing them all.
pub fn alias(name: &str) -> String {
    without_type(&fold(&percent_decoded(name.trim_start_matches("./")))).to_owned()
}

impl Link {
    pub(crate) fn stays_in_folder(&self) -> bool {
        let target = self.target.trim_start_matches("./");
        match self.style {
            // A name may hold a slash, as in "CI/CD"; a shell test or a nested array is no name.
            Style::Wiki => {
                target.starts_with(|first: char| !first.is_ascii_punctuation() || first == '_')
                    && !target.contains("://")
                    && !target.contains("../")
            }
            Style::Markdown => {
                markdown_stem(target).is_some()
                    && !percent_decoded(target).contains(['/', '\\', ':'])
            }
        }
    }
}

/// `text` with `%20` and its like decoded, or as it is where that gives no UTF-8.
pub(crate) fn percent_decoded(text: &str) -> Cow<'_, str> {
    let Some((plain, encoded)) = text.split_once('%') else {
        return Cow::Borrowed(text);
    };
    let mut bytes = plain.as_bytes().to_vec();
    for piece in encoded.split('%') {
        let digits = piece.get(..2).filter(|digits| !digits.starts_with('+'));
        let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(byte.unwrap_or(b'%'));
        bytes.extend(piece.bytes().skip(if byte.is_some() { 2 } else { 0 }));
    }
    String::from_utf8(bytes).map_or(Cow::Borrowed(text), Cow::Owned)
}

/// The names that links can point at, each with the value that it stands for.
#[derive(Debug, Clone)]
pub struct Targets<T> {
    exact: HashMap<String, T>,
    /// `None` where different values share the key.
    folded: HashMap<String, Option<T>>,
    /// Of the names that start with a type, the rest.
    unprefixed: HashMap<String, Option<T>>,
}

impl<T> Default for Targets<T> {
    fn default() -> Self {
        Self {
            exact: HashMap::new(),
            folded: HashMap::new(),
            unprefixed: HashMap::new(),
        }
    }
}

impl<T: Clone + PartialEq> Targets<T> {
    /// Adds a name or file stem. One value may have many; of two equal names the first wins.
    pub fn insert(&mut self, name: &str, value: T) {
        let folded = fold(name);
        let unprefixed = type_prefix(&folded, &['-'])
            .map_or("", |(_, rest)| rest)
            .to_owned();
        for (names, key) in [
            (&mut self.folded, folded),
            (&mut self.unprefixed, unprefixed),
        ] {
            if !key.is_empty() {
                names
                    .entry(key)
                    .or_insert_with(|| Some(value.clone()))
                    .take_if(|held| *held != value);
            }
        }
        self.exact.entry(name.to_owned()).or_insert(value);
    }

    /// What a [`Link::target`] points at: the exact name, else that without its extension, else the
    /// only one that differs by letter case and separators, or else by a type prefix too.
    pub fn resolve(&self, target: &str) -> Option<T> {
        let path = percent_decoded(target.trim_start_matches("./"));
        let exact = [target, &path, markdown_stem(&path).unwrap_or(&path)];
        if let Some(value) = exact.into_iter().find_map(|name| self.exact.get(name)) {
            return Some(value.clone());
        }
        let folded = fold(&path);
        if let Some(value) = self.folded.get(&folded) {
            return value.clone();
        }
        let bare = without_type(&folded);
        let plain = self.folded.get(bare).filter(|_| without_type(bare) == bare);
        match (plain, self.unprefixed.get(bare)) {
            (Some(one), Some(other)) if one != other => None,
            (one, other) => one.or(other)?.clone(),
        }
    }
}

impl<S: AsRef<str>, T: Clone + PartialEq> FromIterator<(S, T)> for Targets<T> {
    fn from_iter<I: IntoIterator<Item = (S, T)>>(names: I) -> Self {
        let mut targets = Self::default();
        names
            .into_iter()
            .for_each(|(name, value)| targets.insert(name.as_ref(), value));
        targets
    }
}

fn fold(name: &str) -> String {
    let lower = markdown_stem(name).unwrap_or(name).to_lowercase();
    let lower = if lower.is_ascii() {
        lower
    } else {
        lower.nfc().collect()
    };
    lower
        .split(['-', '_', ' '])
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}

fn without_type(folded: &str) -> &str {
    type_prefix(folded, &['-']).map_or(folded, |(_, rest)| rest)
}

#[cfg(test)]
mod tests;
