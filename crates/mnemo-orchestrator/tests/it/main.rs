//! The rules of commands, and what only an embedder can set up: a wiki that fails, and a shared one.

mod commands;
mod gate;
mod import;
mod reimport;
mod similarity;
