//! The forms that change entries, on a server behind nginx with TLS: Back and Save, conflicts, duplicates and signing in.

use anyhow::{Result, ensure};
use serde_json::json;

use super::chromium::Chromium;
use super::inspect;
use crate::binaries::Binaries;
use crate::e2e::Tally;
use crate::e2e::hosts::with_nginx;
use crate::e2e::rig::{Machine, succeed};

const WATERING: &str = "The pump starts at six.\nEach zone has one valve.\nFilters are rinsed weekly.\nThe tank holds a day of water.\nFrost stops all zones.\nAsk before a flush.";

struct Scene<'a> {
    page: &'a Chromium,
    teammate: Machine<'a>,
    url: String,
    token: String,
}

type Case = fn(&Scene<'_>) -> Result<()>;

const CASES: [(&str, Case); 6] = [
    ("a sign-in through TLS gets a Secure cookie", sign_in),
    (
        "Back, a change and Save, on the page as it was left",
        |scene| back_and_save(scene, false),
    ),
    (
        "Back, a change and Save, on a page that loads again",
        |scene| back_and_save(scene, true),
    ),
    (
        "a conflict is one item, with a choice for each place",
        conflict,
    ),
    (
        "two duplicates are merged, and one Undo parts them",
        duplicates,
    ),
    (
        "a draft outlasts its sign-in, and signing out ends that",
        ended_sign_in,
    ),
];

pub fn run(binaries: &Binaries, page: &Chromium, tally: &mut Tally) -> Result<()> {
    let (host, teammate) = (Machine::new(binaries)?, Machine::new(binaries)?);
    let (token, theirs) = (
        host.account("ada", "member")?,
        host.account("bo", "member")?,
    );
    let (_server, behind) = host.serve()?;
    teammate.remember(
        "project_watering.md",
        &format!("---\nname: Watering\n---\n{WATERING}"),
    )?;
    succeed(
        teammate
            .cli(&["login", &behind])?
            .env("MNEMO_TOKEN", theirs),
    )?;
    teammate.run(&[
        "connect",
        "--project",
        "ACME",
        "--wiki",
        &format!("mnemo+{behind}"),
    ])?;
    // The certificate's authority exists only for this run.
    page.devtools(
        "Security.setIgnoreCertificateErrors",
        json!({"ignore": true}),
    )?;
    page.forget_cookies()?;
    with_nginx(&host, &behind, |address, _| {
        let url = format!("https://{address}");
        let scene = Scene {
            page,
            teammate,
            url,
            token,
        };
        for (name, case) in CASES {
            let outcome = page.open(&scene.url).and_then(|()| case(&scene));
            tally.record(&format!("web: forms: {name}"), outcome);
        }
        Ok(())
    })
}

fn sign_in(
    Scene {
        page, url, token, ..
    }: &Scene<'_>,
) -> Result<()> {
    page.fill("#token", token)?;
    page.click("Sign in")?;
    page.shows(".rows", "Watering")?;
    ensure!(page.url()?.starts_with(url), "a redirect left the proxy");
    let cookie = page.devtools("Network.getCookies", json!({}))?["cookies"][0].take();
    ensure!(
        cookie["secure"] == true && cookie["httpOnly"] == true && cookie["session"] == false,
        "the cookie {} is not Secure, HttpOnly and lasting",
        cookie["name"]
    );
    Ok(())
}

fn back_and_save(Scene { page, .. }: &Scene<'_>, loads_again: bool) -> Result<()> {
    let title = if loads_again { "Valves" } else { "Hoses" };
    let save = |body: &str| {
        page.fill("#body", body)?;
        page.click("Save")?;
        page.shows(".message.good", "Receipt")?;
        let stored = page.value("document.querySelector('.source pre').textContent")?;
        ensure!(
            stored == body,
            "the entry has {stored}, and the form showed {body:?}"
        );
        Ok(())
    };
    let back = || {
        if loads_again {
            // Chromium drops the page from its memory when a cookie changes.
            page.value(
                "[60, 0].forEach(age => document.cookie = `changed=1; path=/; max-age=${age}`)",
            )?;
        }
        page.back()
    };
    page.click("New entry")?;
    page.fill("#title", title)?;
    page.fill("#commands", "flush --all *")?;
    save(&format!("{title} are gren."))?;
    page.shows(".facts", "flush --all *")?;
    let entry = page.url()?;
    back()?;
    page.shows("#title", title)?;
    if loads_again {
        page.shows(".message", "saving again changes that entry")?;
        inspect(page, "new-again")?;
    }
    let first = format!("{title} are green.");
    save(&first)?;
    ensure!(page.url()? == entry, "that made a second entry");

    page.click("Edit")?;
    save(&format!("{first}\nThey leek."))?;
    back()?;
    page.shows("#body", "They leek.")?;
    save(&format!("{first}\nThey leak."))?;
    back()?;
    save(&first)
}

fn conflict(Scene { page, teammate, .. }: &Scene<'_>) -> Result<()> {
    let theirs = WATERING
        .replace("six", "five")
        .replace("all zones", "the north zone")
        .replace("weekly", "monthly");
    page.click("Watering")?;
    page.click("Edit")?;
    page.fill("#title", "Watering plan")?;
    page.fill(
        "#body",
        &WATERING
            .replace("six", "seven")
            .replace("all zones", "no zone"),
    )?;
    page.click("Save")?;
    teammate.run(&[
        "knowledge",
        "edit",
        "ACME-D1",
        "--title",
        "Watering times",
        "--body",
        &theirs,
    ])?;
    teammate.run(&["sync"])?;
    page.click("Entries")?;
    page.click("conflict")?;
    page.shows(".lead", "3 places")?;
    page.lacks("form", "Filters are rinsed")?;
    page.shows(".clash label:has([value='0'])", "ada")?;
    page.shows(".clash label:has([value='1'])", "bo")?;
    page.value("scrollTo(0, 400)")?;
    inspect(page, "conflict")?;
    for choice in ["0][value='0']", "1][value='1']", "2][value=all]"] {
        page.choose(&format!("[name=place-{choice}"))?;
    }
    page.click("Save")?;
    page.shows("h1", "Watering plan")?;
    for kept in ["at five", "monthly", "no zone", "the north zone"] {
        page.shows(".prose", kept)?;
    }
    page.lacks(".prose", "seven")
}

fn duplicates(
    Scene {
        page,
        teammate,
        url,
        ..
    }: &Scene<'_>,
) -> Result<()> {
    let common = "Soil probes report moisture every ten minutes over the radio link.";
    for (title, own) in [
        ("Soil probes", "Batteries last a season."),
        ("Soil probe reports", "The gateway keeps a week."),
    ] {
        teammate.run(&[
            "knowledge",
            "add",
            "--title",
            title,
            "--body",
            &format!("{common}\n{own}"),
        ])?;
    }
    teammate.run(&["sync"])?;
    page.open(&format!("{url}/ui/wiki/ACME/tidy"))?;
    page.shows(".diff del", "Batteries")?;
    page.shows(".diff ins", "gateway")?;
    inspect(page, "tidy")?;
    page.click("Merge into one")?;
    inspect(page, "merge")?;
    page.click("Save")?;
    page.shows(".prose", "Batteries last a season.")?;
    page.shows(".prose", "The gateway keeps a week.")?;
    page.click("Undo")?;
    page.open(&format!("{url}/ui/wiki/ACME/tidy"))?;
    page.shows(".diff del", "Batteries")
}

fn ended_sign_in(
    Scene {
        page, token, url, ..
    }: &Scene<'_>,
) -> Result<()> {
    page.click("New entry")?;
    page.fill("#title", "Late")?;
    page.fill("#body", "Typed for an hour.")?;
    page.forget_cookies()?;
    page.click("Save")?;
    page.shows("[role=alert]", "sign-in has ended")?;
    page.shows("#body", "Typed for an hour.")?;
    inspect(page, "sign-in-ended")?;
    page.fill("#token", token)?;
    page.click("Sign in")?;
    page.shows("h1", "New entry")?;
    page.click("Sign out")?;
    page.open(url)?;
    page.shows("h1", "Sign in")
}
