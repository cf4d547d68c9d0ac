//! The wiki server: accounts, the HTTP API and the web pages.
//!
//! An [`App`] is one data folder: accounts in SQLite, entries in folders of Markdown. Each of its
//! functions takes the [`Caller`] and applies the access rules itself, so the HTTP routes, the pages
//! and `mnemo-cli admin` cannot differ.
//!
//! ```
//! use mnemo_orchestrator::{Command, NewEntry};
//! use mnemo_server::{App, Caller, NewAccount, Role};
//!
//! # let folder = tempfile::tempdir()?;
//! # let data = folder.path().to_str().ok_or("not UTF-8")?;
//! let app = App::open(data)?;
//! let made = app.add_account(&Caller::operator(), NewAccount::new("tester", Role::Member))?;
//! let caller = app.authenticate(&made.token, [127, 0, 0, 1].into())?;
//!
//! let project = "ACME".parse()?;
//! app.create_project(&caller, &project)?;
//! let added = app.memory(&caller, Some(&project))?.run(Command::Add(NewEntry::new("Release window", "Tuesdays.")))?;
//! assert_eq!(added.written[0].title, "Release window");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod account;
mod accounts;
mod api;
mod app;
mod audit;
mod database;
mod error;
mod export;
mod guarded;
mod listener;
mod live;
mod logins;
mod news;
mod open_wikis;
mod pages;
mod personal;
mod projects;
mod purge;
mod review;
mod seal;
mod server;
mod tokens;
mod web;

pub mod browse;

pub use account::{Account, Caller, Role};
pub use accounts::{AccountChange, NewAccount};
pub use app::App;
pub use audit::{AuditAction, AuditEntry, AuditFilter};
pub use error::Error;
pub use personal::PersonalSpace;
pub use projects::{Access, Project, ProjectAccess, ProjectChange};
pub use server::Server;
pub use tokens::{Issued, Token};
