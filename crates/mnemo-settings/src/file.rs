use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde_json::Value;

use crate::json::{Kind, Node, is_blank, read_if_present};
use crate::schema::{CLAUDE_LIMIT, check_key};
use crate::{Flaw, SETTINGS_LIMIT};

/// Whose settings a file holds, from the highest rank to the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Scope {
    /// The machine's: `managed-settings.json`, or a drop-in in `managed-settings.d`.
    Managed,
    /// This user's for this checkout: `.claude/settings.local.json`.
    Local,
    /// The team's, usually committed: `.claude/settings.json`.
    Shared,
    /// This user's for every project: `settings.json` in the config folder.
    User,
}

impl Scope {
    /// Whether the file speaks for every project, not for one checkout.
    pub fn is_global(self) -> bool {
        matches!(self, Self::Managed | Self::User)
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Managed => "managed",
            Self::Local => "local",
            Self::Shared => "shared",
            Self::User => "user",
        })
    }
}

/// The file that a value came from. Displays as "the local settings file /path".
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Origin {
    /// The file's scope.
    pub scope: Scope,
    /// The file's path.
    pub path: Utf8PathBuf,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} settings file {}", self.scope, self.path)
    }
}

/// What Claude Code makes of a settings file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileState {
    /// There is no such file.
    Missing,
    /// Its settings count. A blank file is read, and has none.
    Read,
    /// A user file left behind when an `env` block moved the config folder: only its `env` counts.
    EnvOnly,
    /// None of its settings count.
    Void(Flaw),
}

/// One of the files that Claude Code looks at.
#[derive(Clone)]
pub struct SettingsFile {
    origin: Origin,
    state: FileState,
    text: String,
    members: BTreeMap<String, Range<usize>>,
    dropped: Vec<Flaw>,
}

impl SettingsFile {
    pub(crate) fn read(scope: Scope, path: Utf8PathBuf) -> Self {
        let bytes = read_if_present(&path, SETTINGS_LIMIT);
        let mut file = Self {
            origin: Origin { scope, path },
            state: FileState::Missing,
            text: String::new(),
            members: BTreeMap::new(),
            dropped: Vec::new(),
        };
        if let Some(bytes) = bytes.transpose() {
            file.state = match bytes.and_then(|bytes| file.take_in(bytes)) {
                Ok(()) => FileState::Read,
                Err(flaw) => FileState::Void(flaw),
            };
        }
        file
    }

    fn take_in(&mut self, bytes: Vec<u8>) -> Result<(), Flaw> {
        if bytes.len() as u64 > CLAUDE_LIMIT {
            return Err(Flaw::TooLargeForClaude {
                limit: CLAUDE_LIMIT,
            });
        }
        let text = decode(bytes);
        if is_blank(&text) {
            return Ok(());
        }
        let mut members = BTreeMap::new();
        for (name, value) in Node::parse(&text)?.members() {
            match check_key(&name, value) {
                Ok(()) => drop(members.insert(name.into_owned(), value.span())),
                Err(flaw) if self.origin.scope == Scope::Managed => self.dropped.push(flaw),
                Err(flaw) => return Err(flaw),
            }
        }
        (self.text, self.members) = (text, members);
        Ok(())
    }

    pub(crate) fn keep_only_env(&mut self) {
        if self.state == FileState::Read {
            self.state = FileState::EnvOnly;
            self.members.retain(|name, _| name == "env");
        }
    }

    /// The file's scope and path.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// Whose settings it holds.
    pub fn scope(&self) -> Scope {
        self.origin.scope
    }

    /// Where it is, or would be.
    pub fn path(&self) -> &Utf8Path {
        &self.origin.path
    }

    /// Whether its settings count.
    pub fn state(&self) -> &FileState {
        &self.state
    }

    /// The wrong keys of a managed file, which lose only themselves.
    pub fn dropped_keys(&self) -> &[Flaw] {
        &self.dropped
    }

    /// Whether this is a managed file that cannot be parsed, so that Claude Code refuses to start.
    pub fn stops_claude(&self) -> bool {
        self.scope() == Scope::Managed
            && matches!(&self.state, FileState::Void(flaw) if !matches!(flaw, Flaw::Unreadable { .. }))
    }

    /// This file's value of a top-level key, if it has one that counts.
    pub fn get(&self, key: &str) -> Option<Value> {
        self.member(key).map(Node::to_value)
    }

    /// This file's `env` entry for a variable. Claude Code turns a value of any type into text.
    pub fn env(&self, name: &str) -> Option<String> {
        let value = self.member("env")?.child(name)?;
        let scalar = |node: Node<'_>| node.as_str().unwrap_or(node.text.into()).into_owned();
        Some(match value.kind() {
            Kind::Array => value
                .items()
                .iter()
                .map(|item| scalar(item.value))
                .collect::<Vec<_>>()
                .join(","),
            _ => scalar(value),
        })
    }

    fn member(&self, key: &str) -> Option<Node<'_>> {
        let text = self.text.get(self.members.get(key)?.clone())?;
        Some(Node {
            document: &self.text,
            text,
        })
    }
}

/// Leaves out the values, which may be secret.
impl fmt::Debug for SettingsFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SettingsFile")
            .field("origin", &self.origin)
            .field("state", &self.state)
            .field("keys", &self.members.keys())
            .finish_non_exhaustive()
    }
}

/// Claude Code reads UTF-16LE by its byte order mark, and forgives bad UTF-8.
fn decode(bytes: Vec<u8>) -> String {
    if let Some(rest) = bytes.strip_prefix(b"\xff\xfe") {
        let units: Vec<_> = rest
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u16::from_le_bytes)
            .collect();
        return String::from_utf16_lossy(&units);
    }
    String::from_utf8(bytes)
        .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned())
}
