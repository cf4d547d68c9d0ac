//! Connect, import, write and undo, on any [`WikiClient`](mnemo_wiki::WikiClient).
//!
//! [`Memory`] joins a project's wiki and a personal space. Every change goes through one write
//! path, which screens it and gives it a receipt. [`connect`] runs the four steps around an import.
//!
//! ```
//! use mnemo_entry::Author;
//! use mnemo_orchestrator::{Memory, NewEntry};
//!
//! let memory = Memory::in_memory("ACME".parse()?, Author::new("Tester", ""))?;
//! let written = memory.add(NewEntry::new("Release window", "We ship on Tuesdays."))?;
//! assert_eq!(memory.search("ship", &memory.filter())?[0].row.title, "Release window");
//!
//! memory.undo(written.receipt)?;
//! assert!(memory.search("ship", &memory.filter())?.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod add;
mod dangling;
mod duplicates;
mod edit;
mod error;
mod event;
mod find;
mod layer;
mod memory;
mod query;
mod read;
mod relocate;
mod supersede;
mod transaction;
mod undo;
mod written;

pub mod connect;
pub mod import;

pub use add::NewEntry;
pub use duplicates::{Duplicates, duplicates};
pub use edit::Edit;
pub use error::Error;
pub use find::{Found, Selector};
pub use layer::Layer;
pub use memory::Memory;
pub use read::{Document, Linked, WORKING_AGREEMENTS, is_working_agreements};
pub use relocate::Destination;
pub use written::{HeldBack, Report, Written};
