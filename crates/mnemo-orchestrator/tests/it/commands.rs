//! The rules that every front end gets from `Memory::run` and `Memory::open`.

use mnemo_entry::{Author, EntryType, Space};
use mnemo_orchestrator::{
    AreaScope, Command, Edit, ErrorKind, Layer, Memory, NewEntry, Opened, Outcome, OutcomeKind,
    Remark, Selector, Written,
};

fn memory() -> Memory {
    Memory::in_memory("ACME".parse().unwrap(), Author::new("Tester", "")).unwrap()
}

fn add(memory: &Memory, title: &str, body: &str, change: impl FnOnce(&mut NewEntry)) -> Outcome {
    let mut new = NewEntry::new(title, body);
    change(&mut new);
    memory.run(Command::Add(new)).unwrap()
}

fn fact(memory: &Memory, title: &str, body: &str) -> Written {
    add(memory, title, body, |_| {}).written[0].clone()
}

fn rewrite(entry: impl Into<Selector>, body: &str) -> Command {
    let mut edit = Edit::default();
    edit.body = Some(body.to_owned());
    Command::Edit(entry.into(), edit)
}

#[test]
fn a_repeat_gives_the_first_receipt_until_someone_changes_the_entry() {
    let memory = memory();
    let first = fact(&memory, "Cache", "Warmed at six.");
    let again = add(&memory, "Cache", "Warmed at six.\n", |_| {});
    assert_eq!(again.kind, OutcomeKind::Repeated);
    assert_eq!(again.receipt, Some(first.receipt));

    memory
        .run(Command::Pin(vec!["Cache".into()], true))
        .unwrap();
    let again = add(&memory, "Cache", "Warmed at six.", |_| {});
    assert!(matches!(&again.kind, OutcomeKind::AlreadyStored(it) if it.id == first.id));
    assert_eq!(again.receipt, None);
}

#[test]
fn the_same_text_for_other_readers_or_of_another_type_is_no_repeat() {
    let memory = memory();
    fact(&memory, "Cache", "Warmed at six.");
    let changes: [fn(&mut NewEntry); 3] = [
        |new| new.scope = Some(Layer::Desk),
        |new| new.entry_type = Some(EntryType::Feedback),
        |new| new.agent = Some("reviewer".to_owned()),
    ];
    for change in changes {
        let outcome = add(&memory, "Cache", "Warmed at six.", change);
        assert_eq!(outcome.kind, OutcomeKind::Wrote);
    }
}

#[test]
fn a_user_entry_is_routed_to_the_personal_space() {
    let mut new = NewEntry::new("Role", "Maintains the compiler.");
    new.entry_type = Some(EntryType::User);
    assert_eq!(
        memory().spaces(&Command::Add(new)).unwrap(),
        [Space::Personal]
    );
}

#[test]
fn a_name_means_the_nearest_layer_and_the_outcome_names_the_others() {
    let memory = memory();
    let team = add(&memory, "deploy", "The pipeline.", |new| {
        new.name = Some("shipping".into())
    });
    add(&memory, "My script", "An alias.", |new| {
        (new.name, new.scope) = (Some("deploy".into()), Some(Layer::Desk));
    });
    let outcome = memory.run(Command::Delete(vec!["deploy".into()])).unwrap();
    assert_eq!(outcome.written[0].id, team.written[0].id);
    assert!(matches!(&outcome.remarks[0], Remark::PassedOver(row) if row.title == "My script"));
}

#[test]
fn a_command_changes_only_the_revision_that_was_seen() {
    let memory = memory();
    fact(&memory, "Cache", "Warmed at six.");
    let seen = memory.find("Cache").unwrap().version.revision.to_string();
    memory.run(rewrite("Cache", "Warmed at seven.")).unwrap();
    let stale = || Selector::from("Cache").at_revision(seen.clone());
    for command in [
        Command::Delete(vec![stale()]),
        Command::Pin(vec![stale()], true),
        rewrite(stale(), "Warmed at eight."),
    ] {
        assert_eq!(memory.run(command).unwrap_err().kind(), ErrorKind::Outdated);
    }
    assert_eq!(
        memory.find("Cache").unwrap().entry().body,
        "Warmed at seven."
    );
}

#[test]
fn a_link_follows_its_target_to_the_successor() {
    let memory = memory();
    fact(&memory, "Old", "Six.");
    let new = fact(&memory, "New", "Seven.");
    let linking = fact(&memory, "Guide", "See [[old]].");
    memory
        .run(Command::Supersede("New".into(), vec!["Old".into()]))
        .unwrap();
    let backlinks = memory.read(new.id).unwrap().backlinks;
    assert_eq!(
        backlinks.iter().map(|row| row.id).collect::<Vec<_>>(),
        [linking.id]
    );
}

#[test]
fn working_agreements_open_like_a_page_and_a_missing_entry_says_its_kind() {
    let memory = memory();
    add(&memory, "Tests", "Test first.", |new| {
        new.entry_type = Some(EntryType::Feedback)
    });
    let opened = memory.open("working agreements", AreaScope::Live).unwrap();
    assert!(matches!(opened, Opened::Agreements(page) if page.sections.len() == 1));
    let missing = memory.open("nothing", AreaScope::Live).unwrap_err();
    assert_eq!(missing.kind(), ErrorKind::NotFound);
}

#[test]
fn an_unclosed_private_passage_is_a_remark_beside_the_others_even_if_nothing_is_stored() {
    use mnemo_orchestrator::Remark::UnclosedPrivate;
    use mnemo_orchestrator::import::{Options, Source};
    let memory = memory();
    let source = Source::of_files("memory", [("project_pump.md", "At dawn.")]).unwrap();
    memory
        .import(&source, &Options::default(), &mut |_| {})
        .unwrap();
    let new = || Command::Add(NewEntry::new("At six", "Warmed at six.\n<private>Rest"));
    for command in [new(), new(), rewrite("ACME-D1", "At dawn. <private>Rest")] {
        assert_eq!(memory.run(command).unwrap().remarks, [UnclosedPrivate]);
    }
    let outcome = memory.run(rewrite("At six", "Warmed at ten. <private>Rest"));
    assert!(matches!(
        &outcome.unwrap().remarks[..],
        [_stale_title, UnclosedPrivate]
    ));
}

#[test]
fn a_repeat_that_supersedes_has_its_own_receipt_which_undoes_only_the_retirement() {
    for is_pinned in [false, true] {
        let memory = memory();
        fact(&memory, "Old", "Use npm.");
        let first = fact(&memory, "New", "Use pnpm.");
        memory
            .run(Command::Pin(vec!["New".into()], is_pinned))
            .unwrap();
        let again = add(&memory, "New", "Use pnpm.", |new| {
            new.supersedes = vec!["Old".into()]
        });
        let receipt = again.receipt.unwrap();
        assert_ne!(receipt, first.receipt);
        assert!(again.written.iter().all(|it| it.receipt == receipt));

        memory.run(Command::Undo(receipt)).unwrap();

        for (title, body) in [("Old", "Use npm."), ("New", "Use pnpm.")] {
            assert_eq!(memory.find(title).unwrap().entry().body, body);
        }
    }
}
