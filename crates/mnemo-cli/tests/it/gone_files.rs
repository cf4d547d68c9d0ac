//! Entries that cite a file which the checkout once had.

use insta::assert_snapshot;
use mnemo_testkit::{Sandbox, Transcript, json};

use crate::chat::{Chat, empty_wiki, prompt, start};
use crate::cli::{Cli, doctor_printed};
use crate::team::with_git_wrapper;

const FLAG: &str = "cites a file that is gone: src/pump.rs";

fn commit(sandbox: &Sandbox) {
    sandbox.git(["add", "--all"]);
    sandbox.git(["commit", "--quiet", "-m", "Change"]);
}

/// `src/pump.rs` was renamed, `src/valve.rs` is there, and `src/hose.rs` never was.
fn after_a_rename() -> Sandbox {
    let sandbox = empty_wiki();
    sandbox.write("src/pump.rs", "pump");
    sandbox.write("src/valve.rs", "valve");
    commit(&sandbox);
    sandbox.git(["mv", "src/pump.rs", "src/motor.rs"]);
    commit(&sandbox);
    sandbox.add(
        "Irrigation pump timing",
        "Set in `src/pump.rs:12`, not in src/valve.rs or src/hose.rs.",
    );
    sandbox
}

/// A search gives git one second and a chat less, which a busy machine may miss. `tidy` waits for it.
fn check_all(sandbox: &Sandbox) {
    sandbox.json("knowledge tidy");
}

fn recalled(sandbox: &Sandbox, chat: &str) -> String {
    let mut event = prompt("What is the irrigation pump timing?");
    event["session_id"] = json!(chat);
    sandbox.context(event).unwrap()
}

#[test]
fn doctor_and_search_flag_only_what_was_once_there() {
    let sandbox = after_a_rename();
    check_all(&sandbox);
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(sandbox.mnemo("knowledge search irrigation"));
    assert_snapshot!(format!("{transcript}\n{}", doctor_printed(&sandbox)));
    let elsewhere =
        sandbox.json("knowledge add --project OTHER --title Irrigation --body src/pump.rs");
    let hits = sandbox.json("knowledge search --project OTHER irrigation")["hits"].take();
    assert_eq!(
        (&hits[0]["key"], &hits[0]["goneFiles"]),
        (&elsewhere["key"], &json!([]))
    );
}

#[test]
fn a_prompt_never_runs_git_and_a_start_not_while_head_stays() {
    let sandbox = after_a_rename();
    let log = sandbox.write(sandbox.root().join("git.log"), "");
    let watched = with_git_wrapper(&sandbox, &format!("echo \"$*\" >> '{log}'"));
    recalled(&watched, "before");
    assert_eq!(sandbox.read(&log), "");

    check_all(&sandbox);
    sandbox.context(start());
    assert!(recalled(&watched, "after").contains(FLAG));
    watched.context(start());
    assert_eq!(sandbox.read(&log), "");
}

#[test]
fn a_partial_checkout_retires_nothing_and_doctor_says_what_it_cannot_check() {
    let sandbox = empty_wiki();
    sandbox.write("CLAUDE.md", "# Widgets\n\nBuild with make. @lib/style.md\n");
    sandbox.write("lib/style.md", "# Style\n\nKeep functions short.\n");
    sandbox.write("lib/pump.rs", "fn prime_pump() {}");
    sandbox.write("api.rs", "generated");
    commit(&sandbox);
    let import = "knowledge import-instructions --expand-imports";
    sandbox.json(import);
    sandbox.add(
        "Priming",
        "`prime_pump()` in lib/pump.rs calls into `api.rs`.",
    );
    sandbox.git(["rm", "--quiet", "api.rs"]);
    sandbox.write(".gitignore", "api.rs\n");
    commit(&sandbox);
    sandbox.git(["sparse-checkout", "set", "app"]);

    let listed = || {
        sandbox.json("knowledge list")["entries"]
            .as_array()
            .unwrap()
            .len()
    };
    let before = listed();
    sandbox.json(import);
    assert_eq!(listed(), before);
    let check = sandbox.json("knowledge tidy")["check"].take();
    assert_eq!(
        (&check["checked"], &check["cutShort"]),
        (&json!(before), &json!(false))
    );
    assert_snapshot!(doctor_printed(&sandbox));
}

#[test]
fn a_check_that_is_cut_short_gives_true_counts() {
    let sandbox = after_a_rename();
    sandbox.add("Watering days", "We water on Mondays.");
    let session = mnemo_kit::open(sandbox.host()).unwrap();
    let session = session.session(mnemo_kit::Asker::Command).unwrap();
    let queue = session.tidy_within(std::time::Duration::ZERO).unwrap();
    assert!(
        queue
            .coverage
            .warning()
            .unwrap()
            .contains("after 1 of 2 entries")
    );
    assert_eq!(session.tidy().unwrap().coverage.warning(), None);
}

#[test]
fn a_dead_path_in_a_rules_header_is_flagged_once() {
    let sandbox = empty_wiki();
    sandbox.write("src/pump.rs", "pump");
    let sections =
        "# Timing\nWater at dawn.\n# Pressure\nStay under two bar.\n# Winter\nDrain the hose.\n";
    let rule = format!(
        "---\npaths:\n  - src/pump.rs\n  - \"lib/**\"\n---\n{sections}# Tests\nThey are in src/pump.rs too.\n"
    );
    sandbox.write(".claude/rules/pump.md", rule);
    commit(&sandbox);
    sandbox.json("knowledge import-instructions");
    sandbox.git(["rm", "--quiet", "src/pump.rs"]);
    commit(&sandbox);
    let stale = || {
        let queue = sandbox.json("knowledge tidy")["queue"].take();
        let items = queue.as_array().unwrap().iter();
        let stale = items.filter(|item| item["reason"] == "stale");
        let mut titles = Vec::from_iter(stale.map(|item| item["entry"]["title"].to_string()));
        titles.sort();
        titles.join(" ").replace('"', "")
    };
    // The last section cites the file in its own text.
    assert_eq!(stale(), "Tests Timing");
    assert_eq!(doctor_printed(&sandbox).matches("no longer has").count(), 2);
    sandbox.json("knowledge tidy --keep Timing");
    assert_eq!(stale(), "Tests");
}
