//! A team in which one member still runs the last release.

use std::fs;

use anyhow::{Result, ensure};

use super::Tally;
use super::rig::{Machine, succeed};
use crate::binaries::Binaries;

pub fn run(today: &Binaries, tally: &mut Tally) -> Result<()> {
    let released = &Binaries::released()?;
    tally.record(
        "release: a teammate on it shares a git remote",
        on_git(released, today),
    );
    tally.record(
        "release: a teammate on it uses today's server",
        on_server(released, today, today),
    );
    tally.record(
        "release: today's client uses its server",
        on_server(released, today, released),
    );
    Ok(())
}

fn on_git(released: &Binaries, today: &Binaries) -> Result<()> {
    let (old, new) = (Machine::new(released)?, Machine::new(today)?);
    let remote = new.sandbox.root().join("team.git");
    succeed(
        new.sandbox
            .command("git")
            .args(["init", "--bare", remote.as_str()]),
    )?;
    work_together(&old, &new, remote.as_str())
}

fn on_server(released: &Binaries, today: &Binaries, server: &Binaries) -> Result<()> {
    let (old, new, host) = (
        Machine::new(released)?,
        Machine::new(today)?,
        Machine::new(server)?,
    );
    let (_server, url) = host.serve()?;
    for (machine, name) in [(&old, "old"), (&new, "new")] {
        let token = host.account(name, "admin")?;
        succeed(machine.cli(&["login", &url])?.env("MNEMO_TOKEN", token))?;
    }
    work_together(&old, &new, &format!("mnemo+{url}"))
}

/// Each takes a turn at every kind of write, and the other must end up with the same entries.
fn work_together(old: &Machine<'_>, new: &Machine<'_>, wiki: &str) -> Result<()> {
    new.remember("project_window.md", "Releases go out on Tuesdays.")?;
    old.remember("feedback_tests.md", "Test first. See [[project_window]].")?;
    new.run(&["connect", "--project", "ACME", "--wiki", wiki])?;
    let declaration = |machine: &Machine<'_>| machine.sandbox.checkout().join(".mnemo.json");
    fs::copy(declaration(new), declaration(old))?;
    old.run(&["connect", "--wiki", wiki])?;
    let level = |expected: usize| -> Result<()> {
        for machine in [old, new, old, new] {
            machine.run(&["sync"])?;
        }
        let [theirs, ours] = [shared(old)?, shared(new)?];
        ensure!(
            theirs == ours && ours.len() == expected,
            "released: {theirs:#?}\ntoday: {ours:#?}"
        );
        Ok(())
    };
    level(2)?;
    for (turn, (one, other)) in [(old, new), (new, old)].into_iter().enumerate() {
        let [page, fact] = ["Runbook", "Cache"].map(|title| format!("{title} {turn}"));
        let before = 2 + 3 * turn;
        one.run(&["page", "create", "--title", &page, "--body", "Steps."])?;
        one.run(&[
            "page",
            "append-section",
            &page,
            "--title",
            "Drain",
            "--body",
            "Drain first.",
        ])?;
        one.run(&[
            "knowledge",
            "add",
            "--title",
            &fact,
            "--body",
            "Warmed at six.",
        ])?;
        level(before + 3)?;
        other.run(&["knowledge", "pin", &fact])?;
        let deleted = other.run(&["knowledge", "delete", &page])?;
        level(before + 1)?;
        other.run(&[
            "knowledge",
            "undo",
            deleted["receipt"].as_str().unwrap_or_default(),
        ])?;
        for (machine, hour) in [(one, "seven"), (other, "eight")] {
            machine.run(&["knowledge", "edit", &fact, "--replace", "six", hour])?;
        }
        level(before + 4)?;
        let found = one.run(&["knowledge", "search", "eight", "--limit", "1"])?;
        let copy = found["hits"][0]["id"].as_str().unwrap_or_default();
        one.run(&["knowledge", "resolve", copy])?;
        level(before + 3)?;
        other.run(&["knowledge", "edit", &fact, "--replace", "eight", "nine"])?;
    }
    Ok(())
}

/// What a reader sees of each entry in the project's wiki.
fn shared(machine: &Machine<'_>) -> Result<Vec<String>> {
    let export = succeed(&mut machine.cli(&["knowledge", "export", "--space", "project"])?)?;
    let mut entries = Vec::new();
    for line in export.lines() {
        let entry: serde_json::Value = serde_json::from_str(line)?;
        let fields = [
            "key", "id", "title", "body", "form", "parent", "pinned", "links",
        ];
        entries.push(fields.map(|field| entry[field].to_string()).join(" "));
    }
    entries.sort();
    Ok(entries)
}
