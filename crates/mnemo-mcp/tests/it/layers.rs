//! Desk, project and area: where a write lands, who sees it, and the `MEMORY.md` line.

use std::io;
use std::sync::Arc;

use mnemo_testkit::{Sandbox, json};

use crate::client::{
    Client, after, assert_holds, assert_lacks, configure, connect, connected, serve,
};

#[test]
fn a_write_lands_in_the_area_else_the_project_else_the_desk() {
    let sandbox = Sandbox::new();
    sandbox.write_json(
        ".mnemo.json",
        &json!({"project": "ACME", "areas": {"billing": "services/billing"}}),
    );
    let mut client = Client::new(&sandbox);
    client.ok("write", json!({"title": "Before", "body": "One."}));
    client.refused(
        "write",
        json!({"title": "Shared", "body": "Two.", "scope": "project"}),
    );
    client.refused("read", json!({"key": "ACME-D1"}));
    connect(&sandbox, "ACME");
    client.ok("write", json!({"title": "After", "body": "Three."}));

    sandbox.write("services/billing/README", "");
    let mut billing = Client::new(
        &sandbox
            .clone()
            .with_var("CLAUDE_PROJECT_DIR", sandbox.path("services/billing")),
    );
    billing.ok("write", json!({"title": "Invoices", "body": "Four."}));
    billing.ok(
        "write",
        json!({"title": "Everywhere", "body": "Five.", "scope": "project"}),
    );
    billing.ok(
        "write",
        json!({"title": "Role", "body": "Six.", "type": "user", "scope": "project"}),
    );
    insta::assert_snapshot!(client.transcript() + &billing.transcript());
}

#[test]
fn each_layer_is_seen_by_its_own_chats() {
    let sandbox = connected();
    let other = sandbox.second_checkout("gadgets");
    connect(&other, "OTHER");
    let mut billing = Client::in_area(&sandbox, "billing");
    let layers = ["desk", "project", "area"];
    for scope in layers {
        billing.ok(
            "write",
            json!({"title": format!("Pump-{scope}"), "body": "Water.", "scope": scope}),
        );
    }
    for (mut client, seen) in [
        (billing, 3),
        (Client::in_area(&sandbox, "mail"), 2),
        (Client::new(&sandbox), 2),
        (Client::new(&other), 1),
    ] {
        let (hits, brief) = (
            client.ok("search", json!({"query": "water"})),
            client.ok("brief", json!({})),
        );
        for (at, scope) in layers.into_iter().enumerate() {
            let title = format!("Pump-{scope}");
            assert_eq!(
                (hits.contains(&title), brief.contains(&title)),
                (at < seen, at < seen),
                "{hits}\n{brief}"
            );
            if at >= seen {
                client.refused("read", json!({"key": title}));
                client.refused("delete", json!({"key": title}));
            }
        }
    }
}

#[test]
fn edit_and_delete_look_in_the_area_then_the_project_then_the_desk() {
    for has_memory_dir in [false, true] {
        let sandbox = connected();
        if has_memory_dir {
            configure(&sandbox, "memory_dir");
        }
        let mut client = Client::in_area(&sandbox, "billing");
        for scope in ["desk", "project", "area"] {
            client.ok(
                "write",
                json!({"title": "Pump", "name": "pump.md", "body": format!("In the {scope}."), "scope": scope}),
            );
        }
        for scope in ["desk", "project", "area"] {
            let edited = client.ok(
                "edit",
                json!({"key": "pump.md", "scope": scope, "old_text": scope, "new_text": "shed"}),
            );
            let layer = scope.replace("desk", "personal");
            assert_holds(&edited, &format!("({layer} layer"));
        }
        for layer in ["(area layer", "(project layer", "(personal layer"] {
            assert_holds(
                &client.ok(
                    "edit",
                    json!({"key": "pump.md", "old_text": "shed", "new_text": "barn"}),
                ),
                layer,
            );
            assert_holds(&client.ok("delete", json!({"key": "pump.md"})), layer);
        }
    }
}

#[test]
fn a_memory_dir_is_the_desk_and_keeps_its_lines() {
    let sandbox = connected();
    let listing = configure(&sandbox, "memory_dir").join("MEMORY.md");
    let mut client = Client::in_area(&sandbox, "billing");
    client.ok(
        "write",
        json!({"title": "Pump", "body": "It runs at dawn.", "description": "When it runs"}),
    );
    let line = "- [pump.md](pump.md) — When it runs\n";
    assert_eq!(sandbox.read(&listing), line);

    let own = "# Mine\n- [The valve](valve.md)\n";
    sandbox.write(&listing, [own, line].concat());
    client.ok("write", json!({"title": "Valve", "body": "Turn it left."}));
    client.ok(
        "write",
        json!({"title": "Mail", "body": "Hourly.", "scope": "project"}),
    );
    client.ok(
        "write",
        json!({"title": "Invoices", "body": "Monthly.", "scope": "area"}),
    );
    client.ok("read", json!({"key": "MEMORY.md"}));
    client.ok("delete", json!({"key": "pump.md"}));
    assert_eq!(sandbox.read(&listing), [own, line].concat());
    assert_lacks(&Client::new(&sandbox).ok("brief", json!({})), "pump.md");

    client.refused(
        "edit",
        json!({"key": "MEMORY.md", "scope": "project", "old_text": line, "new_text": ""}),
    );
    client.refused(
        "edit",
        json!({"key": "MEMORY.md", "old_text": "absent", "new_text": ""}),
    );
    client.ok(
        "edit",
        json!({"key": "MEMORY.md", "old_text": line, "new_text": ""}),
    );
    assert_eq!(sandbox.read(&listing), own);
    let earlier = listing.with_file_name(".mnemo-wiki/set-aside/1-MEMORY.md");
    assert_eq!(sandbox.read(earlier), [own, line].concat());
    insta::assert_snapshot!(client.transcript());
}

#[test]
fn the_brief_has_the_first_200_lines_of_the_desks_index() {
    let sandbox = connected();
    let lines: String = (1..=230)
        .map(|number| format!("Fact {number}.\n"))
        .collect();
    sandbox.write(configure(&sandbox, "memory_dir").join("MEMORY.md"), lines);
    let mut client = Client::new(&sandbox);
    let brief = client.ok("brief", json!({}));
    assert_holds(&brief, "Fact 200.");
    assert_lacks(&brief, "Fact 201.");
    assert_holds(&brief, "the other 30");
    assert_holds(&client.ok("read", json!({"key": "MEMORY.md"})), "Fact 230.");
}

#[test]
fn mnemo_keeps_its_own_indexes_true() {
    let sandbox = connected();
    let mut client = Client::in_area(&sandbox, "billing");
    for (scope, folder) in [
        ("desk", "desk"),
        ("project", "memory-projects/ACME"),
        ("area", "memory-projects/ACME/areas/billing"),
    ] {
        let listing = sandbox.data_dir().join(folder).join("MEMORY.md");
        let key = after(
            "Stored",
            &client.ok(
                "write",
                json!({"title": scope, "body": "Text.", "scope": scope}),
            ),
        );
        assert_holds(
            &sandbox.read(&listing),
            &format!("[{scope}.md]({scope}.md)"),
        );
        assert_lacks(&client.ok("delete", json!({"key": key})), "MEMORY.md");
        assert_lacks(&sandbox.read(&listing), scope);
    }
}

#[test]
fn project_memory_dir_moves_the_root_and_names_what_is_left() {
    let sandbox = connected();
    Client::new(&sandbox).ok("write", json!({"title": "Old", "body": "Left behind."}));
    let root = configure(&sandbox, "project_memory_dir");
    Client::in_area(&sandbox, "billing").ok("write", json!({"title": "New", "body": "Moved on."}));
    assert_holds(
        &sandbox.read(root.join("ACME/areas/billing/new.md")),
        "Moved on.",
    );

    let log = sandbox.root().join("log");
    let file = Arc::new(std::fs::File::create(&log).unwrap());
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::WARN)
        .with_writer(file)
        .finish();
    tracing::subscriber::with_default(subscriber, || {
        serve(sandbox.host(), io::empty(), io::sink())
    })
    .unwrap();
    let log = sandbox.scrub(&sandbox.read(log));
    assert_eq!(log.lines().count(), 1, "{log}");
    assert_holds(&log, "memory-projects/ACME/old.md");
    assert_holds(
        &sandbox.read(sandbox.data_dir().join("memory-projects/ACME/old.md")),
        "Left behind.",
    );
}
