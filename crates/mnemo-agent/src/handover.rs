//! Where a chat stopped, kept for the next one.
//!
//! A hand-over is no entry. It is made from what the hooks saw, belongs to one worktree, branch and profile, and
//! never leaves this machine.

mod draft;
mod failure;
mod prompt;
mod record;
mod recorder;
mod shelf;
mod text;
mod wording;

pub use self::failure::Failure;
pub use self::record::Handover;
pub(crate) use self::recorder::Recorder;
pub use self::shelf::Handovers;
pub(crate) use self::wording::LINE_UNITS;
