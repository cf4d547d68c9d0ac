//! The lines that tell the user what an agent has done to the rules that stop its commands.

use mnemo_adapters::{Agent, Event, Moment, Reply};
use mnemo_local::Local;

use super::trouble::telling_user;
use crate::frame::defuse;

const MOST_LINES: usize = 5;

/// Adds them to the first reply that the agent shows to its user.
pub(super) fn tell(local: &Local, event: &Event<'_>, agent: Agent, reply: Reply) -> Reply {
    let is_shown = match event.moment {
        Moment::Start { .. }
        | Moment::Prompt(_)
        | Moment::Files(_)
        | Moment::Edited(_)
        | Moment::Command { .. } => true,
        Moment::Stop { .. } => agent == Agent::CLAUDE,
        _ => false,
    };
    if !is_shown || event.subagent.is_some() {
        return reply;
    }
    let (changes, program) = (local.take_rule_changes(), local.host().program());
    let lines = changes.iter().take(MOST_LINES).map(|it| {
        let (what, receipt) = (defuse(&it.what), it.receipt);
        format!("mnemo: an agent {what}; `{program} undo {receipt}` takes that back")
    });
    let more = (changes
        .len()
        .checked_sub(MOST_LINES)
        .filter(|more| *more > 0))
    .map(|more| format!("mnemo: an agent changed {more} more; `{program} log` lists them"));
    lines
        .chain(more)
        .fold(reply, |reply, line| telling_user(reply, &line))
}
