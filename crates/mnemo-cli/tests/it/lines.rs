//! The words of the commands that write and read entries, with exit codes and both streams.

use insta::assert_snapshot;
use mnemo_testkit::{Json, Sandbox, Transcript, secrets};

use crate::cli::{Cli, connected, declared};

fn transcript(sandbox: &Sandbox, commands: &[&str]) -> Transcript {
    let mut transcript = Transcript::new(sandbox);
    for words in commands {
        transcript.run(sandbox.mnemo(words));
    }
    transcript
}

#[test]
fn add_and_edit() {
    assert_snapshot!(transcript(
        &declared(),
        &[
            "knowledge add --title 'Release window' --description 'When we ship' --body 'On Tuesdays.'",
            "knowledge add --title 'Small commits' --type feedback --body 'One change each.'",
            "knowledge add --title 'Night owl' --type user --body 'Works late. <private>Never closed'",
            "knowledge add --title Empty",
            "knowledge edit ACME-D1 --replace Tuesdays Thursdays",
            "knowledge edit ACME-D1 --title 'Release window'",
            "knowledge edit ACME-D1",
            "knowledge pin ACME-D1",
            "knowledge history ACME-D1 --text",
        ]
    ));
}

#[test]
fn a_writer_is_told_what_an_entry_stops() {
    assert_snapshot!(transcript(
        &declared(),
        &[
            "knowledge add --title History --type feedback --body 'Never run `git rebase`. Never `git push` to main.'",
            "knowledge tidy",
            "knowledge edit ACME-D1 --commands 'Bash(git rebase:*)' --commands 'git push'",
            "knowledge edit ACME-D1 --commands '* *'",
            "knowledge edit ACME-D1 --commands none",
            "knowledge edit ACME-D1 --commands ''",
        ]
    ));
}

#[test]
fn move_and_delete() {
    assert_snapshot!(transcript(
        &connected(),
        &[
            "knowledge move ACME-D2 --to personal",
            "knowledge move ACME-D3 --to project",
            "knowledge move ME-D1 ME-D2 --to project",
            "knowledge move ME-D1 --to project",
            "knowledge move ACME-D3 --to area",
            "knowledge delete ACME-D1 ACME-D3",
            "knowledge show ACME-D3",
            "knowledge delete ACME-D99",
        ]
    ));
}

#[test]
fn undo() {
    let sandbox = declared();
    let mut transcript = Transcript::new(&sandbox);
    let mut undo = |note: &str, receipt: &str| {
        transcript.note(note);
        transcript.run(sandbox.mnemo("knowledge undo").arg(receipt));
    };
    let added = sandbox.add("Release window", "On Tuesdays.");
    let deleted = sandbox.json("knowledge delete ACME-D1");
    undo("the delete", deleted["receipt"].text());
    let edited = sandbox.json("knowledge edit ACME-D1 --body Thursdays.");
    undo(
        "the add, though the entry was edited since",
        added["receipt"].text(),
    );
    undo("the edit", edited["receipt"].text());
    undo("the add", added["receipt"].text());
    undo("the add again", added["receipt"].text());
    undo("a code that nothing has", "0123456789ab");
    assert_snapshot!(transcript);
}

#[test]
fn read() {
    assert_snapshot!(transcript(
        &connected(),
        &[
            "knowledge list",
            "knowledge list --form page --space project",
            "knowledge search freeze",
            "knowledge search zeppelin",
            "knowledge show ACME-D2",
            "knowledge show reference_ci_logs",
            "knowledge show ME-D1",
            "knowledge show 'Working agreements'",
        ]
    ));
}

#[test]
fn logs() {
    let sandbox = connected();
    sandbox.mnemo("knowledge delete ACME-D3").ok();
    assert_snapshot!(transcript(
        &sandbox,
        &["knowledge receipts", "knowledge audit"]
    ));
}

#[test]
fn pages() {
    assert_snapshot!(transcript(
        &declared(),
        &[
            "page create --title Runbook --body 'What to do at night.'",
            "page append-section Runbook --title Restart --body 'Drain the node first.'",
            "page append-section 'Working agreements' --title 'Small commits' --body 'One change each.'",
            "page append-section Nowhere --title Restart --body Drain.",
            "knowledge show Runbook",
        ]
    ));
}

#[test]
fn areas() {
    assert_snapshot!(transcript(
        &connected(),
        &[
            "knowledge move ACME-D2 --area billing",
            "knowledge search freeze",
            "knowledge search freeze --all-areas",
        ]
    ));
}

#[test]
fn secret_in_a_write() {
    let sandbox = declared();
    let mut transcript = Transcript::new(&sandbox);
    let body = format!("Deploy with\n{}\n", secrets::github_token());
    transcript.run(sandbox.mnemo("knowledge add --title Deploy").stdin(body));
    assert_snapshot!(transcript);
}

#[test]
fn pages_left_behind() {
    let sandbox = declared();
    sandbox.add("Release window", "On Tuesdays.");
    sandbox.json("knowledge add --type user --title Editor --body Tabs.");
    let config = r#"{"project_memory_dir": "~/wikis", "memory_dir": "~/desk"}"#;
    sandbox.write(sandbox.config_dir().join("config.json"), config);
    assert_snapshot!(transcript(&sandbox, &["knowledge list"]));
}

#[test]
fn no_project() {
    assert_snapshot!(transcript(
        &Sandbox::new(),
        &[
            "connect",
            "knowledge import-local",
            "knowledge list",
            "knowledge list --json",
            "disconnect --restore",
        ]
    ));
}
