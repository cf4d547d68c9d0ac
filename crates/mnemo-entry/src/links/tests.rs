use proptest::prelude::*;

use super::*;
use crate::text::tests::{awkward_text, seeded};

#[test]
fn links_have_a_range_a_target_and_a_label() {
    let body = "é [[a#top|A]]\n[b [1] `c`](./b%20c.md#x \"t\") [[task #7]] [d](<d (1).MD>)";
    let links = find(body);
    let found: Vec<_> = links
        .iter()
        .map(|link| {
            (
                &body[link.range.clone()],
                link.target.as_str(),
                link.label.as_deref(),
            )
        })
        .collect();
    let expected = [
        ("[[a#top|A]]", "a", Some("A")),
        (
            "[b [1] `c`](./b%20c.md#x \"t\")",
            "./b%20c.md",
            Some("b [1] `c`"),
        ),
        ("[[task #7]]", "task #7", None),
        ("[d](<d (1).MD>)", "d (1).MD", Some("d")),
    ];
    assert_eq!(found, expected);
    assert_eq!(
        (links[0].style, links[1].style),
        (Style::Wiki, Style::Markdown)
    );
}

#[test]
fn look_alikes_are_no_links() {
    let body = "`[[a]]` ``x ` [[a]]`` \\[[a]] ![a](a.md) ![[a]] [a](https://x/a.md) [a](../a.md) [a](a.rs) \
                [[ -f a ]] [[../a]] [[]]\n~~~\n[[a]]\n~~~";
    assert_eq!(find(body), []);
}

#[test]
fn links_are_what_markdown_shows_as_links() {
    let cases = [
        ("Text.\n\n    [[a]] [a](a.md)\n", None),
        ("<!-- [[a]]\n\n[a](a.md) -->", None),
        ("Text <!-- [[a]] [a](a.md) --> text", None),
        ("`code\n[[a]]`", None),
        ("<!-- note --> [[a]]", Some("[[a]]")),
        ("<details>\n[[a]]\n</details>", Some("[[a]]")),
        ("- one\n    - [[a]]", Some("[[a]]")),
        ("See [it][ref].\n\n[ref]: a.md", Some("[it][ref]")),
        ("See [ref][].\n\n[ref]: a.md", Some("[ref][]")),
        ("See [ref].\n\n[ref]: a.md", Some("[ref]")),
        ("See [a long\nlabel](a.md).", Some("[a long\nlabel](a.md)")),
        ("See [[a|a long\nlabel]].", Some("[[a|a long\nlabel]]")),
        ("See [it](my a (1).md), too.", Some("[it](my a (1).md)")),
        ("[[done]](a.md)", Some("[[done]](a.md)")),
    ];
    for (body, expected) in cases {
        let found: Vec<&str> = find(body)
            .into_iter()
            .map(|link| &body[link.range])
            .collect();
        assert_eq!(found, Vec::from_iter(expected), "{body}");
    }
    assert_eq!(find_in_line("        - [a](a.md)")[0].range, 10..19);
}

#[test]
fn the_closest_name_wins_and_a_tie_gives_nothing() {
    let mut targets = Targets::default();
    let names = [
        ("project-frost", 1),
        ("project_frost", 1),
        ("project_a_b", 2),
        ("user_a_b", 3),
        ("x y", 4),
        ("x y", 5),
        ("hail", 6),
        ("dew", 7),
        ("user_dew", 8),
    ];
    for (name, value) in names {
        targets.insert(name, value);
    }
    for (target, value) in [
        ("Frost", Some(1)),
        ("Project A-B.md", Some(2)),
        ("a-b", None),
        ("./x%20y.md", Some(4)),
        ("x-y", None),
        ("gone", None),
        ("project_hail", Some(6)),
        ("Dew", Some(7)),
        ("project_dew", None),
    ] {
        assert_eq!(targets.resolve(target), value, "{target}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn ranges_are_whole_links_in_order(body in awkward_text()) {
        let mut end = 0;
        for link in find(&body) {
            let written = &body[link.range.clone()];
            prop_assert!(end <= link.range.start && written.starts_with('[') && written.ends_with([']', ')']));
            end = link.range.end;
        }
        let mut targets = Targets::default();
        targets.insert(&body, ());
        prop_assert_eq!(targets.resolve(&body), Some(()));
    }
}
