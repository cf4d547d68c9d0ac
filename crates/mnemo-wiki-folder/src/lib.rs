//! A wiki kept as Markdown files in a folder.
//!
//! The pages are the truth: what a person changes in them is adopted as a revision. Beside them,
//! in `.mnemo-wiki/`, an append-only journal holds every revision, and a disposable catalog says
//! where each one is.
//!
//! ```
//! use mnemo_wiki::WikiClient;
//! use mnemo_wiki_folder::FolderWiki;
//!
//! let wiki = FolderWiki::new("notes/ACME", Some("ACME".parse()?));
//! // Nothing is made on disk before the first write.
//! assert!(wiki.changes(None)?.versions.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod catalog;
mod folder;
mod group;
mod hand_edits;
mod journal;
mod listing;
mod neighbours;
mod pages;
mod purge;
mod purged_saves;
mod replaced;
mod scan;
mod stale_saves;
mod store;
mod watch;
mod wiki;

pub use listing::{LISTING, Listing};
pub use watch::Watcher;
pub use wiki::FolderWiki;

/// The folder inside a wiki that holds its journal, catalog and lock.
pub const STATE_DIR: &str = ".mnemo-wiki";
