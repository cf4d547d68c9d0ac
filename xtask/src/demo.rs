//! `cargo xtask demo`: what a chat gains, with the real binaries, on a copy of a fixture.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use crate::binaries::{Binaries, CLI, Profile};
use crate::sandbox::{self, Sandbox, printed};
use crate::workspace;

const FIXTURE: &str = "fixtures/eval/memory";
const PROMPT: &str = "Android pushes are delayed. Why?";
const RULE: &str = "Never run `npm install`; use `pnpm add`";
const COMMAND: &str = "npm install zod";

/// These decide only whether output is coloured.
const TERMINAL_VARIABLES: [&str; 5] = [
    "TERM",
    "COLORTERM",
    "NO_COLOR",
    "CLICOLOR",
    "CLICOLOR_FORCE",
];

/// Show what a chat is told and which command is stopped, in a throw-away home
#[derive(clap::Args)]
pub struct Demo {
    /// Leave the home and the checkout on disk
    #[arg(long)]
    keep: bool,
    /// How to build the binaries
    #[arg(long, value_enum, default_value = "debug")]
    profile: Profile,
}

impl Demo {
    pub fn run(self) -> Result<()> {
        let binaries = Binaries::build(self.profile)?;
        let mut sandbox = Sandbox::new(&binaries.folders())?;
        if self.keep {
            sandbox.keep();
        }
        let outcome = tour(&Cli {
            program: binaries.path(CLI)?,
            sandbox: &sandbox,
        });
        if self.keep {
            println!(
                "\n# The home and the checkout are kept in {}",
                sandbox.root()
            );
        }
        outcome
    }
}

fn tour(cli: &Cli) -> Result<()> {
    let status = cli.run(&["status", "--json"], None, Shown::Nothing)?;
    let memory_dir = Utf8PathBuf::from(field(&status, "memoryDir")?);
    ensure!(
        cli.sandbox.contains(&memory_dir),
        "the memory folder {memory_dir} is outside the throw-away home"
    );
    copy_folder(&workspace::root()?.join(FIXTURE), &memory_dir)?;
    let git = || cli.sandbox.command("git");
    printed(git().args(["config", "user.name", "you"]))?;
    let connect = ["connect", "--project", "ACME", "--json"];
    let report: Value = serde_json::from_str(&cli.run(&connect, None, Shown::Nothing)?)?;
    let counts = &report["import"]["counts"];
    println!(
        "# `{CLI} connect` has moved a sample memory folder into a wiki: {} entries for the team, {} personal.",
        counts["team"], counts["personal"]
    );
    cli.show(&["add", "--type", "feedback", RULE])?;

    println!(
        "\n# A chat starts, and gets its brief. The events below are those that Claude Code sends to the hook."
    );
    cli.hook(
        json!({"hook_event_name": "SessionStart", "source": "startup"}),
        "additionalContext",
    )?;
    println!("\n# You ask: {PROMPT}\n# With that prompt, the agent is told:");
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "prompt": PROMPT});
    let told = cli.hook(prompt, "additionalContext")?;
    println!("{told}\n\n# The agent tries `{COMMAND}`. Instead of its output, it reads:");
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": COMMAND}});
    let stopped = cli.hook(call, "permissionDecisionReason")?;
    println!("{stopped}");

    cli.show(&["told"])?;
    cli.show(&["edit", "push-android", "--replace", "an hour", "two hours"])?;
    cli.show(&["log", "push-android", "--diff", "--limit", "1"])?;
    check_readme(&format!("{PROMPT}\n{told}\n{COMMAND}\n{stopped}"))
}

/// The README's sample must be what the product does. It may wrap lines, and cut them with `…`.
fn check_readme(moments: &str) -> Result<()> {
    let readme = fs::read_to_string(workspace::root()?.join("README.md"))?;
    let sample = readme
        .split("```text")
        .nth(1)
        .and_then(|rest| rest.split("```").next());
    let lines = sample.context("the README has no sample")?.lines();
    // The first seven columns say who speaks.
    for piece in lines.flat_map(|line| line.get(7..).unwrap_or_default().split('…')) {
        ensure!(
            moments.contains(piece.trim()),
            "the README shows `{}`, but the demo does not",
            piece.trim()
        );
    }
    Ok(())
}

/// What a command prints to this terminal.
#[derive(Clone, Copy, PartialEq)]
enum Shown {
    All,
    Nothing,
}

/// `mnemo-cli` in a sandbox. Any exit code but 0 is an error.
struct Cli<'a> {
    program: &'a Utf8Path,
    sandbox: &'a Sandbox,
}

impl Cli<'_> {
    /// Prints the command and runs it on this terminal.
    fn show(&self, args: &[&str]) -> Result<()> {
        println!("\n$ {}", command_line(args));
        self.run(args, None, Shown::All).map(drop)
    }

    /// Sends the hook an event of the one chat, and gives this field of its answer.
    fn hook(&self, mut event: Value, name: &str) -> Result<String> {
        (event["session_id"], event["cwd"]) = (json!("demo"), json!(self.sandbox.checkout()));
        let answer = self.run(&["hook"], Some(&event.to_string()), Shown::Nothing)?;
        let answer: Value = serde_json::from_str(&answer).context("the hook said nothing")?;
        field(&answer["hookSpecificOutput"].to_string(), name)
    }

    /// Gives the command's stdout, unless that is shown.
    fn run(&self, args: &[&str], input: Option<&str>, shown: Shown) -> Result<String> {
        let stream = || match shown {
            Shown::All => Stdio::inherit(),
            Shown::Nothing => Stdio::piped(),
        };
        let mut child = self
            .sandbox
            .command(self.program)
            .args(args)
            .envs(sandbox::inherit(&TERMINAL_VARIABLES))
            .stdin(Stdio::piped())
            .stdout(stream())
            .stderr(stream())
            .spawn()
            .with_context(|| format!("cannot start {}", self.program))?;
        let written = match (child.stdin.take(), input) {
            (Some(mut stdin), Some(input)) => writeln!(stdin, "{input}"),
            _ => Ok(()),
        };
        let output = child.wait_with_output()?;
        let line = command_line(args);
        ensure!(
            output.status.success(),
            "`{line}` failed ({})\n{}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        );
        written.with_context(|| format!("`{line}` did not read its input"))?;
        Ok(String::from_utf8(output.stdout)?)
    }
}

fn field(json: &str, name: &str) -> Result<String> {
    let report: Value =
        serde_json::from_str(json).with_context(|| format!("{CLI} printed no JSON: {json}"))?;
    let text = report[name].as_str().map(str::to_owned);
    text.with_context(|| format!("{CLI} reported no `{name}`: {json}"))
}

fn command_line(args: &[&str]) -> String {
    let words: Vec<_> = args.iter().map(|arg| quote(arg)).collect();
    format!("{CLI} {}", words.join(" "))
}

fn quote(word: &str) -> String {
    if word.contains(' ') {
        format!("'{word}'")
    } else {
        word.to_owned()
    }
}

fn copy_folder(from: &Utf8Path, to: &Utf8Path) -> Result<()> {
    fs::create_dir_all(to).with_context(|| format!("cannot make {to}"))?;
    let entries = from.read_dir_utf8();
    for entry in entries.with_context(|| format!("cannot list {from}"))? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if entry.file_type()?.is_dir() {
            copy_folder(from, &to)?;
        } else {
            fs::copy(from, &to).with_context(|| format!("cannot copy {from} to {to}"))?;
        }
    }
    Ok(())
}
