//! Claude Code's hook JSON, in and out. Unknown fields and events are ignored.

use std::io::{self, Read, Write};

use camino::Utf8PathBuf;
use mnemo_entry::text;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::MOST_EVENT_BYTES;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire<'a> {
    hook_event_name: Value,
    session_id: Value,
    cwd: Value,
    agent_type: Value,
    /// Left unread, like `tool_input`, since another event may give the name another shape.
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
    stop_hook_active: Value,
    tool_name: Value,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolInput {
    file_path: Value,
}

/// A prompt that was cut in the middle of an emoji has half a surrogate pair, which only reads as bytes.
fn lossy_text<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    struct Lossy;
    impl serde::de::Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(String::from_utf8_lossy(bytes).into_owned())
        }
    }
    deserializer.deserialize_bytes(Lossy)
}

pub(super) struct Event {
    name: String,
    pub(super) chat: String,
    pub(super) cwd: Option<Utf8PathBuf>,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    SessionStart,
    SubagentStart(String),
    Prompt(String),
    Stop {
        active: bool,
    },
    /// A tool is about to write this file.
    Write(Utf8PathBuf),
}

impl Event {
    /// `None` for an event that is none of mnemo's business.
    pub(super) fn read(input: impl Read) -> Result<Option<Self>, String> {
        let mut bytes = Vec::new();
        input
            .take(MOST_EVENT_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| format!("cannot read the event: {error}"))?;
        if bytes.len() as u64 > MOST_EVENT_BYTES {
            return Err("the event is over the limit of 32 MiB".to_owned());
        }
        let json = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes);
        // serde's own message may quote the prompt.
        let wire: Wire = serde_json::from_slice(json).map_err(|error| {
            format!(
                "the event is not the JSON of a hook (line {}, column {})",
                error.line(),
                error.column()
            )
        })?;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let name = text(&wire.hook_event_name);
        let input: ToolInput = wire
            .tool_input
            .and_then(|input| serde_json::from_str(input.get()).ok())
            .unwrap_or_default();
        let kind = match (
            name.as_str(),
            wire.tool_name.as_str(),
            input.file_path.as_str(),
        ) {
            ("SessionStart", ..) => Kind::SessionStart,
            ("SubagentStart", ..) => Kind::SubagentStart(text(&wire.agent_type)),
            ("UserPromptSubmit", ..) => Kind::Prompt(
                wire.prompt
                    .and_then(|prompt| lossy_text(prompt).ok())
                    .unwrap_or_default(),
            ),
            ("Stop", ..) => Kind::Stop {
                active: wire.stop_hook_active == true,
            },
            ("PreToolUse", Some("Write" | "Edit" | "MultiEdit"), Some(path)) => {
                Kind::Write(path.into())
            }
            _ => return Ok(None),
        };
        Ok(Some(Self {
            name,
            chat: text(&wire.session_id),
            cwd: wire.cwd.as_str().map(Into::into),
            kind,
        }))
    }
}

/// An empty reply writes nothing.
#[derive(Default)]
pub(super) struct Reply(Map<String, Value>);

impl Reply {
    /// Text for the model.
    pub(super) fn context(event: &Event, text: Option<String>) -> Self {
        text.map(|text| {
            Self::specific(json!({"hookEventName": event.name, "additionalContext": text}))
        })
        .unwrap_or_default()
    }

    pub(super) fn denial(reason: String) -> Self {
        Self::specific(
            json!({"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}),
        )
    }

    /// Adds one line that only the user sees.
    pub(super) fn telling_user(mut self, line: &str) -> Self {
        self.0.insert(
            "systemMessage".to_owned(),
            text::one_line(&mnemo_screen::redact(line), 600).into(),
        );
        self
    }

    pub(super) fn write(self, mut output: impl Write) -> io::Result<()> {
        if self.0.is_empty() {
            Ok(())
        } else {
            output.write_all(format!("{}\n", Value::Object(self.0)).as_bytes())
        }
    }

    fn specific(output: Value) -> Self {
        Self(Map::from_iter([("hookSpecificOutput".to_owned(), output)]))
    }
}
