//! One call of a hook, and what mnemo answers.

use camino::Utf8PathBuf;
use serde_json::{Value, json};

use crate::fields::Fields;
use crate::moment::Moment;

/// A moment, and the chat in which it happened.
#[derive(Debug)]
pub struct Event<'a> {
    /// The agent's own name for it.
    pub name: String,
    /// The chat's id.
    pub chat: String,
    /// The id and the name of the subagent in which it happened.
    pub subagent: Option<(String, String)>,
    /// The chat that started this one, where a subagent runs as a chat of its own.
    pub parent: Option<String>,
    /// What the agent said last, if it tells that at a stop.
    pub last_message: Option<String>,
    /// The agent's working folder.
    pub cwd: Option<Utf8PathBuf>,
    /// The chat's log.
    pub transcript: Option<Utf8PathBuf>,
    /// Whether it has a time, as Copilot's do also when it runs Claude Code's hooks.
    pub is_stamped: bool,
    /// What happened.
    pub moment: Moment<'a>,
    /// What names the tool's call, or the reply that it is from.
    pub(crate) mark: Option<String>,
}

impl<'a> Event<'a> {
    pub(crate) fn new(
        name: String,
        fields: &Fields<'_>,
        moment: Moment<'a>,
        mark: Option<String>,
    ) -> Self {
        let subagent = |id, name| Some((fields.text(id)?, fields.text(name).unwrap_or_default()));
        let either = |one, other| fields.text(one).or_else(|| fields.text(other));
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
            parent: fields.text("parent_session_id"),
            last_message: either("last_assistant_message", "prompt_response"),
            cwd: fields.text("cwd").map(Into::into),
            transcript: either("transcript_path", "transcriptPath").map(Into::into),
            is_stamped: fields.raw("timestamp").is_some(),
            moment,
            mark,
        }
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
        let text =
            |first: Option<String>| Vec::from_iter(first.into_iter().chain(passed_on)).join("\n");
        match reply.denial {
            None => json!({"additionalContext": text(reply.context)}),
            reason => {
                json!({"permissionDecision": "deny", "permissionDecisionReason": text(reason)})
            }
        }
    }
}
