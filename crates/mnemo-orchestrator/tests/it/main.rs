//! What only a program that embeds the orchestrator can set up: a wiki that fails, and a shared one.

mod connect;
mod faulty_wiki;
mod import;
