use std::fmt;

use mnemo_host::Host;
use mnemo_settings::{AUTO_MEMORY_ENABLED, Origin, Scope, Settings};
use serde::Serialize;

use crate::{Note, Refusal};

/// Whether auto memory is on, and why. Displays as `on` or `off`; [`why`](Self::why) is the sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AutoMemory {
    /// True when Claude Code reads and writes the memory folder.
    pub enabled: bool,
    /// What decided.
    pub reason: SwitchReason,
}

/// What switched auto memory on or off.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase", tag = "kind")]
#[non_exhaustive]
pub enum SwitchReason {
    /// A variable, which outranks every setting.
    Variable {
        /// Which one.
        variable: Variable,
        /// The file whose `env` block sets it; `None` for the process's environment.
        origin: Option<Origin>,
    },
    /// `autoMemoryEnabled` in this settings file.
    Setting(Origin),
    /// Nothing says otherwise, so it is on.
    Default,
}

/// A variable that switches auto memory, from the highest rank to the lowest. Displays as its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Variable {
    /// `CLAUDE_CODE_SAFE_MODE`: yes means off.
    SafeMode,
    /// `CLAUDE_CODE_DISABLE_AUTO_MEMORY`: yes means off, no means on.
    DisableAutoMemory,
    /// `CLAUDE_CODE_SIMPLE`: yes means off.
    Simple,
}

impl Variable {
    const RANKED: [Self; 3] = [Self::SafeMode, Self::DisableAutoMemory, Self::Simple];

    /// The variable's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::SafeMode => "CLAUDE_CODE_SAFE_MODE",
            Self::DisableAutoMemory => "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
            Self::Simple => "CLAUDE_CODE_SIMPLE",
        }
    }

    /// Its value, and the file that sets it. An `env` block beats the process.
    fn lookup(self, host: Option<&Host>, settings: &Settings) -> Option<(String, Option<Origin>)> {
        match settings.env(self.name()) {
            Some(set) => Some((set.value, Some(set.origin))),
            None => Some((host?.var(self.name())?.to_owned(), None)),
        }
    }
}

impl AutoMemory {
    /// The reason as a sentence.
    pub fn why(&self) -> String {
        match &self.reason {
            SwitchReason::Variable { variable, origin } => {
                let effect = if self.enabled {
                    "forces it on"
                } else {
                    "turns it off"
                };
                match origin {
                    Some(origin) => format!("{variable} in the env block of {origin} {effect}"),
                    None => format!("{variable} in the environment {effect}"),
                }
            }
            SwitchReason::Setting(origin) => {
                format!("{AUTO_MEMORY_ENABLED} is {} in {origin}", self.enabled)
            }
            SwitchReason::Default => "it is on by default, and no setting turns it off".to_owned(),
        }
    }

    /// The settings file that decided, if one did.
    pub fn origin(&self) -> Option<&Origin> {
        match &self.reason {
            SwitchReason::Variable { origin, .. } => origin.as_ref(),
            SwitchReason::Setting(origin) => Some(origin),
            SwitchReason::Default => None,
        }
    }
}

impl fmt::Display for AutoMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if self.enabled { "on" } else { "off" })
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

pub(crate) fn now(host: &Host, settings: &Settings, notes: &mut Vec<Note>) -> AutoMemory {
    let disable = Variable::DisableAutoMemory;
    if let Some((value, origin)) = disable.lookup(Some(host), settings)
        && !value.is_empty()
        && yes_or_no(&value).is_none()
    {
        notes.push(Note::Ignored {
            name: disable.name(),
            origin,
            why: Refusal::NotASwitch,
        });
    }
    by_variables(Some(host), settings).unwrap_or_else(|| by_setting(settings))
}

pub(crate) fn by_files(settings: &Settings) -> AutoMemory {
    by_variables(None, settings).unwrap_or_else(|| by_setting(settings))
}

pub(crate) fn once_switched_off(settings: &Settings) -> AutoMemory {
    let current = by_files(settings);
    match &current.reason {
        SwitchReason::Variable { .. } => current,
        SwitchReason::Setting(origin) if origin.scope == Scope::Managed => current,
        _ => AutoMemory {
            enabled: false,
            reason: SwitchReason::Setting(settings.placement().origin()),
        },
    }
}

fn by_variables(host: Option<&Host>, settings: &Settings) -> Option<AutoMemory> {
    Variable::RANKED.into_iter().find_map(|variable| {
        let (value, origin) = variable.lookup(host, settings)?;
        let disabled = yes_or_no(&value)?;
        (disabled || variable == Variable::DisableAutoMemory).then_some(AutoMemory {
            enabled: !disabled,
            reason: SwitchReason::Variable { variable, origin },
        })
    })
}

fn by_setting(settings: &Settings) -> AutoMemory {
    match settings.get(AUTO_MEMORY_ENABLED) {
        Some(set) => AutoMemory {
            enabled: set.value == true,
            reason: SwitchReason::Setting(set.origin),
        },
        None => AutoMemory {
            enabled: true,
            reason: SwitchReason::Default,
        },
    }
}

fn yes_or_no(value: &str) -> Option<bool> {
    match value.trim().to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    }
}
