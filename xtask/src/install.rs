//! `cargo xtask install`: both programs in one command, since `cargo install --path` takes one package.

use anyhow::{Result, ensure};

use crate::binaries::{CLI, HOOK};
use crate::workspace;

/// Install mnemo-cli and mnemo-hook from this clone
#[derive(clap::Args)]
pub struct Install {
    /// Options for `cargo install`, such as --root DIR
    #[arg(allow_hyphen_values = true)]
    options: Vec<String>,
}

impl Install {
    pub fn run(self) -> Result<()> {
        for package in [CLI, HOOK] {
            let folder = workspace::root()?.join("crates").join(package);
            let mut cargo = workspace::cargo_elsewhere("install");
            cargo.args(["--locked", "--path", folder.as_str()]);
            let status = cargo.args(&self.options).status()?;
            ensure!(status.success(), "cargo could not install {package}");
        }
        Ok(())
    }
}
