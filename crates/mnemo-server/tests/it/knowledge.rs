//! The routes for agents without the CLI.

use mnemo_server::Role;
use serde_json::json;

use crate::running::{Running, column};

#[test]
fn an_import_takes_contents_never_paths_and_can_be_undone() {
    let server = Running::new();
    let ada = server.founder("ada");
    let secret = mnemo_testkit::secrets::aws_key_id();
    let files = json!([
        {"name": "../accounts.md", "content": "Text."},
        {"name": "project_hosts.md", "content": format!("The key is {secret}.")},
        {"name": "project_pumps.md", "content": "Pumps run at dawn."},
    ]);
    let import = || {
        ada.send(
            "POST /knowledge/import-local",
            json!({"project": "ACME", "files": files}),
        )
    };
    let first = import();
    assert_eq!(
        column(&first.ok()["entries"], "status"),
        ["refused", "refused", "imported"]
    );
    assert!(!first.text.contains(&secret));
    assert_eq!(import().ok()["entries"][2]["status"], "already_imported");
    ada.send(
        "POST /knowledge/import-local",
        json!({"project": "ACME", "path": "memory", "files": []}),
    )
    .fails(400);

    let undo = format!(
        "POST /knowledge/undo/{}",
        first.ok()["receipt"].as_str().unwrap()
    );
    assert_eq!(ada.find("dawn"), ["Pumps"]);
    ada.send(&undo, json!({"project": "ACME"})).ok();
    assert_eq!(ada.find("dawn"), [""; 0]);
    ada.send(&undo, json!({"project": "ACME"})).fails(409);
}

#[test]
fn a_reader_imports_only_personal_files() {
    let server = Running::new();
    let ada = server.founder("ada");
    server
        .user("root", Role::Admin)
        .send("PATCH /wikis/ACME/access", json!({"members": "read"}))
        .ok();
    let files = json!([{"name": "project_pumps.md", "content": "Dawn."}, {"name": "user_role.md", "content": "Gardener."}]);
    let entries = ada
        .send(
            "POST /knowledge/import-local",
            json!({"project": "ACME", "files": files}),
        )
        .ok()["entries"]
        .clone();
    assert_eq!(column(&entries, "status"), ["refused", "imported"]);
    assert!(
        entries[0]["reason"]
            .as_str()
            .unwrap()
            .contains("not edit it"),
        "{entries}"
    );
}

#[test]
fn a_page_takes_sections_from_teammates() {
    let server = Running::new();
    let (ada, bob) = (server.founder("ada"), server.user("bob", Role::Member));
    ada.send(
        "POST /pages/create",
        json!({"project": "ACME", "title": "Runbook"}),
    )
    .ok();
    bob.send(
        "POST /pages/append-section",
        json!({"project": "ACME", "page": "Runbook", "title": "Restart", "body": "Slowly."}),
    )
    .ok();
    let page = ada.get("/knowledge/entries/runbook?project=ACME").ok();
    assert_eq!(column(&page["sections"], "author"), ["bob"]);
    let log = ada.get("/knowledge/audit?project=ACME").ok();
    assert_eq!(
        column(&log["entries"], "action"),
        ["page.append_section", "page.create"]
    );
}

#[test]
fn bad_input_is_named_and_no_secret_is_repeated() {
    let server = Running::new();
    let ada = server.founder("ada");
    let secret = mnemo_testkit::secrets::github_token();
    for (body, status) in [
        (
            json!({"project": "ACME", "title": "Key", "body": secret}),
            422,
        ),
        (
            json!({"project": "ACME", "title": "Key", "body": "x", "type": secret}),
            400,
        ),
        (json!({"project": "ACME", "title": "", "body": "x"}), 400),
        (json!({"project": "a/b", "title": "Key", "body": "x"}), 400),
        (json!([]), 400),
    ] {
        let answer = ada.send("POST /knowledge/add", body);
        answer.fails(status);
        assert!(!answer.text.contains(&secret), "{}", answer.text);
    }
    ada.get("/knowledge/find?project=ACME").fails(400);
    ada.get("/wikis/ACME/entries/nonsense").fails(400);
    ada.get("/nowhere").fails(404);
}
