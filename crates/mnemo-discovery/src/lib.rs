//! Where Claude Code keeps a checkout's auto memory, whether it is on, and why.
//!
//! [`discover`] reads a few small files, starts no process and writes nothing, so a hook can
//! afford it on every prompt. It cannot fail: what had to be ignored is listed as a [`Note`].
//!
//! ```
//! use mnemo_discovery::{FolderSource, discover};
//! use mnemo_host::Host;
//!
//! let host = Host::new("/home/ada", "/srv/my_app")
//!     .with_var("MNEMO_MANAGED_SETTINGS_DIR", "/nowhere")
//!     .with_var("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1");
//! let found = discover(&host);
//!
//! assert_eq!(found.folder.path, "/home/ada/.claude/projects/-srv-my-app/memory");
//! assert!(matches!(found.folder.source, FolderSource::Derived { .. }));
//! assert!(!found.auto_memory.enabled);
//! assert!(found.by_files.enabled);
//! ```

mod agents;
mod folder;
mod instructions;
mod name;
mod note;
mod switch;

pub use agents::{AgentMemory, agent_definitions, agent_memories};
pub use folder::{FolderSource, MEMORY_DIR_VARIABLE, MemoryFolder};
pub use instructions::{InstructionFile, instruction_files, other_instruction_files};
pub use mnemo_host::Host;
pub use name::project_dir_name;
pub use note::{Note, Refusal};
pub use switch::{AutoMemory, SwitchReason, Variable};

use mnemo_host::Checkout;
use mnemo_settings::Settings;

/// What holds for a Claude Code started in the host's working folder.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Discovery {
    /// The memory folder for mnemo to work on, also when auto memory is off. It need not exist.
    pub folder: MemoryFolder,
    /// The folder that Claude Code itself uses. It differs only under `CLAUDE_MEMORY_DIR`.
    pub claude_folder: MemoryFolder,
    /// Auto memory as it is now, with the host's variables.
    pub auto_memory: AutoMemory,
    /// Auto memory by the settings files alone, their `env` blocks included. The host's own
    /// switches are left out, since the next shell may not have them.
    pub by_files: AutoMemory,
    /// What [`by_files`](Self::by_files) will be once the local file says `false`.
    pub once_switched_off: AutoMemory,
    /// The values and files that were ignored, and why.
    pub notes: Vec<Note>,
}

impl Discovery {
    /// Like [`discover`], for a caller that has the checkout and the settings already.
    pub fn new(host: &Host, checkout: &Checkout, settings: &Settings) -> Self {
        let mut notes = note::on_files(settings);
        let claude_folder = folder::of_claude(host, checkout, settings, &mut notes);
        let folder = folder::overridden(host, checkout, &mut notes);
        Self {
            folder: folder.unwrap_or_else(|| claude_folder.clone()),
            claude_folder,
            auto_memory: switch::now(host, settings, &mut notes),
            by_files: switch::by_files(settings),
            once_switched_off: switch::once_switched_off(settings),
            notes,
        }
    }
}

/// Finds the checkout, reads its settings, and answers for it.
pub fn discover(host: &Host) -> Discovery {
    let checkout = Checkout::locate(host);
    Discovery::new(host, &checkout, &Settings::load(host, &checkout))
}
