use proptest::prelude::*;

use super::*;
use crate::text::tests::{awkward_text, seeded};

fn parse(text: &str) -> Listing {
    Listing::parse(text, &|name| {
        ["a.md", "b.md", "c d.md", "e_f.md"].contains(&name)
    })
}

#[test]
fn every_way_to_list_a_file() {
    for (line, file, link_text, summary) in [
        ("- [A](a.md) — hook", "a.md", Some("A"), Some("hook")),
        (
            "1. **[A [1]](./a.md#top):** --force it",
            "a.md",
            Some("A [1]"),
            Some("--force it"),
        ),
        (
            "* ⭐ [**A**](memory/a.md) **never** this",
            "a.md",
            Some("A"),
            Some("**never** this"),
        ),
        ("- NEW [A](a.md) — hook", "a.md", Some("A"), Some("hook")),
        ("[C](c%20d.md) - hook", "c d.md", Some("C"), Some("hook")),
        ("- [C](<c d.md>)", "c d.md", Some("C"), None),
        ("- `c d.md` -> hook", "c d.md", None, Some("hook")),
        ("- [[e-f]]: hook", "e_f.md", None, Some("hook")),
        ("- a.md：温室", "a.md", None, Some("温室")),
        (
            "- Probes: see `~/x/memory/a.md`",
            "a.md",
            None,
            Some("Probes"),
        ),
        ("- **Probes** (a.md) — hook", "a.md", None, Some("hook")),
        (
            "See [A](a.md) for probes",
            "a.md",
            Some("A"),
            Some("for probes"),
        ),
        (
            "| 1 | Probes | `a.md` | hook |",
            "a.md",
            None,
            Some("Probes — hook"),
        ),
        (
            "- [A](a.md) — unlike CLAUDE.md",
            "a.md",
            Some("A"),
            Some("unlike CLAUDE.md"),
        ),
    ] {
        let listing = parse(line);
        let listed = listing.get(file).unwrap_or_else(|| panic!("{line}"));
        assert_eq!(
            (listed.link_text.as_deref(), listed.summary.as_deref()),
            (link_text, summary),
            "{line}"
        );
        assert_eq!((listed.line.as_str(), listing.knowledge()), (line, None));
    }
}

#[test]
fn other_lines_are_knowledge() {
    for line in [
        "- The tank holds 900 litres (see [A](a.md)).",
        "a.md is out of date since May.",
        "- Note: a.md is out of date",
        "- [Gone](gone.md) — hook",
        "- [A](docs/a.md) — hook",
        "- https://example.test/memory/a.md",
        "```\n- [A](a.md)\n\n\n# code\n```",
        "<!-- never closed",
    ] {
        let listing = parse(line);
        assert_eq!(
            (listing.files().count(), listing.knowledge()),
            (0, Some(line))
        );
    }
}

#[test]
fn files_on_one_line_get_only_their_own_parts() {
    for (line, a, b, says_more) in [
        (
            "- [A](a.md) — one · [B](b.md) — two",
            "[A](a.md) — one",
            Some("[B](b.md) — two"),
            false,
        ),
        (
            "- [A](a.md), [B](b.md) (two)",
            "[A](a.md)",
            Some("[B](b.md) (two)"),
            false,
        ),
        ("- Both: `a.md` and `b.md`", "`a.md`", Some("`b.md`"), true),
        (
            "- [A](a.md), [B](b.md) — both",
            "[A](a.md)",
            Some("[B](b.md)"),
            true,
        ),
        (
            "- [A](a.md) — one (see [[b]])",
            "[A](a.md) — one",
            None,
            false,
        ),
        (
            "- [A](a.md) — one; health: [B](b.md)",
            "[A](a.md) — one",
            None,
            true,
        ),
        (
            "- [A](a.md) — due to the illness in b.md",
            "[A](a.md)",
            None,
            true,
        ),
        (
            "| [A](a.md) | one | Health | [B](b.md) |",
            "[A](a.md) | one",
            Some("[B](b.md)"),
            true,
        ),
        (
            "- [Gone](gone.md) — two · [A](a.md) — one",
            "[A](a.md) — one",
            None,
            true,
        ),
    ] {
        let listing = parse(line);
        let part = |file| listing.get(file).map(|listed| listed.line.as_str());
        assert_eq!((part("a.md"), part("b.md")), (Some(a), b), "{line}");
        assert_eq!(listing.knowledge(), says_more.then_some(line), "{line}");
    }
}

#[test]
fn a_file_listed_twice_keeps_both_lines() {
    let listing = parse("- a.md: one\n- a.md: one\n- a.md: two");
    assert_eq!(
        listing.get("a.md").unwrap().line,
        "- a.md: one\n- a.md: two"
    );
}

#[test]
fn knowledge_keeps_the_headings_above_it() {
    let index =
        "# Shed\n\n## Files\n<!-- a\nb -->\n| File | Hook |\n|---|---|\n| a.md | x |\n\n---\n";
    assert_eq!(
        (parse(index).title(), parse(index).knowledge()),
        (Some("Shed"), None)
    );
    let index = "# Shed\n\n## Files\n- a.md\n\n## Facts\n### Old\n### Tanks\n| T | L |\n|-|-|\n| rain | 900 |\n\n## End";
    assert_eq!(
        parse(index).knowledge(),
        Some("# Shed\n\n## Facts\n### Tanks\n| T | L |\n|-|-|\n| rain | 900 |")
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_word_is_lost(before in awkward_text(), after in awkward_text()) {
        let line = format!("- [A](a.md){before} marrow {after}").replace(['\n', '\r'], " ");
        let listing = parse(&line);
        let lines = listing.files().filter_map(|file| listing.get(file)).map(|listed| listed.line.as_str());
        prop_assert!(lines.chain(listing.knowledge()).any(|text| text.contains("marrow")));
    }

    #[test]
    fn no_part_names_another_file(before in awkward_text(), after in awkward_text()) {
        let listing = parse(&format!("{before} e_f.md {after}"));
        for listed in ["a.md", "b.md"].into_iter().filter_map(|file| listing.get(file)) {
            prop_assert!(!listed.line.contains(" e_f.md "), "{listed:?}");
        }
    }
}
