//! Builds the commands that a user installs.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use crate::sandbox::printed;
use crate::workspace;

/// The last release, which teammates may still run.
const RELEASE: &str = "48fa07b";

/// The command line's package and binary.
pub const CLI: &str = "mnemo-cli";

/// The hook's package and binary.
pub const HOOK: &str = "mnemo-hook";

/// Gives dependencies the features that `cargo test --workspace` gives them, so that none is compiled twice.
const AS_FOR_TESTS: [&str; 2] = ["--workspace", "--examples"];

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
        Self::built_by(workspace::cargo("build")?, profile)
    }

    /// The commands that were built into `folder`.
    pub fn in_folder(folder: &Utf8Path) -> Self {
        Self(
            [CLI, HOOK]
                .map(|name| (name.to_owned(), folder.join(name)))
                .into(),
        )
    }

    /// Builds the commands of the last release.
    pub fn released() -> Result<Self> {
        let mut cargo = workspace::cargo_beside("build", &released_source()?)?;
        cargo.arg("--locked");
        Self::built_by(cargo, Profile::Debug)
    }

    fn built_by(mut cargo: Command, profile: Profile) -> Result<Self> {
        if let Profile::Release = profile {
            cargo.args(["--release", "--package", CLI, "--package", HOOK]);
        } else {
            cargo.args(AS_FOR_TESTS);
        }
        cargo.args(["--bin", CLI, "--bin", HOOK]);
        cargo.arg("--message-format=json-render-diagnostics");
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

/// A checkout of the release.
fn released_source() -> Result<Utf8PathBuf> {
    let root = workspace::root()?;
    let folder = root.join(format!("target/released/{RELEASE}"));
    if !folder.join("Cargo.toml").exists() {
        let git = |args: &[&str]| printed(Command::new("git").current_dir(&root).args(args));
        let fetch = "the release's commit is missing: run `git fetch --unshallow`";
        git(&["clone", "--no-checkout", ".", folder.as_str()])?;
        git(&["-C", folder.as_str(), "checkout", RELEASE]).context(fetch)?;
    }
    Ok(folder)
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
