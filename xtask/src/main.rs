//! Development tasks, run as `cargo xtask TASK`.

#![expect(clippy::print_stdout, reason = "a task reports on the terminal")]

mod binaries;
mod demo;
mod e2e;
mod notes;
mod sandbox;
mod workspace;

use clap::Parser;

/// Development tasks for mnemo.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Demo(demo::Demo),
    E2e(e2e::E2e),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Demo(demo) => demo.run(),
        Task::E2e(e2e) => e2e.run(),
    }
}
