//! One commit that changed code and corrected a note. The commit is its own label: that note was needed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use super::contenders::Mnemo;
use crate::binaries::Binaries;
use crate::sandbox::{Sandbox, printed};

/// The size of the long chat.
pub const PROMPTS: usize = 6;
pub const READS: usize = 40;

pub struct Task {
    pub mnemo: Mnemo,
    pub owner: String,
    /// The memory folder's place in the repository.
    pub folder: String,
    /// The repository and the commit.
    pub name: String,
    pub commit: String,
    clone: Utf8PathBuf,
    pub turn: Turn,
    /// That turn after those of the commits before it, with further files up to [`READS`].
    pub long_chat: Vec<Turn>,
    /// The text and the age in seconds of each note, by its stem.
    pub notes: BTreeMap<String, (String, u64)>,
    /// The stems of the notes that the commit corrected.
    pub needed: Vec<String>,
    /// The runs of five words in the lines that it changed or removed in their bodies.
    rewritten: HashSet<String>,
}

/// A commit's subject, and the code files that it changed.
#[derive(Clone)]
pub struct Turn {
    pub prompt: String,
    pub files: Vec<String>,
}

pub fn prompt(text: &str) -> Value {
    json!({"hook_event_name": "UserPromptSubmit", "prompt": text})
}

/// A clone, with an index and a work tree in the sandbox.
pub struct Repository<'a> {
    sandbox: &'a Sandbox,
    path: Utf8PathBuf,
    folder: &'a str,
}

impl Task {
    /// Connects a checkout of the commit's parent, with that day's memory folder. Files that no chat reads are empty.
    pub fn check_out(binaries: &Binaries, repos: &Utf8Path, line: &str) -> Result<Self> {
        let [repo, folder, commit] = line.split('\t').collect::<Vec<_>>()[..] else {
            bail!("expected a repository, a folder and a commit, between tabs: {line}");
        };
        let places = [
            repos.join(repo),
            repos.join(repo.replace('/', "+")).join("repo"),
        ];
        let path = places.iter().find(|place| place.is_dir()).cloned();
        let path = path.with_context(|| format!("clone {repo} into {}", places[0]))?;
        let (sandbox, parent) = (Sandbox::new(&binaries.folders())?, format!("{commit}^"));
        let clone = Repository {
            sandbox: &sandbox,
            path,
            folder,
        };
        let (tree, turn) = (
            clone.git(&["ls-tree", "-r", "--name-only", &parent])?,
            clone.turn(commit)?,
        );
        let long_chat = clone.long_chat(commit, &tree)?;
        let read = long_chat.iter().chain([&turn]).flat_map(|turn| &turn.files);
        clone.check_out(&parent, &tree, read.map(String::as_str).collect())?;
        let notes = clone.date_notes(commit)?;
        let changed = clone.git(&[
            "diff-tree",
            "-r",
            "--name-only",
            "--diff-filter=M",
            &parent,
            commit,
        ])?;
        let needed = changed
            .lines()
            .filter_map(|path| clone.stem(path))
            .filter(|stem| *stem != "MEMORY");
        let needed = Vec::from_iter(needed.map(str::to_owned));
        let mut rewritten = HashSet::new();
        for stem in &needed {
            let body = notes
                .get(stem)
                .map_or("", |(text, _)| without_frontmatter(text));
            let diff = clone.git(&[
                "diff",
                "-U0",
                &parent,
                commit,
                "--",
                &format!("{folder}/{stem}.md"),
            ])?;
            let removed = diff.lines().filter_map(|line| line.strip_prefix('-'));
            rewritten.extend(runs(
                &Vec::from_iter(removed.filter(|line| body.contains(line))).join("\n"),
            ));
        }
        let (checkout, clone) = (sandbox.checkout(), clone.path);
        let mnemo = Mnemo::connect(binaries, sandbox, None, |memory| {
            memory.parent().map(fs::create_dir_all).transpose()?;
            fs::rename(checkout.join(folder), memory)
                .with_context(|| format!("{parent} has no {folder}"))?;
            // The repository's own settings could name another memory folder, or run their hooks.
            let _ = fs::remove_dir_all(checkout.join(".claude"));
            let _ = fs::remove_file(checkout.join(".mcp.json"));
            Ok(())
        })?;
        let owner = repo.split('/').next().unwrap_or(repo).to_owned();
        let (folder, name) = (folder.to_owned(), format!("{repo} {commit}"));
        Ok(Self {
            mnemo,
            owner,
            folder,
            name,
            commit: commit.to_owned(),
            clone,
            turn,
            long_chat,
            notes,
            needed,
            rewritten,
        })
    }

    pub fn repository(&self) -> Repository<'_> {
        Repository {
            sandbox: self.mnemo.sandbox(),
            path: self.clone.clone(),
            folder: &self.folder,
        }
    }

    pub fn reads(&self, turn: &Turn) -> Vec<Value> {
        let read = |file| {
            let input = json!({"file_path": self.mnemo.checkout().join(file).as_str()});
            json!({"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": input})
        };
        turn.files.iter().map(read).collect()
    }

    pub fn rewrote_lines(&self) -> bool {
        self.rewritten.len() >= 2
    }

    /// Whether `text` shares two runs of five words with the rewritten lines.
    pub fn has_rewritten_lines(&self, text: &str) -> bool {
        !self.rewritten.is_empty() && runs(text).intersection(&self.rewritten).nth(1).is_some()
    }
}

impl Repository<'_> {
    pub fn command(&self, args: &[&str]) -> std::process::Command {
        let mut git = self.sandbox.command("git");
        git.env("GIT_INDEX_FILE", self.sandbox.root().join("index"))
            .args(["-C", self.path.as_str(), "-c", "core.quotePath=false"])
            .args(["--work-tree", self.sandbox.checkout().as_str()])
            .args(args);
        git
    }

    pub fn git(&self, args: &[&str]) -> Result<String> {
        printed(&mut self.command(args))
    }

    fn stem<'a>(&self, path: &'a str) -> Option<&'a str> {
        path.strip_prefix(self.folder)?
            .strip_prefix('/')?
            .strip_suffix(".md")
    }

    pub fn is_code(&self, path: &str) -> bool {
        !path.is_empty() && !path.starts_with(self.folder) && !path.ends_with(".md")
    }

    fn turn(&self, commit: &str) -> Result<Turn> {
        let shown = self.git(&["log", "-1", "--always", "--format=%s", commit])?;
        let changed = self.git(&[
            "diff-tree",
            "-r",
            "--no-commit-id",
            "--name-only",
            "--diff-filter=M",
            commit,
        ])?;
        let files = changed.lines().filter(|path| self.is_code(path));
        Ok(Turn {
            prompt: shown.trim().to_owned(),
            files: files.map(str::to_owned).collect(),
        })
    }

    fn long_chat(&self, commit: &str, tree: &str) -> Result<Vec<Turn>> {
        let commits = self.git(&[
            "rev-list",
            "--reverse",
            "--no-merges",
            &format!("-{PROMPTS}"),
            commit,
        ])?;
        let (mut turns, mut read) = (Vec::new(), BTreeSet::new());
        for (at, commit) in commits.lines().enumerate() {
            let mut turn = self.turn(commit)?;
            let is_beside = |path: &&str| {
                turn.files
                    .iter()
                    .any(|file| Utf8Path::new(file).parent() == Utf8Path::new(path).parent())
            };
            let changed = tree
                .lines()
                .filter(|path| turn.files.iter().any(|file| file == path));
            let all = changed
                .chain(tree.lines().filter(is_beside))
                .chain(tree.lines().rev());
            let count = READS * (at + 1) / PROMPTS - read.len();
            let new = all.filter(|path| self.is_code(path) && read.insert(*path));
            turn.files = new.take(count).map(str::to_owned).collect();
            turns.push(turn);
        }
        Ok(turns)
    }

    fn check_out<'a>(&self, commit: &str, tree: &'a str, mut whole: Vec<&'a str>) -> Result<()> {
        for path in tree.lines() {
            let file = self.sandbox.checkout().join(path);
            file.parent().map(fs::create_dir_all).transpose()?;
            File::create(file)?;
        }
        whole.extend(tree.lines().filter(|path| path.starts_with(self.folder)));
        self.git(&["read-tree", commit])?;
        // A partial clone may lack its largest files.
        self.command(&["checkout-index", "--force", "--"])
            .args(whole)
            .output()?;
        Ok(())
    }

    /// Makes each note as old now as it was at `commit`.
    fn date_notes(&self, commit: &str) -> Result<BTreeMap<String, (String, u64)>> {
        let now: u64 = self
            .git(&["log", "-1", "--format=%ct", commit])?
            .trim()
            .parse()?;
        let log = self.git(&[
            "log",
            "--format=%ct",
            "--name-only",
            &format!("{commit}^"),
            "--",
            self.folder,
        ])?;
        let (mut notes, mut age) = (BTreeMap::new(), 0);
        for line in log.lines() {
            let file = self.sandbox.checkout().join(line);
            if let Ok(time) = line.parse() {
                age = now.saturating_sub(time);
            } else if let Some(stem) = self
                .stem(line)
                .filter(|stem| file.is_file() && !notes.contains_key(*stem))
            {
                File::options()
                    .write(true)
                    .open(&file)?
                    .set_modified(SystemTime::now() - Duration::from_secs(age))?;
                notes.insert(
                    stem.to_owned(),
                    (String::from_utf8_lossy(&fs::read(&file)?).into_owned(), age),
                );
            }
        }
        Ok(notes)
    }
}

fn without_frontmatter(note: &str) -> &str {
    let rest = note
        .strip_prefix("---")
        .and_then(|rest| rest.split_once("\n---"));
    rest.map_or(note, |(_, body)| body)
}

fn runs(text: &str) -> HashSet<String> {
    let text = text.to_lowercase();
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    words.windows(5).map(|run| run.join(" ")).collect()
}
