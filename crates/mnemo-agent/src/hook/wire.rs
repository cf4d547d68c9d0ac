//! Claude Code's hook JSON, in and out. Unknown fields and events are ignored.

use std::collections::HashMap;
use std::io::{self, Read, Write};

use camino::Utf8PathBuf;
use mnemo_entry::{Key, text};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::MOST_EVENT_BYTES;

/// How far into a memory tool's answer the key is looked for.
const KEY_WORDS: usize = 30;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire<'a> {
    hook_event_name: Value,
    session_id: Value,
    cwd: Value,
    transcript_path: Value,
    source: Value,
    agent_id: Value,
    agent_type: Value,
    /// Left unread, like `tool_input`, since another event may give the name another shape.
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
    stop_hook_active: Value,
    tool_name: Value,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
    is_interrupt: Value,
}

/// The texts of an object whose other fields may have any shape.
struct Texts<'a>(HashMap<String, &'a RawValue>);

impl<'a> Texts<'a> {
    fn of(object: Option<&'a RawValue>) -> Self {
        Self(
            object
                .and_then(|object| serde_json::from_str(object.get()).ok())
                .unwrap_or_default(),
        )
    }

    fn get(&self, name: &str) -> Option<String> {
        lossy_text(*self.0.get(name)?).ok()
    }
}

/// A text that was cut in the middle of an emoji has half a surrogate pair, which only reads as bytes.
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
    /// The id and the name of the subagent in which it happened.
    pub(super) subagent: Option<(String, String)>,
    pub(super) cwd: Option<Utf8PathBuf>,
    pub(super) transcript: Option<Utf8PathBuf>,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    SessionStart {
        source: String,
        /// The subagent that the whole chat runs as.
        agent: Option<String>,
    },
    SubagentStart(String),
    Prompt(String),
    Stop {
        active: bool,
    },
    /// A tool is about to write this file.
    Write(Utf8PathBuf),
    /// A tool has read or changed this file.
    Touched(Utf8PathBuf),
    Command {
        line: String,
        output: String,
        failed: bool,
    },
    /// A memory tool has read or written this entry.
    Knows(Key),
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
        Ok(wire.kind().map(|kind| Self {
            name: text_of(&wire.hook_event_name),
            chat: text_of(&wire.session_id),
            subagent: wire
                .agent_id
                .as_str()
                .map(|id| (id.to_owned(), text_of(&wire.agent_type))),
            cwd: wire.cwd.as_str().map(Into::into),
            transcript: wire.transcript_path.as_str().map(Into::into),
            kind,
        }))
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl Wire<'_> {
    fn kind(&self) -> Option<Kind> {
        let input = Texts::of(self.tool_input);
        let lossy = |text: Option<&RawValue>| text.and_then(|text| lossy_text(text).ok());
        Some(
            match (
                self.hook_event_name.as_str()?,
                self.tool_name.as_str().unwrap_or_default(),
            ) {
                ("SessionStart", _) => Kind::SessionStart {
                    source: text_of(&self.source),
                    agent: Some(text_of(&self.agent_type)).filter(|name| !name.is_empty()),
                },
                ("SubagentStart", _) => Kind::SubagentStart(text_of(&self.agent_type)),
                ("UserPromptSubmit", _) => {
                    Kind::Prompt(lossy(self.prompt).filter(|prompt| !is_notification(prompt))?)
                }
                ("Stop", _) => Kind::Stop {
                    active: self.stop_hook_active == true,
                },
                ("PreToolUse", "Write" | "Edit" | "MultiEdit") => {
                    Kind::Write(input.get("file_path")?.into())
                }
                ("PostToolUse", "Read" | "Write" | "Edit" | "MultiEdit") => {
                    Kind::Touched(input.get("file_path")?.into())
                }
                ("PostToolUse", "NotebookEdit") => {
                    Kind::Touched(input.get("notebook_path")?.into())
                }
                ("PostToolUse", "Grep") => Kind::Touched(input.get("path")?.into()),
                ("PostToolUse", "Bash") => {
                    let response = Texts::of(self.tool_response);
                    let printed =
                        ["stdout", "stderr"].map(|stream| response.get(stream).unwrap_or_default());
                    let output = lossy(self.tool_response).unwrap_or_else(|| printed.join("\n"));
                    Kind::Command {
                        line: input.get("command")?,
                        output,
                        failed: false,
                    }
                }
                ("PostToolUseFailure", "Bash") if self.is_interrupt != true => Kind::Command {
                    line: input.get("command").unwrap_or_default(),
                    output: lossy(self.error)?,
                    failed: true,
                },
                // Their answers start with the entry's key.
                ("PostToolUse", "mcp__mnemo__memory_read" | "mcp__mnemo__memory_write") => {
                    let mut words = self.tool_response?.get().split(['"', ' ']).take(KEY_WORDS);
                    Kind::Knows(words.find_map(|word| word.parse().ok())?)
                }
                _ => return None,
            },
        )
    }
}

/// Claude Code sends the end of a background task as a prompt.
fn is_notification(prompt: &str) -> bool {
    prompt.trim_start().starts_with(['<', '['])
        && prompt
            .lines()
            .any(|line| line.trim_start().starts_with("<task-notification>"))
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
