//! Builds the commands that a user installs.

use std::collections::BTreeMap;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use crate::workspace;

/// The command line's package and binary.
pub const CLI: &str = "mnemo-cli";

/// Each of these that the workspace has is built, from the package of the same name.
const COMMANDS: [&str; 2] = [CLI, "mnemo-hook"];

/// How the commands are compiled.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Profile {
    /// Quick to build
    Debug,
    /// Optimised, as installed
    Release,
}

/// Freshly built commands, wherever cargo's configuration put them.
pub struct Binaries(BTreeMap<String, Utf8PathBuf>);

impl Binaries {
    /// Builds every command, with cargo's progress and errors on stderr.
    pub fn build(profile: Profile) -> Result<Self> {
        let mut cargo = workspace::cargo("build")?;
        cargo.arg("--message-format=json-render-diagnostics");
        if let Profile::Release = profile {
            cargo.arg("--release");
        }
        let crates = workspace::root()?.join("crates");
        for name in COMMANDS {
            if crates.join(name).join("Cargo.toml").is_file() {
                cargo.args(["--package", name]);
            }
        }
        let output = cargo
            .stderr(Stdio::inherit())
            .output()
            .context("cannot start cargo")?;
        ensure!(output.status.success(), "the build failed");
        Ok(Self::from_messages(&String::from_utf8_lossy(
            &output.stdout,
        )))
    }

    fn from_messages(messages: &str) -> Self {
        // Procedural macros may print lines that are not JSON.
        let executables = messages.lines().filter_map(|line| {
            let message: Value = serde_json::from_str(line).ok()?;
            let name = message["target"]["name"].as_str()?;
            Some((name.to_owned(), message["executable"].as_str()?.into()))
        });
        Self(executables.collect())
    }

    /// The executable of the command `name`.
    pub fn path(&self, name: &str) -> Result<&Utf8Path> {
        let path = self.0.get(name).map(Utf8PathBuf::as_path);
        path.with_context(|| format!("cargo built no executable named {name}"))
    }

    /// The folders that hold the executables.
    pub fn folders(&self) -> Vec<&Utf8Path> {
        let mut folders: Vec<_> = self.0.values().filter_map(|path| path.parent()).collect();
        folders.dedup();
        folders
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn executables_are_picked_out_of_cargos_messages() {
        let binaries = Binaries::from_messages(
            r#"{"reason":"compiler-artifact","target":{"name":"serde"},"executable":null}
printed by a macro
{"reason":"compiler-artifact","target":{"name":"mnemo-cli"},"executable":"/out/mnemo-cli"}
{"reason":"build-finished","success":true}"#,
        );
        assert_eq!(binaries.path(CLI).unwrap(), "/out/mnemo-cli");
        assert_eq!(binaries.folders(), ["/out"]);
        assert!(binaries.path("serde").is_err());
    }
}
