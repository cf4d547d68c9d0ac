//! What identifies an entry, and the file content it was imported from.

use crate::{ParseError, ProjectKey, Space};

/// Declares a fixed-size id that is written as lower-case hex after an optional prefix.
#[macro_export]
macro_rules! hex_id {
    ($(#[$doc:meta])* $name:ident, $bytes:literal, $prefix:literal, $expected:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name([u8; $bytes]);

        impl $name {
            /// The id with these bytes.
            pub const fn from_bytes(bytes: [u8; $bytes]) -> Self {
                Self(bytes)
            }

            /// The id's bytes.
            pub const fn to_bytes(self) -> [u8; $bytes] {
                self.0
            }

            /// The id that these pieces always give, on any machine.
            pub fn derived(pieces: &[&[u8]]) -> Self {
                let mut hasher = blake3::Hasher::new();
                for piece in pieces {
                    hasher.update(&(piece.len() as u64).to_le_bytes()).update(piece);
                }
                let mut bytes = [0; $bytes];
                bytes.copy_from_slice(&hasher.finalize().as_bytes()[..$bytes]);
                Self(bytes)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut text = String::with_capacity($prefix.len() + 2 * $bytes);
                text.push_str($prefix);
                for nibble in self.0.iter().flat_map(|byte| [byte >> 4, byte & 15]) {
                    text.push(char::from(b"0123456789abcdef"[usize::from(nibble)]));
                }
                f.pad(&text)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = ParseError;

            fn from_str(text: &str) -> Result<Self, ParseError> {
                let invalid = || ParseError::new(text, $expected);
                let hex = text.strip_prefix($prefix).filter(|hex| hex.len() == 2 * $bytes);
                let mut bytes = [0u8; $bytes];
                for (at, digit) in hex.ok_or_else(invalid)?.chars().enumerate() {
                    let nibble = digit.to_digit(16).ok_or_else(invalid)?;
                    bytes[at / 2] = bytes[at / 2] << 4 | nibble as u8;
                }
                Ok(Self(bytes))
            }
        }

        $crate::serde_as_text!($name);
    };
}

hex_id! {
    /// An entry's identity. It never changes; keys and names are only aliases of it.
    EntryId, 16, "", "an entry id"
}

hex_id! {
    /// The `lm-` hash of one part of an imported file, which keeps it from being imported twice.
    Ref, 12, "lm-", "an lm- ref"
}

impl Ref {
    /// The ref of `part` (from 1) of a file. `content` is the whole file, without its private
    /// passages and volatile frontmatter.
    pub fn of(file_name: &str, part: u32, content: &str) -> Self {
        Self::hashed(file_name, part, &blake3::hash(content.as_bytes()))
    }

    /// The refs of all `count` parts of a file, reading the content once.
    pub fn of_parts(file_name: &str, count: u32, content: &str) -> Vec<Self> {
        let content = blake3::hash(content.as_bytes());
        (1..=count)
            .map(|part| Self::hashed(file_name, part, &content))
            .collect()
    }

    fn hashed(file_name: &str, part: u32, content: &blake3::Hash) -> Self {
        Self::derived(&[
            file_name.as_bytes(),
            &part.to_le_bytes(),
            content.as_bytes(),
        ])
    }
}

impl EntryId {
    /// The id of an imported entry. Two machines that import one file make the same entry.
    pub fn of_import(space: Space, project: &ProjectKey, import: Ref) -> Self {
        let (space, project) = (space.as_str(), project.as_str());
        Self::derived(&[
            b"import",
            space.as_bytes(),
            project.as_bytes(),
            &import.to_bytes(),
        ])
    }
}
