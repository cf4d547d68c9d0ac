//! `cargo xtask demo`: the main job, with the real binaries, on a copy of a fixture.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use crate::binaries::{Binaries, CLI, Profile};
use crate::sandbox::{self, Sandbox};
use crate::workspace;

const FIXTURE: &str = "fixtures/memory-shapes/folder";
const NOTE_TITLE: &str = "Vents open at 24 degrees";
const NOTE_BODY: &str = "The roof vents open at 24 degrees and close again at 20.";

/// These decide only whether output is coloured.
const TERMINAL_VARIABLES: [&str; 5] = [
    "TERM",
    "COLORTERM",
    "NO_COLOR",
    "CLICOLOR",
    "CLICOLOR_FORCE",
];

/// Move a sample memory folder into a wiki, in a throw-away home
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
    let status = cli.output(&["status", "--json"], None)?;
    let memory_dir = Utf8PathBuf::from(field(&status, "memoryDir")?);
    ensure!(
        cli.sandbox.contains(&memory_dir),
        "the memory folder {memory_dir} is outside the throw-away home"
    );
    copy_folder(&workspace::root()?.join(FIXTURE), &memory_dir)?;
    println!("# Copied {FIXTURE} to {memory_dir}");

    cli.show(&["connect", "--project", "ACME"])?;
    cli.show(&["knowledge", "search", "pump"])?;
    cli.show(&["knowledge", "show", "Working agreements"])?;

    let add = ["knowledge", "add", "--title", NOTE_TITLE, "--json"];
    println!("\n$ echo {} | {}", quote(NOTE_BODY), command_line(&add));
    let added = cli.output(&add, Some(NOTE_BODY))?;
    println!("{}", added.trim_end());
    cli.show(&["knowledge", "undo", &field(&added, "receipt")?])?;

    cli.show(&["status"])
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
        self.run(args, None, Stdio::inherit()).map(drop)
    }

    /// Runs the command and returns its stdout.
    fn output(&self, args: &[&str], input: Option<&str>) -> Result<String> {
        self.run(args, input, Stdio::piped())
    }

    fn run(&self, args: &[&str], input: Option<&str>, stdout: Stdio) -> Result<String> {
        let mut child = self
            .sandbox
            .command(self.program)
            .args(args)
            .envs(sandbox::inherit(&TERMINAL_VARIABLES))
            .stdin(Stdio::piped())
            .stdout(stdout)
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
            "`{line}` failed ({})",
            output.status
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
        format!("\"{word}\"")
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
