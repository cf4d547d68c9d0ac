use super::title::make_title;
use proptest::prelude::*;

use super::*;
use crate::EntryType::{Feedback, Project, Reference, User};
use crate::listing::Listing;
use crate::text::decode;
use crate::text::tests::{awkward_text, seeded};

fn note(file_name: &str, fields: &str) -> Note {
    Note::parse(file_name, &format!("---\n{fields}\n---\n"))
}

#[test]
fn the_sample_folders_read_as_expected() {
    let root =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/memory-shapes");
    let read = |path: &str| decode(&std::fs::read(root.join(path)).unwrap()).unwrap();
    let expected: serde_json::Map<_, _> = serde_json::from_str(&read("expected.json")).unwrap();
    assert!(!expected.is_empty());
    for (path, expected) in expected {
        let (folder, file) = path.split_once('/').unwrap();
        let listing =
            |path: &str| Listing::parse(&read(path), &|name| root.join(folder).join(name).exists());
        if is_index(file) {
            let index = listing(&path);
            assert_eq!(
                index.knowledge().is_some(),
                expected["status"] == "imported",
                "{path}"
            );
            assert_eq!(index.title(), expected["title"].as_str(), "{path}");
            continue;
        }
        let (note, index) = (Note::parse(file, &read(&path)), listing("folder/MEMORY.md"));
        let link_text = index
            .get(file)
            .and_then(|listed| listed.link_text.as_deref());
        assert_eq!(expected["title"], note.title(link_text), "{path}");
        assert_eq!(
            note.description.as_deref(),
            expected["description"].as_str(),
            "{path}"
        );
        let form = match note.entry_type {
            Some(Project | Reference) => "source",
            Some(Feedback) => "section",
            _ => "page",
        };
        assert_eq!(expected["form"], form, "{path}");
    }
}

#[test]
fn user_wins_then_the_prefix_then_the_frontmatter() {
    for (file, fields, entry_type, said) in [
        ("USER_a.md", "type: project", Some(User), None),
        ("project_a.md", "metadata: {type: user}", Some(User), None),
        (
            "Project_a.md",
            "type: gotcha",
            Some(Project),
            Some("gotcha"),
        ),
        ("project_a.md", "type: PROJECT # why", Some(Project), None),
        (
            "a.md",
            "type: memory\nmetadata:\n  type: 'feedback'",
            Some(Feedback),
            None,
        ),
        ("project-a.md", "name: a", None, None),
    ] {
        let note = note(file, fields);
        assert_eq!(note.entry_type, entry_type, "{file} {fields}");
        assert_eq!(
            note.disagreement.map(|(_, said)| said).as_deref(),
            said,
            "{file} {fields}"
        );
    }
    assert_eq!(
        Note::parse("project_a.md", "---\nname: a\ntype: user\n\nNo fence.").entry_type,
        Some(User)
    );
}

#[test]
fn prose_before_a_late_fence_is_body() {
    let note = Note::parse(
        "a.md",
        "---\ntype: project\n\n# Plan\nSow early.\nWhy: frost\n\n---\nMore.",
    );
    assert_eq!(
        (note.entry_type, note.body.as_str()),
        (Some(Project), "# Plan\nSow early.\nWhy: frost\n\nMore.")
    );
}

#[test]
fn titles() {
    let slugged = note("project_b_c.md", "name: project-a-b");
    for file_name in ["project_b_c.md", "project_b_c", "memory/x.md", " "] {
        assert_eq!(slugged.title(Some(file_name)), "A b");
    }
    assert_eq!(
        slugged.title(Some("Rules for CLAUDE.md")),
        "Rules for CLAUDE.md"
    );
    assert_eq!(note("a.md", "name: Wi-Fi").title(Some("Other")), "Wi-Fi");
    assert_eq!(make_title("project_", Some(Project)), "Project");
    assert_eq!(make_title("user_élan", Some(Project)), "User élan");
    assert_eq!(make_title("__", None), "Untitled");
    assert!(slugged.is_empty() && !note("a.md", "name: Sow early").is_empty());
}

#[test]
fn file_names() {
    assert_eq!(
        ["a.b.MD", "a.Markdown", ".md", "a.mdx"].map(markdown_stem),
        [Some("a.b"), Some("a"), None, None]
    );
    assert!(
        ["MEMORY.md", "memory.MD", "MEMORY-old.markdown"]
            .into_iter()
            .all(is_index)
    );
    assert!(
        !["memory-leak.md", "Memory_layout.md", "MEMORY.txt"]
            .into_iter()
            .any(is_index)
    );
}

#[test]
fn stable_content_ignores_only_what_is_volatile() {
    let stable =
        |text: &str| Note::parse("a.md", &decode(text.as_bytes()).unwrap()).stable_content();
    for text in [
        "---\nname: a\nmetadata:\n  type: project\n---\nBody",
        "\u{feff}\r\n---\r\nname: a\r\nmetadata: \r\n  node_type: memory\r\n  type: project\r\n---\r\n\r\nBody\r\n\r\n",
        "---\nname: a\noriginSessionId: 1\nmetadata: {type: project, modified: 2026-01-02}\n---\nBody\n",
    ] {
        assert_eq!(stable(text), "---\nname: a\n  type: project\n---\nBody");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_rendered_note_reads_back(name in awkward_text(), description in awkward_text(), body in awkward_text()) {
        let (name, description) = (format!("{name}x"), format!("x{description}"));
        let modified = Timestamp::parse("2026-01-02T03:04:05.678Z");
        let note = Note::parse("a.md", &render(&name, Some(&description), Some(Feedback), modified, &body));
        prop_assert_eq!((note.name, note.description), (Some(name), Some(description)));
        prop_assert_eq!((note.entry_type, note.modified), (Some(Feedback), modified));
        prop_assert_eq!(note.body, trim_blank_lines(&body));
    }

    #[test]
    fn any_file_has_a_title(file_name in awkward_text(), text in awkward_text()) {
        let note = Note::parse(&file_name, &format!("---\n{text}"));
        let title = note.title(Some(&text));
        prop_assert!(!title.is_empty() && !title.contains('\n'));
        prop_assert!(note.stable_content().ends_with(note.body.trim_end()));
    }
}
