//! A throw-away home and checkout for tests.
//!
//! mnemo rewrites Claude Code's settings, so no test may see the real home. A [`Sandbox`] has its
//! own home, git checkout and managed-settings folder, and hands out a cleared environment: as a
//! [`Host`](mnemo_host::Host) for libraries, and as a [`Run`] for programs. Everything here
//! panics on failure, as a test should.
//!
//! ```
//! use mnemo_testkit::{Sandbox, Transcript};
//!
//! let sandbox = Sandbox::new();
//! sandbox.remember("project_pump.md", "The pump runs at dawn.\n");
//! let before = sandbox.digest();
//!
//! let output = sandbox.command("git").args(["config", "user.name"]).ok();
//!
//! sandbox.assert_unchanged(&before);
//! let mut transcript = Transcript::new(&sandbox);
//! transcript.record(&output);
//! // A test hands this to `insta::assert_snapshot!`.
//! assert_eq!(
//!     transcript.to_string(),
//!     "$ git config user.name\nexit 0\n--- stdout\nAda Tester\n"
//! );
//! ```

mod digest;
mod faulty_wiki;
mod json;
mod notes;
mod run;
mod sandbox;
pub mod secrets;
mod transcript;

pub use camino::{Utf8Path, Utf8PathBuf};
pub use digest::Digest;
pub use faulty_wiki::{Fault, FaultyWiki};
pub use json::Json;
pub use run::{Output, Run};
pub use sandbox::{Sandbox, fixture};
pub use serde_json::{Value, json};
pub use transcript::Transcript;
