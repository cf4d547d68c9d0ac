//! Any text reads as a note and as a page, and a page that mnemo writes gives its entry back.
#![no_main]

use mnemo_entry::{Author, Entry, EntryId, Form, Timestamp, frontmatter, note::Note, page};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (block, body) = frontmatter::split(text);
    assert!(text.ends_with(body));
    assert!(block.is_some() || body == text);
    frontmatter::Fields::parse(text).to_json();
    let note = Note::parse("note.md", text);
    note.title(None);
    note.stable_content();

    let (id, author) = (EntryId::derived(&[b"page"]), Author::new("Tester", ""));
    let mut blank = Entry::new(id, Form::Source, author, Timestamp::default());
    blank.name = "page".to_owned();
    let _ = page::parse(text, &blank);

    let mut entry = blank.clone();
    entry.title = format!("A {text}");
    (entry.description, entry.body) = (Some(text.to_owned()), text.to_owned());
    entry.normalise();
    assert_eq!(
        page::parse(&page::render(&entry), &blank).unwrap().entry,
        entry
    );
});
