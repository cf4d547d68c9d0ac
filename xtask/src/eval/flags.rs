//! Replays a repository's history to see which of its notes are flagged as stale. A reader judges the flags.

use std::collections::BTreeSet;
use std::fs;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result};
use camino::Utf8Path;
use serde_json::Value;

use crate::binaries::{Binaries, CLI};
use crate::sandbox::{Sandbox, printed};

/// The notes are taken from these places in the history of their folder, in quarters.
const QUARTERS: [usize; 4] = [1, 2, 3, 4];
const AROUND_BYTES: usize = 130;
/// A diary can have a hundred flags of one sort.
const MOST_A_NOTE: usize = 3;

/// Prints each flag once, with the words around what it is about. The code is that of `HEAD`.
pub fn replay(binaries: &Binaries, clone: &Utf8Path, folder: &str) -> Result<()> {
    let sandbox = Sandbox::new(&binaries.folders())?;
    let git = |args: &[&str]| printed(sandbox.command("git").args(args));
    let of_clone = |args: &[&str]| git(&[&["-C", clone.as_str()], args].concat());
    let objects = of_clone(&[
        "rev-parse",
        "--path-format=absolute",
        "--git-path",
        "objects",
    ])?;
    git(&["init"])?;
    fs::write(
        sandbox.checkout().join(".git/objects/info/alternates"),
        objects,
    )?;
    git(&[
        "update-ref",
        "HEAD",
        of_clone(&["rev-parse", "HEAD"])?.trim(),
    ])?;
    git(&["read-tree", "HEAD"])?;
    // A partial clone may lack its largest files, and those are not gone.
    sandbox
        .command("git")
        .args(["checkout-index", "--all"])
        .output()?;
    for file in git(&["ls-files", "-z", "--deleted"])?.split_terminator('\0') {
        let path = sandbox.checkout().join(file);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, "")?;
    }
    fs::write(
        sandbox.checkout().join(".mnemo.json"),
        r#"{"version": 1, "project": "ACME"}"#,
    )?;
    let commits = git(&[
        "rev-list",
        "--reverse",
        "--first-parent",
        "HEAD",
        "--",
        folder,
    ])?;
    let (commits, mut met) = (Vec::from_iter(commits.lines()), BTreeSet::new());
    for quarter in QUARTERS {
        let commit = commits
            .get((commits.len() * quarter / 4).saturating_sub(1))
            .context("the folder has no history")?;
        let notes = sandbox.root().join(format!("notes{quarter}"));
        fs::create_dir(&notes)?;
        for path in git(&[
            "ls-tree",
            "-z",
            "--name-only",
            commit,
            &format!("{folder}/"),
        ])?
        .split('\0')
        .filter(|path| path.ends_with(".md"))
        {
            let Ok(text) = git(&["show", &format!("{commit}:{path}")]) else {
                continue;
            };
            let written = git(&["log", "-1", "--format=%at", commit, "--", path])?
                .trim()
                .parse()?;
            let file = notes.join(&path[folder.len() + 1..]);
            fs::write(&file, text)?;
            fs::File::options()
                .write(true)
                .open(file)?
                .set_modified(UNIX_EPOCH + Duration::from_secs(written))?;
        }
        let knowledge = |args: &[&str]| {
            let mut command = sandbox.command(CLI);
            command
                .env(
                    "MNEMO_DATA_DIR",
                    sandbox.root().join(format!("data{quarter}")),
                )
                .arg("knowledge")
                .args(args);
            command
        };
        // It fails if any note has a secret, and imports the others.
        knowledge(&[
            "import-local",
            "--keep",
            "--share",
            "*",
            "--path",
            notes.as_str(),
        ])
        .output()?;
        let queue: Value = printed(&mut knowledge(&["tidy", "--json"]))?.parse()?;
        for entry in queue["queue"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|chore| &chore["entry"])
        {
            let file = entry["sourceFile"].as_str().unwrap_or_default();
            let text = fs::read_to_string(notes.join(file))?;
            for drift in entry["drift"]
                .as_array()
                .into_iter()
                .flatten()
                .rev()
                .take(MOST_A_NOTE)
                .filter(|drift| met.insert(format!("{file} {drift}")))
            {
                let cited = drift["name"]
                    .as_str()
                    .or(drift["path"].as_str())
                    .unwrap_or_default();
                let at = text
                    .find(cited)
                    .or_else(|| text.find(cited.rsplit('/').next()?))
                    .unwrap_or_default();
                let around = text.floor_char_boundary(at.saturating_sub(AROUND_BYTES))
                    ..text.floor_char_boundary(at + AROUND_BYTES);
                println!(
                    "{commit:.7}\t{file}\t{drift}\t{}",
                    text[around].replace(['\n', '\t'], " ")
                );
            }
        }
    }
    Ok(())
}
