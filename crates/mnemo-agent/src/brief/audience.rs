//! Who reads a brief.

use mnemo_adapters::Agent;
use mnemo_entry::instructions::Family;
use mnemo_local::Local;

/// Who a brief is for.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Audience {
    /// A Claude Code chat.
    Chat,
    /// A whole chat that runs as the subagent of this name. That one's own entries come first.
    ChatAs(String),
    /// The subagent of this name, on one task. It gets its own entries, the agreements and what is pinned.
    Subagent(String),
    /// An agent that does not load Claude Code's instruction files.
    OtherAgent,
}

impl Audience {
    /// The subagent whose own entries it gets.
    pub(super) fn agent(&self) -> Option<&String> {
        match self {
            Self::ChatAs(name) | Self::Subagent(name) => Some(name),
            Self::Chat | Self::OtherAgent => None,
        }
    }

    /// Whether it has one task, and so needs no index of the wiki.
    pub(super) fn has_one_task(&self) -> bool {
        matches!(self, Self::Subagent(_))
    }

    /// Whether it is one of the subagents that only look around, often several at once.
    pub(super) fn is_scout(&self) -> bool {
        matches!(self, Self::Subagent(name) if name == "Explore" || name == "Plan")
    }
}

/// The instruction files that the reader does not load itself.
pub(crate) fn unloaded(local: &Local, audience: &Audience) -> Vec<Family> {
    let agent =
        Agent::of(local.host()).or((*audience != Audience::OtherAgent).then_some(Agent::CLAUDE));
    agent.map_or_else(
        || {
            let client = local.host().agent().unwrap_or_default().to_lowercase();
            let loads = |family: &Family| *family == Family::Cursor && client.contains("cursor");
            Family::ALL
                .iter()
                .copied()
                .filter(|family| !loads(family))
                .collect()
        },
        |agent| agent.unloaded(local.host(), local.checkout()),
    )
}
