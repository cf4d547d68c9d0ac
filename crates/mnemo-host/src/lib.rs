//! The machine and the checkout as plain values.
//!
//! mnemo's libraries never look at the process they run in. They are handed a [`Host`], which
//! holds the home folder, the working folder, the environment, the platform, the user and the
//! clock. A program makes one with [`Host::from_process`]; a test, or a tool that acts for
//! another folder, builds its own.
//!
//! ```
//! use mnemo_host::{Checkout, Clock, Host, Platform};
//!
//! let host = Host::new("/home/ada", "/home/ada/notes")
//!     .with_platform(Platform::Linux)
//!     .with_var("XDG_DATA_HOME", "/data")
//!     .with_clock(Clock::fixed(1_000));
//!
//! assert_eq!(host.data_home(), "/data");
//! assert_eq!(host.clock().now_millis(), 1_000);
//! assert_eq!(Checkout::locate(&host).launch_dir(), "/home/ada/notes");
//! ```

mod change;
mod checkout;
mod clock;
mod detach;
pub mod fault;
pub mod fs;
pub mod git;
mod host;
mod platform;
mod random;
mod user;
mod wording;

pub use camino::{Utf8Path, Utf8PathBuf};
pub use change::{Fate, FileChange, Hunk};
pub use checkout::Checkout;
pub use clock::Clock;
pub use host::{Host, HostError};
pub use platform::Platform;
pub use random::Random;
pub use user::User;
pub use wording::{Task, Wording};

/// `N` bytes from the operating system's secure random source.
pub fn random_bytes<const N: usize>() -> std::io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|cause| std::io::Error::other(format!("no random source: {cause}")))?;
    Ok(bytes)
}
