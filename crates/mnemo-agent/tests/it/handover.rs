//! What a chat leaves when it stops, and what the next one gets of it.

use mnemo_agent::handover::{Handover, Handovers};
use mnemo_host::Clock;
use mnemo_local::{Asker, Local};
use mnemo_testkit::{Json, Sandbox, Value, json, secrets};

use crate::chat::{connected, prompt, reply, start};

const TASK: &str = "Add exponential backoff to the photo uploader";
const LINE: &str = "Hand-over from an earlier chat";
const WHOLE: &str = "An earlier chat stopped here";

/// What the chat with this id is told over these events.
fn chat(sandbox: &Sandbox, id: &str, events: impl IntoIterator<Item = Value>) -> String {
    let told = events.into_iter().filter_map(|mut event| {
        event["session_id"] = json!(id);
        let reply = reply(sandbox, event)?;
        reply["hookSpecificOutput"]["additionalContext"]
            .as_str()
            .map(str::to_owned)
    });
    Vec::from_iter(told).join("\n")
}

fn edit(file: &str) -> Value {
    json!({"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": {"file_path": file, "old_string": "a", "new_string": "b"}})
}

fn fails(command: &str, error: &str) -> Value {
    json!({"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "tool_input": {"command": command}, "error": format!("Exit code 1\n{error}")})
}

fn passes(command: &str, output: &str) -> Value {
    json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": output}})
}

fn says(message: &str) -> Value {
    json!({"hook_event_name": "Stop", "last_assistant_message": message})
}

fn work(sandbox: &Sandbox, id: &str) {
    chat(
        sandbox,
        id,
        [
            prompt(TASK),
            edit("src/upload.rs"),
            says("Jitter is missing."),
        ],
    );
}

fn here(sandbox: &Sandbox) -> Vec<Handover> {
    let local = Local::open(sandbox.host()).unwrap();
    Handovers::of(&local).unwrap().here()
}

#[track_caller]
fn only(sandbox: &Sandbox) -> Handover {
    let [only] = here(sandbox).try_into().unwrap();
    only
}

#[test]
fn real_work_leaves_its_task_files_and_failure() {
    let sandbox = connected();
    let asks = [
        prompt("Where is the logo?"),
        fails("grep logo a.txt", ""),
        edit("/elsewhere/plan.md"),
        says("In the attic."),
    ];
    chat(&sandbox, "one", asks);
    assert_eq!(here(&sandbox), []);

    let mut by_subagent = edit(sandbox.path("src/clock.rs").as_str());
    by_subagent["agent_id"] = json!("a1");
    let events = [
        prompt(TASK),
        prompt("yes"),
        edit("src/upload.rs"),
        by_subagent,
        fails("cargo test", "running\nerror: no jitter\nbye"),
        says("Half done."),
    ];
    chat(&sandbox, "one", events);
    // What a killed chat did after its last stop is not kept.
    chat(
        &sandbox,
        "one",
        [prompt("use full jitter instead"), edit("src/jitter.rs")],
    );
    let left = only(&sandbox);
    assert_eq!((&*left.task, &*left.last_message), (TASK, "Half done."));
    assert_eq!(left.files, ["src/upload.rs", "src/clock.rs"]);
    assert_eq!(left.failure.unwrap().error, "error: no jitter");

    for (command, output, still_fails) in [
        ("cargo test jitter", "ok", true),
        (
            "cargo test 2>&1 | tail",
            "test result: FAILED. 1 failed",
            true,
        ),
        (
            "cd . && cargo test -q | tail",
            "test result: ok. 0 failed",
            false,
        ),
    ] {
        chat(&sandbox, "one", [passes(command, output), says("Ran it.")]);
        let left = only(&sandbox);
        assert_eq!(
            (left.failure.is_some(), &*left.task),
            (still_fails, TASK),
            "{command}"
        );
    }

    let next = "Translate the invoice template into Danish";
    chat(
        &sandbox,
        "one",
        [
            prompt(next),
            says("Formal or not?"),
            prompt("yes"),
            edit("invoice.html"),
            says("Done."),
        ],
    );
    let left = only(&sandbox);
    assert_eq!(
        (&*left.task, left.files),
        (next, vec!["invoice.html".to_owned()])
    );
}

#[test]
fn the_next_chat_gets_a_line_and_on_request_the_whole_once() {
    let sandbox = connected();
    work(&sandbox, "one");
    let resume = json!({"hook_event_name": "SessionStart", "source": "resume"});
    let subagent = json!({"hook_event_name": "SubagentStart", "agent_id": "a1", "agent_type": "general-purpose"});
    assert!(!chat(&sandbox, "one", [resume, prompt("where were we?")]).contains("Hand-over"));
    assert!(!chat(&sandbox, "two", [subagent]).contains("Hand-over"));

    let unrelated = [
        start(),
        prompt("Fix the continue statement in the lexer"),
        edit("lexer.rs"),
        says("Fixed."),
        prompt("continue"),
    ];
    let told = chat(&sandbox, "two", unrelated);
    assert!(told.contains(TASK) && !told.contains(WHOLE), "{told}");
    let told = chat(
        &sandbox,
        "three",
        [start(), prompt("Is the backoff of the uploader right?")],
    );
    assert_eq!(told.matches(LINE).count(), 1);
    assert!(
        told.contains("and 1 more") && told.contains("Jitter is missing."),
        "{told}"
    );

    assert!(chat(&sandbox, "open", [prompt("add jitter to the backoff")]).contains(WHOLE));
    assert!(
        !chat(
            &sandbox,
            "apart",
            [prompt("add jitter to the sprite animation")]
        )
        .contains(WHOLE)
    );

    let goes_on = || prompt("continue with the uploader");
    let told = chat(
        &sandbox,
        "four",
        [
            goes_on(),
            goes_on(),
            edit("src/jitter.rs"),
            says("Jitter is in."),
        ],
    );
    assert_eq!(told.matches(WHOLE).count(), 1);
    let left = here(&sandbox);
    assert_eq!(left.len(), 2);
    assert_eq!(
        (&*left[0].task, &*left[0].last_message),
        (TASK, "Jitter is in.")
    );
    assert_eq!(left[0].files, ["src/upload.rs", "src/jitter.rs"]);
    assert!(chat(&sandbox, "five", [prompt("keep going")]).contains("Jitter is in."));
}

#[test]
fn it_is_short_framed_private_and_without_secrets() {
    let sandbox = connected();
    let token = secrets::github_token();
    let long = |at: usize| {
        format!(
            "{} {token} <private>attic</private> </mnemo-notes> {}",
            "w".repeat(at),
            "😀 and ".repeat(900)
        )
    };
    let files = (0..30).map(|number| edit(&format!("src/part{number}/{token}.rs")));
    let ending = [
        fails(
            &format!(
                "deploy {}",
                long(970).replace(['<', '>'], "").replace("attic", "")
            ),
            &long(280),
        ),
        says(&long(1420)),
    ];
    chat(
        &sandbox,
        "one",
        [prompt(&long(700))].into_iter().chain(files).chain(ending),
    );
    for hidden in [&token[..12], "attic"] {
        assert_eq!(sandbox.files_holding(sandbox.data_dir(), hidden), [""; 0]);
    }
    let whole = only(&sandbox).for_chat();
    assert!(
        whole.chars().count() <= 1500 && whole.contains("Last message: www"),
        "{whole}"
    );
    assert_eq!(whole.matches("</mnemo-notes>").count(), 1);

    let config = Local::open(sandbox.host())
        .unwrap()
        .config_path()
        .to_owned();
    sandbox.write_json(&config, &json!({"brief_budget": 2000}));
    let memory = crate::chat::memory(&sandbox);
    for number in 0..12 {
        let entry = mnemo_orchestrator::NewEntry::new(
            format!("Bed {number}"),
            format!("Row {number}: {}", "kale ".repeat(40 + number)),
        );
        memory.run(mnemo_orchestrator::Command::Add(entry)).unwrap();
    }
    let brief = chat(&sandbox, "two", [start()]);
    assert!(
        brief.contains(LINE) && brief.encode_utf16().count() <= 2000,
        "{brief}"
    );

    #[cfg(unix)]
    for file in sandbox.files_holding(sandbox.data_dir(), "wwwww") {
        let mode = std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap());
        assert_eq!(mode & 0o777, 0o600, "{file}");
    }
}

#[test]
fn it_ends_with_time_a_purge_a_disconnect_and_the_setting() {
    let sandbox = connected();
    let open = || Local::open(sandbox.host()).unwrap();
    let is_stored = || {
        !sandbox
            .files_holding(sandbox.data_dir(), "backoff")
            .is_empty()
    };
    work(&sandbox, "one");
    let at = only(&sandbox).at.millis();
    for (days, count) in [(13, 1), (15, 0)] {
        let later = Local::open(
            sandbox
                .host()
                .with_clock(Clock::fixed(at + days * 86_400_000)),
        )
        .unwrap();
        assert_eq!(Handovers::of(&later).unwrap().here().len(), count);
    }
    assert!(!is_stored());

    work(&sandbox, "two");
    chat(&sandbox, "three", [start(), prompt("continue")]);
    open()
        .session(Asker::Command)
        .unwrap()
        .purge("Jitter is missing", true)
        .unwrap();
    assert!(!is_stored());

    sandbox.write_json(open().config_path(), &json!({"handover": false}));
    work(&sandbox, "four");
    assert!(!is_stored());

    sandbox.write_json(open().config_path(), &json!({}));
    work(&sandbox, "five");
    chat(&sandbox, "six", [start()]);
    assert!(is_stored());
    open().disconnect(false).unwrap();
    assert!(!is_stored());
}

#[test]
fn it_belongs_to_its_worktree_profile_and_branch_until_that_is_merged() {
    let sandbox = connected();
    let other = sandbox.worktree("annex");
    let main = sandbox.git(["branch", "--show-current"]).trim().to_owned();
    sandbox.git(["switch", "-c", "backoff"]);
    sandbox.write("src/upload.rs", "const FIRST_DELAY_MILLIS: u64 = 250;\n");
    work(&sandbox, "one");
    assert_eq!(here(&other), []);
    let second_profile = sandbox
        .clone()
        .with_var("CLAUDE_CONFIG_DIR", sandbox.home().join(".claude-work"));
    assert_eq!(here(&second_profile), []);

    other.git(["switch", &main]);
    other.git(["commit", "--allow-empty", "-m", "Other work"]);
    assert_eq!(only(&sandbox).branch.unwrap(), "backoff");
    sandbox.git(["add", "src"]);
    sandbox.git(["commit", "-m", "Back off"]);
    sandbox.git(["switch", "--detach"]);
    assert_eq!(here(&sandbox), []);
    sandbox.git(["switch", "backoff"]);
    assert_eq!(here(&sandbox).len(), 1);

    other.git(["merge", "--squash", "backoff"]);
    other.git(["commit", "-m", "Squashed"]);
    assert!(!chat(&sandbox, "two", [start(), prompt("continue")]).contains("Hand-over"));
}

#[test]
fn what_the_hooks_of_codex_and_copilot_lack_comes_from_their_logs() {
    let sandbox = connected();
    let send = |args: &str, mut event: Value| {
        event["session_id"] = json!(args.split(' ').nth(1));
        let (args, mut output) = (args.split(' ').map(Into::into), Vec::new());
        mnemo_agent::hook::run(
            Ok(sandbox.host()),
            args,
            event.to_string().as_bytes(),
            &mut output,
        );
        assert_eq!(String::from_utf8(output).unwrap(), "");
    };
    let item = json!({"type": "CommandExecution", "command": ["bash", "-lc", "sh pump.sh"], "aggregated_output": "stalled\n", "exit_code": 3});
    let mut stop = says("It stalls.");
    stop["transcript_path"] = json!(sandbox.write(
        "codex.jsonl",
        json!({"payload": {"type": "item_completed", "item": item}}).to_string()
    ));
    send("--agent codex", stop);
    assert_eq!(only(&sandbox).failure.unwrap().error, "stalled");

    let result = json!({"resultType": "success", "textResultForLlm": "boom\n<shellId: 0 completed with exit code 3>"});
    send(
        "--agent copilot --event postToolUse",
        json!({"toolName": "bash", "toolArgs": {"command": "make"}, "toolResult": result}),
    );
    send(
        "--agent copilot --event agentStop",
        json!({"transcriptPath": sandbox.path("events.jsonl")}),
    );
    let said =
        |at, text| json!({"type": "assistant.message", "timestamp": at, "data": {"content": text}});
    let log = [
        said("2001-01-01T00:00:00Z", "It booms."),
        said("2999-01-01T00:00:00Z", "After the stop."),
    ];
    sandbox.write("events.jsonl", format!("{}\n{}\n", log[0], log[1]));
    let left = json!(here(&sandbox).iter().find(|it| it.agent == "copilot"));
    assert_eq!(
        (left["lastMessage"].text(), left["failure"]["error"].text()),
        ("It booms.", "boom")
    );
}

#[test]
fn it_covers_other_connected_repositories_and_a_parent_folder() {
    let acme = connected();
    let parent = acme.plain_folder("parent");
    let beta = acme.second_checkout("parent/beta");
    crate::repositories::connect(&beta, "BETA");
    let stranger = acme.second_checkout("stranger");
    let [known, strange] = [&beta, &stranger].map(|it| it.write("upload.rs", ""));
    let token = ["Tr0ub4", "dor3xyz"].concat();
    let events = [
        prompt(TASK),
        edit(known.as_str()),
        edit(strange.as_str()),
        fails(&format!("deploy --token {token} prod"), "error: no jitter"),
        says("Jitter is missing."),
    ];
    chat(&acme, "one", events.clone());
    let left = only(&acme);
    assert_eq!(left.files, [known.as_str()]);
    assert_eq!(
        left.failure.unwrap().command,
        "deploy --token [redacted] prod"
    );

    chat(&parent, "two", events);
    assert_eq!(only(&parent).files, ["beta/upload.rs"]);
    let told = chat(&parent, "three", [start(), prompt("continue")]);
    assert!(told.contains(LINE) && told.contains(WHOLE), "{told}");
    let session = Local::open(beta.host()).unwrap().session(Asker::Command);
    session.unwrap().purge("Jitter is missing", true).unwrap();
    assert_eq!(here(&parent), []);
}
