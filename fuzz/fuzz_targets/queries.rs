//! Any text is a valid query or prompt, and its hits are distinct, with finite scores.
#![no_main]

use std::collections::HashSet;
use std::sync::LazyLock;

use mnemo_entry::{Author, Entry, EntryId, Form, Timestamp};
use mnemo_index::{Cue, Filter, Index, Occasion};
use mnemo_wiki::{Action, Batch, BatchId, Change, Code, InMemoryWiki, WikiClient, Write};

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let (author, now) = (Author::new("Tester", ""), Timestamp::default());
    let writes = [
        "We ship a release on Tuesdays.",
        "İstanbul café 漢字",
        "parseHTTP x_y v1.2",
    ]
    .map(|text| {
        let id = EntryId::derived(&[text.as_bytes()]);
        let mut entry = Entry::new(id, Form::Source, author.clone(), now);
        (entry.title, entry.body) = (text.to_owned(), text.repeat(20));
        let change = Change::new(
            Code::derived(&[b"all"]).into(),
            Action::Add,
            author.clone(),
            now,
        );
        Write::new(entry, None, change).screen().unwrap()
    });
    let wiki = InMemoryWiki::new(Some("ACME".parse().unwrap()));
    wiki.apply(&Batch::new(BatchId::derived(&[b"all"]), writes.into()))
        .unwrap();
    let index = Index::in_memory().unwrap();
    index.update("acme", &wiki).unwrap();
    assert_eq!(
        index.search("shipping", &Filter::default()).unwrap().len(),
        1
    );
    index
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let filter = Filter::default();
    let mut seen = HashSet::new();
    for hit in INDEX.search(text, &filter).unwrap() {
        assert!(seen.insert(hit.row.id) && hit.score.is_finite());
    }
    seen.clear();
    let prompt = Occasion::new(Cue::Prompt(text));
    for found in INDEX.remind(&prompt, &filter).unwrap() {
        assert!(seen.insert(found.row.id));
    }
});
