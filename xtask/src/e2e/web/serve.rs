//! `mnemo-cli serve`: signing in, what each account sees, and the Live badge.

use anyhow::Result;

use super::chromium::Chromium;
use super::{NOTES, inspect};
use crate::binaries::Binaries;
use crate::e2e::Tally;
use crate::e2e::rig::{Machine, succeed};

struct Scene<'a> {
    page: &'a Chromium,
    laptop: Machine<'a>,
    url: String,
    admin: String,
    member: String,
}

type Case = fn(&Scene<'_>) -> Result<()>;

const CASES: [(&str, Case); 4] = [
    ("a token signs in, and signing out ends that", sign_in),
    (
        "the local badge appears and clears with a real hook's reports",
        live_badge,
    ),
    ("a member's correction reaches their machine", correction),
    (
        "an admin finds no trace of a personal space",
        personal_space,
    ),
];

pub fn run(binaries: &Binaries, page: &Chromium, tally: &mut Tally) -> Result<()> {
    let (host, laptop) = (Machine::new(binaries)?, Machine::new(binaries)?);
    let admin = host.account("demo-admin", "admin")?;
    let member = host.account("demo-member", "member")?;
    let (_server, url) = host.serve()?;

    NOTES
        .iter()
        .try_for_each(|(file, text)| laptop.remember(file, text))?;
    succeed(laptop.cli(&["login", &url])?.env("MNEMO_TOKEN", &member))?;
    let wiki = format!("mnemo+{url}");
    laptop.run(&[
        "connect",
        "--project",
        "ACME",
        "--wiki",
        &wiki,
        "--personal-wiki",
        &wiki,
        "--auto-memory",
        "on",
    ])?;
    laptop.run(&["knowledge", "import-local", "--keep"])?;
    let scene = Scene {
        page,
        laptop,
        url,
        admin,
        member,
    };
    for (name, case) in CASES {
        tally.record(&format!("web: serve: {name}"), case(&scene));
    }
    Ok(())
}

impl Scene<'_> {
    fn sign_in(&self, token: &str) -> Result<()> {
        self.page.forget_cookies()?;
        self.page.open(&self.url)?;
        self.page.fill("#token", token)?;
        self.page.click("Sign in")
    }
}

fn sign_in(scene @ Scene { page, .. }: &Scene<'_>) -> Result<()> {
    scene.sign_in("not-a-token")?;
    page.shows("[role=alert]", "unknown or revoked")?;
    inspect(page, "sign-in")?;
    scene.sign_in(&scene.member)?;
    page.shows(".rows", "Release window")?;
    page.lacks("nav", "Live")?;
    let list = page.url()?;
    page.click("Sign out")?;
    page.open(&list)?;
    page.shows("h1", "Sign in")
}

fn live_badge(scene @ Scene { page, laptop, .. }: &Scene<'_>) -> Result<()> {
    const CHAT: &str = "5b1f0c9e-demo-chat";
    scene.sign_in(&scene.admin)?;
    laptop.stop(CHAT)?;
    page.click("Live")?;
    page.shows("#chats", "demo-member")?;
    page.lacks("#chats .badge", "local")?;

    laptop.remember(
        "project_frost_alarm.md",
        "The frost alarm goes off at two degrees.\n",
    )?;
    laptop.stop(CHAT)?;
    page.click("Live")?;
    page.shows("#chats .badge", "local")?;
    inspect(page, "live")?;

    laptop.run(&["connect", "--auto-memory", "off"])?;
    page.click("Live")?;
    page.shows("#chats .badge", "local")?;
    laptop.stop(CHAT)?;
    page.click("Live")?;
    page.shows("#chats", "auto memory off")?;
    page.lacks("#chats .badge", "local")
}

fn correction(scene @ Scene { page, laptop, .. }: &Scene<'_>) -> Result<()> {
    scene.sign_in(&scene.member)?;
    page.click("Sensor units")?;
    page.click("Edit")?;
    page.fill("#body", "Readings are floats now.")?;
    page.click("Save")?;
    inspect(page, "saved")?;
    laptop.run(&["sync"])?;
    anyhow::ensure!(
        laptop.text_of("Sensor units")?.contains("floats now"),
        "the machine lacks the edit"
    );
    Ok(())
}

fn personal_space(scene @ Scene { page, .. }: &Scene<'_>) -> Result<()> {
    scene.sign_in(&scene.member)?;
    page.click("Personal memory")?;
    page.shows("h1", "Personal memory: demo-member")?;
    page.click("Background")?;
    let entry = page.url()?;
    scene.sign_in(&scene.admin)?;
    for list in ["Entries", "Personal memory", "Receipts", "Brief"] {
        page.click(list)?;
        page.lacks("main", "Background")?;
    }
    page.open(&entry)?;
    page.shows("h1", "Not found")
}
