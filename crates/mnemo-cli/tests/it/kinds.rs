//! Every entry has a kind, and `--kind` sets it and filters by it.

use mnemo_testkit::{Sandbox, json};

use crate::cli::{Cli, declared, sorted};

fn titles(sandbox: &Sandbox, kind: &str) -> Vec<String> {
    let listed = sandbox.json(&format!("knowledge list --kind {kind}"));
    sorted(&listed["entries"], "title")
}

#[test]
fn imports_adds_and_hand_written_pages_are_found_by_kind() {
    let sandbox = declared();
    sandbox.remember("project_queue.md", "We chose the database queue.");
    let planned = &sandbox.import("--dry-run")["entries"][0];
    assert_eq!(
        json!([planned["kind"], planned["kindReason"]]),
        json!(["decision", "type project, and it says \"chose\""])
    );
    sandbox.import("");
    sandbox.add("Stall", "The root cause was a full queue.");
    sandbox.write(
        sandbox.wiki_dir().join("hand.md"),
        "# Hand\n\nWe decided on one queue.\n",
    );
    assert_eq!(titles(&sandbox, "decision"), ["Hand", "Queue"]);
    assert_eq!(sandbox.search("queue --kind discovery"), ["ACME-D2"]);
    let exported = sandbox
        .mnemo("knowledge export --kind discovery")
        .ok()
        .json_lines();
    assert_eq!(sorted(&exported, "kind"), ["discovery"]);
    sandbox.mnemo("knowledge list --kind rumour").exits(2);
}

#[test]
fn the_kind_option_sets_it_on_add_and_edit() {
    let sandbox = declared();
    sandbox.json("knowledge add --title A --kind config --body 'We chose it.'");
    sandbox.add("B", "A note.");

    assert_eq!(titles(&sandbox, "config"), ["A"]);
    assert_eq!(titles(&sandbox, "manual"), ["B"]);
    sandbox.json("knowledge edit B --kind pattern");
    assert_eq!(titles(&sandbox, "pattern"), ["B"]);
}
