//! Finds Claude Code's memory folder for the working folder, with discovery alone.

use mnemo_discovery::{Host, discover};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let found = discover(&Host::from_process()?);
    println!("{} ({})", found.folder.path, found.folder.source);
    println!(
        "auto memory is {}: {}",
        found.auto_memory,
        found.auto_memory.why()
    );
    Ok(())
}
