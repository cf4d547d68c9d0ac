//! The options of `connect` and of the imports.

use camino::Utf8PathBuf;
use clap::{Args, ValueEnum};
use mnemo_entry::ProjectKey;
use mnemo_kit::Agent;
use mnemo_orchestrator::import::{AllowedSecret, Options};

const FILES: &str = "Choosing files";
const MORE: &str = "More options";

#[derive(Debug, Args)]
pub(crate) struct ConnectArgs {
    /// The project's key, such as ACME; not needed where .mnemo.json names it
    #[arg(long, value_name = "KEY")]
    pub(crate) project: Option<ProjectKey>,
    /// Share the project's wiki through this git remote or mnemo server; its current entries are published there
    #[arg(long, value_name = "URL", allow_hyphen_values = true)]
    pub(crate) wiki: Option<String>,
    /// Also read this wiki, which other repositories share; nothing is published there. May be given several times
    #[arg(help_heading = MORE, long, value_name = "KEY=URL", allow_hyphen_values = true)]
    pub(crate) shared: Vec<String>,
    /// Stop reading this shared wiki, and take it out of .mnemo.json
    #[arg(help_heading = MORE, long, value_name = "KEY")]
    pub(crate) drop_shared: Vec<ProjectKey>,
    /// Carry your personal space between your machines through this private remote
    #[arg(help_heading = MORE, long, value_name = "URL", allow_hyphen_values = true)]
    pub(crate) personal_wiki: Option<String>,
    /// Also set up this agent, now and at every later connect; may be given several times
    #[arg(
        long = "for",
        value_name = "codex|copilot|gemini|opencode",
        value_delimiter = ','
    )]
    pub(crate) agents: Vec<Agent>,
    /// Add a line for every file and receipt
    #[arg(long)]
    pub(crate) list: bool,
    /// Accept a remote that anyone can read without logging in
    #[arg(help_heading = MORE, long)]
    pub(crate) public: bool,
    /// Keep auto memory on, or switch it off even over your own `true`
    #[arg(help_heading = MORE, long, value_name = "on|off")]
    pub(crate) auto_memory: Option<Switch>,
    /// Register the hooks once in your user settings, for Windows and bare repositories
    #[arg(help_heading = MORE, long)]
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
    #[arg(help_heading = FILES, long, value_name = "GLOB")]
    personal: Vec<String>,
    /// Give matching files to the team; one with a private matter only by its name, and a `user` file never
    #[arg(help_heading = FILES, long, value_name = "GLOB")]
    share: Vec<String>,
    /// Skip matching files
    #[arg(help_heading = FILES, long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Pass what the secret check found on this one line
    #[arg(help_heading = FILES, long, value_name = "FILE:LINE")]
    allow_secret: Vec<AllowedSecret>,
    /// Import the files in subfolders too; --subfolders=false leaves them out
    #[arg(
        help_heading = FILES,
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
    #[arg(help_heading = FILES, long)]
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

#[derive(Debug, Args)]
pub(crate) struct ImportInstructionsArgs {
    /// Also CLAUDE.local.md, into your personal space
    #[arg(long)]
    pub(crate) local: bool,
    /// Whose files: `user` adds your own, to your personal space
    #[arg(long, value_name = "project|user", default_value = "project")]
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
