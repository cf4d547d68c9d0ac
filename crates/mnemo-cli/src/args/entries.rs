//! The options of the commands that read and change entries.

use clap::{Args, ValueEnum};
use mnemo_entry::{Area, EntryType, Holds, Kind, ProjectKey};
use mnemo_orchestrator::{Destination, Layer};

use super::filters::FilterArgs;
use crate::failure::Failure;

pub(super) const MORE: &str = "More options";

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
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10)]
    pub(crate) limit: usize,
    /// Look in every area, not only the one that you are in
    #[arg(help_heading = MORE, long)]
    pub(crate) all_areas: bool,
    #[command(flatten)]
    pub(crate) filter: FilterArgs,
}

#[derive(Debug, Args)]
pub(crate) struct Target {
    /// A key such as ACME-D41, a name or a title
    pub(crate) entry: String,
    /// Look only there; `desk` is your personal space
    #[arg(help_heading = MORE, long, value_name = "desk|project|area|shared")]
    pub(crate) scope: Option<Layer>,
}

impl From<&Target> for mnemo_orchestrator::Selector {
    fn from(target: &Target) -> Self {
        Self::from(&target.entry).within(target.scope)
    }
}

#[derive(Debug, Args)]
pub(crate) struct Content {
    /// The text. Without it, the text comes on stdin, or on a terminal from $EDITOR
    #[arg(conflicts_with = "body")]
    pub(crate) text: Vec<String>,
    /// The title; unless given, the start of the text
    #[arg(long, alias = "heading", allow_hyphen_values = true)]
    pub(crate) title: Option<String>,
    /// One line for lists and briefs
    #[arg(long, allow_hyphen_values = true)]
    pub(crate) description: Option<String>,
    /// `project` unless given; `feedback` is a working agreement, and `user` is always personal
    #[arg(long = "type", value_name = "user|feedback|project|reference")]
    pub(crate) entry_type: Option<EntryType>,
    /// Keep it to yourself, in this project
    #[arg(long, conflicts_with_all = ["scope", "shared"])]
    pub(crate) personal: bool,
    /// Unless given, its type and wording decide
    #[arg(
        help_heading = MORE,
        long,
        value_name = "preference|pattern|decision|discovery|config|manual"
    )]
    pub(crate) kind: Option<Kind>,
    /// Where it goes; `desk` is personal, in every project. Unless given, the project, and the area that you are in
    #[arg(help_heading = MORE, long, value_name = "desk|project|area|shared")]
    pub(crate) scope: Option<Layer>,
    /// Into the shared wiki with this key; with only one, --scope shared is enough
    #[arg(help_heading = MORE, long, value_name = "KEY")]
    pub(crate) shared: Option<ProjectKey>,
    /// The name to link it by, instead of one made from the title
    #[arg(help_heading = MORE, long)]
    pub(crate) name: Option<String>,
    /// Make it part of this subagent's own memory
    #[arg(help_heading = MORE, long, value_name = "NAME")]
    pub(crate) agent: Option<String>,
    /// The files that it is about, from the top of the checkout. A chat that touches one is given the entry
    #[arg(long, value_name = "GLOB,...")]
    pub(crate) paths: Vec<String>,
    /// Shell commands that it stops once in a chat, such as "npm install *". Without any, an agreement stops what it forbids in backticks; "none" switches that off
    #[arg(long, value_name = "PATTERN", alias = "command")]
    pub(crate) commands: Vec<String>,
    /// An entry whose place it takes
    #[arg(help_heading = MORE, long, value_name = "ENTRY")]
    pub(crate) supersedes: Vec<String>,
    /// Where it is true. Unless given, it holds only with your branch's changes if it cites them or supersedes an entry
    #[arg(help_heading = MORE, long, value_name = "everywhere|branch")]
    pub(crate) holds: Option<Holds>,
    /// The text, as an option
    #[arg(help_heading = MORE, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) body: Option<String>,
    /// Pass what the secret check found on this line of the text
    #[arg(help_heading = MORE, long, value_name = "LINE")]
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
        help_heading = MORE,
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
    /// Where the edit is true, or alone, the present text. Unless given, an edit on a branch holds only where that branch's changes are
    #[arg(help_heading = MORE, long, value_name = "everywhere|branch")]
    pub(crate) holds: Option<Holds>,
    /// The new text, instead of stdin or $EDITOR
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) body: Option<String>,
    /// Replace words that stand once in the text
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], conflicts_with = "body", allow_hyphen_values = true, action = clap::ArgAction::Set)]
    pub(crate) replace: Vec<String>,
    /// Bring back the entry as it was at this revision, which `log ENTRY` shows; also after a delete
    #[arg(long, value_name = "REVISION", conflicts_with_all = ["title", "description", "entry_type", "kind", "paths", "commands", "holds", "body", "replace", "revision", "share", "allow_secret"])]
    pub(crate) restore: Option<String>,
    /// Change nothing unless the entry is still at this revision
    #[arg(help_heading = MORE, long)]
    pub(crate) revision: Option<String>,
    /// Give the team the new text although it holds a private matter
    #[arg(help_heading = MORE, long)]
    pub(crate) share: bool,
    /// Pass what the secret check found on this line of the text
    #[arg(help_heading = MORE, long, value_name = "LINE")]
    pub(crate) allow_secret: Vec<usize>,
}

#[derive(Debug, Args)]
pub(crate) struct MoveArgs {
    /// Keys or names
    #[arg(required = true, value_name = "ENTRY")]
    pub(crate) entries: Vec<String>,
    /// Where to: `personal` is in this project only, and `desk` is personal in every project
    #[arg(
        long,
        value_name = "project|personal|desk|area|shared",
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
