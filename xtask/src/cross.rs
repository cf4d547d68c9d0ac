//! `cargo xtask cross`: whether all code, tests too, passes `cargo check` for Windows and macOS. Nothing is linked or run.
//!
//! Where the targets cannot be installed, it says so and checks nothing.

use std::process::Command;

use anyhow::{Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use crate::sandbox::printed;
use crate::{tools, workspace};

const TARGETS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

/// A release of Rust for which conda-forge has both standard libraries, so that macros are compiled once.
const RELEASE: &str = "1.96";

/// A C compiler and archiver that only makes its output exist. A check reads neither.
const STAND_IN: &str = r#"#!/bin/sh
for word; do
  case "$previous" in -o | cq | cqD | crs) : > "$word" ;; esac
  case "$word" in -Fo*) : > "${word#-Fo}" ;; -out:*) : > "${word#-out:}" ;; esac
  previous=$word
done
"#;

/// Check all targets for Windows and macOS; needs Linux and micromamba
#[derive(clap::Args)]
pub struct Cross {
    /// Leave the tests out, which takes half the time
    #[arg(long)]
    source_only: bool,
}

impl Cross {
    pub fn run(self) -> Result<()> {
        let stand_in = tools::folder("no-compiler")?;
        std::fs::create_dir_all(tools::folder("")?)?;
        std::fs::write(&stand_in, STAND_IN)?;
        printed(Command::new("chmod").args(["+x", stand_in.as_str()]))?;
        let targets = TARGETS.join(" and ");
        match install() {
            Ok(prefix) => {
                check(&prefix, &stand_in, self.source_only)?;
                println!("{targets} pass `cargo check` with Rust {RELEASE}");
            }
            Err(error) => println!("NOT CHECKED: {targets} cannot be installed: {error:#}"),
        }
        Ok(())
    }
}

/// Gives the folder of a toolchain that has the standard library of each target.
fn install() -> Result<Utf8PathBuf> {
    let prefix = tools::folder(&format!("rust-{RELEASE}"))?;
    let libraries = prefix.join("lib/rustlib");
    if !TARGETS.iter().all(|it| libraries.join(it).exists()) {
        printed(
            Command::new("micromamba")
                .args(["create", "--yes", "--quiet", "--override-channels"])
                .args(["--channel", "conda-forge", "--prefix", prefix.as_str()])
                .arg(format!("rust={RELEASE}"))
                .args(TARGETS.map(|target| format!("rust-std-{target}={RELEASE}"))),
        )?;
    }
    Ok(prefix)
}

fn check(prefix: &Utf8Path, stand_in: &Utf8Path, source_only: bool) -> Result<()> {
    let mut cargo = workspace::cargo("check")?;
    cargo
        .args(["--workspace", "--locked", "--keep-going", "--target-dir"])
        .arg(prefix.join("target"));
    cargo.args((!source_only).then_some("--all-targets"));
    // Under rustup, a compiler of the same release would load rustup's driver, and look for the library there.
    cargo
        .env("RUSTC", prefix.join("bin/rustc"))
        .env("CARGO_ENCODED_RUSTFLAGS", format!("--sysroot={prefix}"))
        .env("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER", "cc");
    for target in TARGETS {
        let variable = |tool: &str| format!("{tool}_{}", target.replace('-', "_"));
        cargo.args(["--target", target]);
        cargo.envs(["CC", "AR"].map(|tool| (variable(tool), stand_in)));
    }
    ensure!(cargo.status()?.success(), "the check failed");
    Ok(())
}
