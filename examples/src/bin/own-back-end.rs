//! Runs the conformance suite on the back end in `lib.rs`.

use mnemo_examples::LinesWiki;

fn main() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let mut serial = 0;
    mnemo_wiki::conformance::run(|project| {
        serial += 1;
        LinesWiki {
            path: folder.path().join(format!("{serial}.jsonl")),
            project: Some(project.clone()),
        }
    });
    println!("the back end passed {serial} conformance cases");
    Ok(())
}
