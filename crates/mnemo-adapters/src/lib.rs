//! What differs between coding agents. Each has one file in `agents/`, and no rule about memory is here.
//!
//! ```
//! use mnemo_adapters::{Agent, Kind};
//!
//! let copilot: Agent = "copilot".parse()?;
//! let sent = br#"{"sessionId": "s1", "prompt": "Ship it"}"#;
//! let event = copilot.read(Some("userPromptSubmitted"), sent)?.ok_or("not for mnemo")?;
//! assert!(matches!(event.kind, Kind::Prompt(prompt) if prompt == "Ship it"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agent;
mod agents;
mod error;
mod event;
mod fields;
mod hooks;
mod launch;
mod own_memory;
mod patch;
mod settings;
mod toml;
mod variables;

pub use agent::Agent;
pub use error::Error;
pub use event::{Event, Kind, Reply};
pub use launch::Launch;
pub use own_memory::{Notes, OwnMemory};
pub use patch::Patch;
pub use variables::without_blank_variables;
