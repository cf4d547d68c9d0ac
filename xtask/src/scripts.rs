//! `cargo xtask scripts`: lints and type checks for the JavaScript and Python beside the Rust.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::{tools, workspace};

const JAVASCRIPT: [&str; 2] = [
    "crates/mnemo-adapters/src/agents/opencode.js",
    "packaging/npm/launch.js",
];
const PYTHON: &str = "xtask/src/e2e/agents/probe.py";
const CHECKERS: [&str; 5] = [
    "eslint@9",
    "@eslint/js@9",
    "globals@16",
    "typescript@5",
    "@types/node@20",
];

/// Run ESLint and tsc on the JavaScript, and Ruff and mypy on the Python
#[derive(clap::Args)]
pub struct Scripts {}

impl Scripts {
    pub fn run(self) -> Result<()> {
        let (root, modules) = (
            workspace::root()?,
            tools::npm("checkers", &CHECKERS)?.join("node_modules"),
        );
        let (types, cache) = (modules.join("@types"), tools::folder("mypy-cache")?);
        let tsc = [
            "--noEmit",
            "--strict",
            "--allowJs",
            "--checkJs",
            "--skipLibCheck",
            "--module",
            "preserve",
            "--target",
            "es2022",
            "--types",
            "node",
            "--typeRoots",
            types.as_str(),
        ];
        let checks = [
            (
                modules.join(".bin/eslint"),
                [
                    &[
                        "--config",
                        "packaging/eslint.config.cjs",
                        "--max-warnings",
                        "0",
                    ][..],
                    &JAVASCRIPT,
                ]
                .concat(),
            ),
            (modules.join(".bin/tsc"), [&tsc[..], &JAVASCRIPT].concat()),
            (tools::python("ruff")?, vec!["check", "--no-cache", PYTHON]),
            (
                tools::python("mypy")?,
                vec!["--cache-dir", cache.as_str(), PYTHON],
            ),
        ];
        for (program, args) in checks {
            ensure!(
                Command::new(&program)
                    .args(args)
                    .env("NODE_PATH", &modules)
                    .current_dir(&root)
                    .status()?
                    .success(),
                "{program} found faults"
            );
        }
        Ok(())
    }
}
