//! `cargo xtask e2e`: the real binaries against the real programs that they work with.
//!
//! A suite is a module with a `run` function, and a variant of [`Suite`].

mod agents;
mod branches;
mod claude;
mod gitea;
#[cfg(unix)]
mod hosts;
mod learn;
mod release;
mod rig;
mod web;

use anyhow::Result;
use clap::ValueEnum;

use crate::binaries::{Binaries, Profile};

/// Test the binaries against the real programs that they work with
#[derive(clap::Args)]
pub struct E2e {
    /// The suites to run; all of them unless given
    #[arg(value_enum, value_name = "SUITE")]
    suites: Vec<Suite>,
    /// How to build the binaries
    #[arg(long, value_enum, default_value = "debug")]
    profile: Profile,
}

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// Claude Code, with a scripted model and no network; needs Linux, root, npm and python3
    Claude,
    /// A week of two teammates on branches, in Claude Code; needs the same
    Branches,
    /// Codex, Copilot CLI, Gemini CLI and OpenCode, in the same way; needs x86-64 too
    Agents,
    /// The web pages in a headless browser; needs chromium and chromedriver
    Web,
    /// A wiki in Gitea, on the loopback interface; needs Linux or macOS, micromamba and curl
    Gitea,
    /// Git through sshd, and the server behind nginx; needs Linux, root, both of those and openssl
    #[cfg(unix)]
    Hosts,
    /// A teammate on the last release, on git and on a server
    Release,
}

impl E2e {
    pub fn run(self) -> Result<()> {
        let binaries = Binaries::build(self.profile)?;
        let suites = if self.suites.is_empty() {
            Suite::value_variants()
        } else {
            &self.suites
        };
        let mut tally = Tally::default();
        for suite in suites {
            let (name, ran) = match suite {
                Suite::Claude => ("claude", claude::run(&binaries, &mut tally)),
                Suite::Branches => ("branches", branches::run(&binaries, &mut tally)),
                Suite::Agents => ("agents", agents::run(&binaries, &mut tally)),
                Suite::Web => ("web", web::run(&binaries, &mut tally)),
                Suite::Gitea => ("gitea", gitea::run(&binaries, &mut tally)),
                #[cfg(unix)]
                Suite::Hosts => ("hosts", hosts::run(&binaries, &mut tally)),
                Suite::Release => ("release", release::run(&binaries, &mut tally)),
            };
            if ran.is_err() {
                tally.record(&format!("{name}: the suite runs to its end"), ran);
            }
        }
        println!("{} passed, {} failed", tally.passed, tally.failed);
        if tally.failed > 0 {
            // An error would be printed after the closing line.
            std::process::exit(1);
        }
        Ok(())
    }
}

/// How the cases have ended so far.
#[derive(Default)]
pub struct Tally {
    passed: usize,
    failed: usize,
}

impl Tally {
    /// Counts one case, and prints its line.
    pub fn record(&mut self, case: &str, outcome: Result<()>) {
        match outcome {
            Ok(()) => {
                self.passed += 1;
                println!("ok      {case}");
            }
            Err(error) => {
                self.failed += 1;
                println!("FAILED  {case}\n        {error:#}");
            }
        }
    }
}
