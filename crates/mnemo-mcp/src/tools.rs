//! What the tools do.

mod brief;
mod call;
mod change;
mod handover;
mod listing;
mod read;
mod repository;
mod search;
mod tidy;
mod window;
mod write;

use mnemo_host::Host;
use mnemo_local::{Asker, Backends, Local};
use mnemo_wiki_folder::Watcher;
use serde_json::{Map, Value};

use self::call::Call;
use crate::arguments::Arguments;
use crate::catalogue::Tool;
use crate::refusal::{Refusal, how_to_connect};

pub(crate) use self::tidy::PROMPT as TIDY_PROMPT;

/// Runs a tool for a chat on `host`, and gives the text that the agent reads.
///
/// The memory is opened for this call alone, so no lock outlives it, and a `connect` since the
/// last call counts.
pub(crate) fn run(
    tool: Tool,
    mut arguments: Map<String, Value>,
    host: Host,
    backends: &Backends,
    watcher: &Watcher,
    started: i64,
) -> Result<String, Refusal> {
    let host = mnemo_agent::naming_commands(host);
    let project = repository::take_project(&mut arguments)?;
    let answered = Arguments::new(tool, arguments).and_then(|arguments| {
        let local = Local::for_chat(host.clone())?
            .with_watcher(watcher.clone())
            .with_backends(backends.clone());
        let session = mnemo_kit::meaning::attach(local).session(Asker::Chat)?;
        let call = Call {
            session,
            arguments,
            project,
            started,
        };
        let (call, line) = call.in_its_repository(tool)?;
        answer(tool, &call, line)
    });
    answered.map_err(|refusal| refusal.worded(host.wording()))
}

fn answer(tool: Tool, call: &Call, last_line: Option<String>) -> Result<String, Refusal> {
    let mut result = match tool {
        Tool::Search => call.search(),
        Tool::Read => call.read(),
        Tool::Write => call.write(),
        Tool::Edit => call.edit(),
        Tool::Delete => call.delete(),
        Tool::Undo => call.undo(),
        Tool::Brief => call.brief(),
        Tool::Tidy => call.tidy(),
    }?;
    let replaced = call.session.take_replaced_pages();
    result.extend(
        replaced
            .iter()
            .map(|page| format!("Tell the user about {page}.")),
    );
    result.extend(last_line);
    if call.memory().project().is_none() && call.repositories().other_projects().is_empty() {
        result.push(format!(
            "This checkout is not connected to a project, so it has only personal entries; {}.",
            how_to_connect(call.local().host().wording())
        ));
    }
    let paragraphs: Vec<_> = result.iter().map(|text| text.trim_end()).collect();
    Ok(paragraphs.join("\n"))
}
