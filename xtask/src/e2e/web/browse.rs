//! `mnemo-cli browse`, on a wiki that two machines share through git.

use std::io::ErrorKind;
use std::net::TcpListener;

use anyhow::{Result, ensure};

use super::chromium::{Chromium, ENTER, TAB};
use super::{NOTES, inspect, two_people};
use crate::binaries::Binaries;
use crate::e2e::Tally;
use crate::e2e::rig::{Machine, Running, succeed};

struct Scene<'a> {
    page: &'a Chromium,
    own: Machine<'a>,
    teammate: Machine<'a>,
    link: String,
    home: String,
}

type Case = fn(&Scene<'_>) -> Result<()>;

const CASES: [(&str, Case); 11] = [
    ("lists by layer and type", lists),
    ("search works from the keyboard alone", keyboard),
    ("an entry has links, backlinks and provenance", entry),
    (
        "Working agreements, the personal space and the brief",
        other_pages,
    ),
    ("an edit shows as a diff, and its receipt undoes it", edit),
    ("a stale edit keeps the typed text", stale_edit),
    (
        "an edit that the browser brings back is merged",
        edit_after_going_back,
    ),
    (
        "a move warns first; a delete names git history",
        move_and_delete,
    ),
    ("a pin reaches the wiki", pin),
    ("stored text stays text, and loads nothing", stored_text),
    ("the link works once", link_works_once),
];

pub fn run(binaries: &Binaries, page: &Chromium, tally: &mut Tally) -> Result<()> {
    let (own, teammate, remote) = two_people(binaries)?;
    NOTES
        .iter()
        .try_for_each(|(file, text)| own.remember(file, text))?;
    for machine in [&own, &teammate] {
        machine.run(&["connect", "--project", "ACME", "--wiki", remote.as_str()])?;
    }
    let mut browse = Running::start(&mut own.cli(&["browse"])?)?;
    let link = browse.url()?;
    page.open(&link)?;
    let scene = Scene {
        page,
        own,
        teammate,
        link,
        home: page.url()?,
    };
    for (name, case) in CASES {
        tally.record(
            &format!("web: browse: {name}"),
            page.open(&scene.home).and_then(|()| case(&scene)),
        );
    }
    Ok(())
}

fn lists(Scene { page, .. }: &Scene<'_>) -> Result<()> {
    page.shows(".count", "7 entries")?;
    inspect(page, "entries")?;
    page.click("personal")?;
    page.shows(".count", "2 entries")?;
    page.click("user")?;
    page.shows(".count", "1 entry")?;
    page.shows(".rows", "Background")
}

fn keyboard(Scene { page, .. }: &Scene<'_>) -> Result<()> {
    page.press(TAB)?;
    page.shows(":focus", "Skip to content")?;
    page.holds("document.activeElement.getBoundingClientRect().top >= 0")?;
    for _ in 0..20 {
        if page.holds("document.activeElement.name == 'q'").is_err() {
            page.press(TAB)?;
        }
    }
    page.leave(|| page.press(&format!("humidity{ENTER}")))?;
    page.shows(".rows li:first-child", "Sensor units")?;
    inspect(page, "search")
}

fn entry(Scene { page, .. }: &Scene<'_>) -> Result<()> {
    page.click("Release window")?;
    page.shows("#provenance", "project_release_window.md")?;
    page.shows("#links", "Deploy checklist")?;
    page.shows("#backlinks", "Test against a real database")?;
    inspect(page, "entry")?;
    page.click("deploy-checklist")?;
    page.shows("h1", "Deploy checklist")?;
    page.click("release window")?;
    page.shows("h1", "Release window")
}

fn other_pages(Scene { page, own, .. }: &Scene<'_>) -> Result<()> {
    page.click("Working agreements")?;
    page.shows("main", "No mocks in migration tests.")?;
    page.shows("main", "One change a commit")?;
    inspect(page, "agreements")?;
    page.click("Personal memory")?;
    page.shows("h1:has(.icon-lock)", "Personal memory: Demo User")?;
    page.lacks("main", "Release window")?;
    inspect(page, "personal")?;
    page.click("Brief")?;
    page.shows(".brief", succeed(&mut own.cli(&["brief"])?)?.trim())?;
    page.shows(".budget", "of 10,000 characters")?;
    inspect(page, "brief")
}

fn edit(Scene { page, own, .. }: &Scene<'_>) -> Result<()> {
    page.click("Sensor units")?;
    page.click("Edit")?;
    page.fill(
        "#body",
        "Readings are integers.\nThe gateway divides by ten.",
    )?;
    inspect(page, "edit")?;
    page.click("Save")?;
    page.shows(".message", "Saved.")?;
    ensure!(
        own.text_of("Sensor units")?
            .contains("integers.\nThe gateway"),
        "the wiki lacks the edit"
    );
    page.click("History")?;
    page.shows("del mark", "dashboard")?;
    page.shows("ins mark", "gateway")?;
    inspect(page, "history")?;
    page.click("Receipts")?;
    page.click("Undo")?;
    ensure!(
        own.text_of("Sensor units")?.contains("dashboard"),
        "the edit is not undone"
    );
    page.click("Receipts")?;
    page.shows(".rows li:nth-child(2)", "undone")?;
    inspect(page, "receipts")
}

fn stale_edit(Scene { page, own, .. }: &Scene<'_>) -> Result<()> {
    page.click("Small commits")?;
    page.click("Edit")?;
    page.fill("#body", "Typed in the browser.")?;
    own.run(&[
        "knowledge",
        "edit",
        "Small commits",
        "--body",
        "Written meanwhile.",
    ])?;
    page.click("Save")?;
    page.shows("[role=alert]", "has changed since")?;
    page.shows("del", "Written meanwhile.")?;
    page.shows("#body", "Typed in the browser.")?;
    inspect(page, "stale")?;
    page.click("Save")?;
    page.shows(".prose", "Typed in the browser.")
}

fn edit_after_going_back(Scene { page, own, .. }: &Scene<'_>) -> Result<()> {
    let write = |body: &str| own.run(&["knowledge", "edit", "Small commits", "--body", body]);
    write("One.\nTwo.\nThree.")?;
    page.click("Small commits")?;
    page.click("Edit")?;
    page.fill("#body", "Typed.\nTwo.\nThree.")?;
    page.click("Cancel")?;
    // Chromium drops the page from its memory when a cookie changes, so going back fetches it again.
    page.value("[60, 0].forEach(age => document.cookie = `changed=1; path=/; max-age=${age}`)")?;
    write("One.\nTwo.\nWritten meanwhile.")?;
    page.leave(|| page.value("history.back()").map(drop))?;
    page.shows("#body", "Typed.")?;
    page.click("Save")?;
    page.shows(".prose", "Typed.")?;
    page.shows(".prose", "Written meanwhile.")
}

fn move_and_delete(
    Scene {
        page,
        own,
        teammate,
        ..
    }: &Scene<'_>,
) -> Result<()> {
    page.click("Pump simulator")?;
    page.click("Share with the team")?;
    page.shows("main", "The team will read it")?;
    inspect(page, "move")?;
    page.click("Share with the team")?;
    own.run(&["sync"])?;
    teammate.run(&["sync"])?;
    ensure!(
        teammate.text_of("Pump simulator")?.contains("fast clock"),
        "the teammate lacks it"
    );
    page.click("Delete")?;
    page.click("Delete")?;
    page.shows(".message", "git history keeps it")?;
    page.lacks(".rows", "Pump simulator")?;
    inspect(page, "deleted")?;
    page.click("Undo")?;
    page.click("Make personal")?;
    page.click("Make personal")?;
    page.shows(".heading .badge", "personal")
}

fn pin(Scene { page, own, .. }: &Scene<'_>) -> Result<()> {
    page.click("Deploy checklist")?;
    page.click("Pin")?;
    ensure!(
        own.run(&["knowledge", "show", "Deploy checklist"])?["pinned"] == true,
        "it is not pinned"
    );
    page.click("Unpin")?;
    page.lacks(".heading", "pinned")
}

fn stored_text(
    Scene {
        page, own, home, ..
    }: &Scene<'_>,
) -> Result<()> {
    let elsewhere = TcpListener::bind("127.0.0.1:0")?;
    elsewhere.set_nonblocking(true)?;
    let image = format!("http://{}/image.png", elsewhere.local_addr()?);
    let body = format!(
        "Replace <thing> first.\n\n<script>window.ran = true</script>\n\n<img src=\"{image}\" onerror=\"window.ran = true\">\n\n![chart]({image}) [run](javascript:window.ran=true)\n\n{}",
        "long".repeat(100)
    );
    own.run(&["knowledge", "add", "--title", "Markup <b>", "--body", &body])?;
    page.open(home)?;
    page.click("Markup <b>")?;
    page.shows(".prose", "Replace <thing> first.")?;
    page.shows(".prose", "<script>window.ran = true</script>")?;
    page.holds("!window.ran && !document.querySelector('script, main img, .prose a')")?;
    inspect(page, "markup")?;
    ensure!(
        elsewhere
            .accept()
            .is_err_and(|error| error.kind() == ErrorKind::WouldBlock),
        "the image was asked for"
    );
    Ok(())
}

fn link_works_once(
    Scene {
        page, link, home, ..
    }: &Scene<'_>,
) -> Result<()> {
    page.holds("document.cookie == '' && location.search == ''")?;
    page.forget_cookies()?;
    for url in [home, link] {
        page.open(url)?;
        page.shows("main", "a link that works once")?;
    }
    inspect(page, "locked")
}
