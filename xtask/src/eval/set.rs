//! A labelled set: notes, questions with their answers, and prompts that should recall nothing.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, bail};
use camino::Utf8Path;

const INDEX: &str = "MEMORY.md";
const NOTES_JOINED: usize = 4;

/// A question is in the `tune` half when the bytes of its first answer's name have an even sum, so
/// that the questions about one note stay together. An unrelated prompt goes by its own bytes,
/// and a question about a long page by its package's name.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Half {
    Tune,
    Report,
    Both,
}

impl Half {
    pub fn holds(self, text: &str) -> bool {
        let is_even = text.bytes().filter(|byte| byte % 2 == 1).count() % 2 == 0;
        self == Self::Both || is_even == (self == Self::Tune)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Shape {
    /// As written
    Notes,
    /// Only the bodies, in numbered files
    Bare,
    /// Several unrelated notes in each numbered file, as running text
    Joined,
}

pub struct Question {
    pub kind: String,
    pub text: String,
    /// The stems of the files that answer it.
    pub answers: Vec<String>,
}

#[derive(Default)]
pub struct Set {
    /// Each file's text, by its stem.
    pub files: BTreeMap<String, String>,
    index: Option<String>,
    pub questions: Vec<Question>,
    pub unrelated: Vec<String>,
}

impl Set {
    pub fn read(folder: &Utf8Path, half: Half, shape: Shape) -> Result<Self> {
        let memory = folder.join("memory");
        let (mut notes, mut index) = (BTreeMap::new(), None);
        let listing = memory.read_dir_utf8();
        for file in listing.with_context(|| format!("cannot list {memory}"))? {
            let path = file?.into_path();
            if path.file_name() == Some(INDEX) {
                index = Some(read(&path)?).filter(|_| shape == Shape::Notes);
            } else if let Some(stem) = path.file_stem() {
                notes.insert(stem.to_owned(), read(&path)?);
            }
        }

        let (mut files, mut homes) = (BTreeMap::<String, String>::new(), BTreeMap::new());
        for (number, (name, note)) in notes.iter().enumerate() {
            let (description, body) = split(note);
            let (file, text) = match shape {
                Shape::Notes => (name.clone(), note.clone()),
                Shape::Bare => (format!("n{number}"), body.to_owned()),
                Shape::Joined => (
                    format!("n{}", number % notes.len().div_ceil(NOTES_JOINED)),
                    format!("{description}. {body}\n"),
                ),
            };
            files.entry(file.clone()).or_default().push_str(&text);
            homes.insert(name.as_str(), file);
        }

        let mut questions = Vec::new();
        for line in read(&folder.join("questions.tsv"))?.lines() {
            let [kind, names, text] = line.split('\t').collect::<Vec<_>>()[..] else {
                bail!("expected a kind, answers and a question, between tabs: {line}");
            };
            let home = |name| {
                homes
                    .get(name)
                    .cloned()
                    .with_context(|| format!("no note is named {name}"))
            };
            let answers = names.split(',').map(home).collect::<Result<_>>()?;
            if half.holds(names.split(',').next().unwrap_or(names)) {
                let (kind, text) = (kind.to_owned(), text.to_owned());
                questions.push(Question {
                    kind,
                    text,
                    answers,
                });
            }
        }
        let unrelated = read(&folder.join("unrelated.txt"))?;
        let unrelated = unrelated.lines().filter(|prompt| half.holds(prompt));
        Ok(Self {
            files,
            index,
            questions,
            unrelated: unrelated.map(str::to_owned).collect(),
        })
    }

    /// Writes the files as a memory folder.
    pub fn write(&self, folder: &Utf8Path) -> Result<()> {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {folder}"))?;
        for (stem, text) in &self.files {
            fs::write(folder.join(format!("{stem}.md")), text)?;
        }
        if let Some(index) = &self.index {
            fs::write(folder.join(INDEX), index)?;
        }
        Ok(())
    }
}

pub fn read(path: &Utf8Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {path}"))
}

/// A note's description and body.
fn split(note: &str) -> (&str, &str) {
    let parts = note
        .strip_prefix("---\n")
        .and_then(|rest| rest.split_once("\n---\n"));
    let (head, body) = parts.unwrap_or(("", note));
    let description = head
        .lines()
        .find_map(|line| line.strip_prefix("description: "));
    (description.unwrap_or_default(), body.trim_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(half: Half, shape: Shape) -> Set {
        let folder = crate::workspace::root().unwrap().join("fixtures/eval");
        Set::read(&folder, half, shape).unwrap()
    }

    #[test]
    fn the_halves_share_nothing_and_miss_nothing() {
        let [tune, report] = [Half::Tune, Half::Report].map(|half| set(half, Shape::Notes));
        assert_eq!(tune.questions.len() + report.questions.len(), 200);
        assert_eq!(tune.unrelated.len() + report.unrelated.len(), 100);
        for question in &tune.questions {
            assert!(
                report
                    .questions
                    .iter()
                    .all(|other| other.answers[0] != question.answers[0])
            );
        }
    }

    #[test]
    fn answers_follow_their_notes_into_other_shapes() {
        for shape in [Shape::Bare, Shape::Joined] {
            let set = set(Half::Both, shape);
            let question = set
                .questions
                .iter()
                .find(|question| question.text == "refreshOnce");
            let file = &set.files[&question.unwrap().answers[0]];
            assert!(file.contains("refreshOnce") && !file.contains("description:"));
        }
    }
}
