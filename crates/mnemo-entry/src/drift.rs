//! What an entry says of the code, and a checkout no longer bears out.

use serde::{Deserialize, Serialize};

/// One way in which a checkout has moved on from an entry. It is never stored in a wiki.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "what", rename_all = "camelCase")]
#[non_exhaustive]
pub enum Drift {
    /// A file that it cites is gone.
    File {
        /// Its path from the top of the checkout.
        path: String,
        /// Its path now, if it was renamed.
        now: Option<String>,
    },
    /// A name that it cites was in the code, and is not now.
    Name {
        /// The name.
        name: String,
    },
    /// A `NAME = value` that it quotes has another value now.
    Value {
        /// The name.
        name: String,
        /// The value that it quotes.
        was: String,
        /// The value in the code.
        now: String,
    },
}

impl Drift {
    /// The file that is gone, if that is what it is.
    pub fn path(&self) -> Option<&str> {
        if let Self::File { path, .. } = self {
            Some(path)
        } else {
            None
        }
    }
}

impl std::fmt::Display for Drift {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let line = match self {
            Self::File { path, now: None } => format!("cites a file that is gone: {path}"),
            Self::File {
                path,
                now: Some(now),
            } => format!("cites a file that is gone: {path} (renamed to {now})"),
            Self::Name { name } => format!("cites a name that the code no longer has: {name}"),
            Self::Value { name, was, now } => format!("quotes {name} = {was}, which is now {now}"),
        };
        f.write_str(&crate::text::one_line(&line, 300))
    }
}
