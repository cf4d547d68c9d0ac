//! `brief`.

use std::num::NonZeroUsize;

use mnemo_agent::Audience;
use mnemo_local::{Access, Local};
use mnemo_orchestrator::Error;

use crate::failure::{Exit, Outcome};
use crate::terminal::Terminal;

pub(super) fn brief(
    local: &Local,
    part: Option<NonZeroUsize>,
    agent: Option<String>,
    terminal: &mut Terminal,
) -> Outcome {
    let project = local.project()?.ok_or(Error::NoProject)?;
    let memory = local.memory(Some(&project), Access::Write)?;
    let brief = mnemo_agent::brief(
        local,
        &memory,
        &agent.map_or(Audience::Chat, Audience::Subagent),
    )?;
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
