//! A note that rests on a branch is told only in the checkouts that have the branch's changes.

use mnemo_testkit::{Json, Sandbox, Transcript, json};

use crate::chat::{Chat, empty_wiki, prompt};
use crate::cli::Cli;
use crate::front_ends::{Browser, call_tool, form_fields};
use crate::review::{briefs, on_a_server, require};
use crate::team::{body, by_hand, record, sync, team};

const POSTGRES: &str = "Sessions live in Postgres, through `PgSessionStore`.";
const REDIS: &str = "Sessions live in Redis, through `RedisSessionStore`.";
const SUPERSEDE: &str =
    "knowledge add --title 'Sessions in Redis' --supersedes 'Sessions in Postgres' --body";

fn git(user: &Sandbox, words: &str) {
    user.git(words.split(' '));
}

fn commit(user: &Sandbox, store: &str) {
    user.write(
        "src/sessions.rs",
        format!("pub fn store() -> Store {{\n    {store}::open()\n}}\n"),
    );
    git(user, "add src");
    git(user, "commit -qm Change");
}

/// The code and its note on `main`, and a branch `redis` that has changed the code and is checked out.
fn start_branch(user: &Sandbox) {
    commit(user, "PgSessionStore");
    user.add("Sessions in Postgres", POSTGRES);
    git(user, "switch -qc redis");
    commit(user, "RedisSessionStore");
}

#[track_caller]
fn assert_told(user: &Sandbox, told: &str, untold: &str) {
    let brief = user.brief();
    assert!(brief.contains(told) && !brief.contains(untold), "{brief}");
}

#[test]
fn a_supersede_follows_the_checkout_and_then_the_merge() {
    let user = by_hand(empty_wiki());
    start_branch(&user);
    let written = user.mnemo(SUPERSEDE).arg(REDIS).arg("--json").ok().json();
    assert_eq!(written["written"].column("branch"), ["redis"; 2]);
    user.add("Logo colour", "It is teal.");
    assert_told(&user, "Redis", "Postgres");

    git(&user, "switch -q main");
    let switched = json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "git switch main"}, "tool_response": {"stdout": ""}});
    let correction = user.context(switched).unwrap();
    assert!(correction.contains("ACME-D2 [removed"), "{correction}");
    assert_eq!(correction.matches(POSTGRES).count(), 1, "{correction}");
    assert_eq!(user.context(prompt("Go on.")), None);
    git(&user, "switch -q redis");
    assert!(user.context(prompt("Go on.")).unwrap().contains(REDIS));
    git(&user, "switch -q main");
    assert_told(&user, "Postgres", "Redis");
    git(&user, "switch -q redis");
    let correction = user.context(prompt("Go on.")).unwrap();
    assert!(
        correction.contains("replaced by ACME-D2") && correction.contains(REDIS),
        "{correction}"
    );
    git(&user, "switch -q main");
    assert!(user.brief().contains("Logo colour"));
    let hits = call_tool(&user, "memory_search", json!({"query": "redis"}));
    assert!(
        hits.contains("only on branch redis, not true in this checkout"),
        "{hits}"
    );
    assert!(!hits.contains("no longer has"), "{hits}");

    git(&user, "branch release");
    git(&user, "merge -q --squash redis");
    git(&user, "commit -qm Squash");
    git(&user, "branch -qD redis");
    assert_eq!(user.json("knowledge branch")["versions"], json!([]));
    commit(&user, "Cache");
    assert_told(&user, "Redis", "Postgres");
    git(&user, "switch -q release");
    assert_told(&user, "Postgres", "Redis");
    let hits = call_tool(&user, "memory_search", json!({"query": "redis"}));
    assert!(hits.contains("from the merged branch redis"), "{hits}");
    // A file that is too large to read tells nothing, as one that a partial clone lacks.
    user.write("src/sessions.rs", " ".repeat(2 << 20));
    assert_told(&user, "Postgres", "Redis");
    git(&user, "restore src");
    git(&user, "cherry-pick main~1");
    assert_told(&user, "Redis", "Postgres");
}

#[test]
fn a_person_says_where_a_text_holds() {
    let user = by_hand(empty_wiki());
    start_branch(&user);
    let mut transcript = Transcript::new(&user);
    let on_branch = [
        "knowledge edit ACME-D1 --replace Postgres Redis",
        "knowledge add --title Eviction --body 'Keys expire after a day.' --holds branch",
        "knowledge list",
    ];
    record(&mut transcript, "On the branch", &user, &on_branch);
    git(&user, "switch -q main");
    git(&user, "branch -qD redis");
    let on_main = [
        "knowledge list",
        "knowledge branch",
        "knowledge tidy",
        "knowledge add --title Ports --body 8080 --holds branch",
        "knowledge branch --drop ACME-D1",
        "knowledge branch --keep ACME-D2 --of redis",
        "knowledge branch",
    ];
    record(
        &mut transcript,
        "On main, without the branch",
        &user,
        &on_main,
    );
    insta::assert_snapshot!(transcript);

    git(&user, "switch -qc valkey");
    commit(&user, "ValkeyStore");
    let browser = Browser::open(&user);
    for (choice, holds) in [("bind", true), ("keep", false)] {
        let mut fields = form_fields(&browser.get("entries/ACME-D2"));
        fields.push(("choice".to_owned(), choice.to_owned()));
        browser.post("entries/ACME-D2/branch", &fields);
        assert_eq!(browser.get("").contains("branch valkey"), holds);
    }
}

#[test]
fn a_version_survives_an_undo_and_a_move() {
    let user = by_hand(empty_wiki());
    start_branch(&user);
    let edit = json!({"key": "ACME-D1", "old_text": "Postgres", "new_text": "Redis"});
    assert!(call_tool(&user, "memory_edit", edit).contains("rests on the branch redis"));
    let deleted = user.json("knowledge delete ACME-D1");
    user.mnemo("knowledge show ACME-D1").exits(1);
    user.json(&format!("knowledge undo {}", deleted["receipt"].text()));
    for place in ["personal", "project"] {
        user.json(&format!(
            "knowledge move 'Sessions in Postgres' --to {place}"
        ));
        git(&user, "switch -q main");
        assert_eq!(body(&user, "'Sessions in Postgres'"), POSTGRES);
        git(&user, "switch -q redis");
        assert!(body(&user, "'Sessions in Postgres'").contains("Redis"));
    }
}

#[test]
fn a_merge_does_not_stand_in_for_an_approval() {
    let ((_remote, ada, bo), (_served, cy, dee, _)) = (team(), on_a_server());
    let told = |user| ["Postgres", "Redis", "unreviewed"].map(|text| briefs(user, text));
    for (author, lead) in [(&ada, &bo), (&cy, &dee)] {
        start_branch(author);
        sync(&[author]);
        require("all", &[author, lead]);
        author.mnemo(SUPERSEDE).arg(REDIS).ok();
        git(author, "switch -q main");
        git(author, "merge -q redis");
        sync(&[author, lead]);
        lead.git(["pull", "-q", author.checkout().as_str(), "main"]);
        assert_eq!(
            [told(author), told(lead)],
            [[false, true, false], [true, false, false]]
        );

        assert!(
            lead.mnemo("knowledge review")
                .ok()
                .mentions("On the branch redis")
        );
        lead.mnemo("knowledge review 'Sessions in Redis'").ok();
        sync(&[lead, author, lead]);
        for user in [author, lead] {
            assert_eq!(told(user), [false, true, false]);
            assert_eq!(user.json("knowledge review")["proposals"], json!([]));
            assert_eq!(user.json("knowledge branch")["versions"], json!([]));
        }
    }
}

#[test]
fn a_verdict_answers_a_branch_that_is_gone() {
    let user = by_hand(empty_wiki());
    start_branch(&user);
    user.mnemo("knowledge edit ACME-D1 --replace Postgres Redis")
        .ok();
    user.mnemo("knowledge add --title Eviction --body Daily. --holds branch")
        .ok();
    git(&user, "switch -q main");
    git(&user, "branch -qD redis");
    let queue = || user.json("knowledge tidy")["queue"].take();
    assert_eq!(queue().column("reason"), ["unmerged"; 2]);
    user.mnemo("knowledge tidy --keep ACME-D1 ACME-D2").ok();
    assert_eq!(queue(), json!([]));
    assert_eq!(
        user.json("knowledge branch")["versions"].column("branch"),
        ["redis"; 2]
    );
    assert!(!user.brief().contains("Eviction"));
}
