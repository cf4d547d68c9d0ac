//! The notes that a chat gets on a file, a failure and a prompt.

use mnemo_testkit::{Json, Sandbox, Transcript, Value, json};

use crate::chat::{Chat, context_of, empty_wiki, prompt, start};
use crate::cli::{Cli, declared};
use crate::front_ends::{Browser, call_tool, form_fields};

fn read(sandbox: &Sandbox, file: &str) -> Value {
    json!({"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": sandbox.path(file)}})
}

fn ran(command: &str, stdout: &str) -> Value {
    json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": stdout, "stderr": ""}})
}

fn failed(command: &str, error: &str) -> Value {
    json!({"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "tool_input": {"command": command}, "error": format!("Exit code 1\n{error}")})
}

fn with(mut event: Value, field: &str, value: &str) -> Value {
    event[field] = value.into();
    event
}

/// The titles of the notes that the event brings.
#[track_caller]
fn told(sandbox: &Sandbox, event: Value) -> Vec<String> {
    let text = sandbox.context(event).unwrap_or_default();
    let titles = text
        .lines()
        .filter_map(|line| Some(line.strip_prefix("- ")?.split_once("] ")?.1));
    titles.map(Into::into).collect()
}

/// The same in a chat of its own.
#[track_caller]
fn told_afresh(sandbox: &Sandbox, event: Value) -> Vec<String> {
    let chat = event.to_string();
    told(sandbox, with(event, "session_id", &chat))
}

fn wiki(notes: &[(&str, &str)], files: &[&str]) -> Sandbox {
    let sandbox = empty_wiki();
    notes
        .iter()
        .for_each(|(title, body)| drop(sandbox.add(title, body)));
    files
        .iter()
        .for_each(|file| drop(sandbox.write(file, "\n")));
    sandbox
}

fn ledger() -> Sandbox {
    wiki(
        &[(
            "Cents",
            "Amounts in src/ledger.rs are cents.\n\nNever use floats.",
        )],
        &["src/ledger.rs", "src/other.rs"],
    )
}

const NONE: [&str; 0] = [];

#[test]
fn a_file_brings_the_notes_that_cite_it_in_any_way() {
    let cases = [
        (
            "Whole",
            "See `src/billing/ledger.rs:12`.",
            "src/billing/ledger.rs",
        ),
        (
            "Shortened",
            "It is in auth/session.ts.",
            "web/src/auth/session.ts",
        ),
        ("Name", "Never sort Routes.cs.", "api/Routes.cs"),
        (
            "Class",
            "RetryPolicy gives up after three tries.",
            "lib/retry_policy.py",
        ),
        (
            "Module",
            "`shop.tax.rates` is generated.",
            "shop/tax/rates.py",
        ),
        (
            "Folder",
            "All of db/migrations/ runs in one transaction.",
            "db/migrations/001.sql",
        ),
        (
            "Defined",
            "PumpGuard must be dropped last.",
            "src/things.rs",
        ),
    ];
    let sandbox = wiki(
        &cases.map(|case| (case.0, case.1)),
        &cases.map(|case| case.2),
    );
    sandbox.write("src/things.rs", "pub struct PumpGuard;\n");
    for (title, _, file) in cases {
        assert_eq!(told_afresh(&sandbox, read(&sandbox, file)), [title]);
    }
    for file in [
        "tests/billing/ledger.rs",
        "src/session.ts",
        "README.md",
        "../src/billing/ledger.rs",
    ] {
        sandbox.write(file, "\n");
        assert_eq!(told_afresh(&sandbox, read(&sandbox, file)), NONE, "{file}");
    }
}

#[test]
fn a_common_name_and_a_list_of_files_say_nothing() {
    let list: String = (0..50)
        .map(|number| format!("- src/part{number}.ts\n"))
        .collect();
    let sandbox = wiki(
        &[("Barrel", "Keep index.ts sorted."), ("Moved", &list)],
        &["a/index.ts", "b/index.ts", "src/part7.ts"],
    );
    for file in ["a/index.ts", "src/part7.ts"] {
        assert_eq!(told(&sandbox, read(&sandbox, file)), NONE, "{file}");
    }
}

#[test]
fn the_chats_topic_ranks_a_files_notes() {
    let notes = [
        ("Rounding", "src/ledger.rs rounds half to even."),
        ("Locks", "src/ledger.rs takes the lock first."),
        ("Exports", "src/ledger.rs writes exports in Latin-1."),
        ("Clocks", "src/ledger.rs dates in UTC."),
    ];
    let sandbox = wiki(&notes, &["src/ledger.rs"]);
    let asked =
        "Some customers see totals that differ from the invoice, perhaps through half cents";
    assert_eq!(told(&sandbox, prompt(asked)), NONE);
    assert_eq!(
        told(&sandbox, read(&sandbox, "src/ledger.rs")),
        ["Rounding", "Clocks", "Locks"]
    );
    // Only the draft of the chat's hand-over has the prompt.
    let holders = sandbox.files_holding(sandbox.data_dir(), "customers");
    assert_eq!(holders.len(), 1, "{holders:?}");
    assert!(holders[0].starts_with(sandbox.data_dir().join("state/handovers")));
}

#[test]
fn shell_commands_and_edits_touch_files_too() {
    let sandbox = ledger();
    for event in [
        ran("sed -n 1,20p src/ledger.rs | head", ""),
        ran("cd src && cat ledger.rs", ""),
        failed("sed -i s/a/b/ src/ledger.rs && make", "no"),
        with(read(&sandbox, "src/ledger.rs"), "tool_name", "Edit"),
    ] {
        assert_eq!(told_afresh(&sandbox, event), ["Cents"]);
    }
    assert_eq!(
        told(&sandbox, ran("git add src/ledger.rs; ls src", "ledger.rs")),
        NONE
    );
}

#[test]
fn nothing_comes_twice_until_the_context_is_new() {
    let sandbox = ledger();
    let event = || read(&sandbox, "src/ledger.rs");
    assert_eq!(told(&sandbox, event()), ["Cents"]);
    assert_eq!(
        told(&sandbox, prompt("Are amounts in src/ledger.rs cents?")),
        NONE
    );
    let in_subagent = || told(&sandbox, with(event(), "agent_id", "a1"));
    assert_eq!([in_subagent().len(), in_subagent().len()], [1, 0]);
    for (source, again) in [("resume", 0), ("compact", 1), ("clear", 1)] {
        sandbox.context(with(start(), "source", source));
        assert_eq!(told(&sandbox, event()).len(), again, "{source}");
    }
}

#[test]
fn parallel_tools_bring_a_note_once() {
    let sandbox = ledger();
    let hooks = [(); 4].map(|()| sandbox.hook(read(&sandbox, "src/ledger.rs")));
    let told = std::thread::scope(|tools| {
        hooks
            .map(|hook| tools.spawn(|| context_of(hook)))
            .map(|tool| tool.join().unwrap())
    });
    assert_eq!(told.iter().flatten().count(), 1);
}

#[test]
fn what_the_brief_or_a_memory_tool_showed_does_not_come_again() {
    let sandbox = ledger();
    sandbox.mnemo("knowledge pin Cents").ok();
    assert!(
        sandbox
            .brief()
            .contains(">Amounts in src/ledger.rs are cents.")
    );
    let answer = call_tool(
        &sandbox,
        "memory_write",
        json!({"title": "Other", "body": "src/other.rs is generated."}),
    );
    sandbox.context(json!({"hook_event_name": "PostToolUse", "tool_name": "mcp__mnemo__memory_write", "tool_response": [{"type": "text", "text": answer}]}));
    for file in ["src/ledger.rs", "src/other.rs"] {
        assert_eq!(told(&sandbox, read(&sandbox, file)), NONE);
        assert_eq!(told_afresh(&sandbox, read(&sandbox, file)).len(), 1);
    }
}

#[test]
fn a_chat_is_given_only_so_much() {
    let sandbox = declared();
    for number in 0..30 {
        sandbox.remember(
            &format!("project_part_{number}.md"),
            format!("src/part{number}.rs {}", "is slow. ".repeat(95)),
        );
    }
    sandbox.mnemo("connect").ok();
    let files = |numbers: std::ops::Range<usize>| {
        let given = numbers
            .filter_map(|number| sandbox.context(read(&sandbox, &format!("src/part{number}.rs"))));
        given.map(|text| text.len()).sum::<usize>()
    };
    let length = files(0..29);
    assert!((4_000..12_000).contains(&length), "{length}");
    assert_eq!(files(29..30), 0);
    for _ in 0..10 {
        sandbox.context(prompt("go on"));
    }
    assert!(files(29..30) > 0);
}

#[test]
fn a_long_note_gives_the_passage_that_matters() {
    let filler = "The greenhouse has many beds, and each is watered.\n\n".repeat(60);
    let body = format!(
        "{filler}## Money\n\nsrc/ledger.rs counts cents.\n\n{filler}Soak clogged misting nozzles in vinegar.\n\n{filler}"
    );
    let sandbox = wiki(&[("Handbook", &body)], &["src/ledger.rs"]);
    for (event, passage) in [
        (read(&sandbox, "src/ledger.rs"), "counts cents"),
        (
            with(
                prompt("Soak the clogged misting nozzles?"),
                "session_id",
                "two",
            ),
            "in vinegar",
        ),
    ] {
        let text = sandbox.context(event).unwrap();
        assert!(text.contains(passage) && text.len() < 1100, "{text}");
    }
}

#[test]
fn stated_paths_tie_a_note_to_files_that_it_does_not_cite() {
    let sandbox = declared();
    sandbox.remember(
        "project_imported.md",
        "---\nname: Imported\npaths: [\"*.sql\"]\n---\nNo cascades.\n",
    );
    sandbox.mnemo("connect").ok();
    sandbox
        .mnemo("knowledge add --title Typed --body 'No tabs.' --scope desk --paths 'web/**/*.{ts,tsx},docs'")
        .ok();
    sandbox.mnemo("knowledge move Typed --to project").ok();
    call_tool(
        &sandbox,
        "memory_write",
        json!({"title": "Filed", "body": "No sleeps.", "paths": [sandbox.path("e2e/*")]}),
    );
    sandbox
        .mnemo("knowledge edit Imported --title Renamed")
        .ok();
    for (file, titles) in [
        ("db/1.sql", "Renamed"),
        ("web/a/b.tsx", "Typed"),
        ("docs/a/b.txt", "Typed"),
        ("e2e/a.py", "Filed"),
        ("web/b.css", ""),
    ] {
        assert_eq!(
            told_afresh(&sandbox, read(&sandbox, file)).concat(),
            titles,
            "{file}"
        );
    }
    assert!(call_tool(&sandbox, "memory_read", json!({"key": "Filed"})).contains("Paths: e2e/*\n"));

    sandbox.mnemo("knowledge edit Renamed --paths ''").ok();
    assert_eq!(told(&sandbox, read(&sandbox, "db/1.sql")), NONE);
    let refused = sandbox
        .mnemo("knowledge edit Typed --paths 'src/{a'")
        .output();
    assert!(
        refused.code != 0 && refused.mentions("src/{a cannot be one of the paths"),
        "{refused}"
    );
}

#[test]
fn a_failure_brings_the_note_that_quotes_its_error() {
    let sandbox = wiki(
        &[
            (
                "Port",
                "On `Error: listen EADDRINUSE: address already in use :::3000`, stop the old server.",
            ),
            (
                "Linker",
                "If cargo says \"linking with cc failed: cannot find -lssl\", install the headers.",
            ),
            ("Tests", "Run `npm test` twice; a test failed once."),
        ],
        &[],
    );
    let port = "> app@1.0.0 start\nError: listen EADDRINUSE: address already in use :::8080\n    at Server.listen (/app/net.js:1:2)";
    for (event, titles) in [
        (failed("npm start", port), "Port"),
        (ran("npm start 2>&1 | tail", port), "Port"),
        (
            failed(
                "cargo build",
                "error: linking with `cc` failed: cannot find -lssl",
            ),
            "Linker",
        ),
        (failed("npm test", "> npm test\n1 test failed"), ""),
        (
            failed(
                "cargo build",
                "error: cannot find value `ssl` in this scope",
            ),
            "",
        ),
        (ran("cat old.log", port), ""),
    ] {
        assert_eq!(
            told_afresh(&sandbox, event.clone()).concat(),
            titles,
            "{event}"
        );
    }
    let mut interrupted = failed("npm start", port);
    interrupted["is_interrupt"] = true.into();
    assert_eq!(told(&sandbox, interrupted), NONE);
}

#[test]
fn errors_match_as_programs_print_them() {
    let quotes = [
        (
            "Driver",
            "`ModuleNotFoundError: No module named 'psycopg2'`",
        ),
        ("Path", "`pnpm: command not found`"),
        ("Lock", "`database is locked`"),
        ("Listener", "`ORA-12541`"),
        ("Chinese", "`数据库连接失败`"),
        ("Cipher", "ERR_OSSL_EVP_UNSUPPORTED"),
        ("Heap", "`JavaScript heap out of memory`"),
        ("Java", "`Unsupported class file major version 65`"),
        ("Docker", "`Cannot connect to the Docker daemon`"),
        ("Types", "TS2345"),
        ("Dates", "EDITOR or ISO8601"),
    ];
    let bodies = quotes.map(|(_, quote)| format!("On {quote} ask the gardener."));
    let notes: Vec<_> = quotes
        .iter()
        .zip(&bodies)
        .map(|((title, _), body)| (*title, body.as_str()))
        .collect();
    let sandbox = wiki(&notes, &[]);
    for (event, title) in [
        (
            failed("pytest", "ModuleNotFoundError: No module named 'psycopg2'"),
            "Driver",
        ),
        (
            failed("pytest", "ModuleNotFoundError: No module named 'yaml'"),
            "",
        ),
        (failed("pnpm i", "bash: pnpm: command not found"), "Path"),
        (failed("yarn", "bash: yarn: command not found"), ""),
        (
            failed(
                "python m.py",
                "sqlite3.OperationalError: database is locked",
            ),
            "Lock",
        ),
        (failed("sqlplus", "ORA-12541: TNS:no listener"), "Listener"),
        (failed("python m.py", "错误：数据库连接失败"), "Chinese"),
        (
            failed("node a.js", "  code: 'ERR_OSSL_EVP_UNSUPPORTED'\n}"),
            "Cipher",
        ),
        (
            ran(
                "node a.js 2>&1 | tail",
                "FATAL ERROR: JavaScript heap out of memory",
            ),
            "Heap",
        ),
        (
            failed(
                "gradle",
                "> Unsupported class file major version 65\n* Try:\n> a\n> b\n> c\nBUILD FAILED",
            ),
            "Java",
        ),
        (
            failed(
                "make up",
                "\x1b[31mCannot connect to the Docker daemon at unix\x1b[0m",
            ),
            "Docker",
        ),
        (ran("./changes | head", "abc Fix TS2345 in client"), ""),
        (
            failed(
                "./new",
                "error: EDITOR is not set, and no ISO8601 date is given",
            ),
            "",
        ),
    ] {
        assert_eq!(
            told_afresh(&sandbox, event.clone()).concat(),
            title,
            "{event}"
        );
    }
}

#[test]
fn a_file_brings_the_notes_on_what_it_defines() {
    let notes = [
        ("Go", "`SaveOrder` is slow."),
        ("Kotlin", "`addItem` is slow."),
        ("C", "conn_open_retry() is slow."),
    ];
    let sandbox = wiki(&notes, &[]);
    for (file, source, title) in [
        ("a.go", "func (s *Store) SaveOrder() error {", "Go"),
        ("b.kt", "    fun addItem() = 1", "Kotlin"),
        ("c.c", "int conn_open_retry(void)\n{", "C"),
        ("d.c", "    if (conn_open_retry()) {", ""),
    ] {
        sandbox.write(file, source);
        assert_eq!(told_afresh(&sandbox, read(&sandbox, file)).concat(), title);
    }
}

#[test]
fn a_diary_that_does_not_fit_keeps_its_end() {
    let sandbox = crate::cli::declared();
    let days: String = (0..230)
        .map(|day| format!("day{day} worked on the parser and the cache all day long\n"))
        .collect();
    sandbox.remember(
        "MEMORY.md",
        format!("Deploy with make ship.\n{days}Deploy with make launch now.\n"),
    );
    sandbox.mnemo("connect").ok();
    let brief = sandbox.brief();
    assert!(
        ["make ship", "(cut short", "make launch"]
            .iter()
            .all(|text| brief.contains(text)),
        "{brief}"
    );
}

#[test]
fn a_prompt_of_any_length_is_answered_but_no_notification() {
    let sandbox = wiki(
        &[
            ("Misting nozzles", "They clog; soak them in vinegar."),
            ("Vents", "They open at noon."),
        ],
        &[],
    );
    let question = "Why do the misting nozzles clog?";
    let page: String = (0..200)
        .map(|line| format!("12:{line} worker{line} finished its batch of parcels\n"))
        .collect();
    for text in [
        format!(
            "Morning! My train was late and the kids kept me awake. {question} Afterwards I shall walk the dog along the river."
        ),
        format!("{question}\n{page}"),
        format!("{page}{question}"),
        format!("{page}{question}\n{page}"),
    ] {
        assert_eq!(
            told_afresh(&sandbox, prompt(&text)),
            ["Misting nozzles"],
            "{text:.80}"
        );
    }
    let notification =
        format!("<task-notification>\n<summary>{question}</summary>\n</task-notification>");
    assert_eq!(told(&sandbox, prompt(&notification)), NONE);
}

#[test]
fn a_checkout_with_the_releases_hooks_is_told_until_it_connects() {
    let sandbox = empty_wiki();
    let path = sandbox.path(".claude/settings.local.json");
    let whole: Value = serde_json::from_str(&sandbox.read(&path)).unwrap();
    let mut released = whole.clone();
    released["hooks"]
        .as_object_mut()
        .unwrap()
        .retain(|event, _| !event.starts_with("PostToolUse"));
    sandbox.write_json(&path, &released);
    let warning =
        |source| sandbox.hook(with(start(), "source", source)).ok().json()["systemMessage"].take();
    insta::assert_snapshot!(warning("startup").as_str().unwrap());
    assert_eq!(warning("compact"), Value::Null);
    let codes = || {
        sandbox.mnemo("doctor --json").output().json()["findings"]
            .column("code")
            .join(" ")
    };
    assert_eq!(codes(), "hooks-outdated");

    sandbox.mnemo("connect").ok();

    assert_eq!(
        serde_json::from_str::<Value>(&sandbox.read(&path)).unwrap(),
        whole
    );
    assert_eq!(codes(), "");
    sandbox.context(with(start(), "session_id", "two"));
}

#[test]
fn a_write_for_a_subagent_that_does_not_exist_says_so() {
    let sandbox = empty_wiki();
    sandbox.write(
        ".claude/agents/review.md",
        "---\nname: reviewer\n---\nReview.\n",
    );
    let warned = |agent: &str| {
        let answer = call_tool(
            &sandbox,
            "memory_write",
            json!({"title": agent, "body": "A fact.", "agent": agent}),
        );
        answer.contains("No subagent named")
    };
    assert_eq!(
        ["assistant", "reviewer", "Explore"].map(warned),
        [true, false, false]
    );
    assert!(
        sandbox
            .mnemo("knowledge add --title A --body B --agent nobody")
            .ok()
            .mentions("No subagent named \"nobody\"")
    );
}

#[test]
fn a_note_is_muted_and_unmuted() {
    let sandbox = ledger();
    let mut transcript = Transcript::new(&sandbox);
    for words in [
        "knowledge mute Cents --file src/ledger.rs",
        "knowledge mute Cents --file src/missing.rs",
        "told",
        "told --why Cents",
        "told unknown",
        "knowledge mute Cents --off",
    ] {
        transcript.run(sandbox.mnemo(words));
    }
    insta::assert_snapshot!(transcript);

    for (action, notes) in [("mute", 0), ("unmute", 1)] {
        let arguments = json!({"action": action, "key": "Cents", "for_file": "src/ledger.rs"});
        call_tool(&sandbox, "memory_tidy", arguments);
        assert_eq!(told(&sandbox, read(&sandbox, "src/ledger.rs")).len(), notes);
    }
}

#[test]
fn the_command_and_the_page_show_what_a_chat_was_told() {
    let sandbox = ledger();
    told(&sandbox, read(&sandbox, "src/ledger.rs"));
    let listed = sandbox.mnemo("told --json").ok().json();
    let chat = &listed["chats"][0];
    assert_eq!(chat["moments"][0]["notes"][0]["entry"]["title"], "Cents");
    let printed = sandbox.mnemo("told").arg(chat["chat"].text()).ok();
    let browser = Browser::open(&sandbox);
    let page = browser.get("told");
    for text in ["src/ledger.rs", "about this file", "Never use floats."] {
        assert!(
            printed.mentions(text) && page.contains(text),
            "{printed} {page}"
        );
    }

    let mut form = form_fields(&browser.get("new"));
    form.retain(|(name, _)| name == "csrf");
    browser.post("entries/Cents/mute", &form);
    assert!(
        browser
            .get("entries/Cents/told")
            .contains("muted altogether by you")
    );
}
