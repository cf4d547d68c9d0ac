//! What a change took away, and where a text states it.

use std::fmt;

use camino::Utf8PathBuf;
use mnemo_entry::text::one_line;
use serde::Serialize;

const SHOWN_CHARS: usize = 100;

/// Something that the code had before a change, and no longer has.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Loss {
    /// What sort of thing it is.
    pub kind: LossKind,
    /// The file that was changed, by its old path.
    pub file: String,
    /// Whose value it was, if the code says.
    pub name: Option<String>,
    /// What has gone.
    pub old: String,
    /// What took its place, if that is known and no secret.
    pub new: Option<String>,
}

/// The sorts of [`Loss`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LossKind {
    /// A file or folder was deleted or moved.
    Path,
    /// A function, constant, flag or the like was removed or renamed.
    Name,
    /// A setting has another value.
    Value,
    /// Other words of the code were removed or rewritten.
    Wording,
}

/// A place in a text that states a [`Loss`].
#[derive(Debug, Clone)]
pub struct Statement {
    /// Its byte in the text.
    pub at: usize,
    /// What it states.
    pub loss: Loss,
    /// The worktree that was changed.
    pub(super) top: Utf8PathBuf,
    pub(super) doubt: Doubt,
}

/// What the rest of the checkout must answer before a statement counts.
#[derive(Debug, Clone)]
pub(super) enum Doubt {
    None,
    /// Another file may end in this path.
    Namesake(String),
    /// This line may have moved to another file.
    Moved(String),
    /// The name may live on in other files.
    Elsewhere {
        line: String,
        /// Whether that line defined it.
        was_defined: bool,
        /// Whether the text names the changed file, and so may say that the name is there.
        cites_file: bool,
    },
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let short = |text: &str| one_line(text, SHOWN_CHARS);
        let (file, old) = (one_line(&self.file, 2 * SHOWN_CHARS), short(&self.old));
        let owner = self.name.as_deref().map(short);
        let owner = owner.map_or("a value".to_owned(), |name| format!("`{name}`"));
        match (self.kind, self.new.as_deref().map(short)) {
            (LossKind::Path, Some(new)) => write!(f, "{old} moved to {new}"),
            (LossKind::Path, None) => write!(f, "{old} is gone"),
            (LossKind::Value, Some(new)) => {
                write!(f, "{owner} changed from {old} to {new} in {file}")
            }
            (LossKind::Value, None) => write!(f, "{owner} is no longer {old} in {file}"),
            (_, Some(new)) => write!(f, "`{old}` became `{new}` in {file}"),
            (_, None) => write!(f, "`{old}` is no longer in {file}"),
        }
    }
}
