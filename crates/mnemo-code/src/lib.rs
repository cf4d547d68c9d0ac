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
mod caches;
mod codebase;
mod drift;
mod edits;
mod files;
mod git;
mod head;
mod layout;
mod left_out;
mod past_paths;
mod touched;

pub use branches::{Branches, Fate, Presence, Rests, WriteText};
pub use caches::Caches;
pub use codebase::Codebase;
pub use drift::{Gap, LastCheck, Note};
pub use edits::{Edits, Loss, LossKind, RangeError, Removal, Statement};
pub use files::PathCounts;
pub use left_out::is_left_out;
pub use touched::{Fit, Rivals, TouchedFile};
