//! Reading JSON by position, and patching it in place.

mod node;
mod patch;
mod splice;

pub(crate) use node::{Kind, Node, is_blank};
pub use patch::JsonFile;
pub(crate) use patch::read_if_present;
