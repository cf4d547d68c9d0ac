//! The adapters.

pub mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;

use crate::Agent;

impl Agent {
    /// Claude Code.
    pub const CLAUDE: Self = Self(&claude::ADAPTER);
    /// Codex.
    pub const CODEX: Self = Self(&codex::ADAPTER);

    /// Every agent that has an adapter.
    pub const ALL: &[Self] = &[
        Self::CLAUDE,
        Self(&codex::ADAPTER),
        Self(&copilot::ADAPTER),
        Self(&gemini::ADAPTER),
        Self(&opencode::ADAPTER),
    ];
}
