//! The command line. Help, completions and the command reference all come from here.
//!
//! A command's `after_help` holds its examples, one a line and without the command's own name.

mod connect;
mod entries;
mod filters;
mod help;
mod knowledge;
mod server;

use std::ffi::OsString;

use camino::Utf8PathBuf;
use clap::error::{ContextKind, ContextValue};
use clap::{ArgAction, Args, CommandFactory, FromArgMatches, Parser, Subcommand};

pub(crate) use connect::{
    ConnectArgs, ImportInstructionsArgs, ImportLocalArgs, InstructionScope, Switch,
};
pub(crate) use entries::{BranchArgs, Content, EditArgs, ReviewArgs, SearchArgs, Target};
pub(crate) use filters::{FilterArgs, LogArgs, LogFilterArgs};
pub(crate) use help::EXIT_CODES;
pub(crate) use knowledge::{Knowledge, OnEntries, PageCommand, Where};
pub(crate) use server::{Admin, AdminArgs, ServeArgs};

/// The whole command line. Each command of `knowledge` also stands at the top, without that word.
pub(crate) fn definition(program: &'static str) -> clap::Command {
    let top = Cli::command().name(program);
    let knowledge = top.find_subcommand("knowledge").into_iter();
    let short_forms = Vec::from_iter(
        knowledge
            .flat_map(clap::Command::get_subcommands)
            .map(|command| Where::augment_args(command.clone())),
    );
    help::with_help(top.subcommands(short_forms))
}

/// Reads this process's arguments.
pub(crate) fn parse(program: &'static str) -> Result<Cli, clap::Error> {
    let matches = definition(program)
        .try_get_matches()
        .map_err(with_plain_tip)?;
    match matches.subcommand() {
        Some((name, own)) if Knowledge::has_subcommand(name) => Ok(Cli {
            json: matches.get_flag("json"),
            verbose: matches.get_count("verbose"),
            command: Command::Knowledge {
                place: Where::from_arg_matches(own)?,
                command: Knowledge::from_arg_matches(&matches)?,
            },
        }),
        _ => Cli::from_arg_matches(&matches),
    }
}

/// For a text that starts with a dash, clap's own tip would drop the rest of it, or its quotes.
fn with_plain_tip(mut error: clap::Error) -> clap::Error {
    let is_text = |start: &str| {
        let mut words = std::env::args_os().flat_map(OsString::into_string);
        words.any(|it| it.starts_with(start) && it.contains(' ') && !it.contains('='))
    };
    let unknown = error.get(ContextKind::InvalidArg);
    if matches!(unknown, Some(ContextValue::String(start)) if is_text(start)) {
        let tip = "put `--` before a text that starts with a dash".into();
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip]));
    }
    error
}

/// One memory for your team's coding agents, kept in a project wiki.
#[derive(Debug, Parser)]
#[command(version)]
pub(crate) struct Cli {
    /// Print the result as JSON
    #[arg(long, global = true, display_order = 900)]
    pub(crate) json: bool,
    /// Log what mnemo does to stderr; twice for more (or set MNEMO_LOG=debug)
    #[arg(short, long, global = true, action = ArgAction::Count, display_order = 901)]
    pub(crate) verbose: u8,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Move this checkout's auto memory into a wiki
    #[command(
        after_help = "--project ACME\n--project ACME --dry-run  # show the plan only\n--wiki git@example.org:acme/memory.git  # share with the team\n--for codex  # give another agent the same memory"
    )]
    Connect(ConnectArgs),
    /// Go back to auto memory; the wiki stays
    #[command(after_help = "--restore")]
    Disconnect {
        /// Also write today's entries back as memory files, overwriting nothing
        #[arg(long)]
        restore: bool,
    },
    /// Show the project, its folders and its sync
    #[command(after_help = "\n--json")]
    Status,
    /// Check the set-up, and name a fix for each fault
    #[command(after_help = "\n--strict  # for CI")]
    Doctor {
        /// Exit with 1 if there is an error or a warning
        #[arg(long)]
        strict: bool,
    },
    /// All commands on entries: list, delete, pin and more
    #[command(after_help = "list")]
    Knowledge {
        #[command(flatten)]
        place: Where,
        #[command(subcommand)]
        command: Knowledge,
    },
    /// Make long entries that have sections
    #[command(after_help = "create --title Runbook")]
    Page {
        #[command(flatten)]
        place: Where,
        #[command(subcommand)]
        command: PageCommand,
    },
    /// Fetch, merge and push the wikis now
    #[command(after_help = "")]
    Sync {
        #[command(flatten)]
        place: Where,
        /// Print nothing and give way to a running sync, as when a write starts one
        #[arg(long, hide = true)]
        background: bool,
        /// Also send a mass removal of pages from the wiki's folder, which is held back without this
        #[arg(long, conflicts_with = "background")]
        confirm_removals: bool,
    },
    /// Store a server's token, from stdin or MNEMO_TOKEN
    #[command(after_help = "URL < token.txt\nmnemo+https://wiki.example.org < token.txt")]
    Login {
        /// The server, such as `mnemo+https://wiki.example.org`
        url: String,
        /// Let the token travel unencrypted to a server that is not on this machine
        #[arg(long)]
        allow_plain_http: bool,
    },
    /// Forget a server's token
    #[command(after_help = "URL\nmnemo+https://wiki.example.org")]
    Logout {
        /// The server
        url: String,
    },
    /// Register, remove or run the memory tools
    #[command(after_help = "install --print")]
    #[command(subcommand)]
    Mcp(Mcp),
    /// Print what the next chat is told at its start
    #[command(after_help = "\n--agent reviewer  # what that subagent is told")]
    Brief {
        #[command(flatten)]
        place: Where,
        /// Only this part, from 1
        #[arg(long, value_name = "N")]
        part: Option<std::num::NonZeroUsize>,
        /// The brief of the subagent with this name
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
    /// Show what recent chats were told, and why
    #[command(after_help = "\n--why ACME-D7  # why this entry came, or did not")]
    Told {
        /// Only this chat, with the passages: its name in the list, or the agent's id for it
        chat: Option<String>,
        /// Explain why this entry came, or did not
        #[arg(long, value_name = "ENTRY")]
        why: Option<String>,
        #[command(flatten)]
        place: Where,
    },
    /// Show where the last chat on this branch stopped
    #[command(after_help = "\n--all --forget")]
    Handover(HandoverArgs),
    /// Read and correct entries in a browser
    #[command(after_help = "\n--no-open  # only print the link")]
    Browse {
        /// The loopback address to listen on; port 0 takes a free one
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
        listen: std::net::SocketAddr,
        /// Only print the link
        #[arg(long)]
        no_open: bool,
    },
    /// Run a wiki server, with accounts and web pages
    #[command(after_help = "--data DIR\n--data /srv/mnemo --listen 127.0.0.1:8080")]
    Serve(ServeArgs),
    /// Manage a server's accounts, access and backups
    #[command(after_help = "--data DIR users")]
    Admin(AdminArgs),
    /// Print a completion script for a shell
    #[command(after_help = "bash")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the command reference, or write the man pages into a folder
    #[command(hide = true)]
    Manual {
        /// Where the man pages go
        folder: Option<Utf8PathBuf>,
    },
}

#[derive(Debug, Args)]
pub(crate) struct HandoverArgs {
    /// This one instead of the latest: the start of its id
    pub(crate) id: Option<String>,
    /// List those of all branches, a line each
    #[arg(long, visible_alias = "list", conflicts_with = "id")]
    pub(crate) all: bool,
    /// Remove it; with --all, remove all of this worktree
    #[arg(long)]
    pub(crate) forget: bool,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Mcp {
    /// Register the MCP server with Claude Code for this checkout
    #[command(after_help = "\n--print  # for Cursor, VS Code and others")]
    Install {
        /// Do all that `connect` does: also register the hooks, import, switch auto memory off and archive
        #[arg(long)]
        session_reporting: bool,
        /// Change nothing; print the entry for Cursor, VS Code or another MCP client, and a line for AGENTS.md
        #[arg(long, conflicts_with = "session_reporting")]
        print: bool,
        #[command(flatten)]
        connect: Box<ConnectArgs>,
    },
    /// Remove the server, the hooks and a `false` for auto memory
    #[command(after_help = "")]
    Uninstall {
        /// Remove the hooks from your user settings even if other checkouts use them
        #[arg(long)]
        user_hooks: bool,
    },
    /// Serve the memory tools on stdin and stdout
    #[command(after_help = "")]
    Serve,
}
