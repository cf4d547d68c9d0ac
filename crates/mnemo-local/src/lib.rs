//! One user's config, binding, folder wikis and index as one handle, and the [`Session`] that front ends call.
//!
//! ```
//! use mnemo_host::Host;
//! use mnemo_local::{Asker, Local};
//! use mnemo_orchestrator::{Command, NewEntry};
//!
//! # let sandbox = tempfile::tempdir()?;
//! # let home = sandbox.path().to_str().ok_or("not UTF-8")?;
//! let local = Local::open(Host::new(home, home))?;
//! let session = local.session_in(Some(&"ACME".parse()?), Asker::Command)?;
//! let added = session.run(Command::Add(NewEntry::new("Release window", "We ship on Tuesdays.")))?;
//! assert_eq!(added.written[0].key, Some("ACME-D1".parse()?));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// Formats a line that users see. A test of the CLI fails until a snapshot shows each one.
macro_rules! report_line {
    ($($format:tt)*) => { format!($($format)*) };
}

mod agents;
mod areas;
mod backend;
mod background;
mod binding;
mod branches;
mod config;
mod connect;
mod data_dir;
mod declaration;
mod disconnect;
mod drift;
mod error;
mod folders;
mod handovers;
mod join;
mod key_guard;
mod learn;
mod learning;
mod listing;
mod local;
mod mutes;
mod news;
mod outdated;
mod pending;
mod preview;
mod profile;
mod programs;
mod publishes;
mod purge;
mod readiness;
mod remotes;
mod reports;
mod repositories;
mod review;
mod session;
mod status;
mod stops;
mod store;
mod subagents;
mod suggested_key;
mod syncing;
mod tidy;
mod usage;
mod verdicts;
mod visits;
mod wiki_id;

pub mod json;

pub use areas::AreaMap;
pub use backend::{Backend, Backends, Joining, Target};
pub use background::Background;
pub use branches::OpenVersion;
pub use config::{Config, Embeddings};
pub use data_dir::DataDir;
pub use declaration::Declaration;
pub use disconnect::Disconnected;
pub use drift::{Checked, Coverage, Dated};
pub use error::Error;
pub use handovers::HandoverFiles;
pub use join::Wikis;
pub use key_guard::Asker;
pub use local::{Access, Local};
pub use mnemo_code::Gap;
pub use mnemo_learn::Digest;
pub use mutes::{Mute, MutedBy, MutedFile};
pub use news::{News, UnreadNews};
pub use outdated::{Outdated, OutdatedPassage, OutdatedSince};
pub use profile::{Profile, UnassignedNotes};
pub use purge::Purged;
pub use remotes::{Remotes, SharedStatus, Sharing};
pub use reports::{QueuedReport, Reports};
pub use repositories::Repositories;
pub use review::Reviews;
pub use session::{RuleChange, Session};
pub use status::Status;
pub use stops::StopCount;
pub use store::{Record, Records, Store};
pub use syncing::{SpaceSync, Syncer};
pub use tidy::TidyQueue;
pub use wiki_id::WikiId;
