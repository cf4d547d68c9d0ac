//! The hooks of one project, without shared wikis and with three.

use std::process::Command;

use anyhow::Result;

use super::commands::{after_reading, before_running, event};
use super::stopwatch::Stopwatch;
use crate::binaries::{Binaries, CLI, HOOK};
use crate::notes;
use crate::sandbox::{Sandbox, printed};

const WIKIS: [&str; 3] = ["CORP", "OPS", "SEC"];
const PROJECT_NOTES: usize = 1000;
const NOTES_IN_EACH: usize = 100;
const TARGET: f64 = 1.2;

const HOOKS: [&str; 6] = [
    "Brief",
    "Prompt recall",
    "Before a command",
    "After a tool, with nothing to say",
    "After a tool, with a file's entry",
    "Stop hook",
];

pub fn run(binaries: &Binaries, runs: usize) -> Result<()> {
    let (cli, hook) = (binaries.path(CLI)?.as_str(), binaries.path(HOOK)?.as_str());
    let sandboxes = [project(binaries, cli)?, project(binaries, cli)?];
    for key in WIKIS {
        share(&sandboxes[1], cli, key)?;
    }
    let mut times = [Stopwatch::default(), Stopwatch::default()];
    for round in 0..runs {
        // Only the project has a note with this number.
        let note = NOTES_IN_EACH + round * 7919 % (PROJECT_NOTES - NOTES_IN_EACH - 1);
        let marker = format!("marker{note}");
        for (sandbox, times) in sandboxes.iter().zip(&mut times) {
            let events = [
                (
                    event(sandbox, "SessionStart", round, &marker),
                    "mnemo-notes",
                ),
                (
                    event(sandbox, "UserPromptSubmit", round, &marker),
                    "mnemo-notes",
                ),
                (before_running(sandbox, round, "cargo test"), ""),
                (after_reading(sandbox, round, "src/main.rs")?, ""),
                (
                    after_reading(sandbox, round, &format!("src/part{}.rs", note + 1))?,
                    "mnemo-notes",
                ),
                (event(sandbox, "Stop", round, &marker), ""),
            ];
            for (work, (event, expected)) in HOOKS.into_iter().zip(events) {
                times.time(work, command(sandbox, hook, ""), &event, Some(expected))?;
            }
        }
    }
    println!(
        "\n| Milliseconds | Alone | With three shared wikis | Ratio | Target |\n|---|---|---|---|---|"
    );
    for work in HOOKS {
        let [alone, with] = times
            .each_ref()
            .map(|it| it.median(work).unwrap_or(f64::NAN));
        let (ratio, mark) = (with / alone, if with / alone <= TARGET { "" } else { "**" });
        println!("| {work} | {alone:.1} | {with:.1} | {mark}{ratio:.2}×{mark} | {TARGET}× |");
    }
    Ok(())
}

/// A sync in the background would take a core from the next hook.
fn command(sandbox: &Sandbox, program: &str, words: &str) -> Command {
    let mut command = sandbox.command(program);
    command.args(words.split_whitespace());
    command.env("MNEMO_BACKGROUND_SYNC", "0");
    command
}

fn project(binaries: &Binaries, cli: &str) -> Result<Sandbox> {
    let sandbox = Sandbox::new(&binaries.folders())?;
    let wiki = bare_repository(&sandbox, "ACME")?;
    printed(command(&sandbox, cli, "connect --project ACME --wiki").arg(wiki))?;
    import(&sandbox, cli, "ACME", PROJECT_NOTES)?;
    Ok(sandbox)
}

fn share(sandbox: &Sandbox, cli: &str, key: &str) -> Result<()> {
    let named = format!("{key}={}", bare_repository(sandbox, key)?);
    printed(command(sandbox, cli, "connect --shared").arg(named))?;
    import(sandbox, cli, key, NOTES_IN_EACH)
}

fn bare_repository(sandbox: &Sandbox, key: &str) -> Result<String> {
    let path = sandbox.root().join(format!("{key}.git"));
    printed(command(sandbox, "git", "init --quiet --bare").arg(&path))?;
    Ok(path.into_string())
}

fn import(sandbox: &Sandbox, cli: &str, key: &str, count: usize) -> Result<()> {
    let folder = sandbox.root().join(format!("notes-{key}"));
    notes::write(&folder, count)?;
    let words = format!("knowledge import-local --project {key} --keep --path");
    printed(command(sandbox, cli, &words).arg(&folder))?;
    printed(&mut command(sandbox, cli, "sync"))?;
    printed(&mut command(sandbox, cli, "knowledge list --limit 1")).map(drop)
}
