//! Programs that tasks need, installed below `target/tools` when they are missing.

use std::env::consts::EXE_SUFFIX;
use std::process::Command;

use anyhow::Result;
use camino::Utf8PathBuf;

use crate::sandbox::printed;
use crate::workspace;

pub const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };
pub const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
/// Where a virtual environment keeps its programs.
pub const SCRIPTS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

pub fn folder(name: &str) -> Result<Utf8PathBuf> {
    Ok(workspace::root()?.join("target/tools").join(name))
}

/// The program of the PyPI package of this name.
pub fn python(name: &str) -> Result<Utf8PathBuf> {
    let environment = folder("pypi")?;
    let program = |name: &str| {
        environment
            .join(SCRIPTS)
            .join(format!("{name}{EXE_SUFFIX}"))
    };
    if !program("pip").is_file() {
        printed(Command::new(PYTHON).args(["-m", "venv", environment.as_str()]))?;
    }
    if !program(name).is_file() {
        printed(Command::new(program("pip")).args(["install", "--quiet", name]))?;
    }
    Ok(program(name))
}

/// A folder whose `node_modules` has these packages. None of their scripts is run.
pub fn npm(name: &str, packages: &[&str]) -> Result<Utf8PathBuf> {
    let prefix = folder(name)?;
    // It is written last, so an install that was cut short is repeated.
    let (record, wanted) = (prefix.join("installed"), packages.join("\n"));
    if std::fs::read_to_string(&record).ok().as_ref() != Some(&wanted) {
        println!("installing {} into {prefix}", packages.join(", "));
        let install = [
            "install",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            "--prefix",
            prefix.as_str(),
        ];
        printed(Command::new(NPM).args(install).args(packages))?;
        std::fs::write(record, wanted)?;
    }
    Ok(prefix)
}
