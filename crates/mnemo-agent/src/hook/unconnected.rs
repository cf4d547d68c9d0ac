//! A chat that started outside any connected checkout, as in a parent folder, and may still work in some.

use mnemo_adapters::{Agent, Event, Moment, Reply, StartSource};
use mnemo_local::{Error, Local};

use super::tools;
use crate::chat::Chat;
use crate::frame::defuse;

/// `part` is the part of the brief that is wanted, from 1.
pub(super) fn respond(
    local: &Local,
    chat: &Chat<'_>,
    event: &Event<'_>,
    agent: Agent,
    part: usize,
) -> Result<Reply, Error> {
    match event.moment {
        Moment::Start {
            source: StartSource::Resume,
            ..
        } if agent.keeps_brief() => Ok(Reply::default()),
        Moment::Start { .. } | Moment::SubagentStart(_) if part == 1 => {
            chat.begin_without_brief()?;
            chat.forget_stops();
            Ok(Reply::context(
                local.projects_below().map(|it| introduction(&it)),
            ))
        }
        Moment::Compacting => chat.begin_without_brief().map(|()| Reply::default()),
        _ => tools::respond(local, chat, event, agent),
    }
}

fn introduction(projects: &str) -> String {
    format!(
        "mnemo is your memory. This folder holds the repositories of these projects: {}. \
        Each one's agreements and notes come when you touch its files, and memory_search covers them all. \
        File a durable fact with memory_write, and give its files in paths, or its project in the argument project.",
        defuse(&mnemo_entry::text::one_line(projects, 1500))
    )
}
