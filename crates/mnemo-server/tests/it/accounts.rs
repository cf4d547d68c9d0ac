//! Authority, agents and tokens.

use mnemo_server::{App, Caller, NewAccount, Role};
use serde_json::{Value, json};

use crate::running::Running;

#[test]
fn an_admin_manages_nobody_at_or_above_their_authority() {
    let server = Running::new();
    let admin = server.user("root", Role::Admin);
    server
        .user("peer", Role::Admin)
        .make_agent("peers-bot", "peer");
    server
        .user("super", Role::SuperAdmin)
        .make_agent("supers-bot", "super");
    for name in ["peer", "peers-bot", "super", "supers-bot"] {
        admin
            .send(&format!("POST /accounts/{name}/tokens"), json!({}))
            .fails(403);
        admin
            .send(&format!("DELETE /accounts/{name}"), Value::Null)
            .fails(403);
        admin
            .send(
                &format!("PUT /accounts/{name}/owner"),
                json!({"owner": "root"}),
            )
            .fails(403);
        admin
            .send(
                &format!("PATCH /accounts/{name}"),
                json!({"email": "a@example.invalid"}),
            )
            .fails(403);
    }
    admin
        .send("PATCH /accounts/root", json!({"role": "super-admin"}))
        .fails(403);
    admin
        .send(
            "POST /accounts",
            json!({"name": "bot", "role": "agent", "owner": "super"}),
        )
        .fails(403);
}

#[test]
fn a_token_that_an_admin_has_seen_does_not_rise_with_its_account() {
    let server = Running::new();
    let (admin, top) = (
        server.user("root", Role::Admin),
        server.user("super", Role::SuperAdmin),
    );
    let ada = server.user("ada", Role::Member);
    let seen = admin.obtain("POST /accounts/ada/tokens", json!({}));
    top.send("PATCH /accounts/ada", json!({"role": "super-admin"}))
        .ok();
    seen.get("/me").fails(401);
    assert_eq!(ada.get("/me").ok()["role"], "super-admin");
}

#[test]
fn an_agent_has_no_more_than_its_owner_and_goes_with_them() {
    let server = Running::new();
    let (ada, admin) = (server.founder("ada"), server.user("root", Role::Admin));
    let (agent, admins_agent) = (
        ada.make_agent("bot", "ada"),
        admin.make_agent("roots-bot", "root"),
    );
    admin
        .send(
            "PATCH /wikis/ACME/access",
            json!({"members": "none", "accounts": {"ada": "read", "bot": "edit"}}),
        )
        .ok();
    agent.add("project", "Pumps").fails(403);
    admins_agent.get("/wikis/ACME").fails(404);
    admins_agent.get("/agents/live").fails(403);
    admin.send("DELETE /accounts/ada", Value::Null).ok();
    agent.get("/me").fails(401);
}

#[test]
fn a_name_is_plain_and_never_given_out_twice() {
    let server = Running::new();
    let admin = server.user("root", Role::Admin);
    let add = |name: &str| admin.send("POST /accounts", json!({"name": name, "role": "member"}));
    for name in ["", "../x", "a b", "(operator)", "a.", &"a".repeat(65)] {
        add(name).fails(400);
    }
    add("ada").ok();
    add("ADA").fails(409);
    admin.send("DELETE /accounts/Ada", Value::Null).ok();
    add("ada").fails(409);
}

#[test]
fn another_process_adds_and_revokes_while_the_server_runs_and_stores_no_token() {
    let server = Running::new();
    let (other, operator) = (
        App::open_existing(server.data()).unwrap(),
        Caller::operator(),
    );
    let made = other
        .add_account(&operator, NewAccount::new("ada", Role::Member))
        .unwrap();
    let ada = server.with_token(&made.token);
    assert_eq!(ada.client().me().unwrap().name, "ada");
    let secret = made.token.trim_start_matches("mnemo_");
    assert!(!ada.get("/me/export").text.contains(secret) && !format!("{made:?}").contains(secret));
    other
        .revoke_token(&operator, "ada", &made.token_id)
        .unwrap();
    ada.get("/me").fails(401);
    let stored = ["accounts.db", "accounts.db-wal"]
        .map(|file| std::fs::read(server.data().join(file)).unwrap())
        .concat();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains(&made.token_id) && !stored.contains(secret));
}

#[test]
fn signing_in_from_a_link_leads_to_it_and_never_off_the_pages() {
    let server = Running::new();
    let (ada, browser) = (server.founder("ada"), server.with_token(""));
    let link = "/ui/wiki/ACME/search?q=pump";
    let field = format!(r#"name="next" value="{link}""#);
    let sign_in = |token: &str, next: &str| {
        browser.request("POST", "/login", &format!("token={token}&next={next}"), &[])
    };
    assert!(browser.request("GET", link, "", &[]).text.contains(&field));
    assert!(sign_in("mistyped", link).text.contains(&field));
    assert_eq!(sign_in(&ada.token, link).header("location"), link);
    for next in [
        "https://example.com/ui/",
        "//example.com",
        "/ui/../accounts",
    ] {
        assert_eq!(sign_in(&ada.token, next).header("location"), "/");
    }
}
