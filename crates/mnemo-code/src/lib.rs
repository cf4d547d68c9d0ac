//! What a checkout and its history say about the files, names and values that a text cites.
//!
//! A [`Codebase`] answers questions in batches, so that one pass over the files serves every note.
//! It knows no wiki: callers hand in texts, and pass the answers on as values.
//!
//! ```
//! use mnemo_code::anchors::{self, Style};
//!
//! let mut paths = Vec::new();
//! anchors::find("See src/pump.rs:12 for the timing.", |_| false, |style, cited, _| {
//!     paths.extend((style == Style::Path).then(|| cited.to_owned()));
//! });
//! assert_eq!(paths, ["src/pump.rs"]);
//! ```

pub mod anchors;
mod branches;
mod codebase;
mod drift;
mod files;
mod head;
mod past_paths;
mod touched;

pub use branches::{Branches, Fate, Presence, Rests, WriteText};
pub use codebase::{Caches, Codebase};
pub use drift::{LastCheck, Note};
pub use files::PathCounts;
pub use touched::{Fit, Rivals, TouchedFile};
