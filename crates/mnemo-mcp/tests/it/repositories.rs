//! A call goes to the repository that it is about.

use mnemo_local::Local;
use mnemo_testkit::{Sandbox, Value, json};

use crate::client::{Client, after, assert_holds, assert_lacks, connect, connected};

fn with_files(sandbox: Sandbox, own: &str) -> Sandbox {
    sandbox.write("src/retry.py", "");
    sandbox.write(format!("src/{own}.py"), "");
    sandbox
}

fn note(title: &str, body: &str, paths: &[&str]) -> Value {
    json!({"title": title, "body": body, "paths": paths})
}

#[test]
fn a_write_goes_to_the_repository_of_its_files_or_is_refused() {
    let acme = with_files(
        connected().with_var("CLAUDE_CODE_SESSION_ID", "one"),
        "cart",
    );
    let beta = with_files(acme.second_checkout("beta"), "ledger");
    connect(&beta, "BETA");
    let stranger = with_files(acme.second_checkout("stranger"), "odd");
    stranger.write(".mnemo.json", r#"{"project": "ACME"}"#);
    let mut client = Client::new(&acme);
    let ledger = beta.path("src/ledger.py");

    assert_holds(
        &client.ok("write", note("Mine", "It backs off.", &["src/retry.py"])),
        "Stored ACME-D1",
    );
    let stored = client.ok(
        "write",
        note("Cents", "Amounts are in cents.", &[ledger.as_str()]),
    );
    assert_holds(&stored, "Stored BETA-D1");
    assert_holds(
        &client.ok("read", json!({"key": "BETA-D1"})),
        "Paths: src/ledger.py",
    );
    assert_holds(&client.ok("search", json!({"query": "cents"})), "BETA-D1");
    assert_holds(
        &client.ok("write", note("Rounding", "See `ledger.py:12`.", &[])),
        "Stored BETA-D2",
    );
    assert_holds(
        &client.ok("write", note("Tabs", "We indent with tabs.", &[])),
        "Stored ACME-D2",
    );

    let odd = stranger.path("src/odd.py");
    for (body, paths, why) in [
        (
            "Both.",
            &["src/cart.py", "src/ledger.py"][..],
            "different repositories",
        ),
        ("Either.", &["src/retry.py"], "several repositories"),
        ("Mind src/retry.py.", &[], "several repositories"),
        ("Theirs.", &[odd.as_str()], "not connected"),
        (&format!("Mind {odd}."), &[], "not connected"),
    ] {
        let refusal = client.refused("write", note("Unclear", body, paths));
        assert_holds(&refusal, why);
        assert_holds(&refusal, "project set to ACME or BETA");
    }
    assert_lacks(&client.ok("search", json!({"query": "unclear"})), "Unclear");
    let with = |name: &str, value: &str, paths: &[&str]| {
        let mut call = note(&format!("With {value}"), value, paths);
        call[name] = json!(value);
        call
    };
    assert_holds(
        &client.ok("write", with("project", "BETA", &["src/retry.py"])),
        "Stored BETA-D3",
    );
    assert_holds(
        &client.refused("write", with("project", "ACME", &[ledger.as_str()])),
        "another repository",
    );
    assert_holds(
        &client.refused("write", with("project", "OTHER", &[])),
        "touched no connected repository",
    );
    assert_holds(
        &client.ok("write", with("scope", "desk", &["src/retry.py"])),
        "personal layer",
    );
    assert_holds(
        &client.refused("edit", json!({"key": "ACME-D1", "paths": [ledger]})),
        "another repository",
    );

    let edited = client.ok(
        "edit",
        json!({"key": "BETA-D1", "paths": ["../beta/src/*.py"]}),
    );
    assert_holds(
        &client.ok("read", json!({"key": "BETA-D1"})),
        "Paths: src/*.py",
    );
    let undone = client.ok("undo", json!({"receipt": after("Receipt", &edited)}));
    assert_holds(&undone, "Restored BETA-D1");
}

#[test]
fn a_parent_folder_has_the_repositories_below_it() {
    let parent = Sandbox::new().plain_folder("work");
    for (folder, project) in [("shop", "ACME"), ("beta", "BETA")] {
        connect(
            &with_files(parent.second_checkout(&format!("work/{folder}")), folder),
            project,
        );
    }
    let mut client = Client::new(&parent);
    assert_holds(
        &client.refused("write", note("Tabs", "We indent with tabs.", &[])),
        "ACME or BETA",
    );
    assert_holds(
        &client.ok(
            "write",
            note("Backoff", "It doubles.", &["beta/src/retry.py"]),
        ),
        "Stored BETA-D1",
    );
    assert_holds(
        &client.ok("read", json!({"key": "BETA-D1"})),
        "Paths: src/retry.py",
    );
    let found = client.ok("search", json!({"query": "backoff"}));
    assert_holds(&found, "BETA-D1");
    assert_lacks(&found, "not connected");
    assert_eq!(Local::open(parent.host()).unwrap().connected(), None);
}
