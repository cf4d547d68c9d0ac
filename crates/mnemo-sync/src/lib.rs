//! Keeps a local wiki level with a remote one, whatever their back ends.
//!
//! Only an entry's current state is ever pushed, so text that was moved, undone or deleted before
//! its first push never leaves. Edits to one entry merge where they can; otherwise both versions
//! stay, one as a sibling of the other. Each write travels with the ids of those that it saw, and
//! a removal cancels only the claims that it saw. Where two entries took one key or name, the
//! unpushed one yields.
//!
//! ```
//! use mnemo_entry::{Author, Timestamp};
//! use mnemo_sync::{Ledger, sync};
//! use mnemo_wiki::InMemoryWiki;
//!
//! let [local, remote] = [(); 2].map(|()| InMemoryWiki::new("ACME".parse().ok()));
//! let mut ledger = Ledger::default();
//! let report = sync(&local, &remote, &mut ledger, &Author::new("Tester", ""), Timestamp::default())?;
//! assert_eq!((report.pushed, report.pulled), (0, 0));
//! # Ok::<(), mnemo_wiki::WikiError>(())
//! ```

mod decide;
mod ledger;
mod lineage;
mod outbox;
mod run;
mod state_file;

pub use ledger::{FollowedPurge, Ledger};
pub use outbox::{Held, Hold, Outbox, Unpushed};
pub use run::{SyncReport, pull, sync, sync_with};
