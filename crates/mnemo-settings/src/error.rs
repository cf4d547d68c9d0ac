use std::io;

use camino::Utf8PathBuf;

/// What is wrong with a file. It displays as a clause and never quotes a value, which may be secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Flaw {
    /// The file exists but could not be read.
    #[error("it cannot be read: {cause}")]
    Unreadable {
        /// The system's reason.
        cause: String,
    },
    /// The file is over a size limit.
    #[error("it is larger than the limit of {}", size(*limit))]
    TooLarge {
        /// The limit, in bytes.
        limit: u64,
    },
    /// The file is within mnemo's limit, but too large for Claude Code.
    #[error("it is larger than the {} that Claude Code reads", size(*limit))]
    TooLargeForClaude {
        /// Claude Code's limit, in bytes.
        limit: u64,
    },
    /// The file would have to be re-encoded to be patched.
    #[error("it is not UTF-8 text (line {line})")]
    NotUtf8 {
        /// The line of the first bad byte, from 1.
        line: usize,
    },
    /// The text is not strict JSON.
    #[error("it is not valid JSON: {cause} at line {line}, column {column}")]
    Syntax {
        /// What the parser met.
        cause: String,
        /// The line, from 1.
        line: usize,
        /// The column, in bytes.
        column: usize,
    },
    /// The text is JSON, but no object.
    #[error("it holds {found}, not a JSON object")]
    NotAnObject {
        /// What it holds, such as "an array".
        found: &'static str,
    },
    /// A key holds a value that it may not.
    #[error("{key:?} on line {line} must be {expected}")]
    WrongType {
        /// The path of the key, such as `permissions.allow`.
        key: String,
        /// What the key takes, such as "a string".
        expected: String,
        /// The line of the value, from 1.
        line: usize,
    },
}

impl Flaw {
    pub(crate) fn of_read(error: &io::Error, limit: u64) -> Self {
        match error.kind() {
            io::ErrorKind::FileTooLarge => Self::TooLarge { limit },
            _ => Self::Unreadable {
                cause: error.to_string(),
            },
        }
    }

    /// The key at fault, if one is.
    pub fn key(&self) -> Option<&str> {
        match self {
            Self::WrongType { key, .. } => Some(key),
            _ => None,
        }
    }

    /// What the user can do about it.
    pub fn advice(&self) -> Option<String> {
        Some(match self {
            Self::Unreadable { .. } => "make it a regular file that you can read".to_owned(),
            Self::TooLarge { .. } | Self::TooLargeForClaude { .. } => {
                "take out what you no longer need".to_owned()
            }
            Self::NotUtf8 { .. } => "save the file as UTF-8".to_owned(),
            Self::Syntax { line, .. } => {
                format!("correct line {line}; JSON allows no comments and no trailing commas")
            }
            Self::NotAnObject { .. } => "make the file one object, such as {}".to_owned(),
            Self::WrongType { key, .. } => format!("correct or remove {key:?}"),
        })
    }
}

/// Why a file cannot be checked, patched or saved. The file is unchanged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file cannot be patched as it is.
    #[error("cannot use {path}: {flaw}")]
    Unusable {
        /// The file.
        path: Utf8PathBuf,
        /// What is wrong with it.
        flaw: Flaw,
    },
    /// Claude Code would ignore the whole file, and with it whatever is written there.
    #[error("Claude Code ignores all of {path}: {flaw}")]
    Void {
        /// The file.
        path: Utf8PathBuf,
        /// What is wrong with it.
        flaw: Flaw,
    },
    /// The folder cannot take a new file, which an atomic write needs.
    #[error("no file can be created in the folder {folder}: {cause}")]
    FolderNotWritable {
        /// The folder that the file is, or would be, in.
        folder: Utf8PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// Another program wrote the file after it was loaded.
    #[error("{path} was changed by another program while it was being edited")]
    ChangedMeanwhile {
        /// The file.
        path: Utf8PathBuf,
    },
    /// The write failed.
    #[error("cannot write {path}: {cause}")]
    Write {
        /// The file.
        path: Utf8PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The caller gave an empty key path, or a value that has no JSON form.
    #[error("cannot make this edit: {0}")]
    InvalidEdit(String),
}

impl Error {
    /// What the user can do about it.
    pub fn advice(&self) -> Option<String> {
        match self {
            Self::Unusable { flaw, .. } | Self::Void { flaw, .. } => flaw.advice(),
            Self::FolderNotWritable { folder, .. } => {
                Some(format!("make {folder} a folder that you can write to"))
            }
            Self::ChangedMeanwhile { .. } => Some("run the command again".to_owned()),
            Self::Write { .. } => {
                Some("check the folder's permissions and the free disk space".to_owned())
            }
            Self::InvalidEdit(_) => None,
        }
    }
}

fn size(bytes: u64) -> String {
    const MIB: u64 = 1024 * 1024;
    if bytes.is_multiple_of(MIB) {
        format!("{} MiB", bytes / MIB)
    } else {
        format!("{bytes} bytes")
    }
}
