use std::fs;
use std::time::Duration;

use camino::Utf8PathBuf;
use mnemo_index::{Filter, Index, IndexError, LogFilter};
use tempfile::TempDir;

use crate::*;

const WAIT: Duration = Duration::from_secs(60);

fn place() -> (TempDir, Utf8PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = Utf8PathBuf::try_from(folder.path().join("cache/index.sqlite")).unwrap();
    (folder, path)
}

fn filled(path: &Utf8PathBuf, wiki: &InMemoryWiki) -> Index {
    let index = Index::open(path, WAIT).unwrap();
    index.update("acme", wiki).unwrap();
    index
}

#[test]
fn a_level_index_is_not_written() {
    let ((_folder, path), wiki) = (place(), wiki_of(fillers(3)));
    drop(filled(&path, &wiki));
    let before = fs::read(&path).unwrap();
    let index = filled(&path, &wiki);
    index.update("empty", &InMemoryWiki::new(None)).unwrap();
    assert_eq!(found(&index, "marker1"), ["Filler 1"]);
    assert!(fs::read(&path).unwrap() == before);
}

#[cfg(unix)]
#[test]
fn only_the_owner_reads_it() {
    use std::os::unix::fs::PermissionsExt;
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let (_folder, path) = place();
    drop(filled(&path, &wiki_of(fillers(1))));
    let parent = path.parent().unwrap().as_std_path();
    assert_eq!(mode(parent), 0o700);
    let modes: Vec<u32> = fs::read_dir(parent)
        .unwrap()
        .map(|file| mode(&file.unwrap().path()))
        .collect();
    assert_eq!(modes, [0o600, 0o600]);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
    Index::open(&path, WAIT).unwrap();
    assert_eq!(mode(path.as_std_path()), 0o600);
}

#[test]
fn an_unusable_file_is_rebuilt_on_open() {
    let ((_folder, path), wiki) = (place(), wiki_of(fillers(50)));
    drop(filled(&path, &wiki));
    let sound = fs::read(&path).unwrap();
    for (what, bytes) in [
        ("text", b"not a database".repeat(500)),
        ("one byte", vec![7]),
        ("empty", Vec::new()),
        ("cut", sound[..sound.len() / 2].to_vec()),
        (
            "another format",
            with(sound.clone(), |bytes| bytes[71] += 1),
        ),
        (
            "a broken schema",
            with(sound.clone(), |bytes| bytes[100..4096].fill(0xff)),
        ),
    ] {
        fs::write(&path, bytes).unwrap();
        let index = Index::open(&path, WAIT).expect(what);
        assert_eq!(index.count(&Filter::default()).expect(what), 0, "{what}");
        index.update("acme", &wiki).expect(what);
        assert_eq!(found(&index, "marker7"), ["Filler 7"], "{what}");
    }
}

#[test]
fn later_damage_is_named_and_cured_once() {
    let ((_folder, path), wiki) = (place(), wiki_of(fillers(300)));
    drop(filled(&path, &wiki));
    let mut bytes = fs::read(&path).unwrap();
    let half = bytes.len() / 2;
    bytes[half..].fill(0xff);
    fs::write(&path, bytes).unwrap();

    let [first, second] = [(); 2].map(|()| Index::open(&path, WAIT).unwrap());
    for index in [&first, &second] {
        let error = index.search("log", &Filter::default()).unwrap_err();
        assert!(error.is_damaged() && error.advice().is_some(), "{error}");
    }
    first.reset().unwrap();
    first.update("acme", &wiki).unwrap();
    second.reset().unwrap();
    assert_eq!(found(&first, "marker7"), ["Filler 7"]);
    second.reset().unwrap();
    assert_eq!(first.count(&Filter::default()).unwrap(), 0);
}

#[test]
fn busy_is_not_damage() {
    let ((_folder, path), wiki) = (place(), wiki_of(fillers(3)));
    let index = filled(&path, &wiki);
    let other = rusqlite::Connection::open(&path).unwrap();
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    assert!(matches!(
        Index::open(&path, Duration::from_millis(5)),
        Err(IndexError::Busy)
    ));
    drop(other);
    assert_eq!(index.count(&Filter::default()).unwrap(), 3);
}

#[test]
fn an_unfinished_write_is_rolled_back() {
    let ((_folder, path), (_other, copy)) = (place(), place());
    drop(filled(&path, &wiki_of(fillers(300))));
    let writer = rusqlite::Connection::open(&path).unwrap();
    writer
        .execute_batch("PRAGMA synchronous = OFF; BEGIN; DELETE FROM entries")
        .unwrap();
    writer.cache_flush().unwrap();
    // The two files as a killed writer leaves them.
    fs::create_dir(copy.parent().unwrap()).unwrap();
    fs::copy(&path, &copy).unwrap();
    fs::copy(format!("{path}-journal"), format!("{copy}-journal")).unwrap();
    assert_eq!(
        Index::open(&copy, WAIT)
            .unwrap()
            .count(&Filter::default())
            .unwrap(),
        300
    );
}

#[test]
fn twenty_handles_store_each_revision_once() {
    let ((_folder, path), wiki) = (place(), wiki_of(fillers(150)));
    fs::create_dir(path.parent().unwrap()).unwrap();
    fs::write(&path, "damaged".repeat(999)).unwrap();
    std::thread::scope(|scope| {
        for n in 0..20 {
            let (path, wiki) = (&path, &wiki);
            scope.spawn(move || {
                write(
                    wiki,
                    vec![note(&format!("Writer {n}"), &format!("own{n}word"))],
                );
                assert_eq!(
                    found(&filled(path, wiki), &format!("own{n}word")),
                    [format!("Writer {n}")]
                );
            });
        }
    });
    assert_eq!(
        Index::open(&path, WAIT)
            .unwrap()
            .log(&LogFilter::default())
            .unwrap()
            .len(),
        170
    );
}

#[test]
fn threads_on_one_handle_find_their_own_writes_also_in_a_replaced_file() {
    let ((_folder, path), wiki) = (place(), wiki_of(fillers(150)));
    let index = filled(&path, &wiki);
    for round in 0..3 {
        std::thread::scope(|scope| {
            for n in 0..12 {
                let (index, wiki) = (&index, &wiki);
                scope.spawn(move || {
                    let word = format!("own{round}x{n}word");
                    write(wiki, vec![note(&word, "Written beside others.")]);
                    index.update("acme", wiki).unwrap();
                    for _ in 0..20 {
                        assert_eq!(found(index, &word).first(), Some(&word));
                    }
                });
            }
        });
        fs::remove_file(&path).unwrap();
        index.reset().unwrap();
    }
}

#[test]
fn a_replaced_wiki_is_forgotten_and_others_stay() {
    let index = index_of(&wiki_of(vec![note("Old", "walrus")]));
    index
        .update("other", &wiki_of(vec![note("Kept", "walrus")]))
        .unwrap();
    index
        .update("acme", &wiki_of(vec![note("New", "heron")]))
        .unwrap();
    assert_eq!(found(&index, "walrus"), ["Kept"]);
    assert_eq!(found(&index, "heron"), ["New"]);
    assert_eq!(index.log(&LogFilter::default()).unwrap().len(), 2);
    index.update("acme", &wiki_of(Vec::new())).unwrap();
    assert_eq!(listed(&index, &Filter::default()), ["Kept"]);
}

#[test]
fn a_wiki_of_several_transactions_is_taken_whole() {
    let index = Index::without_search().unwrap();
    index.update("acme", &wiki_of(fillers(4500))).unwrap();
    assert_eq!(index.count(&Filter::default()).unwrap(), 4500);
    assert!(matches!(
        index.search("log", &Filter::default()),
        Err(IndexError::NoSearch)
    ));
    index.reset().unwrap();
    assert_eq!(index.count(&Filter::default()).unwrap(), 0);
}
