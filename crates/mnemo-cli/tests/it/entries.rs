//! Writing, finding and undoing entries.

use mnemo_testkit::{Json, Sandbox};

use crate::cli::{Cli, connected, declared, sorted};

fn become_bo(sandbox: &Sandbox) {
    sandbox.git(["config", "user.name", "Bo Tester"]);
    sandbox.git(["config", "user.email", "bo@example.com"]);
}

fn body(sandbox: &Sandbox, entry: &str) -> String {
    sandbox.json(&format!("knowledge show {entry}"))["body"]
        .text()
        .to_owned()
}

#[test]
fn a_write_lands_by_its_type_and_scope() {
    let sandbox = declared();
    for (flags, key, layer, form) in [
        ("--title One", "ACME-D1", "project", "source"),
        (
            "--title Two --type feedback",
            "ACME-D2",
            "project",
            "section",
        ),
        ("--title Three --type user", "ME-D1", "desk", "page"),
        ("--title Four --scope desk", "ME-D2", "desk", "page"),
    ] {
        let written = sandbox
            .mnemo("knowledge add --json")
            .words(flags)
            .stdin(flags)
            .ok()
            .json();
        assert_eq!(
            ["key", "layer", "form"].map(|field| written[field].text()),
            [key, layer, form]
        );
        assert!(sandbox.read(written["path"].text()).contains(flags));
    }
    let agreements = sandbox.json("knowledge show 'Working agreements'");
    assert_eq!(agreements["sections"].column("title"), ["Two"]);
}

#[test]
fn list_filters_by_space_type_author_and_date() {
    let sandbox = connected();
    become_bo(&sandbox);
    sandbox.add("Cache", "Warmed at six.");
    for (flags, keys) in [
        (
            "",
            &["ACME-D4", "ME-D1", "ACME-D3", "ACME-D2", "ACME-D1"][..],
        ),
        ("--limit 2", &["ACME-D4", "ME-D1"]),
        ("--space personal", &["ME-D1"]),
        ("--type project", &["ACME-D4", "ACME-D2"]),
        ("--form section", &["ACME-D1"]),
        ("--author bo@example.com", &["ACME-D4"]),
        ("--author Ada --type project", &["ACME-D2"]),
        (
            "--since 2025-02-15 --until 2025-03-15",
            &["ACME-D3", "ACME-D2"],
        ),
    ] {
        let listed = sandbox.json(&format!("knowledge list {flags}"));
        assert_eq!(listed["entries"].column("key"), keys, "{flags}");
    }
}

#[test]
fn a_hit_says_where_it_is_from() {
    let sandbox = connected();
    let found = sandbox.json("knowledge search freeze");
    let hit = found["hits"].only("key", "ACME-D2");
    let fields = ["title", "space", "sourceFile"].map(|field| hit[field].text());
    assert_eq!(
        fields,
        ["Release window", "project", "project_release_window.md"]
    );
    assert!(hit["snippet"].text().contains("Freeze at noon"));
    assert!(sandbox.search("build").len() > 1);
    assert_eq!(sandbox.search("build --limit 1").len(), 1);
}

#[test]
fn an_edit_is_a_revision_that_search_and_history_show() {
    let sandbox = declared();
    let added = sandbox.add("Cache", "Warmed at dawn.");
    become_bo(&sandbox);
    sandbox
        .mnemo("knowledge edit cache")
        .stdin("Warmed at dusk.")
        .ok();

    assert_eq!(sandbox.search("dusk"), ["ACME-D1"]);
    assert!(sandbox.search("dawn").is_empty());
    let history = sandbox.json("knowledge history ACME-D1");
    let revisions = history["revisions"].items().iter();
    let told: Vec<_> = revisions
        .map(|at| (at["change"]["actor"].text(), at["entry"]["body"].text()))
        .collect();
    assert_eq!(
        told,
        [
            ("Bo Tester <bo@example.com>", "Warmed at dusk."),
            ("Ada Tester <ada@example.com>", "Warmed at dawn.")
        ]
    );

    sandbox
        .mnemo("knowledge edit cache --body Stale. --revision")
        .arg(added["revision"].text())
        .exits(1);
    assert_eq!(body(&sandbox, "cache"), "Warmed at dusk.");
}

#[test]
fn undo_is_refused_when_the_entry_has_changed() {
    let sandbox = connected();
    let receipts = sandbox.json("knowledge receipts");
    let (import, _) = receipts["receipts"][0]["receipt"]
        .text()
        .split_once('-')
        .unwrap();
    become_bo(&sandbox);
    let edited = sandbox.json("knowledge edit ACME-D2 --replace noon dusk");
    let before = sandbox.export();

    let refusal = sandbox.mnemo("knowledge undo").arg(import).exits(1);
    assert!(
        refusal.mentions("Bo Tester") && refusal.mentions(&edited["revision"].text()[..8]),
        "{refusal}"
    );
    assert_eq!(sandbox.export(), before);

    sandbox
        .mnemo("knowledge undo --skip-changed")
        .arg(import)
        .exits(1);
    assert_eq!(sandbox.export().column("key"), ["ACME-D2"]);
}

#[test]
fn sharing_an_entry_leaves_its_history_behind() {
    let sandbox = declared();
    sandbox
        .mnemo("knowledge add --title Cache --scope desk --body 'Blame the quokka.'")
        .ok();
    sandbox
        .mnemo("knowledge edit ME-D1 --body 'Warmed at six.'")
        .ok();
    sandbox.mnemo("knowledge move ME-D1 --to project").ok();
    assert_eq!(body(&sandbox, "ACME-D1"), "Warmed at six.");
    assert!(
        sandbox
            .files_holding(sandbox.wiki_dir(), "quokka")
            .is_empty()
    );
}

#[test]
fn the_audit_log_has_every_write_newest_first() {
    let sandbox = declared();
    let added = sandbox.add("Cache", "Warmed at dawn.");
    become_bo(&sandbox);
    let edited = sandbox.json("knowledge edit ACME-D1 --body Dusk.");
    let undone = sandbox.json(&format!("knowledge undo {}", edited["receipt"].text()));
    assert_eq!(body(&sandbox, "ACME-D1"), "Warmed at dawn.");

    let audit = sandbox.json("knowledge audit");
    assert_eq!(
        audit["entries"].column("action"),
        ["knowledge.undo", "knowledge.edit", "knowledge.add"]
    );
    let codes = [&undone, &edited, &added].map(|write| write["receipt"].text());
    for (flags, expected) in [
        ("", &codes[..]),
        ("--author ada", &codes[2..]),
        ("--action knowledge.edit", &codes[1..2]),
        ("--limit 1", &codes[..1]),
    ] {
        let listed = sandbox.json(&format!("knowledge receipts {flags}"));
        assert_eq!(listed["receipts"].column("receipt"), expected, "{flags}");
    }
}

#[test]
fn writers_at_once_all_land_under_their_own_keys() {
    let sandbox = &declared();
    std::thread::scope(|scope| {
        for n in 1..=6 {
            scope.spawn(move || sandbox.add(&format!("Fact {n}"), &format!("Number {n}.")));
        }
    });
    let keys: Vec<_> = (1..=6).map(|n| format!("ACME-D{n}")).collect();
    assert_eq!(sorted(&sandbox.export(), "key"), keys);
}

#[test]
fn a_body_over_the_limit_is_refused() {
    let sandbox = declared();
    let output = sandbox
        .mnemo("knowledge add --title Huge")
        .stdin(vec![b'x'; (16 << 20) + 1])
        .exits(1);
    assert!(output.stderr.contains("16 MiB"), "{output}");
}
