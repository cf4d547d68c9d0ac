//! Which notes a prompt brings.

use mnemo_agent::{Chat, Moment};
use mnemo_local::Local;
use mnemo_orchestrator::NewEntry;
use mnemo_testkit::Sandbox;

use crate::chat::{connect, connected, context, memory, prompt, with_memory};

fn recalled(sandbox: &Sandbox, question: &str) -> Vec<String> {
    let text = context(sandbox, prompt(question)).unwrap_or_default();
    let keys = text
        .lines()
        .filter_map(|line| line.strip_prefix("- ")?.split(' ').next());
    keys.map(Into::into).collect()
}

#[test]
fn recall_is_silent_on_a_weak_match() {
    let sandbox = connected();
    for weak in [
        "",
        "yes, go on",
        "Rename this variable and make the window wider",
        "\"( NEAR * OR",
    ] {
        assert_eq!(context(&sandbox, prompt(weak)), None, "{weak}");
    }
    assert_eq!(
        recalled(&sandbox, "When is the release window?"),
        ["ACME-D2"]
    );
}

#[test]
fn recall_gives_at_most_three_and_goes_on_with_others() {
    let sandbox = with_memory();
    for number in 0..60 {
        sandbox.remember(
            &format!("project_tray_{number}.md"),
            format!("Tray {number} holds basil.\n"),
        );
    }
    for bed in ["north", "south", "east", "west", "inner"] {
        sandbox.remember(
            &format!("project_misting_nozzles_{bed}.md"),
            format!("The misting nozzles clog in the {bed}.\n"),
        );
    }
    connect(&sandbox);

    let turns = [(); 3].map(|()| recalled(&sandbox, "Why do the misting nozzles clog?"));

    assert_eq!(turns.each_ref().map(Vec::len), [3, 2, 0]);
    assert!(turns[1].iter().all(|key| !turns[0].contains(key)));
}

#[test]
fn recall_keeps_to_the_chats_area() {
    let sandbox = connected();
    let in_beds = sandbox.clone().with_var("MNEMO_AREA", "beds");
    let note = NewEntry::new("Misting nozzles", "They clog.");
    memory(&in_beds)
        .run(mnemo_orchestrator::Command::Add(note))
        .unwrap();
    let ask = || prompt("Why do the misting nozzles clog?");
    assert_eq!(context(&sandbox, ask()), None);
    assert_eq!(recalled(&sandbox, "Look at ACME-D4"), ["ACME-D4"]);
    let mut elsewhere = ask();
    elsewhere["session_id"] = "two".into();
    assert!(context(&in_beds, elsewhere).is_some());
}

#[test]
fn an_embedders_chat_is_told_a_note_once_and_its_subagent_again() {
    let sandbox = connected();
    let local = Local::open(sandbox.host()).unwrap();
    let (chat, question) = (
        Chat::new(&local, "own"),
        Moment::Prompt("When is the release window?"),
    );
    assert!(chat.tell(question).unwrap().unwrap().contains("Tuesdays"));
    assert_eq!(chat.tell(question).unwrap(), None);
    assert!(
        chat.subagent("run", "Explore")
            .tell(question)
            .unwrap()
            .is_some()
    );
}

#[test]
fn a_chat_goes_on_without_its_store() {
    let sandbox = connected();
    let store = Local::open(sandbox.host()).unwrap().data().store();
    let question = "When is the release window?";
    assert_eq!(recalled(&sandbox, question), ["ACME-D2"]);
    std::fs::write(store.chat("one").record("notes.json").path(), "junk").unwrap();
    assert_eq!(recalled(&sandbox, question), ["ACME-D2"]);
    std::fs::remove_dir_all(store.root()).unwrap();
    assert_eq!(recalled(&sandbox, question), ["ACME-D2"]);
    assert_eq!(recalled(&sandbox, question), [""; 0]);
}
