use std::fs;
use std::time::Duration;

use mnemo_host::Clock;
use mnemo_host::fs::FileLock;
use mnemo_wiki::{WikiClient, WikiError};

use crate::Folder;

const JOURNAL: &str = ".mnemo-wiki/journal";
const CATALOG: &str = ".mnemo-wiki/catalog";

#[test]
fn a_write_cut_at_any_byte_is_whole_or_absent() {
    let folder = Folder::new();
    folder.write("Pumps", "At dawn.");
    let before = [JOURNAL, CATALOG, "pumps.md"]
        .map(|file| (file, fs::read(folder.root.join(file)).unwrap()));
    folder.write("Pumps", "At dusk.");
    let journal = folder.read(JOURNAL);
    let committed = journal.rfind("placed").unwrap();
    for len in (before[0].1.len()..journal.len())
        .step_by(7)
        .chain([committed - 1, committed])
    {
        for (file, bytes) in &before {
            fs::write(folder.root.join(file), bytes).unwrap();
        }
        fs::write(folder.root.join(JOURNAL), &journal[..len]).unwrap();
        let body = if len >= committed {
            "At dusk."
        } else {
            "At dawn."
        };
        assert_eq!(folder.get("Pumps").entry.body, body, "cut at {len}");
        assert!(folder.read("pumps.md").contains(body), "cut at {len}");
    }
    assert_eq!(folder.set_aside(), [""; 0]);
}

#[test]
fn a_lost_catalog_changes_nothing_and_keeps_a_hand_edit() {
    let folder = Folder::new();
    let pumps = folder.write("Pumps", "At dawn.");
    folder.write("Valves", "Four.");
    folder.replace("valves.md", "Four", "Five");
    fs::write(folder.root.join(CATALOG), "junk").unwrap();
    folder.wiki().refresh().unwrap();
    assert_eq!(folder.get("Pumps"), pumps);
    assert_eq!(folder.get("Valves").entry.body, "Five.");
    assert_eq!(folder.log().len(), 3);
}

#[test]
fn the_pages_outlive_a_damaged_or_lost_journal() {
    let folder = Folder::new();
    let written = [
        folder.write("Pumps", "At dawn."),
        folder.write("Valves", "Four."),
    ];
    let old = folder.wiki().changes(None).unwrap().cursor;
    let same = || {
        written
            .iter()
            .all(|old| folder.log().iter().any(|new| new.entry == old.entry))
    };
    folder.replace(JOURNAL, "At dawn", "At dawm");
    assert!(same());
    fs::remove_file(folder.root.join(JOURNAL)).unwrap();
    folder.wiki().refresh().unwrap();
    assert!(same());
    assert!(folder.wiki().changes(Some(&old)).unwrap().reset);
}

#[test]
fn a_page_that_a_power_cut_emptied_is_written_again() {
    let folder = Folder::new();
    let pumps = folder.write("Pumps", "At dawn.");
    let page = folder.read("pumps.md");
    fs::write(folder.root.join("pumps.md"), "").unwrap();
    assert_eq!(
        (folder.get("Pumps"), folder.read("pumps.md")),
        (pumps.clone(), String::new())
    );
    folder
        .wiki()
        .with_clock(Clock::fixed(Clock::default().now_millis() + 60_000))
        .refresh()
        .unwrap();
    assert_eq!(
        (folder.get("Pumps"), folder.read("pumps.md")),
        (pumps, page)
    );
}

#[test]
fn a_newer_journal_is_refused_untouched() {
    let folder = Folder::new();
    folder.write("Pumps", "At dawn.");
    folder.replace(JOURNAL, "journal 1", "journal 2");
    let journal = folder.read(JOURNAL);
    assert!(matches!(
        folder.wiki().refresh(),
        Err(WikiError::NewerFormat { found: 2, .. })
    ));
    assert_eq!(folder.read(JOURNAL), journal);
}

#[test]
fn a_held_lock_is_reported() {
    let folder = Folder::new();
    folder.write("Pumps", "At dawn.");
    let _held = FileLock::exclusive(folder.root.join(".mnemo-wiki/lock"), Duration::ZERO).unwrap();
    assert!(matches!(
        folder.wiki().with_wait(Duration::ZERO).changes(None),
        Err(WikiError::Busy { .. })
    ));
}

#[test]
fn five_damaged_bytes_anywhere_keep_the_text_and_are_reported() {
    let folder = Folder::new();
    folder.write("Pumps", "At dawn.");
    folder.write("Pumps", "At dusk.");
    let journal = fs::read(folder.root.join(JOURNAL)).unwrap();
    let page = folder.read("pumps.md");
    assert_eq!(folder.wiki().damaged_journals().unwrap(), []);
    for at in (0..journal.len() - 6).step_by(11) {
        fs::remove_dir_all(folder.root.join(".mnemo-wiki")).unwrap();
        fs::create_dir(folder.root.join(".mnemo-wiki")).unwrap();
        let mut damaged = journal.clone();
        damaged[at..at + 5].fill(b'#');
        fs::write(folder.root.join(JOURNAL), damaged).unwrap();
        fs::write(folder.root.join("pumps.md"), &page).unwrap();
        let is_reported = || {
            !folder
                .wiki()
                .read_only()
                .damaged_journals()
                .unwrap()
                .is_empty()
        };
        assert!(is_reported(), "at {at}");
        folder.wiki().refresh().unwrap();
        assert_eq!(folder.get("Pumps").entry.body, "At dusk.", "at {at}");
        assert!(is_reported(), "after a refresh, at {at}");
    }
}

#[test]
fn a_write_whose_page_cannot_be_written_has_succeeded() {
    let folder = Folder::new();
    folder.write("Pumps", "At dawn.");
    let blocker = folder.root.join(".mnemo-wiki/next-page");
    fs::create_dir(&blocker).unwrap();
    let wiki = folder.wiki();
    let written = crate::write(&wiki, "Pumps", "At dusk.");
    wiki.refresh().unwrap();
    assert_eq!(folder.get("Pumps"), written);
    fs::remove_dir(blocker).unwrap();
    assert_eq!(wiki.get(written.entry.id).unwrap(), Some(written));
    assert!(folder.read("pumps.md").contains("At dusk."));
    assert_eq!(folder.log().len(), 2);
}

#[test]
fn an_older_page_that_was_put_back_is_reported_whoever_saw_it_first() {
    let folder = Folder::new();
    folder.write("Pumps", "At dawn.");
    let backup = folder.read("pumps.md");
    folder.write("Pumps", "At dusk.");
    fs::write(folder.root.join("pumps.md"), &backup).unwrap();
    assert_eq!(folder.get("Pumps").entry.body, "At dusk.");
    assert_eq!(folder.set_aside(), [backup]);
    let told = [true, true, false, false].map(|chat| folder.wiki().take_replaced_pages(chat).len());
    assert_eq!(told, [1, 0, 1, 0]);
}

#[cfg(unix)]
#[test]
fn pages_that_are_out_of_reach_are_not_deleted() {
    let folder = Folder::new();
    folder.write("Pumps", "At dawn.");
    let (area, drive) = (
        folder.root.join("areas/bay"),
        folder.root.with_file_name("drive"),
    );
    fs::create_dir_all(&area).unwrap();
    fs::rename(folder.root.join("pumps.md"), area.join("pumps.md")).unwrap();
    folder.wiki().refresh().unwrap();
    fs::rename(&area, &drive).unwrap();
    std::os::unix::fs::symlink(drive.with_extension("unmounted"), &area).unwrap();
    assert!(folder.wiki().refresh().is_err());
    assert!(folder.log().iter().all(|version| version.entry.is_live()));
}
