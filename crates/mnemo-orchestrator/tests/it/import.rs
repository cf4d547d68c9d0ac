//! Imports that are long, or that the wiki does not take.

use mnemo_orchestrator::import::{Event, MOST_FILES, Options, Source, Stage, Status};
use mnemo_orchestrator::{Memory, Setup};
use mnemo_testkit::Sandbox;
use mnemo_testkit::{Fault, FaultyWiki};
use std::sync::Arc;

/// The wiki of ACME, and a memory that writes to it.
fn open(fault: Fault) -> (Arc<FaultyWiki>, Memory) {
    let wiki = FaultyWiki::new(fault);
    let (personal, index) = (
        mnemo_wiki::InMemoryWiki::new(None),
        mnemo_index::Index::in_memory().unwrap(),
    );
    let mut setup = Setup::new(Arc::new(personal), Arc::new(index), || {
        mnemo_entry::Author::new("Ada Tester", "")
    });
    setup.project = Some(wiki.clone());
    (wiki, Memory::new(setup).unwrap())
}

fn notes(count: usize) -> Source {
    let files = (0..count).map(|n| (format!("project_{n}.md"), format!("Note {n}.")));
    Source::of_files("upload", files).unwrap()
}

#[test]
fn a_thousand_notes_take_a_few_batches_and_report_progress() {
    let (wiki, memory) = open(Fault::None);
    let (mut receipts, mut progress) = (0, Vec::new());
    let mut hear = |event: Event<'_>| match event {
        Event::Written(_) => receipts += 1,
        Event::Progress {
            stage, done, total, ..
        } => progress.push((stage, done, total)),
        _ => {}
    };

    let report = memory
        .import(&notes(1000), &Options::default(), &mut hear)
        .unwrap();

    assert_eq!((report.counts.imported, receipts), (1000, 1000));
    assert!(wiki.batches() <= 4, "{} batches", wiki.batches());
    assert!(progress.is_sorted());
    assert_eq!(progress.first(), Some(&(Stage::Reading, 0, 1000)));
    assert_eq!(progress.last(), Some(&(Stage::Writing, 1000, 1000)));
}

#[test]
fn the_next_run_sends_only_what_did_not_get_through() {
    let (wiki, memory) = open(Fault::GoneAfter(1));
    let (source, mut landed) = (notes(600), 0);
    let mut hear = |event: Event<'_>| landed += usize::from(matches!(event, Event::Written(_)));
    memory
        .import(&source, &Options::default(), &mut hear)
        .unwrap_err();
    assert!((1..600).contains(&landed));

    wiki.recover();
    let counts = memory
        .import(&source, &Options::default(), &mut |_| {})
        .unwrap()
        .counts;
    assert_eq!(
        (counts.already_imported, counts.imported),
        (landed, 600 - landed)
    );
}

#[test]
fn a_file_that_cannot_be_read_fails_alone() {
    let sandbox = Sandbox::new();
    let gone = sandbox.remember("project_gone.md", "Listed, then removed.\n");
    sandbox.remember("project_here.md", "Still here.\n");
    let source = Source::of_folder(sandbox.memory_dir()).unwrap();
    std::fs::remove_file(gone).unwrap();

    let (_, memory) = open(Fault::None);
    let report = memory
        .import(&source, &Options::default(), &mut |_| {})
        .unwrap();

    assert_eq!(report.files(Status::Failed), ["project_gone.md"]);
    assert_eq!(report.files(Status::Imported), ["project_here.md"]);
}

#[test]
fn too_many_files_are_refused_by_the_limit() {
    let files = |count| (0..count).map(|n: usize| (n.to_string(), ""));
    assert!(Source::of_files("upload", files(MOST_FILES)).is_ok());
    let error = Source::of_files("upload", files(MOST_FILES + 1)).unwrap_err();
    assert!(error.to_string().contains("100,000 files"), "{error}");
}
