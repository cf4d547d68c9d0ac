//! Imports the memory folder named on the command line into wikis in memory, and hears of each step.

use mnemo_entry::Author;
use mnemo_orchestrator::Memory;
use mnemo_orchestrator::import::{Event, Options, Source};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args()
        .nth(1)
        .ok_or("usage: import-folder FOLDER")?;
    let memory = Memory::in_memory("ACME".parse()?, Author::new("Importer", ""))?;
    let mut options = Options::default();
    options.personal.push("*_personal.md".to_owned());

    let report = memory.import(
        &Source::of_folder(folder)?,
        &options,
        &mut |event| match event {
            Event::Progress {
                stage, done, total, ..
            } => println!("{stage} {done}/{total}"),
            Event::Written(written) => {
                println!("receipt {} for {}", written.receipt, written.title)
            }
            _ => {}
        },
    )?;
    println!(
        "{} for the team, {} personal",
        report.counts.team, report.counts.personal
    );
    Ok(())
}
