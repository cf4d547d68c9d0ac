//! `cargo xtask bench`: whole processes of the release build, beside the floors and the peers.

mod commands;
mod mcp;
mod server;
mod shared;
mod stopwatch;
mod table;
mod tree;

use anyhow::Result;

use crate::binaries::{Binaries, Profile};

/// Time imports, hooks, search and writes against their targets
#[derive(clap::Args)]
pub struct Bench {
    /// The numbers of notes to try
    #[arg(long, value_delimiter = ',', default_value = "1000,10000")]
    sizes: Vec<usize>,
    /// How often each quick command runs; an import runs a sixth as often, and once above 50,000 notes
    #[arg(long, default_value_t = 41)]
    runs: usize,
    /// Install memgit and qmd, and time them at the first size
    #[arg(long)]
    peers: bool,
    /// Load the server with 50 clients instead
    #[arg(long)]
    server: bool,
    /// Time only the hooks with three shared wikis
    #[arg(long)]
    shared: bool,
    /// Instead, time the check of 200 notes against a checkout with this many files
    #[arg(long, value_name = "FILES", num_args = 0..=1, default_missing_value = "200000")]
    tree: Option<usize>,
    /// Time the programs in this folder, such as the last release's, instead of building them
    #[arg(long, value_name = "DIR")]
    programs: Option<camino::Utf8PathBuf>,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let binaries = match &self.programs {
            Some(folder) => Binaries::in_folder(&folder.canonicalize_utf8()?),
            None => Binaries::build(Profile::Release)?,
        };
        if let Some(files) = self.tree {
            return tree::run(&binaries, files);
        }
        if self.server {
            return server::run(&binaries);
        }
        if self.shared {
            return shared::run(&binaries, self.runs.max(1));
        }
        let mut all = Vec::new();
        for &size in &self.sizes {
            all.push(commands::measure(
                &binaries,
                size,
                self.runs.max(1),
                self.peers && all.is_empty(),
            )?);
        }
        table::print(&all);
        // Another release's programs may know no shared wiki.
        match self.programs {
            Some(_) => Ok(()),
            None => shared::run(&binaries, self.runs.max(1)),
        }
    }
}
