//! `cargo xtask examples`: the programs in `examples/`, compiled outside the workspace from a git URL.

use std::fs;

use anyhow::{Result, ensure};
use camino::Utf8Path;

use crate::sandbox::{Sandbox, printed};
use crate::workspace;

/// What the light crates must not bring along.
const HEAVY: [&str; 5] = ["rusqlite", "libsqlite3-sys", "rustls", "ureq", "tokio"];
const LIGHT: [&str; 4] = [
    "mnemo-discovery",
    "mnemo-settings",
    "mnemo-entry",
    "mnemo-wiki",
];

/// Compile the embedding examples against this repository's last commit
#[derive(clap::Args)]
pub struct Examples {}

impl Examples {
    pub fn run(self) -> Result<()> {
        let (root, sandbox) = (workspace::root()?, Sandbox::new(&[])?);
        check(&root, &sandbox.root().join("embedder"))?;
        println!("the examples compile from a git URL");
        for name in LIGHT {
            let tree = printed(workspace::cargo("tree")?.args([
                "--package",
                name,
                "--edges",
                "normal",
                "--prefix",
                "none",
            ]))?;
            let heavy: Vec<&str> = tree
                .lines()
                .filter_map(|line| line.split(' ').next())
                .filter(|name| HEAVY.contains(name))
                .collect();
            ensure!(
                tree.starts_with(name) && heavy.is_empty(),
                "{name} pulls in {heavy:?}"
            );
            println!("{name}: no SQLite, TLS or async runtime");
        }
        Ok(())
    }
}

fn check(root: &Utf8Path, folder: &Utf8Path) -> Result<()> {
    fs::create_dir_all(folder.join("src/bin"))?;
    fs::copy(root.join("examples/src/lib.rs"), folder.join("src/lib.rs"))?;
    for file in root.join("examples/src/bin").read_dir_utf8()? {
        let file = file?;
        fs::copy(file.path(), folder.join("src/bin").join(file.file_name()))?;
    }
    let by_git = |line: &str| match line.split_once(" = { path") {
        Some((name, _)) => format!("{name} = {{ git = \"{}\" }}\n", workspace::git_url(root)),
        None => format!("{line}\n"),
    };
    let manifest: String = fs::read_to_string(root.join("examples/Cargo.toml"))?
        .lines()
        .map(by_git)
        .collect();
    fs::write(folder.join("Cargo.toml"), manifest)?;
    // The same versions as the workspace, so that nothing more is downloaded.
    fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
    let mut cargo = workspace::cargo_beside("check", folder)?;
    ensure!(cargo.status()?.success(), "the examples do not compile");
    Ok(())
}
