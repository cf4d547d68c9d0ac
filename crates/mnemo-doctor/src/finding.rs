//! One thing that is wrong, and what to do about it.

use std::fmt;

use mnemo_screen::redact;
use serde::{Serialize, Serializer};

/// How much a finding matters, the gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    /// Something does not work, or a secret lies in the open.
    Error,
    /// Knowledge is out of sight, or may mislead.
    Warning,
    /// It may be meant that way.
    Note,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

macro_rules! codes {
    ($($(#[$doc:meta])* $name:ident = $text:literal, $severity:ident;)*) => {
        /// What sort of finding it is. Its written form never changes.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            $($(#[$doc])* $name,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The written form, such as `index-over-limit`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)*
                }
            }

            fn severity(self) -> Severity {
                match self {
                    $(Self::$name => Severity::$severity,)*
                }
            }
        }
    };
}

codes! {
    /// A file or folder cannot be read or understood.
    BrokenFile = "broken-file", Error;
    /// Claude Code ignores a whole settings file, or does not start because of it.
    SettingsVoid = "settings-void", Error;
    /// Claude Code ignores one setting or variable.
    SettingIgnored = "setting-ignored", Warning;
    /// A setting or variable of higher rank keeps auto memory on, or stops the hooks.
    SettingOutranked = "setting-outranked", Warning;
    /// The checkout declares a project, and this user has not connected it.
    NotConnected = "not-connected", Warning;
    /// Auto memory is on in a connected checkout, and nobody chose that.
    AutoMemoryOn = "auto-memory-on", Warning;
    /// A connected checkout has none of mnemo's hooks.
    HooksMissing = "hooks-missing", Error;
    /// A hook's binary is not where the settings say.
    HookMoved = "hook-moved", Error;
    /// A connected checkout has no entry for mnemo's MCP server.
    McpMissing = "mcp-missing", Error;
    /// The MCP server's binary is not where its entry says.
    McpMoved = "mcp-moved", Error;
    /// The last sync failed. It is a note until three have failed in a row.
    SyncFailing = "sync-failing", Error;
    /// A page or the sync of one entry is held back.
    HeldBack = "held-back", Warning;
    /// A memory or instruction file holds a secret.
    Secret = "secret", Error;
    /// The end of a `MEMORY.md` does not load.
    IndexOverLimit = "index-over-limit", Warning;
    /// `MEMORY.md` does not list some topic files.
    UnlistedFile = "unlisted-file", Warning;
    /// Lines of `MEMORY.md` list files that are not there.
    DanglingIndexLine = "dangling-index-line", Warning;
    /// A memory folder of a connected checkout has files that are not in the wiki.
    NotImported = "not-imported", Warning;
    /// No chat loads a memory folder. It is a note if nothing ties the folder to this checkout.
    StrandedFolder = "stranded-folder", Warning;
    /// A subagent is not given the memory tools. It is a note if it has no memory of its own.
    SubagentWithoutTools = "subagent-without-tools", Warning;
    /// An entry has several versions.
    Conflict = "conflict", Warning;
    /// Entries say nearly the same.
    NearDuplicates = "near-duplicates", Warning;
    /// An entry cites a file that the checkout once had.
    GoneFile = "gone-file", Warning;
    /// Pages were edited by hand, and no command has taken that in yet.
    HandEdit = "hand-edit", Note;
    /// An instruction file imports a file that is not there.
    DanglingImport = "dangling-import", Note;
    /// A link leads to no entry.
    DanglingLink = "dangling-link", Note;
    /// An earlier version registered the hooks, and some events have none.
    HooksOutdated = "hooks-outdated", Warning;
    /// Git tracks the local settings file, or another checkout links to it.
    SettingsShared = "settings-shared", Warning;
    /// The wiki is not on this machine, or the team's has not been joined.
    WikiNotJoined = "wiki-not-joined", Error;
    /// An import skipped notes in subfolders, or in a form that it does not read.
    LeftBehind = "left-behind", Warning;
    /// An agent that `connect` set up lacks mnemo's hooks or tools, or they name a binary that has gone.
    AgentNotSetUp = "agent-not-set-up", Error;
    /// Such an agent has not run the hooks yet, as when they wait for the user's approval.
    AgentNeverRan = "agent-never-ran", Note;
    /// An entry cites a name that has left the code, or quotes a value that has changed.
    CodeChanged = "code-changed", Warning;
    /// Personal notes belong to no profile, so no chat gets them.
    UnassignedNotes = "unassigned-notes", Warning;
    /// The data folder is in a container's own files, and Claude Code's config folder may outlast them.
    DataInContainer = "data-in-container", Warning;
    /// The checkout lacks the files or the history to check some entries against.
    NotChecked = "not-checked", Note;
    /// Time ran out before every entry was checked against the code.
    CheckCutShort = "check-cut-short", Warning;
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// What to do about a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Fix {
    /// A command that ends the finding, quoted for a POSIX shell. `None` where it takes a person.
    pub command: Option<String>,
    /// What to do, or what the command does.
    pub advice: String,
}

impl Fix {
    pub(crate) fn by_hand(advice: impl AsRef<str>) -> Self {
        Self {
            command: None,
            advice: redact(advice.as_ref()).into_owned(),
        }
    }

    /// The command with these arguments; the program's name is put before them when the finding is reported.
    /// A command that would show a secret is left out.
    pub(crate) fn run(arguments: &[&str], advice: &str) -> Self {
        let command = shlex::try_join(arguments.iter().copied()).ok();
        let is_plain =
            |command: &String| redact(command) == *command && !command.contains(char::is_control);
        Self {
            command: command.filter(is_plain),
            ..Self::by_hand(advice)
        }
    }
}

/// One thing that is wrong.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// What sort it is.
    pub code: Code,
    /// How much it matters.
    pub severity: Severity,
    /// A path, a path and a line, an entry's key, a variable or a URL.
    pub place: String,
    /// What is wrong.
    pub message: String,
    /// The lines, files or entries that it is about.
    pub details: Vec<String>,
    /// What to do.
    pub fix: Fix,
}

impl Finding {
    pub(crate) fn new(
        code: Code,
        place: impl AsRef<str>,
        message: impl AsRef<str>,
        fix: Fix,
    ) -> Self {
        let [place, message] =
            [place.as_ref(), message.as_ref()].map(|text| redact(text).into_owned());
        Self {
            code,
            severity: code.severity(),
            place,
            message,
            details: Vec::new(),
            fix,
        }
    }

    pub(crate) fn listing(self, details: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let details = details
            .into_iter()
            .map(|detail| redact(detail.as_ref()).into_owned())
            .collect();
        Self { details, ..self }
    }

    pub(crate) fn only_a_note_if(self, condition: bool) -> Self {
        Self {
            severity: if condition {
                Severity::Note
            } else {
                self.severity
            },
            ..self
        }
    }
}
