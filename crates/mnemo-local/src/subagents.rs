//! What this machine knows of a subagent.

use mnemo_entry::frontmatter::{self, Fields};
use mnemo_entry::text;
use mnemo_host::fs::read_limited;
use mnemo_host::{Checkout, Host};
use mnemo_orchestrator::Destination;
use mnemo_settings::{Scope, Settings};

const BUILT_IN: [&str; 5] = [
    "general-purpose",
    "Explore",
    "Plan",
    "statusline-setup",
    "claude-code-guide",
];
const DEFINITION_BYTES: u64 = 1 << 20;

/// What the writer of an entry for `agent` should know, if no such subagent can be found.
pub(crate) fn warning(host: &Host, checkout: &Checkout, agent: &str) -> Option<String> {
    let settings = Settings::load(host, checkout);
    let defines = |file| {
        let text = read_limited(file, DEFINITION_BYTES)
            .ok()
            .and_then(|bytes| text::decode(&bytes).ok());
        text.is_some_and(|text| {
            Fields::parse(frontmatter::split(&text).0.unwrap_or_default()).text("name")
                == Some(agent)
        })
    };
    // A plugin's subagents have its name and a colon in front.
    let exists = agent.is_empty()
        || BUILT_IN.contains(&agent)
        || agent.contains(':')
        || mnemo_discovery::agent_definitions(checkout, &settings)
            .into_iter()
            .any(defines)
        || mnemo_discovery::agent_memories(checkout, &settings)
            .iter()
            .any(|folder| folder.agent == agent);
    (!exists).then(|| {
        format!(
            "No subagent named \"{}\" is defined here, and only that subagent would be shown this entry. If it is meant for every chat, undo the write and repeat it without an agent.",
            text::one_line(agent, 64)
        )
    })
}

/// A subagent whose memory folder was personal goes on writing personal notes.
pub(crate) fn home_of(host: &Host, agent: &str) -> Option<Destination> {
    let checkout = Checkout::locate(host);
    let folders = mnemo_discovery::agent_memories(&checkout, &Settings::load(host, &checkout));
    let has = |scope| {
        folders
            .iter()
            .any(|folder| folder.agent == agent && folder.scope == scope)
    };
    if has(Scope::Local) {
        Some(Destination::Personal)
    } else {
        // A project's subagent hides the user's of the same name.
        (has(Scope::User) && !has(Scope::Shared)).then_some(Destination::Desk)
    }
}
