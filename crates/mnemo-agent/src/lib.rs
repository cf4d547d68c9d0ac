//! The brief, recall and the completion check: what hooks give a chat.
//!
//! Nothing here waits for a network. [`hook::run`] is the whole of `mnemo-hook`.
//!
//! ```
//! use mnemo_agent::{Audience, brief};
//! use mnemo_local::{Access, Local};
//! use mnemo_orchestrator::{Command, NewEntry};
//!
//! # let sandbox = tempfile::tempdir()?;
//! # let home = sandbox.path().to_str().ok_or("not UTF-8")?;
//! let local = Local::open(mnemo_host::Host::new(home, home))?;
//! let memory = local.memory(Some(&"ACME".parse()?), Access::Write)?;
//! memory.run(Command::Add(NewEntry::new("Release window", "We ship on Tuesdays.")))?;
//! assert!(brief(&local, &memory, &Audience::Chat)?.parts()[0].contains("We ship on Tuesdays."));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod brief;
mod chat;
mod check;
mod commands;
mod frame;
mod shell;

pub mod handover;
pub mod hook;
pub mod told;

pub use brief::{Audience, Brief, Extent, brief, brief_untouched};
pub use chat::{Chat, LEARN_OPENING};
pub use commands::{commands_of, naming_commands};
pub use frame::{age, describe, drift_flag, frame};
pub use mnemo_adapters::{Moment, StartSource};
