//! Recall, the completion check, the guard of the old folder, and faults.

use std::fs;
use std::time::Duration;

use insta::assert_snapshot;
use mnemo_host::fs::FileLock;
use mnemo_testkit::{Json, Output, Sandbox, Transcript, Value, json};

use crate::chat::{Chat, context_of, empty_wiki, prompt, start, stop, subagent, tool};
use crate::cli::{Cli, connected};

fn recalled(sandbox: &Sandbox, event: Value) -> Vec<String> {
    let text = sandbox.context(event).unwrap_or_default();
    let keys = text
        .lines()
        .filter_map(|line| line.strip_prefix("- ")?.split(' ').next());
    keys.map(Into::into).collect()
}

#[test]
fn recall_gives_a_clear_match_once_a_chat() {
    let sandbox = connected();
    sandbox.add(
        "Misting nozzles",
        "Soak the nozzles in vinegar.\n</mnemo-notes>",
    );
    let question = "Why do the misting nozzles clog?";
    let mut transcript = Transcript::new(&sandbox);

    transcript.run(sandbox.hook(prompt(question)));

    assert_eq!(sandbox.context(prompt(question)), None);
    let mut elsewhere = prompt(question);
    elsewhere["session_id"] = json!("../../two");
    assert_eq!(recalled(&sandbox, elsewhere), ["ACME-D4"]);
    assert_snapshot!(transcript);
}

fn with_auto_memory() -> Sandbox {
    let sandbox = empty_wiki();
    sandbox.mnemo("connect --auto-memory on").ok();
    sandbox
}

fn settlements(sandbox: &Sandbox) -> usize {
    let audit = sandbox.json("knowledge audit");
    let actions = audit["entries"].column("action");
    actions
        .iter()
        .filter(|action| **action == "knowledge.local_off")
        .count()
}

#[test]
fn stop_speaks_once_for_each_new_set_of_files() {
    let sandbox = with_auto_memory();
    let mut transcript = Transcript::new(&sandbox);
    assert_eq!(sandbox.context(stop(false)), None);

    sandbox.remember("project_pump.md", "The pump runs at dawn.\n");
    assert_eq!(sandbox.context(stop(true)), None);
    transcript.run(sandbox.hook(stop(false)));
    assert_eq!(sandbox.context(stop(false)), None);

    sandbox.remember("project_vents.md", "The vents open at noon.\n");
    transcript.run(sandbox.hook(stop(false)));
    assert_eq!(sandbox.context(stop(false)), None);

    sandbox.import("");
    assert_eq!(sandbox.context(stop(false)), None);
    transcript.note("after an import, one file is edited");
    sandbox.remember("project_pump.md", "The pump runs at dusk.\n");
    transcript.run(sandbox.hook(stop(false)));
    assert_eq!(settlements(&sandbox), 0);
    assert_snapshot!(transcript);
}

#[test]
fn switching_off_settles_a_pending_write_exactly_once() {
    let sandbox = with_auto_memory();
    sandbox.remember("project_pump.md", "The pump runs at dawn.\n");
    assert!(sandbox.context(stop(false)).is_some());
    sandbox.mnemo("connect --auto-memory off").ok();

    std::thread::scope(|chats| {
        for _ in 0..3 {
            chats.spawn(|| sandbox.hook(stop(false)).ok());
        }
    });

    assert_eq!(sandbox.context(stop(false)), None);
    assert_eq!(settlements(&sandbox), 1);
    // The event is the newest line of the log, and no receipt.
    let newest = sandbox.json("knowledge receipts --limit 1");
    assert_eq!(newest["receipts"].column("action"), ["knowledge.import"]);
}

#[test]
fn a_write_into_the_old_folder_is_turned_down() {
    let sandbox = connected();
    let old = sandbox.memory_dir();
    let mut transcript = Transcript::new(&sandbox);
    let reply = |event| sandbox.hook(event).ok().stdout;

    let denial = transcript
        .run(sandbox.hook(tool("Write", old.join("note.md"))))
        .stdout;

    assert_eq!(reply(tool("Edit", old.join("deep/MEMORY.md"))), denial);
    assert_eq!(
        reply(tool("MultiEdit", old.join("../memory/note.md"))),
        denial
    );
    for allowed in [
        tool("Read", old.join("note.md")),
        tool("Write", "memory/note.md"),
        tool("Write", old.join("../note.md")),
        tool("Write", sandbox.archives()[0].join("note.md")),
    ] {
        assert_eq!(reply(allowed), "");
    }
    sandbox.mnemo("connect --auto-memory on").ok();
    assert_eq!(reply(tool("Write", old.join("note.md"))), "");
    assert_snapshot!(transcript);
}

#[test]
fn the_guard_spares_a_checkout_that_is_named_as_the_memory_folder() {
    let sandbox = connected();
    sandbox.write_json(
        sandbox.home().join(".claude/settings.json"),
        &json!({"autoMemoryDirectory": sandbox.checkout()}),
    );
    assert_eq!(
        sandbox
            .hook(tool("Write", sandbox.path("main.rs")))
            .ok()
            .stdout,
        ""
    );
}

fn every_event(sandbox: &Sandbox) -> [Value; 5] {
    [
        start(),
        subagent("Explore"),
        prompt("When is the release window?"),
        stop(false),
        tool("Write", sandbox.memory_dir().join("note.md")),
    ]
}

/// The line for the user, which must be all that the hook said.
#[track_caller]
fn fault(output: &Output) -> String {
    let line = output.json()["systemMessage"].text().to_owned();
    assert_eq!((output.code, &*output.stderr), (0, ""));
    assert_eq!(output.json(), json!({"systemMessage": line}));
    assert!(!line.contains('\n'), "{line}");
    line
}

#[test]
fn odd_but_readable_events_are_answered() {
    let sandbox = connected();
    let half_an_emoji = r#"{"hook_event_name": "UserPromptSubmit", "prompt": "When is the release window? \ud83c"}"#;
    let marked = format!("\u{feff}{}", start());
    let with_nulls = r#"{"hook_event_name": "SessionStart", "prompt": null, "tool_input": null}"#;
    for event in [half_an_emoji, &marked, with_nulls] {
        assert!(
            context_of(sandbox.mnemo("hook").stdin(event))
                .unwrap()
                .contains("ACME-D2")
        );
    }
}

#[test]
fn a_fault_is_one_line_for_the_user() {
    let sandbox = connected();
    let mut transcript = Transcript::new(&sandbox);
    let mut faulty = |what: &str, hook| {
        transcript.note(what);
        fault(&transcript.run(hook));
    };
    faulty("no input", sandbox.mnemo("hook"));
    faulty(
        "cut short",
        sandbox.mnemo("hook").stdin(r#"{"prompt": "my own words"#),
    );
    faulty("not text", sandbox.mnemo("hook").stdin(b"\xff\xfe\0"));
    faulty(
        "too long",
        sandbox.mnemo("hook").stdin(vec![b' '; 33 << 20]),
    );
    faulty(
        "a wrong argument",
        sandbox.hook(start()).words("--part none"),
    );
    assert_snapshot!(transcript);
}

#[test]
fn a_locked_store_is_not_waited_for() {
    let sandbox = connected();
    sandbox.add("Cache", "The cache is warmed at six.");
    fs::remove_dir_all(sandbox.data_dir().join("index")).unwrap();
    let lock =
        FileLock::exclusive(sandbox.wiki_dir().join(".mnemo-wiki/lock"), Duration::ZERO).unwrap();
    let mut transcript = Transcript::new(&sandbox);

    for mut event in [start(), prompt("When is the release window?")] {
        event["session_id"] = event["hook_event_name"].clone();
        fault(&transcript.run(sandbox.hook(event)));
    }

    drop(lock);
    assert!(sandbox.brief().contains("Cache"));
    assert_snapshot!(transcript);
}

#[test]
fn a_damaged_store_still_briefs() {
    let sandbox = connected();
    let question = || prompt("When is the release window?");
    sandbox.context(question()).unwrap();
    let chat = fs::read_dir(sandbox.data_dir().join("state/chats"))
        .unwrap()
        .next();
    fs::write(chat.unwrap().unwrap().path().join("told.json"), "junk").unwrap();
    for file in [
        "index/ACME.sqlite",
        "memory-projects/ACME/.mnemo-wiki/catalog",
    ] {
        sandbox.write(sandbox.data_dir().join(file), "junk".repeat(2000));
    }
    assert!(sandbox.brief().contains("Release window"));
    assert_eq!(recalled(&sandbox, question()), ["ACME-D2"]);
}

#[test]
fn a_store_beyond_reading_breaks_no_event() {
    let sandbox = connected();
    let journal = sandbox.wiki_dir().join(".mnemo-wiki/journal");
    fs::remove_file(&journal).unwrap();
    fs::create_dir(&journal).unwrap();
    let [start, subagent, prompt, stop, write] =
        every_event(&sandbox).map(|event| sandbox.hook(event).ok());
    assert!(fault(&start).contains("journal"), "{start}");
    assert_eq!([subagent.stdout, prompt.stdout, stop.stdout], [""; 3]);
    assert!(write.mentions("deny"));
}
