//! File operations that survive odd files, crashes and other processes.
//!
//! As in [`std::fs`], an error does not repeat the path that the caller passed.

mod lock;
mod read;
mod write;

pub use lock::FileLock;
pub use read::{read_limited, resolve, resolve_existing};
pub use write::{
    check_writable, create_private_dir, link_target, write_atomic, write_disposable, write_private,
};

use std::fs::Metadata;
use std::io::{Error, ErrorKind, Result};

fn require_regular(entry: &Metadata) -> Result<()> {
    if entry.is_file() {
        Ok(())
    } else if entry.is_dir() {
        Err(Error::new(
            ErrorKind::IsADirectory,
            "it is a folder, not a file",
        ))
    } else {
        Err(Error::new(
            ErrorKind::InvalidInput,
            "it is not a regular file",
        ))
    }
}
