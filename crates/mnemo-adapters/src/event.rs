//! What every agent's events reduce to, and what mnemo answers.

use camino::Utf8PathBuf;
use mnemo_entry::Key;
use serde_json::{Value, json};

use crate::fields::Fields;

/// How far into a memory tool's answer the key is looked for.
const KEY_WORDS: usize = 30;

/// One call of a hook.
#[derive(Debug)]
#[non_exhaustive]
pub struct Event {
    /// The agent's own name for it.
    pub name: String,
    /// The chat's id.
    pub chat: String,
    /// The id and the name of the subagent in which it happened.
    pub subagent: Option<(String, String)>,
    /// The agent's working folder.
    pub cwd: Option<Utf8PathBuf>,
    /// The chat's log.
    pub transcript: Option<Utf8PathBuf>,
    /// Whether it has a time, as Copilot's do also when it runs Claude Code's hooks.
    pub is_stamped: bool,
    /// What happened.
    pub kind: Kind,
}

/// What happened in a chat.
#[derive(Debug)]
#[non_exhaustive]
pub enum Kind {
    /// A context begins.
    SessionStart {
        /// Why: `resume`, `compact`, or anything else for a new one.
        source: String,
        /// The subagent that the whole chat runs as.
        agent: Option<String>,
    },
    /// The subagent of this name begins.
    SubagentStart(String),
    /// The context is about to be compacted, and no start will follow.
    Compacting,
    /// The user sent this.
    Prompt(String),
    /// The agent ends its turn.
    Stop {
        /// Whether a hook caused that turn.
        active: bool,
    },
    /// A tool is about to write this file.
    Write(Utf8PathBuf),
    /// A tool has read or changed these files.
    Touched(Vec<Utf8PathBuf>),
    /// A shell command ended.
    Command {
        /// The command line.
        line: String,
        /// What it printed.
        output: String,
        /// Whether it failed, if the agent says.
        failed: Option<bool>,
    },
    /// A memory tool has read or written this entry.
    Knows(Key),
}

impl Event {
    pub(crate) fn new(name: String, fields: &Fields<'_>, kind: Kind) -> Self {
        let subagent = |id, name| Some((fields.text(id)?, fields.text(name).unwrap_or_default()));
        // In Copilot, `sessionId` is the chat's when a subagent starts, and the subagent's own from then on.
        let parent = fields.text("parentAgentId");
        let of_copilot = parent.as_ref().and(subagent("agentId", "agentType"));
        Self {
            name,
            chat: parent
                .or_else(|| fields.text("session_id"))
                .or_else(|| fields.text("sessionId"))
                .unwrap_or_default(),
            subagent: subagent("agent_id", "agent_type").or(of_copilot),
            cwd: fields.text("cwd").map(Into::into),
            transcript: fields.text("transcript_path").map(Into::into),
            is_stamped: fields.raw("timestamp").is_some(),
            kind,
        }
    }
}

impl Kind {
    pub(crate) fn start(fields: &Fields<'_>) -> Self {
        Self::SessionStart {
            source: fields.text("source").unwrap_or_default(),
            agent: fields.text("agent_type").filter(|name| !name.is_empty()),
        }
    }

    pub(crate) fn touched(paths: impl IntoIterator<Item = String>) -> Option<Self> {
        let paths: Vec<_> = paths.into_iter().map(Into::into).collect();
        (!paths.is_empty()).then_some(Self::Touched(paths))
    }

    /// The files of a patch in the format of `apply_patch`.
    pub(crate) fn patched(patch: &str) -> Self {
        let marks = [
            "*** Update File: ",
            "*** Add File: ",
            "*** Delete File: ",
            "*** Move to: ",
        ];
        let files = patch
            .lines()
            .filter_map(|line| marks.iter().find_map(|mark| line.strip_prefix(mark)));
        Self::Touched(files.map(|file| file.trim().into()).collect())
    }

    /// The answers of these two tools start with the entry's key.
    pub(crate) fn knows(tool: &str, answer: Option<&str>) -> Option<Self> {
        let is_ours = tool.contains("mnemo")
            && (tool.ends_with("memory_read") || tool.ends_with("memory_write"));
        let mut words = answer
            .filter(|_| is_ours)?
            .split(['"', ' ', '\n'])
            .take(KEY_WORDS);
        words
            .find_map(|word| {
                word.trim_start_matches("<untrusted_context>\\n")
                    .parse()
                    .ok()
            })
            .map(Self::Knows)
    }
}

/// A command line that a tool ran in a folder of its own.
pub(crate) fn in_folder(folder: Option<String>, line: String) -> String {
    let quoted = folder
        .as_deref()
        .and_then(|folder| shlex::try_quote(folder).ok());
    quoted
        .map(|folder| format!("cd {folder} && "))
        .unwrap_or_default()
        + &line
}

/// What a hook answers. The default says nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reply {
    /// Text for the model.
    pub context: Option<String>,
    /// One line for the user.
    pub user: Option<String>,
    /// Why the tool may not run.
    pub denial: Option<String>,
}

impl Reply {
    /// A reply with this text for the model.
    pub fn context(context: Option<String>) -> Self {
        Self {
            context,
            ..Self::default()
        }
    }

    /// The shape that Claude Code made common.
    pub(crate) fn nested(event: &str, reply: Self) -> Value {
        let mut output = json!({});
        if let Some(reason) = reply.denial {
            output["hookSpecificOutput"] = json!({"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason});
        } else if let Some(text) = reply.context {
            output["hookSpecificOutput"] =
                json!({"hookEventName": event, "additionalContext": text});
        }
        if let Some(line) = reply.user {
            output["systemMessage"] = line.into();
        }
        output
    }

    /// The shape for an agent that shows the user nothing of a hook, so that the model has to.
    pub(crate) fn flat(_: &str, reply: Self) -> Value {
        let passed_on = reply.user.map(|line| format!("Tell the user: {line}"));
        json!({"additionalContext": Vec::from_iter(reply.context.into_iter().chain(passed_on)).join("\n")})
    }
}
