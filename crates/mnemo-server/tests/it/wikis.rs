//! The trait's routes.

use mnemo_server::{NewAccount, Role};
use mnemo_testkit::secrets;
use serde_json::json;

use crate::running::{Running, batch, column, write};

#[test]
fn the_client_conforms_against_the_real_server() {
    let mut servers = Vec::new();
    mnemo_wiki::conformance::run(|project| {
        let server = Running::new();
        let mut tester = NewAccount::new("Tester", Role::Member);
        tester.email = Some("tester@example.invalid".to_owned());
        let wiki = server.account(tester).wiki(Some(project.as_str()));
        wiki.create().unwrap();
        servers.push(server);
        wiki
    });
}

#[test]
fn each_write_is_screened_again_on_its_own() {
    let server = Running::new();
    let ada = server.founder("ada");
    let secret = secrets::github_token();
    let writes = [
        write(1, "Open. <private>Hidden.</private>"),
        write(2, &secret),
        write(3, "Fine."),
    ];
    let outcomes = ada.send("POST /wikis/ACME/batches", batch(1, writes));
    assert_eq!(
        column(&outcomes.ok(), "outcome"),
        ["applied", "refused", "applied"]
    );
    for text in [outcomes.text, ada.get("/wikis/ACME/changes").text] {
        assert!(
            text.contains("Open.") && !text.contains("Hidden") && !text.contains(&secret),
            "{text}"
        );
    }
}

#[test]
fn the_account_is_the_author_and_an_edit_keeps_it() {
    let server = Running::new();
    let (ada, bob) = (server.founder("ada"), server.user("bob", Role::Member));
    let first = ada
        .send("POST /wikis/ACME/batches", batch(1, [write(7, "One.")]))
        .ok()[0]["detail"]
        .clone();
    assert_eq!(
        [
            &first["entry"]["author"],
            &first["change"]["actor"],
            &first["change"]["receipt"]
        ],
        ["ada", "ada", "000000000007"]
    );
    let mut edit = write(7, "Two.");
    edit["expected"] = first["revision"].clone();
    let second = bob.send("POST /wikis/ACME/batches", batch(2, [edit])).ok()[0]["detail"].clone();
    assert_eq!(
        [&second["entry"]["author"], &second["change"]["actor"]],
        ["ada", "bob"]
    );
}

#[test]
fn nobody_replays_the_batch_of_another() {
    let server = Running::new();
    let (ada, bob) = (server.founder("ada"), server.user("bob", Role::Member));
    let sent = batch(1, [write(1, "One.")]);
    let first = ada.send("POST /wikis/ACME/batches", sent.clone()).ok();
    assert_eq!(
        bob.send("POST /wikis/ACME/batches", sent.clone()).ok()[0]["outcome"],
        "stale"
    );
    assert_eq!(ada.send("POST /wikis/ACME/batches", sent).ok(), first);
}

#[test]
fn a_hidden_project_looks_like_none() {
    let server = Running::new();
    let (ada, admin) = (server.founder("ada"), server.user("root", Role::Admin));
    let bob = server.user("bob", Role::Member);
    ada.add("project", "Pumps").ok();
    admin
        .send(
            "PATCH /wikis/ACME/access",
            json!({"members": "none", "accounts": {"ada": "edit", "bob": "none"}}),
        )
        .ok();
    for path in [
        "/wikis/KEY",
        "/wikis/KEY/changes",
        "/wikis/KEY/access",
        "/knowledge/find?project=KEY&q=pumps",
        "/ui/wiki/KEY",
    ] {
        let [hidden, missing] = ["ACME", "NONE"].map(|key| {
            let answer = bob.get(&path.replace("KEY", key));
            let same = regex::Regex::new(&format!("{key}|[0-9a-f]{{20,}}")).unwrap();
            (
                answer.status,
                same.replace_all(&answer.text, "").into_owned(),
            )
        });
        assert_eq!(hidden, missing, "{path}");
    }
    for path in ["/wikis", "/audit", "/me/export"] {
        assert!(!bob.get(path).text.contains("ACME"), "{path}");
    }
    assert_eq!(ada.find("pumps"), ["Pumps"]);
}

#[test]
fn no_answer_names_a_file_of_the_server() {
    let server = Running::new();
    let ada = server.founder("ada");
    let mut answers = vec![
        ada.add("project", "Pumps"),
        ada.get("/wikis/ACME"),
        ada.get("/wikis/me"),
        ada.get("/knowledge/entries/pumps?project=ACME"),
    ];
    assert!(answers.iter().all(|answer| answer.status == 200));
    let journal = server.data().join("projects/ACME/.mnemo-wiki/journal");
    std::fs::remove_file(&journal).unwrap();
    std::fs::create_dir(&journal).unwrap();
    let failed = [
        ada.add("project", "Valves"),
        ada.send("POST /wikis/ACME/batches", batch(1, [write(1, "x")])),
    ];
    assert!(
        failed.iter().all(|answer| answer.status == 500),
        "{failed:?}"
    );
    answers.extend(failed);
    for answer in answers {
        assert!(
            !answer.text.contains("projects/") && !answer.text.contains(server.data().as_str()),
            "{}",
            answer.text
        );
    }
}

#[test]
fn a_private_matter_reaches_the_team_by_no_route_until_a_person_allows_it() {
    let server = Running::new();
    let (ada, sick) = (server.founder("ada"), "Bo is on sick leave.");
    let send = |number, write| {
        ada.send("POST /wikis/ACME/batches", batch(number, [write]))
            .ok()
    };
    assert_eq!(send(1, write(1, sick))[0]["outcome"], "refused");
    let added = ada
        .send(
            "POST /knowledge/add",
            json!({"project": "ACME", "title": "Cover", "body": sick}),
        )
        .ok();
    assert_eq!(
        [&added["space"], &added["keptPersonal"]],
        ["personal", "health"]
    );
    assert!(
        added["remarks"][0]
            .as_str()
            .unwrap()
            .contains("a person can share it")
    );
    let files = json!([{"name": "project_cover.md", "content": sick}]);
    let upload = json!({"project": "ACME", "files": files, "share": ["*"]});
    assert_eq!(
        ada.send("POST /knowledge/import-local", upload).ok()["counts"]["team"],
        0
    );
    assert!(!ada.get("/wikis/ACME/changes").text.contains("sick"));

    let mut allowed = write(1, sick);
    let mut entry: mnemo_entry::Entry = serde_json::from_value(allowed["entry"].take()).unwrap();
    entry.allow_matters();
    allowed["entry"] = json!(entry);
    assert_eq!(send(2, allowed)[0]["outcome"], "applied");
}
