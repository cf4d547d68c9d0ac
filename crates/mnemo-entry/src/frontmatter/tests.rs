use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::text::tests::{awkward_text, seeded};

#[test]
fn fences_are_cut_only_around_fields() {
    assert_eq!(
        split("\n \n--- \na: b\n---\nbody\n---\n"),
        (Some("a: b"), "body\n---\n")
    );
    assert_eq!(
        split("---\r\nname: |\r\n  ---\r\n---"),
        (Some("name: |\r\n  ---"), "")
    );
    assert_eq!(split("---\n---\nbody"), (Some(""), "body"));
    for body in [
        "---\nname: x\n",
        "---\nProse.\n---\nx",
        "---\n# Title\n---\n",
        "---\nNote: mind this\n---\n",
    ] {
        assert_eq!(split(body), (None, body));
    }
}

#[test]
fn a_value_says_what_its_author_wrote() {
    for (written, meant) in [
        ("a: b: c", "a: b: c"),
        ("bay #3", "bay #3"),
        ("1.10", "1.10"),
        ("\"a\" or \"b\"", "\"a\" or \"b\""),
        ("\"never closed", "\"never closed"),
        ("[WIP] plan", "[WIP] plan"),
        ("[WIP]", "[WIP]"),
        ("*bold* & more", "*bold* & more"),
        ("> 5 beds", "> 5 beds"),
        ("'it''s' # why", "it's"),
        (r#""a\\n \"b\" \ud83c\udf31""#, "a\\n \"b\" 🌱"),
        (r#""\x41\_""#, "A\u{a0}"),
        (r#""C:\Users""#, r"C:\Users"),
        ("\"a\n  b\\\n  c\"", "a bc"),
        ("a\n  b: c\n\n  d", "a b: c\nd"),
        ("wrapped\nwithout indent", "wrapped without indent"),
        ("\n  Note: below", "Note: below"),
        (">-\n  a\n  b\n\n  c", "a b\nc"),
        ("|\n  # a\n    b: c\n", "# a\n  b: c"),
    ] {
        let fields = Fields::parse(&format!("description: {written}\ntype: project"));
        assert_eq!(
            (fields.text("description"), fields.text("TYPE")),
            (Some(meant), Some("project"))
        );
    }
}

#[test]
fn lists_and_maps_keep_their_shape() {
    let fields = Fields::parse(
        "a: [x, \"y, z\", 1.10, it's]\nb:\n- 007\n# why\n- k: 1\n  l: true\nc: {d: {e: 2}, f: g}\nh: 1\nh: 2\ni:\nstray",
    );
    assert_eq!(fields.list("a"), ["x", "y, z", "1.10", "it's"]);
    assert_eq!(fields.nested("c", "f"), Some("g"));
    let expected = json!({
        "a": ["x", "y, z", "1.10", "it's"], "b": ["007", {"k": 1, "l": true}],
        "c": {"d": {"e": 2}, "f": "g"}, "h": [1, 2], "i": null, "unparsed": "stray",
    });
    assert_eq!(Value::from(fields.to_json()), expected);
}

#[test]
fn nesting_and_aliases_stay_text() {
    let deep = [
        "[".repeat(50_000) + &"]".repeat(50_000),
        format!("\n  {}x", "- ".repeat(50_000)),
    ];
    for value in deep {
        assert_eq!(
            Fields::parse(&format!("a: {value}")).text("a"),
            Some(value.trim())
        );
    }
    assert_eq!(
        Fields::parse("a: &a [x, x]\nb: [*a, *a]").list("b"),
        ["*a", "*a"]
    );
}

#[test]
fn user_is_heard_however_it_is_said() {
    for raw in [
        "type: project\ntype: user",
        "type: project\nmetadata:\n\ttype: USER # me",
        "metadata: {a: b, \"type\":\"user\"}",
        "metadata: {\n  type: user,\n}",
        "{type: user}",
        "name: \"open\n Type : 'User'",
        "metadata.type: user",
        "type:user",
        "type:\n- project\n- user",
        "type: >-\n  user",
        "type: [project, user]",
        "type: !!str user",
        "a: &x user\ntype: *x",
        r#"type: "\x75ser""#,
    ] {
        assert!(says_user(raw), "{raw}");
    }
    for raw in [
        "node_type: user",
        "type: project # not, user",
        "type: user-research",
        "description: one, type: user",
        "description: |\n  type: user",
        "type: project\ntags:\n- user",
    ] {
        assert!(!says_user(raw), "{raw}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_first_field_survives_whatever_follows(text in awkward_text()) {
        let raw = format!("type: user\nname: {text}");
        prop_assert!(says_user(&raw));
        let fields = Fields::parse(&raw);
        prop_assert_eq!(fields.text("type"), Some("user"));
        prop_assert!(fields.to_json().contains_key("name"));
    }
}
