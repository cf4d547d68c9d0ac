//! `cargo xtask bench`: whole processes of the release build, beside the floors and the peers.

mod commands;
mod server;
mod stopwatch;
mod table;

use anyhow::Result;

use crate::binaries::{Binaries, Profile};

/// Time imports, hooks, search and writes against their targets
#[derive(clap::Args)]
pub struct Bench {
    /// The numbers of notes to try
    #[arg(long, value_delimiter = ',', default_value = "1000,10000")]
    sizes: Vec<usize>,
    /// How often each quick command runs; an import runs a sixth as often
    #[arg(long, default_value_t = 41)]
    runs: usize,
    /// Install memgit and qmd, and time them at the first size
    #[arg(long)]
    peers: bool,
    /// Load the server with 50 clients instead
    #[arg(long)]
    server: bool,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let binaries = Binaries::build(Profile::Release)?;
        if self.server {
            return server::run(&binaries);
        }
        let mut first = None;
        for &size in &self.sizes {
            let figures = commands::measure(
                &binaries,
                size,
                self.runs.max(1),
                self.peers && first.is_none(),
            )?;
            table::print(&figures, first.as_ref());
            first.get_or_insert(figures);
        }
        Ok(())
    }
}
