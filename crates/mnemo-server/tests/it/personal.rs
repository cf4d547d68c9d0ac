//! The rules of the personal space.

use mnemo_server::Role;
use mnemo_wiki::WikiClient;
use mnemo_wiki_http::wire::NOT_A_MEMBER;
use serde_json::{Value, json};

use crate::running::{Running, User, batch, column, write};

fn import(user: &User, dry_run: bool) -> Value {
    let files = json!([{"name": "project_pumps.md", "content": "Pumps run at dawn."}, {"name": "user_zebra.md", "content": "Keeps a zebra."}]);
    user.send(
        "POST /knowledge/import-local",
        json!({"project": "ACME", "files": files, "dryRun": dry_run}),
    )
    .ok()["entries"]
        .clone()
}

fn spaces(user: &User) -> Value {
    user.get("/wikis").ok()["personalSpaces"].clone()
}

fn space_id(user: &User) -> String {
    column(&spaces(user), "id").remove(0)
}

#[test]
fn only_a_write_that_needs_it_makes_it() {
    let server = Running::new();
    let ada = server.founder("ada");
    assert_eq!(ada.wiki(None).changes(None).unwrap().versions, []);
    assert_eq!(
        column(&import(&ada, true), "status"),
        ["planned", "planned"]
    );
    ada.add("project", "Valves").ok();
    let refused = batch(1, [write(1, &mnemo_testkit::secrets::github_token())]);
    assert_eq!(
        ada.send("POST /wikis/me/batches", refused).ok()[0]["outcome"],
        "refused"
    );
    assert_eq!(spaces(&ada), json!([]));
    assert!(!server.data().join("personal").exists());

    assert_eq!(
        column(&import(&ada, false), "space"),
        ["project", "personal"]
    );
    assert_eq!(column(&spaces(&ada), "title"), ["Personal memory: ada"]);
    assert_eq!(ada.find("zebra"), ["Zebra"]);
}

#[test]
fn an_own_agent_makes_it_for_both() {
    let server = Running::new();
    let ada = server.founder("ada");
    let agent = ada.make_agent("bot", "ada");
    assert_eq!(
        column(&import(&agent, false), "status"),
        ["imported", "imported"]
    );
    assert_eq!(column(&spaces(&ada), "creator"), ["bot"]);
    ada.add("user", "Okapi").ok();
    assert_eq!(ada.find("zebra"), ["Zebra"]);
    assert_eq!(agent.find("okapi"), ["Okapi"]);
}

#[test]
fn an_existing_one_gains_no_member() {
    let server = Running::new();
    let ada = server.founder("ada");
    let agent = ada.make_agent("bot", "ada");
    ada.add("user", "Okapi").ok();
    assert_eq!(ada.find("okapi"), ["Okapi"]);

    let entries = import(&agent, false);
    assert_eq!(column(&entries, "status"), ["imported", "refused"]);
    assert!(
        entries[1]["reason"].as_str().unwrap().contains("own login"),
        "{entries}"
    );
    assert_eq!(agent.get("/wikis/me/changes").fails(403), NOT_A_MEMBER);
    assert_eq!(agent.find("okapi"), [""; 0]);
    assert_eq!(spaces(&agent), json!([]));
}

#[test]
fn an_agent_from_an_admin_counts_once_its_owner_sets_the_owner() {
    let server = Running::new();
    let (ada, admin) = (server.founder("ada"), server.user("root", Role::Admin));
    let agent = admin.make_agent("bot", "ada");
    assert_eq!(ada.get("/accounts").ok()[1]["ownerSetBy"], "root");
    assert_eq!(agent.add("user", "Okapi").fails(403), NOT_A_MEMBER);
    assert_eq!(spaces(&ada), json!([]));

    assert_eq!(
        ada.send("PUT /accounts/bot/owner", json!({"owner": "ada"}))
            .ok()["ownerSetBy"],
        "ada"
    );
    agent.add("user", "Okapi").ok();
    assert_eq!(agent.find("okapi"), ["Okapi"]);

    admin
        .send("PUT /accounts/bot/owner", json!({"owner": "ada"}))
        .ok();
    assert_eq!(agent.find("okapi"), [""; 0]);
    assert_eq!(ada.find("okapi"), ["Okapi"]);
}

#[test]
fn a_reassigned_agent_leaves_the_space_and_its_tokens_behind() {
    let server = Running::new();
    let (ada, admin) = (server.founder("ada"), server.user("root", Role::Admin));
    let bob = server.user("bob", Role::Member);
    let agent = ada.make_agent("bot", "ada");
    agent.add("user", "Okapi").ok();
    admin
        .send("PUT /accounts/bot/owner", json!({"owner": "bob"}))
        .ok();
    agent.get("/me").fails(401);

    let agent = bob.obtain("POST /accounts/bot/tokens", json!({}));
    assert_eq!(agent.add("user", "Tapir").fails(403), NOT_A_MEMBER);
    bob.send("PUT /accounts/bot/owner", json!({"owner": "bob"}))
        .ok();
    assert_eq!(agent.find("okapi"), [""; 0]);
    agent.get(&format!("/wikis/{}", space_id(&ada))).fails(404);
}

#[test]
fn others_find_no_trace_of_it() {
    let server = Running::new();
    let (ada, admin) = (server.founder("ada"), server.user("root", Role::Admin));
    admin
        .send("PATCH /wikis/ACME/access", json!({"guests": true}))
        .ok();
    let entry = import(&ada, false)[1].clone();
    let [id, key, receipt] =
        ["id", "key", "receipt"].map(|field| entry[field].as_str().unwrap().to_owned());
    let space = space_id(&ada);
    ada.send(
        "POST /knowledge/add",
        json!({"project": "ACME", "type": "user", "title": "Zebra feed", "body": "See [[project_pumps]]."}),
    )
    .ok();
    server
        .user("super", Role::SuperAdmin)
        .get(&format!("/wikis/{space}/changes"))
        .ok();
    assert_eq!(ada.find("zebra").len(), 2);

    let others = [
        server.user("bob", Role::Member),
        server.user("guest", Role::Guest),
        admin.make_agent("bot", "ada"),
        admin,
    ];
    for other in &others {
        assert_eq!(other.find("zebra"), [""; 0]);
        let lists = [
            "/wikis",
            "/audit",
            "/me/export",
            "/wikis/ACME/changes",
            "/knowledge/audit?project=ACME",
            "/knowledge/audit",
            "/knowledge/entries/project_pumps?project=ACME",
            "/ui/wiki/ACME",
            "/ui/wiki/ACME/receipts",
            "/ui/wiki/ACME/brief",
        ];
        for path in lists {
            let answer = other.get(path);
            assert_eq!(answer.status, 200, "{path}");
            for trace in [
                "zebra",
                "personal.create",
                "personal.read",
                &space,
                "personal memory: ada",
                &id,
            ] {
                assert!(
                    !answer.text.to_lowercase().contains(trace),
                    "{path} has {trace}"
                );
            }
        }
        let unknown_receipt = receipt.replace("-2", "-9");
        let probes = [
            ("GET /wikis/?", &space, "personal.0000000000000000"),
            ("PUT /wikis/?", &space, "personal.0000000000000000"),
            ("GET /knowledge/entries/?$project=ACME", &key, "ME-D99"),
            (
                "GET /knowledge/entries/?$project=ACME",
                &id,
                &"0".repeat(32),
            ),
            ("GET /wikis/ACME/entries/?", &id, &"0".repeat(32)),
            (
                "POST /knowledge/undo/?$project=ACME",
                &receipt,
                &unknown_receipt,
            ),
        ];
        for (route, real, unknown) in probes {
            let [real, unknown] = [real.as_str(), unknown].map(|name| {
                let answer = other.send(&route.replace('?', name).replace('$', "?"), json!({}));
                (answer.status, answer.text.replace(name, ""))
            });
            assert_eq!(real, unknown, "{route}");
        }
    }
}

#[test]
fn it_is_never_a_wiki() {
    let server = Running::new();
    let ada = server.founder("ada");
    ada.add("user", "Okapi").ok();
    for space in ["me".to_owned(), space_id(&ada)] {
        let turned_on = ada.send(&format!("PUT /wikis/{space}"), json!({}));
        let linked = ada.send("PUT /wikis/OTHER", json!({"space": space}));
        let as_project = ada.get(&format!("/knowledge/find?project={space}&q=okapi"));
        let opened = ada.send(
            &format!("PATCH /wikis/{space}/access"),
            json!({"guests": true}),
        );
        for answer in [turned_on, linked, as_project, opened] {
            assert_eq!(answer.fails(409), "errors.docs.personal_space_not_wiki");
        }
    }
    ada.get("/wikis/OTHER").fails(404);
}

#[test]
fn those_who_still_reach_it_are_audited_where_its_owner_sees_it() {
    let server = Running::new();
    let ada = server.founder("ada");
    let (admin, top) = (
        server.user("root", Role::Admin),
        server.user("super", Role::SuperAdmin),
    );
    ada.add("user", "Okapi").ok();

    assert!(
        top.get(&format!("/wikis/{}/changes", space_id(&top)))
            .text
            .contains("About Okapi")
    );
    assert_eq!(ada.audited("personal.read"), ["super"]);
    assert!(top.get("/export").text.contains("About Okapi"));
    assert_eq!(ada.audited("export.workspace"), ["super"]);
    assert!(ada.get("/me/export").text.contains("About Okapi"));
    assert_eq!(ada.audited("export.own"), ["ada"]);
    assert!(!top.get("/me/export").text.contains("Okapi"));
    assert_eq!(
        admin
            .obtain("POST /accounts/ada/tokens", json!({}))
            .find("okapi"),
        ["Okapi"]
    );
    assert_eq!(ada.audited("token.issue_for_other"), ["root", "(operator)"]);
}
