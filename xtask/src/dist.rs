//! `cargo xtask dist`: the release archive and the packages, tried where a user would install them.

mod packages;
mod trial;

use std::env::consts::{ARCH, OS};
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::packages::Packages;
use crate::binaries::{Binaries, CLI, HOOK, Profile};
use crate::sandbox::{Sandbox, printed};
use crate::workspace;

const SHELLS: [(&str, &str); 4] = [
    ("bash", "mnemo-cli.bash"),
    ("zsh", "_mnemo-cli"),
    ("fish", "mnemo-cli.fish"),
    ("powershell", "mnemo-cli.ps1"),
];

/// Build the archive, the wheel and the npm packages in target/dist, and try them; needs Python and npm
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
        for folder in ["man", "completions"] {
            fs::create_dir_all(staged.join(folder))?;
        }
        packages::copy_programs(&binaries, &staged.join("bin"))?;
        packages::copy_from_root(&["README.md", "LICENSE-MIT", "LICENSE-APACHE"], &staged)?;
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

        let elsewhere = trial::user()?;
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
        trial::programs(&elsewhere, &elsewhere.home().join(&name).join("bin"))?;
        println!("{archive} runs the main job where it is unpacked");

        let built = Packages::build(
            &binaries,
            env!("CARGO_PKG_VERSION"),
            &root.join("target/dist"),
        )?;
        trial::packages(
            &built,
            &Packages::build(&binaries, "999.0.0", sandbox.root())?,
        )?;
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
            trial::programs(&fresh, &fresh.home().join("bin"))?;
            println!("so do the binaries of `cargo install --locked --git`");
        }
        Ok(())
    }
}
