//! The real `mnemo-cli`, run in a throw-away home and checkout.

mod archive;
mod brief;
mod chat;
mod cli;
mod connect;
mod disconnect;
mod entries;
mod folders;
mod hooks;
mod import;
// These pin how a POSIX shell is given the commands.
#[cfg(unix)]
mod install;
mod lines;
mod reimport;
mod report_lines;
mod screening;
mod settings;
mod storage;
mod subagents;
mod terminal;
