//! Turns the stop words of all languages but English into one sorted table of numbers.
//!
//! As strings, they would cost every start of the hook 20,000 relocations.

#[path = "src/search/delivery/word_hash.rs"]
mod word_hash;

use std::collections::BTreeMap;

const CHAT_WORDS: &str = include_str!("src/search/delivery/chat-words.txt");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut table = BTreeMap::<u32, u64>::new();
    let languages = stop_words::available_languages().iter();
    for (bit, language) in (0..u64::BITS).zip(languages.filter(|code| **code != "en")) {
        let own = CHAT_WORDS
            .lines()
            .filter_map(|line| line.strip_prefix(language)?.strip_prefix(": "));
        let listed = stop_words::get(language).iter().copied();
        for word in listed.chain(own.flat_map(str::split_whitespace)) {
            *table.entry(word_hash::of(word)).or_default() |= 1 << bit;
        }
    }
    let folder = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(
        folder.join("stop_words.rs"),
        format!("&{:?}", Vec::from_iter(table)),
    )?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
