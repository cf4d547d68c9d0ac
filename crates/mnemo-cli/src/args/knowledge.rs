//! The `knowledge` and `page` commands.

use clap::{Args, Subcommand};
use mnemo_entry::ProjectKey;
use mnemo_orchestrator::Layer;
use mnemo_wiki::Receipt;

use super::entries::MoveArgs;
use super::{
    BranchArgs, Content, EditArgs, FilterArgs, ImportInstructionsArgs, ImportLocalArgs, LogArgs,
    LogFilterArgs, ReviewArgs, SearchArgs, Target,
};

#[derive(Debug, Args)]
pub(crate) struct Where {
    /// Use this project instead of the checkout's
    #[arg(long, global = true, value_name = "KEY", display_order = 800)]
    pub(crate) project: Option<ProjectKey>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Knowledge {
    /// Import a memory folder, and archive it
    #[command(
        after_help = "--dry-run\n# in the checkout's own project, this also switches auto memory off\n--path /backup/memory --keep"
    )]
    ImportLocal(ImportLocalArgs),
    /// Copy CLAUDE.md, AGENTS.md and rules into entries
    #[command(after_help = "\n--dry-run --local")]
    ImportInstructions(ImportInstructionsArgs),
    #[command(flatten)]
    OnEntries(OnEntries),
}

#[derive(Debug, Subcommand)]
pub(crate) enum OnEntries {
    /// Add an entry
    #[command(
        after_help = "\"use pnpm\"\n--type feedback \"Run the linter before a commit\"  # a working agreement\n--title \"Release steps\" < steps.md"
    )]
    Add(Content),
    /// Find entries by their words
    #[command(after_help = "flaky test\nECONNRESET --since 2026-01-31")]
    Search(SearchArgs),
    /// List entries, newest first
    #[command(alias = "ls", after_help = "\n--space personal")]
    List {
        /// Show at most this many
        #[arg(short = 'n', long, value_name = "N")]
        limit: Option<usize>,
        #[command(flatten)]
        filter: FilterArgs,
    },
    /// Print an entry
    #[command(after_help = "ACME-D7\n\"Working agreements\"")]
    Show(Target),
    /// Correct an entry, in $EDITOR or by options
    #[command(after_help = "ACME-D7\nACME-D7 --replace Tuesdays Thursdays\nACME-D7 < new-text.md")]
    Edit(EditArgs),
    /// Delete entries
    #[command(alias = "rm", after_help = "ACME-D7")]
    Delete {
        /// Keys or names
        #[arg(required = true, value_name = "ENTRY")]
        entries: Vec<String>,
        /// Look only there; `desk` is your personal space
        #[arg(long, value_name = "desk|project|area|shared")]
        scope: Option<Layer>,
    },
    /// Share entries, or make them personal
    #[command(after_help = "ME-D2 --to project\nACME-D7 --to personal")]
    Move(MoveArgs),
    /// Make briefs lead with these entries
    #[command(after_help = "ACME-D7\nACME-D7 --off")]
    Pin {
        /// Keys or names
        #[arg(required = true, value_name = "ENTRY")]
        entries: Vec<String>,
        /// Unpin them instead
        #[arg(long, visible_alias = "remove")]
        off: bool,
    },
    /// Keep an entry out of your chats on this machine
    #[command(after_help = "ACME-D7\nACME-D7 --file src/main.rs")]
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
    /// Keep one entry, and retire its duplicates
    #[command(after_help = "ACME-D7 ACME-D9")]
    Supersede {
        /// The key or name of the entry that stays
        keep: String,
        /// Those of the entries that leave
        #[arg(required = true, value_name = "OTHER")]
        others: Vec<String>,
    },
    /// List proposals, and approve or reject them
    #[command(after_help = "\nACME-D7  # approve it\nACME-D7 --reject \"we dropped that\"")]
    Review(ReviewArgs),
    /// `log --new`, and also the news that you have seen
    #[command(after_help = "\n--undo ACME-D7")]
    News {
        /// Show at most this many
        #[arg(short = 'n', long, value_name = "N", default_value_t = 10)]
        limit: usize,
        /// Put this entry back as it was before its last piece of news
        #[arg(long, value_name = "ENTRY")]
        undo: Option<String>,
    },
    /// List entries that are stale, clash or repeat
    #[command(
        after_help = "\n--keep ACME-D7  # it is still true\n--since origin/main  # what this branch outdates"
    )]
    Tidy {
        /// Say that these are still true and wanted, which clears their flags for the team
        #[arg(long, visible_alias = "still-true", value_name = "ENTRY", num_args = 1..)]
        keep: Vec<String>,
        /// List only the entries that the changes since the merge base with REV outdate, uncommitted ones too; exits with 3 if there are any
        #[arg(long, value_name = "REV", conflicts_with_all = ["keep", "limit"])]
        since: Option<String>,
        /// Show at most this many; 20 unless given, and all with --json
        #[arg(short = 'n', long, value_name = "N", conflicts_with = "keep")]
        limit: Option<usize>,
    },
    /// List, keep or drop what waits for a merge
    #[command(after_help = "\n--keep ACME-D7")]
    Branch(BranchArgs),
    /// Show what past chats and commits teach
    #[command(after_help = "\n# to file it, run the prompt `learn` in your agent")]
    Learn {
        /// Instead, give the team the personal entries that the prompt filed under this code
        #[arg(long, value_name = "CODE")]
        share: Option<Receipt>,
    },
    /// End a conflict by keeping this version
    #[command(after_help = "ACME-D7")]
    Resolve(Target),
    /// Show who changed what, with receipts to undo it
    #[command(
        after_help = "\nACME-D7 --diff  # each change to one entry\n--new  # what others changed since you last looked\n--author ada --since 2026-01-31"
    )]
    Log(LogArgs),
    /// `log ENTRY`
    #[command(after_help = "ACME-D7\nACME-D7 --text")]
    History {
        #[command(flatten)]
        target: Target,
        /// Print each revision's text too
        #[arg(long)]
        text: bool,
    },
    /// `log`, with each entry of an import on a line
    #[command(after_help = "--limit 10")]
    Receipts(LogFilterArgs),
    /// `log --all`
    #[command(after_help = "--author ada")]
    Audit(LogFilterArgs),
    /// Remove a leaked text from the wiki and its history
    #[command(after_help = "< leaked.txt\n--apply < leaked.txt\n--space personal < leaked.txt")]
    Purge {
        /// The project's wiki, or your personal space
        #[arg(long, value_name = "project|personal", default_value = "project")]
        space: mnemo_entry::Space,
        /// Do it, also on the remote; without this it only shows what has the text
        #[arg(long)]
        apply: bool,
    },
    /// Take back a write or an import, by its receipt
    #[command(after_help = "5eba849b29b3")]
    Undo {
        /// The code that the write printed; `log` has it in its first column
        code: Option<String>,
        /// Undo the rest even if some of the entries have changed since
        #[arg(long)]
        skip_changed: bool,
        /// Give the team what comes back although it holds a private matter
        #[arg(long, conflicts_with = "skip_changed")]
        share: bool,
    },
    /// Print every entry as JSON Lines
    #[command(after_help = "\n--space project")]
    Export(FilterArgs),
}

#[derive(Debug, Subcommand)]
pub(crate) enum PageCommand {
    /// Make a page; its text comes on stdin
    #[command(after_help = "--title Runbook")]
    Create(Content),
    /// Add a section to a page, or to "Working agreements"; its text comes on stdin
    #[command(after_help = "Runbook --title Rollback < rollback.md")]
    AppendSection {
        /// The page's key, name or title
        page: String,
        #[command(flatten)]
        content: Content,
    },
}
