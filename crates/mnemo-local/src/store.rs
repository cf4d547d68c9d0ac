//! [`Store`]: all that mnemo can rebuild or forget.
//!
//! It is a folder of small files, since a hook reads one or two of them and opening a database would cost more than
//! the rest of its work. A file that is missing or damaged reads as empty, and nothing is flushed to the disk.

mod record;
mod sweep;
mod upgrade;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::EntryId;
use mnemo_host::Checkout;

use self::record::Worktree;
pub use self::record::{Record, Records};

/// The disposable state in a data folder. What a record belongs to decides how long it is kept.
#[derive(Debug, Clone)]
pub struct Store {
    root: Utf8PathBuf,
}

const CHATS: &str = "chats";
const CHECKOUTS: &str = "checkouts";
const BRIEFS: &str = "briefs";
const HANDOVERS: &str = "handovers";
const MOST_HANDOVERS: usize = 200;
const TOLD: &str = "told";

impl Store {
    /// For how many days after its last line a chat's log is kept.
    pub const LOG_DAYS: u32 = 14;
    /// For how many days after its chat stopped a hand-over is kept.
    pub const HANDOVER_DAYS: u32 = 14;
    /// How many logs of one checkout a sweep leaves.
    pub const MOST_LOGS: usize = 50;

    pub(crate) fn at(root: Utf8PathBuf) -> Self {
        Self { root }
    }

    /// Its folder.
    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// The records of one chat and its subagents. They are swept once the chat has long been idle.
    pub fn chat(&self, id: &str) -> Records {
        // The id comes from outside, so only its hash is used as a name.
        let name = EntryId::derived(&[id.as_bytes(), b""]);
        Records::at(self.root.join(CHATS).join(name.to_string()))
    }

    /// The records of one worktree. They are swept once it is removed.
    pub fn checkout(&self, checkout: &Checkout) -> Records {
        let name = EntryId::derived(&[checkout.worktree_top().as_str().as_bytes()]);
        Records::at(self.root.join(CHECKOUTS).join(name.to_string())).of(Worktree::from(checkout))
    }

    /// The logs of what chats were told in all worktrees of `checkout`, a file for each chat.
    /// `cache` [names](crate::Local::cache_name) the project and the profile.
    pub fn told(&self, checkout: &Checkout, cache: &str) -> Records {
        let name = EntryId::derived(&[checkout.root().as_str().as_bytes(), cache.as_bytes()]);
        Records::at(self.root.join(TOLD).join(name.to_string()))
    }

    /// One folder of hand-overs, or of their drafts.
    pub(crate) fn handovers(&self, name: &str) -> Records {
        Records::at(self.root.join(HANDOVERS).join(name))
    }

    /// Briefs that are ready to be given again. Each is swept once it is old, and a purge removes them all.
    pub fn briefs(&self) -> Records {
        Records::at(self.root.join(BRIEFS))
    }

    /// The few records that are never swept, such as one for each project or agent.
    pub fn machine(&self) -> Records {
        Records::at(self.root.join("machine"))
    }

    /// Removes the records of removed worktrees and of ended chats. What it cannot remove stays for the next sweep.
    pub fn sweep(&self) {
        sweep::idle(&self.root.join(CHATS));
        sweep::idle(&self.root.join(BRIEFS));
        sweep::logs(&self.root.join(TOLD), Self::LOG_DAYS, Self::MOST_LOGS);
        sweep::logs(
            &self.root.join(HANDOVERS),
            Self::HANDOVER_DAYS,
            MOST_HANDOVERS,
        );
        sweep::removed_worktrees(&self.root.join(CHECKOUTS));
    }

    /// Moves in what earlier releases kept in other places of the data folder `data`.
    pub(crate) fn upgrade_from(&self, data: &Utf8Path) {
        upgrade::run(
            data,
            &upgrade::Targets {
                chats: self.root.join(CHATS),
                checkouts: self.root.join(CHECKOUTS),
                machine: self.machine().folder().to_owned(),
            },
        );
    }

    /// Whether the data folder `data` has a folder of state from an earlier release.
    pub(crate) fn has_old_state(data: &Utf8Path) -> bool {
        upgrade::OLD_FOLDERS
            .iter()
            .any(|name| data.join(name).exists())
    }
}
