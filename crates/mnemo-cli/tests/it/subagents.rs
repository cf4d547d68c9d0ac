//! Subagents' own memory goes off with auto memory, so `connect` carries it over.

use insta::assert_snapshot;
use mnemo_testkit::{Sandbox, Transcript, secrets};

use crate::cli::{Cli, with_memory};

fn with_agents() -> Sandbox {
    let sandbox = with_memory();
    let shared = ".claude/agent-memory/reviewer";
    sandbox.write(
        format!("{shared}/MEMORY.md"),
        "Always read the tests first.\n- [Flaky spec](project_flaky.md) — retry once\n",
    );
    sandbox.write(
        format!("{shared}/project_flaky.md"),
        "The upload spec is flaky.",
    );
    sandbox.write(
        ".claude/agent-memory/tester/project_flaky.md",
        "The upload spec is flaky.",
    );
    sandbox.write(
        ".claude/agent-memory-local/reviewer/project_scratch.md",
        "My scratch branch is wip.",
    );
    sandbox.write(
        sandbox
            .home()
            .join(".claude/agent-memory/reviewer/feedback_tone.md"),
        "Be kind in reviews.",
    );
    sandbox
}

#[test]
fn connect_carries_each_folder_over_and_the_subagent_is_briefed_from_it() {
    let sandbox = with_agents();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(sandbox.mnemo("connect --project ACME"));
    transcript.run(
        sandbox
            .mnemo("knowledge add --agent reviewer --title Linter --body 'Run the linter last.'"),
    );
    let brief = sandbox.mnemo("brief --agent reviewer").ok();
    for text in [
        ">Always read the tests first.",
        "Flaky spec — retry once",
        "My scratch branch",
        "Be kind",
        "Run the linter last.",
    ] {
        let at = |text: &str| {
            brief
                .stdout
                .find(text)
                .unwrap_or_else(|| panic!("no {text}"))
        };
        assert!(at(text) < at("## Working agreements"), "{text}");
    }
    assert!(!sandbox.mnemo("brief").ok().mentions("linter"));
    assert!(
        sandbox
            .path(".claude/agent-memory/reviewer/project_flaky.md")
            .exists()
    );
    assert_snapshot!(transcript);
}

#[test]
fn one_code_undoes_it_all_and_the_users_folder_is_imported_once_for_all_projects() {
    let sandbox = with_agents();
    let report = sandbox.json("connect --project ACME");
    let other = sandbox.second_checkout("other");
    assert_eq!(
        other.json("connect --project BETA")["import"]["entries"][0]["status"],
        "already_imported"
    );
    assert!(
        !other
            .mnemo("brief --agent reviewer")
            .ok()
            .mentions("scratch branch")
    );
    sandbox
        .mnemo("knowledge undo")
        .arg(report["import"]["receipt"].as_str().unwrap())
        .ok();
    assert_eq!(sandbox.export(), mnemo_testkit::json!([]));
}

#[test]
fn a_refused_file_of_a_subagent_keeps_auto_memory_on() {
    let sandbox = with_agents();
    sandbox.write(
        ".claude/agent-memory/tester/project_key.md",
        secrets::github_token(),
    );
    sandbox.mnemo("connect --project ACME").exits(1);
    assert_eq!((sandbox.switch(), sandbox.archives().len()), (None, 0));
}

#[test]
fn restore_gives_a_subagent_its_new_notes_in_its_own_folder() {
    let sandbox = with_agents();
    sandbox.mnemo("connect --project ACME").ok();
    sandbox
        .mnemo("knowledge add --agent reviewer --scope desk --title Linter --body 'Run it last.'")
        .ok();
    sandbox.mnemo("disconnect --restore").ok();
    assert!(
        sandbox
            .read(".claude/agent-memory-local/reviewer/linter.md")
            .contains("Run it last.")
    );
    assert_eq!(
        sandbox.files_holding(sandbox.memory_dir(), "flaky"),
        [""; 0]
    );
}
