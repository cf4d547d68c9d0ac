//! Import, write and undo, on any [`WikiClient`](mnemo_wiki::WikiClient).
//!
//! [`Memory`] joins a project's wiki and a personal space. Every change is a [`Command`], which
//! [`Memory::run`] screens and gives a receipt.
//!
//! ```
//! use mnemo_entry::Author;
//! use mnemo_orchestrator::{Command, Memory, NewEntry};
//!
//! let memory = Memory::in_memory("ACME".parse()?, Author::new("Tester", ""))?;
//! let added = memory.run(Command::Add(NewEntry::new("Release window", "We ship on Tuesdays.")))?;
//! assert_eq!(memory.search("ship", &memory.filter())?[0].row.title, "Release window");
//!
//! memory.run(Command::Undo(added.written[0].receipt))?;
//! assert!(memory.search("ship", &memory.filter())?.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod add;
mod branch;
mod clash;
mod closest;
mod command;
mod conflict;
mod content;
mod duplicates;
mod edit;
mod error;
mod event;
mod find;
mod fix;
mod layer;
mod linking;
mod memory;
mod merge;
mod news;
mod outcome;
mod purged;
mod query;
mod read;
mod refile;
mod relocate;
mod remark;
mod review;
mod rules;
mod search;
mod setup;
mod shared;
mod sharing;
mod similarity;
mod spaces;
mod supersede;
mod tidy;
mod transaction;
mod undo;
mod verdict;

pub mod import;

pub use add::NewEntry;
pub use branch::{BranchChoice, BranchNews, BranchQuestion};
pub use command::Command;
pub use conflict::Conflict;
pub use duplicates::{Duplicates, duplicates};
pub use edit::Edit;
pub use error::{Error, ErrorKind};
pub use find::{Found, Selector, WORKING_AGREEMENTS, is_working_agreements};
pub use fix::{Fix, Share};
pub use layer::{Destination, Layer};
pub use linking::Linked;
pub use memory::Memory;
pub use news::{NewsFeed, NewsItem, NewsMarks, NewsTopic};
pub use outcome::{HeldBack, Outcome, OutcomeKind, Written};
pub use read::{Agreements, Document, Opened};
pub use remark::Remark;
pub use review::{Proposed, Shown};
pub use rules::Rule;
pub use search::{AreaScope, Match, Ranker, Results, Search};
pub use setup::{Indexing, Machine, Setup};
pub use shared::SharedWiki;
pub use tidy::{Reason, TidyItem};
