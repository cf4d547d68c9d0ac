//! What differs between coding agents. Each has one file in `agents/`, and no rule about memory is here.
//!
//! ```
//! use mnemo_adapters::{Agent, Moment, MomentBuffer};
//!
//! let copilot: Agent = "copilot".parse()?;
//! let sent = br#"{"sessionId": "s1", "prompt": "Ship it"}"#;
//! let mut buffer = MomentBuffer::default();
//! let event = copilot.read(Some("userPromptSubmitted"), sent, &mut buffer)?.ok_or("not for mnemo")?;
//! assert_eq!(event.moment, Moment::Prompt("Ship it"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agent;
mod agents;
mod edits;
mod error;
mod event;
mod fields;
mod files;
mod hooks;
mod lock;
mod logs;
mod moment;
mod own_memory;
mod part;
mod patch;
mod programs;
mod server;
mod settings;
mod toml;
mod turns;
mod variables;

pub use agent::{Agent, Setup};
pub use agents::claude;
pub use error::Error;
pub use event::{Event, Reply};
pub use logs::LoggedCommand;
pub use moment::{Moment, MomentBuffer, StartSource};
pub use own_memory::{Notes, OwnMemory};
pub use patch::{Patch, edit_json};
pub use programs::Programs;
pub use server::SERVER_NAME;
pub use turns::Call;
pub use variables::without_blank_variables;
