//! Development tasks, run as `cargo xtask TASK`.

#![expect(clippy::print_stdout, reason = "a task reports on the terminal")]

mod bench;
mod binaries;
mod cross;
mod demo;
mod dist;
mod e2e;
mod eval;
mod examples;
mod install;
mod notes;
mod peers;
mod sandbox;
mod scripts;
mod tools;
mod workspace;

use clap::Parser;

/// Development tasks for mnemo.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Bench(bench::Bench),
    Cross(cross::Cross),
    Demo(demo::Demo),
    E2e(e2e::E2e),
    Eval(Box<eval::Eval>),
    Examples(examples::Examples),
    Dist(dist::Dist),
    Install(install::Install),
    Scripts(scripts::Scripts),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(bench) => bench.run(),
        Task::Demo(demo) => demo.run(),
        Task::E2e(e2e) => e2e.run(),
        Task::Eval(eval) => eval.run(),
        Task::Examples(examples) => examples.run(),
        Task::Dist(dist) => dist.run(),
        Task::Cross(cross) => cross.run(),
        Task::Install(install) => install.run(),
        Task::Scripts(scripts) => scripts.run(),
    }
}
