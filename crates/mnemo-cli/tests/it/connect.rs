//! The main job: connect a checkout, and its memory is in the wiki.

use insta::assert_snapshot;
use mnemo_testkit::{Digest, Json, Sandbox, Transcript, secrets};

use crate::cli::{Cli, connected, sorted, with_memory};

#[test]
fn plan_then_connect_then_again() {
    let sandbox = with_memory();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(sandbox.mnemo("connect --project ACME --dry-run"));
    transcript.run(sandbox.mnemo("connect --project ACME"));
    transcript.file(".mnemo.json");
    transcript.run(sandbox.mnemo("connect"));
    transcript.run(
        sandbox
            .mnemo("knowledge import-local --path")
            .arg(&sandbox.archives()[0]),
    );
    assert_snapshot!(transcript);
}

#[test]
fn a_refused_file_stops_the_later_steps_until_it_is_fixed() {
    let sandbox = with_memory();
    sandbox.remember(
        "project_hosts.md",
        format!("Deploy with\n{}\n", secrets::github_token()),
    );
    let folder = Digest::of(&sandbox.memory_dir());
    let mut transcript = Transcript::new(&sandbox);

    transcript.record(&sandbox.mnemo("connect --project ACME").exits(1));
    assert_eq!(Digest::of(&sandbox.memory_dir()), folder);
    assert_eq!(sandbox.switch(), None);
    assert_eq!(sandbox.export().items().len(), 4);

    transcript.note("the token is taken out");
    sandbox.remember(
        "project_hosts.md",
        "Deploy with the token from the vault.\n",
    );
    transcript.record(&sandbox.mnemo("knowledge import-local").ok());
    assert_eq!(sandbox.switch(), Some(false));
    assert_eq!(sandbox.archives().len(), 1);
    assert_snapshot!(transcript);
}

#[test]
fn memory_ends_searchable_switched_off_and_archived() {
    let sandbox = with_memory();
    let folder = Digest::of(&sandbox.memory_dir());

    let report = sandbox.json("connect --project ACME");

    let mut order = report["steps"].column("name");
    order.retain(|name| ["settings", "import", "switch", "archive"].contains(name));
    assert_eq!(order, ["settings", "import", "switch", "archive"]);
    assert_eq!(sandbox.search("freeze"), ["ACME-D2"]);
    assert_eq!(sandbox.search("terse"), ["ME-D1"]);
    assert_eq!(sandbox.switch(), Some(false));
    assert!(!sandbox.memory_dir().exists());
    assert_eq!(sandbox.archives(), [report["import"]["archivedTo"].text()]);
    assert_eq!(Digest::of(&sandbox.archives()[0]), folder);
    assert_eq!(
        sandbox.git(["status", "--porcelain", "--untracked-files=all"]),
        "?? .mnemo.json"
    );
}

#[test]
fn a_dry_run_on_a_fresh_machine_writes_nothing() {
    let sandbox = with_memory();
    let before = sandbox.digest();
    let plan = sandbox.json("connect --project ACME --dry-run");
    assert_eq!(plan["import"]["counts"]["planned"], 4);
    let plan = sandbox.json("knowledge import-local --project ACME --dry-run");
    assert_eq!(plan["counts"]["planned"], 4);
    sandbox
        .mnemo("connect --project ACME --auto-memory on --dry-run")
        .ok();
    sandbox.assert_unchanged(&before);
}

#[test]
fn a_dry_run_after_an_import_writes_nothing() {
    let sandbox = with_memory();
    sandbox.import("");
    sandbox.remember("project_release_window.md", "Now on Thursdays.\n");
    let page = sandbox.wiki_dir().join("feedback_testing.md");
    sandbox.write(
        &page,
        sandbox.read(&page).replace("red build", "broken build"),
    );
    let before = sandbox.digest();

    let plan = sandbox.json("connect --project ACME --dry-run --personal reference_*");

    let status = |file| plan["import"]["entries"].only("file", file)["status"].text();
    assert_eq!(status("project_release_window.md"), "planned");
    assert_eq!(status("reference_ci_logs.md"), "planned");
    assert_eq!(status("user_role.md"), "already_imported");
    sandbox.assert_unchanged(&before);
}

#[test]
fn a_second_connect_changes_nothing() {
    let sandbox = connected();
    let before = sandbox.digest();
    let again = sandbox.mnemo("connect --project ACME").ok();
    assert_eq!(again.stderr, "");
    sandbox.assert_unchanged(&before);
}

#[test]
fn without_a_project_nothing_changes() {
    let sandbox = with_memory();
    let before = sandbox.digest();
    sandbox.mnemo("connect").ok();
    sandbox.mnemo("knowledge import-local").exits(2);
    sandbox.mnemo("status").ok();
    sandbox.assert_unchanged(&before);
}

#[test]
fn without_a_memory_folder_auto_memory_still_goes_off() {
    let sandbox = Sandbox::new();
    let output = sandbox.mnemo("connect --project ACME").ok();
    assert!(
        output.stdout.contains(sandbox.memory_dir().as_str()),
        "{output}"
    );
    assert_eq!(sandbox.switch(), Some(false));
}

#[test]
fn a_teammate_only_runs_connect() {
    let ada = connected();
    let bo = ada.second_user("Bo");
    bo.write(".mnemo.json", ada.read(".mnemo.json"));
    bo.remember("project_cache.md", "The cache is warmed at six.\n");

    assert_eq!(bo.json("connect")["project"], "ACME");

    assert_eq!(bo.export().column("author"), ["Bo Tester <bo@example.com>"]);
    assert_eq!(bo.switch(), Some(false));
}

// On Windows, Claude Code reads the local file of the launch folder.
#[cfg(unix)]
#[test]
fn a_worktree_and_a_subfolder_share_the_main_checkouts_folder_and_setting() {
    let main = with_memory();
    let worktree = main.worktree("feature");
    worktree.write("src/deep/lib.rs", "");

    worktree
        .mnemo("connect --project ACME")
        .cwd("src/deep")
        .ok();

    assert_eq!(main.archives().len(), 1);
    assert_eq!(main.switch(), Some(false));
    assert!(!worktree.path(".claude").exists() && !worktree.path("src/deep/.claude").exists());
    for place in [&main, &worktree] {
        let status = place.json("status");
        assert_eq!(
            (status["project"].text(), status["autoMemory"].text()),
            ("ACME", "off")
        );
        assert_eq!(status["memoryDir"].text(), main.memory_dir());
        assert_eq!(status["settingsFile"].text(), main.local_settings());
    }
}

#[test]
fn the_binding_holds_without_the_declaration() {
    let sandbox = connected();
    std::fs::remove_file(sandbox.path(".mnemo.json")).unwrap();
    assert_eq!(sandbox.json("status")["project"], "ACME");
}

#[test]
fn only_user_entries_follow_the_user_into_another_project() {
    let sandbox = with_memory();
    sandbox.remember("scratch.md", "An untyped note.\n");
    sandbox.import("");
    let listed = sandbox
        .second_checkout("gadgets")
        .json("knowledge list --project OTHER");
    assert_eq!(sorted(&listed["entries"], "title"), ["Night owl"]);
}

#[cfg(unix)]
#[test]
fn status_explains_each_answer() {
    let sandbox = with_memory();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(sandbox.mnemo("status"));
    transcript.run(sandbox.plain_folder("loose").mnemo("status"));
    sandbox.mnemo("connect --project ACME").ok();
    transcript.note("after connect");
    transcript.run(sandbox.mnemo("status"));
    transcript.run(sandbox.mnemo("status --json"));
    assert_snapshot!(transcript);
}

#[test]
fn status_follows_the_order_of_discovery() {
    let sandbox = Sandbox::new();
    let folder = |sandbox: &Sandbox| sandbox.json("status")["memoryDir"].text().to_owned();
    let config = sandbox.root().join("config");
    let sandbox = sandbox
        .with_var("CLAUDE_CONFIG_DIR", &config)
        .with_var("CLAUDE_CODE_PROJECT_DIR_NAME", "work");
    assert_eq!(
        folder(&sandbox),
        config.join("projects").join("work").join("memory")
    );

    sandbox.write(
        sandbox.local_settings(),
        r#"{"autoMemoryDirectory": "~/notes"}"#,
    );
    assert_eq!(folder(&sandbox), sandbox.home().join("notes"));

    let named = sandbox.root().join("named");
    assert_eq!(
        folder(&sandbox.with_var("CLAUDE_MEMORY_DIR", &named)),
        named
    );
}
