//! One user's config, binding, folder wikis and index as one handle.
//!
//! ```
//! use mnemo_host::Host;
//! use mnemo_local::{Access, Local};
//! use mnemo_orchestrator::NewEntry;
//!
//! # let sandbox = tempfile::tempdir()?;
//! # let home = sandbox.path().to_str().ok_or("not UTF-8")?;
//! let local = Local::open(Host::new(home, home))?;
//! let memory = local.memory(Some(&"ACME".parse()?), Access::Write)?;
//! let written = memory.add(NewEntry::new("Release window", "We ship on Tuesdays."))?;
//! assert_eq!(written.key, Some("ACME-D1".parse()?));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// Formats a line that users see. A test of the CLI fails until a snapshot shows each one.
macro_rules! report_line {
    ($($format:tt)*) => { format!($($format)*) };
}

mod background;
mod binding;
mod config;
mod connect;
mod declaration;
mod error;
mod gone;
mod listing;
mod local;
mod pending;
mod rekeyed;
mod reports;
mod sharing;
mod status;
mod subagents;

#[doc(hidden)]
pub mod json;

pub use config::{Config, Embeddings};
pub use connect::Disconnected;
pub use declaration::Declaration;
pub use error::Error;
pub use gone::GoneFiles;
pub use local::{Access, Local};
pub use rekeyed::Asker;
pub use reports::QueuedReport;
pub use sharing::Sharing;
pub use status::Status;
