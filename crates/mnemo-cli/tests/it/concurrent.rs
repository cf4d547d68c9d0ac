//! Two teammates act without having seen each other, or one undoes the other. No note vanishes unseen.

use std::fs;

use insta::assert_snapshot;
use mnemo_testkit::{Json, Run, Sandbox, Transcript, Value};

use crate::cli::Cli;
use crate::team::{Remote, body, replace, sync, team, titles};

const LINES: &str = "One.\nTwo.\nThree.\nFour.\nFive.";
const FILE: &str = "project_pumps.md";

/// A team that has the entry Pumps.
fn with_pumps() -> (Remote, Sandbox, Sandbox) {
    let (remote, ada, bo) = team();
    ada.add("Pumps", LINES);
    sync(&[&ada, &bo]);
    (remote, ada, bo)
}

fn undo(user: &Sandbox, write: &Value) -> Run {
    user.mnemo("knowledge undo").arg(write["receipt"].text())
}

fn change(user: &Sandbox, old: &str, new: &str) -> Value {
    user.json(&format!("knowledge edit Pumps --replace {old} {new}"))
}

fn has(user: &Sandbox, title: &str) -> bool {
    titles(user).iter().any(|other| other == title)
}

fn conflicts(user: &Sandbox) -> usize {
    user.mnemo("knowledge list")
        .ok()
        .stdout
        .matches("[conflict]")
        .count()
}

/// Runs `act`, lets each of the two sync first in turn, and checks both machines.
fn in_either_order(act: impl Fn(&Sandbox, &Sandbox), check: impl Fn(&Sandbox)) {
    for ada_first in [true, false] {
        let (_remote, ada, bo) = with_pumps();
        act(&ada, &bo);
        let (first, second) = if ada_first { (&ada, &bo) } else { (&bo, &ada) };
        sync(&[first, second, first]);
        assert_eq!(titles(first), titles(second));
        [first, second].into_iter().for_each(&check);
    }
}

#[test]
fn an_undo_takes_back_one_write_of_those_that_were_pulled_at_once() {
    let (_remote, ada, bo) = team();
    bo.add("Pumps", LINES);
    bo.add("Valves", "Four of them.");
    sync(&[&bo]);
    change(&bo, "One", "Primo");
    sync(&[&bo]);
    let (edit, delete) = (
        change(&bo, "Two", "Second"),
        bo.json("knowledge delete Valves"),
    );
    sync(&[&bo, &ada]);

    undo(&ada, &edit).ok();
    undo(&ada, &delete).ok();

    sync(&[&ada, &bo]);
    assert_eq!(body(&bo, "Pumps"), LINES.replace("One", "Primo"));
    assert_eq!(body(&bo, "Valves"), "Four of them.");
}

#[test]
fn an_undo_is_refused_where_the_text_before_it_never_left_its_writer() {
    let (_remote, ada, bo) = team();
    bo.add("Pumps", LINES);
    let edit = change(&bo, "One", "Primo");
    sync(&[&bo, &ada]);
    assert!(
        undo(&ada, &edit)
            .exits(1)
            .mentions("never reached the team's wiki")
    );
    undo(&bo, &edit).ok();
    assert_eq!(body(&bo, "Pumps"), LINES);
}

#[test]
fn a_retirement_lapses_with_a_successor_that_was_removed_unknowingly() {
    for removal in [
        "knowledge delete Valves",
        "knowledge move Valves --to personal",
    ] {
        let act = |ada: &Sandbox, bo: &Sandbox| {
            ada.add("Valves", "Four of them.");
            sync(&[ada, bo]);
            ada.json("knowledge supersede Valves Pumps");
            bo.json(removal);
        };
        in_either_order(act, |user| {
            assert!(has(user, "Pumps") && !has(user, "Valves"))
        });
    }
}

#[test]
fn a_retirement_holds_once_its_successor_is_removed_knowingly_and_lapses_with_an_undone_one() {
    let (_remote, ada, bo) = with_pumps();
    let added = ada.add("Valves", "Four of them.");
    ada.json("knowledge supersede Valves Pumps");
    sync(&[&ada, &bo]);
    let delete = bo.json("knowledge delete Valves");
    sync(&[&bo, &ada]);
    assert!(!has(&ada, "Pumps"));

    undo(&ada, &delete).ok();
    undo(&ada, &added).ok();
    sync(&[&ada, &bo]);
    assert!(has(&bo, "Pumps") && !has(&bo, "Valves"));
}

#[test]
fn a_pin_does_not_bring_back_what_was_deleted() {
    let act = |ada: &Sandbox, bo: &Sandbox| {
        ada.json("knowledge pin Pumps");
        bo.json("knowledge delete Pumps");
    };
    in_either_order(act, |user| assert!(!has(user, "Pumps")));
}

#[test]
fn an_entry_stays_until_everyone_who_imported_it_has_undone_that() {
    let (_remote, ada, bo) = team();
    ada.remember(FILE, LINES);
    bo.remember(FILE, LINES);
    let first = ada.import("");
    bo.import("");
    sync(&[&bo, &ada]);

    let mut transcript = Transcript::new(&ada);
    transcript.run(undo(&ada, &first));
    assert_snapshot!("an_import_that_two_made", transcript);
    sync(&[&ada, &bo]);
    assert!(has(&bo, "Pumps"));

    let receipts = bo.json("knowledge receipts");
    let is_own_import = |write: &&Value| {
        write["action"] == "knowledge.import" && write["actor"].to_string().contains("Bo")
    };
    let own = receipts["receipts"]
        .items()
        .iter()
        .find(is_own_import)
        .unwrap();
    let withdrawn = undo(&bo, own).arg("--json").ok().json();
    sync(&[&bo, &ada]);
    assert!(!has(&ada, "Pumps"));
    undo(&bo, &withdrawn).ok();
    assert!(has(&bo, "Pumps"));
}

#[test]
fn an_import_that_was_withdrawn_holds_again_once_that_is_undone() {
    let (_remote, ada, bo) = team();
    let [first, _] = [&ada, &bo].map(|user| {
        user.remember(FILE, LINES);
        user.import("")
    });
    sync(&[&ada]);
    let withdrawn = undo(&ada, &first).arg("--json").ok().json();
    undo(&ada, &withdrawn).ok();
    sync(&[&ada, &bo]);
    let receipts = bo.json("knowledge receipts");
    let own = receipts["receipts"]
        .items()
        .iter()
        .find(|write| write["actor"].to_string().contains("Bo"));
    undo(&bo, own.unwrap()).ok();
    assert!(has(&bo, "Pumps"));
}

#[test]
fn a_move_onto_a_copy_outlives_a_delete_that_did_not_see_it() {
    let (_remote, ada, bo) = team();
    ada.remember(FILE, LINES);
    ada.import("--personal project_pumps.md");
    bo.remember(FILE, LINES);
    bo.import("");
    sync(&[&ada]);
    bo.json("knowledge delete Pumps");
    ada.json("knowledge move ME-D2 --to project");
    sync(&[&bo, &ada, &bo]);
    assert!(has(&ada, "Pumps") && has(&bo, "Pumps"));
}

#[test]
fn only_the_mover_undoes_a_move_between_spaces() {
    let (_remote, ada, bo) = with_pumps();
    bo.json("knowledge add --scope desk --title Tip --body Mine.");
    let moves = ["Tip --to project", "Pumps --to personal"]
        .map(|what| bo.json(&format!("knowledge move {what}")));
    sync(&[&bo, &ada]);
    for write in &moves {
        assert!(undo(&ada, write).exits(1).mentions("only they can undo"));
        undo(&bo, write).ok();
    }
    sync(&[&bo, &ada]);
    assert!(has(&ada, "Pumps") && !has(&ada, "Tip"));
    assert_eq!(body(&bo, "Tip"), "Mine.");
}

#[test]
fn a_save_from_before_a_pull_is_merged_or_kept_beside() {
    // The second is a page as the release wrote it.
    for (line, names_base, conflicted) in [("Five", true, 0), ("Five", false, 0), ("One", true, 2)]
    {
        let (_remote, ada, bo) = with_pumps();
        let page = ada.wiki_dir().join("pumps.md");
        let buffer = ada.read(&page);
        let buffer: String = buffer
            .split_inclusive('\n')
            .filter(|line| names_base || !line.starts_with("mnemoBase"))
            .collect();
        change(&bo, "One", "Primo");
        sync(&[&bo, &ada]);

        ada.write(&page, buffer.replace(line, "Typed"));

        assert!(
            ada.mnemo("sync")
                .ok()
                .mentions("saved from an older version")
        );
        sync(&[&bo]);
        assert_eq!(
            (
                bo.search("primo").len(),
                bo.search("typed").len(),
                conflicts(&bo)
            ),
            (1, 1, conflicted)
        );
        assert!(ada.read(&page).contains("Primo"));
    }
}

#[test]
fn saves_that_follow_each_other_are_no_conflict() {
    let (_remote, ada, _bo) = with_pumps();
    for (old, new) in [("One", "Uno"), ("Uno", "Eins"), ("Eins", "One")] {
        replace(&ada, ada.wiki_dir().join("pumps.md"), old, new);
        sync(&[&ada]);
        assert_eq!(
            (body(&ada, "Pumps"), conflicts(&ada)),
            (LINES.replace("One", new), 0)
        );
    }
}

#[test]
fn opposite_picks_are_a_conflict_again_and_equal_ones_are_not() {
    for (pick, conflicted) in [("pumps-conflict", 2), ("pumps", 0)] {
        let act = |ada: &Sandbox, bo: &Sandbox| {
            change(ada, "One", "Uno");
            change(bo, "One", "Eins");
            sync(&[ada, bo, ada]);
            ada.json("knowledge resolve pumps");
            bo.json(&format!("knowledge resolve {pick}"));
        };
        in_either_order(act, |user| {
            assert_eq!(
                (
                    conflicts(user),
                    user.search("uno").len(),
                    user.search("eins").len()
                ),
                (conflicted, 1, conflicted / 2)
            )
        });
    }
}

#[test]
fn a_conflict_ends_when_one_side_leaves() {
    for removal in [
        "delete pumps",
        "move pumps --to personal",
        "delete pumps-conflict",
    ] {
        let (_remote, ada, bo) = with_pumps();
        change(&ada, "One", "Uno");
        change(&bo, "One", "Eins");
        sync(&[&ada, &bo]);
        bo.json(&format!("knowledge {removal}"));
        assert_eq!(conflicts(&bo), 0);
    }
}

#[test]
fn a_file_that_is_imported_again_keeps_the_edits_of_its_entry() {
    for (was_pulled, line, conflicted) in [
        (true, "Five", 0),
        (false, "Five", 0),
        (true, "One", 2),
        (false, "One", 2),
    ] {
        let (_remote, ada, bo) = team();
        ada.remember(FILE, LINES);
        ada.import("");
        sync(&[&bo]);
        change(&bo, "One", "Primo");
        if was_pulled {
            sync(&[&bo]);
        }
        ada.remember(FILE, LINES.replace(line, "Filed"));
        ada.import("");
        sync(&[&bo, &ada]);
        assert_eq!(
            (
                ada.search("primo").len(),
                ada.search("filed").len(),
                conflicts(&ada)
            ),
            (1, 1, conflicted)
        );
        if conflicted == 0 {
            ada.remember(FILE, LINES.replace(line, "Again"));
            ada.import("");
            assert!(
                body(&ada, "Pumps").contains(&LINES.replace("One", "Primo").replace(line, "Again"))
            );
        }
    }
}

#[test]
fn a_namesake_in_a_folder_that_began_anew_supersedes_only_what_it_continues() {
    let (_remote, ada, _bo) = team();
    ada.remember(FILE, LINES);
    ada.mnemo("connect").ok();
    for text in ["A zebra.", "A giraffe."] {
        ada.remember(FILE, text);
        ada.import("");
    }
    assert_eq!(
        ["three", "zebra", "giraffe"].map(|word| ada.search(word).len()),
        [1, 0, 1]
    );
}

#[test]
fn a_restored_folder_brings_back_nothing_that_the_team_has_changed_since() {
    let (_remote, ada, bo) = with_pumps();
    ada.add("Valves", "A zebra.");
    ada.add("Hoses", "A giraffe.");
    sync(&[&ada, &bo]);
    ada.mnemo("disconnect --restore").ok();
    bo.json("knowledge delete Valves");
    bo.json("knowledge edit Hoses --body Okapi.");
    change(&bo, "One", "Primo");
    sync(&[&bo]);
    replace(&ada, ada.memory_dir().join("pumps.md"), "Five", "Last");

    ada.mnemo("connect").ok();

    assert_eq!(
        ["zebra", "giraffe", "okapi", "three"].map(|word| ada.search(word).len()),
        [0, 0, 1, 1]
    );
    assert!(body(&ada, "Pumps").starts_with("Primo.\nTwo.\nThree.\nFour.\nLast."));
}

#[test]
fn a_page_and_its_sections_stand_and_fall_together() {
    let with_page = |ada: &Sandbox, bo: &Sandbox| {
        ada.json("page create --title Runbook");
        ada.json("page append-section Runbook --title Start --body Prime.");
        sync(&[ada, bo]);
    };
    let act = |ada: &Sandbox, bo: &Sandbox| {
        with_page(ada, bo);
        ada.json("page append-section Runbook --title Stop --body Drain.");
        bo.json("knowledge delete Runbook");
    };
    in_either_order(act, |user| {
        assert_eq!(
            ["Runbook", "Stop", "Start"].map(|title| has(user, title)),
            [true, true, false]
        )
    });

    for row in 0..2 {
        let (_remote, ada, bo) = team();
        with_page(&ada, &bo);
        undo(&bo, &bo.json("knowledge delete Runbook")["written"][row]).ok();
        assert!(has(&bo, "Runbook") && has(&bo, "Start"));
    }
}

#[test]
fn a_mass_removal_by_hand_waits_until_it_is_undone_or_confirmed() {
    let (_remote, ada, bo) = with_pumps();
    let all = titles(&bo);
    let remove_all = || {
        let files = ada
            .wiki_dir()
            .read_dir_utf8()
            .unwrap()
            .map(|file| file.unwrap().into_path());
        files
            .filter(|file| file.is_file())
            .for_each(|file| fs::remove_file(file).unwrap());
    };
    remove_all();
    let mut transcript = Transcript::new(&ada);
    transcript.run(ada.mnemo("sync"));
    assert_snapshot!(transcript);
    ada.mnemo("sync --background").ok();
    sync(&[&bo]);
    assert_eq!(titles(&bo), all);

    let last = ada.json("knowledge receipts")["receipts"][0]["receipt"].take();
    ada.mnemo("knowledge undo").arg(&last.text()[..12]).ok();
    sync(&[&ada]);
    assert_eq!(titles(&ada), all);

    remove_all();
    ada.mnemo("sync --confirm-removals").ok();
    sync(&[&bo]);
    assert!(titles(&bo).is_empty());
}

#[test]
fn a_save_after_a_removal_brings_the_entry_back_only_with_a_change_and_never_from_a_personal_space()
{
    for (removal, typed, is_back) in [
        ("delete Pumps", "Five", false),
        ("delete Pumps", "Typed", true),
        ("move Pumps --to personal", "Typed", false),
    ] {
        let (remote, ada, bo) = with_pumps();
        let page = ada.wiki_dir().join("pumps.md");
        let buffer = ada.read(&page);
        change(&ada, "One", "Primo");
        ada.json(&format!("knowledge {removal}"));
        sync(&[&ada]);

        ada.write(&page, buffer.replace("Five", typed));

        sync(&[&ada, &bo]);
        assert_eq!(has(&bo, "Pumps"), is_back);
        if is_back {
            assert_eq!(
                body(&bo, "pumps"),
                LINES.replace("One", "Primo").replace("Five", typed)
            );
        } else {
            remote.assert_lacks(&["typed"]);
        }
    }
}

#[test]
fn an_editor_that_saves_twice_without_reloading_is_merged_both_times_even_into_a_new_import() {
    for is_imported in [false, true] {
        let (_remote, ada, bo) = team();
        ada.remember(FILE, LINES);
        ada.import("");
        sync(&[&bo]);
        let page = bo.wiki_dir().join(FILE);
        let buffer = bo.read(&page);
        if is_imported {
            ada.remember(FILE, LINES.replace("One", "Primo"));
            ada.import("");
        } else {
            change(&ada, "One", "Primo");
        }
        sync(&[&ada, &bo]);
        for typed in ["Five.\nSix", "Five.\nSix.\nSeven"] {
            bo.write(&page, buffer.replace("Five", typed));
            sync(&[&bo, &ada]);
            assert!(
                body(&ada, "Pumps")
                    .starts_with(&LINES.replace("One", "Primo").replace("Five", typed))
            );
        }
    }
}

#[test]
fn an_edit_of_a_split_file_follows_its_line_into_another_part_and_a_deleted_part_is_named() {
    let (_remote, ada, _bo) = team();
    let lines: Vec<String> = (0..1500)
        .map(|at| format!("Line {at} says that the long bed needs water at dawn and at dusk.\n"))
        .collect();
    ada.remember(FILE, lines.concat());
    ada.import("");
    ada.json("knowledge edit ACME-D5 --replace 'Line 1000 says' 'Line 1000 zebra'");
    ada.json("knowledge delete ACME-D6");
    ada.remember(FILE, lines[400..].concat());

    let report = ada.import("");

    assert!(
        report.to_string().contains("ACME-D6 had been removed"),
        "{report}"
    );
    let all = ada.export().to_string();
    assert_eq!(
        (
            all.matches("Line 1000 ").count(),
            ada.search("zebra").len(),
            conflicts(&ada)
        ),
        (1, 1, 0)
    );
}
