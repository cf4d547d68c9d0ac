//! A place that holds knowledge, and what it costs a chat.

use std::fmt;

use serde::Serialize;

/// The size of a text as Claude Code measures it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Cost {
    /// Lines.
    pub lines: usize,
    /// UTF-16 units.
    pub units: usize,
}

impl Cost {
    pub(crate) fn of(text: &str) -> Self {
        Self {
            lines: text.lines().count(),
            units: text.encode_utf16().count(),
        }
    }
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |sum, cost| Self {
            lines: sum.lines + cost.lines,
            units: sum.units + cost.units,
        })
    }
}

/// What sort of place a surface is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SurfaceKind {
    /// A `CLAUDE.md` or `CLAUDE.local.md`.
    Instructions,
    /// A file in a `rules` folder.
    Rule,
    /// A file that one of those names with `@path`.
    Import,
    /// The checkout's auto-memory folder.
    AutoMemory,
    /// A subagent's memory folder.
    SubagentMemory,
    /// An auto-memory folder that no chat loads.
    Stranded,
    /// The project's wiki.
    Wiki,
    /// The personal space.
    PersonalSpace,
    /// What mnemo tells a chat of those two.
    Brief,
}

impl fmt::Display for SurfaceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Instructions => "instructions",
            Self::Rule => "rule",
            Self::Import => "import",
            Self::AutoMemory => "auto memory",
            Self::SubagentMemory => "subagent memory",
            Self::Stranded => "stranded",
            Self::Wiki => "wiki",
            Self::PersonalSpace => "personal space",
            Self::Brief => "brief",
        })
    }
}

/// When a surface reaches the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Loads {
    /// When a chat starts.
    Startup,
    /// When its subagent starts.
    Subagent,
    /// When the agent asks for it, or touches a file that it is about.
    OnDemand,
    /// Not at all, as things are.
    Never,
}

impl fmt::Display for Loads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Startup => "at start-up",
            Self::Subagent => "in subagent",
            Self::OnDemand => "on demand",
            Self::Never => "never",
        })
    }
}

/// One place that holds knowledge.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Surface {
    /// What it is.
    pub kind: SurfaceKind,
    /// Its file or folder. For the brief, the command that prints it.
    pub path: String,
    /// When it loads.
    pub loads: Loads,
    /// What it then puts into the chat. For a memory folder, that is the part of `MEMORY.md` that loads.
    #[serde(flatten)]
    pub cost: Cost,
    /// How many files or entries it holds.
    pub items: usize,
}
