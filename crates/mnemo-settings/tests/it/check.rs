use mnemo_settings::{AUTO_MEMORY_ENABLED, Error, FileState, Flaw};

use crate::{LOCAL, Sandbox};

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    let sandbox = Sandbox::new();
    sandbox.write(LOCAL, bytes);
    let settings = sandbox.settings();
    let error = settings.placement().check().unwrap_err();
    assert!(error.advice().is_some());
    error
        .to_string()
        .replace(settings.placement().path().as_str(), "FILE")
}

#[test]
fn files_are_voided_as_claude_code_voids_them() {
    let sandbox = Sandbox::new();
    let verdicts: Vec<_> = include_str!("verdicts.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .collect();
    assert!(verdicts.len() > 100);
    let wrong: Vec<_> = (verdicts.into_iter())
        .filter(|line| {
            let (verdict, text) = line.split_once(' ').unwrap();
            sandbox.write(LOCAL, text);
            let settings = sandbox.settings();
            let void = settings
                .files()
                .iter()
                .any(|file| matches!(file.state(), FileState::Void(_)));
            [void, settings.placement().check().is_err()] != [verdict == "void"; 2]
        })
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_refusal_names_the_key_or_the_line() {
    for (text, flaw) in [
        (
            "{\n// note\n}",
            "it is not valid JSON: a comment at line 2, column 1",
        ),
        (
            "{\"a\": 1,\n}",
            "it is not valid JSON: a trailing comma at line 2, column 1",
        ),
        (
            "{\"a\": [1,]}",
            "it is not valid JSON: a trailing comma at line 1, column 10",
        ),
        (
            "{\"é\": ",
            "it is not valid JSON: the text ends too early at line 1, column 7",
        ),
        (
            "{} x",
            "it is not valid JSON: trailing characters at line 1, column 4",
        ),
        ("[]", "it holds an array, not a JSON object"),
    ] {
        assert_eq!(refusal(text), format!("cannot use FILE: {flaw}"));
    }
    for (text, flaw) in [
        ("{\n\"model\": 5}", r#""model" on line 2 must be a string"#),
        (
            r#"{"permissions": {"additionalDirectories": ["a", 5]}}"#,
            r#""permissions.additionalDirectories.1" on line 1 must be a string"#,
        ),
        (
            r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command"}]}]}}"#,
            r#""hooks.PreToolUse.0.hooks.0" on line 1 must be an object with "command""#,
        ),
    ] {
        assert_eq!(
            refusal(text),
            format!("Claude Code ignores all of FILE: {flaw}")
        );
    }
    assert_eq!(
        refusal(b"{\n\"a\": \"\xff\"}"),
        "cannot use FILE: it is not UTF-8 text (line 2)"
    );
}

#[test]
fn both_size_limits_are_named() {
    let padded = |size: usize| format!("{{}}{}", " ".repeat(size - 2));
    assert!(refusal(padded((4 << 20) + 1)).ends_with("larger than the limit of 4 MiB"));
    assert!(refusal(padded((2 << 20) + 1)).ends_with("the 2 MiB that Claude Code reads"));

    let sandbox = Sandbox::new();
    sandbox.write(LOCAL, padded(2 << 20));
    let mut full = sandbox.settings().placement().open().unwrap();
    full.set(&[AUTO_MEMORY_ENABLED], &false).unwrap();
    assert!(matches!(
        full.save(),
        Err(Error::Unusable {
            flaw: Flaw::TooLarge { .. },
            ..
        })
    ));
}

#[test]
fn what_holds_nothing_to_lose_passes_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    sandbox.settings().placement().check().unwrap();
    assert!(!sandbox.path("repo/.claude").exists());

    for text in [
        "",
        "\u{feff} \n",
        r#"{"model": 5, "model": "the last one counts"}"#,
    ] {
        let path = sandbox.write(LOCAL, text);
        sandbox.settings().placement().check().unwrap();
        assert_eq!(std::fs::read_to_string(path).unwrap(), text);
    }
}

#[test]
fn something_else_in_the_way_fails() {
    let sandbox = Sandbox::new();
    let in_the_way = sandbox.write("repo/.claude", "a file");
    let error = sandbox.settings().placement().check().unwrap_err();
    assert!(matches!(error, Error::FolderNotWritable { folder, .. } if folder == in_the_way));

    std::fs::remove_file(in_the_way).unwrap();
    std::fs::create_dir_all(sandbox.path(LOCAL)).unwrap();
    let error = sandbox.settings().placement().check().unwrap_err();
    assert!(
        error.to_string().ends_with("it is a folder, not a file"),
        "{error}"
    );
}
