//! Undo beside later writes, and restoring a revision.

use std::sync::Arc;

use mnemo_entry::{BranchRef, Entry, EntryId, EntryType, Evidence, Kind, Space};
use mnemo_host::git::NoAnswer;
use mnemo_index::{Rests, WriteText};
use mnemo_orchestrator::{
    Command, Destination, Edit, Error, Machine, Memory, NewEntry, Selector, Setup,
};
use mnemo_testkit::{Json, Value};
use mnemo_wiki::{Review, Version, WikiError};

use crate::rig::Rig;

const KEY: &str = "ACME-D1";

/// A checkout on a branch that every edit rests on.
struct OnBranch;

impl Machine for OnBranch {
    fn remote_history(&self, _: Space, _: EntryId) -> Result<Vec<Version>, WikiError> {
        Ok(Vec::new())
    }

    fn evidence_for(&self, _: &WriteText<'_>, _: Rests) -> Result<Option<Evidence>, NoAnswer> {
        Ok(Some(Evidence {
            branch: "redis".to_owned(),
            ..Evidence::default()
        }))
    }

    fn has_changes(&self, versions: &[&BranchRef]) -> Vec<bool> {
        vec![true; versions.len()]
    }
}

/// A rig with one entry, and the answer to adding it.
fn with_entry() -> (Rig, Value) {
    let rig = Rig::new();
    let added = rig.run(Command::Add(NewEntry::new("Pumps", "One.")));
    (rig, added)
}

/// The same entry as it is, under review, and on a branch. Beside each is the memory from before that.
fn in_each_setting() -> [(Rig, Memory); 3] {
    let settings: [fn(&mut Setup); 3] = [
        |_| {},
        |setup| setup.review = Review::All,
        |setup| setup.machine = Some(Arc::new(OnBranch)),
    ];
    settings.map(|change| {
        let mut rig = with_entry().0;
        let mut setup = rig.memory.setup().clone();
        change(&mut setup);
        let plain = std::mem::replace(&mut rig.memory, Memory::new(setup).unwrap());
        (rig, plain)
    })
}

fn edit(rig: &Rig, change: impl FnOnce(&mut Edit)) -> Value {
    let mut edit = Edit::default();
    change(&mut edit);
    rig.run(Command::Edit(KEY.into(), edit))
}

fn rewrite(rig: &Rig, body: &str) -> Value {
    edit(rig, |edit| edit.body = Some(body.to_owned()))
}

fn pin(rig: &Rig, name: &str) -> Value {
    rig.run(Command::Pin(vec![name.into()], true))
}

fn entry(rig: &Rig) -> Entry {
    rig.memory.find(KEY).unwrap().entry().clone()
}

fn undo_error(rig: &Rig, answer: &Value) -> Error {
    let receipt = answer["receipt"].text().parse().unwrap();
    rig.memory.run(Command::Undo(receipt)).unwrap_err()
}

fn restore(rig: &Rig, position: usize) -> Command {
    let revision = rig.memory.history(KEY).unwrap().1[position].revision;
    Command::Restore(KEY.into(), revision.short())
}

#[test]
fn a_pin_and_a_verdict_outlast_the_undo_of_an_edit() {
    for (rig, _) in in_each_setting() {
        let edited = rewrite(&rig, "Two.");
        pin(&rig, KEY);
        rig.run(Command::Keep(vec![(KEY.into(), Default::default())]));
        rig.undo(&edited);
        let found = rig.memory.find(KEY).unwrap();
        assert_eq!((&*found.entry().body, found.entry().pinned), ("One.", true));
        assert!(!found.version.is_proposal && found.branch_versions.is_empty());
        assert!(matches!(undo_error(&rig, &edited), Error::AlreadyUndone(_)));
    }
}

#[test]
fn only_a_later_change_of_the_same_field_blocks_an_undo() {
    let (rig, added) = with_entry();
    let pinned = pin(&rig, KEY);
    let first = rewrite(&rig, "Two.");
    let paths = edit(&rig, |edit| edit.paths = Some(vec!["a/**".to_owned()]));
    edit(&rig, |edit| edit.paths = Some(vec!["b/**".to_owned()]));
    let second = edit(&rig, |edit| edit.title = Some("Valves".to_owned()));
    edit(&rig, |edit| edit.kind = Some(Kind::ALL[0]));
    for blocked in [&added, &first, &paths] {
        assert!(matches!(undo_error(&rig, blocked), Error::Changed { .. }));
    }
    for answer in [&pinned, &second, &first] {
        rig.undo(answer);
    }
    let now = entry(&rig);
    assert_eq!(
        (&*now.title, &*now.body, now.pinned),
        ("Pumps", "One.", false)
    );
    assert_eq!(
        (now.paths(), now.kind),
        (vec!["b/**".to_owned()], Some(Kind::ALL[0]))
    );
}

#[test]
fn a_pin_goes_along_when_a_move_is_undone() {
    let (rig, added) = with_entry();
    let moved = rig.run(Command::Move(vec![KEY.into()], Destination::Personal));
    let error = rig.memory.run(restore(&rig, 0)).unwrap_err();
    assert!(error.to_string().contains("was moved"), "{error}");
    pin(&rig, "Pumps");
    rig.undo(&moved);
    assert!(entry(&rig).pinned);
    rig.undo(&added);
    assert!(rig.memory.find(KEY).is_err());
}

#[test]
fn a_restore_is_an_edit_with_a_receipt_in_each_setting() {
    for (at, (rig, plain)) in in_each_setting().into_iter().enumerate() {
        rewrite(&rig, "Two.");
        rewrite(&rig, "Three.");
        pin(&rig, KEY);
        let restored = rig.run(restore(&rig, 1));
        let found = rig.memory.find(KEY).unwrap();
        assert_eq!((&*found.entry().body, found.entry().pinned), ("Two.", true));
        assert_eq!(found.version.is_proposal, at == 1);
        let elsewhere = plain.find(KEY).unwrap();
        assert_eq!(elsewhere.entry().body == "One.", at == 2);
        assert_eq!(rig.memory.run(restore(&rig, 1)).unwrap().receipt, None);
        rig.undo(&restored);
        assert_eq!(entry(&rig).body, "Three.");

        rig.run(Command::Delete(vec![KEY.into()]));
        rig.run(restore(&rig, 1));
        assert_eq!(entry(&rig).body, "Two.");
    }
}

#[test]
fn a_restore_brings_back_every_field_and_refuses_what_it_cannot_do() {
    let rig = Rig::with_notes();
    rig.import();
    let first = entry(&rig);
    edit(&rig, |edit| {
        (edit.title, edit.body) = (Some("Other".to_owned()), Some("Else.".to_owned()));
        edit.description = Some("Something else.".to_owned());
        edit.paths = Some(vec!["a/**".to_owned()]);
        edit.entry_type = Some(EntryType::Reference);
    });
    rig.run(Command::Delete(vec![KEY.into()]));
    let history = rig.memory.history(KEY).unwrap().1;
    let stale = Selector::from(KEY).at_revision(history[1].revision.short());
    for (command, problem) in [
        (restore(&rig, 2), "has no text"),
        (
            Command::Restore(KEY.into(), "x".to_owned()),
            "no such revision",
        ),
        (
            Command::Restore(stale, history[0].revision.short()),
            "changed",
        ),
    ] {
        let error = rig.memory.run(command).unwrap_err().to_string();
        assert!(error.contains(problem), "{error}");
    }
    let restored = rig.run(restore(&rig, 0));
    let now = entry(&rig);
    assert_eq!(
        (now.as_lines(), now.body, now.form),
        (first.as_lines(), first.body, first.form)
    );
    rig.undo(&restored);
    assert!(matches!(rig.memory.find(KEY), Err(Error::Gone { .. })));
}
