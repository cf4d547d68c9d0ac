//! A change to one file, as an agent's tool or a diff reports it.

use camino::Utf8PathBuf;

/// What happened to one file or folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    /// Where it was before.
    pub path: Utf8PathBuf,
    /// What became of it.
    pub fate: Fate,
    /// The text that was replaced, as far as that is known.
    pub hunks: Vec<Hunk>,
}

/// What became of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fate {
    /// It is still there.
    Edited,
    /// It was deleted.
    Deleted,
    /// It has this path now.
    Moved(Utf8PathBuf),
    /// It may have been overwritten or deleted, and only git can tell.
    Unknown,
}

/// One stretch of a file, before and after. Both may hold text that stayed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Hunk {
    /// The old text.
    pub removed: String,
    /// The new text.
    pub added: String,
}

impl FileChange {
    /// A change without hunks.
    pub fn new(path: impl Into<Utf8PathBuf>, fate: Fate) -> Self {
        Self {
            path: path.into(),
            fate,
            hunks: Vec::new(),
        }
    }

    /// An edit that made these replacements.
    pub fn edit(path: impl Into<Utf8PathBuf>, hunks: impl IntoIterator<Item = Hunk>) -> Self {
        Self {
            hunks: hunks.into_iter().collect(),
            ..Self::new(path, Fate::Edited)
        }
    }

    /// Takes in the next line of the file's unified diff, below its header.
    pub fn push_diff_line(&mut self, line: &str) {
        if self.hunks.is_empty() {
            self.hunks.push(Hunk::default());
        }
        let Some(hunk) = self.hunks.last_mut() else {
            return;
        };
        match line.split_at_checked(1) {
            Some(("-", text)) => hunk.removed.extend([text, "\n"]),
            Some(("+", text)) => hunk.added.extend([text, "\n"]),
            // "\ No newline at end of file"
            Some(("\\", _)) => {}
            _ if *hunk == Hunk::default() => {}
            _ => self.hunks.push(Hunk::default()),
        }
    }
}
