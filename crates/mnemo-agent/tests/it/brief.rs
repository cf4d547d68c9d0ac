//! What a brief spares a chat: text that can wait, a second copy, and what a subagent does not need.

use mnemo_agent::{Audience, Brief, Extent};
use mnemo_entry::EntryType;
use mnemo_orchestrator::{Command, NewEntry};
use mnemo_testkit::{Json, Sandbox, Value, json};

use crate::chat::{connect, connected, context, memory, start, with_memory};

fn add(sandbox: &Sandbox, entry: NewEntry) {
    memory(sandbox).run(Command::Add(entry)).unwrap();
}

/// What each of Claude Code's three hooks gives the model.
fn parts(sandbox: &Sandbox, mut event: Value) -> [Option<String>; 3] {
    (event["session_id"], event["cwd"]) = (json!("one"), json!(sandbox.checkout()));
    ["1", "2", "3"].map(|part| {
        let (input, mut output) = (event.to_string(), Vec::new());
        mnemo_agent::hook::run(
            Ok(sandbox.host()),
            ["--part", part].map(Into::into),
            input.as_bytes(),
            &mut output,
        );
        let reply: Value = serde_json::from_slice(&output).ok()?;
        Some(
            reply["hookSpecificOutput"]["additionalContext"]
                .text()
                .to_owned(),
        )
    })
}

#[test]
fn a_resume_adds_only_what_changed() {
    let sandbox = connected();
    let resume = || {
        parts(
            &sandbox,
            json!({"hook_event_name": "SessionStart", "source": "resume"}),
        )
    };
    assert!(resume()[0].as_ref().unwrap().contains("Release window"));
    parts(&sandbox, start());
    assert_eq!(resume(), [None, None, None]);

    add(&sandbox, NewEntry::new("Pump", "It runs at dawn."));
    memory(&sandbox)
        .run(Command::Delete(vec!["ACME-D2".into()]))
        .unwrap();
    let [Some(changes), None, None] = resume() else {
        panic!("the changes take one hook");
    };
    assert!(
        changes.contains("do not rely on them: ACME-D2.\n"),
        "{changes}"
    );
    let notes = "<mnemo-notes>\n## Project\n- ACME-D4 Pump — It runs at dawn.\n</mnemo-notes>";
    assert!(changes.ends_with(notes), "{changes}");
    assert_eq!(resume(), [None, None, None]);
}

#[test]
fn a_subagent_gets_the_agreements_and_what_bears_on_its_task() {
    let sandbox = connected();
    parts(&sandbox, start());
    let input = json!({"subagent_type": "builder", "prompt": "Plan the freeze by ACME-D2."});
    let delegating =
        json!({"hook_event_name": "PreToolUse", "tool_name": "Agent", "tool_input": input});
    assert_eq!(context(&sandbox, delegating), None);
    let told = |id: &str| {
        let event =
            json!({"hook_event_name": "SubagentStart", "agent_id": id, "agent_type": "builder"});
        let told = String::from_iter(parts(&sandbox, event).into_iter().flatten());
        ["A red build", "Freeze at noon", "CI logs"].map(|text| told.contains(text))
    };
    assert_eq!(told("a1"), [true, true, false]);
    assert_eq!(told("a2"), [true, false, false]);

    let whole_chat = json!({"hook_event_name": "SessionStart", "agent_type": "builder"});
    assert!(
        parts(&sandbox, whole_chat)[0]
            .as_ref()
            .unwrap()
            .contains("CI logs")
    );
}

#[test]
fn a_brief_says_how_much_it_has_of_an_entry() {
    let sandbox = with_memory();
    let long = "Water the beds.\n".repeat(50);
    sandbox.remember("feedback_beds.md", format!("{long}Then rest."));
    sandbox.remember("MEMORY.md", "- [Beds](feedback_beds.md) — daily\n");
    connect(&sandbox);
    add(
        &sandbox,
        NewEntry::new("Versions", "- rd-132211\n- rd-132212"),
    );
    let mut rule = NewEntry::new("Rows", format!("{}Then stop.", "Hoe a row.\n".repeat(50)));
    rule.entry_type = Some(EntryType::Feedback);
    add(&sandbox, rule);

    let memory = memory(&sandbox);
    let extent = |brief: &Brief, name| brief.extent(memory.find(name).unwrap().entry());
    let brief = Brief::of(&memory, &Audience::Chat).unwrap();
    assert_eq!(
        [
            "Run the tests first",
            "CI logs",
            "feedback_beds",
            "Rows",
            "Versions"
        ]
        .map(|name| extent(&brief, name)),
        [
            Extent::Whole,
            Extent::Whole,
            Extent::Cut,
            Extent::Cut,
            Extent::Title
        ]
    );
    for text in [" Beds — daily\n- ", " Versions\n", ">Hoe a row.…\n"] {
        assert!(
            brief.parts()[0].contains(text),
            "{text}{}",
            brief.parts()[0]
        );
    }
    let of_subagent = Brief::of(&memory, &Audience::Subagent("builder".to_owned())).unwrap();
    assert_eq!(extent(&of_subagent, "CI logs"), Extent::Absent);
}

#[test]
fn an_index_line_that_was_wrapped_is_marked_as_cut() {
    let sandbox = with_memory();
    let index = "- [Tests](feedback_testing.md) — run all of them before each commit, and\n  \
                 after each merge, and\n  at noon, and\n  at night.\n\
                 - [Window](project_release_window.md) — releases go out on Tuesdays.\n  Never on Fridays.\n";
    sandbox.remember("MEMORY.md", index);
    connect(&sandbox);
    let brief = Brief::of(&memory(&sandbox), &Audience::Chat).unwrap();
    for text in ["each commit, and…\n", "on Tuesdays.\n"] {
        assert!(brief.parts()[0].contains(text), "{}", brief.parts()[0]);
    }
}
