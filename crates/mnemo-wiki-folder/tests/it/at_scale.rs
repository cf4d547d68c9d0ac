//! A wiki that is large enough for the catalog's table, many writers at once, and a watcher.

use std::fs;

use mnemo_entry::purge::PurgedText;
use mnemo_entry::{Author, Entry, Form, Key, Timestamp};
use mnemo_wiki::{Action, Batch, BatchId, Change, Code, Outcome, Purge, WikiClient, Write};
use mnemo_wiki_folder::Watcher;

use crate::{Folder, id, write};

const TABLE: &str = ".mnemo-wiki/catalog-table";
const NOTES: u32 = 700;

fn batch(seed: &str, entries: impl IntoIterator<Item = Entry>) -> Batch {
    let change = Change::new(
        Code::derived(&[seed.as_bytes()]).into(),
        Action::Add,
        Author::new("Tester", ""),
        Timestamp::default(),
    );
    let writes = entries
        .into_iter()
        .map(|entry| Write::new(entry, None, change.clone()).screen().unwrap());
    Batch::new(BatchId::derived(&[seed.as_bytes()]), writes.collect())
}

fn entry(seed: &str, title: &str) -> Entry {
    let mut entry = Entry::new(
        id(seed),
        Form::Source,
        Author::new("Tester", ""),
        Timestamp::default(),
    );
    (entry.title, entry.body) = (title.into(), "First.".into());
    entry
}

fn large() -> Folder {
    let folder = Folder::new();
    folder
        .wiki()
        .apply(&batch("early", [entry("early", "Note")]))
        .unwrap();
    let titles = (2..=NOTES).map(|number| format!("Note {number}"));
    folder
        .wiki()
        .apply(&batch("all", titles.map(|title| entry(&title, &title))))
        .unwrap();
    folder.write("Note 5", "Second.");
    assert!(folder.root.join(TABLE).exists());
    folder
}

#[test]
fn keys_names_histories_and_repeats_are_found_by_key_whatever_becomes_of_the_table() {
    let damages: [fn(&mut Vec<u8>); 5] = [
        |_| {},
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes[5000..].fill(0),
        |bytes| bytes[0] ^= 1,
        // The table of earlier releases, with one empty bucket.
        |bytes| *bytes = [1u64, 24, 32, 0].map(u64::to_le_bytes).concat(),
    ];
    for damage in damages {
        let folder = large();
        let mut bytes = fs::read(folder.root.join(TABLE)).unwrap();
        damage(&mut bytes);
        fs::write(folder.root.join(TABLE), bytes).unwrap();
        // Without their files, only the catalog knows that these names are taken.
        for file in ["note-7.md", "note-7-2.md"] {
            let _ = fs::remove_file(folder.root.join(file));
            let mut wishing = entry(file, "Note 7");
            wishing.key = Some(Key::new("ACME".parse().ok().as_ref(), 9));
            folder.wiki().apply(&batch(file, [wishing])).unwrap();
        }
        let last = folder.get("note-7-2.md").entry;
        assert_eq!(
            (last.name.as_str(), last.key.unwrap().number()),
            ("note-7-3", NOTES + 2)
        );
        let again = folder
            .wiki()
            .apply(&batch("early", [entry("early", "Note")]))
            .unwrap();
        assert_eq!(again[0].applied(), Some(&folder.get("early")));
        let stale = folder
            .wiki()
            .apply(&batch("late", [entry("Note 8", "Other")]))
            .unwrap();
        assert!(matches!(stale[0], Outcome::Stale(Some(_))));
        let history = folder.wiki().history(id("Note 5")).unwrap();
        assert_eq!(
            Vec::from_iter(history.iter().map(|version| version.entry.body.as_str())),
            ["First.", "Second."]
        );
        folder.replace("note-6.md", "First", "Typed");
        assert_eq!(folder.get("Note 6").entry.body, "Typed.");
        let table = fs::read(folder.root.join(TABLE)).unwrap();
        assert!(table.starts_with(b"SQLite format 3"));
    }
}

#[test]
fn a_purge_leaves_the_text_in_no_file_while_another_handle_has_the_table_open() {
    const TEXT: &str = "quillfeather";
    let folder = large();
    folder.write(&format!("Ask {TEXT}"), "First.");
    let (state, other) = (folder.root.join(".mnemo-wiki"), folder.wiki());
    fs::remove_file(folder.root.join(TABLE)).unwrap();
    other.get(id("Note 2")).unwrap();
    fs::copy(folder.root.join(TABLE), state.join("catalog-table.0123")).unwrap();
    let holders = || {
        let files = state.read_dir_utf8().unwrap().flatten();
        let holds = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).contains(TEXT);
        let files = files.filter(|file| fs::read(file.path()).is_ok_and(holds));
        Vec::from_iter(files.map(|file| file.file_name().to_owned()))
    };
    assert!(holders().contains(&"catalog-table".to_owned()));

    let (texts, actor) = (
        vec![PurgedText::new(TEXT).unwrap()],
        Author::new("Tester", ""),
    );
    let purge = Purge::new(
        texts,
        Code::derived(&[b"purge"]),
        actor,
        Timestamp::default(),
    );
    folder.wiki().purge(&purge).unwrap();
    let after = other.get(id(&format!("Ask {TEXT}"))).unwrap().unwrap();
    assert!(!after.entry.title.contains(TEXT));
    for title in ["Pumps", "Valves"] {
        write(&other, title, "First.");
    }
    assert!(folder.root.join(TABLE).exists());
    assert_eq!(holders(), [""; 0]);
}

#[test]
fn a_few_entries_are_read_and_written_without_the_start_of_the_catalog() {
    let folder = large();
    let path = folder.root.join(".mnemo-wiki/catalog");
    let mut bytes = fs::read(&path).unwrap();
    bytes[..1000].fill(0);
    fs::write(&path, bytes).unwrap();
    folder.write("Note 3", "Second.");
    folder.write("New", "First.");
    assert_eq!(fs::read(&path).unwrap()[..1000], [0; 1000]);
    assert_eq!(folder.log().len() as u32, NOTES + 3);
}

#[test]
fn writers_at_once_each_get_their_own_answer_and_a_repeat_stores_nothing() {
    let folder = large();
    let wiki = folder.wiki();
    std::thread::scope(|scope| {
        for thread in 0..12 {
            let wiki = &wiki;
            scope.spawn(move || {
                for round in 0..10 {
                    // Two threads send each batch, and all wish for one name.
                    let seed = format!("{} {round}", thread / 2);
                    let outcomes = wiki.apply(&batch(&seed, [entry(&seed, "Shared")])).unwrap();
                    assert_eq!(outcomes[0].applied().unwrap().entry.id, id(&seed));
                    wiki.changes(None).unwrap();
                }
            });
        }
    });
    let log = folder.log();
    let new = &log[NOTES as usize + 1..];
    let distinct = |of: fn(&Entry) -> String| {
        new.iter()
            .map(|version| of(&version.entry))
            .collect::<std::collections::HashSet<_>>()
            .len()
    };
    assert_eq!(
        [
            new.len(),
            distinct(|entry| entry.name.clone()),
            distinct(|entry| format!("{:?}", entry.key))
        ],
        [60; 3]
    );
}

#[test]
fn a_watched_wiki_sees_each_hand_edit_at_its_next_refresh() {
    let (folder, watcher) = (Folder::new(), Watcher::default());
    let watched = || folder.wiki().with_watcher(Some(watcher.clone()));
    write(&watched(), "Pumps", "At 0.");
    let root = &folder.root;
    let edits: [&dyn Fn(); 6] = [
        &|| folder.replace("pumps.md", "At 0", "At 1"),
        &|| fs::write(root.join("valves.md"), "Four.").unwrap(),
        &|| fs::rename(root.join("valves.md"), root.join("taps.md")).unwrap(),
        &|| {
            fs::create_dir_all(root.join("areas/garden"))
                .and_then(|()| fs::write(root.join("areas/garden/hose.md"), "Green."))
                .unwrap()
        },
        &|| fs::write(root.join("areas/garden/hose.md"), "Red, now.").unwrap(),
        &|| fs::remove_file(root.join("taps.md")).unwrap(),
    ];
    for (at, edit) in edits.iter().enumerate() {
        (0..2).for_each(|_| drop(watched().refresh().unwrap()));
        let before = folder.log().len();
        edit();
        watched().refresh().unwrap();
        assert!(folder.log().len() > before, "edit {at}");
    }
}

/// No event in the wiki's folder tells of a write through a hard link elsewhere, so only a scan would find it.
#[cfg(target_os = "linux")]
#[test]
fn a_watched_wiki_does_not_scan_after_its_own_write() {
    let (folder, watcher) = (Folder::new(), Watcher::default());
    let watched = folder.wiki().with_watcher(Some(watcher));
    write(&watched, "Pumps", "At dawn.");
    let link = folder.root.with_file_name("link");
    fs::hard_link(folder.root.join("pumps.md"), &link).unwrap();
    (0..2).for_each(|_| drop(watched.refresh().unwrap()));
    fs::write(link, folder.read("pumps.md").replace("dawn", "noon")).unwrap();
    write(&watched, "Valves", "Four.");
    watched.refresh().unwrap();
    assert_eq!(folder.log().len(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn the_watcher_follows_no_link_and_misses_no_edit_behind_one() {
    use std::os::unix::fs::{MetadataExt, symlink};

    let (folder, watcher) = (Folder::new(), Watcher::default());
    write(&folder.wiki(), "Pumps", "At dawn.");
    let [tree, garden] = ["tree", "garden"].map(|name| folder.root.with_file_name(name));
    for made in [&tree.join("deep"), &garden, &folder.root.join("areas")] {
        fs::create_dir_all(made).unwrap();
    }
    symlink(&tree, folder.root.join("code")).unwrap();
    symlink(&garden, folder.root.join("areas/garden")).unwrap();
    let watched = folder.wiki().with_watcher(Some(watcher));
    (0..2).for_each(|_| drop(watched.refresh().unwrap()));

    let descriptors = fs::read_dir("/proc/self/fdinfo").unwrap().flatten();
    let watches: String = descriptors
        .filter_map(|it| fs::read_to_string(it.path()).ok())
        .collect();
    let is_watched = |path: &camino::Utf8Path| {
        watches.contains(&format!(" ino:{:x} ", path.metadata().unwrap().ino()))
    };
    assert!(is_watched(&folder.root) && !is_watched(&tree.join("deep")));

    fs::write(garden.join("hose.md"), "Green.").unwrap();
    watched.refresh().unwrap();
    assert_eq!(folder.log().len(), 2);
}
