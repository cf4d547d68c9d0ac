//! Which reply of the model a tool call is from.
//!
//! A model cannot have seen a refusal in the reply that caused it, and agents run the calls of one reply both side by
//! side and minutes apart.

use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};

use crate::Event;
use crate::fields::Fields;
use crate::logs::{records_with, tail};

/// Claude Code writes its log up to a tenth of a second after it has run the hook.
const LOG_WAIT: Duration = Duration::from_millis(1500);
const LOG_PAUSE: Duration = Duration::from_millis(20);

/// How an agent tells the replies apart.
#[derive(Clone, Copy)]
pub(crate) enum Turns {
    /// This field of the event is the same for all calls of a reply.
    Field(&'static str),
    /// The event has the call's id, and the log has the id of its message.
    ClaudeLog,
    /// The event has the call's id. The log has all calls of a reply before any of their outputs.
    CodexLog,
    /// The event has no id. The reply is the last one in the log of the chat or of a subagent.
    GeminiLog,
}

/// Where in its chat a tool call was made.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Call {
    /// What to give [`Agent::is_same_reply`](crate::Agent::is_same_reply) at a later call.
    pub mark: Option<String>,
    /// The id of the subagent that made it, if only the log names that.
    pub subagent: Option<String>,
}

impl Turns {
    pub(crate) fn mark_in(self, fields: &Fields<'_>) -> Option<String> {
        match self {
            Self::Field(name) => fields.raw(name).map(str::to_owned),
            Self::ClaudeLog | Self::CodexLog => fields.text("tool_use_id"),
            Self::GeminiLog => None,
        }
    }

    pub(crate) fn call(self, event: &Event<'_>, line: &str) -> Call {
        match self {
            Self::GeminiLog => gemini_call(event, line).unwrap_or_default(),
            _ => Call {
                mark: event.mark.clone(),
                subagent: None,
            },
        }
    }

    pub(crate) fn is_same_reply(
        self,
        event: &Event<'_>,
        mark: &str,
        earlier: &str,
    ) -> Option<bool> {
        let log = || event.transcript.as_deref().filter(|log| log.is_file());
        match self {
            Self::Field(_) | Self::GeminiLog => Some(mark == earlier),
            Self::ClaudeLog => awaited(&claude_log(log()?, event), |log| {
                Some(claude_message(log, mark)? == claude_message(log, earlier)?)
            }),
            Self::CodexLog => awaited(log()?, |log| codex_same_reply(log, mark, earlier)),
        }
    }
}

fn claude_log(main: &Utf8Path, event: &Event<'_>) -> Utf8PathBuf {
    match &event.subagent {
        Some((id, _)) => main
            .with_extension("")
            .join(format!("subagents/agent-{id}.jsonl")),
        None => main.to_owned(),
    }
}

/// The id of the message that has this call.
fn claude_message(log: &str, call: &str) -> Option<String> {
    records_with(log, call).find_map(|record| {
        let mut blocks = record["message"]["content"].as_array()?.iter();
        let has_call = record["type"] == "assistant" && blocks.any(|block| block["id"] == call);
        Some(
            record["message"]["id"]
                .as_str()
                .filter(|_| has_call)?
                .to_owned(),
        )
    })
}

fn codex_same_reply(log: &str, call: &str, earlier: &str) -> Option<bool> {
    // How many lines from the end the call with this id is, or its output.
    let distance = |id: &str, is_output: bool| {
        log.lines().rev().position(|line| {
            records_with(line, id).any(|record| {
                let (item, kind) = (&record["payload"], record["payload"]["type"].as_str());
                record["type"] == "response_item"
                    && item["call_id"] == id
                    && kind.is_some_and(|kind| kind.ends_with("_output") == is_output)
            })
        })
    };
    let (call, _) = (distance(call, false)?, distance(earlier, false)?);
    Some(distance(earlier, true).is_none_or(|output| output < call))
}

fn gemini_call(event: &Event<'_>, line: &str) -> Option<Call> {
    let main = event.transcript.as_deref()?;
    let subagents = main.parent()?.join(&event.chat).read_dir_utf8();
    let subagents = subagents.into_iter().flatten().flatten();
    let mut logs = Vec::from_iter(subagents.map(|it| it.into_path()).chain([main.to_owned()]));
    logs.sort_by_cached_key(|log| log.metadata().and_then(|it| it.modified()).ok());
    logs.iter().rev().find_map(|log| {
        let text = tail(log)?;
        let reply = records_with(&text, "gemini").find(|record| record["type"] == "gemini")?;
        let mut calls = reply["toolCalls"].as_array()?.iter();
        calls
            .any(|call| call["args"]["command"] == line)
            .then(|| Call {
                mark: reply["id"].as_str().map(str::to_owned),
                subagent: log.file_stem().filter(|_| log != main).map(str::to_owned),
            })
    })
}

/// What `find` finds in the end of the log, as soon as it is there.
fn awaited<T>(log: &Utf8Path, find: impl Fn(&str) -> Option<T>) -> Option<T> {
    let (start, mut read) = (Instant::now(), None);
    loop {
        let size = log.metadata().ok().map(|it| it.len());
        if size != read
            && let Some(found) = tail(log).and_then(|text| find(&text))
        {
            return Some(found);
        }
        if start.elapsed() > LOG_WAIT {
            return None;
        }
        read = size;
        std::thread::sleep(LOG_PAUSE);
    }
}
