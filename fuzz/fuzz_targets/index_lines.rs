//! An index lists only files that exist, and a word beside a listed file is never lost.
#![no_main]

use mnemo_entry::listing::{Listing, loaded};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let exists = |file: &str| {
        assert!(!file.contains('/'), "asked for the path {file}");
        ["a.md", "b.md"].contains(&file)
    };
    loaded(text);
    assert!(Listing::parse(text, &exists).files().all(exists));

    if !text.contains("<!--") {
        let line = format!("- [A](a.md) {text} marrow").replace(['\n', '\r'], " ");
        let listing = Listing::parse(&line, &exists);
        let listed = listing.files().filter_map(|file| listing.get(file));
        let mut kept = listed
            .map(|listed| listed.line.as_str())
            .chain(listing.knowledge());
        assert!(kept.any(|text| text.contains("marrow")));
    }
});
