//! `cargo xtask cross`: whether all code, tests too, passes `cargo check` for Windows and macOS. Nothing is linked or run.
//!
//! A target that cannot be installed is named and left out.

use std::process::Command;

use anyhow::{Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use crate::sandbox::printed;
use crate::{tools, workspace};

/// Each target, and the release of Rust for which conda-forge has its standard library.
const TARGETS: [(&str, &str); 2] = [
    ("x86_64-pc-windows-msvc", "1.95"),
    ("aarch64-apple-darwin", "1.96"),
];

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
        for (target, release) in TARGETS {
            match install(target, release) {
                Ok(prefix) => {
                    check(target, &prefix, &stand_in, self.source_only)?;
                    println!("{target} passes `cargo check` with Rust {release}");
                }
                Err(error) => println!("NOT CHECKED: {target} cannot be installed: {error:#}"),
            }
        }
        Ok(())
    }
}

/// Gives the folder of a toolchain that has the standard library of `target`.
fn install(target: &str, release: &str) -> Result<Utf8PathBuf> {
    let prefix = tools::folder(target)?;
    if !prefix.join("lib/rustlib").join(target).exists() {
        printed(
            Command::new("micromamba")
                .args(["create", "--yes", "--quiet", "--override-channels"])
                .args(["--channel", "conda-forge", "--prefix", prefix.as_str()])
                .arg(format!("rust={release}"))
                .arg(format!("rust-std-{target}={release}")),
        )?;
    }
    Ok(prefix)
}

fn check(target: &str, prefix: &Utf8Path, stand_in: &Utf8Path, source_only: bool) -> Result<()> {
    let mut cargo = workspace::cargo("check")?;
    cargo
        .args([
            "--workspace",
            "--locked",
            "--keep-going",
            "--target",
            target,
            "--target-dir",
        ])
        .arg(prefix.join("target"));
    cargo.args((!source_only).then_some("--all-targets"));
    // Under rustup, a compiler of the same release would load rustup's driver, and look for the library there.
    cargo
        .env("RUSTC", prefix.join("bin/rustc"))
        .env("CARGO_ENCODED_RUSTFLAGS", format!("--sysroot={prefix}"))
        .env("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER", "cc");
    cargo.envs(["CC", "AR"].map(|tool| (format!("{tool}_{}", target.replace('-', "_")), stand_in)));
    ensure!(cargo.status()?.success(), "the check for {target} failed");
    Ok(())
}
