//! The import scans each text once, and the transaction still enforces the gate.

use mnemo_entry::Author;

use super::*;
use crate::import::{Options, Source, draft, plan};

const NOTE: &str = "---\nname: Pump\ndescription: When it runs\ntype: project\n---\n\nAt dawn.  \r\n\nSee [[valves]].\n";

/// Imports `NOTE`, with `change` made between the plan and the writes.
/// Also gives how many texts were found clean only after the plan.
fn import_with(change: impl FnOnce(&mut FilePlan<'_>)) -> (Status, usize) {
    let project = "ACME".parse().unwrap();
    let memory = Memory::in_memory(project, Author::new("Tester", "")).unwrap();
    let index = "- [The pump](project_pump.md) - runs at dawn\n";
    let files = [("MEMORY.md", index), ("project_pump.md", NOTE)];
    let (source, options) = (
        Source::of_files("memory", files).unwrap(),
        Options::default(),
    );
    let (rules, mut warnings) = (options.rules().unwrap(), Vec::new());
    let drafts = draft::read_all(&source, &rules, &mut warnings, &mut |_| {});
    let known = Known::load(&memory, &source).unwrap();
    let mut plan = plan::plan(&memory, &known, &rules, drafts, &[], &mut warnings).unwrap();
    let planned = known.scans.clean_texts();
    assert!(planned > 0);

    change(plan.iter_mut().flatten().next().unwrap());
    let report = ImportReport::new(known.project.clone(), "memory", false);
    let report = apply(&memory, &known, plan, &[], report, &mut |_| {}).unwrap();
    (
        report.entries[1].status,
        known.scans.clean_texts() - planned,
    )
}

#[test]
fn the_transaction_scans_only_what_the_plan_has_not() {
    assert_eq!(import_with(|_| {}), (Status::Imported, 0));
    let retitled = import_with(|file| file.draft.title = "Water".to_owned());
    assert!(matches!(retitled, (Status::Imported, 1..)), "{retitled:?}");
}

#[test]
fn a_text_that_changes_after_the_plan_does_not_get_past_the_gate() {
    let private = "Bo is on sick leave until May.";
    let (status, _) = import_with(|file| file.draft.description = Some(private.to_owned()));
    assert_eq!(status, Status::Refused);
}
