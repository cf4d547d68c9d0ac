//! The command line as a library: parse, call a session, print.
//!
//! A binary that calls [`run`] with a back end of its own has every command of `mnemo-cli`, and
//! joins, syncs and checks that back end like a built-in one.
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     let backends = mnemo_cli::backends(); // .with("acme", YourBackend)
//!     mnemo_cli::run("acme-memory", backends)
//! }
//! ```

/// Formats a line that users see. A test fails until a snapshot shows each one.
macro_rules! report_line {
    ($($format:tt)*) => { format!($($format)*) };
}

mod args;
mod commands;
mod editor;
mod failure;
mod input;
mod lines;
mod logging;
mod summary;
mod terminal;

use std::process::ExitCode;

use mnemo_host::{Host, HostError};
pub use mnemo_kit::{Backends, backends};

use crate::terminal::Terminal;

/// Runs the command that this process was started with. `program` is the binary's file name
/// without an extension: messages name it, and hooks and the tools are registered under it.
///
/// Unlike the other libraries, it reads the process environment, prints, and exits on wrong usage.
pub fn run(program: &'static str, backends: Backends) -> ExitCode {
    #[cfg(debug_assertions)]
    if let Ok(Ok(nth)) = std::env::var("MNEMO_FAULT_AT").map(|nth| nth.parse()) {
        mnemo_host::fault::arm(nth);
    }
    // Before clap, whose exit code 2 for a wrong flag would block the chat's prompt.
    if std::env::args_os()
        .nth(1)
        .is_some_and(|command| command == "hook")
    {
        mnemo_agent::hook::run(
            host(program),
            std::env::args_os().skip(2),
            std::io::stdin(),
            std::io::stdout(),
        );
        return ExitCode::SUCCESS;
    }
    let cli = args::parse(program).unwrap_or_else(|error| error.exit());
    logging::start(cli.verbose);
    let mut terminal = Terminal::new(program, cli.json);
    let outcome = commands::run(cli.command, backends, &mut terminal);
    terminal.finish(outcome)
}

fn host(program: &str) -> Result<Host, HostError> {
    let host = Host::from_process()?.with_program(program);
    let agent = mnemo_kit::Agent::running(&host).map(mnemo_kit::Agent::name);
    Ok(mnemo_agent::naming_commands(host.with_agent(agent)))
}
