//! A clash is told wherever its entry goes, and a verdict on it travels.

use mnemo_testkit::{Json, Sandbox};
use serde_json::json;

use crate::chat::{Chat, empty_wiki, prompt};
use crate::cli::Cli;
use crate::front_ends::call_tool;
use crate::team::{sync, team};

const MARK: &str = "may be outdated: the newer ACME-D2 says \"Use pnpm: The lock file is new.\"";

fn ask(user: &Sandbox, chat: &str, text: &str) -> String {
    let mut asking = prompt(text);
    asking["session_id"] = json!(chat);
    user.context(asking).unwrap_or_default()
}

#[test]
fn an_entry_that_a_newer_one_disputes_never_comes_alone() {
    let user = empty_wiki();
    user.add("Use npm", "Install dependencies with npm.");
    assert!(ask(&user, "early", "See ACME-D1.").contains("Install dependencies"));
    user.add("Use pnpm", "The lock file is new.");
    for told in [
        ask(&user, "early", "Go on."),
        ask(&user, "late", "See ACME-D1."),
        user.brief(),
        call_tool(&user, "memory_read", json!({"key": "ACME-D1"})),
        call_tool(&user, "memory_search", json!({"query": "dependencies"})),
        user.mnemo("knowledge show ACME-D1").ok().stdout,
    ] {
        assert!(told.contains(MARK), "{told}");
    }
    user.add("Logo colour", "It is teal.");
    assert_eq!(ask(&user, "early", "Go on."), "");
}

#[test]
fn a_file_and_a_failure_bring_the_mark_too() {
    const ERROR: &str = "ERESOLVE unable to resolve dependency tree";
    let user = empty_wiki();
    let file = user.checkout().join("install.sh");
    std::fs::write(&file, "npm ci\n").unwrap();
    user.add(
        "Use npm",
        &format!("Install with npm, as `install.sh` does. On `{ERROR}`, pass --force."),
    );
    user.add("Use pnpm", "The lock file is new.");
    for event in [
        json!({"session_id": "reads", "hook_event_name": "PostToolUse", "tool_name": "Read",
            "tool_input": {"file_path": file}}),
        json!({"session_id": "fails", "hook_event_name": "PostToolUseFailure", "tool_name": "Bash",
            "tool_input": {"command": "npm ci"}, "error": format!("Exit code 1\nnpm ERR! {ERROR}")}),
    ] {
        let told = user.context(event).unwrap_or_default();
        assert!(told.contains(MARK), "{told}");
    }
}

#[test]
fn two_teammates_verdicts_merge_and_reach_both() {
    const QUOTE: &str = "says \"Use pnpm";
    let (_remote, ada, bo) = team();
    ada.add("Use npm", "Install dependencies with npm.");
    ada.add("Use pnpm", "The lock file is new.");
    sync(&[&ada, &bo]);
    assert!(bo.brief().contains(QUOTE));
    call_tool(
        &bo,
        "memory_tidy",
        json!({"action": "keep", "key": "Use npm"}),
    );
    let kept = ada.json("knowledge tidy --keep 'Use npm'");
    sync(&[&ada, &bo, &ada]);
    for user in [&ada, &bo] {
        assert!(
            user.json("knowledge list --conflicts")["entries"]
                .items()
                .is_empty()
        );
        assert!(!user.brief().contains(QUOTE));
    }
    ada.json(&format!("knowledge undo {}", kept["receipt"].text()));
    sync(&[&ada, &bo]);
    assert!(ada.brief().contains(QUOTE) && !bo.brief().contains(QUOTE));
}
