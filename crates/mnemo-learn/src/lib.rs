//! Corrections in prompts, and what past chats and commits have to teach.
//!
//! [`Correction`] serves both the hook and the reader of chat logs. [`Findings`] gathers the evidence for a [`Digest`].
//! Nothing here writes a file or opens a wiki: callers hand in the texts that are known already.
//!
//! ```
//! use mnemo_learn::Correction;
//!
//! let correction = Correction::of("You ran npm again. Stop doing that.").ok_or("not one")?;
//! assert!(correction.fit("Use pnpm, not npm", "").is_some());
//! assert!(correction.fit("Never run migrations by hand", "").is_none());
//! assert!(Correction::of("Run npm again and show me the output.").is_none());
//! # Ok::<(), &str>(())
//! ```

mod chats;
mod commits;
mod correction;
mod digest;
mod findings;
mod folders;
mod item;
mod logs;
mod origins;
mod phrases;
mod retries;

pub use correction::Correction;
pub use digest::{Digest, LeftOut, Read};
pub use findings::Findings;
pub use folders::other_memory_folders;
pub use item::{Item, ItemKind};
pub use logs::{LogFolders, Skipped};
pub use origins::{Origin, Origins};
