use mnemo_settings::{Error, JsonFile, SETTINGS_LIMIT};
use serde_json::json;

use crate::Sandbox;

#[test]
fn new_text_is_laid_out_like_its_neighbours() {
    let sandbox = Sandbox::new();
    for (before, after) in [
        ("", "{\n  \"k\": {\n    \"n\": false\n  }\n}\n"),
        ("{}", "{\n  \"k\": {\n    \"n\": false\n  }\n}"),
        (r#"{"a":1e999}"#, r#"{"a":1e999,"k":{"n":false}}"#),
        (r#"{ "a": 1.0 }"#, r#"{ "a": 1.0, "k": {"n": false} }"#),
        (r#"{"k": {}}"#, r#"{"k": {"n": false}}"#),
        (
            "{\n    \"k\": {}\n}",
            "{\n    \"k\": {\n        \"n\": false\n    }\n}",
        ),
        (
            "\u{feff}{\r\n\t\"a\": 1\r\n}\r\n",
            "\u{feff}{\r\n\t\"a\": 1,\r\n\t\"k\": {\r\n\t\t\"n\": false\r\n\t}\r\n}\r\n",
        ),
        (
            r#"{"k": {"n": 1, "\u006e" :  2 }}"#,
            r#"{"k": {"n": 1, "\u006e" :  false }}"#,
        ),
    ] {
        let mut file = sandbox.json(before);
        assert!(!file.changed());
        assert!(file.set(&["k", "n"], &false).unwrap());
        assert!(!file.set(&["k", "n"], &false).unwrap());
        assert!(file.save().unwrap());
        assert!(!file.save().unwrap());
        assert_eq!(std::fs::read_to_string(file.path()).unwrap(), after);
    }
}

#[test]
fn removal_takes_every_duplicate_and_one_comma_each() {
    let sandbox = Sandbox::new();
    for (before, after) in [
        (r#"{"k": 1, "a": 2, "k": 3}"#, r#"{"a": 2}"#),
        (
            "{\n  \"a\": 1,\n  \"k\": 2,\n  \"b\": 3\n}",
            "{\n  \"a\": 1,\n  \"b\": 3\n}",
        ),
        ("{\n  \"k\": 1\n}\n", "{}\n"),
    ] {
        let mut file = sandbox.json(before);
        assert!(file.remove(&["k"]));
        assert!(!file.remove(&["k"]));
        assert_eq!(file.text(), after);
    }
}

#[test]
fn elements_are_reached_by_index_and_pruned_outwards() {
    let mut file = Sandbox::new().json(r#"{"h": {"S": [{"l": [1, 2, 1]}, {"l": [1]}]}, "e": []}"#);
    for index in ["1", "0"] {
        let list = ["h", "S", index, "l"];
        assert!(file.remove_elements(&list, |element| element == 1) > 0);
        assert_eq!(file.prune(&list), index == "1");
    }
    assert_eq!(file.text(), r#"{"h": {"S": [{"l": [2]}]}, "e": []}"#);
    assert!(file.remove(&["h", "S", "0"]) && file.prune(&["h", "S"]));
    assert_eq!(file.text(), r#"{"e": []}"#);
}

#[test]
fn a_value_in_the_way_is_never_overwritten() {
    let mut file = Sandbox::new().json(r#"{"hooks": [], "a": "text"}"#);
    let error = file.push(&["hooks", "Stop"], &1).unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with(r#""hooks" on line 1 must be an object"#),
        "{error}"
    );
    assert!(file.push(&["a"], &1).is_err() && file.set(&[], &1).is_err());
    assert!(!file.changed());
}

#[test]
fn whatever_javascript_parses_can_be_patched() {
    let deep = format!("{}{}", "[".repeat(200_000), "]".repeat(200_000));
    let text = format!(r#"{{"deep": {deep}, "\ud800": 1, "odd": ["a\ud83d", 1e999, 2]}}"#);
    let mut file = Sandbox::new().json(&text);
    assert!(file.get(&["deep"]).unwrap().is_array());
    let odd = file.get(&["odd"]).unwrap();
    assert!(odd[0].as_str().unwrap().starts_with("a\u{fffd}"));
    assert_eq!((&odd[1], &odd[2]), (&json!(null), &json!(2)));
    assert!(file.set(&["k"], &true).unwrap() && file.remove(&["k"]));
    assert!(file.text() == text);
}

#[test]
fn a_save_does_not_overwrite_what_another_program_wrote() {
    let sandbox = Sandbox::new();
    let missing = JsonFile::load(sandbox.path("new.json"), SETTINGS_LIMIT).unwrap();
    for mut file in [sandbox.json(r#"{"a": 1}"#), missing] {
        file.set(&["k"], &true).unwrap();
        std::fs::write(file.path(), r#"{"a": 2}"#).unwrap();
        assert!(matches!(file.save(), Err(Error::ChangedMeanwhile { .. })));
        assert_eq!(std::fs::read_to_string(file.path()).unwrap(), r#"{"a": 2}"#);
    }
}

#[cfg(unix)]
#[test]
fn a_save_goes_through_a_dangling_link() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink("dotfiles/real.json", sandbox.path("link.json")).unwrap();
    let mut file = JsonFile::load(sandbox.path("link.json"), SETTINGS_LIMIT).unwrap();
    file.set(&["k"], &true).unwrap();
    file.save().unwrap();
    assert_eq!(
        std::fs::read_to_string(sandbox.path("dotfiles/real.json")).unwrap(),
        file.text()
    );
}
