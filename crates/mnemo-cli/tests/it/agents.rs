//! Codex, Copilot, Gemini and OpenCode: their set-up, their events and their own memory.

use mnemo_testkit::{Json, Sandbox, Transcript, Value, json};

use crate::chat::{Chat, empty_wiki, prompt, start};
use crate::cli::{Cli, declared, sorted};
use crate::team::{sync, team};

const ALL: &str = "connect --for codex --for copilot --for gemini --for opencode";
const FILES: [&str; 6] = [
    ".codex/hooks.json",
    ".codex/config.toml",
    ".copilot/hooks/mnemo.json",
    ".copilot/mcp-config.json",
    ".gemini/settings.json",
    ".config/opencode/plugins/mnemo.js",
];

/// The lines of a command that are about agents.
fn record(transcript: &mut Transcript, user: &Sandbox, words: &str) {
    let mut output = user.mnemo(words).output();
    let marks = [
        "agent",
        "--for",
        "start it here",
        "mnemo's hooks",
        "this binary",
        "earlier version",
    ];
    let lines = output
        .stdout
        .lines()
        .filter(|line| marks.iter().any(|mark| line.contains(mark)));
    output.stdout = lines.map(|line| format!("{line}\n")).collect();
    transcript.record(&output);
}

fn told(user: &Sandbox, flags: &str, event: Value) -> String {
    user.hook(event).words(flags).ok().stdout
}

#[test]
fn agents_are_named_set_up_checked_and_taken_out() {
    let user = declared();
    let mut transcript = Transcript::new(&user);
    user.write(user.home().join(".codex/auth.json"), "{}");
    for words in [
        "connect",
        "connect --for cursor",
        "connect --for codex --dry-run",
        ALL,
        "connect",
        "doctor",
    ] {
        record(&mut transcript, &user, words);
    }
    FILES[..5]
        .iter()
        .for_each(|file| transcript.file(user.home().join(file)));

    told(&user, "--agent codex", start());
    user.write(user.home().join(FILES[4]), "{}");
    user.write(user.home().join(FILES[3]), "{");
    transcript.note("Codex has run, and the files of two others were spoilt");
    record(&mut transcript, &user, "doctor");
    user.write(user.home().join(FILES[3]), "{}");
    record(&mut transcript, &user, "disconnect");

    insta::assert_snapshot!(transcript);
    assert_eq!(
        FILES.map(|file| user.home().join(file).exists()),
        [false; 6]
    );
    let again = user.mnemo("connect").ok();
    assert!(!again.mentions("Copilot") && !again.mentions("OpenCode"));
}

#[test]
fn disconnect_gives_back_every_byte() {
    let cases = [
        (
            FILES[1],
            "model = 'x' # mine\n\n[mcp_servers.other]\ncommand = \"o\"\n",
        ),
        (FILES[1], "\u{feff}model = 'x'\r\n[tui]\r\ntheme = \"dark\""),
        (
            FILES[0],
            "{\n\t\"hooks\": {\"SessionStart\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"date\"}]}]}\n}",
        ),
        (
            FILES[3],
            "\u{feff}{\r\n  \"mcpServers\": {\"other\": {\"command\": \"o\"}}\r\n}\r\n",
        ),
        (
            FILES[4],
            "// mine\n{\n  /* the look */\n  \"theme\": \"dark\" // at night\n}\n",
        ),
    ];
    for (file, text) in cases {
        let user = declared();
        let path = user.write(user.home().join(file), text);
        user.mnemo(ALL).ok();
        assert!(user.read(&path).contains("mnemo"), "{file}");
        user.mnemo("disconnect").ok();
        assert_eq!(user.read(&path), text);
    }
}

#[test]
fn a_file_that_cannot_be_patched_stays_and_is_named() {
    for (text, cause) in [
        ("model = \n", "line 1 is not valid TOML"),
        (
            "[mcp_servers.mnemo]\ncommand = 'other'\n",
            "another tool's server",
        ),
        ("mcp_servers = { a = { command = 'a' } }\n", "inline"),
    ] {
        let user = declared();
        let path = user.write(user.home().join(FILES[1]), text);
        let output = user.mnemo("connect --for codex").exits(1);
        assert!(
            output.mentions(cause) && output.mentions(path.as_str()),
            "{output}"
        );
        assert_eq!(user.read(&path), text);
        assert!(!user.home().join(FILES[0]).exists());
    }
}

#[test]
fn tracked_settings_get_no_path_and_serve_until_the_last_checkout_leaves() {
    let user = declared();
    let (dotfiles, other) = (
        user.second_checkout("dotfiles"),
        user.second_checkout("gadgets"),
    );
    let real = dotfiles.write("gemini.json", "{}\n");
    dotfiles.git(["add", "gemini.json"]);
    std::fs::create_dir(user.home().join(".gemini")).unwrap();
    std::os::unix::fs::symlink(&real, user.home().join(FILES[4])).unwrap();

    let mut transcript = Transcript::new(&user);
    record(&mut transcript, &user, "connect --for gemini");
    assert!(
        user.mnemo("doctor")
            .ok()
            .mentions("agent-not-set-up mnemo-")
    );
    other.mnemo("connect --project GADGET").ok();
    record(&mut transcript, &user, "disconnect");
    assert!(user.read(&real).contains("mnemo") && !user.read(&real).contains('/'));
    other.mnemo("disconnect").ok();

    assert_eq!(user.read(&real), "{}\n");
    insta::assert_snapshot!(transcript);
}

#[test]
fn a_program_in_a_cache_is_copied_out_and_doctor_misses_the_copy() {
    let user = declared();
    let cached = user
        .home()
        .join(".npm/_npx/1f/node_modules/p/bin/mnemo-cli");
    user.command("install")
        .args(["-D", env!("CARGO_BIN_EXE_mnemo-cli"), cached.as_str()])
        .ok();
    user.command(&cached).words(ALL).ok();

    let copy = user.data_dir().join("bin/mnemo-cli");
    for file in FILES
        .map(|file| user.home().join(file))
        .into_iter()
        .chain([user.local_settings()])
    {
        assert!(
            user.read(&file).contains(copy.as_str()) && !user.read(&file).contains("_npx"),
            "{file}"
        );
    }
    std::fs::remove_file(copy).unwrap();
    let mut transcript = Transcript::new(&user);
    record(&mut transcript, &user, "doctor");
    insta::assert_snapshot!(transcript);
}

#[test]
fn each_agent_gets_the_note_on_a_file_in_its_own_shape_once() {
    let user = empty_wiki();
    user.write("src/valves.rs", "");
    user.add("Valve order", "src/valves.rs lists north first.");
    let patch = "*** Begin Patch\n*** Update File: src/valves.rs\n@@";
    let (nested, flat) = (
        "/hookSpecificOutput/additionalContext",
        "/additionalContext",
    );
    let cases = [
        (
            "codex",
            nested,
            json!({"hook_event_name": "PostToolUse", "tool_name": "apply_patch", "tool_input": {"command": patch}}),
        ),
        (
            "codex",
            nested,
            json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "cat src/valves.rs"}}),
        ),
        (
            "copilot --event postToolUse",
            flat,
            json!({"toolName": "view", "toolArgs": {"path": "src/valves.rs"}}),
        ),
        (
            "copilot --event postToolUse",
            flat,
            json!({"toolName": "edit", "toolArgs": r#"{"path": "src/valves.rs"}"#}),
        ),
        (
            "copilot --event postToolUse",
            flat,
            json!({"toolName": "grep", "toolArgs": {"paths": "src/valves.rs"}}),
        ),
        (
            "copilot --event postToolUse",
            flat,
            json!({"toolName": "rg", "toolArgs": {"paths": ["src", "src/valves.rs"]}}),
        ),
        (
            "claude",
            nested,
            json!({"hook_event_name": "PostToolUse", "tool_name": "PowerShell", "tool_input": {"command": r"Get-Content src\valves.rs"}}),
        ),
        (
            "gemini",
            nested,
            json!({"hook_event_name": "AfterTool", "tool_name": "replace", "tool_input": {"file_path": "src/valves.rs"}}),
        ),
        (
            "opencode",
            flat,
            json!({"hook_event_name": "tool", "tool": "bash", "args": {"command": "cat valves.rs", "workdir": "src"}}),
        ),
        (
            "opencode",
            flat,
            json!({"hook_event_name": "tool", "tool": "read", "args": {"filePath": user.path("src/valves.rs")}}),
        ),
    ];
    for (chat, (agent, pointer, mut event)) in cases.into_iter().enumerate() {
        event["session_id"] = chat.to_string().into();
        let flags = format!("--agent {agent}");
        let reply = user.hook(event.clone()).words(&flags).ok().json();
        assert!(
            reply
                .pointer(pointer)
                .unwrap()
                .text()
                .contains("north first"),
            "{agent}"
        );
        assert_eq!(reply.as_object().unwrap().len(), 1, "{agent}");
        assert_eq!(told(&user, &flags, event), "", "{agent}");
    }
}

#[test]
fn no_chat_is_briefed_twice_and_a_compacted_one_again() {
    let user = empty_wiki();
    user.add("Release window", "Tuesdays, with a Vec<u8>.");
    let mut stamped = start();
    stamped["timestamp"] = 1.into();
    assert_eq!(user.hook(stamped).var("COPILOT_CLI", "1").ok().stdout, "");

    let brief = told(&user, "--agent gemini", start());
    assert!(
        brief.contains("Tuesdays") && !brief.contains(['<', '>']),
        "{brief}"
    );
    assert_eq!(
        told(
            &user,
            "--agent codex",
            json!({"hook_event_name": "SessionStart", "source": "resume"})
        ),
        ""
    );

    let ask = || {
        told(
            &user,
            "--agent copilot --event userPromptSubmitted",
            prompt("Hello"),
        )
    };
    assert_eq!(ask(), "");
    told(&user, "--agent copilot --event preCompact", json!({}));
    assert!(ask().contains("Memory of project ACME"));
    assert_eq!(ask(), "");
}

#[test]
fn an_agent_is_briefed_only_with_instruction_files_that_it_does_not_load() {
    let user = empty_wiki();
    let files = ["CLAUDE.md", "AGENTS.md", "GEMINI.md"];
    for file in files {
        user.write(
            file,
            format!(
                "# Rule of {}\n\nKeep to it.\n",
                file.to_lowercase().replace(".md", "")
            ),
        );
    }
    user.mnemo("knowledge import-instructions").ok();
    let gets = |flags: &str| {
        let brief = told(&user, flags, start());
        ["claude", "agents", "gemini"].map(|name| brief.contains(&format!("Rule of {name}")))
    };

    assert_eq!(gets(""), [false, true, true]);
    assert_eq!(gets("--agent codex"), [true, false, true]);
    assert_eq!(gets("--agent gemini"), [true, true, false]);
    assert_eq!(gets("--agent copilot --event sessionStart"), [false; 3]);
    user.write(
        ".gemini/settings.json",
        r#"{"context": {"fileName": ["AGENTS.md"]}}"#,
    );
    assert_eq!(gets("--agent gemini"), [true, false, true]);
    user.write("CLAUDE.md", "@AGENTS.md\n");
    assert_eq!(gets(""), [false, false, true]);
}

#[test]
fn a_receipt_names_the_agent_also_for_a_teammate() {
    let (_remote, ada, bo) = team();
    ada.mnemo("knowledge add --title Grit --body 'Change the filter.'")
        .var("CODEX_THREAD_ID", "1")
        .ok();
    sync(&[&ada, &bo]);
    for user in [&ada, &bo] {
        let history = user.json("knowledge history Grit").to_string();
        assert!(history.contains(r#""via":"codex""#), "{history}");
    }
}

#[test]
fn only_this_checkouts_share_of_another_agents_memory_is_imported() {
    let user = empty_wiki();
    let (here, other) = (user.checkout(), user.second_checkout("gadgets"));
    let mut transcript = Transcript::new(&user);
    transcript.run(user.mnemo("knowledge import-local --from codex"));
    let codex = format!(
        "# Task Group: Pumps\napplies_to: cwd={here}; reuse_rule=any\n\n## User preferences\n- Short answers.\n\n## Reusable knowledge\n- Prime the pump. <private>PIN 12</private>\n\n\
         # Task Group: Gadgets\napplies_to: cwd={}\n\n## Reusable knowledge\n- Oil the gears.\n",
        other.checkout()
    );
    let codex_file = user.write(user.home().join(".codex/memories/MEMORY.md"), &codex);
    user.write_json(
        user.home().join(".gemini/projects.json"),
        &json!({"projects": {here.as_str(): "widgets"}}),
    );
    let gemini_file = user.write(
        user.home().join(".gemini/tmp/widgets/memory/valves.md"),
        "# Valves\n\nNorth first.\n",
    );
    for agent in ["codex", "gemini", "codex", "copilot"] {
        transcript.run(user.mnemo("knowledge import-local --from").arg(agent));
    }

    assert_eq!(
        sorted(&user.export(), "title"),
        [
            "Reusable knowledge: Pumps",
            "User preferences: Pumps",
            "Valves"
        ]
    );
    assert!(!user.export().to_string().contains("PIN"));
    assert!(user.read(codex_file) == codex && gemini_file.exists());
    insta::assert_snapshot!(transcript);
}

#[test]
fn a_server_that_the_user_entered_stays_and_doctor_sees_it_switched_off() {
    let user = declared();
    let path = user.write(
        user.home().join(FILES[1]),
        "[mcp_servers.mnemo]\ncommand = 'mnemo-cli'\nargs = ['mcp', 'serve']\nenabled = false\n",
    );
    user.mnemo("connect --for codex").ok();
    assert!(
        user.mnemo("doctor")
            .ok()
            .mentions("mcp_servers.mnemo.enabled is false")
    );
    user.mnemo("disconnect").ok();
    assert!(user.read(path).contains("enabled = false"));
}

#[test]
fn the_set_up_of_the_last_release_is_named_and_mended() {
    let user = declared();
    user.mnemo(ALL).ok();
    let home = |file: &str| user.home().join(file);
    let replace = |path, new, old| user.write(&path, user.read(&path).replace(new, old));
    replace(user.local_settings(), "|PowerShell", "");
    replace(home(FILES[1]), ",\"MNEMO_TOKEN\"", "");
    replace(home(FILES[2]), "preCompact", "permissionRequest");
    replace(home(FILES[4]), "grep_search|", "");
    replace(home(FILES[5]), "...system.splice(-1), ", "");
    let outdated = || {
        user.mnemo("doctor")
            .output()
            .stdout
            .matches("hooks-outdated")
            .count()
    };
    assert_eq!(outdated(), 5);
    let mut transcript = Transcript::new(&user);
    record(&mut transcript, &user, "doctor");
    insta::assert_snapshot!(transcript);
    let request = json!({"toolName": "mnemo/memory_write"});
    assert_eq!(
        told(&user, "--agent copilot --event permissionRequest", request),
        ""
    );

    user.mnemo("connect").ok();
    assert_eq!(outdated(), 0);
    assert!(!user.read(home(FILES[2])).contains("permissionRequest"));
}

#[test]
fn copilots_permission_goes_with_its_checkout_unless_the_user_gave_it() {
    let user = declared();
    let other = user.second_checkout("gadgets");
    let rules =
        json!({"tool_approvals": [{"kind": "mcp", "serverName": "mnemo", "toolName": null}]});
    let own = json!({"locations": {other.checkout().as_str(): rules}});
    let path = user.write_json(user.home().join(".copilot/permissions-config.json"), &own);
    user.mnemo("connect --for copilot").ok();
    other.mnemo("connect --project GADGET").ok();
    assert_eq!(
        user.read_json(&path)["locations"][user.checkout().as_str()],
        rules
    );
    for checkout in [&user, &other] {
        checkout.mnemo("disconnect").ok();
        assert_eq!(user.read_json(&path), own);
    }
}

#[test]
fn a_copilot_subagent_is_not_told_again_what_its_brief_has() {
    let user = empty_wiki();
    user.write("src/valves.rs", "");
    user.add(
        "Valve order",
        "The order matters.\n\nsrc/valves.rs lists north first.",
    );
    user.mnemo("knowledge pin 'Valve order'").ok();
    let ask = |name: &str, session: &str, mut event: Value| {
        for (field, value) in [
            ("sessionId", session),
            ("parentAgentId", "chat"),
            ("agentId", "sub"),
            ("agentType", "task"),
        ] {
            event[field] = value.into();
        }
        event["session_id"] = Value::Null;
        told(&user, &format!("--agent copilot --event {name}"), event)
    };
    let brief = ask("subagentStart", "chat", json!({"agentName": "task"}));
    assert!(brief.contains("north first"));
    let view = json!({"toolName": "view", "toolArgs": {"path": "src/valves.rs"}});
    assert_eq!(ask("postToolUse", "sub", view), "");
    assert_eq!(
        ask(
            "userPromptSubmitted",
            "sub",
            json!({"prompt": "What is the valve order?"})
        ),
        ""
    );
}

#[test]
fn copilot_is_briefed_on_the_area_where_it_was_started() {
    let user = empty_wiki();
    user.write(
        ".mnemo.json",
        r#"{"version": 1, "project": "ACME", "areas": {"beds": "beds"}}"#,
    );
    user.write("beds/a.txt", "");
    user.add("Mulch", "Straw, in May.");
    user.mnemo("knowledge move Mulch --area beds").ok();
    let hook = user
        .hook(json!({"cwd": user.path("beds")}))
        .words("--agent copilot --event sessionStart");
    assert!(
        hook.var("CLAUDE_PROJECT_DIR", user.checkout())
            .ok()
            .mentions("Mulch")
    );
}

#[test]
fn cursors_and_copilots_rules_keep_their_globs_and_reach_the_other_agents() {
    let user = empty_wiki();
    user.write(".cursor/rules/db/sql.mdc", "---\ndescription:\nglobs: *.sql,db/**\nalwaysApply: false\n---\n# Migrations\n\nWrite the down step.\n");
    user.write(
        ".github/instructions/ts.instructions.md",
        "---\napplyTo: \"**/*.ts\"\n---\n# Types\n\nAvoid any.\n",
    );
    user.write(".cursorrules", "# Tone\n\nBe brief.\n");
    user.mnemo("knowledge import-instructions").ok();

    assert_eq!(
        sorted(&user.export(), "title"),
        ["Migrations", "Tone", "Types"]
    );
    let read = json!({"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": user.write("x/one.sql", "")}});
    assert!(told(&user, "", read).contains("down step"));
    let brief = told(&user, "--agent copilot --event sessionStart", start());
    assert!(brief.contains("Tone") && !brief.contains("Types"));
}

#[test]
fn geminis_added_memories_are_imported_once_for_all_projects() {
    let user = empty_wiki();
    user.write(
        user.home().join(".gemini/GEMINI.md"),
        "## Gemini Added Memories\n- I use fish.\n",
    );
    user.mnemo("knowledge import-local --from gemini").ok();
    let other = user.second_checkout("gadgets");
    other.mnemo("connect --project GADGET").ok();
    assert!(other.brief().contains("I use fish."));
    other.mnemo("knowledge import-local --from gemini").ok();
    assert_eq!(other.brief().matches("Gemini Added Memories").count(), 1);
}
