//! The rules of commands, and what only an embedder can set up: a wiki that fails, and a shared one.

mod commands;
mod entries;
mod first_import;
mod gate;
mod going_back;
mod import;
mod mentions;
mod reimport;
mod rig;
mod rules;
mod second_import;
mod shared;
mod similarity;
mod verdicts;
