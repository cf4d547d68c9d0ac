//! Entries that cite a file which the checkout once had.

use insta::assert_snapshot;
use mnemo_testkit::{Sandbox, Transcript, Value, json};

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

fn gone(sandbox: &Sandbox) -> Value {
    sandbox.json("knowledge search irrigation")["hits"][0]["goneFiles"].take()
}

fn recalled(sandbox: &Sandbox, chat: &str) -> String {
    let mut event = prompt("What is the irrigation pump timing?");
    event["session_id"] = json!(chat);
    sandbox.context(event).unwrap()
}

#[test]
fn doctor_and_search_flag_only_what_was_once_there() {
    let sandbox = after_a_rename();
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
fn the_cache_follows_commits_branches_and_damage() {
    let sandbox = after_a_rename();
    assert_eq!(gone(&sandbox), json!(["src/pump.rs"]));
    sandbox.git(["switch", "--quiet", "-c", "hose"]);
    sandbox.write("src/hose.rs", "hose");
    commit(&sandbox);
    sandbox.git(["rm", "--quiet", "src/hose.rs"]);
    sandbox.git(["pack-refs", "--all"]);
    assert_eq!(gone(&sandbox), json!(["src/pump.rs", "src/hose.rs"]));
    sandbox.git(["switch", "--quiet", "--force", "main"]);
    assert_eq!(gone(&sandbox), json!(["src/pump.rs"]));

    let checkouts = sandbox.data_dir().join("state/checkouts");
    let checkout = checkouts.read_dir_utf8().unwrap().next().unwrap().unwrap();
    let cache = checkout.path().join("past-paths");
    assert!(sandbox.read(&cache).contains("src/pump.rs"));
    let lost_commit = json!({"version": 1, "head": "1".repeat(40), "walks": []});
    for damage in [
        "junk".to_owned(),
        format!("{lost_commit}\nsrc/hose.rs\t1\n"),
    ] {
        sandbox.write(&cache, damage);
        assert_eq!(gone(&sandbox), json!(["src/pump.rs"]));
    }
    sandbox.write("src/pump.rs", "back");
    assert_eq!(gone(&sandbox), json!([]));
}

#[test]
fn a_prompt_never_runs_git_and_a_start_only_when_head_has_moved() {
    let sandbox = after_a_rename();
    let log = sandbox.write(sandbox.root().join("git.log"), "");
    let watched = with_git_wrapper(&sandbox, &format!("echo \"$*\" >> '{log}'"));
    assert!(!recalled(&watched, "before").contains(FLAG));
    assert_eq!(sandbox.read(&log), "");

    // On a busy machine one start may run out of time, and the next goes on.
    let flagged = (0..50).any(|chat| {
        sandbox.context(start()).is_some() && recalled(&watched, &chat.to_string()).contains(FLAG)
    });
    assert!(flagged);
    gone(&sandbox);
    watched.context(start());
    assert_eq!(sandbox.read(&log), "");
}

#[test]
fn a_git_that_hangs_is_given_up_on_and_the_next_search_goes_on() {
    let sandbox = after_a_rename();
    // The newest commit, and the mark of the next.
    let script = r#"case "$*" in *name-status*) printf '\001\000\nA\000src/motor.rs\000\001\000'; exec sleep 600;; esac"#;
    assert_eq!(gone(&with_git_wrapper(&sandbox, script)), json!([]));
    assert_eq!(gone(&sandbox), json!(["src/pump.rs"]));
    assert_eq!(
        sandbox
            .files_holding(sandbox.data_dir(), "src/motor.rs\t1\n")
            .len(),
        1
    );
}
