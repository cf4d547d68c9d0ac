//! A hand-over through the command line and the tools.

use mnemo_testkit::Json;
use serde_json::json;

use crate::chat::{Chat, empty_wiki, prompt, stop, tool};
use crate::cli::Cli;
use crate::front_ends::call_tool;

#[test]
fn a_hand_over_is_printed_picked_read_and_forgotten() {
    let user = empty_wiki();
    assert!(user.mnemo("handover").ok().mentions("no hand-over"));
    for (task, file) in [("Oil the gate", "gate.txt"), ("Mend the pump", "pump.txt")] {
        let mut last = stop(false);
        last["last_assistant_message"] = json!("Nearly done.\nTest it.");
        let mut wrote = tool("Write", user.path(file));
        wrote["hook_event_name"] = json!("PostToolUse");
        for mut event in [prompt(task), wrote, last] {
            event["session_id"] = json!(file);
            user.context(event);
        }
    }
    let printed = user.mnemo("handover").ok();
    let body = "## Task\n\n> Mend the pump\n\n## Last message\n\n> Nearly done.\n> Test it.\n\n## Files edited\n\n- `pump.txt`\n";
    assert!(printed.stdout.starts_with("# Hand-over from Claude Code, "));
    assert!(printed.stdout.ends_with(body), "{}", printed.stdout);
    assert!(printed.stderr.contains("Oil the gate"));
    assert!(user.brief().contains("\"Mend the pump\", and 1 more"));

    let listed = user.mnemo("handover --json").ok().json();
    let other = listed["others"][0]["id"].text();
    let read = |key: &str| call_tool(&user, "memory_read", json!({"key": key}));
    assert!(read("handover").contains("Task: Mend the pump"));
    assert!(read(&format!("handover {other}")).contains("Task: Oil the gate"));

    assert!(
        user.mnemo("handover nothing")
            .output()
            .mentions("no hand-over of this checkout has that id")
    );
    user.mnemo(&format!("handover {other} --forget")).ok();
    assert_eq!(user.mnemo("handover --all").ok().stdout.lines().count(), 1);
    user.mnemo("handover --all --forget").ok();
    assert_eq!(
        user.files_holding(user.data_dir(), "Mend the pump"),
        [""; 0]
    );
}
