//! The command line. Help, completions and the command reference all come from here.

mod knowledge;
mod server;

use camino::Utf8PathBuf;
use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};
use mnemo_entry::ProjectKey;
use mnemo_kit::Agent;
use mnemo_orchestrator::import::{AllowedSecret, Options};

pub(crate) use knowledge::{
    BranchArgs, Content, EditArgs, FilterArgs, ImportInstructionsArgs, InstructionScope, Knowledge,
    LogArgs, OnEntries, PageCommand, ReviewArgs, SearchArgs, Target, Where,
};
pub(crate) use server::{Admin, AdminArgs, ServeArgs};

/// Moves Claude Code's auto memory into a project wiki, and is the memory from then on.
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
    /// Import this checkout's auto memory, switch it off and archive the folder
    Connect(ConnectArgs),
    /// Take out what mnemo put in the settings; the wiki stays
    Disconnect {
        /// Also write today's entries back as memory files, overwriting nothing
        #[arg(long)]
        restore: bool,
    },
    /// Say which project, memory folder and settings file hold here, and why
    Status,
    /// Show what a chat loads here and what is wrong or rotting, with a fix for each; it changes nothing
    Doctor {
        /// Exit with 1 if there is an error or a warning
        #[arg(long)]
        strict: bool,
    },
    /// Read and change the entries of the wiki and of your personal space
    Knowledge {
        #[command(flatten)]
        place: Where,
        #[command(subcommand)]
        command: Knowledge,
    },
    /// Make pages, and add sections to them
    Page {
        #[command(flatten)]
        place: Where,
        #[command(subcommand)]
        command: PageCommand,
    },
    /// Fetch, merge and push the wikis that have a remote, and embed what is new if search by meaning is on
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
    /// Store a token for a mnemo server; it comes on stdin or in MNEMO_TOKEN
    Login {
        /// The server, such as `mnemo+https://wiki.example.org`
        url: String,
        /// Let the token travel unencrypted to a server that is not on this machine
        #[arg(long)]
        allow_plain_http: bool,
    },
    /// Forget the token of a mnemo server
    Logout {
        /// The server
        url: String,
    },
    /// Register, remove or run the memory tools
    #[command(subcommand)]
    Mcp(Mcp),
    /// Print the brief that a chat gets when it starts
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
    /// List what this checkout's recent chats were told, why, and what it cost in tokens
    Told {
        /// Only this chat, with the passages: its name in the list, or the agent's id for it
        chat: Option<String>,
        /// Explain why this entry came, or did not
        #[arg(long, value_name = "ENTRY")]
        why: Option<String>,
        #[command(flatten)]
        place: Where,
    },
    /// Print where the last chat on this branch stopped, as Markdown, or forget it
    Handover(HandoverArgs),
    /// Read and correct your wikis in a browser
    Browse {
        /// The loopback address to listen on; port 0 takes a free one
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
        listen: std::net::SocketAddr,
        /// Only print the link
        #[arg(long)]
        no_open: bool,
    },
    /// Run a wiki server, with accounts and web pages
    Serve(ServeArgs),
    /// Manage a server's accounts, tokens, access and backups
    Admin(AdminArgs),
    /// Print a completion script for a shell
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
    Uninstall {
        /// Remove the hooks from your user settings even if other checkouts use them
        #[arg(long)]
        user_hooks: bool,
    },
    /// Serve the memory tools on stdin and stdout
    Serve,
}

#[derive(Debug, Args)]
pub(crate) struct ConnectArgs {
    /// The project's key, such as ACME; not needed where .mnemo.json names it
    #[arg(long, value_name = "KEY")]
    pub(crate) project: Option<ProjectKey>,
    /// Share the project's wiki through this git remote or mnemo server; its current entries are published there
    #[arg(long, value_name = "URL", allow_hyphen_values = true)]
    pub(crate) wiki: Option<String>,
    /// Also read this wiki, which other repositories share; nothing is published there. May be given several times
    #[arg(long, value_name = "KEY=URL", allow_hyphen_values = true)]
    pub(crate) shared: Vec<String>,
    /// Stop reading this shared wiki, and take it out of .mnemo.json
    #[arg(long, value_name = "KEY")]
    pub(crate) drop_shared: Vec<ProjectKey>,
    /// Carry your personal space between your machines through this private remote
    #[arg(long, value_name = "URL", allow_hyphen_values = true)]
    pub(crate) personal_wiki: Option<String>,
    /// Also set up this agent, now and at every later connect; may be given several times
    #[arg(
        long = "for",
        value_name = "codex|copilot|gemini|opencode",
        value_delimiter = ','
    )]
    pub(crate) agents: Vec<Agent>,
    /// Accept a remote that anyone can read without logging in
    #[arg(long)]
    pub(crate) public: bool,
    /// Keep auto memory on, or switch it off even over your own `true`
    #[arg(long, value_name = "on|off")]
    pub(crate) auto_memory: Option<Switch>,
    /// Register the hooks once in your user settings, for Windows and bare repositories
    #[arg(long)]
    pub(crate) user_hooks: bool,
    #[command(flatten)]
    pub(crate) import: ImportArgs,
}

#[derive(Debug, Args)]
pub(crate) struct ImportLocalArgs {
    /// Import this folder instead of the checkout's own
    #[arg(long, value_name = "DIR")]
    pub(crate) path: Option<Utf8PathBuf>,
    /// Import this checkout's share of that agent's own memory instead; its files stay
    #[arg(long, value_name = "codex|gemini", conflicts_with = "path")]
    pub(crate) from: Option<Agent>,
    /// Import only: leave the setting and the folder as they are
    #[arg(long)]
    pub(crate) keep: bool,
    #[command(flatten)]
    pub(crate) import: ImportArgs,
}

#[derive(Debug, Args)]
pub(crate) struct ImportArgs {
    /// Show the plan and write nothing at all
    #[arg(long)]
    dry_run: bool,
    /// Keep matching files personal, whatever their type
    #[arg(long, value_name = "GLOB")]
    personal: Vec<String>,
    /// Give matching files to the team; one with a private matter only by its name, and a `user` file never
    #[arg(long, value_name = "GLOB")]
    share: Vec<String>,
    /// Skip matching files
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Pass what the secret check found on this one line
    #[arg(long, value_name = "FILE:LINE")]
    allow_secret: Vec<AllowedSecret>,
    /// Import the notes in subfolders too; --subfolders=false leaves them out
    #[arg(
        long,
        value_name = "BOOL",
        action = clap::ArgAction::Set,
        num_args = 0..=1,
        require_equals = true,
        default_value_t = true,
        default_missing_value = "true"
    )]
    subfolders: bool,
    /// Keep home paths and chat diaries personal too, as private matters always are
    #[arg(long)]
    personal_flagged: bool,
}

impl From<ImportArgs> for Options {
    fn from(args: ImportArgs) -> Self {
        let mut options = Self::default();
        (options.dry_run, options.allow_secret) = (args.dry_run, args.allow_secret);
        (options.personal, options.share, options.exclude) =
            (args.personal, args.share, args.exclude);
        (options.subfolders, options.personal_flagged) = (args.subfolders, args.personal_flagged);
        options
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Switch {
    On,
    Off,
}
