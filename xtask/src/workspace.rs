//! Where the workspace is, and how to run cargo in it.

use std::env;
use std::process::Command;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

/// The folder that holds the workspace's `Cargo.toml`.
pub fn root() -> Result<Utf8PathBuf> {
    // The run-time value stays right when the checkout moves or shares a target folder.
    let xtask = env::var("CARGO_MANIFEST_DIR");
    let xtask = Utf8PathBuf::from(xtask.as_deref().unwrap_or(env!("CARGO_MANIFEST_DIR")));
    let root = xtask.parent().context("xtask is not in a workspace")?;
    Ok(root.to_owned())
}

/// A subcommand of the cargo that started this task.
pub fn cargo(subcommand: &str) -> Result<Command> {
    let mut cargo = cargo_elsewhere(subcommand);
    // Changing folder instead would change the meaning of a relative `CARGO_TARGET_DIR`.
    cargo.arg("--manifest-path").arg(root()?.join("Cargo.toml"));
    Ok(cargo)
}

/// The same, for a package that is not in the workspace.
pub fn cargo_elsewhere(subcommand: &str) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.arg(subcommand);
    // `cargo run` describes xtask in these. Build scripts that watch them would run again.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&name);
        }
    }
    cargo
}

/// A subcommand for another workspace in `folder`, which reuses the dependencies that this one has compiled.
pub fn cargo_beside(subcommand: &str, folder: &Utf8Path) -> Result<Command> {
    let mut cargo = cargo_elsewhere(subcommand);
    cargo.arg("--manifest-path").arg(folder.join("Cargo.toml"));
    cargo.arg("--target-dir").arg(folder.join("target"));
    let settings = folder.join("profiles.toml");
    std::fs::write(&settings, profiles()?)?;
    cargo.arg("--config").arg(settings);
    cargo.env("CARGO_BUILD_BUILD_DIR", root()?.join("target"));
    // Cargo keeps the members apart from ours, which have the same names, when they have a wrapper.
    cargo.env("RUSTC_WORKSPACE_WRAPPER", "env");
    Ok(cargo)
}

/// The `[profile]` tables at the end of the workspace's manifest.
fn profiles() -> Result<String> {
    let manifest = std::fs::read_to_string(root()?.join("Cargo.toml"))?;
    let start = manifest.find("\n[profile.").context("no profiles")?;
    Ok(manifest[start..].to_owned())
}

/// The repository in `root`, as cargo takes it after `--git`.
pub fn git_url(root: &Utf8Path) -> String {
    format!(
        "file:///{}",
        root.as_str()
            .replace('\\', "/")
            .replace(' ', "%20")
            .trim_start_matches('/')
    )
}
