use std::fmt;

use camino::Utf8PathBuf;
use mnemo_host::{Checkout, Host, Platform};
use mnemo_settings::{AUTO_MEMORY_DIRECTORY, CONFIG_DIR_VARIABLE, Origin, Settings};
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use crate::{Note, Refusal, name};

/// mnemo's own override of the memory folder. Claude Code does not know it.
pub const MEMORY_DIR_VARIABLE: &str = "CLAUDE_MEMORY_DIR";
const DIR_NAME_VARIABLE: &str = "CLAUDE_CODE_PROJECT_DIR_NAME";

/// Claude Code refuses a shorter path, in UTF-16 units: `/`, `/a` and `C:`.
const SHORTEST_PATH: usize = 3;

/// A memory folder and what chose it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MemoryFolder {
    /// The absolute path. Symlinks in it are not resolved.
    pub path: Utf8PathBuf,
    /// Why it is this one.
    pub source: FolderSource,
}

/// What chose a memory folder, from the highest rank to the lowest. Displays as a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase", tag = "kind")]
#[non_exhaustive]
pub enum FolderSource {
    /// The variable `CLAUDE_MEMORY_DIR`.
    MemoryDirVariable,
    /// `autoMemoryDirectory` in this settings file.
    Setting(Origin),
    /// The variable `CLAUDE_CODE_PROJECT_DIR_NAME`, beside `CLAUDE_CONFIG_DIR`.
    ProjectDirName {
        /// The variable's value.
        name: String,
    },
    /// The name that Claude Code derives from the checkout's root.
    Derived {
        /// The root, or the launch folder outside git.
        root: Utf8PathBuf,
    },
}

impl fmt::Display for FolderSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MemoryDirVariable => write!(f, "{MEMORY_DIR_VARIABLE} names it"),
            Self::Setting(origin) => write!(f, "{AUTO_MEMORY_DIRECTORY} in {origin} names it"),
            Self::ProjectDirName { name } => {
                write!(
                    f,
                    "{DIR_NAME_VARIABLE} names the project {name} in {CONFIG_DIR_VARIABLE}"
                )
            }
            Self::Derived { root } => write!(f, "Claude Code derives it from the path {root}"),
        }
    }
}

pub(crate) fn overridden(
    host: &Host,
    checkout: &Checkout,
    notes: &mut Vec<Note>,
) -> Option<MemoryFolder> {
    let value = variable(host, MEMORY_DIR_VARIABLE, notes)?;
    let path = match below_home(value) {
        Some(rest) => host.home().join(rest),
        None if value == "~" => host.home().to_owned(),
        None if host.platform().is_absolute(value) => value.into(),
        None => checkout.launch_dir().join(value),
    };
    Some(MemoryFolder {
        path: host.platform().tidy(path),
        source: FolderSource::MemoryDirVariable,
    })
}

pub(crate) fn of_claude(
    host: &Host,
    checkout: &Checkout,
    settings: &Settings,
    notes: &mut Vec<Note>,
) -> MemoryFolder {
    // Only for its note: the settings have applied the value.
    variable(host, CONFIG_DIR_VARIABLE, notes);

    if let Some(setting) = settings.get(AUTO_MEMORY_DIRECTORY) {
        match configured(host, setting.value.as_str().unwrap_or_default()) {
            Ok(path) => {
                return MemoryFolder {
                    path,
                    source: FolderSource::Setting(setting.origin),
                };
            }
            // A lower file's value does not get its turn.
            Err(why) => notes.push(Note::Ignored {
                name: AUTO_MEMORY_DIRECTORY,
                origin: Some(setting.origin),
                why,
            }),
        }
    }
    let root = checkout.root();
    let (name, source) = match chosen_name(host, settings, notes) {
        Some(name) => (
            name.to_owned(),
            FolderSource::ProjectDirName {
                name: name.to_owned(),
            },
        ),
        None => (
            name::project_dir_name(root),
            FolderSource::Derived {
                root: root.to_owned(),
            },
        ),
    };
    MemoryFolder {
        path: settings
            .config_dir()
            .join("projects")
            .join(name)
            .join("memory"),
        source,
    }
}

/// The folder that a value of `autoMemoryDirectory` names.
fn configured(host: &Host, value: &str) -> Result<Utf8PathBuf, Refusal> {
    let platform = host.platform();
    let path = match below_home(value) {
        Some(rest) => {
            let tidied = platform.tidy(rest);
            let first = tidied.as_str().split(['/', '\\']).next();
            // Of the spellings of the home folder, only `~//` gets past Claude Code.
            if matches!(first, Some("." | "..")) && !value.starts_with("~//") {
                return Err(Refusal::NotBelowHome);
            }
            host.home().join(rest)
        }
        None if value == "~" => return Err(Refusal::NotBelowHome),
        None if platform.is_absolute(value) => value.into(),
        None => return Err(Refusal::NotAbsolute),
    };
    let path = platform.tidy(path);
    let path = path.as_str().trim_end_matches(['/', '\\']);
    if path.contains('\0') {
        Err(Refusal::NulCharacter)
    } else if path.encode_utf16().count() < SHORTEST_PATH {
        Err(Refusal::TooShort)
    } else if platform == Platform::Windows && path.starts_with(r"\\") {
        Err(Refusal::NetworkPath)
    } else {
        Ok(path.nfc().collect::<String>().into())
    }
}

fn below_home(value: &str) -> Option<&str> {
    Some(
        value
            .strip_prefix('~')?
            .strip_prefix(['/', '\\'])?
            .trim_start_matches('/'),
    )
}

fn chosen_name<'a>(host: &'a Host, settings: &Settings, notes: &mut Vec<Note>) -> Option<&'a str> {
    if let Some(set) = settings.env(DIR_NAME_VARIABLE) {
        let (origin, why) = (Some(set.origin), Refusal::OnlyFromProcess);
        notes.push(Note::Ignored {
            name: DIR_NAME_VARIABLE,
            origin,
            why,
        });
    }
    let value = variable(host, DIR_NAME_VARIABLE, notes)?;
    let why = if !settings.config_dir_is_set() {
        Refusal::NeedsConfigDir
    } else if !name::is_plain(value) {
        Refusal::NotAPlainName
    } else if name::is_device(value) {
        Refusal::DeviceName
    } else {
        return Some(value);
    };
    notes.push(Note::Ignored {
        name: DIR_NAME_VARIABLE,
        origin: None,
        why,
    });
    None
}

/// The host's value of a variable, unless it is empty or cannot be read.
fn variable<'a>(host: &'a Host, name: &'static str, notes: &mut Vec<Note>) -> Option<&'a str> {
    let value = host
        .var_os(name)
        .filter(|value| !value.is_empty())?
        .to_str();
    if value.is_none() {
        notes.push(Note::Ignored {
            name,
            origin: None,
            why: Refusal::NotUtf8,
        });
    }
    value
}
