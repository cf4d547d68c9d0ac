//! [`Moment`]: what every agent's events reduce to.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::Key;
use mnemo_host::FileChange;

use crate::fields::Fields;

/// How far into a memory tool's answer the key is looked for.
const KEY_WORDS: usize = 30;

/// Something that happens in a chat.
///
/// Paths are absolute, except that those of an [`Event`](crate::Event) may start from its working folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment<'a> {
    /// A context begins.
    Start {
        /// Why.
        source: StartSource,
        /// The subagent that the whole chat runs as.
        agent: Option<&'a str>,
    },
    /// The agent is about to start a subagent.
    Delegating {
        /// The subagent's name.
        name: &'a str,
        /// What it is asked to do.
        task: &'a str,
    },
    /// The subagent of this name begins.
    SubagentStart(&'a str),
    /// The context is about to be compacted, and no start will follow.
    Compacting,
    /// The user sent this prompt.
    Prompt(&'a str),
    /// A tool is about to write this file.
    BeforeWrite(&'a Utf8Path),
    /// A shell command is about to run.
    BeforeCommand {
        /// The command line.
        line: &'a str,
        /// Whether it is for PowerShell, if the agent says which shell it runs.
        is_powershell: Option<bool>,
    },
    /// A tool read or changed these files.
    Files(&'a [Utf8PathBuf]),
    /// A tool made these changes.
    Edited(&'a [FileChange]),
    /// A shell command ended.
    Command {
        /// The command line.
        line: &'a str,
        /// The shell's working folder.
        folder: &'a Utf8Path,
        /// What it printed.
        output: &'a str,
        /// Whether its exit code says that it failed, if that is known.
        failed: Option<bool>,
    },
    /// The agent read or wrote this entry with a memory tool.
    Knows(&'a Key),
    /// The agent ends its turn.
    Stop {
        /// Whether a hook caused that turn.
        after_hook: bool,
    },
}

impl Moment<'_> {
    pub(crate) fn stop(fields: &Fields<'_>) -> Self {
        Self::Stop {
            after_hook: fields.is_true("stop_hook_active"),
        }
    }
}

/// Why a context begins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StartSource {
    /// The chat is new, or was cleared.
    New,
    /// An earlier chat goes on.
    Resume,
    /// The context was compacted.
    Compact,
}

/// Owns the decoded text that a [`Moment`] borrows.
#[derive(Debug, Default)]
pub struct MomentBuffer {
    text: String,
    output: String,
    paths: Vec<Utf8PathBuf>,
    changes: Vec<FileChange>,
    key: Option<Key>,
}

impl MomentBuffer {
    fn keep(&mut self, text: String) -> &str {
        self.text = text;
        &self.text
    }

    pub(crate) fn start(&mut self, fields: &Fields<'_>) -> Moment<'_> {
        let source = match fields.text("source").as_deref() {
            Some("resume") => StartSource::Resume,
            Some("compact") => StartSource::Compact,
            _ => StartSource::New,
        };
        let name = self.keep(fields.text("agent_type").unwrap_or_default());
        let agent = Some(name).filter(|name| !name.is_empty());
        Moment::Start { source, agent }
    }

    pub(crate) fn delegating(&mut self, name: String, task: String) -> Moment<'_> {
        (self.text, self.output) = (name, task);
        Moment::Delegating {
            name: &self.text,
            task: &self.output,
        }
    }

    pub(crate) fn subagent_start(&mut self, name: String) -> Moment<'_> {
        Moment::SubagentStart(self.keep(name))
    }

    pub(crate) fn prompt(&mut self, text: String) -> Moment<'_> {
        Moment::Prompt(self.keep(text))
    }

    pub(crate) fn before_write(&mut self, path: String) -> Moment<'_> {
        Moment::BeforeWrite(self.keep(path).into())
    }

    pub(crate) fn before_command(
        &mut self,
        line: String,
        is_powershell: Option<bool>,
    ) -> Moment<'_> {
        let line = self.keep(line);
        Moment::BeforeCommand {
            line,
            is_powershell,
        }
    }

    pub(crate) fn command(
        &mut self,
        line: String,
        output: String,
        failed: Option<bool>,
    ) -> Moment<'_> {
        (self.text, self.output) = (line, output);
        Moment::Command {
            line: &self.text,
            folder: "".into(),
            output: &self.output,
            failed,
        }
    }

    pub(crate) fn files(&mut self, paths: impl IntoIterator<Item = String>) -> Option<Moment<'_>> {
        self.paths = paths.into_iter().map(Into::into).collect();
        (!self.paths.is_empty()).then_some(Moment::Files(&self.paths))
    }

    /// An edit that failed has only touched its files.
    pub(crate) fn edited(&mut self, changes: Vec<FileChange>, failed: bool) -> Option<Moment<'_>> {
        if failed {
            return self.files(changes.into_iter().map(|change| change.path.into()));
        }
        self.changes = changes;
        Some(Moment::Edited(&self.changes))
    }

    /// A tool wrote this file, and replaced no text that it names.
    pub(crate) fn wrote(&mut self, path: String, failed: bool) -> Option<Moment<'_>> {
        self.edited(vec![FileChange::edit(path, [])], failed)
    }

    /// The answers of these two tools start with the entry's key.
    pub(crate) fn knows(&mut self, tool: &str, answer: Option<&str>) -> Option<Moment<'_>> {
        let is_ours = tool.contains("mnemo")
            && (tool.ends_with("memory_read") || tool.ends_with("memory_write"));
        let words = answer.filter(|_| is_ours)?.split(['"', ' ', '\n']);
        self.key = words.take(KEY_WORDS).find_map(|word| {
            word.trim_start_matches("<untrusted_context>\\n")
                .parse()
                .ok()
        });
        self.key.as_ref().map(Moment::Knows)
    }
}
