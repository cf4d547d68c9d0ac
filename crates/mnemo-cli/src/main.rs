//! The `mnemo-cli` command: parse, call a library, print.

/// Formats a line that users see. A test fails until a snapshot shows each one.
macro_rules! report_line {
    ($($format:tt)*) => { format!($($format)*) };
}

mod args;
mod commands;
mod failure;
mod input;
mod lines;
mod logging;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use crate::args::Cli;
use crate::terminal::Terminal;

fn main() -> ExitCode {
    let cli = Cli::parse();
    logging::start(cli.verbose);
    let mut terminal = Terminal::new(cli.json);
    let outcome = commands::run(cli.command, &mut terminal);
    terminal.finish(outcome)
}
