//! Claude Code's settings files: which ones count, what they say, and how to change one.
//!
//! [`Settings::load`] reads the files as Claude Code ranks them and never fails: a file that
//! cannot be used is listed with its [`Flaw`]. [`JsonFile`] patches any JSON file without touching
//! a byte outside the change.
//!
//! ```
//! use mnemo_host::{Checkout, Host};
//! use mnemo_settings::{AUTO_MEMORY_ENABLED, MANAGED_DIR_VARIABLE, Scope, Settings};
//!
//! # let sandbox = tempfile::tempdir()?;
//! # let dir = camino::Utf8Path::from_path(sandbox.path()).ok_or("not UTF-8")?;
//! let host = Host::new(dir.join("home"), dir).with_var(MANAGED_DIR_VARIABLE, dir.join("managed"));
//! let checkout = Checkout::locate(&host);
//!
//! let mut local = Settings::load(&host, &checkout).placement().open()?;
//! local.set(&[AUTO_MEMORY_ENABLED], &false)?;
//! local.save()?;
//!
//! let enabled = Settings::load(&host, &checkout).get(AUTO_MEMORY_ENABLED).ok_or("unset")?;
//! assert_eq!((enabled.value, enabled.origin.scope), (false.into(), Scope::Local));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod file;
mod json;
mod placement;
mod schema;
mod settings;

pub use error::{Error, Flaw};
pub use file::{FileState, Origin, Scope, SettingsFile};
pub use json::JsonFile;
pub use placement::{Placement, PlacementReason};
pub use settings::{Settings, Sourced, managed_dir};

/// The key that switches auto memory on or off.
pub const AUTO_MEMORY_ENABLED: &str = "autoMemoryEnabled";
/// The key that names the memory folder.
pub const AUTO_MEMORY_DIRECTORY: &str = "autoMemoryDirectory";

/// The variable that moves Claude Code's config folder.
pub const CONFIG_DIR_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
/// mnemo's variable that replaces the machine's managed-settings folder.
pub const MANAGED_DIR_VARIABLE: &str = "MNEMO_MANAGED_SETTINGS_DIR";

/// The git exclude pattern for a local settings file, in any folder of a checkout.
pub const LOCAL_EXCLUDE_PATTERN: &str = "**/.claude/settings.local.json";

/// The largest settings file that is read, in bytes.
pub const SETTINGS_LIMIT: u64 = 4 * 1024 * 1024;
/// The largest `.claude.json` that is read, in bytes.
pub const CLAUDE_JSON_LIMIT: u64 = 64 * 1024 * 1024;
