//! What a first import makes of each file.

use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

use mnemo_testkit::{Json, Sandbox, fixture};

use crate::rig::{Rig, share};

#[test]
fn every_shape_lands_as_labelled() {
    let expected = Sandbox::new().read_json(fixture("memory-shapes/expected.json"));
    let expected = expected.as_object().unwrap();
    let mut checked = 0;
    for folder in ["folder", "only-index"] {
        let rig = Rig::new();
        rig.sandbox
            .copy_fixture(&format!("memory-shapes/{folder}"), rig.sandbox.memory_dir());
        let (report, entries) = (rig.import(), rig.export());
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
    let rig = Rig::new();
    for (file, bytes) in &files {
        rig.remember(file, bytes);
    }
    rig.import();
    let entries = rig.export();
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
    let rig = Rig::new();
    rig.remember("USER_role.md", "---\ntype: project\n---\nOne.\n");
    rig.remember(
        "project_habits.md",
        "---\nmetadata:\n  type: User\n---\nTwo.\n",
    );
    rig.remember("scratch.md", "Three.\n");
    let report = rig.import_with(&share("*"));
    assert_eq!(
        report["entries"].column("space"),
        ["personal", "personal", "project"]
    );
}

#[test]
fn a_long_file_is_split_at_line_ends_and_superseded_whole() {
    let rig = Rig::new();
    let lines: Vec<_> = (0..3000)
        .map(|n| format!("Row {n} of the greenhouse 温室 log."))
        .collect();
    rig.remember("project_log.md", lines.join("\n"));

    let report = rig.import();

    let titles = [
        "Log (part 1 of 3)",
        "Log (part 2 of 3)",
        "Log (part 3 of 3)",
    ];
    assert_eq!(report["entries"].column("title"), titles);
    let entries = rig.export();
    let bodies = titles.map(|title| entries.only("title", title)["body"].text());
    assert!(bodies.iter().all(|body| body.len() <= 45_000));
    let texts = bodies.map(|body| body.rsplit_once("\n\nref lm-").unwrap().0);
    assert_eq!(texts.join("\n"), lines.join("\n"));

    rig.remember("project_log.md", "x".repeat(45_000));
    rig.import();
    assert_eq!(rig.export().column("title"), ["Log"]);
}

#[test]
fn links_resolve_by_stem_name_and_sibling() {
    let rig = Rig::new();
    rig.sandbox
        .copy_fixture("memory-shapes/folder", rig.sandbox.memory_dir());
    rig.import();
    let shown = rig.show("Links");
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
    assert_eq!(rig.show("Frost")["backlinks"].column("title"), ["Links"]);
}

#[test]
fn a_personal_entry_links_to_the_team() {
    let rig = Rig::with_notes();
    rig.remember("scratch.md", "Read [the logs](reference_ci_logs.md).\n");
    rig.import();
    let shown = rig.show("scratch");
    assert_eq!(shown["linksTo"][0]["entry"]["key"], "ACME-D3");
}

#[test]
fn an_entry_keeps_where_and_when_it_came_from() {
    let rig = Rig::with_notes();
    let undated = rig.sandbox.remember("project_old.md", "From long ago.\n");
    let saved = UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    File::options()
        .write(true)
        .open(undated)
        .unwrap()
        .set_modified(saved)
        .unwrap();
    rig.import();

    let entries = rig.export();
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
