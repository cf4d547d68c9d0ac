//! Which tools there are, and which arguments each takes.

use mnemo_entry::{ParseError, words};
use serde_json::{Map, Value, json};

words! {
    /// One of the memory tools.
    Tool, "a tool of mnemo; tools/list names them", {
        /// Finds entries.
        Search = "memory_search",
        /// Reads an entry, or a part of a long one.
        Read = "memory_read",
        /// Files a new entry.
        Write = "memory_write",
        /// Changes an entry.
        Edit = "memory_edit",
        /// Deletes an entry.
        Delete = "memory_delete",
        /// Takes a write back.
        Undo = "memory_undo",
        /// Gives the brief, for an agent without hooks.
        Brief = "memory_brief",
        /// Lists the entries that need a look, or settles one.
        Tidy = "memory_tidy",
    }
}

/// An argument. Its synonyms are accepted but not advertised.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Parameter {
    pub(crate) name: &'static str,
    synonyms: &'static [&'static str],
    shape: Shape,
    /// Empty where the name says it all, since every chat pays for these words.
    about: &'static str,
}

#[derive(Debug, Clone, Copy)]
enum Shape {
    Text,
    List,
    Number,
    Flag,
    Word(&'static [&'static str]),
}

const fn parameter(
    name: &'static str,
    shape: Shape,
    about: &'static str,
    synonyms: &'static [&'static str],
) -> Parameter {
    Parameter {
        name,
        synonyms,
        shape,
        about,
    }
}

const LAYERS: Shape = Shape::Word(&["desk", "project", "area", "shared"]);
const KINDS: Shape = Shape::Word(&[
    "preference",
    "pattern",
    "decision",
    "discovery",
    "config",
    "manual",
]);
const TYPES: Shape = Shape::Word(&["user", "feedback", "project", "reference"]);

pub(crate) const QUERY: Parameter = parameter(
    "query",
    Shape::Text,
    "",
    &["q", "text", "search", "keywords"],
);
pub(crate) const LIMIT: Parameter =
    parameter("limit", Shape::Number, "", &["max_results", "count"]);
pub(crate) const ALL_AREAS: Parameter = parameter("all_areas", Shape::Flag, "Other areas too", &[]);
pub(crate) const KIND: Parameter = parameter("kind", KINDS, "", &[]);
pub(crate) const KEY: Parameter = parameter(
    "key",
    Shape::Text,
    "ACME-D41, or a name",
    &[
        "id",
        "name",
        "file",
        "filename",
        "file_path",
        "path",
        "entry",
        "page",
    ],
);
pub(crate) const WITHIN: Parameter = parameter("scope", LAYERS, "", &["layer"]);
pub(crate) const SECTION: Parameter =
    parameter("section", Shape::Text, "Heading or number", &["heading"]);
pub(crate) const OFFSET: Parameter = parameter("offset", Shape::Number, "Where to go on", &[]);
pub(crate) const TITLE: Parameter = parameter("title", Shape::Text, "", &[]);
pub(crate) const BODY: Parameter =
    parameter("body", Shape::Text, "Whole text", &["content", "text"]);
pub(crate) const DESCRIPTION: Parameter =
    parameter("description", Shape::Text, "For briefs", &["summary"]);
pub(crate) const TYPE: Parameter = parameter(
    "type",
    TYPES,
    "user: about the user, unshared. feedback: how to work. project (default): a fact. reference: where to look",
    &[],
);
pub(crate) const SCOPE: Parameter = parameter(
    "scope",
    LAYERS,
    "Usually unset. desk: personal. shared: other repos too",
    &["layer"],
);
pub(crate) const SHARED: Parameter =
    parameter("shared", Shape::Text, "Wiki key", &["wiki", "shared_wiki"]);
pub(crate) const NAME: Parameter = parameter(
    "name",
    Shape::Text,
    "For [[name]] links",
    &["file", "filename", "file_path", "path", "key", "id"],
);
pub(crate) const AGENT: Parameter = parameter(
    "agent",
    Shape::Text,
    "Its subagent",
    &["agent_type", "subagent"],
);
pub(crate) const PATHS: Parameter = parameter("paths", Shape::List, "File globs", &["globs"]);
pub(crate) const COMMANDS: Parameter = parameter(
    "commands",
    Shape::List,
    "To stop, e.g. npm install *",
    &["command"],
);
pub(crate) const OLD_TEXT: Parameter = parameter(
    "old_text",
    Shape::Text,
    "Must occur once",
    &["old_string", "old_str", "old"],
);
pub(crate) const NEW_TEXT: Parameter = parameter(
    "new_text",
    Shape::Text,
    "",
    &["new_string", "new_str", "new"],
);
pub(crate) const REVISION: Parameter = parameter(
    "revision",
    Shape::Text,
    "From memory_read, for body",
    &["rev", "expected_revision"],
);
pub(crate) const RECEIPT: Parameter = parameter(
    "receipt",
    Shape::Text,
    "From a write",
    &["code", "receipt_code", "id"],
);
pub(crate) const SUPERSEDES: Parameter = parameter(
    "supersedes",
    Shape::List,
    "Keys it replaces",
    &["supersede", "replaces"],
);
pub(crate) const HOLDS: Parameter = parameter(
    "holds",
    Shape::Word(&["everywhere", "branch"]),
    "Where it is true. Usually unset",
    &["holds_on", "applies"],
);
pub(crate) const BRANCH: Parameter = parameter("branch", Shape::Text, "Whose version", &["of"]);
pub(crate) const ACTION: Parameter = parameter(
    "action",
    Shape::Word(&[
        "keep",
        "personal",
        "supersede",
        "mute",
        "unmute",
        "everywhere",
        "drop",
    ]),
    "keep: key is still true. supersede: by replaces key. mute: stop being told it here. everywhere, drop: keep or drop its version for a branch",
    &[],
);
pub(crate) const BY: Parameter = parameter("by", Shape::Text, "A key", &["with", "successor"]);
pub(crate) const FOR_FILE: Parameter =
    parameter("for_file", Shape::Text, "Mute only for this file", &[]);
pub(crate) const PART: Parameter = parameter("part", Shape::Number, "From 1", &["page"]);

impl Tool {
    /// The tool's entry in `tools/list`: name, description, input schema and annotations.
    pub(crate) fn definition(self) -> Value {
        let (required, _) = self.parameters();
        let required: Vec<_> = required.iter().map(|parameter| parameter.name).collect();
        let properties: Map<_, _> = self
            .accepted()
            .map(|parameter| (parameter.name.to_owned(), parameter.schema()))
            .collect();
        let only_reads = matches!(self, Self::Search | Self::Read | Self::Brief);
        let mut definition = json!({
            "name": self.as_str(),
            "description": self.description(),
            "inputSchema": {"type": "object", "properties": properties, "required": required},
            "annotations": {"readOnlyHint": only_reads, "openWorldHint": false},
        });
        if !only_reads {
            let destroys = matches!(self, Self::Edit | Self::Delete | Self::Undo);
            definition["annotations"]["destructiveHint"] = destroys.into();
        }
        if self.is_everyday() {
            definition["_meta"] = json!({"anthropic/alwaysLoad": true});
        }
        definition
    }

    /// An agent that can defer tools loads only these at the start, and the others when it needs them.
    fn is_everyday(self) -> bool {
        matches!(self, Self::Search | Self::Read | Self::Write | Self::Edit)
    }

    pub(crate) fn accepted(self) -> impl Iterator<Item = &'static Parameter> {
        let (required, optional) = self.parameters();
        required.iter().chain(optional)
    }

    /// The required ones, and the rest.
    fn parameters(self) -> (&'static [Parameter], &'static [Parameter]) {
        match self {
            Self::Search => (&[QUERY], &[LIMIT, ALL_AREAS, KIND]),
            Self::Read => (&[KEY], &[WITHIN, SECTION, OFFSET]),
            Self::Write => (
                &[TITLE, BODY],
                &[
                    DESCRIPTION,
                    TYPE,
                    SCOPE,
                    SHARED,
                    NAME,
                    AGENT,
                    PATHS,
                    COMMANDS,
                    SUPERSEDES,
                    HOLDS,
                ],
            ),
            Self::Edit => (
                &[KEY],
                &[
                    WITHIN,
                    OLD_TEXT,
                    NEW_TEXT,
                    BODY,
                    REVISION,
                    TITLE,
                    DESCRIPTION,
                    PATHS,
                    COMMANDS,
                    HOLDS,
                ],
            ),
            Self::Delete => (&[KEY], &[WITHIN]),
            Self::Undo => (&[RECEIPT], &[]),
            Self::Brief => (&[], &[PART]),
            Self::Tidy => (&[], &[ACTION, KEY, BY, FOR_FILE, BRANCH]),
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Search => "Search the memory.",
            Self::Read => "Read an entry, or \"Working agreements\".",
            Self::Write => {
                "Remember one durable fact. No secrets. Anyone's health, pay, employment, contact or account details, in any language, take scope desk."
            }
            Self::Edit => "Correct part or all of an entry.",
            Self::Delete => "Delete a wrong or outdated entry.",
            Self::Tidy => {
                "List stale, clashing and unused entries, or settle one with action. Also mutes an entry that distracts."
            }
            Self::Undo => "Take back a write, edit or delete.",
            Self::Brief => {
                "What is known of this project and user. Call it first if the chat has no brief."
            }
        }
    }
}

impl Parameter {
    /// Its synonyms and its name.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.synonyms.iter().copied().chain([self.name])
    }

    /// Letter case, `_` and `-` do not matter.
    pub(crate) fn is_called(&self, given: &str) -> bool {
        let given = given.replace(['_', '-'], "");
        self.names()
            .any(|name| name.replace('_', "").eq_ignore_ascii_case(&given))
    }

    pub(crate) fn is_list(&self) -> bool {
        matches!(self.shape, Shape::List)
    }

    fn schema(&self) -> Value {
        let mut schema = match self.shape {
            Shape::Text => json!({"type": "string"}),
            Shape::List => json!({"type": "array", "items": {"type": "string"}}),
            Shape::Number => json!({"type": "integer"}),
            Shape::Flag => json!({"type": "boolean"}),
            Shape::Word(words) => json!({"type": "string", "enum": words}),
        };
        if !self.about.is_empty() {
            schema["description"] = self.about.into();
        }
        schema
    }
}
