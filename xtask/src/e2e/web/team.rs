//! Two people with review on, in a wiki in git: the menu's counts, news, and a proposal's way to its approval.

use anyhow::Result;
use serde_json::json;

use super::chromium::{Chromium, Look};
use super::{inspect, two_people};
use crate::binaries::Binaries;
use crate::e2e::Tally;
use crate::e2e::rig::{Machine, Running};

pub fn run(binaries: &Binaries, page: &Chromium, tally: &mut Tally) -> Result<()> {
    let (own, teammate, remote) = two_people(binaries)?;
    let connect = ["connect", "--project", "ACME", "--wiki", remote.as_str()];
    own.remember(
        "project_units.md",
        "---\nname: Sensor units\n---\nReadings are integers.\n",
    )?;
    own.run(&connect)?;
    for part in ["pump", "valve", "tank", "well", "hose", "filter"] {
        let text = format!("---\nname: The {part}\n---\nThe {part} is in `src/{part}.rs`.\n");
        teammate.remember(&format!("project_{part}.md"), &text)?;
    }
    teammate.run(&connect)?;
    teammate.run(&[
        "knowledge",
        "edit",
        "Sensor units",
        "--body",
        "Readings are floats.",
    ])?;
    let agree = |title, body| {
        teammate.run(&[
            "knowledge",
            "add",
            "--type",
            "feedback",
            "--title",
            title,
            "--body",
            body,
        ])
    };
    agree("Packages", "Never run `npm install`; use pnpm.")?;
    teammate.run(&["sync"])?;
    teammate.run(&["knowledge", "review", "--set", "agreements"])?;
    agree("Small commits", "One change a commit.")?;
    teammate.run(&["sync"])?;
    own.run(&["sync"])?;

    // The chat is told of the agreement, which leaves all news unread.
    own.hook(
        "demo-chat",
        json!({"hook_event_name": "SessionStart", "source": "startup"}),
    )?;
    let command = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "npm install"}});
    own.hook("demo-chat", command)?;

    let mut browse = Running::start(&mut own.cli(&["browse"])?)?;
    page.open(&browse.url()?)?;
    tally.record(
        "web: team: the menu counts the news until it is read",
        news(page),
    );
    let approval = proposal(page, &own, &teammate);
    tally.record(
        "web: team: a proposal's author is told of its approval",
        approval,
    );
    tally.record(
        "web: team: Told names the rule that stopped a command",
        told(page),
    );
    Ok(())
}

fn news(page: &Chromium) -> Result<()> {
    const IS_ONE_ROW: &str = "document.querySelector('.side').offsetHeight < 60";
    page.look(Look::Phone)?;
    page.holds(IS_ONE_ROW)?;
    page.shows("nav a[href$=news] .tally", "3")?;
    page.shows("nav a[href$=review] .tally", "1")?;
    page.value("document.querySelector('.menu summary').click()")?;
    inspect(page, "menu")?;
    page.look(Look::Phone)?;
    page.click("Receipts")?;
    page.click("News")?;
    page.shows(".count", "3 new")?;
    page.shows(".news ins", "Readings are floats.")?;
    page.shows(".news", "6 entries at once")?;
    inspect(page, "news")?;
    page.click("Entries")?;
    page.lacks("nav a[href$=news]", "3")
}

fn proposal(page: &Chromium, own: &Machine<'_>, teammate: &Machine<'_>) -> Result<()> {
    page.click("Working agreements")?;
    page.click("New agreement")?;
    page.fill("#title", "Rebase")?;
    page.fill("#body", "Rebase before you push.")?;
    page.click("Save")?;
    page.shows("[role=status]", "Proposed to the team.")?;
    inspect(page, "proposed")?;
    page.click("Review")?;
    inspect(page, "review")?;
    page.value("document.querySelector('.rejecting summary').click()")?;
    inspect(page, "rejecting")?;
    page.click("Cancel")?;
    page.holds("!document.querySelector('.rejecting').open")?;
    page.click("Approve")?;
    page.lacks("main button", "Approve")?;

    own.run(&["sync"])?;
    teammate.run(&["sync"])?;
    teammate.run(&["knowledge", "review", "Rebase"])?;
    teammate.run(&["sync"])?;
    own.run(&["sync"])?;
    page.click("Review")?;
    page.shows("main", "was approved by Demo Teammate")?;
    page.click("News")?;
    page.shows(".count", "1 new")
}

fn told(page: &Chromium) -> Result<()> {
    page.click("Told")?;
    page.shows("#rules", "Packages")?;
    inspect(page, "told")
}
