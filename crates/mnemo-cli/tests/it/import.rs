//! What a first import makes of each file.

use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

use insta::assert_snapshot;
use mnemo_testkit::{Json, Sandbox, Transcript, fixture, json};

use crate::cli::{Cli, connected, declared, sorted, with_memory};

#[test]
fn every_shape_lands_as_labelled() {
    let expected = Sandbox::new().read_json(fixture("memory-shapes/expected.json"));
    let expected = expected.as_object().unwrap();
    let mut checked = 0;
    for folder in ["folder", "only-index"] {
        let sandbox = Sandbox::new();
        sandbox.copy_fixture(&format!("memory-shapes/{folder}"), sandbox.memory_dir());
        let (report, entries) = (sandbox.import(""), sandbox.export());
        for line in report["entries"].items() {
            let file = line["file"].text();
            let label = &expected[&format!("{folder}/{file}")];
            let why = format!("{file}: {}", label["why"]);
            for field in ["status", "form", "space", "title"] {
                assert_eq!(line[field], label[field], "{field} of {why}");
            }
            if label["status"] == "imported" {
                let entry = entries.only("sourceFile", file);
                for field in ["form", "space", "title", "description"] {
                    assert_eq!(entry[field], label[field], "exported {field} of {why}");
                }
                let body = entry["body"].text();
                assert!(
                    body.starts_with(label["description"].as_str().unwrap_or_default()),
                    "{why}"
                );
                assert!(body.lines().last().unwrap().starts_with("ref lm-"), "{why}");
                assert_eq!(entry["key"], line["key"], "{why}");
            }
            checked += 1;
        }
        assert_eq!(report["counts"]["imported"], entries.items().len());
    }
    assert_eq!(checked, expected.len());
}

#[test]
fn json_report() {
    let sandbox = declared();
    sandbox.remember("MEMORY.md", "- [Cache](project_cache.md)\n");
    sandbox.remember("project_cache.md", "The cache is warmed at six.\n");
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(sandbox.mnemo("knowledge import-local --keep --json"));
    assert_snapshot!(transcript);
}

#[test]
fn files_that_are_skipped_or_doubtful() {
    let sandbox = declared();
    sandbox.remember(".hidden.md", "Not listed at all.\n");
    sandbox.remember("diagram.png", b"\x89PNG");
    sandbox.remember("drafts/project_deep.md", "Not at the top level.\n");
    sandbox.remember("empty.md", "\n");
    sandbox.remember("latin1.md", b"caf\xe9 au lait\n");
    sandbox.remember(
        "project_disagrees.md",
        "---\ntype: feedback\n---\nRinse first.\n",
    );
    sandbox.remember("project_open.md", "Shown.\n<private>Never closed.\n");
    sandbox.remember("project_private.md", "<private>All of it.</private>\n");
    sandbox.remember("project_stray.md", "Was this private?\n</private>\n");
    sandbox.remember("scratch.md", "Excluded.\n");
    sandbox.remember("user_role.md", "Maintains the compiler.\n");
    let huge = File::create(sandbox.memory_dir().join("project_huge.md")).unwrap();
    huge.set_len((16 << 20) + 1).unwrap();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(sandbox.mnemo(
        "knowledge import-local --keep --exclude scratch.md --share user_* --personal typo*",
    ));
    assert_snapshot!(transcript);
}

#[test]
fn every_encoding_is_read_as_the_clean_file() {
    let clean =
        "---\nname: Crème brûlée\ndescription: Dessert\ntype: project\n---\n\nTorch it.\nServe.\n";
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}")
            .encode_utf16()
            .flat_map(order)
            .collect()
    };
    let files: [(&str, Vec<u8>); 8] = [
        ("clean.md", clean.into()),
        ("bom.md", format!("\u{feff}{clean}").into()),
        ("crlf.md", clean.replace('\n', "\r\n").into()),
        ("blank.md", format!("\n\n{clean}").into()),
        ("upper.MD", clean.into()),
        ("long.markdown", clean.into()),
        ("little.md", utf16(u16::to_le_bytes)),
        ("big.md", utf16(u16::to_be_bytes)),
    ];
    let sandbox = Sandbox::new();
    for (file, bytes) in &files {
        sandbox.remember(file, bytes);
    }
    sandbox.import("");
    let entries = sandbox.export();
    for (file, _) in files {
        let entry = entries.only("sourceFile", file);
        assert_eq!(
            (entry["title"].text(), entry["space"].text()),
            ("Crème brûlée", "project"),
            "{file}"
        );
        assert!(
            entry["body"]
                .text()
                .starts_with("Dessert\n\nTorch it.\nServe.\n\nref lm-"),
            "{entry:#}"
        );
    }
}

#[test]
fn user_in_the_name_or_the_frontmatter_is_never_shared() {
    let sandbox = Sandbox::new();
    sandbox.remember("USER_role.md", "---\ntype: project\n---\nOne.\n");
    sandbox.remember(
        "project_habits.md",
        "---\nmetadata:\n  type: User\n---\nTwo.\n",
    );
    sandbox.remember("scratch.md", "Three.\n");
    let report = sandbox.import("--share *");
    assert_eq!(
        report["entries"].column("space"),
        ["personal", "personal", "project"]
    );
}

#[test]
fn a_long_file_is_split_at_line_ends_and_superseded_whole() {
    let sandbox = Sandbox::new();
    let lines: Vec<_> = (0..3000)
        .map(|n| format!("Row {n} of the greenhouse 温室 log."))
        .collect();
    sandbox.remember("project_log.md", lines.join("\n"));

    let report = sandbox.import("");

    let titles = [
        "Log (part 1 of 3)",
        "Log (part 2 of 3)",
        "Log (part 3 of 3)",
    ];
    assert_eq!(report["entries"].column("title"), titles);
    let entries = sandbox.export();
    let bodies = titles.map(|title| entries.only("title", title)["body"].text());
    assert!(bodies.iter().all(|body| body.len() <= 45_000));
    let texts = bodies.map(|body| body.rsplit_once("\n\nref lm-").unwrap().0);
    assert_eq!(texts.join("\n"), lines.join("\n"));

    sandbox.remember("project_log.md", "x".repeat(45_000));
    sandbox.import("");
    assert_eq!(sandbox.export().column("title"), ["Log"]);
}

#[test]
fn links_resolve_by_stem_name_and_sibling() {
    let sandbox = declared();
    sandbox.copy_fixture("memory-shapes/folder", sandbox.memory_dir());
    sandbox.import("");
    let shown = sandbox.json("knowledge show Links");
    let leads_to = |target| &shown["linksTo"].only("target", target)["entry"]["sourceFile"];
    assert_eq!(leads_to("pump-schedule"), "pump-schedule.md");
    assert_eq!(leads_to("valve-map"), "reference_valves.md");
    assert_eq!(leads_to("frost-alarm"), "project_frost_alarm.md");
    assert_eq!(leads_to("project_colon.md"), "project_colon.md");
    for personal_or_missing in ["allotment-owner", "debugging.md", "never-written"] {
        assert!(
            leads_to(personal_or_missing).is_null(),
            "{personal_or_missing}"
        );
    }
    assert_eq!(
        sandbox.json("knowledge show Frost")["backlinks"].column("title"),
        ["Links"]
    );
}

#[test]
fn the_teams_files_hold_nothing_personal() {
    let sandbox = connected();
    let personal = sandbox.json("knowledge show ME-D1");
    assert_eq!(personal["backlinks"], json!([]));
    assert!(
        sandbox.json("knowledge show ACME-D2")["body"]
            .text()
            .contains("[[user_role]]")
    );
    let machine = sandbox.root().file_name().unwrap();
    for text in [
        "Night owl",
        "\"ME-D1",
        " ME-D1",
        "terse",
        personal["id"].text(),
        machine,
    ] {
        let holding = sandbox.files_holding(sandbox.wiki_dir(), text);
        assert!(holding.is_empty(), "{text} is in {holding:?}");
    }
}

#[test]
fn a_personal_entry_links_to_the_team() {
    let sandbox = with_memory();
    sandbox.remember("scratch.md", "Read [the logs](reference_ci_logs.md).\n");
    sandbox.import("");
    let shown = sandbox.json("knowledge show scratch --project ACME");
    assert_eq!(shown["linksTo"][0]["entry"]["key"], "ACME-D3");
}

#[test]
fn an_entry_keeps_where_and_when_it_came_from() {
    let sandbox = with_memory();
    let undated = sandbox.remember("project_old.md", "From long ago.\n");
    let saved = UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    File::options()
        .write(true)
        .open(undated)
        .unwrap()
        .set_modified(saved)
        .unwrap();
    sandbox.import("");

    let entries = sandbox.export();
    assert_eq!(
        entries.only("title", "Old")["updated"],
        "2001-09-09T01:46:40.000Z"
    );
    let entry = entries.only("title", "CI logs");
    assert_eq!(entry["updated"], "2025-03-15T10:00:00.000Z");
    assert_eq!(entry["author"], "Ada Tester <ada@example.com>");
    assert_eq!(entry["source"]["file"], "reference_ci_logs.md");
    assert!(
        entry["source"]["frontmatter"]
            .text()
            .starts_with("name: CI logs\n")
    );
    assert_eq!(
        entry["source"]["indexLine"],
        "- [CI logs](reference_ci_logs.md) — Where the build logs are"
    );
}

#[test]
fn two_machines_make_the_same_entry_of_one_file() {
    let [one, other] = [connected(), connected()].map(|sandbox| sorted(&sandbox.export(), "id"));
    assert_eq!(one.len(), 4);
    assert_eq!(one, other);
}

#[cfg(unix)]
#[test]
fn an_unreadable_file_fails_alone() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = declared();
    sandbox.remember("project_cache.md", "The cache is warmed at six.\n");
    let locked = sandbox.remember("project_locked.md", "Out of reach.\n");
    std::fs::set_permissions(locked, PermissionsExt::from_mode(0o000)).unwrap();
    let mnemo = sandbox.unprivileged(env!("CARGO_BIN_EXE_mnemo-cli"));
    let mut transcript = Transcript::new(&sandbox);
    transcript.record(&mnemo.words("knowledge import-local --keep").exits(1));
    assert_snapshot!(transcript);
}
