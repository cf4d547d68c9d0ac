use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

/// Whose rules apply. It is a value, not a `cfg`, so that every rule can be tested anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Platform {
    /// Linux, WSL, and any other Unix but macOS.
    Linux,
    /// macOS.
    MacOs,
    /// Native Windows.
    Windows,
}

impl Platform {
    /// The platform this program was compiled for.
    pub const CURRENT: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::MacOs
    } else {
        Self::Linux
    };

    /// Whether `path` is absolute here. On Windows that takes a drive or a network share.
    pub fn is_absolute(self, path: &str) -> bool {
        match (self, path.as_bytes()) {
            (Self::Windows, [drive, b':', b'/' | b'\\', ..]) => drive.is_ascii_alphabetic(),
            (Self::Windows, [b'/' | b'\\', b'/' | b'\\', ..]) => true,
            (Self::Windows, _) => false,
            _ => path.starts_with('/'),
        }
    }

    /// `path` without `.`, `..`, and doubled or trailing separators. The disk is not consulted.
    pub fn tidy(self, path: impl AsRef<Utf8Path>) -> Utf8PathBuf {
        let path = path.as_ref().as_str();
        let windows = self == Self::Windows;
        let separator = if windows { "\\" } else { "/" };
        let is_separator = |c| c == '/' || (windows && c == '\\');
        let (prefix, rest) = match path.as_bytes() {
            [_, b':', ..] if windows => path.split_at_checked(2).unwrap_or(("", path)),
            _ if windows && self.is_absolute(path) => (separator, path),
            _ => ("", path),
        };
        let rooted = rest.starts_with(is_separator);

        let mut names = Vec::new();
        for name in rest.split(is_separator) {
            match name {
                "" | "." => {}
                ".." if names.last().is_some_and(|last| *last != "..") => {
                    names.pop();
                }
                ".." if rooted => {}
                _ => names.push(name),
            }
        }
        let root = if rooted { separator } else { "" };
        let tidied = format!("{prefix}{root}{}", names.join(separator));
        if tidied.is_empty() {
            ".".into()
        } else {
            tidied.into()
        }
    }
}
