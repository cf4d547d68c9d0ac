//! The names that people type: project keys, entry keys, areas and file names.

use std::fmt;
use std::str::FromStr;

use unicode_normalization::UnicodeNormalization;

use crate::{ParseError, serde_as_text};

/// A project's key, such as `ACME`. It is read in any letter case and kept in capitals.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProjectKey(String);

impl ProjectKey {
    /// The key as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for ProjectKey {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let key = text.trim().to_ascii_uppercase();
        if !is_plain_word(&key, 32) {
            let expected = "a project key: up to 32 letters, digits, - or _, such as ACME";
            return Err(ParseError::new(text, expected));
        }
        if key == Key::PERSONAL || is_device_name(&key) {
            return Err(ParseError::new(
                text,
                "free as a project key; choose another",
            ));
        }
        Ok(Self(key))
    }
}

impl fmt::Display for ProjectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

serde_as_text!(ProjectKey);

/// A part of a project's wiki, such as `billing`. It is kept in lower case and is safe as a folder name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Area(String);

impl Area {
    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Area {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let area = text.trim().to_ascii_lowercase();
        if is_plain_word(&area, 64) && !is_device_name(&area) {
            Ok(Self(area))
        } else {
            Err(ParseError::new(
                text,
                "an area: up to 64 letters, digits, - or _",
            ))
        }
    }
}

impl fmt::Display for Area {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

serde_as_text!(Area);

/// An entry's short handle: `ACME-D41`, or `ME-D7` in the personal space.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    prefix: String,
    number: u32,
}

impl Key {
    /// The prefix of personal entries' keys. No project can take it.
    pub const PERSONAL: &'static str = "ME";

    /// The numbers of pages that people wrote on a wiki's host. They count on their own, so that
    /// such a page never takes a key which an entry on someone's machine has already.
    pub const EXTERNAL: std::ops::Range<u32> = 900_001..1_000_000;

    /// The number for a new entry, when `highest` is the highest one outside [`Key::EXTERNAL`].
    pub fn number_after(highest: u32) -> u32 {
        match highest.saturating_add(1) {
            next if Self::EXTERNAL.contains(&next) => Self::EXTERNAL.end,
            next => next,
        }
    }

    /// Entry `number` of a project, or of the personal space when there is none.
    pub fn new(project: Option<&ProjectKey>, number: u32) -> Self {
        let prefix = project
            .map_or(Self::PERSONAL, ProjectKey::as_str)
            .to_owned();
        Self { prefix, number }
    }

    /// The part before `-D`.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// The part after `-D`.
    pub fn number(&self) -> u32 {
        self.number
    }
}

impl FromStr for Key {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        text.trim()
            .to_ascii_uppercase()
            .rsplit_once("-D")
            .filter(|(prefix, _)| is_plain_word(prefix, 32))
            .filter(|(_, digits)| digits.bytes().all(|byte| byte.is_ascii_digit()))
            .and_then(|(prefix, digits)| {
                Some(Self {
                    prefix: prefix.to_owned(),
                    number: digits.parse().ok()?,
                })
            })
            .ok_or_else(|| ParseError::new(text, "an entry key such as ACME-D41"))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}-D{}", self.prefix, self.number))
    }
}

serde_as_text!(Key);

/// Turns any text into a name that is safe as a file name on every platform and as a page name on
/// every wiki host: lower-case letters and digits of any script, `-` and `_`, at most 100 bytes.
///
/// Names of generated pages and Windows devices get a `note-` in front. The result is its own
/// portable name.
pub fn portable_name(text: &str) -> String {
    const MOST_BYTES: usize = 100;
    let lower: String = text
        .chars()
        .take(4 * MOST_BYTES)
        .flat_map(char::to_lowercase)
        .collect();
    let mut name = String::new();
    for letter in lower.nfc() {
        if name.len() + letter.len_utf8() > MOST_BYTES {
            break;
        }
        if letter.is_alphanumeric() || (letter == '_' && !name.is_empty()) {
            name.push(letter);
        } else if !name.is_empty() && !name.ends_with('-') {
            name.push('-');
        }
    }
    let name = name.trim_end_matches('-');
    let agreements = name.strip_prefix("working-agreements").is_some_and(|rest| {
        rest.trim_start_matches('-')
            .bytes()
            .all(|byte| byte.is_ascii_digit())
            && rest.len() < 9
    });
    match name {
        "" => "note".to_owned(),
        "memory" | "home" | "areas" => format!("note-{name}"),
        _ if agreements || is_device_name(name) => format!("note-{name}"),
        _ => name.to_owned(),
    }
}

fn is_plain_word(text: &str, most: usize) -> bool {
    text.len() <= most
        && text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_')
}

fn is_device_name(name: &str) -> bool {
    matches!(
        name.to_ascii_lowercase().as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_portable_and_stable() {
        for (text, name) in [
            ("Seed order: spring", "seed-order-spring"),
            ("../../etc/passwd", "etc-passwd"),
            ("_Sidebar", "sidebar"),
            ("MEMORY", "note-memory"),
            ("Working agreements 2", "note-working-agreements-2"),
            ("COM1", "note-com1"),
            ("cafe\u{301}", "café"),
            ("温室の水やり", "温室の水やり"),
            ("!!!", "note"),
        ] {
            assert_eq!(portable_name(text), name);
            assert_eq!(portable_name(name), name);
        }
        assert_eq!(portable_name(&"温".repeat(500)).len(), 99);
    }

    #[test]
    fn keys_read_in_any_case() {
        let key: Key = "my-dev-d41".parse().unwrap();
        assert_eq!((key.prefix(), key.number()), ("MY-DEV", 41));
        for bad in [
            "ACME",
            "ACME-D",
            "ACME-D+1",
            "-D1",
            "a b-D1",
            "ACME-D99999999999",
        ] {
            assert!(bad.parse::<Key>().is_err(), "{bad}");
        }
        for bad in ["", "me", "../x", "nul", "-x"] {
            assert!(bad.parse::<ProjectKey>().is_err(), "{bad}");
        }
    }
}
