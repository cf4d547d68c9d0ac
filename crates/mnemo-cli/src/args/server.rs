//! `serve` and `admin`.

use std::net::SocketAddr;

use camino::Utf8PathBuf;
use clap::{Args, Subcommand};
use mnemo_entry::ProjectKey;
use mnemo_server::{Access, AuditAction, Role};

#[derive(Debug, Args)]
pub(crate) struct ServeArgs {
    /// The folder for accounts and entries; it is made if missing
    #[arg(long, value_name = "DIR")]
    pub(crate) data: Utf8PathBuf,
    /// The IP address and port; port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7077")]
    pub(crate) listen: SocketAddr,
}

#[derive(Debug, Args)]
pub(crate) struct AdminArgs {
    /// The server's data folder; the server may be running
    #[arg(long, value_name = "DIR")]
    pub(crate) data: Utf8PathBuf,
    #[command(subcommand)]
    pub(crate) command: Admin,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Admin {
    /// Make an account and print its first token
    #[command(after_help = "ada --role admin")]
    AddUser {
        /// The account's name
        name: String,
        /// super-admin, admin, member, guest or agent
        #[arg(long, default_value = "member")]
        role: Role,
        /// The e-mail address in its entries' author
        #[arg(long, value_name = "ADDRESS")]
        email: Option<String>,
        /// Whom an agent works for
        #[arg(long, value_name = "NAME")]
        owner: Option<String>,
        /// Let it make agent accounts of its own
        #[arg(long)]
        may_create_agents: bool,
    },
    /// List the accounts
    #[command(after_help = "")]
    Users,
    /// Change an account
    #[command(after_help = "ada --role member")]
    ChangeUser {
        /// The account's name
        name: String,
        /// super-admin, admin, member or guest
        #[arg(long)]
        role: Option<Role>,
        /// The e-mail address; an empty one removes it
        #[arg(long, value_name = "ADDRESS")]
        email: Option<String>,
        /// Whether it may make agent accounts of its own
        #[arg(long, value_name = "true|false")]
        may_create_agents: Option<bool>,
    },
    /// Give an agent account to another owner, which revokes its tokens
    #[command(after_help = "build-bot ada")]
    SetOwner {
        /// The agent account
        agent: String,
        /// Its new owner
        owner: String,
    },
    /// Remove an account and its agents; what they wrote stays
    #[command(after_help = "ada\nada --with-personal-space")]
    RemoveUser {
        /// The account's name
        name: String,
        /// Delete its personal space for good, also if the account was removed earlier
        #[arg(long)]
        with_personal_space: bool,
    },
    /// Issue another token for an account
    #[command(after_help = "ada --label laptop")]
    AddToken {
        /// The account's name
        name: String,
        /// What the token is for
        #[arg(long, default_value = "", hide_default_value = true)]
        label: String,
    },
    /// List an account's tokens
    #[command(after_help = "ada")]
    Tokens {
        /// The account's name
        name: String,
    },
    /// Revoke a token
    #[command(after_help = "ada 3f9c2a1b")]
    RevokeToken {
        /// The account's name
        name: String,
        /// The token's id, as `tokens` lists it
        id: String,
    },
    /// Make a project, open to members
    #[command(after_help = "ACME")]
    AddProject {
        /// The project's key
        key: ProjectKey,
    },
    /// List the projects and the personal spaces
    #[command(after_help = "")]
    Spaces,
    /// Show or change who may read or edit a project
    #[command(after_help = "ACME --members read --user ada=edit")]
    Access {
        /// The project's key
        key: ProjectKey,
        /// What members may do
        #[arg(long, value_name = "none|read|edit")]
        members: Option<Access>,
        /// Whether guests read it
        #[arg(long, value_name = "true|false")]
        guests: Option<bool>,
        /// One account's level: none, read, edit or default
        #[arg(long, value_name = "NAME=LEVEL", value_parser = level)]
        user: Vec<(String, Option<Access>)>,
        /// Which changes need another person's approval; a checkout's .mnemo.json can only raise it
        #[arg(long, value_name = "off|agreements|all")]
        review: Option<mnemo_kit::wiki::Review>,
    },
    /// Take a leaked text out of a project's entries and their history; the text comes on stdin
    #[command(after_help = "ACME < leaked.txt")]
    Purge {
        /// The project's key
        key: ProjectKey,
    },
    /// Show the audit log, newest first
    #[command(after_help = "--action personal.read")]
    Audit {
        /// Only this action, such as personal.read
        #[arg(long)]
        action: Option<AuditAction>,
        /// Only the lines before the one with this id
        #[arg(long, value_name = "ID")]
        before: Option<i64>,
        /// At most this many, up to 1000
        #[arg(long, value_name = "N", default_value = "100")]
        limit: u32,
    },
    /// Print every account and space as JSON Lines, personal spaces too
    #[command(after_help = "")]
    Export,
    /// Copy the data to a new folder, which can be served as it is
    #[command(after_help = "/backup/mnemo")]
    Backup {
        /// The new folder
        #[arg(value_name = "DIR")]
        to: Utf8PathBuf,
    },
}

fn level(text: &str) -> Result<(String, Option<Access>), &'static str> {
    let expected = "write NAME=none, NAME=read, NAME=edit or NAME=default";
    match text.split_once('=').ok_or(expected)? {
        (name, "default") => Ok((name.to_owned(), None)),
        (name, level) => Ok((name.to_owned(), Some(Access::parse(level).ok_or(expected)?))),
    }
}
