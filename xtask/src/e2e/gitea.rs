//! A project's wiki in a real Gitea, over HTTP, with people who use its web interface.

mod server;
mod user;

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use self::server::Gitea;
use self::user::User;
use super::Tally;
use crate::binaries::Binaries;
use crate::notes;
use crate::sandbox::printed;

const WIKI: &str = "/ada/app/wiki";

struct Team {
    site: String,
    url: String,
    ada: User,
    bo: User,
    reader: User,
}

type Case = fn(&Team) -> Result<()>;

/// Each case builds on those before it.
const CASES: [(&str, Case); 8] = [
    ("an empty wiki asks for its first page", empty_wiki),
    ("two users share over HTTP with tokens", two_users),
    ("an edit made through Gitea is kept", edit_in_the_browser),
    (
        "a page written there is found and never rewritten",
        page_in_the_browser,
    ),
    (
        "a wrong token stops the sync and loses nothing",
        wrong_token,
    ),
    (
        "a read-only user reads, and is told what is unpushed",
        read_only,
    ),
    ("every page and link opens in the web interface", every_link),
    ("a public repository takes --public", public),
];

pub fn run(binaries: &Binaries, tally: &mut Tally) -> Result<()> {
    let gitea = Gitea::start(&server::install()?)?;
    let team = Team {
        site: gitea.url.clone(),
        url: format!("{}/ada/app.wiki.git", gitea.url),
        ada: User::new("ada", "write", &gitea, binaries)?,
        bo: User::new("bo", "write", &gitea, binaries)?,
        reader: User::new("reader", "read", &gitea, binaries)?,
    };
    let repository = json!({"name": "app", "private": true});
    team.ada.api("POST", "/user/repos", &repository)?;
    for (name, permission) in [("bo", "write"), ("reader", "read")] {
        let path = format!("/repos/ada/app/collaborators/{name}");
        team.ada
            .api("PUT", &path, &json!({"permission": permission}))?;
    }
    for (name, case) in CASES {
        tally.record(&format!("gitea: {name}"), case(&team));
    }
    Ok(())
}

fn holds(text: &str, part: &str) -> Result<()> {
    ensure!(text.contains(part), "no \"{part}\" in: {text:.2000}");
    Ok(())
}

fn add(user: &User, title: &str, body: &str) -> Result<String> {
    user.mnemo(&["knowledge", "add", "--title", title, "--body", body])
}

fn write_page(user: &User, wiki: &str, title: &str, text: &str) -> Result<()> {
    let form = format!("{wiki}?action=_new");
    user.open(&form)?;
    user.submit(&form, &[("title", title), ("content", text)])
}

/// What a teammate does after cloning the code.
fn join(team: &Team, user: &User) -> Result<String> {
    let declaration = |user: &User| user.sandbox.checkout().join(".mnemo.json");
    fs::copy(declaration(&team.ada), declaration(user))?;
    user.mnemo(&["connect"])
}

fn empty_wiki(Team { ada, url, .. }: &Team) -> Result<()> {
    let refused = ada.exits(1, &["connect", "--project", "ACME", "--wiki", url])?;
    write_page(ada, WIKI, "Home", "Welcome.")?;
    holds(&refused, "create its first page")
}

fn two_users(team: &Team) -> Result<()> {
    let Team { ada, bo, url, .. } = team;
    ada.mnemo(&["connect", "--project", "ACME", "--wiki", url])?;
    add(
        ada,
        "Release window",
        "We ship on Tuesdays.\n\nFreeze at noon.",
    )?;
    ada.mnemo(&["sync"])?;
    join(team, bo)?;
    holds(&bo.mnemo(&["brief"])?, "Release window")?;
    add(bo, "Cache", "Warmed before the [[release-window]].")?;
    bo.mnemo(&["sync"])?;
    ada.mnemo(&["sync"])?;
    holds(&ada.mnemo(&["brief"])?, "Cache")?;
    holds(
        &ada.open(&format!("{WIKI}/cache?action=_revision"))?,
        "Add &#34;Cache&#34;",
    )
}

fn edit_in_the_browser(Team { ada, bo, .. }: &Team) -> Result<()> {
    let page = format!("{WIKI}/release-window");
    let text = bo.open(&format!("{WIKI}/raw/release-window.md"))?;
    let form = format!("{page}?action=_edit");
    let editor = bo.open(&form)?;
    let title = between(&editor, "name=\"title\" value=\"", '"').next();
    let title = title.context("the editor has no title")?;
    let edited = text.replace("Tuesdays", "Thursdays");
    bo.submit(&form, &[("title", title), ("content", &edited)])?;
    ada.mnemo(&["knowledge", "edit", "ACME-D1", "--replace", "noon", "ten"])?;
    holds(&ada.mnemo(&["sync"])?, "1 merged")?;
    for shown in [
        ada.mnemo(&["knowledge", "show", "ACME-D1"])?,
        bo.open(&page)?,
    ] {
        holds(&shown, "Thursdays")?;
        holds(&shown, "Freeze at ten")?;
    }
    Ok(())
}

fn page_in_the_browser(Team { ada, bo, .. }: &Team) -> Result<()> {
    let text = "Badges   are at the front desk.";
    write_page(bo, WIKI, "First day", text)?;
    // Gitea encodes these in the file's name.
    write_page(bo, WIKI, "Q&A: on-call / café", "Page the second line.")?;
    add(ada, "Queue", "Drained hourly.")?;
    ada.mnemo(&["sync"])?;
    holds(&ada.mnemo(&["knowledge", "search", "badges"])?, "First day")?;
    holds(
        &ada.mnemo(&["knowledge", "search", "second"])?,
        "Q&A: on-call / café",
    )?;
    for (name, written) in [("First-day", text), ("Home", "Welcome.")] {
        let now = bo.open(&format!("{WIKI}/raw/{name}.md"))?;
        ensure!(now == written, "{name} became: {now}");
    }
    Ok(())
}

fn wrong_token(Team { bo, .. }: &Team) -> Result<()> {
    let wrong: String = bo.token.chars().rev().collect();
    bo.store_token(&wrong)?;
    add(bo, "Proxy", "Restarted on Sundays.")?;
    let (refused, status) = (bo.exits(1, &["sync"]), bo.mnemo(&["status"]));
    bo.store_token(&bo.token)?;
    holds(&refused?, "Authentication failed")?;
    holds(&status?, "unpushed in the project wiki: 1")?;
    bo.mnemo(&["sync"])?;
    holds(&bo.open(&format!("{WIKI}/proxy"))?, "Sundays")
}

fn read_only(team: &Team) -> Result<()> {
    let Team { ada, reader, .. } = team;
    join(team, reader)?;
    add(reader, "Wish", "A faster build.")?;
    add(ada, "Backups", "Kept for a year.")?;
    ada.mnemo(&["sync"])?;
    holds(&reader.exits(1, &["sync"])?, "403")?;
    let brief = reader.mnemo(&["brief"])?;
    for part in ["Backups", "Wish", "unpushed in the project wiki: 1"] {
        holds(&brief, part)?;
    }
    ensure!(ada.open(&format!("{WIKI}/wish")).is_err(), "it was pushed");
    Ok(())
}

fn between<'a>(text: &'a str, start: &'a str, end: char) -> impl Iterator<Item = &'a str> {
    let pieces = text.split(start).skip(1);
    pieces.filter_map(move |piece| piece.split(end).next())
}

/// Follows links from the index, and must reach every page of the repository that way.
fn every_link(
    Team {
        ada, bo, url, site, ..
    }: &Team,
) -> Result<()> {
    let folder = ada.sandbox.root().join("notes");
    notes::write(&folder, 80)?;
    ada.mnemo(&[
        "knowledge",
        "import-local",
        "--keep",
        "--path",
        folder.as_str(),
    ])?;
    for title in [
        "C++ [draft] <b> 50% #x?",
        "Überblick",
        "发布流程",
        "Memory",
        "a - b",
    ] {
        add(
            ada,
            title,
            &format!("{title}: see [[cache]], [[nowhere]] and [the queue](queue.md)."),
        )?;
    }
    ada.mnemo(&[
        "page",
        "create",
        "--title",
        "Runbook",
        "--body",
        "How we deploy.",
    ])?;
    ada.mnemo(&[
        "page",
        "append-section",
        "Runbook",
        "--title",
        "Rollback",
        "--body",
        "Redeploy.",
    ])?;
    for (user, day) in [(ada, "Mondays"), (bo, "Fridays")] {
        user.mnemo(&["knowledge", "edit", "Proxy", "--replace", "Sundays", day])?;
        user.mnemo(&["sync"])?;
    }

    let mut open = vec![format!("{WIKI}/Memory")];
    let mut seen = BTreeSet::from_iter(open.clone());
    while let Some(path) = open.pop() {
        let page = bo.open(&path)?;
        let (_, content) = page.split_once("wiki-content-main").context("no content")?;
        let content = content.split("<footer").next().unwrap_or(content);
        ensure!(!content.contains("--mnemo"), "{path} shows a comment");
        for link in between(content, "<a href=\"", '"') {
            let link = link.trim_start_matches(site.as_str()).replace("&amp;", "&");
            let link = link.split('#').next().unwrap_or_default();
            if !link.is_empty() && !link.starts_with("mailto:") && seen.insert(link.to_owned()) {
                ensure!(link.starts_with(WIKI), "{path} links to {link}");
                open.push(link.to_owned());
            }
        }
    }
    let git = || ada.sandbox.command("git");
    printed(git().args(["fetch", "--quiet", url]))?;
    let files = printed(git().args(["ls-tree", "-z", "--name-only", "FETCH_HEAD"]))?;
    let is_page = |file: &&str| file.ends_with(".md") && *file != "_Sidebar.md";
    let pages = files.split('\0').filter(is_page).count();
    ensure!(seen.len() == pages, "links reach {seen:?}, of {files:?}");
    ensure!(
        seen.contains(&format!("{WIKI}/Working-agreements-2")),
        "{seen:?}"
    );
    Ok(())
}

fn public(Team { bo, site, .. }: &Team) -> Result<()> {
    bo.api(
        "POST",
        "/user/repos",
        &json!({"name": "open", "private": false}),
    )?;
    write_page(bo, "/bo/open/wiki", "Home", "Welcome.")?;
    let url = format!("{site}/bo/open.wiki.git");
    let connect = ["connect", "--wiki", &url];
    holds(&bo.exits(1, &connect)?, "can be read without logging in")?;
    ensure!(bo.open("/bo/open/wiki/cache").is_err(), "it was pushed");
    bo.mnemo(&[&connect[..], &["--public"]].concat())?;
    holds(&bo.open("/bo/open/wiki/cache")?, "Warmed")
}
