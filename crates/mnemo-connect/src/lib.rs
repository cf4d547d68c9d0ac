//! The four steps that make the wiki a checkout's one memory, and the way back.
//!
//! [`run`] checks the settings file, imports, switches auto memory off and archives the folder.
//! Nothing prompts and nothing is deleted. A kill at any moment leaves a state that the same call finishes.

/// Formats a line that users see. A test of the CLI fails until a snapshot shows each one.
macro_rules! report_line {
    ($($format:tt)*) => { format!($($format)*) };
}

mod agents;
mod archiver;
mod archives;
mod claude;
mod exposure;
mod folder;
mod foreign;
mod kept;
mod obstacle;
mod policy;
mod readiness;
mod remote;
mod request;
mod restore;
mod site;
mod stable_paths;
mod step;
mod steps;
mod subagents;
mod switch;

pub use agents::{AgentFault, AgentPlan, AgentRecord};
pub use archiver::unexclude;
pub use claude::{register, register_server, unregister};
pub use mnemo_adapters::{Programs, SERVER_NAME};
pub use obstacle::{Cause, Lack, Obstacle, how_to_remove_setting};
pub use remote::{Remote, Synced};
pub use request::{Mode, Request};
pub use restore::{Restored, restore};
pub use site::Site;
pub use stable_paths::{copy_program, installed_cli, is_temporary_path, stable_link};
pub use step::{ConnectReport, Step, StepName, StepStatus};
pub use steps::{check, run};
pub use switch::switch_back;
