//! Codex's logs: `sessions/YEAR/MONTH/DAY/rollout-TIME-ID.jsonl`, for all projects.
//!
//! Only completed items are read. The messages to the model also hold injected text under the role `user`.

use std::sync::LazyLock;

use camino::Utf8Path;
use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::Value;

use super::event::{Event, Fault, Format, Stamp, first_value, has, parse, short_id};

const BOOKKEEPING: [&str; 4] = ["response_item", "turn_context", "world_state", "compacted"];

struct Marks {
    kind: Finder<'static>,
    item: Finder<'static>,
    success: Finder<'static>,
    subagent: Finder<'static>,
}

static MARKS: LazyLock<Marks> = LazyLock::new(|| Marks {
    kind: Finder::new(r#""type":""#),
    item: Finder::new(r#""item":{"type":""#),
    success: Finder::new(r#""exit_code":0"#),
    subagent: Finder::new(r#""subagent""#),
});

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    #[serde(rename = "type")]
    kind: String,
    timestamp: String,
    payload: Payload,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    #[serde(rename = "type")]
    kind: String,
    turn_id: Option<String>,
    item: Option<Value>,
}

#[derive(Default)]
pub(super) struct Codex {
    is_subagent: bool,
}

impl Codex {
    fn on_item(&self, record: &Record, item: &Value) -> Option<Event> {
        let turn = record.payload.turn_id.as_deref().unwrap_or_default();
        let stamp = Stamp {
            id: format!("{turn}{}", item["id"].as_str().unwrap_or_default()),
            time: record.timestamp.clone(),
        };
        match item["type"].as_str()? {
            "UserMessage" if !self.is_subagent => {
                let mut parts = item["content"].as_array()?.iter();
                let text = parts.find_map(|part| part["text"].as_str())?;
                Some(Event::Prompt(stamp, text.to_owned()))
            }
            "CommandExecution" => {
                let output = item["aggregated_output"].as_str().unwrap_or_default();
                Some(Event::Ran {
                    stamp,
                    // It is a shell, its option and the line.
                    command: item["command"].as_array()?.last()?.as_str()?.to_owned(),
                    failure: (item["exit_code"].as_i64()? != 0).then(|| output.to_owned()),
                })
            }
            "FileChange" => Some(Event::Edit),
            _ => None,
        }
    }
}

/// Whether an `event_msg` is surely of no use. `rest` is what follows its type.
fn is_idle(rest: &str, awaits_success: bool) -> bool {
    let marks = &*MARKS;
    match first_value(rest, &marks.kind) {
        Some(("item_completed", rest)) => match first_value(rest, &marks.item) {
            Some(("CommandExecution", rest)) => !awaits_success && has(rest, &marks.success),
            Some(("UserMessage" | "FileChange", _)) | None => false,
            Some(_) => true,
        },
        other => other.is_some(),
    }
}

impl Format for Codex {
    /// Its ids begin with the time, so it is their end that tells chats apart.
    fn source(&self, path: &Utf8Path) -> String {
        let end = short_id(path.file_stem().unwrap_or_default().chars().rev());
        format!("codex chat {}", String::from_iter(end.chars().rev()))
    }

    fn read(&mut self, line: &str, awaits_success: bool) -> Result<Vec<Event>, Fault> {
        let record = match first_value(line, &MARKS.kind) {
            Some((kind, _)) if BOOKKEEPING.contains(&kind) => return Ok(Vec::new()),
            Some(("event_msg", rest)) if is_idle(rest, awaits_success) => return Ok(Vec::new()),
            Some(("session_meta", _)) => Record {
                kind: "session_meta".to_owned(),
                ..Record::default()
            },
            _ => parse(line)?,
        };
        match (record.kind.as_str(), &record.payload.item) {
            ("session_meta", _) => self.is_subagent |= has(line, &MARKS.subagent),
            ("event_msg", Some(item)) if record.payload.kind == "item_completed" => {
                return Ok(Vec::from_iter(self.on_item(&record, item)));
            }
            (kind, _) if kind == "event_msg" || BOOKKEEPING.contains(&kind) => {}
            _ => return Err(Fault::Unknown),
        }
        Ok(Vec::new())
    }

    fn is_subagent(&self) -> bool {
        self.is_subagent
    }
}
