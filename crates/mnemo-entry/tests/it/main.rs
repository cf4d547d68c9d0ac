//! The classifier of kinds, against the model-labelled notes in `fixtures/kinds`.

use mnemo_entry::kind::{Basis, classify};
use mnemo_entry::{EntryType, Kind};

const NOTES: &str = include_str!("../../../../fixtures/kinds/notes.tsv");

/// How many notes of one half there are, and how many the classifier and the type alone get right.
fn measure(held_out: bool) -> (usize, usize, usize) {
    let (mut all, mut right, mut by_type) = (0, 0, 0);
    for line in NOTES.lines().skip(1) {
        let [label, basis, title, body] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("not four columns: {line}");
        };
        if (blake3::hash(title.as_bytes()).as_bytes()[0] % 2 == 1) != held_out {
            continue;
        }
        let label: Kind = label.parse().unwrap();
        let basis = match basis {
            "instructions" => Basis::Instructions,
            "none" => Basis::Untyped,
            word => Basis::Type(word.parse().unwrap()),
        };
        let verdict = classify(basis, title, "", body);
        all += 1;
        right += usize::from(verdict.kind == label);
        by_type += usize::from(basis.usual() == label);
    }
    (all, right, by_type)
}

#[test]
fn accuracy_on_the_tuning_half() {
    assert_eq!(measure(false), (117, 103, 51));
}

#[test]
fn accuracy_on_the_held_out_half() {
    assert_eq!(measure(true), (125, 104, 59));
}

#[test]
fn the_type_narrows_the_choice() {
    let kind = |entry_type| classify(Basis::Type(entry_type), "Queue", "", "We chose it.").kind;
    assert_eq!(kind(EntryType::Project), Kind::Decision);
    assert_eq!(kind(EntryType::Reference), Kind::Discovery);
    assert_eq!(kind(EntryType::Feedback), Kind::Pattern);
    assert_eq!(kind(EntryType::User), Kind::Preference);
}

#[test]
fn only_the_start_of_the_body_is_read() {
    let body = format!("{} We chose it.", "温".repeat(200));
    assert_eq!(classify(Basis::Untyped, "", "", &body).kind, Kind::Manual);
}
