//! Subagents' own memory goes off with auto memory, so `connect` carries it over.

use insta::assert_snapshot;
use mnemo_testkit::{Json, Sandbox, Transcript, Value, json, secrets};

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
    assert_eq!(sandbox.export(), json!([]));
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
    sandbox
        .mnemo("knowledge add --agent reviewer --title Branch --body 'Use wip.'")
        .ok();
    sandbox.mnemo("disconnect --restore").ok();
    let for_every_project = sandbox
        .home()
        .join(".claude/agent-memory/reviewer/linter.md");
    assert!(sandbox.read(for_every_project).contains("Run it last."));
    assert!(
        sandbox
            .read(".claude/agent-memory-local/reviewer/branch.md")
            .contains("Use wip.")
    );
    assert_eq!(
        sandbox.files_holding(sandbox.memory_dir(), "flaky"),
        [""; 0]
    );
}

/// The files of subagents that the team would get with these flags, and the warnings.
fn shared_with(sandbox: &Sandbox, flags: &str) -> (Vec<String>, Value) {
    let mut report = sandbox.json(&format!("connect --project ACME --dry-run {flags}"));
    let entries = report["import"]["entries"].items().iter();
    let shared = entries.filter(|entry| entry["space"] == "project" && entry["agent"].is_string());
    let names = shared.map(|entry| format!("{}/{}", entry["agent"].text(), entry["file"].text()));
    (names.collect(), report["import"]["warnings"].take())
}

#[test]
fn a_glob_fits_a_subagents_file_as_the_plan_names_it() {
    let sandbox = with_agents();
    for flags in ["--personal 'reviewer/*'", "--exclude 'reviewer/project_f*'"] {
        let (shared, warnings) = shared_with(&sandbox, flags);
        assert_eq!(shared, ["tester/project_flaky.md"], "{flags}");
        assert_eq!(warnings, json!([]), "{flags}");
    }
    assert_eq!(
        shared_with(&sandbox, "--personal project_flaky.md"),
        (vec![], json!([]))
    );
    let near_miss = sandbox
        .mnemo("connect --project ACME --dry-run --personal reviewer")
        .exits(1);
    assert!(
        near_miss.mentions("reviewer/project_flaky.md would go to the team"),
        "{near_miss}"
    );
}

#[test]
fn share_reaches_neither_a_personal_folder_nor_another_folders_namesake() {
    let sandbox = with_agents();
    let flaky = ["reviewer/project_flaky.md", "tester/project_flaky.md"];
    assert_eq!(
        shared_with(&sandbox, "--share 'project_*' --share 'feedback_*'").0,
        flaky
    );
    for agent in ["reviewer", "tester"] {
        sandbox.write(format!(".claude/agent-memory/{agent}/scraps.md"), "Scraps.");
    }
    let (shared, _) = shared_with(&sandbox, "--share tester/scraps.md");
    assert_eq!(shared, [flaky[0], flaky[1], "tester/scraps.md"]);
}

#[test]
fn other_worktrees_are_carried_over_and_subfolders_are_pointed_out() {
    let sandbox = with_memory();
    let tree = sandbox.worktree("tree");
    tree.write(
        ".claude/agent-memory-local/reviewer/project_tree.md",
        "A wombat.",
    );
    tree.write(
        ".claude/agent-memory/reviewer/project_old.md",
        "An old wombat.",
    );
    sandbox.write(
        "billing/.claude/agent-memory/payer/project_pay.md",
        "A numbat.",
    );
    let nested = sandbox.write("billing/CLAUDE.md", "Count in cents.");
    sandbox.mnemo("connect --project ACME").ok();
    assert_eq!(sandbox.search("wombat").len(), 1);

    let doctor = sandbox.json("doctor");
    let mut surfaces = doctor["surfaces"].items().iter();
    let surface = surfaces.find(|surface| surface["path"] == nested.as_str());
    assert_eq!(surface.unwrap()["loads"], "on-demand");
    let not_imported = || {
        let mut all = sandbox.json("doctor")["findings"].items().to_vec();
        all.retain(|finding| finding["code"] == "not-imported");
        all
    };
    let found = not_imported();
    let mut places = found
        .iter()
        .map(|found| found["fix"]["advice"].text().rsplit('/').next());
    assert!(
        places.by_ref().eq([Some("tree"), Some("billing")]),
        "{found:?}"
    );
    let billing = sandbox.plain_folder(sandbox.path("billing").as_str());
    billing.mnemo("knowledge import-local").ok();
    assert_eq!(
        (sandbox.search("numbat").len(), not_imported().len()),
        (1, 1)
    );
}
