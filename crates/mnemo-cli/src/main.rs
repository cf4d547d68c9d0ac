//! Moves Claude Code's auto memory into a project wiki.
fn main() {}
