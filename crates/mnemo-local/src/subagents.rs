//! A subagent whose memory folder was personal goes on writing personal notes.

use mnemo_host::{Checkout, Host};
use mnemo_orchestrator::Destination;
use mnemo_settings::{Scope, Settings};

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
