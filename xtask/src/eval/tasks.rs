//! Replays commits that changed code and corrected a note. The commit is its own label: that note was needed.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, bail};
use camino::Utf8Path;
use serde_json::json;

use super::contenders::Mnemo;
use super::set::read;
use crate::binaries::Binaries;
use crate::sandbox::{Sandbox, printed};

/// Each way to replay a task: its name, its prompt from the commit's subject, and whether the files are read.
type Replay = (&'static str, fn(&str) -> String, bool);
const REPLAYS: [Replay; 4] = [
    ("The subject, then the files", str::to_owned, true),
    ("Its first three words, then the files", first_words, true),
    ("The subject alone", str::to_owned, false),
    ("The subject in small talk, alone", in_small_talk, false),
];

fn first_words(subject: &str) -> String {
    subject
        .split_whitespace()
        .take(3)
        .collect::<Vec<_>>()
        .join(" ")
}

fn in_small_talk(subject: &str) -> String {
    format!(
        "Hi again, sorry for the long silence, it has been a hectic week over here. {subject}. Take your time, I am off to get some tea."
    )
}

/// What one replay of one task added to the chat.
#[derive(Default, Clone, Copy)]
struct Added {
    is_served: bool,
    notes: usize,
    characters: usize,
}

/// `list` has a header, then a repository, its memory folder and a commit on each line.
pub fn replay(binaries: &Binaries, list: &Utf8Path, repos: &Utf8Path, misses: bool) -> Result<()> {
    let (mut results, mut refused) = (Vec::new(), 0);
    for line in read(list)?.lines().skip(1) {
        let [repo, folder, commit] = line.split('\t').collect::<Vec<_>>()[..] else {
            bail!("expected a repository, a folder and a commit, between tabs: {line}");
        };
        let places = [
            repos.join(repo),
            repos.join(repo.replace('/', "+")).join("repo"),
        ];
        let clone = places.iter().find(|place| place.is_dir());
        let task = Task::check_out(
            binaries,
            clone.with_context(|| format!("clone {repo} into {}", places[0]))?,
            folder,
            commit,
        )?;
        refused += usize::from(!task.needed.iter().any(|note| task.mnemo.has(note)));
        let added = REPLAYS
            .iter()
            .map(|replay| task.replay(replay))
            .collect::<Result<Vec<_>>>()?;
        if misses && !added[0].is_served {
            println!("not served: {repo} {commit}");
        }
        results.push(added);
    }
    println!(
        "\n## {} tasks\n\n| Replay | Served | Notes a task | Characters a task |\n|---|---|---|---|",
        results.len()
    );
    for (at, (name, ..)) in REPLAYS.iter().enumerate() {
        let sum = |of: fn(Added) -> usize| results.iter().map(|task| of(task[at])).sum::<usize>();
        let mean = |of| sum(of) as f64 / results.len().max(1) as f64;
        let served = sum(|added| added.is_served.into());
        println!(
            "| {name} | {served} | {:.1} | {:.0} |",
            mean(|added| added.notes),
            mean(|added| added.characters)
        );
    }
    let kept = results
        .iter()
        .filter(|task| task[2].is_served && task[3].is_served)
        .count();
    println!(
        "\nServed by the subject alone, and in small talk too: {kept}. Tasks whose note was not imported: {refused}."
    );
    Ok(())
}

struct Task {
    mnemo: Mnemo,
    subject: String,
    code: Vec<String>,
    /// The stems of the notes that the commit corrected.
    needed: Vec<String>,
}

impl Task {
    /// Connects a checkout of the commit's parent, with that day's memory folder.
    fn check_out(
        binaries: &Binaries,
        clone: &Utf8Path,
        folder: &str,
        commit: &str,
    ) -> Result<Self> {
        let (sandbox, parent) = (Sandbox::new(&binaries.folders())?, format!("{commit}^"));
        let checkout = sandbox.checkout();
        let git = |args: &[&str]| -> Command {
            let mut git = sandbox.command("git");
            git.env("GIT_INDEX_FILE", sandbox.root().join("index"));
            git.args([
                "-C",
                clone.as_str(),
                "-c",
                "core.quotePath=false",
                "--work-tree",
                checkout.as_str(),
            ])
            .args(args);
            git
        };
        let subject = printed(&mut git(&["show", "--no-patch", "--format=%s", commit]))?
            .trim()
            .to_owned();
        let changed = printed(&mut git(&[
            "diff-tree",
            "-r",
            "--name-only",
            "--diff-filter=M",
            &parent,
            commit,
        ]))?;
        printed(&mut git(&["read-tree", &parent]))?;
        // A partial clone may lack its largest files.
        git(&["checkout-index", "--all"]).output()?;
        let mnemo = Mnemo::connect(binaries, sandbox, None, |memory| {
            memory.parent().map(fs::create_dir_all).transpose()?;
            fs::rename(checkout.join(folder), memory)
                .with_context(|| format!("{parent} has no {folder}"))?;
            // The repository's own settings could name another memory folder, or run their hooks.
            let _ = fs::remove_dir_all(checkout.join(".claude"));
            Ok(())
        })?;
        let notes = changed.lines().filter_map(|path| {
            path.strip_prefix(folder)?
                .strip_prefix('/')?
                .strip_suffix(".md")
        });
        let code = changed
            .lines()
            .filter(|path| !path.starts_with(folder) && !path.ends_with(".md"));
        Ok(Self {
            mnemo,
            subject,
            code: code.map(|path| checkout.join(path).into_string()).collect(),
            needed: notes
                .filter(|stem| *stem != "MEMORY")
                .map(str::to_owned)
                .collect(),
        })
    }

    fn replay(&self, (chat, prompt, reads): &Replay) -> Result<Added> {
        let prompt =
            json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt(&self.subject)});
        let files = self.code.iter().filter(|_| *reads);
        let reads = files.map(|path| json!({"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": path}}));
        let mut added = Added::default();
        for event in [prompt].into_iter().chain(reads) {
            let (text, notes) = self.mnemo.hook(chat, event)?;
            added.is_served |= notes.iter().any(|note| self.needed.contains(note));
            added.notes += notes.len();
            added.characters += text.chars().count();
        }
        Ok(added)
    }
}
