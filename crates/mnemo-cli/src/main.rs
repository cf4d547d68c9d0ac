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
    #[cfg(debug_assertions)]
    if let Ok(Ok(nth)) = std::env::var("MNEMO_FAULT_AT").map(|nth| nth.parse()) {
        mnemo_host::fault::arm(nth);
    }
    // Before clap, whose exit code 2 for a wrong flag would block the chat's prompt.
    if std::env::args_os()
        .nth(1)
        .is_some_and(|command| command == "hook")
    {
        let host = mnemo_host::Host::from_process();
        mnemo_agent::hook::run(
            host,
            std::env::args_os().skip(2),
            std::io::stdin(),
            std::io::stdout(),
        );
        return ExitCode::SUCCESS;
    }
    let cli = Cli::parse();
    logging::start(cli.verbose);
    let mut terminal = Terminal::new(cli.json);
    let outcome = commands::run(cli.command, &mut terminal);
    terminal.finish(outcome)
}
