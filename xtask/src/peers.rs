//! The tools that mnemo is measured beside: memgit and qmd, at fixed versions.
//!
//! They are installed below `target/tools`, and run in a sandbox and a network namespace of their
//! own, which takes Linux and `unshare`. Give each peer a sandbox to itself.

use std::env;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use crate::sandbox::Sandbox;
use crate::workspace;

const MEMGIT: &str = "0.13.0";
const QMD: &str = "2.8.3";
const NODE: &str = "22";

/// memgit, from PyPI.
pub struct Memgit {
    program: Utf8PathBuf,
}

impl Memgit {
    /// Installs it unless it is there. Needs `python3` with `venv`.
    pub fn install() -> Result<Self> {
        let folder = tool(&format!("memgit-{MEMGIT}"), |folder| {
            run(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
            let mut pip = Command::new(folder.join("bin/pip"));
            run(pip.args(["install", "--quiet", &format!("memgit=={MEMGIT}")]))
        })?;
        let program = folder.join("bin/memgit");
        Ok(Self { program })
    }

    /// Where the notes go: memgit reads their project from the name of the folder above them.
    pub fn memory_dir(sandbox: &Sandbox) -> Utf8PathBuf {
        let checkout = sandbox.checkout();
        let plain = |letter: char| letter.is_ascii_alphanumeric();
        let project = checkout.as_str().replace(|letter| !plain(letter), "-");
        let projects = sandbox.home().join(".claude/projects");
        projects.join(project).join("memory")
    }

    /// Makes the store, which every other command needs.
    pub fn init(&self, sandbox: &Sandbox) -> Command {
        self.command(sandbox, &["init"])
    }

    /// Imports a memory folder, which should be [`Self::memory_dir`].
    pub fn import(&self, sandbox: &Sandbox, folder: &Utf8Path) -> Command {
        self.command(sandbox, &["import", "claude-code", folder.as_str()])
    }

    /// Prints the best hits as a JSON array, each with the note's name in `slug`.
    pub fn search(&self, sandbox: &Sandbox, query: &str, limit: usize) -> Command {
        let limit = limit.to_string();
        self.command(sandbox, &["search", "--json", "--top", &limit, "--", query])
    }

    /// What its `SessionStart` hook runs.
    pub fn brief(&self, sandbox: &Sandbox) -> Command {
        self.command(sandbox, &["resume", "--plain"])
    }

    /// Its `UserPromptSubmit` hook, which reads the event on stdin.
    pub fn recall(&self, sandbox: &Sandbox) -> Command {
        self.command(sandbox, &["hook", "prompt-recall"])
    }

    /// Its `Stop` hook, which reads the event on stdin.
    pub fn stop(&self, sandbox: &Sandbox) -> Command {
        self.command(sandbox, &["hook", "stop-guard"])
    }

    fn command(&self, sandbox: &Sandbox, args: &[&str]) -> Command {
        let mut command = offline(sandbox, &self.program);
        command.args(args);
        command
    }
}

/// qmd, from npm, on a Node.js from conda-forge. Only its keyword search is used.
pub struct Qmd {
    node: Utf8PathBuf,
    script: Utf8PathBuf,
}

impl Qmd {
    /// Installs it unless it is there. Needs `micromamba`.
    pub fn install() -> Result<Self> {
        let node = tool(&format!("node-{NODE}"), |folder| {
            run(Command::new("micromamba")
                .args(["create", "--quiet", "--yes", "--override-channels"])
                .args(["--channel", "conda-forge", "--prefix", folder.as_str()])
                .arg(format!("nodejs={NODE}")))
        })?;
        let qmd = tool(&format!("qmd-{QMD}"), |folder| {
            let inherited = env::var_os("PATH").unwrap_or_default();
            let first = [node.join("bin").into_std_path_buf()].into_iter();
            // Its install scripts fetch and build llama.cpp, which keyword search does not use.
            run(Command::new(node.join("bin/npm"))
                .env(
                    "PATH",
                    env::join_paths(first.chain(env::split_paths(&inherited)))?,
                )
                .args(["install", "--no-audit", "--no-fund", "--ignore-scripts"])
                .args(["--prefix", folder.as_str(), &format!("@tobilu/qmd@{QMD}")]))
        })?;
        Ok(Self {
            node: node.join("bin/node"),
            script: qmd.join("node_modules/@tobilu/qmd/dist/cli/qmd.js"),
        })
    }

    /// Indexes a folder of notes.
    pub fn import(&self, sandbox: &Sandbox, folder: &Utf8Path) -> Command {
        self.command(
            sandbox,
            &["collection", "add", folder.as_str(), "--name", "notes"],
        )
    }

    /// Prints the best hits as a JSON array, each with the note's address in `file`.
    pub fn search(&self, sandbox: &Sandbox, query: &str, limit: usize) -> Command {
        let limit = limit.to_string();
        self.command(sandbox, &["search", "--json", "-n", &limit, "--", query])
    }

    fn command(&self, sandbox: &Sandbox, args: &[&str]) -> Command {
        let mut command = offline(sandbox, &self.node);
        command.arg(&self.script).args(args);
        command
    }
}

/// `program` in the sandbox, with no network.
fn offline(sandbox: &Sandbox, program: &Utf8Path) -> Command {
    let mut command = sandbox.command("unshare");
    command.args(["--map-root-user", "--net", program.as_str()]);
    command
}

/// The folder `target/tools/NAME`, filled by `install` unless an earlier run finished that.
fn tool(name: &str, install: impl FnOnce(&Utf8Path) -> Result<()>) -> Result<Utf8PathBuf> {
    let tools = workspace::root()?.join("target/tools");
    let folder = tools.join(name);
    let finished = folder.join(".installed");
    if !finished.exists() {
        fs::create_dir_all(&tools)?;
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        install(&folder).with_context(|| format!("cannot install {name}"))?;
        fs::write(finished, "")?;
    }
    Ok(folder)
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status();
    let status = status.with_context(|| format!("cannot start {program}; is it installed?"))?;
    ensure!(status.success(), "{program} failed ({status})");
    Ok(())
}
