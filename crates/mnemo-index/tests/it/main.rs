//! The index, driven through its public API from in-memory wikis.

mod file;
mod listing;
mod recall;
mod search;

use std::sync::atomic::{AtomicI64, Ordering};

use mnemo_entry::{Author, Entry, EntryId, Form, Timestamp};
use mnemo_index::{Cue, Filter, Hit, Index, Scorer};
use mnemo_wiki::{
    Action, Batch, BatchId, Change, Code, InMemoryWiki, Receipt, Version, WikiClient, Write,
};

fn tick() -> i64 {
    static CLOCK: AtomicI64 = AtomicI64::new(1);
    CLOCK.fetch_add(1, Ordering::Relaxed)
}

/// An entry that is newer than every one made before it.
fn note(title: &str, body: &str) -> Entry {
    let author = Author::new("Tester", "tester@example.invalid");
    let id = EntryId::derived(&[title.as_bytes()]);
    let mut entry = Entry::new(id, Form::Source, author, Timestamp::from_millis(tick()));
    entry.title = title.to_owned();
    entry.body = body.to_owned();
    entry
}

fn with<T>(mut value: T, change: impl FnOnce(&mut T)) -> T {
    change(&mut value);
    value
}

fn filter(change: impl FnOnce(&mut Filter)) -> Filter {
    with(Filter::default(), change)
}

fn write_as(
    wiki: &InMemoryWiki,
    entries: Vec<Entry>,
    adjust: impl Fn(&mut Change),
) -> Vec<Version> {
    let serial = tick().to_le_bytes();
    let writes = (1..).zip(entries).map(|(item, entry)| {
        let receipt = Receipt::item(Code::derived(&[&serial]), item);
        let change = with(
            Change::new(receipt, Action::Add, entry.author.clone(), entry.updated),
            &adjust,
        );
        let expected = wiki.get(entry.id).unwrap().map(|version| version.revision);
        Write::new(entry, expected, change).screen().unwrap()
    });
    let outcomes = wiki
        .apply(&Batch::new(BatchId::derived(&[&serial]), writes.collect()))
        .unwrap();
    outcomes
        .iter()
        .map(|outcome| outcome.applied().unwrap().clone())
        .collect()
}

fn write(wiki: &InMemoryWiki, entries: Vec<Entry>) -> Vec<Version> {
    write_as(wiki, entries, |_| {})
}

fn wiki_of(entries: Vec<Entry>) -> InMemoryWiki {
    let wiki = InMemoryWiki::new(Some("ACME".parse().unwrap()));
    write(&wiki, entries);
    wiki
}

fn index_of(wiki: &InMemoryWiki) -> Index {
    let index = Index::in_memory().unwrap();
    index.update("acme", wiki).unwrap();
    index
}

fn titles(hits: Vec<Hit>) -> Vec<String> {
    hits.into_iter().map(|hit| hit.row.title).collect()
}

/// The titles of the entries that a prompt brings.
fn recalled(index: &Index, prompt: &str) -> Vec<String> {
    let mut offers = index
        .offers(Cue::Prompt(prompt), &Filter::default())
        .unwrap()
        .entries;
    let scorer = Scorer::fitted();
    offers.retain(|it| {
        it.certainty.is_some() || scorer.chance(&it.passages[0].features) >= scorer.bar
    });
    let mut titles = Vec::from_iter(offers.into_iter().map(|it| it.row.title));
    titles.dedup();
    titles
}

fn found(index: &Index, query: &str) -> Vec<String> {
    titles(index.search(query, &Filter::default()).unwrap())
}

fn listed(index: &Index, filter: &Filter) -> Vec<String> {
    index
        .list(filter)
        .unwrap()
        .into_iter()
        .map(|row| row.title)
        .collect()
}

fn fillers(count: usize) -> Vec<Entry> {
    (0..count)
        .map(|n| {
            note(
                &format!("Filler {n}"),
                &format!("The service writes a log. See marker{n}."),
            )
        })
        .collect()
}
