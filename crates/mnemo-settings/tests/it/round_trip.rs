//! Edits on generated documents with every kind of spacing.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::Sandbox;

fn space() -> impl Strategy<Value = &'static str> {
    select(
        &[
            "", "", " ", "\t", "\n", "\r", "\n  ", "\r\n\t", "\n\n    ", " \r\n",
        ][..],
    )
}

fn container(
    [open, close]: [char; 2],
    item: impl Strategy<Value = String>,
) -> impl Strategy<Value = String> {
    (vec((space(), item, space()), 0..4), space()).prop_map(move |(items, end)| {
        let items: Vec<_> = items
            .iter()
            .map(|(lead, item, trail)| format!("{lead}{item}{trail}"))
            .collect();
        format!("{open}{}{end}{close}", items.join(","))
    })
}

fn object(value: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let key = select(&["a", "b", r"\u0061", "é"][..]);
    let member = (key, space(), space(), value)
        .prop_map(|(key, before, after, value)| format!("\"{key}\"{before}:{after}{value}"));
    container(['{', '}'], member)
}

fn document() -> impl Strategy<Value = String> {
    let scalars = [
        "null",
        "true",
        "-0.10",
        "123456789012345678901234567890",
        r#""}\",😀""#,
    ];
    let value = select(scalars.to_vec())
        .prop_map(str::to_owned)
        .prop_recursive(3, 16, 3, |inner| {
            prop_oneof![object(inner.clone()), container(['[', ']'], inner)]
        });
    (
        select(&["", "\u{feff}"][..]),
        space(),
        object(value),
        space(),
    )
        .prop_map(|(bom, lead, object, trail)| format!("{bom}{lead}{object}{trail}"))
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap()
}

/// The key path of every value, the top-level object included.
fn paths(value: &Value) -> Vec<Vec<String>> {
    let children: Vec<_> = match value {
        Value::Object(members) => members
            .iter()
            .map(|(key, child)| (key.clone(), child))
            .collect(),
        Value::Array(all) => all
            .iter()
            .enumerate()
            .map(|(i, child)| (i.to_string(), child))
            .collect(),
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(key, child)| {
        paths(child)
            .into_iter()
            .map(move |path| [vec![key.clone()], path].concat())
    });
    below.chain([Vec::new()]).collect()
}

fn at<'a>(value: &'a mut Value, keys: &[&str]) -> &'a mut Value {
    value
        .pointer_mut(&keys.iter().flat_map(|key| ["/", key]).collect::<String>())
        .unwrap()
}

proptest! {
    #![proptest_config(Config {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn adding_and_then_removing_restores_every_byte(text in document()) {
        let mut file = Sandbox::new().json(&text);
        let new = json!({"x": [1, {}], "y\"": "\n"});
        for path in paths(&parse(&text)) {
            let keys: Vec<_> = path.iter().map(String::as_str).collect();
            let mut expected = parse(&text);
            match at(&mut expected, &keys) {
                Value::Object(members) => {
                    members.insert("new".to_owned(), json!({"inner": new}));
                    file.set(&[&keys[..], &["new", "inner"]].concat(), &new).unwrap();
                    prop_assert_eq!(parse(file.text()), expected);
                    prop_assert!(file.remove(&[&keys[..], &["new"]].concat()));
                }
                Value::Array(elements) => {
                    elements.extend([new.clone(), new.clone()]);
                    file.push(&keys, &new).unwrap();
                    file.push(&keys, &new).unwrap();
                    prop_assert_eq!(parse(file.text()), expected);
                    prop_assert_eq!(file.remove_elements(&keys, |element| *element == new), 2);
                }
                _ => {}
            }
            prop_assert_eq!(file.text(), &text);
        }
        file.push(&["new", "list"], &new).unwrap();
        file.remove_elements(&["new", "list"], |_| true);
        file.prune(&["new", "list"]);
        prop_assert!(!file.changed());
    }

    #[test]
    fn replacing_or_removing_changes_that_value_alone(text in document()) {
        let original = Sandbox::new().json(&text);
        for path in paths(&parse(&text)) {
            let keys: Vec<_> = path.iter().map(String::as_str).collect();
            let Some((last, above)) = keys.split_last() else { continue };
            let (mut file, mut expected) = (original.clone(), parse(&text));
            prop_assert_eq!(&file.get(&keys).unwrap(), &*at(&mut expected, &keys));

            *at(&mut expected, &keys) = json!("new");
            file.set(&keys, "new").unwrap();
            prop_assert_eq!(&parse(file.text()), &expected);
            let (head, tail) = file.text().split_once("\"new\"").unwrap();
            prop_assert!(text.starts_with(head) && text.ends_with(tail));

            match at(&mut expected, above) {
                Value::Array(elements) => drop(elements.remove(last.parse().unwrap())),
                object => drop(object.as_object_mut().unwrap().remove(*last)),
            }
            prop_assert!(file.remove(&keys));
            prop_assert_eq!(parse(file.text()), expected);
        }
    }
}
