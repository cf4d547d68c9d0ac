//! Fails when a kind of line that mnemo prints is in no snapshot.

use std::fs;

use mnemo_orchestrator::import::Status;
use mnemo_testkit::{Utf8Path, Utf8PathBuf};
use regex::Regex;

/// The text of each file with this extension below `crates/*/<folder>`.
fn texts(folder: &str, extension: &str) -> Vec<(Utf8PathBuf, String)> {
    let below = |folder: &Utf8Path| -> Vec<Utf8PathBuf> {
        let entries = folder.read_dir_utf8().into_iter().flatten();
        entries.map(|entry| entry.unwrap().into_path()).collect()
    };
    let crates = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut open: Vec<_> = below(crates).iter().map(|path| path.join(folder)).collect();
    let mut texts = Vec::new();
    while let Some(path) = open.pop() {
        if path.is_dir() {
            open.extend(below(&path));
        } else if path.extension() == Some(extension) {
            let text = fs::read_to_string(&path).unwrap();
            texts.push((path, text));
        }
    }
    texts
}

/// What was printed in any snapshot, without headers, commands and notes.
fn snapshot_lines() -> Vec<String> {
    let mut lines = Vec::new();
    for (_, snapshot) in texts("tests", "snap") {
        let body = snapshot.lines().skip(1).skip_while(|line| *line != "---");
        let printed = body.filter(|line| {
            !["$ ", "# ", "---"]
                .iter()
                .any(|mark| line.starts_with(mark))
        });
        lines.extend(printed.map(str::to_owned));
    }
    lines
}

/// The format string of each `report_line!` in a source file.
fn formats(source: &str) -> Vec<String> {
    let call = Regex::new(r#"(?s)report_line!\(\s*(?:"((?:[^"\\]|\\.)*)")?"#).unwrap();
    let escape = Regex::new(r#"\\\r?\n\s*|\\(["'\\])"#).unwrap();
    let code: Vec<_> = source
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect();
    let code = code.join("\n");
    let literals = call.captures_iter(&code).map(|call| {
        let literal = call
            .get(1)
            .expect("report_line! takes a plain string literal");
        escape.replace_all(literal.as_str(), "$1").into_owned()
    });
    literals.collect()
}

fn pattern(format: &str) -> Regex {
    let piece = Regex::new(r"\{\{|\}\}|\{[^{}]*\}|[^{}]+").unwrap();
    let pieces = piece.find_iter(format).map(|piece| match piece.as_str() {
        brace @ ("{{" | "}}") => regex::escape(&brace[1..]),
        field if field.starts_with('{') => ".*".to_owned(),
        text => regex::escape(text),
    });
    Regex::new(&pieces.collect::<String>()).unwrap()
}

/// A line does not count for a format if it comes from a longer one that holds the same words.
fn uncovered<'a>(formats: &'a [String], lines: &[String]) -> Vec<&'a str> {
    let patterns: Vec<_> = formats
        .iter()
        .map(|format| (format, pattern(format)))
        .collect();
    let missing = patterns.iter().filter(|(format, own)| {
        let holds_it =
            |(other, theirs): &&(&String, Regex)| own.is_match(other) && !theirs.is_match(format);
        let longer: Vec<_> = patterns.iter().filter(holds_it).collect();
        !lines.iter().any(|line| {
            own.is_match(line) && !longer.iter().any(|(_, theirs)| theirs.is_match(line))
        })
    });
    missing.map(|(format, _)| format.as_str()).collect()
}

#[test]
fn every_report_line_is_in_a_snapshot() {
    let sources = texts("src", "rs");
    let formats: Vec<_> = sources
        .iter()
        .flat_map(|(_, source)| formats(source))
        .collect();
    assert!(!formats.is_empty(), "found no report_line! in crates/*/src");
    let missing = uncovered(&formats, &snapshot_lines());
    assert!(
        missing.is_empty(),
        "no snapshot has these lines:\n{}",
        missing.join("\n")
    );
}

#[test]
fn a_line_without_a_snapshot_is_named() {
    let formats = formats(
        r#"// report_line!("in a comment")
        report_line!("bound to \"{key}\"");
        report_line!(
            "bound to \"{}\"; commit \
             {file:8} {{now}}", key);
        report_line!("never printed");"#,
    );
    let lines = [r#"step: bound to "ACME"; commit a.json {now}"#.to_owned()];
    assert_eq!(
        uncovered(&formats, &lines),
        [r#"bound to "{key}""#, "never printed"]
    );
}

#[test]
fn every_import_status_is_in_a_snapshot() {
    let lines = snapshot_lines();
    for status in Status::ALL {
        let line = Regex::new(&format!(r"^{status} +\S+ -> ")).unwrap();
        assert!(
            lines.iter().any(|text| line.is_match(text)),
            "no snapshot has the status {status}"
        );
    }
}

#[test]
fn every_receipt_verb_is_in_a_snapshot() {
    let (_, from_verb) = include_str!("../../src/lines.rs")
        .split_once("fn verb(")
        .unwrap();
    let (function, _) = from_verb.split_once("\n}").unwrap();
    let verbs: Vec<_> = function.split('"').skip(1).step_by(2).collect();
    assert!(
        verbs.contains(&"imported"),
        "cannot find the verbs in {function}"
    );
    let lines = snapshot_lines();
    for verb in verbs {
        let line = Regex::new(&format!(r"^receipt \S+: {verb} (source|page|section) ")).unwrap();
        assert!(
            lines.iter().any(|text| line.is_match(text)),
            "no snapshot has a receipt that says {verb}"
        );
    }
}
