//! A wiki whose index takes more than one step to build.

use mnemo_testkit::{Json, Sandbox};
use serde_json::json;

use crate::chat::{Chat, empty_wiki, prompt, start};
use crate::cli::Cli;

#[test]
fn a_hook_answers_from_what_is_indexed_and_leaves_the_rest_to_the_background() {
    chat_goes_on_after(|user| std::fs::remove_dir_all(user.data_dir().join("index")).unwrap());
}

#[test]
fn an_index_of_an_older_format_is_rebuilt_in_the_background() {
    chat_goes_on_after(|user| {
        let index = user.data_dir().join("index/ACME.sqlite");
        let mut bytes = std::fs::read(&index).unwrap();
        // SQLite's header has the `application_id` here.
        bytes[68..72].copy_from_slice(&0x6d6e_000a_u32.to_be_bytes());
        std::fs::write(index, bytes).unwrap();
    });
}

fn chat_goes_on_after(spoil_index: impl FnOnce(&Sandbox)) {
    let user = empty_wiki().with_var("MNEMO_BACKGROUND_SYNC", "0");
    user.mnemo("knowledge add --type feedback --title 'Force-push main' --body Always.")
        .ok();
    let notes = user.root().join("notes");
    for number in 0..600 {
        user.write(
            notes.join(format!("project_{number:03}.md")),
            format!("Fact about marker{number}."),
        );
    }
    user.mnemo("knowledge import-local --keep --path")
        .arg(&notes)
        .ok();
    user.mnemo("knowledge delete ACME-D1").ok();
    user.search("marker1");
    spoil_index(&user);

    let brief = user.context(start()).unwrap();
    assert!(
        brief.contains("being rebuilt")
            && brief.contains("- ACME-D")
            && !brief.contains("Force-push"),
        "{brief}"
    );
    assert!(user.data_dir().join("index/ACME.behind").exists());
    user.mnemo("sync --background --project ACME").ok();
    assert!(!user.data_dir().join("index/ACME.behind").exists());
    assert!(!user.brief().contains("being rebuilt"));
    // This chat's brief has the note already, so another chat asks.
    let mut asking = prompt("What of marker599?");
    asking["session_id"] = json!("two");
    assert!(user.context(asking).unwrap().contains("marker599"));
}

#[test]
fn a_lost_catalog_is_made_again_in_the_background() {
    let user = empty_wiki().with_var("MNEMO_BACKGROUND_SYNC", "1");
    let notes = user.root().join("notes");
    for number in 0..110 {
        let text = format!(
            "Fact {number}.\n{}",
            format!("{}\n", "-".repeat(99)).repeat(400)
        );
        user.write(notes.join(format!("project_{number:03}.md")), text);
    }
    user.mnemo("knowledge import-local --keep --path")
        .arg(&notes)
        .ok();
    let state = user.data_dir().join("memory-projects/ACME/.mnemo-wiki");
    std::fs::remove_file(state.join("catalog")).unwrap();
    std::fs::remove_dir_all(user.data_dir().join("index")).unwrap();

    let told = user.context(start()).unwrap();
    assert!(
        told.contains("Call memory_brief") && !told.contains("ACME-D"),
        "{told}"
    );
    let is_done = |_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        !user.data_dir().join("index/ACME.behind").exists()
    };
    assert!((0..1200).any(is_done));
    assert!(user.context(start()).unwrap().contains("- ACME-D"));
}

#[test]
fn a_message_of_very_many_values_is_refused_under_its_id() {
    let call = json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "memory_write", "arguments": {"paths": vec![0; 200_000]}}});
    let answer = empty_wiki()
        .mnemo("mcp serve")
        .stdin(format!("{call}\n"))
        .ok()
        .json();
    assert_eq!(answer["id"], 7);
    assert!(answer["error"]["message"].text().contains("values at most"));
}
