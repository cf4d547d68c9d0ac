//! Every route as every kind of account.

use std::collections::BTreeSet;

use mnemo_server::{Caller, NewAccount, Role};
use regex::Regex;
use serde_json::{Value, json};

use crate::running::{Running, User, batch, write};

/// The columns. `owner` is the member whose personal space `$space` is; `reader` may only read ACME
/// and `outsider` not even that; `own-agent` is the owner's and made that space; `given-agent` is
/// the owner's by an admin's word. Guests see OPEN, but not ACME.
const KINDS: [&str; 12] = [
    "nobody",
    "revoked",
    "removed",
    "guest",
    "outsider",
    "reader",
    "member",
    "owner",
    "own-agent",
    "given-agent",
    "admin",
    "super",
];

/// A method, a path as the router has it, the path to call, the body, and a status for each kind.
///
/// Each cell gets its own `$n`, a new member `$target` with the token `$token`, a new agent `$agent`
/// that an admin gave to `owner`, and a new entry in ACME with its `$id`, `$revision` and receipt `$code`.
#[rustfmt::skip]
const TABLE: &[(&str, &str, &str, [u16; 12])] = &[
    ("GET /health", "", "", [200; 12]),
    ("GET /openapi.json", "", "", ANY_ACCOUNT),
    ("GET /me", "", "", ANY_ACCOUNT),
    ("GET /me/export", "", "", ANY_ACCOUNT),
    ("GET /export", "", "", [401, 401, 401, 403, 403, 403, 403, 403, 403, 403, 403, 200]),
    ("GET /audit", "", "", ANY_ACCOUNT),

    ("GET /accounts", "", "", ANY_ACCOUNT),
    ("POST /accounts", "", r#"{"name": "new$n", "role": "member"}"#, ADMINS),
    ("POST /accounts", "", r#"{"name": "new$n", "role": "admin"}"#, SUPER_ADMINS),
    ("POST /accounts", "", r#"{"name": "new$n", "role": "agent"}"#, [401, 401, 401, 403, 403, 403, 403, 200, 403, 403, 200, 200]),
    ("POST /accounts", "", r#"{"name": "new$n", "role": "agent", "owner": "member"}"#, ADMINS),
    ("PATCH /accounts/{name}", "/accounts/$target", r#"{"role": "guest"}"#, ADMINS),
    ("PATCH /accounts/{name}", "/accounts/$target", r#"{"role": "admin"}"#, SUPER_ADMINS),
    ("DELETE /accounts/{name}", "/accounts/$target", "", ADMINS),
    ("DELETE /accounts/{name}", "/accounts/$agent", "", OWNER_AND_ADMINS),
    ("PUT /accounts/{name}/owner", "/accounts/$agent/owner", r#"{"owner": "owner"}"#, OWNER_AND_ADMINS),
    ("PUT /accounts/{name}/owner", "/accounts/$agent/owner", r#"{"owner": "member"}"#, ADMINS),
    ("GET /accounts/{name}/tokens", "/accounts/owner/tokens", "", OWNER_AND_ADMINS),
    ("POST /accounts/{name}/tokens", "/accounts/owner/tokens", "", OWNER_AND_ADMINS),
    ("POST /accounts/{name}/tokens", "/accounts/super/tokens", "", SUPER_ADMINS),
    ("DELETE /accounts/{name}/tokens/{id}", "/accounts/$target/tokens/$token", "", ADMINS),

    ("GET /wikis", "", "", ANY_ACCOUNT),
    ("GET /wikis/{wiki}", "/wikis/ACME", "", READERS),
    ("GET /wikis/{wiki}", "/wikis/OPEN", "", ANY_ACCOUNT),
    ("GET /wikis/{wiki}", "/wikis/me", "", OWN_SPACE),
    ("GET /wikis/{wiki}", "/wikis/$space", "", THAT_SPACE),
    ("PUT /wikis/{wiki}", "/wikis/ACME", "", READERS),
    ("PUT /wikis/{wiki}", "/wikis/NEW$n", "", [401, 401, 401, 404, 200, 200, 200, 200, 200, 200, 200, 200]),
    ("PUT /wikis/{wiki}", "/wikis/me", "", [401, 401, 401, 409, 409, 409, 409, 409, 409, 409, 409, 409]),
    ("PUT /wikis/{wiki}", "/wikis/$space", "", NEVER_A_WIKI),
    ("PUT /wikis/{wiki}", "/wikis/NEW$n", r#"{"space": "$space"}"#, NEVER_A_WIKI),
    ("GET /wikis/{wiki}/changes", "/wikis/ACME/changes", "", READERS),
    ("GET /wikis/{wiki}/changes", "/wikis/me/changes", "", OWN_SPACE),
    ("GET /wikis/{wiki}/changes", "/wikis/$space/changes", "", THAT_SPACE),
    ("GET /wikis/{wiki}/entries/{id}", "/wikis/ACME/entries/$id", "", READERS),
    ("GET /wikis/{wiki}/entries/{id}", "/wikis/$space/entries/$id", "", THAT_SPACE),
    ("GET /wikis/{wiki}/entries/{id}/history", "/wikis/ACME/entries/$id/history", "", READERS),
    ("GET /wikis/{wiki}/entries/{id}/history", "/wikis/$space/entries/$id/history", "", THAT_SPACE),
    ("POST /wikis/{wiki}/batches", "/wikis/ACME/batches", "$batch", EDITORS),
    ("POST /wikis/{wiki}/batches", "/wikis/OPEN/batches", "$batch", [401, 401, 401, 403, 200, 200, 200, 200, 200, 200, 200, 200]),
    ("POST /wikis/{wiki}/batches", "/wikis/me/batches", "$batch", OWN_SPACE),
    ("POST /wikis/{wiki}/batches", "/wikis/$space/batches", "$batch", [401, 401, 401, 404, 404, 404, 404, 200, 200, 404, 404, 403]),
    ("POST /wikis/{wiki}/review", "/wikis/ACME/review", r#"{"review": "off"}"#, READERS),
    ("POST /wikis/{wiki}/purge/preview", "/wikis/ACME/purge/preview", r#"{"text": "in no entry"}"#, ADMINS),
    ("POST /wikis/{wiki}/purge", "/wikis/ACME/purge", r#"{"text": "in no entry"}"#, ADMINS),
    ("POST /wikis/{wiki}/purge", "/wikis/me/purge", r#"{"text": "in no entry"}"#, [401, 401, 401, 403, 200, 200, 200, 200, 403, 403, 200, 200]),
    ("POST /wikis/{wiki}/purge/preview", "/wikis/$space/purge/preview", r#"{"text": "in no entry"}"#, [401, 401, 401, 404, 404, 404, 404, 200, 403, 404, 404, 403]),
    ("GET /wikis/{wiki}/access", "/wikis/ACME/access", "", ADMINS),
    ("PATCH /wikis/{wiki}/access", "/wikis/ACME/access", r#"{"accounts": {"$target": "read"}}"#, ADMINS),

    ("POST /knowledge/import-local", "", r#"{"project": "ACME", "files": [{"name": "project_$n.md", "content": "Fact $n."}]}"#, READERS),
    ("POST /knowledge/add", "", NOTE, EDITORS),
    ("POST /knowledge/add", "", r#"{"title": "Mine $n", "body": "Text."}"#, OWN_SPACE),
    ("POST /pages/create", "", NOTE, EDITORS),
    ("POST /pages/append-section", "", r#"{"project": "ACME", "page": "$id", "title": "Part $n", "body": "Text."}"#, EDITORS),
    ("GET /knowledge/find", "/knowledge/find?project=ACME&q=note", "", READERS),
    ("GET /knowledge/entries/{key}", "/knowledge/entries/$id?project=ACME", "", READERS),
    ("GET /knowledge/audit", "/knowledge/audit?project=ACME", "", READERS),
    ("POST /knowledge/undo/{code}", "/knowledge/undo/$code?project=ACME", "", EDITORS),

    ("POST /agents/session/report", "", r#"{"project": "ACME", "autoMemory": "off"}"#, READERS),
    ("GET /agents/session/unfinished", "", "", ANY_ACCOUNT),
    ("GET /agents/live", "", "", ADMINS),

    // A browser's routes. These rows use the cookie and the form token that signing in gives.
    ("GET /login", "", "", [200; 12]),
    ("POST /login", "", "token=$secret", [401, 401, 401, 303, 303, 303, 303, 303, 303, 303, 303, 303]),
    ("GET /", "", "", [303, 401, 401, 303, 303, 303, 303, 303, 303, 303, 303, 303]),
    ("GET /ui", "", "", [401, 401, 401, 303, 303, 303, 303, 303, 303, 303, 303, 303]),
    ("GET /ui/", "", "", [401, 401, 401, 303, 303, 303, 303, 303, 303, 303, 303, 303]),
    ("GET /ui/{*page}", "/ui/wiki/ACME", "", READERS),
    ("GET /ui/{*page}", "/ui/wiki/ACME/entries/$id", "", READERS),
    ("GET /ui/{*page}", "/ui/wiki/$space", "", [401, 401, 401, 404, 404, 404, 404, 404, 404, 404, 404, 404]),
    ("GET /ui/{*page}", "/ui/agents/live", "", [401, 401, 401, 404, 404, 404, 404, 404, 404, 404, 200, 200]),
    ("POST /ui/{*page}", "/ui/wiki/ACME/entries/$id/pin", "$form&revision=$revision", [401, 401, 401, 404, 404, 403, 303, 303, 303, 303, 303, 303]),
    ("POST /ui/{*page}", "/ui/wiki/ACME/entries/$id/pin", "", [401, 401, 401, 403, 403, 403, 403, 403, 403, 403, 403, 403]),
    ("POST /logout", "", "$form", [303; 12]),
];

const NOTE: &str = r#"{"project": "ACME", "title": "Note $n", "body": "Text."}"#;

#[rustfmt::skip]
mod rows {
    pub const ANY_ACCOUNT: [u16; 12] =      [401, 401, 401, 200, 200, 200, 200, 200, 200, 200, 200, 200];
    pub const READERS: [u16; 12] =          [401, 401, 401, 404, 404, 200, 200, 200, 200, 200, 200, 200];
    pub const EDITORS: [u16; 12] =          [401, 401, 401, 404, 404, 403, 200, 200, 200, 200, 200, 200];
    pub const OWN_SPACE: [u16; 12] =        [401, 401, 401, 403, 200, 200, 200, 200, 200, 403, 200, 200];
    pub const THAT_SPACE: [u16; 12] =       [401, 401, 401, 404, 404, 404, 404, 200, 200, 404, 404, 200];
    pub const NEVER_A_WIKI: [u16; 12] =     [401, 401, 401, 404, 404, 404, 404, 409, 409, 404, 404, 409];
    pub const OWNER_AND_ADMINS: [u16; 12] = [401, 401, 401, 403, 403, 403, 403, 200, 403, 403, 200, 200];
    pub const ADMINS: [u16; 12] =           [401, 401, 401, 403, 403, 403, 403, 403, 403, 403, 200, 200];
    pub const SUPER_ADMINS: [u16; 12] =     [401, 401, 401, 403, 403, 403, 403, 403, 403, 403, 403, 200];
}
use rows::*;

struct Visitor {
    user: User,
    cookie: String,
    /// The field that a page's form would send.
    form: String,
}

fn sign_in(server: &Running, user: User) -> Visitor {
    let browser = server.with_token("");
    let answer = browser.request("POST", "/login", &format!("token={}", user.token), &[]);
    let cookie = answer
        .header("set-cookie")
        .split(';')
        .next()
        .unwrap()
        .to_owned();
    let page = browser.request("GET", "/ui/wiki/OPEN", "", &[("cookie", &cookie)]);
    let field = Regex::new(r#"type="hidden" name="(\w+)" value="(\w{20,})""#).unwrap();
    let field = field.captures(&page.text).expect("a form with its token");
    Visitor {
        user,
        cookie,
        form: format!("{}={}", &field[1], &field[2]),
    }
}

fn visitors(server: &Running) -> Vec<Visitor> {
    let plain = |name| server.account(NewAccount::new(name, Role::Member));
    let (owner, admin) = (server.founder("owner"), server.user("admin", Role::Admin));
    let users = [
        plain("revoked"),
        plain("removed"),
        server.user("guest", Role::Guest),
        plain("outsider"),
        plain("reader"),
        plain("member"),
        owner.clone(),
        owner.make_agent("own-agent", "owner"),
        admin.make_agent("given-agent", "owner"),
        admin.clone(),
        server.user("super", Role::SuperAdmin),
    ];
    users[7].add("user", "Editor").ok();
    admin.send("PUT /wikis/OPEN", json!({})).ok();
    admin
        .send("PATCH /wikis/OPEN/access", json!({"guests": true}))
        .ok();
    admin
        .send(
            "PATCH /wikis/ACME/access",
            json!({"accounts": {"reader": "read", "outsider": "none"}}),
        )
        .ok();
    let mut visitors = vec![Visitor {
        user: server.with_token(""),
        cookie: "none=".to_owned(),
        form: String::new(),
    }];
    visitors.extend(users.map(|user| sign_in(server, user)));
    let token = admin.get("/accounts/revoked/tokens").ok()[0]["id"].clone();
    admin
        .send(
            &format!(
                "DELETE /accounts/revoked/tokens/{}",
                token.as_str().unwrap()
            ),
            Value::Null,
        )
        .ok();
    admin.send("DELETE /accounts/removed", Value::Null).ok();
    visitors
}

/// Fills in a cell's placeholders, making what they stand for.
fn fill(server: &Running, admin: &User, visitor: &Visitor, n: u32, text: &str) -> String {
    let operator = &Caller::operator();
    let mut values = vec![
        ("$n", n.to_string()),
        ("$secret", visitor.user.token.clone()),
        ("$form", visitor.form.clone()),
    ];
    values.push(("$batch", batch(n, [write(n, "Text.")]).to_string()));
    let spaces = server.app.personal_spaces(operator).unwrap();
    values.push((
        "$space",
        spaces
            .into_iter()
            .find(|space| space.owner == "owner")
            .unwrap()
            .id,
    ));
    if text.contains("$target") {
        let made = server
            .app
            .add_account(
                operator,
                NewAccount::new(format!("target{n}"), Role::Member),
            )
            .unwrap();
        values.extend([("$target", made.account.name), ("$token", made.token_id)]);
    }
    if text.contains("$agent") {
        admin.make_agent(&format!("agent{n}"), "owner");
        values.push(("$agent", format!("agent{n}")));
    }
    if text.contains("$id") || text.contains("$code") {
        let written = admin.add("project", &format!("Note {n}")).ok();
        values.extend(
            [
                ("$id", "id"),
                ("$code", "receipt"),
                ("$revision", "revision"),
            ]
            .map(|(name, field)| (name, written[field].as_str().unwrap().to_owned())),
        );
    }
    values.iter().fold(text.to_owned(), |text, (name, value)| {
        text.replace(name, value)
    })
}

#[test]
fn every_route_answers_every_kind_of_account_as_the_table_says() {
    let server = Running::new();
    let visitors = visitors(&server);
    let documented = committed_document();
    let (mut n, mut wrong) = (0, Vec::new());
    for (route, path, body, statuses) in TABLE {
        let (method, pattern) = route.split_once(' ').unwrap();
        let path = if path.is_empty() { pattern } else { path };
        for ((kind, visitor), expected) in KINDS.iter().zip(&visitors).zip(statuses) {
            n += 1;
            let filled = fill(
                &server,
                &visitors[10].user,
                visitor,
                n,
                &format!("{path} {body}"),
            );
            let (path, body) = filled.split_once(' ').unwrap();
            let answer = if documented["paths"].get(pattern).is_some() {
                visitor.user.request(method, path, body, &[])
            } else {
                server
                    .with_token("")
                    .request(method, path, body, &[("cookie", &visitor.cookie)])
            };
            // All columns share one address, which soon has too many failed logins.
            let status = if answer.status == 429 {
                401
            } else {
                answer.status
            };
            if status != *expected {
                wrong.push(format!(
                    "{method} {path} as {kind}: {status}, not {expected}: {:.200}",
                    answer.text
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The routes come from the router itself: its paths from its `Debug` form, and their methods from `Allow`.
#[test]
fn the_table_and_the_openapi_document_have_every_route() {
    let server = Running::new();
    let path = Regex::new(r#"RouteId\(\d+\): "(/[^"]*)""#).unwrap();
    let parameter = Regex::new(r"\{[^}]*\}").unwrap();
    let (routes, _) = server.debug.split_once("fallback_router").unwrap();
    let mut served = BTreeSet::new();
    for (_, [path]) in path.captures_iter(routes).map(|found| found.extract()) {
        let answer =
            server
                .with_token("")
                .request("TRACE", &parameter.replace_all(path, "x"), "", &[]);
        let methods = answer
            .header("allow")
            .split(',')
            .filter(|method| *method != "HEAD");
        served.extend(methods.map(|method| format!("{method} {path}")));
    }
    let listed: BTreeSet<String> = TABLE.iter().map(|row| row.0.to_owned()).collect();
    let differing: Vec<_> = served.symmetric_difference(&listed).collect();
    assert!(
        differing.is_empty(),
        "served or in TABLE, but not both: {differing:?}"
    );

    let is_page =
        |path: &str| matches!(path, "/" | "/login" | "/logout") || path.starts_with("/ui");
    served.retain(|route| !is_page(route.split_once(' ').unwrap().1));
    let mut documented = BTreeSet::new();
    for (path, operations) in committed_document()["paths"].as_object().unwrap() {
        let methods = operations.as_object().unwrap().keys();
        documented.extend(methods.map(|method| format!("{} {path}", method.to_uppercase())));
    }
    assert_eq!(served, documented);
}

#[test]
fn the_committed_openapi_document_is_the_served_one() {
    let server = Running::new();
    let served = server.user("ada", Role::Guest).get("/openapi.json").ok();
    assert!(served == committed_document());
    let text = served.to_string();
    for reference in text
        .split("\"$ref\":\"#")
        .skip(1)
        .filter_map(|rest| rest.split('"').next())
    {
        assert!(
            served.pointer(reference).is_some(),
            "{reference} is missing"
        );
    }
}

fn committed_document() -> Value {
    serde_json::from_str(include_str!("../../../../docs/reference/openapi.json")).unwrap()
}
