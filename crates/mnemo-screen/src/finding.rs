//! A secret that was found, and the permission to keep it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Where a secret stands and which rule saw it. It never shows the value or its digest.
#[derive(Clone, PartialEq, Eq)]
pub struct Finding {
    rule: &'static str,
    offset: usize,
    line: usize,
    digest: blake3::Hash,
}

impl Finding {
    pub(crate) fn new(rule: &'static str, offset: usize, line: usize, value: &str) -> Self {
        let digest = blake3::derive_key("mnemo secret waiver 1", value.as_bytes()).into();
        Self {
            rule,
            offset,
            line,
            digest,
        }
    }

    /// The rule's name, such as `github-token`.
    pub fn rule(&self) -> &'static str {
        self.rule
    }

    /// The byte offset at which the value begins.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The 1-based line on which the value begins.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The permission to keep this one value.
    pub fn waiver(&self) -> Waiver {
        Waiver {
            rule: self.rule.to_owned(),
            digest: self.digest.to_hex().to_string(),
            place: None,
        }
    }
}

impl fmt::Debug for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Finding")
            .field("rule", &self.rule)
            .field("offset", &self.offset)
            .field("line", &self.line)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {} looks like a secret ({})", self.line, self.rule)
    }
}

/// The user's word that one value may be stored, wherever in the entry it later stands.
///
/// Its serialized form holds a digest of the value, from which a short password could be guessed:
/// store it only with the text that holds the value. `Debug` leaves the digest out.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiver {
    rule: String,
    pub(crate) digest: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) place: Option<String>,
}

impl Waiver {
    /// Records where the value stood when it was allowed, such as `hosts.md:12`.
    #[must_use]
    pub fn at(mut self, place: String) -> Self {
        self.place = Some(place);
        self
    }

    /// Whether both allow the same value.
    pub fn is_like(&self, other: &Self) -> bool {
        self.digest == other.digest
    }

    /// Forgets where the value stood.
    pub fn forget_place(&mut self) {
        self.place = None;
    }

    /// Where the value stood when it was allowed.
    pub fn place(&self) -> Option<&str> {
        self.place.as_deref()
    }
}

impl fmt::Debug for Waiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Waiver")
            .field("rule", &self.rule)
            .field("place", &self.place)
            .finish_non_exhaustive()
    }
}
