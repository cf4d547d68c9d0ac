use std::fmt;

use mnemo_settings::{CONFIG_DIR_VARIABLE, FileState, Flaw, Origin, Settings};

/// Something that the user may expect to count, but that does not. Displays as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// Claude Code refuses to start while this managed file is as it is.
    StopsClaude {
        /// The file.
        origin: Origin,
        /// What is wrong with it.
        flaw: Flaw,
    },
    /// Claude Code ignores this whole file.
    VoidFile {
        /// The file.
        origin: Origin,
        /// What is wrong with it.
        flaw: Flaw,
    },
    /// Claude Code ignores one key of this managed file.
    DroppedKey {
        /// The file.
        origin: Origin,
        /// The key, and what it should hold.
        flaw: Flaw,
    },
    /// The value of a setting or variable is not used.
    Ignored {
        /// The setting or variable.
        name: &'static str,
        /// The file that sets it; `None` for the process's environment.
        origin: Option<Origin>,
        /// Why.
        why: Refusal,
    },
}

/// Why a value is not used. Displays as a clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// A folder that is neither absolute nor below `~/`.
    NotAbsolute,
    /// `~` itself, or a path that leaves it.
    NotBelowHome,
    /// The root of a file system, or a path as short as `/a`.
    TooShort,
    /// A Windows network share.
    NetworkPath,
    /// A path with a NUL character.
    NulCharacter,
    /// A project name without `CLAUDE_CONFIG_DIR`.
    NeedsConfigDir,
    /// A project name of the wrong length or characters.
    NotAPlainName,
    /// A project name that Windows reserves.
    DeviceName,
    /// A variable that no `env` block can set.
    OnlyFromProcess,
    /// A variable that a checkout's `env` blocks cannot set.
    NotFromCheckout,
    /// A switch that says neither yes nor no.
    NotASwitch,
    /// A variable whose value is not UTF-8.
    NotUtf8,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StopsClaude { origin, flaw } => {
                write!(f, "Claude Code does not start because of {origin}: {flaw}")
            }
            Self::VoidFile { origin, flaw } => {
                write!(f, "Claude Code ignores all of {origin}: {flaw}")
            }
            Self::DroppedKey { origin, flaw } => {
                write!(f, "Claude Code ignores a key of {origin}: {flaw}")
            }
            Self::Ignored {
                name,
                origin: Some(origin),
                why,
            } => {
                write!(f, "{name} in {origin} is ignored: {why}")
            }
            Self::Ignored {
                name,
                origin: None,
                why,
            } => write!(f, "{name} is ignored: {why}"),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotAbsolute => "it must be an absolute path or start with ~/",
            Self::NotBelowHome => "a path that starts with ~ must lead below the home folder",
            Self::TooShort => "it is a file system's root, or shorter than three characters",
            Self::NetworkPath => "it is a network path",
            Self::NulCharacter => "it holds a NUL character",
            Self::NeedsConfigDir => "it counts only beside CLAUDE_CONFIG_DIR",
            Self::NotAPlainName => "it must be 1 to 64 letters, digits, hyphens or underscores",
            Self::DeviceName => "it is a Windows device name",
            Self::OnlyFromProcess => "it counts only in the environment that starts Claude Code",
            Self::NotFromCheckout => "only user and managed settings can set it",
            Self::NotASwitch => "it must be 1, true, yes or on, or else 0, false, no or off",
            Self::NotUtf8 => "its value is not UTF-8",
        })
    }
}

pub(crate) fn on_files(settings: &Settings) -> Vec<Note> {
    let mut notes = Vec::new();
    for file in settings.files() {
        let origin = || file.origin().clone();
        if let FileState::Void(flaw) = file.state() {
            let (origin, flaw) = (origin(), flaw.clone());
            notes.push(if file.stops_claude() {
                Note::StopsClaude { origin, flaw }
            } else {
                Note::VoidFile { origin, flaw }
            });
        }
        for flaw in file.dropped_keys() {
            notes.push(Note::DroppedKey {
                origin: origin(),
                flaw: flaw.clone(),
            });
        }
        if !file.scope().is_global() && file.env(CONFIG_DIR_VARIABLE).is_some() {
            let (origin, why) = (Some(origin()), Refusal::NotFromCheckout);
            notes.push(Note::Ignored {
                name: CONFIG_DIR_VARIABLE,
                origin,
                why,
            });
        }
    }
    notes
}
