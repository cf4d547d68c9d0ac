//! Question sets that others made, read from a path. None of their content is kept here.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use regex::Regex;
use serde_json::Value;

use super::set::{Question, Set, read};

/// An article is cut at the first blank line after this many characters.
const NOTE_CHARS: usize = 2000;
/// A manual's page that is shorter only lists others.
const LEAST_PAGE_BYTES: usize = 300;

fn question(text: &str, answers: Vec<String>) -> Question {
    Question {
        kind: "public".to_owned(),
        text: text.to_owned(),
        answers,
    }
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn checked(path: &Utf8Path, set: Set) -> Result<Set> {
    ensure!(
        !set.questions.is_empty(),
        "{path} has no questions; docs/reference/quality.md says which file to give"
    );
    Ok(set)
}

fn json(path: &Utf8Path) -> Result<Value> {
    serde_json::from_str(&read(path)?).with_context(|| format!("{path} is not JSON"))
}

/// Articles with questions whose answers are places in them, in the format of SQuAD.
pub fn covid_qa(path: &Utf8Path) -> Result<Set> {
    let (data, mut set) = (json(path)?, Set::default());
    for article in items(&data["data"]).flat_map(|article| items(&article["paragraphs"])) {
        let (mut rest, mut start, mut starts) = (
            article["context"].as_str().unwrap_or_default(),
            0,
            BTreeMap::new(),
        );
        while !rest.is_empty() {
            let least = rest
                .char_indices()
                .nth(NOTE_CHARS)
                .map_or(rest.len(), |(at, _)| at);
            let (note, after) = rest.split_at(
                rest[least..]
                    .find("\n\n")
                    .map_or(rest.len(), |at| least + at + 2),
            );
            let stem = format!("n{}", set.files.len());
            starts.insert(start, stem.clone());
            set.files.insert(stem, note.to_owned());
            (rest, start) = (after, start + note.chars().count() as u64);
        }
        for asked in items(&article["qas"]) {
            let places =
                items(&asked["answers"]).filter_map(|answer| answer["answer_start"].as_u64());
            let answers = places.filter_map(|at| Some(starts.range(..=at).next_back()?.1.clone()));
            set.questions.push(question(
                asked["question"].as_str().unwrap_or_default(),
                answers.collect(),
            ));
        }
    }
    checked(path, set)
}

/// Functions, each with a web query and whether it answers that.
pub fn cosqa(path: &Utf8Path) -> Result<Set> {
    let (data, mut set, mut stems) = (json(path)?, Set::default(), BTreeMap::new());
    for pair in items(&data) {
        let (code, next) = (
            pair["code"].as_str().unwrap_or_default(),
            format!("n{}", stems.len()),
        );
        let stem = stems.entry(code).or_insert(next).clone();
        set.files.insert(stem.clone(), code.to_owned());
        if pair["label"] == 1 {
            set.questions.push(question(
                pair["doc"].as_str().unwrap_or_default(),
                vec![stem],
            ));
        }
    }
    checked(path, set)
}

/// A DocBook manual in HTML. Each sentence that refers to another page's section is taken out of
/// its own page, and asks for that one.
pub fn manual(folder: &Utf8Path) -> Result<Set> {
    let ignored = Regex::new(
        r#"(?s)<head>.*?</head>|<div class="nav(header|footer)">.*?</table>| title="[^"]*""#,
    )?;
    let sentence = Regex::new(
        r#"(?s)(<p>|\.\s)\s*((?:[^.<]|</?(?:code|span|em|acronym)[^>]*>){20,200})<a class="xref" href="([\w-]+)\.html[^>]*>(?:Section|Chapter)[^<]*</a>([^.<]{0,200})"#,
    )?;
    let (heading, block, tag) = (
        Regex::new("<h[1-6][^>]*>")?,
        Regex::new(r"</(p|h\d|tr|dt|pre)>")?,
        Regex::new("<[^>]*>")?,
    );
    let (spaces, gaps) = (Regex::new(r"[ \t]+")?, Regex::new(r"\n\s*\n\s*")?);
    let text = |html: &str| {
        let html = block
            .replace_all(&heading.replace_all(html, "\n\n## "), "\n\n")
            .into_owned();
        let text = tag
            .replace_all(&html, "")
            .replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&amp;", "&");
        gaps.replace_all(&spaces.replace_all(&text, " "), "\n\n")
            .trim()
            .to_owned()
    };
    let mut set = Set::default();
    for file in fs::read_dir(folder).with_context(|| format!("cannot list {folder}"))? {
        let path = camino::Utf8PathBuf::try_from(file?.path())?;
        let stem = path.file_stem().unwrap_or_default();
        if path.extension() != Some("html") || stem == "bookindex" || stem.starts_with("release-") {
            continue;
        }
        let html = ignored.replace_all(&read(&path)?, "").into_owned();
        for found in sentence
            .captures_iter(&html)
            .filter(|found| &found[3] != stem)
        {
            let words = text(&[&found[2], &found[4]].join(" ")).replace('\n', " ");
            set.questions
                .push(question(&words, vec![found[3].to_owned()]));
        }
        let page = text(&sentence.replace_all(&html, "$1"));
        set.files
            .extend((page.len() > LEAST_PAGE_BYTES).then(|| (stem.to_owned(), page)));
    }
    set.questions
        .retain(|question| set.files.contains_key(&question.answers[0]));
    checked(folder, set)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_from(name: &str, text: &str, read: impl Fn(&Utf8Path) -> Result<Set>) -> Set {
        let folder = tempfile::tempdir().unwrap();
        let path = Utf8Path::from_path(folder.path()).unwrap().join(name);
        fs::write(&path, text).unwrap();
        read(&path).unwrap()
    }

    #[test]
    fn an_answer_is_the_note_that_its_place_falls_into() {
        let context = format!("{}\n\nThe pump.", "é".repeat(2000));
        let asked =
            |at: usize| serde_json::json!({"question": "?", "answers": [{"answer_start": at}]});
        let data = serde_json::json!({"data": [{"paragraphs": [{"context": context, "qas": [asked(2001), asked(2002)]}]}]});
        let set = read_from("qa.json", &data.to_string(), covid_qa);
        assert_eq!(set.files["n1"], "The pump.");
        assert_eq!(
            [&set.questions[0].answers[0], &set.questions[1].answers[0]],
            ["n0", "n1"]
        );
    }

    #[test]
    fn a_reference_leaves_its_page_and_becomes_a_question() {
        let filler = "<p>Water the beds.</p>".repeat(30);
        let page = format!(
            r#"{filler}<p>Dawn. The <code>pump</code> is started as told in <a class="xref" href="b.html#X">Section 2.1</a> daily.</p>"#
        );
        let set = read_from("a.html", &page, |path| {
            fs::write(path.with_file_name("b.html"), &filler)?;
            manual(path.parent().unwrap())
        });
        assert_eq!(
            set.questions[0].text,
            "The pump is started as told in daily"
        );
        assert!(set.questions[0].answers == ["b"] && !set.files["a"].contains("pump"));
    }
}
