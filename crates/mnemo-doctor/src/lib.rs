//! A checkup of everything that a checkout remembers: Claude Code's files, mnemo's installation and the wiki.
//!
//! [`examine`] writes nothing and cannot fail: what is broken is a [`Finding`].
//!
//! ```
//! use mnemo_doctor::{Code, examine};
//! use mnemo_host::Host;
//!
//! # let sandbox = tempfile::tempdir()?;
//! # let home = sandbox.path().to_str().ok_or("not UTF-8")?;
//! std::fs::write(format!("{home}/.mnemo.json"), r#"{"project": "ACME"}"#)?;
//! let checkup = examine(&Host::new(home, home).with_var("MNEMO_MANAGED_SETTINGS_DIR", home));
//!
//! assert_eq!(checkup.findings[0].code, Code::NotConnected);
//! assert_eq!(checkup.findings[0].fix.command.as_deref(), Some("mnemo-cli connect"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// Formats a line that users see. A test of the CLI fails until a snapshot shows each one.
macro_rules! report_line {
    ($($format:tt)*) => { format!($($format)*) };
}

mod checkup;
mod finding;
mod folders;
mod inspection;
mod installation;
mod instructions;
mod left_behind;
mod stranded;
mod subagents;
mod subfolders;
mod surface;
mod wiki;

use mnemo_host::Host;

pub use checkup::Checkup;
pub use finding::{Code, Finding, Fix, Severity};
pub use surface::{Cost, Loads, Surface, SurfaceKind};

/// Examines the checkout around the host's working folder, connected or not.
pub fn examine(host: &Host) -> Checkup {
    let mut inspection = inspection::Inspection::open(&mnemo_agent::naming_commands(host.clone()));
    inspection.instructions();
    inspection.memory_folders();
    inspection.stranded_folders();
    inspection.installation();
    inspection.subagents();
    inspection.wiki();
    inspection.close()
}
