//! Removes `<private>` passages, refuses secrets, and finds [private matters](find_mentions).
//!
//! [`screen`] does both to every field of a value and is the only maker of [`Screened`], so code
//! that asks for a `Screened<T>` cannot be handed unchecked text. [`remove_private`] and
//! [`find_secrets`] are its two halves, for callers that report on whole files.
//!
//! ```
//! use mnemo_screen::{Refusal, screen};
//!
//! let note = screen(String::from("Deploy on Fridays.<private> Ask Sam first.</private>"))?;
//! assert_eq!(*note, "Deploy on Fridays.");
//! assert!(note.removed_private());
//!
//! let leak = format!("# Staging\nThe password is {}{}", "Tulip", "2031!");
//! assert!(matches!(screen(leak), Err(Refusal::Secret { line: 2, .. })));
//! # Ok::<(), Refusal>(())
//! ```

mod code_spans;
mod finding;
mod marker;
mod matters;
mod private;
mod screened;
mod secrets;

pub use code_spans::code_spans;
pub use finding::{Finding, Waiver};
pub use matters::{Matter, Mention, find_matters, find_mentions};
pub use private::{Public, StrayClose, remove_private};
pub use screened::{Refusal, Screenable, Screened, Suspect, screen, suspects};
pub use secrets::{find_secrets, redact};
