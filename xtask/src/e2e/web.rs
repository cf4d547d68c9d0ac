//! The web pages in Chromium, from `browse` and from `serve`. Screenshots go to `target/e2e/web/`.

mod browse;
mod chromium;
#[cfg(unix)]
mod forms;
mod reading;
mod serve;
mod team;

use anyhow::{Result, ensure};
use camino::Utf8PathBuf;

use self::chromium::{Chromium, Look};
use super::Tally;
use super::rig::{Machine, succeed};
use crate::binaries::Binaries;
use crate::workspace;

const NOTES: [(&str, &str); 7] = [
    (
        "project_release_window.md",
        "---\nname: Release window\ndescription: Releases go out on Tuesdays, after the staging soak.\n---\n\
         Tag as `v<major>.<minor>` and let it soak on staging for one night. Then follow [[deploy-checklist]].\n\n\
         **Why:** the irrigation controllers fetch firmware at dawn, and support is thin on Fridays.\n\
         **How to apply:** propose no merge to `release` on a Monday afternoon.\n\n\
         ## Freezes\n\n| When | What may ship |\n|---|--:|\n| Spring sowing, March | Fixes only |\n| Last week of the year | Nothing |\n",
    ),
    (
        "reference_deploy_checklist.md",
        "---\nname: Deploy checklist\ndescription: What to check before and after a deploy.\n---\n1. Stay inside the [release window](project_release_window.md).\n2. Watch the valve error rate for an hour.\n",
    ),
    (
        "project_sensor_units.md",
        "---\nname: Sensor units\ndescription: Humidity is stored in tenths of a percent.\n---\nReadings are integers.\nThe dashboard divides by ten.\n",
    ),
    (
        "feedback_real_database.md",
        "---\nname: Test against a real database\n---\nNo mocks in migration tests.\n**Why:** a mocked one hid a broken migration before a [[release-window]].\n",
    ),
    (
        "feedback_small_commits.md",
        "---\nname: Small commits\n---\nOne change a commit, with the reason in its body.\n",
    ),
    (
        "user_background.md",
        "---\nname: Background\n---\nKnows Go well, and is new to the front end.\n",
    ),
    (
        "scratch.md",
        "---\nname: Pump simulator\n---\nThe simulator needs the fast clock.\n",
    ),
];

/// True when each field has a name that a screen reader can say.
const LABELLED: &str = "[...document.querySelectorAll('input:not([type=hidden]), textarea, select')].every(it => it.labels.length > 0 || it.hasAttribute('aria-label'))";

pub fn run(binaries: &Binaries, tally: &mut Tally) -> Result<()> {
    let chromium = Chromium::start()?;
    browse::run(binaries, &chromium, tally)?;
    reading::run(binaries, &chromium, tally)?;
    team::run(binaries, &chromium, tally)?;
    #[cfg(unix)]
    forms::run(binaries, &chromium, tally)?;
    serve::run(binaries, &chromium, tally)
}

/// Checks what must hold on every page, in each look, and takes its pictures.
fn inspect(chromium: &Chromium, name: &str) -> Result<()> {
    let folder = workspace::root()?.join("target/e2e/web");
    std::fs::create_dir_all(&folder)?;
    for look in [Look::Phone, Look::Dark, Look::Light] {
        chromium.look(look)?;
        chromium.screenshot(&folder.join(format!("{name}-{look:?}.png").to_lowercase()))?;
        chromium.holds(
            "document.documentElement.scrollWidth <= document.documentElement.clientWidth",
        )?;
        let is_dark = chromium
            .value("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128")?;
        ensure!(
            is_dark == (look == Look::Dark),
            "the background does not suit {look:?}"
        );
    }
    chromium.holds(LABELLED)?;
    let violations = chromium.violations()?;
    ensure!(
        violations.is_empty(),
        "the page breaks its own policy: {violations:?}"
    );
    Ok(())
}

/// The user's machine, a teammate's, and an empty git repository for their wiki.
fn two_people(binaries: &Binaries) -> Result<(Machine<'_>, Machine<'_>, Utf8PathBuf)> {
    let (own, teammate) = (Machine::new(binaries)?, Machine::new(binaries)?);
    let remote = own.sandbox.root().join("wiki.git");
    let git =
        |machine: &Machine<'_>, args: [&str; 4]| succeed(machine.sandbox.command("git").args(args));
    git(&own, ["init", "--quiet", "--bare", remote.as_str()])?;
    git(
        &teammate,
        ["config", "--global", "user.name", "Demo Teammate"],
    )?;
    git(
        &teammate,
        ["config", "--global", "user.email", "teammate@example.com"],
    )?;
    Ok((own, teammate, remote))
}
