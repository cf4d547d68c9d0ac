//! The `knowledge` and `page` commands.

use clap::{Args, Subcommand, ValueEnum};
use mnemo_entry::{Area, EntryType, Form, Holds, Kind, ProjectKey, Space, Timestamp};
use mnemo_orchestrator::{Destination, Layer};
use mnemo_wiki::{Action, Receipt};

use super::{ImportArgs, ImportLocalArgs};
use crate::failure::Failure;

#[derive(Debug, Args)]
pub(crate) struct Where {
    /// Use this project instead of the checkout's
    #[arg(long, global = true, value_name = "KEY", display_order = 800)]
    pub(crate) project: Option<ProjectKey>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Knowledge {
    /// Import a memory folder; in a checkout with a project, also switch auto memory off and archive it
    ImportLocal(ImportLocalArgs),
    /// Import CLAUDE.md, AGENTS.md, GEMINI.md and rules, a section an entry; the files stay as they are
    ImportInstructions(ImportInstructionsArgs),
    #[command(flatten)]
    OnEntries(OnEntries),
}

#[derive(Debug, Args)]
pub(crate) struct ImportInstructionsArgs {
    /// Also CLAUDE.local.md, into your personal space
    #[arg(long)]
    pub(crate) local: bool,
    /// Whose files
    #[arg(long, default_value = "project")]
    pub(crate) scope: InstructionScope,
    /// Also this machine's managed policy, into your personal space
    #[arg(long)]
    pub(crate) managed: bool,
    /// Also the files that @path imports name; a dry run always shows them
    #[arg(long)]
    pub(crate) expand_imports: bool,
    #[command(flatten)]
    pub(crate) import: ImportArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum InstructionScope {
    /// The checkout's
    Project,
    /// Also your own, into your personal space
    User,
}

#[derive(Debug, Subcommand)]
pub(crate) enum OnEntries {
    /// File a fact; the body comes on stdin
    Add(Content),
    /// Find entries by their words
    Search(SearchArgs),
    /// List entries, newest first
    List {
        /// Show at most this many
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        #[command(flatten)]
        filter: FilterArgs,
    },
    /// Print an entry, or "Working agreements"
    Show(Target),
    /// Change an entry; a new body comes on stdin
    Edit(EditArgs),
    /// Delete entries
    Delete {
        /// Keys or names
        #[arg(required = true, value_name = "ENTRY")]
        entries: Vec<String>,
        /// Look in this layer only
        #[arg(long, value_name = "desk|project|area|shared")]
        scope: Option<Layer>,
    },
    /// Move entries between your personal space, the project, its areas and its shared wikis
    Move(MoveArgs),
    /// Make briefs lead with these entries
    Pin {
        /// Keys or names
        #[arg(required = true, value_name = "ENTRY")]
        entries: Vec<String>,
        /// Unpin them instead
        #[arg(long, visible_alias = "remove")]
        off: bool,
    },
    /// Keep an entry out of chats on this machine; a search still finds it
    Mute {
        /// A key or name
        entry: String,
        /// Only when the agent touches this file
        #[arg(long, value_name = "PATH")]
        file: Option<camino::Utf8PathBuf>,
        /// Unmute it instead; without --file, for every file too
        #[arg(long)]
        off: bool,
    },
    /// Keep one entry, and retire others that say the same; links to them lead to the kept one
    Supersede {
        /// The key or name of the entry that stays
        keep: String,
        /// Those of the entries that leave
        #[arg(required = true, value_name = "OTHER")]
        others: Vec<String>,
    },
    /// Approve or reject proposals, and accept imported instructions; without arguments, list what waits
    Review(ReviewArgs),
    /// Show what others have lately done to the working agreements, with the diffs
    News {
        /// Show at most this many
        #[arg(long, value_name = "N", default_value_t = 10)]
        limit: usize,
        /// Put this agreement back as it was before its last piece of news
        #[arg(long, value_name = "ENTRY")]
        undo: Option<String>,
    },
    /// List the entries that need a look: stale, clashing, unmerged, private, duplicate, unenforced, finished diary, often passed, never used
    Tidy {
        /// Say that these are still true and wanted, which clears their flags for the team
        #[arg(long, visible_alias = "still-true", value_name = "ENTRY", num_args = 1..)]
        keep: Vec<String>,
        /// List only the notes that the changes since the merge base with REV outdate, uncommitted ones too; exits with 3 if there are any
        #[arg(long, value_name = "REV", conflicts_with_all = ["keep", "limit"])]
        since: Option<String>,
        /// Show at most this many; 20 unless given, and all with --json
        #[arg(long, value_name = "N", conflicts_with = "keep")]
        limit: Option<usize>,
    },
    /// List the versions of entries that wait for a branch to be merged, or keep or drop one
    Branch(BranchArgs),
    /// Show what this checkout's chat logs and commits have to teach; the MCP prompt `learn` files it
    Learn {
        /// Instead, give the team the personal notes that the prompt filed under this code
        #[arg(long, value_name = "CODE")]
        share: Option<Receipt>,
    },
    /// End a conflict: keep this version, and retire the others
    Resolve(Target),
    /// List an entry's revisions
    History {
        #[command(flatten)]
        target: Target,
        /// Print each revision's text too
        #[arg(long)]
        text: bool,
    },
    /// List the receipts of recent writes
    Receipts(LogArgs),
    /// Print the audit log: every revision, and who wrote it
    Audit(LogArgs),
    /// Take a leaked text out of the project's wiki and all its history, for everyone; the text comes on stdin
    Purge {
        /// Do it, also on the remote; without this it only shows what has the text
        #[arg(long)]
        apply: bool,
    },
    /// Take back one write, or a whole import
    Undo {
        /// The code on the receipt
        code: Receipt,
        /// Undo the rest even if some of the entries have changed since
        #[arg(long)]
        skip_changed: bool,
        /// Give the team what comes back although it holds a private matter
        #[arg(long, conflicts_with = "skip_changed")]
        share: bool,
    },
    /// Print every current entry as JSON Lines
    Export(FilterArgs),
}

#[derive(Debug, Subcommand)]
pub(crate) enum PageCommand {
    /// Make a page; its text comes on stdin
    Create(Content),
    /// Add a section to a page, or to "Working agreements"; its text comes on stdin
    AppendSection {
        /// The page's key, name or title
        page: String,
        #[command(flatten)]
        content: Content,
    },
}

#[derive(Debug, Args)]
pub(crate) struct ReviewArgs {
    /// Keys or names
    #[arg(value_name = "ENTRY")]
    pub(crate) entries: Vec<String>,
    /// Accept all imported instructions; a proposal is approved only by name
    #[arg(long, conflicts_with = "entries")]
    pub(crate) all: bool,
    /// Reject them instead, and tell their authors why; your own are withdrawn
    #[arg(
        long,
        value_name = "REASON",
        requires = "entries",
        allow_hyphen_values = true
    )]
    pub(crate) reject: Option<String>,
    /// Whose proposal, where an entry has several
    #[arg(long, value_name = "NAME", requires = "entries")]
    pub(crate) by: Option<String>,
    /// Change what a wiki in git reviews; a checkout's .mnemo.json can only raise it
    #[arg(long, value_name = "off|agreements|all", conflicts_with_all = ["entries", "all"])]
    pub(crate) set: Option<mnemo_kit::wiki::Review>,
}

#[derive(Debug, Args)]
pub(crate) struct BranchArgs {
    /// Let this entry's version hold everywhere from now on
    #[arg(long, value_name = "ENTRY")]
    pub(crate) keep: Option<String>,
    /// Drop this entry's version
    #[arg(long, value_name = "ENTRY", conflicts_with = "keep")]
    pub(crate) drop: Option<String>,
    /// Only the version of this branch
    #[arg(long, value_name = "BRANCH")]
    pub(crate) of: Option<String>,
}

#[derive(Debug, Args)]
pub(crate) struct SearchArgs {
    /// Words, an identifier, a path or an error message
    #[arg(required = true)]
    pub(crate) query: Vec<String>,
    /// Show at most this many
    #[arg(long, value_name = "N", default_value_t = 10)]
    pub(crate) limit: usize,
    /// Look in every area, not only the live one
    #[arg(long)]
    pub(crate) all_areas: bool,
    #[command(flatten)]
    pub(crate) filter: FilterArgs,
}

#[derive(Debug, Args)]
pub(crate) struct Target {
    /// A key such as ACME-D41, a name or a title
    pub(crate) entry: String,
    /// Look in this layer only
    #[arg(long, value_name = "desk|project|area|shared")]
    pub(crate) scope: Option<Layer>,
}

impl From<&Target> for mnemo_orchestrator::Selector {
    fn from(target: &Target) -> Self {
        Self::from(&target.entry).within(target.scope)
    }
}

#[derive(Debug, Args)]
pub(crate) struct Content {
    /// The title
    #[arg(long, alias = "heading", allow_hyphen_values = true)]
    pub(crate) title: String,
    /// One line for lists and briefs
    #[arg(long, allow_hyphen_values = true)]
    pub(crate) description: Option<String>,
    /// `project` unless given; `feedback` joins Working agreements, `user` is always personal
    #[arg(long = "type", value_name = "user|feedback|project|reference")]
    pub(crate) entry_type: Option<EntryType>,
    /// Unless given, its type and wording decide
    #[arg(
        long,
        value_name = "preference|pattern|decision|discovery|config|manual"
    )]
    pub(crate) kind: Option<Kind>,
    /// Where it goes: unless given, the live area, else the project, else the desk
    #[arg(long, value_name = "desk|project|area|shared")]
    pub(crate) scope: Option<Layer>,
    /// Into the shared wiki with this key; with only one, --scope shared is enough
    #[arg(long, value_name = "KEY")]
    pub(crate) shared: Option<ProjectKey>,
    /// The name to link it by, instead of one made from the title
    #[arg(long)]
    pub(crate) name: Option<String>,
    /// Make it part of this subagent's own memory
    #[arg(long, value_name = "NAME")]
    pub(crate) agent: Option<String>,
    /// The files that it is about, from the top of the checkout. A chat that touches one is given the entry
    #[arg(long, value_name = "GLOB,...")]
    pub(crate) paths: Vec<String>,
    /// Shell commands that it stops once in a chat, such as "npm install *". Without any, an agreement stops what it forbids in backticks; "none" switches that off
    #[arg(long, value_name = "PATTERN", alias = "command")]
    pub(crate) commands: Vec<String>,
    /// An entry whose place it takes
    #[arg(long, value_name = "ENTRY")]
    pub(crate) supersedes: Vec<String>,
    /// Where it is true. Unless given, it rests on your branch if it cites that branch's changes or supersedes an entry
    #[arg(long, value_name = "everywhere|branch")]
    pub(crate) holds: Option<Holds>,
    /// The body, instead of stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) body: Option<String>,
    /// Pass what the secret check found on this line of the body
    #[arg(long, value_name = "LINE")]
    pub(crate) allow_secret: Vec<usize>,
}

#[derive(Debug, Args)]
pub(crate) struct EditArgs {
    #[command(flatten)]
    pub(crate) target: Target,
    /// A new title
    #[arg(long, allow_hyphen_values = true)]
    pub(crate) title: Option<String>,
    /// A new description; "" removes it
    #[arg(long, allow_hyphen_values = true)]
    pub(crate) description: Option<String>,
    /// A new type
    #[arg(long = "type", value_name = "user|feedback|project|reference")]
    pub(crate) entry_type: Option<EntryType>,
    /// A new kind
    #[arg(
        long,
        value_name = "preference|pattern|decision|discovery|config|manual"
    )]
    pub(crate) kind: Option<Kind>,
    /// The files that it is about; "" removes them
    #[arg(long, value_name = "GLOB,...")]
    pub(crate) paths: Option<Vec<String>>,
    /// All the shell commands that it stops; "" removes them, and "none" also those that follow from its words
    #[arg(long, value_name = "PATTERN", alias = "command")]
    pub(crate) commands: Option<Vec<String>>,
    /// Where the edit is true, or alone, the present text. Unless given, an edit rests on your branch's changes
    #[arg(long, value_name = "everywhere|branch")]
    pub(crate) holds: Option<Holds>,
    /// The new body, instead of stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) body: Option<String>,
    /// Replace a text that stands once in the body
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], conflicts_with = "body", allow_hyphen_values = true, action = clap::ArgAction::Set)]
    pub(crate) replace: Vec<String>,
    /// Change nothing unless the entry is still at this revision
    #[arg(long)]
    pub(crate) revision: Option<String>,
    /// Give the team the new text although it holds a private matter
    #[arg(long)]
    pub(crate) share: bool,
    /// Pass what the secret check found on this line of the body
    #[arg(long, value_name = "LINE")]
    pub(crate) allow_secret: Vec<usize>,
}

#[derive(Debug, Args)]
pub(crate) struct MoveArgs {
    /// Keys or names
    #[arg(required = true, value_name = "ENTRY")]
    pub(crate) entries: Vec<String>,
    /// Where to
    #[arg(
        long,
        required_unless_present_any = ["area", "shared"],
        alias = "space",
        alias = "scope"
    )]
    pub(crate) to: Option<MoveTo>,
    /// Into the shared wiki with this key
    #[arg(long, value_name = "KEY", conflicts_with = "area")]
    pub(crate) shared: Option<ProjectKey>,
    /// Into this area of the project
    #[arg(long, value_name = "NAME")]
    pub(crate) area: Option<Area>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum MoveTo {
    /// The project's wiki, which the team reads
    #[value(alias = "team")]
    Project,
    /// Your personal space, in this project only
    Personal,
    /// Your personal space, in every project
    Desk,
    /// The live area, or the one that --area names
    Area,
    /// The only shared wiki, or the one that --shared names
    Shared,
}

impl MoveArgs {
    pub(crate) fn destination(&self, live: Option<&Area>) -> Result<Destination, Failure> {
        let destination = match (self.to, &self.area) {
            (None | Some(MoveTo::Shared), None) => Some(Destination::Shared(self.shared.clone())),
            _ if self.shared.is_some() => None,
            (None | Some(MoveTo::Area | MoveTo::Project), Some(area)) => {
                Some(Destination::Area(area.clone()))
            }
            (Some(MoveTo::Area), None) => live.cloned().map(Destination::Area),
            (Some(MoveTo::Project), None) => Some(Destination::Project),
            (Some(MoveTo::Personal), None) => Some(Destination::Personal),
            (Some(MoveTo::Desk), None) => Some(Destination::Desk),
            _ => None,
        };
        let hint = "pass --to project, --to personal, --to desk, --to shared or --area NAME";
        destination.ok_or_else(|| Failure::usage("that names no one place to move to", hint))
    }
}

#[derive(Debug, Args)]
pub(crate) struct FilterArgs {
    /// Only this space
    #[arg(long, value_name = "project|personal")]
    pub(crate) space: Option<Space>,
    /// Only this layer
    #[arg(
        long,
        value_name = "desk|project|area|shared",
        conflicts_with = "space"
    )]
    pub(crate) scope: Option<Layer>,
    /// Only this type
    #[arg(long = "type", value_name = "user|feedback|project|reference")]
    pub(crate) entry_type: Option<EntryType>,
    /// Only this kind
    #[arg(
        long,
        value_name = "preference|pattern|decision|discovery|config|manual"
    )]
    pub(crate) kind: Option<Kind>,
    /// Only this form
    #[arg(long, value_name = "source|page|section")]
    pub(crate) form: Option<Form>,
    /// Only entries last changed by someone whose name or e-mail address holds this
    #[arg(long, value_name = "TEXT")]
    pub(crate) author: Option<String>,
    /// Only entries that have two versions, after edits that could not be merged
    #[arg(long)]
    pub(crate) conflicts: bool,
    /// Only this area
    #[arg(long, value_name = "NAME")]
    pub(crate) area: Option<Area>,
    /// Only entries last changed on or after this day (2026-01-31) or time, in UTC
    #[arg(long, value_name = "DATE")]
    pub(crate) since: Option<Timestamp>,
    /// Only entries last changed on or before this day or time
    #[arg(long, value_name = "DATE", value_parser = end_of)]
    pub(crate) until: Option<Timestamp>,
}

#[derive(Debug, Args)]
pub(crate) struct LogArgs {
    /// Show at most this many; 50 unless given, and all with --json
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,
    /// Only writers whose name or e-mail address holds this
    #[arg(long, value_name = "TEXT")]
    pub(crate) author: Option<String>,
    /// Only this action, such as knowledge.import
    #[arg(long)]
    pub(crate) action: Option<Action>,
    /// Only writes on or after this day or time
    #[arg(long, value_name = "DATE")]
    pub(crate) since: Option<Timestamp>,
}

/// A day alone stands for its last moment.
fn end_of(text: &str) -> Result<Timestamp, mnemo_entry::ParseError> {
    let start: Timestamp = text.parse()?;
    Ok(if text.contains(':') {
        start
    } else {
        Timestamp::from_millis(start.millis() + 86_399_999)
    })
}
