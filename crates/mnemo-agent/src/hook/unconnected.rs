//! A chat that started outside any connected checkout, as in a parent folder, and may still work in some.

use mnemo_adapters::{Event, Moment, Reply, StartSource};
use mnemo_local::{Error, Local};

use super::args::Args;
use super::tools;
use crate::chat::Chat;
use crate::frame::{defuse, frame};
use crate::handover::Recorder;

pub(super) fn respond(
    local: &Local,
    chat: &Chat<'_>,
    recorder: Option<&Recorder<'_>>,
    event: &Event<'_>,
    args: &Args<'_>,
) -> Result<Reply, Error> {
    let (agent, part) = (args.agent, args.part);
    match event.moment {
        Moment::Start {
            source: StartSource::Resume,
            ..
        } if agent.keeps_brief() => Ok(Reply::default()),
        Moment::Start { .. } | Moment::SubagentStart(_) if part == 1 => {
            chat.begin_without_brief()?;
            chat.forget_stops();
            let mut text = local.projects_below().map(|it| introduction(&it));
            if let Some((text, line)) = text.as_mut().zip(recorder.and_then(Recorder::line)) {
                *text += &format!("\n{}", frame(&line));
            }
            Ok(Reply::context(text))
        }
        Moment::Prompt(prompt) => chat.recall_below(prompt).map(Reply::context),
        Moment::Compacting => chat.begin_without_brief().map(|()| Reply::default()),
        _ => tools::respond(local, chat, event, agent),
    }
}

fn introduction(projects: &str) -> String {
    format!(
        "mnemo is your memory. This folder holds the repositories of these projects: {}. \
        Each one's agreements and other entries come when you touch its files, and memory_search covers them all. \
        File a durable fact with memory_write, and give its files in paths, or its project in the argument project.",
        defuse(&mnemo_entry::text::one_line(projects, 1500))
    )
}
