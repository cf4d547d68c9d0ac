//! `cargo xtask dist`: the release archive, tried where a user would unpack it.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use serde_json::Value;

use crate::binaries::{Binaries, CLI, HOOK, Profile};
use crate::sandbox::{Sandbox, printed};
use crate::workspace;

const SHELLS: [(&str, &str); 4] = [
    ("bash", "mnemo-cli.bash"),
    ("zsh", "_mnemo-cli"),
    ("fish", "mnemo-cli.fish"),
    ("powershell", "mnemo-cli.ps1"),
];

/// Build the archive with both binaries, man pages and completions in target/dist, and try it
#[derive(clap::Args)]
pub struct Dist {
    /// How to build the binaries
    #[arg(long, value_enum, default_value = "release")]
    profile: Profile,
    /// Also try `cargo install --locked --git` with this repository's last commit
    #[arg(long)]
    install: bool,
}

impl Dist {
    pub fn run(self) -> Result<()> {
        let (root, binaries, sandbox) = (
            workspace::root()?,
            Binaries::build(self.profile)?,
            Sandbox::new(&[])?,
        );
        let name = format!("mnemo-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
        let staged = sandbox.root().join(&name);
        for folder in ["bin", "man", "completions"] {
            fs::create_dir_all(staged.join(folder))?;
        }
        for program in [CLI, HOOK] {
            fs::copy(
                binaries.path(program)?,
                staged.join(format!("bin/{program}{EXE_SUFFIX}")),
            )?;
        }
        for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
            fs::copy(root.join(file), staged.join(file))?;
        }
        printed(
            sandbox
                .command(binaries.path(CLI)?)
                .arg("manual")
                .arg(staged.join("man")),
        )?;
        for (shell, file) in SHELLS {
            fs::write(
                staged.join("completions").join(file),
                printed(
                    sandbox
                        .command(binaries.path(CLI)?)
                        .args(["completions", shell]),
                )?,
            )?;
        }
        let archive = root.join(format!("target/dist/{name}.tar.gz"));
        fs::create_dir_all(root.join("target/dist"))?;
        // By stdout, since GNU tar takes `C:` in an archive's path for a host.
        let packed = Command::new("tar")
            .args(["-czf", "-", &name])
            .current_dir(sandbox.root())
            .stdout(fs::File::create(&archive)?)
            .status();
        ensure!(packed.context("cannot start tar")?.success(), "tar failed");

        let elsewhere = Sandbox::new(&[])?;
        printed(
            Command::new("tar")
                .args(["-xzf", "-"])
                .current_dir(elsewhere.home())
                .stdin(fs::File::open(&archive)?),
        )?;
        ensure!(
            elsewhere
                .home()
                .join(&name)
                .join("man/mnemo-cli-connect.1")
                .exists(),
            "the archive has no man pages"
        );
        main_job(&elsewhere, &elsewhere.home().join(&name).join("bin"))?;
        println!("{archive} runs the main job where it is unpacked");
        if self.install {
            let fresh = Sandbox::new(&[])?;
            let mut cargo = workspace::cargo_elsewhere("install");
            cargo
                .args(["--locked", "--git", &workspace::git_url(&root), CLI, HOOK])
                .args(matches!(self.profile, Profile::Debug).then_some("--debug"));
            ensure!(
                cargo
                    .arg("--root")
                    .arg(fresh.home())
                    .arg("--target-dir")
                    .arg(root.join("target"))
                    .status()?
                    .success(),
                "cargo install failed"
            );
            main_job(&fresh, &fresh.home().join("bin"))?;
            println!("so do the binaries of `cargo install --locked --git`");
        }
        Ok(())
    }
}

/// Connects a checkout that has one note, and has the hook brief a chat with it.
fn main_job(sandbox: &Sandbox, bin: &Utf8Path) -> Result<()> {
    let cli = |args: &[&str]| printed(sandbox.command(bin.join(CLI)).args(args));
    let status: Value = serde_json::from_str(&cli(&["status", "--json"])?)?;
    let folder = Utf8Path::new(status["memoryDir"].as_str().unwrap_or_default());
    ensure!(
        sandbox.contains(folder),
        "the memory folder {folder} is outside the throw-away home"
    );
    fs::create_dir_all(folder)?;
    fs::write(
        folder.join("project_window.md"),
        "Releases go out on Tuesdays.",
    )?;
    ensure!(
        cli(&["connect", "--project", "ACME"])?.contains("is archived"),
        "connect did not archive the folder"
    );
    let event = sandbox.root().join("event.json");
    fs::write(&event, r#"{"hook_event_name": "SessionStart"}"#)?;
    let brief = printed(
        sandbox
            .command(bin.join(HOOK))
            .stdin(fs::File::open(event)?),
    )?;
    ensure!(brief.contains("Tuesdays"), "the hook gave {brief}");
    Ok(())
}
