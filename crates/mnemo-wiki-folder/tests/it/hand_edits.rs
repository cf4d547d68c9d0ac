use std::fs;

use mnemo_entry::State;
use mnemo_wiki::{Action, WikiClient};
use mnemo_wiki_folder::Listing;

use crate::Folder;

#[test]
fn an_edit_becomes_one_revision_and_the_file_is_left_alone() {
    let folder = Folder::new();
    let first = folder.write("Pumps", "At dawn.");
    folder.replace("pumps.md", "dawn", "dusk");
    let typed = folder.read("pumps.md");
    let edited = folder.get("Pumps");
    assert_eq!(
        (edited.entry.body.as_str(), edited.change.action),
        ("At dusk.", Action::HandEdit)
    );
    assert_eq!(edited.parents, [first.revision]);
    assert_eq!(folder.wiki().refresh().unwrap(), []);
    assert_eq!((folder.log().len(), folder.read("pumps.md")), (2, typed));
}

#[test]
fn a_line_that_was_written_ahead_is_not_added_again_however_long_the_listing() {
    let folder = Folder::new();
    folder.write("Valves", "Four.");
    let long = "A remark.\n".repeat(10_000);
    let listing = format!("- [pumps.md](pumps.md) — Pumps\n{long}");
    fs::write(folder.root.join("MEMORY.md"), &listing).unwrap();
    folder.write("Pumps", "At dawn.");
    assert!(folder.read("MEMORY.md") == listing);
}

#[test]
fn a_rename_keeps_the_entry_a_copy_makes_one_and_a_removal_deletes() {
    let folder = Folder::new();
    let pumps = folder.write("Pumps", "At dawn.");
    folder.write("Valves", "Four.");
    fs::create_dir_all(folder.root.join("areas/water")).unwrap();
    fs::rename(
        folder.root.join("pumps.md"),
        folder.root.join("areas/water/run.md"),
    )
    .unwrap();
    fs::copy(folder.root.join("valves.md"), folder.root.join("a-copy.md")).unwrap();
    folder.wiki().refresh().unwrap();
    let moved = folder.get("Pumps").entry;
    assert_eq!(
        (moved.name.as_str(), moved.area, moved.key),
        ("run", "water".parse().ok(), pumps.entry.key)
    );
    let copy = folder
        .log()
        .into_iter()
        .find(|version| version.entry.name == "a-copy")
        .unwrap();
    assert_eq!(copy.entry.key, "ACME-D3".parse().ok());
    fs::remove_file(folder.root.join("valves.md")).unwrap();
    assert_eq!(folder.get("Valves").entry.state, State::Deleted);
    assert_eq!(
        folder.read("MEMORY.md"),
        "- [a-copy.md](a-copy.md) — Valves\n"
    );
    assert_eq!(
        folder.read("areas/water/MEMORY.md"),
        "- [run.md](run.md) — Pumps\n"
    );
}

#[test]
fn a_secret_holds_back_only_its_page_and_a_private_passage_is_never_journalled_or_lost() {
    let folder = Folder::new();
    let token = ["ghp", "Zq7Lm2Xv9Rt4Kw8Bn3Yc6Hd1Js5Fg0PaUe2T"].join("_");
    folder.write("Pumps", "At dawn.");
    folder.write("Valves", "Four.");
    folder.replace("pumps.md", "dawn", &token);
    folder.replace("valves.md", "Four.", "Five.<private>my aside</private>");
    let notices = folder.wiki().refresh().unwrap();
    assert!(
        notices.len() == 1 && notices[0].place.ends_with("pumps.md"),
        "{notices:?}"
    );
    assert_eq!(folder.get("Pumps").entry.body, "At dawn.");
    assert_eq!(folder.get("Valves").entry.body, "Five.");
    folder.write("Valves", "Six.");
    let journal = folder.read(".mnemo-wiki/journal");
    assert!(!journal.contains(&token) && !journal.contains("my aside"));
    assert!(folder.set_aside()[0].contains("my aside"));
}

#[test]
fn a_write_never_takes_the_name_of_a_file_that_was_not_adopted_yet() {
    let folder = Folder::new();
    folder.write("Pumps", "At dawn.");
    fs::write(folder.root.join("valves.md"), "Typed by hand.").unwrap();
    assert_eq!(folder.write("Valves", "Four.").entry.name, "valves-2");
    assert_eq!(folder.read("valves.md"), "Typed by hand.");
}

#[test]
fn a_users_own_listing_only_gains_lines() {
    let folder = Folder::new();
    fs::create_dir_all(&folder.root).unwrap();
    fs::write(
        folder.root.join("MEMORY.md"),
        "Mine\n- [Pumps](pumps.md) - soon",
    )
    .unwrap();
    let wiki = folder.wiki().with_listing(Listing::AppendOnly);
    crate::write(&wiki, "Pumps", "At dawn.");
    crate::write(&wiki, "Valves", "Four.");
    fs::remove_file(folder.root.join("valves.md")).unwrap();
    wiki.refresh().unwrap();
    assert_eq!(
        folder.read("MEMORY.md"),
        "Mine\n- [Pumps](pumps.md) - soon\n- [valves.md](valves.md) — Valves\n"
    );
}

#[test]
fn a_folder_that_the_team_reads_holds_back_a_private_matter() {
    let folder = Folder::new();
    let first = folder.write("Pumps", "At dawn.");
    folder.replace("pumps.md", "dawn.", "dawn. Bo is on sick leave.");
    let wiki = folder.wiki().read_by_team();
    assert!(
        wiki.refresh().unwrap()[0]
            .message
            .contains("a person's health")
    );
    assert_eq!(wiki.get(first.entry.id).unwrap(), Some(first));
    assert!(folder.read("pumps.md").contains("sick leave"));
}

#[test]
fn both_versions_of_a_stale_save_that_clashes_have_all_edits_to_other_lines() {
    let folder = Folder::new();
    folder.write("Pumps", "one\ntwo\nthree");
    let opened = folder.read("pumps.md");
    folder.write("Pumps", "theirs\nTWO\nthree");
    let typed = opened.replace("one\ntwo\nthree", "mine\ntwo\nTHREE");
    fs::write(folder.root.join("pumps.md"), typed).unwrap();
    folder.wiki().refresh().unwrap();
    assert!(folder.read("pumps.md").contains("theirs\nTWO\nTHREE"));
    assert!(
        folder
            .read("pumps-conflict.md")
            .contains("mine\nTWO\nTHREE")
    );
}
