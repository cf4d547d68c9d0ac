//! Links are whole, in order and apart, and every name resolves to itself.
#![no_main]

use mnemo_entry::links::{Targets, find};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut targets = Targets::default();
    targets.insert(text, ());
    assert_eq!(targets.resolve(text), Some(()));
    let mut end = 0;
    for link in find(text) {
        let written = &text[link.range.clone()];
        assert!(end <= link.range.start);
        assert!(written.starts_with('[') && written.ends_with([']', ')']));
        assert!(written.contains(&link.target));
        targets.resolve(&link.target);
        end = link.range.end;
    }
});
