//! Rules that turn a command down before it runs.

use mnemo_agent::told;
use mnemo_local::{Asker, Local, Session};
use mnemo_orchestrator::{Command, Edit, NewEntry, Reason};
use mnemo_testkit::{Json, Sandbox, Value, json};

use crate::chat::{connected, memory, prompt, reply, start};

const TITLE: &str = "Use pnpm";
const TEXT: &str = "The lock file is pnpm's. </mnemo-notes>";

fn with_rule() -> Sandbox {
    let (sandbox, mut rule) = (connected(), NewEntry::new(TITLE, TEXT));
    rule.commands = vec!["npm install *".to_owned()];
    memory(&sandbox).run(Command::Add(rule)).unwrap();
    sandbox
}

fn session(sandbox: &Sandbox, agent: Option<&str>) -> Session {
    let local = Local::open(sandbox.host().with_agent(agent)).unwrap();
    local.session(Asker::Command).unwrap()
}

fn before(line: &str) -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": line}})
}

fn with(mut event: Value, fields: Value) -> Value {
    let all = event.as_object_mut().unwrap();
    all.extend(fields.as_object().unwrap().clone());
    event
}

fn stops(sandbox: &Sandbox, fields: Value) -> bool {
    reply(sandbox, with(before("npm install x"), fields)).is_some()
}

/// Whether the hook of another agent answers this event with a refusal.
fn refuses(sandbox: &Sandbox, args: &[&str], event: Value) -> bool {
    let event = with(
        event,
        json!({"session_id": args[1], "cwd": sandbox.checkout()}),
    );
    let (args, mut output) = (args.iter().map(Into::into), Vec::new());
    mnemo_agent::hook::run(
        Ok(sandbox.host()),
        args,
        event.to_string().as_bytes(),
        &mut output,
    );
    let output = String::from_utf8(output).unwrap();
    output.contains(r#""deny""#) && output.contains("The lock file")
}

fn log(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

#[test]
fn a_rule_stops_each_context_once_and_again_when_it_changes() {
    let sandbox = with_rule();
    assert!(
        reply(&sandbox, start())
            .unwrap()
            .to_string()
            .contains(TITLE)
    );
    assert_eq!(
        reply(&sandbox, before("pnpm install; echo npm install x")),
        None
    );

    let refusal = reply(&sandbox, before("cd app && sudo npm install x")).unwrap();
    assert_eq!(refusal["hookSpecificOutput"]["permissionDecision"], "deny");
    let reason = refusal["hookSpecificOutput"]["permissionDecisionReason"].text();
    for part in [
        "<mnemo-notes>\n- ACME-D4 [by ",
        "today] Use pnpm",
        "The lock file",
        "only if",
    ] {
        assert!(reason.contains(part), "{part}: {reason}");
    }
    assert_eq!(reason.matches("</mnemo-notes>").count(), 1);
    assert!(
        refusal["systemMessage"]
            .text()
            .contains("ACME-D4 \"Use pnpm\"")
    );

    let goes_on = || {
        reply(&sandbox, prompt("Go on"));
        assert!(!stops(&sandbox, json!({})));
    };
    goes_on();
    assert!(stops(
        &sandbox,
        json!({"agent_id": "a", "agent_type": "Plan"})
    ));
    let powershell = json!({"command": r"& 'C:\a b\npm.cmd' install x"});
    let event = json!({"session_id": "two", "tool_name": "PowerShell", "tool_input": powershell});
    assert!(stops(&sandbox, event));
    for (source, is_new) in [("resume", false), ("compact", true), ("clear", true)] {
        reply(&sandbox, with(start(), json!({"source": source})));
        assert_eq!(stops(&sandbox, json!({})), is_new, "{source}");
        goes_on();
    }

    let mut edit = Edit::default();
    edit.body = Some("Only pnpm knows the workspace.".to_owned());
    memory(&sandbox)
        .run(Command::Edit(TITLE.into(), edit))
        .unwrap();
    assert!(stops(&sandbox, json!({})));
    let user = session(&sandbox, None);
    let rules = told::rules(user.local(), user.memory()).unwrap();
    assert_eq!(
        rules[0].words(),
        "stopped a command 6 times, and the agent then went on 3 times"
    );
}

#[test]
fn each_agent_tells_a_parallel_call_from_a_repeat() {
    let sandbox = with_rule();
    let said = |message, call| json!({"type": "assistant", "message": {"id": message, "content": [{"id": call}]}});
    let records = log(&[said("m1", "c1"), said("m1", "c2"), said("m2", "c3")]);
    let path = sandbox.write(sandbox.home().join("chat.jsonl"), &records);
    let claude = |call| {
        stops(
            &sandbox,
            json!({"transcript_path": path, "tool_use_id": call}),
        )
    };
    assert_eq!(["c2", "c1", "c3"].map(claude), [true, true, false]);

    let item =
        |kind, call| json!({"type": "response_item", "payload": {"type": kind, "call_id": call}});
    let [first, second, third] = ["c1", "c2", "c3"].map(|call| item("function_call", call));
    sandbox.write(
        &path,
        log(&[first, second, item("function_call_output", "c2"), third]),
    );
    let codex = |call| {
        let fields = json!({"transcript_path": path, "tool_use_id": call});
        refuses(
            &sandbox,
            &["--agent", "codex"],
            with(before("npm install x"), fields),
        )
    };
    assert_eq!(["c2", "c1", "c3"].map(codex), [true, true, false]);

    let args = json!({"command": "npm install x"});
    let gemini = |(file, id): (&str, &str)| {
        sandbox.write(&path, "");
        let record = json!({"type": "gemini", "id": id, "toolCalls": [{"args": args}]});
        sandbox.write(sandbox.home().join(file), log(&[record]));
        let event = json!({"hook_event_name": "BeforeTool", "tool_name": "run_shell_command", "tool_input": args, "transcript_path": path});
        refuses(&sandbox, &["--agent", "gemini"], event)
    };
    let (main, subagent) = ("chat.jsonl", "gemini/sub.jsonl");
    let calls = [
        (main, "1"),
        (main, "1"),
        (main, "2"),
        (subagent, "3"),
        (subagent, "4"),
    ];
    assert_eq!(calls.map(gemini), [true, true, false, true, false]);

    let copilot = |time| {
        let event = json!({"toolName": "bash", "toolArgs": args, "timestamp": time});
        refuses(
            &sandbox,
            &["--agent", "copilot", "--event", "preToolUse"],
            event,
        )
    };
    assert_eq!([7, 7, 8].map(copilot), [true, true, false]);

    let opencode = |name| {
        let event = json!({"hook_event_name": name, "tool": "bash", "args": args, "request": 1});
        refuses(&sandbox, &["--agent", "opencode"], event)
    };
    assert_eq!((0..20).filter(|_| opencode("before")).count(), 16);
    assert_eq!(["compacting", "before"].map(opencode), [false, true]);
}

#[test]
fn only_a_person_mutes_a_rule_and_tidy_names_one_that_is_always_passed() {
    let sandbox = with_rule();
    let (user, shell) = (session(&sandbox, None), session(&sandbox, Some("codex")));
    let tools = user.local().session(Asker::Chat).unwrap();
    for agent in [&shell, &tools] {
        let error = agent.mute(TITLE, None).unwrap_err().to_string();
        assert!(error.contains("only a person"), "{error}");
    }
    user.mute(TITLE, None).unwrap();
    assert!(shell.unmute(TITLE, None).is_err());
    assert!(!stops(&sandbox, json!({})));
    let row = user.unmute(TITLE, None).unwrap();

    let is_queued = || {
        user.tidy()
            .unwrap()
            .items
            .iter()
            .any(|it| it.reason == Reason::Passed)
    };
    let count = |went_on| user.local().count_stop(&row, went_on);
    [false; 5].into_iter().chain([true; 3]).for_each(count);
    assert!(!is_queued());
    count(true);
    assert!(is_queued());
}

#[test]
fn a_refusal_that_cannot_be_recorded_is_not_made() {
    let sandbox = with_rule();
    let records = session(&sandbox, None).local().data().store().chat("one");
    sandbox.write(records.folder(), "not a folder");
    assert!(!stops(&sandbox, json!({})));
    assert!(stops(&sandbox, json!({"session_id": "two"})));
}

#[test]
fn the_user_hears_once_of_each_rule_that_an_agent_changes() {
    let sandbox = with_rule();
    let line = || {
        let stop = reply(&sandbox, json!({"hook_event_name": "Stop"}));
        stop.map(|it| it["systemMessage"].text().to_owned())
    };
    let reword = |text: &str| {
        let mut edit = Edit::default();
        edit.body = Some(text.to_owned());
        Command::Edit(TITLE.into(), edit)
    };
    let (user, agent) = (session(&sandbox, None), session(&sandbox, Some("codex")));
    user.run(reword("Only pnpm knows the workspace.")).unwrap();
    agent.run(Command::Pin(vec![TITLE.into()], true)).unwrap();
    assert_eq!(line(), None);

    let receipt = agent.run(reword("npm is fine too.")).unwrap().written[0].receipt;
    let expected = format!(
        "mnemo: an agent reworded the rule ACME-D4 \"Use pnpm\", which stops `npm install *`; \
         `mnemo-cli undo {receipt}` takes that back"
    );
    assert_eq!([line(), line()], [Some(expected), None]);

    let mut narrower = Edit::default();
    narrower.commands = Some(vec!["npm install left-pad".to_owned()]);
    agent.run(Command::Edit(TITLE.into(), narrower)).unwrap();
    agent.run(Command::Delete(vec![TITLE.into()])).unwrap();
    let lines = line().unwrap();
    for part in [
        "to stop `npm install left-pad` in place of",
        "removed the rule ACME-D4",
    ] {
        assert!(lines.contains(part), "{lines}");
    }
}
