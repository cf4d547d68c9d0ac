//! The [`WikiClient`] trait, an in-memory wiki and the conformance suite.
//!
//! A back end only stores revisions. Screening, routing, undo, merging and search sit above the
//! trait, so a new back end gets them free and cannot skip them. [`stage`] holds the rules for a
//! write, and [`conformance::run`] checks a back end against all of them.
//!
//! ```
//! use mnemo_wiki::{InMemoryWiki, conformance};
//!
//! conformance::run(|project| InMemoryWiki::new(Some(project.clone())));
//! ```

mod claim;
mod client;
mod error;
mod in_memory;
mod private;
mod purge;
mod receipt;
mod review;
mod stage;
mod version;
mod write;

pub mod conformance;

pub use client::{Changes, Cursor, Notice, WikiClient, WikiInfo, follow};
pub use error::WikiError;
pub use in_memory::InMemoryWiki;
pub use private::name_matters;
pub use purge::{Purge, PurgeReport, PurgedEntry, Replica, Rewritten};
pub use receipt::{Action, Change, Claim, Code, Ground, PurgeRecord, Receipt, Seal};
pub use review::{AsSeenBy, Gate, Review};
pub use stage::{Head, Heads, Staged, stage};
pub use version::{Revision, Version};
pub use write::{Batch, BatchId, Outcome, Write};
