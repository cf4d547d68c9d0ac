//! The rules of connecting, and of the way back.

mod archive;
// These pin how a POSIX shell is given the hooks.
#[cfg(unix)]
mod registering;
mod restore;
mod stable_paths;
mod steps;
mod user;
