//! When the hook speaks, and when it keeps still.

use mnemo_index::LogFilter;
use mnemo_local::Local;
use mnemo_testkit::{Json, json};
use mnemo_wiki::Action;

use crate::chat::{
    before_write, connected, context, memory, prompt, reply, start, stop, with_memory,
};

#[test]
fn stop_reads_the_switch_as_claude_code_does() {
    let sandbox = connected();
    sandbox.remember("project_pump.md", "The pump runs at dawn.\n");
    assert_eq!(context(&sandbox, stop()), None);
    let log = memory(&sandbox).log(&LogFilter::default()).unwrap();
    assert!(log.iter().all(|it| it.change.action != Action::LocalOff));

    let forced_on = sandbox
        .clone()
        .with_var("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "0");
    assert!(
        context(&forced_on, stop())
            .unwrap()
            .contains("project_pump.md")
    );

    sandbox.remember("project_vents.md", "The vents open at noon.\n");
    let managed = sandbox.managed_dir().join("managed-settings.json");
    sandbox.write_json(managed, &json!({"autoMemoryEnabled": true}));
    assert!(
        context(&sandbox, stop())
            .unwrap()
            .contains("project_vents.md")
    );
}

#[test]
fn an_unconnected_checkout_is_left_alone() {
    let sandbox = with_memory();
    sandbox.write(".mnemo.json", r#"{"project": "ACME"}"#);
    let before = sandbox.digest();
    for event in [
        start(),
        json!({"hook_event_name": "SubagentStart", "agent_id": "a1", "agent_type": "Explore"}),
        prompt("When is the release window?"),
        stop(),
        before_write(sandbox.memory_dir().join("note.md")),
    ] {
        assert_eq!(context(&sandbox, event), None);
    }
    sandbox.assert_unchanged(&before);
}

#[test]
fn an_unknown_event_is_ignored_whatever_its_fields_hold() {
    let sandbox = connected();
    for event in [
        json!({}),
        json!({"hook_event_name": "Sunrise", "cwd": 5}),
        json!({"hook_event_name": "Sunrise", "prompt": {"text": "new"}, "tool_input": "text"}),
        json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": null}),
    ] {
        assert_eq!(context(&sandbox, event), None);
    }
}

#[test]
fn the_start_of_a_chat_sweeps_what_removed_worktrees_left() {
    let sandbox = connected();
    let worktree = sandbox.worktree("feature");
    let local = Local::open(worktree.host()).unwrap();
    let records = local.data().store().checkout(local.checkout());
    reply(&worktree, start());
    assert!(records.folder().exists());

    sandbox.git([
        "worktree",
        "remove",
        "--force",
        worktree.checkout().as_str(),
    ]);
    reply(&sandbox, start());
    assert!(!records.folder().exists());
}

#[test]
fn a_store_that_cannot_be_written_still_briefs() {
    let sandbox = connected();
    let store = Local::open(sandbox.host()).unwrap().data().store();
    let _ = std::fs::remove_dir_all(store.root());
    std::fs::write(store.root(), "a file in the folder's place").unwrap();
    let reply = reply(&sandbox, start()).unwrap();
    let brief = reply["hookSpecificOutput"]["additionalContext"].text();
    assert!(brief.contains("Release window"), "{brief}");
}
