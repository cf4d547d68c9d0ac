//! Opens a wiki URL and syncs this machine with it.
//!
//! This is where a back end is picked, and where the rules for joining a wiki live: only the
//! user's own `--wiki` redirects or uploads one, and a personal space is never a project's.
//!
//! ```
//! # let sandbox = tempfile::tempdir()?;
//! # let home = sandbox.path().to_str().ok_or("not UTF-8")?;
//! let local = mnemo_local::Local::open(mnemo_host::Host::new(home, home))?;
//! // One result for each space that has a remote.
//! assert!(mnemo_remote::sync(&local, local.connected())?.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// Formats a line that users see. A test of the CLI fails until a snapshot shows each one.
macro_rules! report_line {
    ($($format:tt)*) => { format!($($format)*) };
}

mod join;
mod login;
mod syncing;
mod url;

pub use join::{Wikis, connect};
pub use login::{TOKEN_VARIABLE, login, logout};
pub use mnemo_wiki_http::ServerUrl;
pub use syncing::{SpaceSync, sync, sync_in_background};
use url::WikiUrl;
