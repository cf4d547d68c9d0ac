//! Write, edit, delete and undo.

use mnemo_testkit::{json, secrets};

use crate::client::{Client, after, assert_holds, assert_lacks, connected};

#[test]
fn the_life_of_an_entry() {
    let mut client = Client::new(&connected());
    let stored = client.ok(
        "write",
        json!({"title": "Release window", "body": "We ship on Tuesdays.", "description": "When we ship"}),
    );
    let revision = after("Revision", &client.ok("read", json!({"key": "ACME-D1"})));
    client.ok(
        "edit",
        json!({"key": "ACME-D1", "old_text": "Tuesdays", "new_text": "Mondays"}),
    );
    client.refused(
        "edit",
        json!({"key": "ACME-D1", "body": "We never ship.", "revision": revision}),
    );
    client.refused("edit", json!({"key": "ACME-D1", "body": "We never ship."}));
    client.refused("undo", json!({"receipt": after("Receipt", &stored)}));
    let revision = after(
        "Revision",
        &client.ok("read", json!({"key": "release-window"})),
    );
    client.ok(
        "edit",
        json!({"key": "ACME-D1", "body": "We ship daily.", "revision": revision, "title": "Releases", "description": ""}),
    );
    client.ok("edit", json!({"key": "ACME-D1", "title": "Releases"}));
    let deleted = after("Receipt", &client.ok("delete", json!({"key": "ACME-D1"})));
    client.refused("read", json!({"key": "ACME-D1"}));
    client.ok("undo", json!({"receipt": deleted}));
    client.refused("undo", json!({"receipt": deleted}));
    client.ok("read", json!({"key": "ACME-D1"}));
    insta::assert_snapshot!(client.transcript());
}

#[test]
fn a_hand_edit_makes_an_edit_stale() {
    let sandbox = connected();
    let mut client = Client::new(&sandbox);
    let revision = after(
        "Revision",
        &client.ok(
            "write",
            json!({"title": "Pump", "body": "It runs at dawn."}),
        ),
    );
    let page = sandbox.data_dir().join("memory-projects/ACME/pump.md");
    sandbox.write(&page, sandbox.read(&page).replace("dawn", "midnight"));
    let refusal = client.refused(
        "edit",
        json!({"key": "pump", "body": "It is off.", "revision": revision}),
    );
    assert_holds(&refusal, "has changed since");
    assert_holds(&sandbox.read(&page), "midnight");
}

#[test]
fn repeats_and_near_duplicates() {
    let mut client = Client::new(&connected());
    let body = "The staging database is restored from the nightly snapshot every Monday morning.";
    client.ok(
        "write",
        json!({"title": "Staging database restore", "body": body}),
    );
    assert_holds(
        &client.ok(
            "write",
            json!({"title": "Staging database restore", "body": format!("{body}\n")}),
        ),
        "Nothing was stored",
    );
    let similar = client.ok(
        "write",
        json!({"title": "Restore of the staging database", "body": body.replace("morning", "at six")}),
    );
    assert_holds(&similar, "ACME-D1");
    client.ok("undo", json!({"receipt": after("Receipt", &similar)}));
    client.ok(
        "write",
        json!({"title": "Pump", "body": "It runs at dawn.", "scope": "desk"}),
    );
    assert_holds(
        &client.ok(
            "write",
            json!({"title": "Pump", "body": "It runs at dawn."}),
        ),
        "Stored ACME-",
    );
    client.ok(
        "write",
        json!({"title": "Valve", "body": "Turn it left.", "name": "pump"}),
    );
    insta::assert_snapshot!(client.transcript());
}

#[test]
fn synonyms_are_understood() {
    let sandbox = connected();
    let mut client = Client::new(&sandbox);
    client.ok(
        "write",
        json!({"file": "pump_times.md", "content": "It runs at dawn.", "scope": "", "type": null, "agent": "gardener"}),
    );
    assert_holds(
        &sandbox.read(
            sandbox
                .data_dir()
                .join("memory-projects/ACME/pump_times.md"),
        ),
        "gardener",
    );
    let edited = client.ok(
        "edit",
        json!({"name": "pump_times.md", "old_string": "dawn", "newString": "dusk"}),
    );
    assert_holds(&client.ok("read", json!({"id": "acme-d1"})), "at dusk");
    client.ok("undo", json!({"code": after("Receipt", &edited)}));
    assert_holds(&client.ok("read", json!({"file": "Pump times"})), "at dawn");
    assert_holds(
        &client.ok(
            "search",
            json!({"text": "pump", "limit": "3", "allAreas": "true"}),
        ),
        "ACME-D1",
    );
}

#[test]
fn refusals_give_cause_and_fix() {
    let mut client = Client::new(&connected());
    client.ok(
        "write",
        json!({"title": "Pump", "body": "On, off, on, off."}),
    );
    for (tool, arguments) in [
        ("write", json!({"body": "b"})),
        ("write", json!({"title": "t", "body": "b", "private": true})),
        ("write", json!({"title": "t", "body": "b", "content": "c"})),
        ("write", json!({"title": "t", "body": ["b"]})),
        ("write", json!({"title": "t", "body": "b", "type": "fact"})),
        ("write", json!({"title": "t", "body": "b", "scope": "area"})),
        (
            "write",
            json!({"title": "t", "body": "b", "name": "MEMORY.md"}),
        ),
        ("write", json!({"title": "t", "body": "b</private>"})),
        (
            "write",
            json!({"title": "t", "body": "<private>b</private>"}),
        ),
        ("edit", json!({"key": "pump"})),
        ("edit", json!({"key": "pump", "old_text": "off"})),
        (
            "edit",
            json!({"key": "pump", "old_text": "off", "new_text": "out"}),
        ),
        (
            "edit",
            json!({"key": "pump", "old_text": "On", "body": "b"}),
        ),
        (
            "edit",
            json!({"key": "pump", "body": "b", "revision": "latest"}),
        ),
        ("delete", json!({"key": "Working agreements"})),
        ("delete", json!({"key": "MEMORY.md"})),
        ("delete", json!({"key": "valve"})),
        ("delete", json!({"key": "pump", "scope": "desk"})),
        ("undo", json!({"receipt": "last"})),
        ("undo", json!({"receipt": "0123456789ab"})),
        ("read", json!({"key": "pump", "offset": 900})),
        ("read", json!({"key": "pump", "section": "Valves"})),
        ("search", json!({"query": "pump", "limit": -1})),
        ("brief", json!({"part": 9})),
    ] {
        assert_lacks(&client.refused(tool, arguments), "mnemo-cli");
    }
    insta::assert_snapshot!(client.transcript());
}

#[test]
fn a_secret_is_neither_stored_nor_echoed() {
    let sandbox = connected();
    let mut client = Client::new(&sandbox);
    client.ok(
        "write",
        json!({"title": "Pump", "body": "It runs at dawn."}),
    );
    let secret = secrets::github_token();
    let mut calls = vec![
        ("write", json!({"name": secret, "body": "b"})),
        ("write", json!({secret.clone(): "t"})),
        (
            "edit",
            json!({"key": "pump", "old_text": "dawn", "new_text": secret}),
        ),
        (
            "edit",
            json!({"key": "pump", "title": "t", "revision": secret}),
        ),
        ("read", json!({"key": secret})),
        ("read", json!({"key": "pump", "section": secret})),
        ("undo", json!({"receipt": secret})),
    ];
    for field in [
        "title",
        "body",
        "description",
        "name",
        "agent",
        "type",
        "scope",
    ] {
        let mut arguments = json!({"title": "t", "body": "b"});
        arguments[field] = secret.clone().into();
        calls.push(("write", arguments));
    }
    let telling = &secret[8..20];
    for (tool, arguments) in calls {
        assert_lacks(
            &client.refused(tool, arguments).to_lowercase(),
            &telling.to_lowercase(),
        );
    }
    let stored = client.ok(
        "write",
        json!({"title": "Token", "body": format!("In the vault. <private>{secret}</private>")}),
    );
    assert_holds(&stored, "<private> was left out");
    assert_eq!(sandbox.files_holding(sandbox.root(), telling), [""; 0]);
}

#[test]
fn no_name_escapes_its_layer() {
    let sandbox = connected();
    let mut client = Client::new(&sandbox);
    client.ok(
        "write",
        json!({"title": "Pump", "body": "It runs at dawn.", "scope": "desk"}),
    );
    let absolute = sandbox.data_dir().join("desk/pump.md");
    let before = sandbox.read(&absolute);
    for name in [
        "../x",
        "../../desk/pump.md",
        r"..\..\desk\pump.md",
        "areas/billing/x",
        absolute.as_str(),
    ] {
        client.refused(
            "write",
            json!({"title": "t", "body": "escaped", "name": name}),
        );
        client.refused("read", json!({"key": name, "scope": "project"}));
        client.refused(
            "edit",
            json!({"key": name, "scope": "project", "title": "escaped"}),
        );
        client.refused("delete", json!({"key": name, "scope": "project"}));
    }
    assert_eq!(sandbox.read(&absolute), before);
    assert_eq!(sandbox.files_holding(sandbox.root(), "escaped"), [""; 0]);
    let stored = client.ok(
        "write",
        json!({"title": "../../x", "body": "b", "agent": "../y"}),
    );
    assert_holds(&sandbox.scrub(&stored), "memory-projects/ACME/x.md");
}

#[test]
fn an_edit_may_quote_a_tag_as_it_was_shown() {
    let sandbox = connected();
    let mut client = Client::new(&sandbox);
    client.ok(
        "write",
        json!({"title": "Prompt", "body": "Starts with <system>."}),
    );
    let shown = after("Starts with", &client.ok("read", json!({"key": "prompt"})));
    assert_ne!(shown, "<system>");
    client.ok(
        "edit",
        json!({"key": "prompt", "old_text": shown, "new_text": format!("one {shown}")}),
    );
    let page = sandbox.read(sandbox.data_dir().join("memory-projects/ACME/prompt.md"));
    assert_holds(&page, "Starts with one <system>.");
}

#[test]
fn an_empty_value_removes_a_field_only_when_it_is_meant_and_the_result_says_what_it_did() {
    let mut client = Client::new(&connected());
    let fields = json!({"description": "Before sunrise", "paths": ["src/pump.rs"]});
    let with_key = |mut arguments: mnemo_testkit::Value| {
        arguments["key"] = "ACME-D1".into();
        arguments
    };
    client.ok(
        "write",
        json!({"title": "Pump", "body": "It runs at dawn."}),
    );
    let names = ["title", "body", "revision", "scope", "old_text"];
    for (at, name) in names.into_iter().enumerate() {
        client.ok("edit", with_key(fields.clone()));
        for empty in [json!([]), json!(""), json!([" "]), json!("[]")] {
            client.refused("edit", with_key(json!({name: "", "paths": empty})));
        }
        client.refused("edit", with_key(json!({name: "", "description": " "})));
        let mut filled = json!({"title": format!("Pump {at}"), "paths": [], "description": ""});
        let result = client.ok("edit", with_key(filled.clone()));
        assert_holds(&result, "keeps its description");
        assert_holds(&result, "keeps its paths");
        filled["description"] = "Before sunrise".into();
        filled[name] = "".into();
        assert_holds(&client.ok("edit", with_key(filled)), "keeps its paths");
        // Each has something to remove, so the calls above have erased nothing.
        for field in ["paths", "description"] {
            let result = client.ok("edit", with_key(json!({field: ""})));
            assert_holds(&result, &format!("removed the entry's {field}"));
        }
    }
}

#[test]
fn a_chat_is_told_when_an_older_page_that_was_put_back_is_replaced() {
    let sandbox = connected();
    let mut client = Client::new(&sandbox);
    client.ok("write", json!({"title": "Pump", "body": "At dawn."}));
    let page = sandbox.data_dir().join("memory-projects/ACME/pump.md");
    let backup = sandbox.read(&page);
    client.ok(
        "edit",
        json!({"key": "pump", "old_text": "dawn", "new_text": "dusk"}),
    );
    sandbox.write(&page, backup);
    let mut read = || client.ok("read", json!({"key": "pump"}));
    assert_holds(&read(), "the file is kept in .mnemo-wiki/set-aside");
    assert!(!read().contains("set-aside"));
}
