//! A file that is imported again, after its entry was taken out of the wiki.

use mnemo_entry::{Author, Entry};
use mnemo_orchestrator::import::{Options, Source};
use mnemo_orchestrator::{Command, Memory, NewEntry};

const NOTE: &str = "---\nname: Ship on Fridays\ndescription: Friday is the day\ntype: project\n---\nWe ship each Friday.\n\n```sh\nship --friday\n```\n";

fn memory() -> Memory {
    Memory::in_memory("ACME".parse().unwrap(), Author::new("Tester", "")).unwrap()
}

/// Gives the number of new entries.
fn import_on(memory: &Memory, machine: &str, text: &str) -> usize {
    let source = Source::of_files("memory", [("project_ship.md", text)]).unwrap();
    let source = source.on_machine(machine.to_owned());
    let report = memory.import(&source, &Options::default(), &mut |_| {});
    report.unwrap().counts.imported
}

fn import(memory: &Memory, text: &str) -> usize {
    import_on(memory, "laptop", text)
}

fn entries(memory: &Memory) -> Vec<Entry> {
    let filter = memory.filter();
    let all = memory.export(&filter).unwrap();
    all.map(|found| found.unwrap().version.entry).collect()
}

fn delete(memory: &Memory, key: &str) {
    memory.run(Command::Delete(vec![key.into()])).unwrap();
}

#[test]
fn only_the_new_lines_of_a_deleted_entrys_file_are_imported_whoever_imported_it_first() {
    for machine in ["laptop", "a teammate's"] {
        let memory = memory();
        import_on(&memory, machine, NOTE);
        delete(&memory, "ACME-D1");
        assert_eq!(import(&memory, &NOTE.replace("\n\n", "\n\n\n\n")), 0);
        for added in ["Tag first.", "Tag first.\nThen sign."] {
            let text = format!("{NOTE}{added}\n");
            assert_eq!([import(&memory, &text), import(&memory, &text)], [1, 0]);
            let [entry] = &entries(&memory)[..] else {
                panic!("not one entry");
            };
            assert_eq!((entry.title.as_str(), entry.text()), ("Tag first.", added));
            assert!(!format!("{entry:?}").contains("Friday"), "{entry:?}");
        }
    }
}

#[test]
fn the_text_of_an_entry_that_someone_superseded_stays_out_too() {
    let memory = memory();
    import(&memory, NOTE);
    let mut new = NewEntry::new("Ship day", "We ship on Mondays.");
    new.supersedes = vec!["ACME-D1".into()];
    memory.run(Command::Add(new)).unwrap();
    import(&memory, &format!("{NOTE}Tag first.\n"));
    let all = format!("{:?}", entries(&memory));
    assert!(
        all.contains("Tag first.") && !all.contains("Friday"),
        "{all}"
    );
}

#[test]
fn the_lines_of_a_deleted_part_stay_out_wherever_they_move_and_all_others_stay_in() {
    let line = |at| format!("Line {at} says that the long bed needs water at dawn and at dusk.\n");
    let text: String = (0..1500).map(line).collect();
    let lines = |memory: &Memory| {
        let texts = entries(memory).into_iter();
        let mut lines: Vec<String> = texts
            .flat_map(|it| Vec::from_iter(it.text().lines().map(str::to_owned)))
            .collect();
        lines.sort();
        lines
    };
    for part in ["ACME-D1", "ACME-D2", "ACME-D3"] {
        let memory = memory();
        import(&memory, &text);
        delete(&memory, part);
        let (mut text, mut expected) = (text.clone(), lines(&memory));
        for (at, is_first) in [(2000, false), (2001, true), (2002, true)] {
            text.insert_str(if is_first { 0 } else { text.len() }, &line(at));
            import(&memory, &text);
            expected.push(line(at).trim_end().to_owned());
            expected.sort();
            assert!(lines(&memory) == expected, "{part}, line {at}");
            assert_eq!(import(&memory, &text), 0);
        }
    }
}
