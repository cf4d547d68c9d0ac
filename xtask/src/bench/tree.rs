//! The check of notes against a large checkout, beside one `git grep` of it.

use std::fs;
use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::stopwatch::Stopwatch;
use crate::binaries::{Binaries, CLI, HOOK};
use crate::sandbox::{Sandbox, printed};

const NOTES: usize = 200;
/// How many notes the history outdates: a third each by a rename, a lost name and a new value.
const STALE: usize = 100;
const STALE_IN_A_COMMIT: usize = 5;
const ROUNDS: usize = 5;

const GREP: &str = "Floor: `git grep`";
const STATUS: &str = "Floor: `git status`";
const FULL: &str = "`knowledge tidy`, with no cache";
const DOCTOR: &str = "`doctor`, with no cache";
const AGAIN: &str = "`knowledge tidy` again";
const AFTER_A_COMMIT: &str = "`knowledge tidy`, after a commit that removes a name";
const START: &str = "The start of a chat, with no cache";
const PROMPT: &str = "Prompt recall, with no cache";

pub fn run(binaries: &Binaries, files: usize) -> Result<()> {
    ensure!(files >= NOTES, "the checkout needs {NOTES} files at least");
    let tree = Tree {
        sandbox: Sandbox::new(&binaries.folders())?,
        files,
    };
    let (cli, hook) = (binaries.path(CLI)?.as_str(), binaries.path(HOOK)?.as_str());
    tree.build(cli)?;
    let mut times = Stopwatch::default();
    for round in 0..ROUNDS {
        let mut time = |work, program, args: &str, expected: &str| {
            times.time(work, tree.command(program, args), "", Some(expected))
        };
        time(GREP, "git", "grep -wF load_part_7", "load_part_7")?;
        time(STATUS, "git", "status --short --branch", "main")?;
        tree.forget()?;
        time(DOCTOR, cli, "doctor", "code-changed")?;
        tree.tidy(&mut times, FULL, cli, STALE + round)?;
        tree.tidy(&mut times, AGAIN, cli, STALE + round)?;
        tree.remove_name(STALE + round)?;
        tree.commit()?;
        tree.tidy(&mut times, AFTER_A_COMMIT, cli, STALE + round + 1)?;
    }
    // These come last, since a start leaves the rest of its check to a background process.
    for (work, event) in [(PROMPT, "UserPromptSubmit"), (START, "SessionStart")] {
        tree.forget()?;
        let event = json!({
            "hook_event_name": event,
            "session_id": event,
            "source": "startup",
            "cwd": tree.sandbox.checkout(),
            "prompt": "Why does load_part_8 need topic8?",
        });
        times.time(work, tree.command(hook, ""), &event.to_string(), None)?;
    }
    // This takes as long as that process, so that the sandbox can then be removed.
    printed(&mut tree.command(cli, "knowledge tidy"))?;
    print(&times, files)
}

fn print(times: &Stopwatch, files: usize) -> Result<()> {
    let grep = times.median(GREP).context("`git grep` was not timed")?;
    println!(
        "\n| {NOTES} notes, {files} files | Milliseconds | Against `git grep` |\n|---|---|---|"
    );
    for work in [
        FULL,
        DOCTOR,
        AGAIN,
        AFTER_A_COMMIT,
        START,
        PROMPT,
        GREP,
        STATUS,
    ] {
        let time = times.median(work).unwrap_or(f64::NAN);
        println!("| {work} | {time:.0} | {:.2}× |", time / grep);
    }
    println!("\nThe target for a check with no cache is 3×.");
    Ok(())
}

struct Tree {
    sandbox: Sandbox,
    files: usize,
}

impl Tree {
    fn command(&self, program: &str, args: &str) -> Command {
        let mut command = self.sandbox.command(program);
        command.args(args.split_whitespace());
        command
    }

    /// The code, the notes about it, and then the commits that outdate some.
    fn build(&self, cli: &str) -> Result<()> {
        self.import_code()?;
        printed(&mut self.command("git", "config gc.auto 0"))?;
        printed(&mut self.command("git", "reset --quiet --hard"))?;
        printed(&mut self.command(cli, "connect --project ACME"))?;
        let notes = self.sandbox.root().join("notes");
        fs::create_dir(&notes)?;
        for note in 0..NOTES {
            let (part, file) = (self.part_of(note), path(self.part_of(note)));
            let text = format!(
                "---\nname: topic{note}\ntype: project\n---\n`load_part_{part}()` in {file} runs with \
                 `PART_{part}_LIMIT = 3`, through `open_stream()`. `planned_step_{note}()` comes next.\n"
            );
            fs::write(notes.join(format!("topic{note}.md")), text)?;
        }
        printed((self.command(cli, "knowledge import-local --keep --path")).arg(&notes))?;
        for note in 0..STALE {
            let file = self.sandbox.checkout().join(path(self.part_of(note)));
            match note % 3 {
                0 => fs::rename(&file, file.with_extension("moved.rs"))?,
                1 => self.remove_name(note)?,
                _ => fs::write(&file, source(self.part_of(note)).replace("= 3;", "= 4;"))?,
            }
            if (note + 1) % STALE_IN_A_COMMIT == 0 {
                self.commit()?;
            }
        }
        Ok(())
    }

    fn import_code(&self) -> Result<()> {
        let mut git = self.command("git", "fast-import --quiet");
        let mut git = git.stdin(Stdio::piped()).spawn()?;
        let mut input = BufWriter::new(git.stdin.take().context("git takes no input")?);
        writeln!(input, "commit refs/heads/main")?;
        writeln!(
            input,
            "committer Demo <demo@example.com> 1600000000 +0000\ndata 0"
        )?;
        for part in 0..self.files {
            let (path, source) = (path(part), source(part));
            writeln!(
                input,
                "M 100644 inline {path}\ndata {}\n{source}",
                source.len()
            )?;
        }
        drop(input.into_inner()?);
        ensure!(git.wait()?.success(), "`git fast-import` failed");
        Ok(())
    }

    fn part_of(&self, note: usize) -> usize {
        note * (self.files / NOTES)
    }

    fn remove_name(&self, note: usize) -> Result<()> {
        let part = self.part_of(note);
        let changed = source(part).replace("load_part_", "fetch_part_");
        Ok(fs::write(
            self.sandbox.checkout().join(path(part)),
            changed,
        )?)
    }

    /// Dated after the notes, however quickly it follows them.
    fn commit(&self) -> Result<()> {
        printed(&mut self.command("git", "add --all"))?;
        let commit = "commit --quiet -m Change --date 2090-01-01T00:00:00Z";
        printed(&mut self.command("git", commit)).map(drop)
    }

    /// Removes all that mnemo has cached about the checkout.
    fn forget(&self) -> Result<()> {
        let mut find = self.command("find", "");
        find.arg(self.sandbox.home()).args(["-name", "mentions"]);
        for cache in printed(&mut find)?.lines() {
            fs::remove_dir_all(cache.trim_end_matches("mentions"))?;
        }
        Ok(())
    }

    fn tidy(
        &self,
        times: &mut Stopwatch,
        work: &'static str,
        cli: &str,
        stale: usize,
    ) -> Result<()> {
        let queue = times.of(work, || {
            printed(&mut self.command(cli, "knowledge tidy --json"))
        })?;
        let found = queue.matches("\"stale\"").count();
        ensure!(
            found == stale,
            "{work} found {found} of {stale} stale notes"
        );
        Ok(())
    }
}

fn path(part: usize) -> String {
    format!("src/area{}/unit{}/part{part}.rs", part / 2500, part / 50)
}

/// About 1 KB.
fn source(part: usize) -> String {
    let steps: String = (0..14)
        .map(|step| {
            format!("    let value{step} = stream.next_record({part}, \"field {step}\")?;\n")
        })
        .collect();
    format!(
        "const PART_{part}_LIMIT: u32 = 3;\n\npub fn load_part_{part}() -> Result<()> {{\n    \
         let mut stream = open_stream(PART_{part}_LIMIT)?;\n{steps}    Ok(())\n}}\n"
    )
}
