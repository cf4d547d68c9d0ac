//! `brief`.

use std::num::NonZeroUsize;

use mnemo_agent::Audience;
use mnemo_entry::ProjectKey;
use mnemo_local::{Asker, Local};
use mnemo_orchestrator::Error;

use crate::failure::{Exit, Outcome};
use crate::terminal::Terminal;

pub(super) fn brief(
    local: &Local,
    named: Option<ProjectKey>,
    part: Option<NonZeroUsize>,
    agent: Option<String>,
    terminal: &mut Terminal,
) -> Outcome {
    let session = match named {
        Some(project) => local.session_in(Some(&project), Asker::Command)?,
        None => local.session(Asker::Chat)?,
    };
    if session.memory().project().is_none() {
        let declared = local.project()?.ok_or(Error::NoProject)?;
        terminal.warn(&report_line!(
            "this checkout is not connected, so a chat has only what is personal in every project; `{program} connect` connects it to {declared}, and --project {declared} shows that brief",
            program = terminal.program
        ));
    }
    let brief = mnemo_kit::brief(&session, &agent.map_or(Audience::Chat, Audience::Subagent))?;
    terminal.result(&brief, |terminal| {
        let wanted = (1..)
            .zip(brief.parts())
            .filter(|(number, _)| part.is_none_or(|part| part.get() == *number));
        for (printed, (_, text)) in wanted.enumerate() {
            terminal.text(&format!("{}{text}", if printed > 0 { "\n" } else { "" }));
        }
    });
    Ok(Exit::Done)
}
