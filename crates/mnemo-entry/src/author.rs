//! Who wrote an entry.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A person or an account, written as `Name <email>`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
#[non_exhaustive]
pub struct Author {
    /// What is shown.
    pub name: String,
    /// What tells two authors apart. It may be empty.
    pub email: String,
}

impl Author {
    /// An author, with the characters removed that would break the written form.
    pub fn new(name: &str, email: &str) -> Self {
        let clean = |text: &str| crate::text::one_line(&text.replace(['<', '>'], ""), 200);
        Self {
            name: clean(name),
            email: clean(email),
        }
    }

    /// Whether both are one person: by e-mail address, or by name when either has none.
    pub fn is(&self, other: &Self) -> bool {
        if self.email.is_empty() || other.email.is_empty() {
            self.name == other.name
        } else {
            self.email.eq_ignore_ascii_case(&other.email)
        }
    }
}

impl fmt::Display for Author {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if self.name.is_empty() {
            &self.email
        } else {
            &self.name
        })
    }
}

impl From<String> for Author {
    fn from(text: String) -> Self {
        let (name, email) = text.rsplit_once('<').unwrap_or((&text, ""));
        Self::new(name, email)
    }
}

impl From<Author> for String {
    fn from(author: Author) -> Self {
        match (author.name.as_str(), author.email.as_str()) {
            (name, "") => name.to_owned(),
            (name, email) => format!("{name} <{email}>").trim_start().to_owned(),
        }
    }
}
